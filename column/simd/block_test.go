package simd

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

// fuzzBlock runs check at each level on random blocks of n values, some of every length up to a few words.
func fuzzBlock(f *testing.F, check func(t *testing.T, r *rand.Rand, n int)) {
	for seed := range uint16(300) {
		f.Add(uint64(seed), seed*(1+seed%2*2))
	}
	f.Fuzz(func(t *testing.T, seed uint64, n uint16) {
		atEachLevel(func() { check(t, rand.New(rand.NewPCG(seed, 1)), int(n)) })
	})
}

func tabulate[T any](n int, value func(i int) T) []T {
	s := make([]T, n)
	for i := range s {
		s[i] = value(i)
	}
	return s
}

func maskWhere(n int, test func(i int) bool) []uint64 {
	mask := make([]uint64, (n+63)/64)
	for i := range n {
		if test(i) {
			mask[i/64] |= 1 << (i % 64)
		}
	}
	return mask
}

func dirtyMask(n int) []uint64 {
	return tabulate((n+63)/64, func(int) uint64 { return 0xf0f0f0f0f0f0f0f0 })
}

func sameBlock[T comparable](t *testing.T, what string, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s, %s:\n got %v\nwant %v", Level(), what, got, want)
	}
}

func FuzzPack(f *testing.F) {
	fuzzBlock(f, func(t *testing.T, r *rand.Rand, n int) {
		width := PackedWidth(math.MaxUint64 >> r.IntN(65))
		base, scale := int64(r.Uint64()), []int64{1, 1000, int64(r.Uint64())}[r.IntN(3)]
		offsets := tabulate(n, func(int) uint64 { return r.Uint64() & widthMask(width) })
		values := tabulate(n, func(i int) int64 { return base + int64(offsets[i]) })
		src := AppendPacked([]byte{7}, values, base, width)[1:]
		src = append(src, slices.Repeat([]byte{0xff}, r.IntN(2)*PackedSlack)...)

		wide, narrow := make([]int64, n), make([]uint32, n)
		Unpack(wide, src, width, base, scale)
		sameBlock(t, "Unpack", wide, tabulate(n, func(i int) int64 { return base + scale*int64(offsets[i]) }))
		Unpack(narrow, src, width, uint32(base), uint32(scale))
		sameBlock(t, "narrow Unpack", narrow, tabulate(n, func(i int) uint32 { return uint32(wide[i]) }))
		rows := tabulate(n, func(int) uint32 { return r.Uint32N(uint32(n)) })
		picked := make([]int64, n)
		PickPacked(picked, src, rows, width, base, scale)
		sameBlock(t, "PickPacked", picked, tabulate(n, func(i int) int64 { return wide[rows[i]] }))

		offsets = append(offsets, 0, widthMask(width))
		a, b, got := offsets[r.IntN(n+2)], offsets[r.IntN(n+2)], dirtyMask(n)
		MatchPacked(got, src, n, width, min(a, b), max(a, b))
		sameBlock(t, "MatchPacked", got, maskWhere(n, func(i int) bool { return min(a, b) <= offsets[i] && offsets[i] <= max(a, b) }))
		low, high := base+int64(a), base+int64(b)
		MatchInts(got, values, low, high)
		sameBlock(t, "MatchInts", got, maskWhere(n, func(i int) bool { return low <= values[i] && values[i] <= high }))
	})
}

func checkSpread[T Lane](t *testing.T, r *rand.Rand, mask []uint64, rows []uint32, n int) {
	src := slices.Grow(tabulate(len(rows), func(int) T { return T(r.Uint64()) }), r.IntN(2)*SpreadSlack)
	got := tabulate(n, func(i int) T { return T(i) })
	want := slices.Clone(got)
	for i, row := range rows {
		want[row] = src[i]
	}
	Scatter(got, src, mask)
	sameBlock(t, "Scatter", got, want)
	sameBlock(t, "Compress", Compress(got, got, mask), src)
	for i := range want {
		if mask[i/64]>>(i%64)&1 == 0 {
			want[i] = want[i-1]
		}
	}
	Repeat(got, src, mask)
	sameBlock(t, "Repeat", got, want)
	count := T(r.Uint64())
	CountUp(got, src, mask, count)
	for i := range want {
		if mask[i/64]>>(i%64)&1 == 0 {
			count, want[i] = count+1, 0
		}
		want[i] = count - want[i]
	}
	sameBlock(t, "CountUp", got, want)
}

func FuzzSpread(f *testing.F) {
	fuzzBlock(f, func(t *testing.T, r *rand.Rand, n int) {
		density := r.Float64() * 1.1
		flags := tabulate(n, func(i int) bool { return i == 0 || r.Float64() < density })
		mask := maskWhere(n, func(i int) bool { return flags[i] })
		rows := slices.DeleteFunc(tabulate(n, func(i int) uint32 { return uint32(i) }), func(i uint32) bool { return !flags[i] })
		checkSpread[uint32](t, r, mask, rows, n)
		checkSpread[int64](t, r, mask, rows, n)

		sameBlock(t, "CountBits", []int{CountBits(mask)}, []int{len(rows)})
		listed := make([]uint32, len(rows)+1)
		sameBlock(t, "MaskRows", listed[:MaskRows(listed[:len(rows)], mask)+1], append(rows, 0))

		src, got := tabulate(n/64+2, func(int) uint64 { return r.Uint64() }), dirtyMask(n)
		Deposit(got, src, mask)
		sameBlock(t, "Deposit", got, maskWhere(n, func(i int) bool {
			k, found := slices.BinarySearch(rows, uint32(i))
			return found && src[k/64]>>(k%64)&1 != 0
		}))

		PackBools(got, flags)
		sameBlock(t, "PackBools", got, mask)
		bools, want := make([]bool, n), r.IntN(2) == 0
		UnpackBools(bools, mask, want)
		sameBlock(t, "UnpackBools", bools, tabulate(n, func(i int) bool { return flags[i] == want }))
	})
}

func FuzzMatch(f *testing.F) {
	fuzzBlock(f, func(t *testing.T, r *rand.Rand, n int) {
		set := tabulate(1+r.IntN(8), func(int) uint64 { return r.Uint64() })
		codes, got := tabulate(n, func(int) uint32 { return uint32(r.IntN(64 * len(set))) }), dirtyMask(n)
		MatchSet(got, codes, set)
		sameBlock(t, "MatchSet", got, maskWhere(n, func(i int) bool { return set[codes[i]/64]>>(codes[i]%64)&1 != 0 }))

		values := tabulate(n, func(int) int64 { return r.Int64N(2) << (r.IntN(2) * 40) })
		RunStarts(got, values)
		sameBlock(t, "RunStarts", got, maskWhere(n, func(i int) bool { return i == 0 || values[i] != values[i-1] }))
	})
}

func FuzzArith(f *testing.F) {
	fuzzBlock(f, func(t *testing.T, r *rand.Rand, n int) {
		values := tabulate(n, func(int) int64 { return (r.Int64N(2*MaxDividend+1) - MaxDividend) >> r.IntN(50) })
		quotients, divisor := make([]float64, n), math.Pow10(r.IntN(19))
		Divide(quotients, values, divisor)
		sameBlock(t, "Divide", quotients, tabulate(n, func(i int) float64 { return float64(values[i]) / divisor }))

		start := int64(r.Uint64())
		total := start
		want := tabulate(n, func(i int) int64 { total += values[i]; return total })
		PrefixSums(values, start)
		sameBlock(t, "PrefixSums", values, want)
	})
}

func FuzzReduce(f *testing.F) {
	fuzzBlock(f, func(t *testing.T, r *rand.Rand, n int) {
		center, shift := int64(r.Uint64()), r.IntN(64)
		ints, want := tabulate(n+1, func(int) int64 { return center + int64(r.Uint64())>>shift }), new(big.Int)
		for _, x := range ints {
			want.Add(want, big.NewInt(x))
		}
		lo, hi := SumInts(ints)
		if got := new(big.Int).Lsh(big.NewInt(hi), 64); got.Add(got, new(big.Int).SetUint64(lo)).Cmp(want) != 0 {
			t.Fatalf("%s: SumInts is %v, want %v", Level(), got, want)
		}
		least, greatest := MinMaxInts(ints)
		sameBlock(t, "MinMaxInts", []int64{least, greatest}, []int64{slices.Min(ints), slices.Max(ints)})

		codes := tabulate(n+1, func(int) uint32 { return r.Uint32() })
		sameBlock(t, "MaxCode", []uint32{MaxCode(codes)}, []uint32{slices.Max(codes)})

		total := 0.0
		floats := tabulate(n+1, func(int) float64 { x := float64(r.Int32()-1<<30) / 8; total += x; return x })
		sameBlock(t, "SumFloats", []float64{SumFloats(floats)}, []float64{total})
		bounds, withNaN := []float64{slices.Min(floats), slices.Max(floats)}, r.IntN(2) == 0
		if withNaN {
			floats = slices.Insert(floats, r.IntN(n+1), math.NaN())
		}
		low, high, nan := MinMaxFloats(floats)
		sameBlock(t, "MinMaxFloats", []float64{low, high}, bounds)
		sameBlock(t, "NaN", []bool{nan}, []bool{withNaN})
	})
}

func FuzzJoin(f *testing.F) {
	fuzzBlock(f, func(t *testing.T, r *rand.Rand, n int) {
		from, want := tabulate(1+r.IntN(2000), func(int) byte { return byte(r.Uint32()) }), []byte{7}
		var wantSpans []span
		spans := tabulate(n, func(int) span {
			start := r.IntN(len(from))
			end := start + r.IntN(len(from)-start+1)>>r.IntN(8)
			wantSpans = append(wantSpans, span{uint32(len(want)), uint32(len(want) + end - start)})
			want = append(want, from[start:end]...)
			return span{uint32(start), uint32(end)}
		})
		room := slices.Repeat([]byte{7}, len(want)+r.IntN(2)*64+1)
		Join(room[:len(room)-1], 1, from, spans)
		sameBlock(t, "text", append(room[:len(want):len(want)], room[len(room)-1]), append(want, 7))
		sameBlock(t, "spans", spans, wantSpans)
	})
}
