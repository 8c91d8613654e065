package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func FuzzIndexed(f *testing.F) {
	fuzzBlock(f, func(t *testing.T, r *rand.Rand, n int) {
		size := 1 + r.IntN(300)
		places := tabulate(n, func(int) uint32 { return uint32(r.IntN(size)) })
		ints := tabulate(n, func(int) int64 { return int64(r.Uint64()) })
		floats := tabulate(n, func(int) float64 { return r.NormFloat64() })
		sums, totals, counts := make([]int64, size), make([]float64, size), make([]int64, size)
		lasts, ranks, slots := make([]uint32, size), make([]uint32, n), make([]uint32, size)
		rows, numbers, fresh, next := tabulate(n, func(i int) uint32 { return uint32(i) }), make([]uint32, n), make([]bool, n), uint32(5)
		for i, place := range places {
			if ranks[i], fresh[i] = uint32(counts[place]), counts[place] == 0; fresh[i] {
				slots[place], next = next, next+1
			}
			sums[place], totals[place], counts[place] = sums[place]+ints[i], totals[place]+floats[i], counts[place]+1
			lasts[place], numbers[i] = uint32(i), slots[place]-1
		}
		sameBlock(t, "AddAt", filled(size, func(got []int64) { AddAt(got, places, ints) }), sums)
		sameBlock(t, "AddAt of floats", filled(size, func(got []float64) { AddAt(got, places, floats) }), totals)
		sameBlock(t, "CountAt", filled(size, func(got []int64) { CountAt(got, places) }), counts)
		sameBlock(t, "PutAt", filled(size, func(got []uint32) { PutAt(got, places, rows) }), lasts)
		sameBlock(t, "RankAt", filled(n, func(got []uint32) { RankAt(got, make([]uint32, size), places) }), ranks)
		sameBlock(t, "Pick", filled(n, func(got []int64) { Pick(got, sums, places) }), tabulate(n, func(i int) int64 { return sums[places[i]] }))
		sameBlock(t, "narrow Pick", filled(n, func(got []uint32) { Pick(got, lasts, places) }), tabulate(n, func(i int) uint32 { return lasts[places[i]] }))

		claimed, gotFresh := slices.Clone(places), make([]bool, n)
		sameBlock(t, "slots", filled(size, func(got []uint32) { ClaimSlots(got, claimed, gotFresh, 5) }), slots)
		sameBlock(t, "claimed", claimed, numbers)
		sameBlock(t, "fresh", gotFresh, fresh)

		words, mask, seed := Reinterpret[uint64](ints), dirtyMask(n), r.Uint64()
		Differ(mask, Reinterpret[uint64](sums), places, words)
		sameBlock(t, "Differ", mask, maskWhere(n, func(i int) bool { return sums[places[i]] != ints[i] }))
		sameBlock(t, "Homes", filled(n, func(got []uint32) { Homes(got, words, seed, 45) }), tabulate(n, func(i int) uint32 { return Home(words[i], seed, 45) }))

		low := int64(r.Uint64())
		near := tabulate(n, func(i int) int64 { return low + ints[i]>>r.IntN(64) })
		sameBlock(t, "Distances", filled(n, func(got []uint32) { Distances(got, near, low, 1000) }), tabulate(n, func(i int) uint32 {
			return uint32(min(uint64(near[i]-low), 1000))
		}))
		checkDigits[uint32](t, r, places)
		checkDigits[uint32](t, r, ints)
		checkDigits[int64](t, r, places)
		checkDigits[int64](t, r, ints)
	})
}

func filled[T any](n int, fill func([]T)) []T {
	s := make([]T, n)
	fill(s)
	return s
}

func checkDigits[To, From Lane](t *testing.T, r *rand.Rand, src []From) {
	got, base, shift := tabulate(len(src), func(int) To { return 99 }), int64(r.Uint64()), uint(r.IntN(32))
	AddDigits(got, src, 0, 3, true)
	AddDigits(got, src, base, shift, false)
	sameBlock(t, "AddDigits", got, tabulate(len(src), func(i int) To { return To(src[i])<<3 | To(int64(src[i])-base)<<shift }))
}

func TestAPlaceOutsideItsTablePanics(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	CountAt(make([]int64, 63, 64), tabulate(64, func(i int) uint32 { return uint32(i) }))
}
