package simd

import "slices"

//go:generate go run -C gen ./text -out ../text_amd64.s -stubs ../text_stubs_amd64.go -pkg simd

// textStep is the most bytes given to one call of a kernel, which cannot be preempted.
const textStep = 16 << 10

// AppendFound appends to dst, in order, the offset of each byte of data that is one of set.
func AppendFound(dst []uint32, data []byte, set [4]byte) []uint32 {
	for from := 0; from < len(data); from += textStep {
		to := min(from+textStep, len(data))
		dst = findBytes(slices.Grow(dst, to-from), data[:to], from, set)
	}
	return dst
}

func findBytesPortable(dst []uint32, data []byte, from int, set [4]byte) []uint32 {
	for i := from; i < len(data); i++ {
		if c := data[i]; c == set[0] || c == set[1] || c == set[2] || c == set[3] {
			dst = append(dst, uint32(i))
		}
	}
	return dst
}

// ClassifyJSON describes byte i of data in bit i%8 of byte i/8 of two bitmaps. stops marks what
// interrupts a string: a quote, a backslash or a control character. nonDigits marks all but 0 to 9.
// Bits past the end of data are set, to the end of each bitmap.
func ClassifyJSON(stops, nonDigits, data []byte) {
	for len(data) > textStep {
		classifyJSON(stops[:textStep/8], nonDigits[:textStep/8], data[:textStep])
		stops, nonDigits, data = stops[textStep/8:], nonDigits[textStep/8:], data[textStep:]
	}
	classifyJSON(stops, nonDigits, data)
}

func classifyJSONPortable(stops, nonDigits, data []byte) {
	for i := range stops {
		stops[i], nonDigits[i] = 0xff, 0xff
	}
	for i, c := range data {
		if c != '"' && c != '\\' && c >= ' ' {
			stops[i/8] &^= 1 << (i % 8)
		}
		if c-'0' <= 9 {
			nonDigits[i/8] &^= 1 << (i % 8)
		}
	}
}
