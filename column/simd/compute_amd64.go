//go:build !purego

package simd

import (
	"math"
	"math/bits"
)

func addInts(dst, x, y []int64) (done int, signs int64) {
	if !hasAVX2 {
		return 0, 0
	}
	return len(dst) &^ 3, addAVX2(dst, x, y)
}

func subtractInts(dst, x, y []int64) (done int, signs int64) {
	if !hasAVX2 {
		return 0, 0
	}
	return len(dst) &^ 3, subtractAVX2(dst, x, y)
}

func multiplyInts(dst, x, y []int64) (done int, xBits, yBits int64) {
	if !hasAVX2 {
		return 0, 0, 0
	}
	xBits, yBits = multiplyAVX2(dst, x, y)
	return len(dst) &^ 3, xBits, yBits
}

func floorDivide(dst, src []int64, divisor int64, wantRest bool) (done int) {
	shift := uint64(bits.TrailingZeros64(uint64(divisor)))
	odd := float64(divisor >> shift)
	switch {
	case !hasAVX2:
		return 0
	case wantRest:
		return len(dst) - remaindersAVX2(dst, src, shift, math.Float64bits(odd), math.Float64bits(1/odd))
	default:
		return len(dst) - quotientsAVX2(dst, src, shift, math.Float64bits(odd), math.Float64bits(1/odd))
	}
}

func greater(dst []uint64, x, y []int64) (words int) {
	if !hasAVX2 {
		return 0
	}
	greaterAVX2(dst, x, y)
	return len(dst)
}

func expandMask(dst []int64, mask []uint64) (words int) {
	if !hasAVX2 {
		return 0
	}
	expandMaskAVX2(dst, mask)
	return len(mask)
}

func wipe(values []int64, flags []bool) (done int) {
	if !hasAVX2 {
		return 0
	}
	wipeAVX2(values, flags)
	return len(values) &^ 3
}

func flipLetters(dst, src []byte, first byte) (done int, seen uint64) {
	if !hasAVX2 {
		return 0, 0
	}
	return len(src) &^ 31, flipLettersAVX2(dst, src, uint64(0x80-first)*0x0101010101010101)
}

func descents(values []uint32) (done int, found bool) {
	if !hasAVX2 || len(values) == 0 {
		return 0, false
	}
	done = (len(values) - 1) &^ 7
	return done, descentsAVX2(values[:done]) != 0
}
