//go:build !purego

package simd

func readNumbers[S ~span](digits []int64, forms []Form, data []byte, spans []S) {
	if !hasAVX2 || len(spans) == 0 || len(data) <= 32 {
		readNumbersPortable(digits, forms, data, spans)
		return
	}
	readNumbersAVX2(&digits[0], &forms[0], &data[0], firstSpan(spans), len(spans))
}
