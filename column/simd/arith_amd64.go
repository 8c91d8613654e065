//go:build !purego

package simd

import "math"

func divide(dst []float64, src []int64, divisor float64) (done int) {
	done = len(src) &^ 7
	switch {
	case hasAVX512:
		divideAVX512(dst, src[:done], math.Float64bits(divisor))
	case hasAVX2:
		divideAVX2(dst, src[:done], math.Float64bits(divisor))
	default:
		return 0
	}
	return done
}

func prefixSums(values []int64, start int64) (done int) {
	if !hasAVX2 {
		return 0
	}
	prefixSumsAVX2(values, start)
	return len(values) &^ 3
}
