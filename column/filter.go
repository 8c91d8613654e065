package column

import (
	"bytes"
	"math"
	"slices"
)

// Apply removes from mask each row of v that does not match.
func (p *Predicate) Apply(v *Vector, mask Mask) {
	layout := v.Type.Layout()
	switch {
	case !p.Low.Set && !p.High.Set && p.In == nil:
		p.narrow(v, mask, func(int, int) uint64 { return math.MaxUint64 })
	case layout == IntLayout && p.In == nil:
		low, high := p.IntRange()
		p.narrow(v, mask, func(lo, hi int) uint64 { return intsBetween(v.Ints[lo:hi], low, high) })
	case layout == IntLayout:
		low, high := p.IntRange()
		p.narrow(v, mask, func(lo, hi int) uint64 {
			word := [1]uint64{intsBetween(v.Ints[lo:hi], low, high)}
			Mask(word[:]).Keep(func(i int) bool { return hasInt(p.In, v.Ints[lo+i]) })
			return word[0]
		})
	case layout == FloatLayout && p.In == nil:
		low, high := p.FloatRange()
		p.narrow(v, mask, func(lo, hi int) uint64 { return floatsBetween(v.Floats[lo:hi], low, high) })
	default:
		mask.Keep(p.rowTest(v))
	}
}

func (p *Predicate) rowTest(v *Vector) func(row int) bool {
	if points, listed := p.Points(); listed && len(points) == 1 && v.Type.Layout() == BytesLayout && p.Matches(points[0]) {
		return func(i int) bool {
			if v.IsNull(i) {
				return p.Nulls
			}
			return bytes.Equal(v.Bytes(i), points[0].Bytes)
		}
	}
	return func(i int) bool { return p.Matches(v.Value(i)) }
}

// narrow applies inside, which tests up to 64 rows and ignores NULLs and Negate, to mask.
func (p *Predicate) narrow(v *Vector, mask Mask, inside func(lo, hi int) uint64) {
	n := v.Len()
	for w := range mask {
		if mask[w] == 0 {
			continue
		}
		lo, hi := w*64, min(w*64+64, n)
		matches := inside(lo, hi)
		if p.Negate {
			matches = ^matches
		}
		if len(v.Nulls) > 0 {
			nulls := packBools(v.Nulls[lo:hi])
			if matches &^= nulls; p.Nulls {
				matches |= nulls
			}
		}
		mask[w] &= matches
	}
}

func packBools(flags []bool) (word uint64) {
	for i, flag := range flags {
		word |= bit(flag) << (i & 63)
	}
	return word
}

func bit(flag bool) uint64 {
	if flag {
		return 1
	}
	return 0
}

func intsBetween(values []int64, low, high int64) (word uint64) {
	if low > high {
		return 0
	}
	for i, x := range values {
		word |= bit(uint64(x-low) <= uint64(high-low)) << (i & 63)
	}
	return word
}

func hasInt(sorted []Value, x int64) bool {
	lo, hi := 0, len(sorted)
	for lo < hi {
		if mid := (lo + hi) >> 1; sorted[mid].Int < x {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo < len(sorted) && sorted[lo].Int == x
}

// FloatRange is IntRange for the ranks of floats.
func (p *Predicate) FloatRange() (low, high int64) {
	ranks := Predicate{Low: p.Low, High: p.High}
	ranks.Low.Value.Int, ranks.High.Value.Int = FloatRank(p.Low.Value.Float), FloatRank(p.High.Value.Float)
	return ranks.IntRange()
}

func floatsBetween(values []float64, low, high int64) uint64 {
	var ranks [64]int64
	for i, x := range values {
		ranks[i] = FloatRank(x)
	}
	return intsBetween(ranks[:len(values)], low, high)
}

// ComputeStats returns exact statistics of v, whose bytes Min and Max alias.
func ComputeStats(v *Vector) Stats {
	s := Stats{Counted: true, Rows: v.Len()}
	for _, null := range v.Nulls {
		s.Nulls += int(bit(null))
	}
	if s.Nulls == s.Rows || v.Type.Kind.IsNested() {
		return s
	}
	least := max(0, slices.Index(v.Nulls, false))
	greatest := least
	for i := least + 1; i < s.Rows; i++ {
		switch {
		case v.IsNull(i):
		case Compare(v, i, v, least) < 0:
			least = i
		case Compare(v, i, v, greatest) > 0:
			greatest = i
		}
	}
	s.Bounded, s.Tight, s.Min, s.Max = true, true, v.Value(least), v.Value(greatest)
	return s
}
