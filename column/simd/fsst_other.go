//go:build !amd64 || purego

package simd

func encodeFrames(_ *SymbolFinder, codes []byte, ends []int64, _ []byte) (_ []byte, _ []int64, done int) {
	return codes, ends, 0
}

func decodeFrame(*SymbolTable, *[DecodeRoom]byte, []byte, int) (n, used int) { return 0, 0 }
