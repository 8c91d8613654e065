package column

import (
	"math/bits"

	"github.com/zeebo/xxh3"
)

// Hashes choose buckets and fill bloom filters, so they are part of the stored format.

const nullHash = 0x5bd1e9955bd1e995

// HashInt hashes a value of IntLayout. It is a bijection, so equal hashes mean equal values.
func HashInt(x int64) uint64 {
	h := uint64(x)
	h = (h ^ h>>32) * 0xd6e8feb86659fd93
	h = (h ^ h>>32) * 0xd6e8feb86659fd93
	return h ^ h>>32
}

// HashWide hashes a value of WideLayout, as HashInt does if it fits an int64.
func HashWide(x Int128) uint64 {
	low := int64(x.Lo)
	return HashInt(low) ^ HashInt(x.Hi^low>>63)*3
}

// HashFloat hashes a value of FloatLayout.
func HashFloat(x float64) uint64 { return HashInt(FloatRank(x)) }

// HashBytes hashes a value of BytesLayout.
func HashBytes(b []byte) uint64 { return xxh3.Hash(b) }

// CombineHashes returns the hash of a tuple from that of its first parts and that of the next.
// With 0 for no parts, a tuple of one hashes as its only value.
func CombineHashes(first, next uint64) uint64 {
	return bits.RotateLeft64(first*0x9e3779b97f4a7c15, 29) ^ next
}

// Hash hashes x, a value of the given layout.
func (x Value) Hash(layout Layout) uint64 {
	switch {
	case x.Null:
		return nullHash
	case layout == IntLayout:
		return HashInt(x.Int)
	case layout == WideLayout:
		return HashWide(x.Wide)
	case layout == FloatLayout:
		return HashFloat(x.Float)
	default:
		return HashBytes(x.Bytes)
	}
}

// HashRows resizes dst to the hash of each row's tuple of columns. There must be a column.
func HashRows(dst []uint64, columns []*Vector) []uint64 {
	dst = Sized(dst, columns[0].Len())
	clear(dst)
	for _, v := range columns {
		switch layout := v.Type.Layout(); {
		case layout == IntLayout && len(v.Nulls) == 0:
			for i, x := range v.Ints[:len(dst)] {
				dst[i] = CombineHashes(dst[i], HashInt(x))
			}
		case layout == BytesLayout && len(v.Nulls) == 0:
			for i := range dst {
				dst[i] = CombineHashes(dst[i], HashBytes(v.Bytes(i)))
			}
		default:
			for i := range dst {
				dst[i] = CombineHashes(dst[i], v.Hash(i))
			}
		}
	}
	return dst
}

// Hash hashes row i, which may be nested.
func (v *Vector) Hash(i int) uint64 {
	layout := v.Type.Layout()
	if layout < ListLayout || v.IsNull(i) {
		return v.Value(i).Hash(layout)
	}
	rows := Span{uint32(i), uint32(i + 1)}
	if layout == ListLayout {
		rows = v.Spans[i]
	}
	h := HashInt(int64(rows.Len()))
	for r := rows.Start; r < rows.End; r++ {
		for _, c := range v.Children {
			h = CombineHashes(h, c.Hash(int(r)))
		}
	}
	return h
}
