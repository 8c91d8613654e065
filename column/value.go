package column

import (
	"bytes"
	"cmp"
)

// Value is one value of a type that is not nested. Only the field of the type's
// layout is set. A nested value is a vector of one row.
type Value struct {
	Null  bool
	Int   int64
	Wide  Int128
	Float float64
	Bytes []byte
}

// Value returns row i, whose Bytes alias v.
func (v *Vector) Value(i int) Value {
	if v.IsNull(i) {
		return Value{Null: true}
	}
	switch v.Type.Layout() {
	case IntLayout:
		return Value{Int: v.Ints[i]}
	case WideLayout:
		return Value{Wide: v.Wides[i]}
	case FloatLayout:
		return Value{Float: v.Floats[i]}
	case BytesLayout:
		return Value{Bytes: v.Bytes(i)}
	default:
		panic("column: Value of a nested type")
	}
}

// AppendValue appends a copy of x.
func (v *Vector) AppendValue(x Value) {
	if x.Null {
		v.AppendNull()
		return
	}
	switch v.Type.Layout() {
	case IntLayout:
		v.AppendInt(x.Int)
	case WideLayout:
		v.AppendWide(x.Wide)
	case FloatLayout:
		v.AppendFloat(x.Float)
	case BytesLayout:
		v.AppendBytes(x.Bytes)
	default:
		panic("column: AppendValue to a nested type")
	}
}

// VectorOf returns a vector holding the given values.
func VectorOf(t Type, values ...Value) *Vector {
	v := NewVector(t)
	for _, x := range values {
		v.AppendValue(x)
	}
	return v
}

// Clone returns x with its own copy of Bytes.
func (x Value) Clone() Value {
	x.Bytes = bytes.Clone(x.Bytes)
	return x
}

// Compare orders two values of one layout. The unused fields are zero in both,
// so it need not know which.
func (x Value) Compare(y Value) int {
	switch {
	case x.Null || y.Null:
		return compareNulls(x.Null, y.Null)
	case x.Int != y.Int:
		return cmp.Compare(x.Int, y.Int)
	case x.Wide != y.Wide:
		return x.Wide.Compare(y.Wide)
	case x.Float != y.Float:
		return CompareFloats(x.Float, y.Float)
	default:
		return bytes.Compare(x.Bytes, y.Bytes)
	}
}
