//go:build !amd64 || purego

package simd

func readNumbers[S ~span](digits []int64, forms []Form, data []byte, spans []S) {
	readNumbersPortable(digits, forms, data, spans)
}
