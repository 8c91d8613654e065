package segment

import (
	"encoding/binary"
	"math"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/segment/encoding"
)

// A zone map is stored as
//
//	NULLs | 0 if unbounded, 1 if bounded, 2 if tight | min and max, if bounded | sum, for integers
const (
	unbounded = iota
	bounded
	tight
)

func appendStats(dst []byte, s *column.Stats, layout column.Layout) []byte {
	dst = encoding.AppendCount(dst, s.Nulls)
	switch {
	case !s.Bounded:
		dst = append(dst, unbounded)
	case s.Tight:
		dst = appendValue(appendValue(append(dst, tight), &s.Min, layout), &s.Max, layout)
	default:
		dst = appendValue(appendValue(append(dst, bounded), &s.Min, layout), &s.Max, layout)
	}
	if layout == column.IntLayout {
		dst = appendWide(dst, s.Sum)
	}
	return dst
}

func parseStats(in *encoding.Input, s *column.Stats, rows int, layout column.Layout) {
	s.Counted, s.Rows, s.Nulls = true, rows, in.Count(rows)
	if bounds := in.Count(tight); bounds != unbounded {
		s.Bounded, s.Tight = true, bounds == tight
		s.Min, s.Max = parseValue(in, layout), parseValue(in, layout)
	}
	if layout == column.IntLayout {
		s.Summed, s.Sum = true, parseWide(in)
	}
}

func appendValue(dst []byte, x *column.Value, layout column.Layout) []byte {
	switch layout {
	case column.IntLayout:
		return binary.AppendVarint(dst, x.Int)
	case column.WideLayout:
		return appendWide(dst, x.Wide)
	case column.FloatLayout:
		return binary.AppendUvarint(dst, math.Float64bits(x.Float))
	default:
		return encoding.AppendCounted(dst, x.Bytes)
	}
}

func parseValue(in *encoding.Input, layout column.Layout) column.Value {
	switch layout {
	case column.IntLayout:
		return column.Value{Int: in.Int()}
	case column.WideLayout:
		return column.Value{Wide: parseWide(in)}
	case column.FloatLayout:
		return column.Value{Float: math.Float64frombits(in.Uint())}
	default:
		return column.Value{Bytes: in.Counted()}
	}
}

func appendWide(dst []byte, x column.Int128) []byte {
	return binary.AppendVarint(binary.AppendVarint(dst, int64(x.Lo)), x.Hi^int64(x.Lo)>>63)
}

func parseWide(in *encoding.Input) column.Int128 {
	low := in.Int()
	return column.Int128{Lo: uint64(low), Hi: in.Int() ^ low>>63}
}

// mergeStats makes total describe the rows of part as well.
func mergeStats(total, part *column.Stats) {
	switch {
	case part.Nulls == part.Rows:
	case total.Nulls == total.Rows:
		total.Bounded, total.Tight, total.Min, total.Max = part.Bounded, part.Tight, part.Min.Clone(), part.Max.Clone()
	default:
		total.Bounded, total.Tight = total.Bounded && part.Bounded, total.Tight && part.Tight
		if part.Min.Compare(total.Min) < 0 {
			total.Min = part.Min.Clone()
		}
		if part.Max.Compare(total.Max) > 0 {
			total.Max = part.Max.Clone()
		}
	}
	total.Rows, total.Nulls = total.Rows+part.Rows, total.Nulls+part.Nulls
	total.Sum, _ = total.Sum.Add(part.Sum) // Fewer than 2^64 values cannot overflow.
}

// The bound functions describe the values of a block that are not NULL.

func boundInts(s *column.Stats, values []int64) {
	s.Sum.Lo, s.Sum.Hi = simd.SumInts(values)
	s.Min.Int, s.Max.Int = simd.MinMaxInts(values)
	s.Bounded, s.Tight = len(values) > 0, true
}

func boundWides(s *column.Stats, values []column.Int128) {
	for i, x := range values {
		if i == 0 || x.Compare(s.Min.Wide) < 0 {
			s.Min.Wide = x
		}
		if i == 0 || x.Compare(s.Max.Wide) > 0 {
			s.Max.Wide = x
		}
	}
	s.Bounded, s.Tight = len(values) > 0, true
}

func boundFloats(s *column.Stats, values []float64) {
	least, greatest, nan := simd.MinMaxFloats(values)
	if least > greatest {
		least = math.NaN()
	}
	if nan {
		greatest = math.NaN()
	}
	s.Bounded, s.Tight, s.Min.Float, s.Max.Float = len(values) > 0, true, least, greatest
}

// textRanks bounds strings without comparing them. It ranks each by the seven
// bytes after the prefix that they share, and then by its length, up to eight.
type textRanks struct {
	prefix      []byte
	ranks       []int64
	least, most []byte // The bounds last returned.
}

const (
	maxBoundPrefix = 57 // So that a bound takes at most 64 bytes.
	rankedBytes    = 7
)

// reset ranks the given strings.
func (t *textRanks) reset(data []byte, spans []column.Span) {
	t.prefix, t.ranks = nil, column.Sized(t.ranks, len(spans))
	for i, s := range spans {
		text := data[s.Start:s.End]
		if i == 0 {
			t.prefix = text[:min(len(text), maxBoundPrefix)]
		}
		for len(text) < len(t.prefix) || string(text[:len(t.prefix)]) != string(t.prefix) {
			t.prefix = t.prefix[:len(t.prefix)-1]
		}
		if len(t.prefix) == 0 {
			break
		}
	}
	for i, s := range spans {
		rest, length := data[int(s.Start)+len(t.prefix):], s.Len()-len(t.prefix)
		if len(rest) < 8 {
			rest = append(make([]byte, 0, 8), rest...)[:8]
		}
		kept := ^(^uint64(0) >> (8 * min(length, rankedBytes) & 63))
		t.ranks[i] = int64(binary.BigEndian.Uint64(rest)&kept|uint64(min(length, rankedBytes+1))) ^ math.MinInt64
	}
}

// bound describes strings with the given ranks. The bounds are valid until the next call.
func (t *textRanks) bound(s *column.Stats, ranks []int64) {
	if len(ranks) == 0 {
		return
	}
	least, most := simd.MinMaxInts(ranks)
	var wholeLeast, wholeMost bool
	t.least, wholeLeast = t.appendStart(t.least[:0], least)
	t.most, wholeMost = t.appendStart(t.most[:0], most)
	if !wholeMost { // Take the least string above all that start so.
		for len(t.most) > 0 && t.most[len(t.most)-1] == 0xff {
			t.most = t.most[:len(t.most)-1]
		}
		if len(t.most) == 0 {
			return
		}
		t.most[len(t.most)-1]++
	}
	s.Bounded, s.Tight, s.Min.Bytes, s.Max.Bytes = true, wholeLeast && wholeMost, t.least, t.most
}

// appendStart appends how the strings of a rank start, and reports whether that is all of them.
func (t *textRanks) appendStart(dst []byte, rank int64) (_ []byte, whole bool) {
	length := int(rank & 0xff)
	dst = binary.BigEndian.AppendUint64(append(dst, t.prefix...), uint64(rank^math.MinInt64))
	return dst[:len(dst)-8+min(length, rankedBytes)], length <= rankedBytes
}
