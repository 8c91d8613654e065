package column

import (
	"bytes"
	"slices"
	"sync/atomic"

	"github.com/doric-db/doric/column/simd"
)

// Span locates one value: bytes of Vector.Data, or rows of Vector.Children.
// Spans may lie in any order, overlap and leave gaps, so that a CSV field, a
// substring or a Parquet value can be used where it lies.
type Span struct{ Start, End uint32 }

// Len returns the number of bytes or rows in the span.
func (s Span) Len() int { return int(s.End - s.Start) }

// Vector holds consecutive values of one type. Type.Layout says which slices are in use.
//
// A NULL row holds the zero of its layout (0, an empty span, code 0, NULL
// fields), so kernels may compute over it and mend the NULLs afterwards.
//
// Whoever returns a vector keeps it: the receiver must not change it, and may
// use it only until the next call to its maker.
type Vector struct {
	Type Type
	// Nulls is empty, meaning that no row is NULL, or has one entry per row.
	Nulls []bool

	Ints   []int64
	Wides  []Int128
	Floats []float64
	Spans  []Span // BytesLayout and ListLayout.
	Data   []byte
	// Children holds an array's elements, a map's keys and values, or a struct's fields.
	// They are coded only in what comes from a PartReader.
	Children []*Vector

	// When Dict is set, a BytesLayout vector is coded: row i is entry Codes[i],
	// and Spans and Data are unused.
	Dict  *Dictionary
	Codes []uint32

	borrowed bool // Data belongs to someone else, so Reset must not reuse it.
}

// Dictionary lists the values that codes stand for. Many vectors share one, and
// work done per entry may be remembered under its ID. It has at least one entry,
// none NULL. Entries never change, though more may be appended. They need not be
// sorted, distinct or all in use.
type Dictionary struct {
	ID     uint64
	Values *Vector
	// Lasting promises that Values stays as it is for as long as anything refers
	// to it. Any other dictionary lasts at least until its cursor's next Seek.
	Lasting bool
}

var lastDictionaryID atomic.Uint64

// NewDictionary gives values an ID that no other dictionary in this process has.
func NewDictionary(values *Vector) *Dictionary {
	return &Dictionary{ID: lastDictionaryID.Add(1), Values: values}
}

// NewVector returns an empty vector of type t.
func NewVector(t Type) *Vector {
	v := &Vector{Type: t}
	for _, f := range t.Fields {
		v.Children = append(v.Children, NewVector(f.Type))
	}
	return v
}

// Len returns the number of rows.
func (v *Vector) Len() int {
	if v.Type.Kind == Struct {
		return v.Children[0].Len()
	}
	return len(v.Ints) + len(v.Wides) + len(v.Floats) + len(v.Spans) + len(v.Codes) // Only one is in use.
}

// Reset empties v and keeps its buffers.
func (v *Vector) Reset() {
	if v.borrowed {
		v.Data, v.borrowed = nil, false
	}
	v.Nulls, v.Ints, v.Wides, v.Floats = v.Nulls[:0], v.Ints[:0], v.Wides[:0], v.Floats[:0]
	v.Spans, v.Data, v.Codes, v.Dict = v.Spans[:0], v.Data[:0], v.Codes[:0], nil
	for _, c := range v.Children {
		c.Reset()
	}
}

// Resize resets v to n uncoded rows, none NULL, for the caller to fill in. The
// rows hold leftovers, and the children of a list are left empty.
func (v *Vector) Resize(n int) {
	v.Reset()
	switch v.Type.Layout() {
	case IntLayout:
		v.Ints = Sized(v.Ints, n)
	case WideLayout:
		v.Wides = Sized(v.Wides, n)
	case FloatLayout:
		v.Floats = Sized(v.Floats, n)
	case BytesLayout, ListLayout:
		v.Spans = Sized(v.Spans, n)
	case StructLayout:
		for _, c := range v.Children {
			c.Resize(n)
		}
	}
}

// Sized returns s with length n, reusing its buffer if it can. The contents are leftovers.
func Sized[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	return slices.Grow(s[:0], n)[:n]
}

// Borrow makes data the bytes that v's spans point into, without copying.
// v never writes to it.
func (v *Vector) Borrow(data []byte) {
	v.Data, v.borrowed = slices.Clip(data), true
}

// IsNull reports whether row i is NULL.
func (v *Vector) IsNull(i int) bool { return len(v.Nulls) > 0 && v.Nulls[i] }

// HasNulls reports whether any row is NULL.
func (v *Vector) HasNulls() bool { return bytes.IndexByte(simd.Reinterpret[byte](v.Nulls), 1) >= 0 }

// Bytes returns row i of a BytesLayout vector, coded or not.
func (v *Vector) Bytes(i int) []byte {
	if v.Dict != nil {
		v, i = v.Dict.Values, int(v.Codes[i])
	}
	s := v.Spans[i]
	return v.Data[s.Start:s.End]
}

// Part returns the field that path leads to through structs.
func (v *Vector) Part(path []int) *Vector {
	for _, field := range path {
		v = v.Children[field]
	}
	return v
}

// SetNull makes the existing row i NULL.
func (v *Vector) SetNull(i int) {
	v.padNulls(v.Len())
	v.Nulls[i] = true
	switch v.Type.Layout() {
	case IntLayout:
		v.Ints[i] = 0
	case WideLayout:
		v.Wides[i] = Int128{}
	case FloatLayout:
		v.Floats[i] = 0
	case BytesLayout, ListLayout:
		if v.Dict != nil {
			v.Codes[i] = 0
		} else {
			v.Spans[i].End = v.Spans[i].Start
		}
	case StructLayout:
		for _, c := range v.Children {
			c.SetNull(i)
		}
	}
}

// padNulls extends Nulls to n entries with false.
func (v *Vector) padNulls(n int) {
	if old := len(v.Nulls); old < n {
		v.Nulls = slices.Grow(v.Nulls, n-old)[:n]
		clear(v.Nulls[old:])
	}
}

// Truncate drops all rows from n on. The bytes and elements they pointed to stay until Reset.
func (v *Vector) Truncate(n int) {
	v.Nulls, v.Ints, v.Wides = head(v.Nulls, n), head(v.Ints, n), head(v.Wides, n)
	v.Floats, v.Spans, v.Codes = head(v.Floats, n), head(v.Spans, n), head(v.Codes, n)
	if v.Type.Kind == Struct {
		for _, c := range v.Children {
			c.Truncate(n)
		}
	}
}

func head[T any](s []T, n int) []T { return s[:min(n, len(s))] }

// Slice returns a read-only view of rows lo to hi-1.
func (v *Vector) Slice(lo, hi int) *Vector {
	s := *v
	s.Nulls, s.Ints, s.Wides = part(v.Nulls, lo, hi), part(v.Ints, lo, hi), part(v.Wides, lo, hi)
	s.Floats, s.Spans, s.Codes = part(v.Floats, lo, hi), part(v.Spans, lo, hi), part(v.Codes, lo, hi)
	if v.Type.Kind == Struct {
		s.Children = make([]*Vector, len(v.Children))
		for i, c := range v.Children {
			s.Children[i] = c.Slice(lo, hi)
		}
	}
	return &s
}

func part[T any](s []T, lo, hi int) []T {
	if len(s) == 0 {
		return nil
	}
	return s[lo:hi:hi]
}

// Size returns the bytes that v's buffers take, not counting a dictionary or borrowed data.
func (v *Vector) Size() int {
	n := cap(v.Nulls) + 8*(cap(v.Ints)+cap(v.Floats)+cap(v.Spans)) + 16*cap(v.Wides) + 4*cap(v.Codes)
	if !v.borrowed {
		n += cap(v.Data)
	}
	for _, c := range v.Children {
		n += c.Size()
	}
	return n
}
