package fileset

import (
	"slices"

	"github.com/doric-db/doric/column"
)

var integerDigits = map[column.Kind]int{
	column.Boolean: 1, column.TinyInt: 3, column.SmallInt: 5, column.Int: 10, column.BigInt: 19,
	column.LargeInt: 20, // In a file, only an unsigned 64-bit integer.
}

func isNumber(k column.Kind) bool { return k == column.Boolean || k.IsNumber() }

// Widen returns a type that holds the values of a column whose type differs between two files. Text holds any.
func Widen(a, b column.Type) column.Type {
	if a.Kind > b.Kind && !a.Kind.IsNested() {
		a, b = b, a
	}
	switch {
	case a.Equal(b):
		return a
	case isNumber(a.Kind) && b.Kind.IsInteger():
		return b
	case isNumber(a.Kind) && isNumber(b.Kind) && (a.Kind.IsFloat() || b.Kind.IsFloat()):
		return column.Of(column.Double)
	case isNumber(a.Kind) && b.Kind == column.Decimal:
		scale := int(max(a.Scale, b.Scale))
		digits := max(integerDigits[a.Kind], int(a.Precision-a.Scale), int(b.Precision-b.Scale))
		if digits+scale <= column.MaxPrecision {
			return column.DecimalOf(digits+scale, scale)
		}
	case a.Kind.IsTime() && b.Kind.IsTime():
		return column.DateTimeOf(int(max(a.Scale, b.Scale)))
	case a.Kind.IsText() && b.Kind == column.Varbinary:
		return b
	case a.Kind == column.Array && b.Kind == column.Array:
		return column.ArrayOf(Widen(a.Fields[0].Type, b.Fields[0].Type))
	case a.Kind == column.Map && b.Kind == column.Map:
		return column.MapOf(Widen(a.Fields[0].Type, b.Fields[0].Type), Widen(a.Fields[1].Type, b.Fields[1].Type))
	case a.Kind == column.Struct && b.Kind == column.Struct:
		fields := slices.Clone(a.Fields)
		for _, f := range b.Fields {
			if i := column.FieldIndex(fields, f.Name); i >= 0 {
				fields[i].Type = Widen(fields[i].Type, f.Type)
			} else {
				fields = append(fields, f)
			}
		}
		return column.StructOf(fields...)
	}
	return column.Of(column.String)
}

// keepsValues reports whether converting from a file's type to the set's leaves each column.Value as it is.
func keepsValues(from, to column.Type) bool {
	return from.Equal(to) || from.Layout() == to.Layout() && (from.Kind.IsInteger() && to.Kind.IsInteger() ||
		from.Kind == column.Float && to.Kind == column.Double ||
		from.Kind == column.Decimal && to.Kind == column.Decimal && from.Scale == to.Scale ||
		from.Kind == column.DateTime && to.Kind == column.DateTime && from.Scale <= to.Scale ||
		from.Kind.IsText() && to.Kind == column.Varbinary)
}

// keepsOrder reports whether the conversion never puts a greater value before a lesser one.
// One to text does: 10 sorts before 9.
func keepsOrder(from, to column.Type) bool {
	return isNumber(from.Kind) && to.Kind.IsNumber() || from.Kind.IsTime() && to.Kind.IsTime()
}
