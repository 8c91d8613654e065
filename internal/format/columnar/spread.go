package columnar

import (
	"slices"

	"github.com/doric-db/doric/column"
)

// Spread turns v, which has a row for each false of nulls, into a vector with a row for each
// entry. Both formats store no value for a NULL.
func Spread(v *column.Vector, nulls []bool) {
	switch layout := v.Type.Layout(); {
	case layout == column.IntLayout:
		v.Ints = spread(v.Ints, nulls, 0)
	case layout == column.WideLayout:
		v.Wides = spread(v.Wides, nulls, column.Int128{})
	case layout == column.FloatLayout:
		v.Floats = spread(v.Floats, nulls, 0)
	case layout == column.StructLayout:
		for _, child := range v.Children {
			Spread(child, nulls)
		}
	case v.Dict != nil:
		v.Codes = spread(v.Codes, nulls, 0)
	default:
		v.Spans = spread(v.Spans, nulls, column.Span{})
	}
	if len(v.Nulls) > 0 {
		v.Nulls = spread(v.Nulls, nulls, true)
	} else {
		v.Nulls = append(v.Nulls, nulls...)
	}
}

// spread works backwards in place, and has no branch that depends on the data.
func spread[T any](values []T, nulls []bool, null T) []T {
	left := len(values)
	values = slices.Grow(values, len(nulls)-left)[:len(nulls)]
	i := len(nulls) - 1
	for ; left > 0 && left <= i; i-- {
		choices, present := [2]T{null, values[left-1]}, 0
		if !nulls[i] {
			present = 1
		}
		values[i] = choices[present]
		left -= present
	}
	for ; left == 0 && i >= 0; i-- {
		values[i] = null
	}
	return values
}
