package rowset

import (
	"fmt"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// partialType returns the type in which partial sums of t are stored: one that
// no number of rows can overflow. A sum of 128-bit values is kept as two sums,
// of their low and of their high halves.
func partialType(t column.Type) column.Type {
	if t.Kind.IsFloat() {
		return column.Of(column.Double)
	}
	wide := column.Of(column.LargeInt)
	if t.Kind == column.Decimal {
		wide = column.DecimalOf(column.MaxPrecision, int(t.Scale))
	}
	if t.Layout() == column.IntLayout {
		return wide
	}
	return column.StructOf(column.Field{Name: "low", Type: wide}, column.Field{Name: "high", Type: column.Of(column.LargeInt)})
}

// storedColumns returns the schema's columns as segments hold them.
func storedColumns(schema *column.Schema) []column.Column {
	if schema.Model != column.AggregateKeys {
		return schema.Columns
	}
	columns := slices.Clone(schema.Columns)
	for i, c := range columns {
		if c.Aggregation == column.Sum {
			columns[i].Type = partialType(c.Type)
		}
	}
	return columns
}

// splitHalves sets dst to src's values, each as low + high<<64 with both halves signed.
func splitHalves(dst, src *column.Vector) {
	dst.Resize(src.Len())
	low, high := dst.Children[0], dst.Children[1]
	for i, x := range src.Wides {
		low.Wides[i] = column.Widen(int64(x.Lo))
		high.Wides[i] = column.Widen(x.Hi).AddInt(int64(x.Lo >> 63))
	}
	copyNulls(dst, src)
}

// joinHalves is the inverse of splitHalves, and lists the sums that do not fit.
func joinHalves(dst, src *column.Vector) (failures []column.Failure) {
	dst.Resize(src.Len())
	copyNulls(dst, src)
	for i, low := range src.Children[0].Wides {
		high, fits := src.Children[1].Wides[i].AddInt(low.Hi).Narrow()
		dst.Wides[i] = column.Int128{Lo: low.Lo, Hi: high}
		if !fits || dst.Type.Kind == column.Decimal && !dst.Wides[i].FitsDigits(column.MaxPrecision) {
			failures = append(failures, column.Failure{Row: i, Err: fmt.Errorf("the sum is out of range for %s", dst.Type)})
			dst.SetNull(i)
		}
	}
	return failures
}

func copyNulls(dst, src *column.Vector) {
	dst.Nulls = append(dst.Nulls[:0], src.Nulls...)
	for _, field := range dst.Children {
		copyNulls(field, src)
	}
}

// sum adds up partial sums. A NULL holds zero, so it needs no test.
func (f *folds) sum(v *column.Vector) {
	switch v.Type.Layout() {
	case column.StructLayout:
		for _, half := range v.Children {
			f.sum(half)
		}
	case column.FloatLayout:
		for i, to := range f.into {
			v.Floats[to] += v.Floats[f.from[i]]
		}
	default:
		sums := v.Wides
		for i, to := range f.into {
			simd.Prefetch(&sums[ahead(f.into, i)])
			sums[to], _ = sums[to].Add(sums[f.from[i]]) // It would take 2^63 rows to overflow.
		}
	}
	if len(v.Nulls) > 0 {
		for i, to := range f.into {
			v.Nulls[to] = v.Nulls[to] && v.Nulls[f.from[i]]
		}
	}
}
