package simd

import (
	"math"
	"math/rand/v2"
	"testing"
)

func FuzzReal(f *testing.F) {
	fuzzBlock(f, func(t *testing.T, r *rand.Rand, n int) {
		src, dst := tabulate(n, func(int) float64 {
			if r.IntN(20) == 0 {
				return []float64{0, -1, 1, math.Inf(1), math.NaN(), 5e-324}[r.IntN(6)]
			}
			return []float64{math.Float64frombits(r.Uint64() >> 1), 3 * r.Float64(), float64(r.IntN(1000))}[r.IntN(3)]
		}), make([]float64, n)
		near := func(a, b float64, units uint64) bool {
			return math.Float64bits(a)-math.Float64bits(b)+units <= 2*units || math.IsNaN(a) && math.IsNaN(b)
		}
		Logs(dst, src)
		for i, x := range src {
			if !near(dst[i], Log(x), 0) || !near(dst[i], math.Log(x), 1) {
				t.Fatalf("log %v: got %v and %v, want %v", x, dst[i], Log(x), math.Log(x))
			}
		}
		Roots(dst, src)
		for i, x := range src {
			if !near(dst[i], math.Sqrt(x), 0) {
				t.Fatalf("root of %v: got %v", x, dst[i])
			}
		}
	})
}
