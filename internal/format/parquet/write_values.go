package parquet

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/format/foreign"
)

// appendPlain appends the values of v, which has no NULL and no codes.
func (l *outputLeaf) appendPlain(dst []byte, v *column.Vector) []byte {
	switch l.physical {
	case physicalBoolean:
		return simd.AppendPacked(dst, v.Ints, 0, 1)
	case physicalInt32:
		out := extend(&dst, 4*len(v.Ints))
		for i, x := range v.Ints {
			binary.LittleEndian.PutUint32(out[4*i:], uint32(x))
		}
	case physicalInt64:
		out := extend(&dst, 8*len(v.Ints))
		for i, x := range v.Ints {
			binary.LittleEndian.PutUint64(out[8*i:], uint64(x))
		}
	case physicalFloat:
		for _, x := range v.Floats {
			dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(x)))
		}
	case physicalDouble:
		for _, x := range v.Floats {
			dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(x))
		}
	case physicalFixed:
		for _, x := range v.Wides {
			dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(x.Hi)), x.Lo)
		}
	default:
		for _, s := range v.Spans {
			dst = append(binary.LittleEndian.AppendUint32(dst, uint32(s.Len())), v.Data[s.Start:s.End]...)
		}
	}
	return dst
}

// physicalValues returns v in the terms in which it is stored. It may change v.
func (l *outputLeaf) physicalValues(v *column.Vector) *column.Vector {
	if l.unit == foreign.Millis {
		for i := range v.Ints {
			v.Ints[i] /= 1000
		}
	}
	if v.Type.Kind != column.LargeInt {
		return v
	}
	printed := column.NewVector(column.Of(column.String))
	for _, x := range v.Wides {
		start := len(printed.Data)
		printed.Data = column.AppendDecimal(printed.Data, x, 0)
		printed.EndBytes(start)
	}
	return printed
}

// bounds is the least and greatest of some physical values. NaN is the greatest number.
type bounds struct {
	low, high column.Value
	found     bool
}

// boundsOf takes v as appendPlain does. The result shares v's bytes.
func boundsOf(v *column.Vector) bounds {
	b := bounds{found: v.Len() > 0}
	switch layout := v.Type.Layout(); {
	case !b.found:
	case layout == column.IntLayout:
		b.low.Int, b.high.Int = simd.MinMaxInts(v.Ints)
	case layout == column.FloatLayout:
		var nan bool
		if b.low.Float, b.high.Float, nan = simd.MinMaxFloats(v.Floats); nan {
			b.high.Float = math.NaN()
		}
	case layout == column.BytesLayout:
		b.low.Bytes, b.high.Bytes = v.Bytes(0), v.Bytes(0)
		for _, s := range v.Spans {
			if x := v.Data[s.Start:s.End]; bytes.Compare(x, b.low.Bytes) < 0 {
				b.low.Bytes = x
			} else if bytes.Compare(x, b.high.Bytes) > 0 {
				b.high.Bytes = x
			}
		}
	default:
		s := column.ComputeStats(v)
		b.low, b.high = s.Min, s.Max
	}
	return b
}

func (b *bounds) add(other bounds) {
	if other.found && (!b.found || other.low.Compare(b.low) < 0) {
		b.low = other.low
	}
	if other.found && (!b.found || other.high.Compare(b.high) > 0) {
		b.high = other.high
	}
	b.found = b.found || other.found
}

// maxBoundBytes keeps long text out of the footer.
const maxBoundBytes = 256

// statistics leaves out bounds that are long, and those of values that include NaN, which readers disagree on.
func (l *outputLeaf) statistics(b bounds, nulls int64, t column.Type) statistics {
	s := statistics{nulls: nulls}
	switch {
	case !b.found || math.IsNaN(b.high.Float) || max(len(b.low.Bytes), len(b.high.Bytes)) > maxBoundBytes:
	case l.physical == physicalBytes:
		s.min, s.max = append([]byte{}, b.low.Bytes...), append([]byte{}, b.high.Bytes...)
	default:
		if b.low.Float == 0 { // A zero is -0 as a minimum, and +0 as a maximum.
			b.low.Float = math.Copysign(0, -1)
		}
		if b.high.Float == 0 {
			b.high.Float = 0
		}
		s.min, s.max = l.appendPlain(nil, column.VectorOf(t, b.low)), l.appendPlain(nil, column.VectorOf(t, b.high))
	}
	return s
}

// maxDictionaryBytes is where a chunk's later pages stop adding to its dictionary, and are plain.
const maxDictionaryBytes = 1 << 20

// dictionaryWriter codes the pages of one chunk: text by interning it, and integers
// of a narrow range as their distance from the least, which needs no lookup.
type dictionaryWriter struct {
	open     bool
	size     int // Entries; 0 while no page is coded.
	base     int64
	interner column.Interner
	codes    []uint32
	wide     []int64
}

// start decides whether to try coding the values of a leaf.
func (d *dictionaryWriter) start(l *outputLeaf, all *column.Vector) {
	d.open, d.size = l.physical == physicalBytes, 0
	d.interner.Reset()
	if (l.physical == physicalInt32 || l.physical == physicalInt64) && l.logical != logicalTimestamp && l.logical != logicalNull {
		if least, greatest := simd.MinMaxInts(all.Ints); least <= greatest && uint64(greatest-least) < uint64(len(all.Ints)/8) {
			d.open, d.base, d.size = true, least, int(greatest-least)+1
		}
	}
}

// appendCodes appends a page of values that is not empty, unless they are better plain.
func (d *dictionaryWriter) appendCodes(dst []byte, v *column.Vector) (_ []byte, coded bool) {
	if !d.open {
		return dst, false
	}
	codes, base := v.Ints, d.base
	if v.Type.Layout() == column.BytesLayout {
		d.codes = d.interner.AppendCodes(d.codes[:0], v, nil)
		if d.size == 0 && d.interner.Len() > v.Len()*3/4 || len(d.interner.Dictionary().Values.Data) > maxDictionaryBytes {
			d.open = false
			return dst, false
		}
		d.size, d.wide = d.interner.Len(), column.Sized(d.wide, len(d.codes))
		for i, code := range d.codes {
			d.wide[i] = int64(code)
		}
		codes, base = d.wide, 0
	}
	width := max(1, bits.Len(uint(d.size-1)))
	return appendHybrid(append(dst, byte(width)), codes, base, width), true
}

// entries returns the dictionary.
func (d *dictionaryWriter) entries(t column.Type) *column.Vector {
	if t.Layout() == column.BytesLayout {
		return d.interner.Dictionary().Values.Slice(0, d.size)
	}
	v := &column.Vector{Type: t, Ints: make([]int64, d.size)}
	for i := range v.Ints {
		v.Ints[i] = d.base + int64(i)
	}
	return v
}
