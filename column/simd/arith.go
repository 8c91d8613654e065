package simd

//go:generate go run -C gen ./arith -out ../arith_amd64.s -stubs ../arith_stubs_amd64.go -pkg simd

// MaxDividend bounds the magnitude of the integers that Divide converts.
const MaxDividend = 1<<51 - 1

// Divide sets dst[i] to src[i] divided by divisor. The two may share their memory.
func Divide(dst []float64, src []int64, divisor float64) {
	for i := divide(dst[:len(src)], src, divisor); i < len(src); i++ {
		dst[i] = float64(src[i]) / divisor
	}
}

// PrefixSums replaces each value by the wrapped total of start and the values up to it.
func PrefixSums(values []int64, start int64) {
	done := prefixSums(values, start)
	if done > 0 {
		start = values[done-1]
	}
	for i := done; i < len(values); i++ {
		start += values[i]
		values[i] = start
	}
}
