package column

import (
	"errors"
	"fmt"
	"math"
)

// Check returns an error if v breaks a rule of Vector, or holds a value outside its type.
// It reads every row: it is for tests, and for vectors decoded from foreign files.
func (v *Vector) Check() error {
	if err := v.checkShape(); err != nil {
		return fmt.Errorf("%s vector: %w", v.Type, err)
	}
	for i := range v.Len() {
		if err := v.checkRow(i); err != nil {
			return fmt.Errorf("%s vector, row %d: %w", v.Type, i, err)
		}
	}
	return nil
}

func (v *Vector) checkShape() error {
	if len(v.Children) != len(v.Type.Fields) {
		return fmt.Errorf("%d children", len(v.Children))
	}
	n := v.Len()
	inUse := [...]int{len(v.Ints), len(v.Wides), len(v.Floats), len(v.Spans), len(v.Spans), n}[v.Type.Layout()]
	if v.Dict != nil {
		inUse = len(v.Codes)
		if v.Type.Layout() != BytesLayout || v.Dict.Values.HasNulls() || v.Dict.Values.Dict != nil {
			return errors.New("bad dictionary")
		}
	}
	if inUse != n || len(v.Nulls) != 0 && len(v.Nulls) != n {
		return fmt.Errorf("%d rows, %d values and %d NULL flags", n, inUse, len(v.Nulls))
	}
	for i, c := range v.Children {
		if c.Type.Layout() != v.Type.Fields[i].Type.Layout() || c.Len() != v.Children[0].Len() {
			return fmt.Errorf("child %d is a %s vector of %d rows", i, c.Type, c.Len())
		}
		if err := c.Check(); err != nil {
			return err
		}
	}
	return nil
}

func (v *Vector) checkRow(i int) error {
	var zero, valid bool
	switch kind := v.Type.Kind; {
	case kind == Null:
		zero, valid = v.Ints[i] == 0, v.IsNull(i)
	case kind == Date:
		zero, valid = v.Ints[i] == 0, v.Ints[i] >= MinDate && v.Ints[i] <= MaxDate
	case kind == DateTime:
		x := v.Ints[i]
		zero, valid = x == 0, x >= MinDateTime && x <= MaxDateTime && x%TimeUnit(int(v.Type.Scale)) == 0
	case kind.IsFloat():
		x := v.Floats[i]
		zero, valid = x == 0, kind == Double || math.IsNaN(x) || float64(float32(x)) == x
	case kind == Boolean || kind.IsNumber():
		low, high := v.Type.ExactRange()
		x := v.Exact(i)
		zero, valid = x == Int128{}, x.Compare(low) >= 0 && x.Compare(high) <= 0
	case kind == Struct:
		zero, valid = true, true
		for _, c := range v.Children {
			zero = zero && c.IsNull(i)
		}
	case v.Dict != nil:
		zero, valid = v.Codes[i] == 0, int(v.Codes[i]) < v.Dict.Values.Len()
	default:
		s, size := v.Spans[i], len(v.Data)
		if kind.IsNested() {
			size = v.Children[0].Len()
		}
		zero, valid = s.Start == s.End, s.Start <= s.End && int(s.End) <= size
	}
	if !valid {
		return ErrRange
	}
	if v.IsNull(i) && !zero {
		return errors.New("a NULL holds a value")
	}
	return nil
}
