package encoding

import (
	"math/bits"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// intTest is a condition on integers: what listed or else codes says, or with neither a range.
type intTest struct {
	low, high int64
	codes     column.Mask       // The values that match, all of them small.
	listed    *column.Predicate // Its In decides.
	gapless   bool              // The range says the same as codes.
}

// codeTest returns the cheapest test for membership of a set.
func codeTest(set column.Mask) intTest {
	first := slices.IndexFunc(set, func(w uint64) bool { return w != 0 })
	if first < 0 {
		return intTest{low: 1}
	}
	last := len(set) - 1
	for set[last] == 0 {
		last--
	}
	low, high := first<<6+bits.TrailingZeros64(set[first]), last<<6+bits.Len64(set[last])-1
	return intTest{low: int64(low), high: int64(high), codes: set, gapless: simd.CountBits(set[first:last+1]) == high-low+1}
}

// match sets bit i of dst to whether value i passes. It tests a run, an
// exception or a dictionary entry once, and spreads the answer.
func (d *Decoder) match(dst []uint64, s *ints, t *intTest) {
	if t.low > t.high {
		clear(dst)
		return
	}
	defer d.release(d.used)
	switch s.encoding {
	case packed:
		d.matchPacked(dst, s, t)
	case patched:
		d.matchPacked(dst, s, t)
		exceptions := takeMask(&d.scratch, s.len())
		simd.Deposit(exceptions, d.matched(s.inner, t), s.rows.words)
		for i, w := range s.rows.words {
			dst[i] = dst[i]&^w | exceptions[i]
		}
	case runs:
		// Mark the runs whose answer differs from the one before; a running XOR then fills the rows between.
		changes, carry := d.matched(s.inner, t), uint64(0)
		for i, w := range changes {
			changes[i], carry = w^(w<<1|carry), w>>63
		}
		simd.Deposit(dst, changes, s.rows.words)
		carry = 0
		for i, w := range dst {
			w ^= w << 1
			w ^= w << 2
			w ^= w << 4
			w ^= w << 8
			w ^= w << 16
			w ^= w<<32 ^ carry
			dst[i], carry = w, uint64(int64(w)>>63)
		}
		trimMask(dst, s.len())
	case dictionary:
		codes := codeTest(d.matched(s.table, t))
		d.match(dst, s.inner, &codes)
	case delta, counter:
		if t.codes != nil {
			simd.MatchSet(dst, decoded[uint32](d, s), t.codes)
		} else {
			d.matchValues(dst, decoded[int64](d, s), t)
		}
	}
}

// matched returns the result of match in scratch.
func (d *Decoder) matched(s *ints, t *intTest) []uint64 {
	mask := takeMask(&d.scratch, s.len())
	d.match(mask, s, t)
	return mask
}

func (d *Decoder) matchPacked(dst []uint64, s *ints, t *intTest) {
	n, width := s.len(), int(s.width)
	switch {
	case t.codes != nil && !t.gapless:
		values := take[uint32](&d.scratch, n)
		simd.Unpack(values, s.bits, width, uint32(s.base), uint32(s.scale))
		simd.MatchSet(dst, values, t.codes)
		return
	case t.listed != nil:
		values := take[int64](&d.scratch, n)
		simd.Unpack(values, s.bits, width, s.base, s.scale)
		d.matchValues(dst, values, t)
		return
	case t.high < s.base:
		clear(dst)
		return
	}
	top := uint64(1)<<width - 1
	low, high := uint64(0), min(top, uint64(t.high-s.base)/uint64(s.scale))
	if t.low > s.base {
		low = uint64(t.low-s.base-1)/uint64(s.scale) + 1
	}
	switch {
	case low > high:
		clear(dst)
	case low == 0 && high == top:
		column.Mask(dst).Fill(n)
	default:
		simd.MatchPacked(dst, s.bits, n, width, low, high)
	}
}

func (d *Decoder) matchValues(dst []uint64, values []int64, t *intTest) {
	if t.listed == nil {
		simd.MatchInts(dst, values, t.low, t.high)
		return
	}
	d.listedValues = column.Vector{Type: column.Of(column.BigInt), Ints: values}
	t.listed.Apply(&d.listedValues, column.Mask(dst).Fill(len(values)))
}

// matchAlso adds to dst the values from low to high.
func (d *Decoder) matchAlso(dst column.Mask, s *ints, low, high int64) {
	if low <= high {
		defer d.release(d.used)
		dst.Or(d.matched(s, &intTest{low: low, high: high}))
	}
}
