package fileset

import (
	"fmt"
	"slices"

	"github.com/doric-db/doric/column"
)

var integerDigits = map[column.Kind]int{
	column.Boolean: 1, column.TinyInt: 3, column.SmallInt: 5, column.Int: 10, column.BigInt: 19,
	column.LargeInt: 20, // In a file, only an unsigned 64-bit integer.
}

func isNumber(k column.Kind) bool { return k == column.Boolean || k.IsNumber() }

// Widen returns a type that holds the values of a column whose type differs between two files. Text holds any.
// A DOUBLE may not: see MayRound.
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

// MayRound reports whether widening makes a DOUBLE of a part that can have more digits than that holds.
func MayRound(from, to column.Type) bool {
	for i, part := range to.Fields {
		if i = sourcePart(from, to, i); i >= 0 && MayRound(from.Fields[i].Type, part.Type) {
			return true
		}
	}
	return to.Kind == column.Double && (from.Kind == column.BigInt || from.Kind == column.LargeInt || from.Kind == column.Decimal)
}

// sourcePart returns the part of from that was widened into part i of to, or -1.
func sourcePart(from, to column.Type, i int) int {
	if to.Kind == column.Struct {
		return column.FieldIndex(from.Fields, to.Fields[i].Name)
	}
	return i
}

// checkExact returns an error if a value of v was rounded when it was widened.
func checkExact(v, widened *column.Vector) error {
	if !MayRound(v.Type, widened.Type) {
		return nil
	}
	for i, part := range widened.Children {
		if i = sourcePart(v.Type, widened.Type, i); i >= 0 {
			if err := checkExact(v.Children[i], part); err != nil {
				return err
			}
		}
	}
	if v.Type.Kind.IsNested() {
		return nil
	}
	narrower, err := column.NewConverter(widened.Type, v.Type, column.ConvertOptions{})
	if err != nil {
		return err
	}
	back, _ := narrower.Convert(widened) // A failure is a NULL, which differs.
	for i := range v.Len() {
		if column.Compare(v, i, back, i) != 0 {
			return fmt.Errorf("another file makes it a DOUBLE, which would round the %s %s; read the files apart", v.Type, column.AppendText(nil, v, i))
		}
	}
	return nil
}

// widen converts v, and fails rather than change a value.
func widen(converter *column.Converter, v *column.Vector) (*column.Vector, error) {
	widened, failures := converter.Convert(v)
	if len(failures) > 0 {
		return nil, failures[0].Err
	}
	return widened, checkExact(v, widened)
}
