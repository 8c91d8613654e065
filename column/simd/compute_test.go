package simd

import (
	"bytes"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

func FuzzCompute(f *testing.F) {
	fuzzBlock(f, func(t *testing.T, r *rand.Rand, n int) {
		shift, dst := r.IntN(3)*r.IntN(32), make([]int64, n)
		random := func(int) int64 { return int64(r.Uint64()) >> shift }
		x, y := tabulate(n, random), tabulate(n, random)
		for name, op := range map[string]struct {
			kernel func(dst, x, y []int64) bool
			exact  func(z, x, y *big.Int) *big.Int
		}{"add": {AddInts, (*big.Int).Add}, "subtract": {SubtractInts, (*big.Int).Sub}, "multiply": {MultiplyInts, (*big.Int).Mul}} {
			flagged, wrapped := op.kernel(dst, x, y), false
			sameBlock(t, name, dst, tabulate(n, func(i int) int64 {
				want := op.exact(new(big.Int), big.NewInt(x[i]), big.NewInt(y[i]))
				wrapped = wrapped || !want.IsInt64()
				return want.Int64()
			}))
			if flagged != wrapped && (wrapped || name != "multiply" || shift > 32) {
				t.Fatalf("%s: overflow reported as %v", name, flagged)
			}
		}
		mask := dirtyMask(n)
		Greater(mask, x, y)
		sameBlock(t, "greater", mask, maskWhere(n, func(i int) bool { return x[i] > y[i] }))
		ExpandMask(dst, mask)
		sameBlock(t, "expand", dst, tabulate(n, func(i int) int64 { return int64(mask[i/64] >> (i % 64) & 1) }))
		copy(dst, x)
		Wipe(dst, tabulate(n, func(i int) bool { return x[i] > 0 }))
		sameBlock(t, "wipe", dst, tabulate(n, func(i int) int64 { return min(x[i], 0) }))
	})
}

func FuzzDivisor(f *testing.F) {
	fuzzBlock(f, func(t *testing.T, r *rand.Rand, n int) {
		d, shift := NewDivisor(max(1, r.Int64()>>r.IntN(63)&^(1<<r.IntN(14)-1))), r.IntN(24)
		// Most lie next to a multiple, where rounding would show; the last are negative.
		src := tabulate(n, func(i int) int64 { return (r.Int64()>>shift/d.Value*d.Value + r.Int64N(3) - 1) ^ int64(n*3/4-i)>>63 })
		quotients, rests := slices.Clone(src), slices.Clone(src)
		d.Quotients(quotients, quotients)
		d.Remainders(rests, rests)
		for i, x := range src {
			if quotient, rest := new(big.Int).DivMod(big.NewInt(x), big.NewInt(d.Value), new(big.Int)); quotient.Int64() != quotients[i] || rest.Int64() != rests[i] {
				t.Fatalf("%d / %d: got %d and %d", x, d.Value, quotients[i], rests[i])
			}
		}
	})
}

func FuzzLettersAndSpans(f *testing.F) {
	fuzzBlock(f, func(t *testing.T, r *rand.Rand, n int) {
		text, got := tabulate(n, func(int) byte { return byte(r.IntN(128)) }), make([]byte, n)
		spans := tabulate(n, func(i int) struct{ Start, End uint32 } {
			return struct{ Start, End uint32 }{uint32(2*i + 2), uint32(2*i + 3 + i%2)}
		})
		if !FlipLetters(got, text, 'a') || !bytes.Equal(got, bytes.ToUpper(text)) || !Ascending(spans) {
			t.Fatalf("%q became %q, or spans in order were refused", text, got)
		}
		if n > 0 {
			at := r.IntN(n)
			text[at], spans[at].End = 0xe1, 1
			if FlipLetters(got, text, 'a') || got[at] != 0xe1 || Ascending(spans) {
				t.Fatalf("missed position %d of %d", at, n)
			}
		}
	})
}
