package column

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/doric-db/doric/column/simd"
)

// filterRows is how many rows Apply tests at a time, with buffers on the stack.
const filterRows = 1024

// Apply removes from mask each row of v that does not match.
func (p *Predicate) Apply(v *Vector, mask Mask) {
	var matchBuffer, nullBuffer [filterRows / 64]uint64
	n, entries := v.Len(), p.matchEntries(v, mask)
	for lo := 0; lo < n; lo += filterRows {
		hi := min(lo+filterRows, n)
		part := mask[lo/64 : (hi+63)/64]
		if part.Empty() {
			continue
		}
		matches, nulls := Mask(matchBuffer[:len(part)]), Mask(nullBuffer[:len(part)])
		if len(v.Nulls) > 0 {
			simd.PackBools(nulls, v.Nulls[lo:hi])
		}
		if entries != nil {
			simd.MatchSet(matches, v.Codes[lo:hi], entries)
		} else {
			p.matchValues(matches, part, v, lo, hi)
		}
		negate, keepNulls := -bit(p.Negate && entries == nil), -bit(p.Nulls)
		for i, w := range matches {
			part[i] &= (w^negate)&^nulls[i] | nulls[i]&keepNulls
		}
	}
}

// matchEntries returns the entries of v's dictionary that match, if testing them is much less work than testing the rows.
func (p *Predicate) matchEntries(v *Vector, mask Mask) Mask {
	if v.Dict == nil || 2*v.Dict.Values.Len() > mask.Count() {
		return nil
	}
	entries := Mask{}.Fill(v.Dict.Values.Len())
	p.Apply(v.Dict.Values, entries)
	return entries
}

// matchValues sets dst to which of rows lo to hi-1 match, leaving NULLs and Negate
// to its caller. It may give either answer for rows that are not candidates.
func (p *Predicate) matchValues(dst, candidates Mask, v *Vector, lo, hi int) {
	layout := v.Type.Layout()
	switch copy(dst, candidates); {
	case !p.Low.Set && !p.High.Set:
	case layout == IntLayout:
		low, high := p.IntRange()
		simd.MatchInts(dst, v.Ints[lo:hi], low, high)
	case layout == FloatLayout:
		var ranks [filterRows]int64
		for i, x := range v.Floats[lo:hi] {
			ranks[i] = FloatRank(x)
		}
		low, high := p.FloatRange()
		simd.MatchInts(dst, ranks[:hi-lo], low, high)
	case layout == BytesLayout:
		p.keepTextInRange(dst, v, lo, hi)
	default:
		p.keepWidesInRange(dst, v.Wides[lo:hi])
	}
	if p.In == nil {
		return
	}
	switch dst.And(candidates); {
	case p.hashed(layout) == nil:
		dst.Keep(func(i int) bool {
			_, found := slices.BinarySearchFunc(p.In, v.Value(lo+i), Value.Compare)
			return found
		})
	case layout == IntLayout:
		dst.Keep(func(i int) bool { return p.set.has(HashInt(v.Ints[lo+i]), v, lo+i) })
	default:
		dst.Keep(func(i int) bool { return p.set.has(v.Hash(lo+i), v, lo+i) })
	}
}

// keepWidesInRange tests int64s if the values and bounds all fit them, as most do.
func (p *Predicate) keepWidesInRange(dst Mask, values []Int128) {
	var narrowed [filterRows]int64
	bounds, lowFits, highFits := Predicate{Low: p.Low, High: p.High}, false, false
	bounds.Low.Value.Int, lowFits = p.Low.Value.Wide.Narrow()
	bounds.High.Value.Int, highFits = p.High.Value.Wide.Narrow()
	if !lowFits || !highFits || !NarrowAll(narrowed[:len(values)], values) {
		dst.Keep(func(i int) bool { return p.aboveLow(Value{Wide: values[i]}) && p.belowHigh(Value{Wide: values[i]}) })
		return
	}
	low, high := bounds.IntRange()
	simd.MatchInts(dst, narrowed[:len(values)], low, high)
}

func (p *Predicate) keepTextInRange(dst Mask, v *Vector, lo, hi int) {
	low, high := p.Low.Value.Bytes, p.High.Value.Bytes
	if p.Low.Set && p.High.Set && !p.Low.Open && !p.High.Open && bytes.Equal(low, high) {
		sifted := v.Dict == nil && len(v.Data) >= 8
		if sifted {
			keepLookalikes(dst, v.Data, v.Spans[lo:hi], low)
		}
		if !sifted || len(low) > 8 {
			dst.Keep(func(i int) bool { return bytes.Equal(v.Bytes(lo+i), low) })
		}
		return
	}
	aboveLow, belowHigh := int(bit(p.Low.Open)), -int(bit(p.High.Open))
	dst.Keep(func(i int) bool {
		text := v.Bytes(lo + i)
		return (!p.Low.Set || bytes.Compare(text, low) >= aboveLow) && (!p.High.Set || bytes.Compare(text, high) <= belowHigh)
	})
}

// keepLookalikes keeps the strings that are as long as text and end in the same eight bytes, or all it has. data has eight or more.
func keepLookalikes(dst Mask, data []byte, spans []Span, text []byte) {
	var padded [8]byte
	ignored := 8 - min(8, len(text))
	copy(padded[ignored:], text[len(text)+ignored-8:])
	end, compared := binary.LittleEndian.Uint64(padded[:]), ^uint64(0)<<(8*ignored)
	for w := range dst {
		var alike uint64
		part := spans[w*64 : min(w*64+64, len(spans))]
		for _, s := range part {
			from := max(s.End, 8)
			last := binary.LittleEndian.Uint64(data[from-8:from]) << (8 * (from - s.End) & 63)
			alike = alike>>1 | bit((last^end)&compared|uint64(s.Len()^len(text)) == 0)<<63
		}
		dst[w] &= bits.RotateLeft64(alike, len(part))
	}
}

func bit(flag bool) uint64 {
	if flag {
		return 1
	}
	return 0
}

// FloatRange is IntRange for the ranks of floats.
func (p *Predicate) FloatRange() (low, high int64) {
	ranks := Predicate{Low: p.Low, High: p.High}
	ranks.Low.Value.Int, ranks.High.Value.Int = FloatRank(p.Low.Value.Float), FloatRank(p.High.Value.Float)
	return ranks.IntRange()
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
