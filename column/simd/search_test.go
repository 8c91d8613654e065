package simd

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func FuzzIndex(f *testing.F) {
	fuzzBlock(f, func(t *testing.T, r *rand.Rand, n int) {
		letters := 2 + r.IntN(6)
		random := func(int) byte { return 'a' + byte(r.IntN(letters)) }
		data := tabulate(n, random)
		for size := range 12 {
			for _, needle := range [][]byte{tabulate(size, random), data[max(0, n-size*size):]} {
				if got, want := Index(data, needle), bytes.Index(data, needle); got != want {
					t.Fatalf("%q in %d bytes: found at %d, want %d", needle, n, got, want)
				}
			}
		}
	})
}
