//go:build !amd64 || purego

package simd

func findBytes(dst []uint32, data []byte, from int, set [4]byte) []uint32 {
	return findBytesPortable(dst, data, from, set)
}

func classifyJSON(stops, nonDigits, data []byte) { classifyJSONPortable(stops, nonDigits, data) }
