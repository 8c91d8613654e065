package simd

import "math"

//go:generate go run -C gen ./real -out ../real_amd64.s -stubs ../real_stubs_amd64.go -pkg simd

// Roots sets dst[i] to the square root of src[i].
func Roots(dst, src []float64) {
	for i := roots(dst, src[:len(dst)]); i < len(dst); i++ {
		dst[i] = math.Sqrt(src[i])
	}
}

// Logs sets dst[i] to Log(src[i]).
func Logs(dst, src []float64) {
	for i := 0; i < len(dst); {
		i += logs(dst[i:], src[i:len(dst)])
		for end := min(i+4, len(dst)); i < end; i++ {
			dst[i] = Log(src[i])
		}
	}
}

// Log is the natural logarithm, within one unit in the last place of math.Log. It takes
// the kernel's steps, so that equal numbers get equal results wherever they lie.
func Log(x float64) float64 {
	const terms, ln2High = 10, 0x1.62e42fp-1 // That has few enough digits to multiply exactly.
	if !(x >= 0x1p-1022 && x <= math.MaxFloat64) {
		return math.Log(x)
	}
	lowest := math.Float64bits(math.Sqrt2 / 2)
	bits := math.Float64bits(x) + math.Float64bits(1) - lowest
	k, m := float64(int64(bits>>52)-1023), math.Float64frombits(bits&(1<<52-1)+lowest)
	f := m - 1
	s := f / (m + 1)
	z := s * s
	// The conversions stop a product from being fused with a sum.
	sum := float64(2.0 / (2*terms + 1) * z)
	for i := terms - 1; i > 0; i-- {
		sum = float64((sum + 2/float64(2*i+1)) * z)
	}
	return f - (float64(s*(f-sum)) - float64(k*(math.Ln2-ln2High))) + float64(k*ln2High)
}
