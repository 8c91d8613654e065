package column

import (
	"slices"

	"github.com/doric-db/doric/column/simd"
)

// The Append methods copy, so v outlives its sources. v must not be coded.

// AppendInt appends a value to an IntLayout vector.
func (v *Vector) AppendInt(x int64) {
	v.Ints = append(v.Ints, x)
	v.markPresent()
}

// AppendWide appends a value to a WideLayout vector.
func (v *Vector) AppendWide(x Int128) {
	v.Wides = append(v.Wides, x)
	v.markPresent()
}

// AppendFloat appends a value to a FloatLayout vector.
func (v *Vector) AppendFloat(x float64) {
	v.Floats = append(v.Floats, x)
	v.markPresent()
}

// AppendBytes appends a value to a BytesLayout vector.
func (v *Vector) AppendBytes(b []byte) {
	start := len(v.Data)
	v.Data = append(v.Data, b...)
	v.EndBytes(start)
}

// AppendString is AppendBytes for a string.
func (v *Vector) AppendString(s string) {
	start := len(v.Data)
	v.Data = append(v.Data, s...)
	v.EndBytes(start)
}

// EndBytes appends the row that the caller has built in Data[start:].
func (v *Vector) EndBytes(start int) {
	v.Spans = append(v.Spans, Span{uint32(start), uint32(len(v.Data))})
	v.markPresent()
}

// EndList appends the array or map whose elements the caller has appended to
// Children, from row start on.
func (v *Vector) EndList(start int) {
	v.Spans = append(v.Spans, Span{uint32(start), uint32(v.Children[0].Len())})
	v.markPresent()
}

// EndStruct completes the row whose fields the caller has appended to Children.
func (v *Vector) EndStruct() { v.markPresent() }

func (v *Vector) markPresent() {
	if len(v.Nulls) > 0 {
		v.Nulls = append(v.Nulls, false)
	}
}

// AppendNull appends a NULL.
func (v *Vector) AppendNull() {
	v.padNulls(v.Len())
	v.Nulls = append(v.Nulls, true)
	switch v.Type.Layout() {
	case IntLayout:
		v.Ints = append(v.Ints, 0)
	case WideLayout:
		v.Wides = append(v.Wides, Int128{})
	case FloatLayout:
		v.Floats = append(v.Floats, 0)
	case BytesLayout:
		v.Spans = append(v.Spans, Span{uint32(len(v.Data)), uint32(len(v.Data))})
	case ListLayout:
		end := uint32(v.Children[0].Len())
		v.Spans = append(v.Spans, Span{end, end})
	case StructLayout:
		for _, c := range v.Children {
			c.AppendNull()
		}
	}
}

// AppendRow appends row i of src, which has v's layout. Prefer AppendRows for many.
func (v *Vector) AppendRow(src *Vector, i int) {
	if v.Type.Kind.IsNested() {
		v.AppendRange(src, i, i+1)
		return
	}
	v.AppendValue(src.Value(i))
}

// AppendRange appends rows lo to hi-1 of src, which has v's layout.
func (v *Vector) AppendRange(src *Vector, lo, hi int) {
	if lo == hi {
		return
	}
	before := v.Len()
	switch v.Type.Layout() {
	case IntLayout:
		v.Ints = append(v.Ints, src.Ints[lo:hi]...)
	case WideLayout:
		v.Wides = append(v.Wides, src.Wides[lo:hi]...)
	case FloatLayout:
		v.Floats = append(v.Floats, src.Floats[lo:hi]...)
	case BytesLayout:
		v.appendTextRange(src, lo, hi)
	case ListLayout:
		v.Spans = append(v.Spans, src.Spans[lo:hi]...)
		v.appendLists(v.Spans[before:], src)
	case StructLayout:
		for i, c := range v.Children {
			c.AppendRange(src.Children[i], lo, hi)
		}
	}
	if len(src.Nulls) > 0 {
		v.padNulls(before)
		v.Nulls = append(v.Nulls, src.Nulls[lo:hi]...)
	} else if len(v.Nulls) > 0 {
		v.padNulls(before + hi - lo)
	}
}

// AppendRows appends the listed rows of src, which has v's layout, in the order listed.
func (v *Vector) AppendRows(src *Vector, rows []uint32) {
	if len(rows) == 0 {
		return
	}
	before := v.Len()
	switch v.Type.Layout() {
	case IntLayout:
		v.Ints = AppendPicked(v.Ints, src.Ints, rows)
	case WideLayout:
		v.Wides = AppendPicked(v.Wides, src.Wides, rows)
	case FloatLayout:
		v.Floats = AppendPicked(v.Floats, src.Floats, rows)
	case BytesLayout:
		v.appendTextRows(src, rows)
	case ListLayout:
		v.Spans = AppendPicked(v.Spans, src.Spans, rows)
		v.appendLists(v.Spans[before:], src)
	case StructLayout:
		for i, c := range v.Children {
			c.AppendRows(src.Children[i], rows)
		}
	}
	if len(src.Nulls) > 0 {
		v.padNulls(before)
		v.Nulls = AppendPicked(v.Nulls, src.Nulls, rows)
	} else if len(v.Nulls) > 0 {
		v.padNulls(before + len(rows))
	}
}

// AppendPicked appends src[r] to dst for each r in rows.
func AppendPicked[T any](dst, src []T, rows []uint32) []T {
	n := len(dst)
	dst = slices.Grow(dst, len(rows))[:n+len(rows)]
	out := dst[n:][:len(rows)]
	switch any((*T)(nil)).(type) {
	case *int64, *uint64, *float64, *Span:
		simd.Pick(simd.Reinterpret[int64](out), simd.Reinterpret[int64](src), rows)
	case *uint32:
		simd.Pick(simd.Reinterpret[uint32](out), simd.Reinterpret[uint32](src), rows)
	default:
		for i, r := range rows {
			out[i] = src[r]
		}
	}
	return dst
}

// Gather resets v to the listed rows of src. It copies no text: v shares src's
// dictionary or bytes, and is valid only as long as they are.
func (v *Vector) Gather(src *Vector, rows []uint32) {
	v.Reset()
	switch {
	case v.Type.Layout() != BytesLayout:
		v.AppendRows(src, rows)
		return
	case src.Dict != nil:
		v.Dict, v.Codes = src.Dict, AppendPicked(v.Codes, src.Codes, rows)
	default:
		v.Borrow(src.Data)
		v.Spans = AppendPicked(v.Spans, src.Spans, rows)
	}
	if len(src.Nulls) > 0 {
		v.Nulls = AppendPicked(v.Nulls, src.Nulls, rows)
	}
}

// Uncoded returns v if it is not coded. Otherwise it resets scratch to the same
// rows as spans into the dictionary's bytes, and returns that.
func (v *Vector) Uncoded(scratch *Vector) *Vector {
	if v.Dict == nil {
		return v
	}
	scratch.Type = v.Type
	scratch.Gather(v.Dict.Values, v.Codes)
	scratch.Nulls = append(scratch.Nulls[:0], v.Nulls...)
	for i, null := range v.Nulls {
		if null {
			scratch.Spans[i].End = scratch.Spans[i].Start
		}
	}
	return scratch
}

// Repeat resets v to n copies of row i of src, sharing its bytes as Gather does.
func (v *Vector) Repeat(src *Vector, i, n int) {
	layout := v.Type.Layout()
	if layout >= ListLayout {
		v.Reset()
		for range n {
			v.AppendRange(src, i, i+1)
		}
		return
	}
	x := src.Value(i)
	v.Resize(n)
	fill(v.Ints, x.Int)
	fill(v.Wides, x.Wide)
	fill(v.Floats, x.Float)
	if layout == BytesLayout {
		v.Borrow(x.Bytes)
		fill(v.Spans, Span{0, uint32(len(x.Bytes))})
	}
	if x.Null {
		v.Nulls = Sized(v.Nulls, n)
		fill(v.Nulls, true)
	}
}

func fill[T any](s []T, x T) {
	for i := range s {
		s[i] = x
	}
}

// Clone returns an uncoded copy of v that shares nothing with it.
func (v *Vector) Clone() *Vector {
	c := NewVector(v.Type)
	c.AppendRange(v, 0, v.Len())
	return c
}
