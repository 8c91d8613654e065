//go:build !purego

package simd

import "unsafe"

func addDigits[To, From Lane](dst []To, src []From, base, shift, keep uint64) (done int) {
	if done = len(dst) &^ 7; done == 0 || !hasAVX2 {
		return 0
	}
	to, from := &Reinterpret[byte](dst)[0], &Reinterpret[byte](src)[0]
	switch wideTo, wideFrom := unsafe.Sizeof(dst[0]) == 8, unsafe.Sizeof(src[0]) == 8; {
	case wideTo && wideFrom:
		addDigits64To64AVX2(to, from, done, base, shift, keep)
	case wideTo:
		addDigits32To64AVX2(to, from, done, base, shift, keep)
	case wideFrom:
		addDigits64To32AVX2(to, from, done, base, shift, keep)
	default:
		addDigits32To32AVX2(to, from, done, base, shift, keep)
	}
	return done
}

func distances(dst []uint32, values []int64, low int64, limit uint32) (done int) {
	if !hasAVX2 {
		return 0
	}
	distancesAVX2(dst, values, uint64(low)^1<<63, uint64(limit)^1<<63)
	return len(values) &^ 7
}
