package expr

import (
	"fmt"

	"github.com/doric-db/doric/column"
)

var (
	boolean   = column.Of(column.Boolean)
	integer   = column.Of(column.Int)
	bigint    = column.Of(column.BigInt)
	largeint  = column.Of(column.LargeInt)
	double    = column.Of(column.Double)
	text      = column.Of(column.String)
	date      = column.Of(column.Date)
	timestamp = column.DateTimeOf(column.MaxTimeScale)
)

const (
	microsPerSecond = column.MicrosPerSecond
	microsPerMinute = 60 * microsPerSecond
	microsPerHour   = 60 * microsPerMinute
	microsPerDay    = column.MicrosPerDay
)

func bit(x bool) int64 {
	if x {
		return 1
	}
	return 0
}

// floorDiv divides by a positive y, rounding down.
func floorDiv(x, y int64) int64 { return x/y + x%y>>63 }

// isWhole reports whether k counts as an integer in arithmetic, as NULL and BOOLEAN do.
func isWhole(k column.Kind) bool { return k <= column.LargeInt }

// isExact reports whether k is whole or DECIMAL.
func isExact(k column.Kind) bool { return isWhole(k) || k == column.Decimal }

func isNumeric(k column.Kind) bool { return k <= column.Decimal }

// digits returns how many digits an exact type has before and after the point.
func digits(t column.Type) (whole, scale int) {
	if t.Kind == column.Decimal {
		return int(t.Precision - t.Scale), int(t.Scale)
	}
	return [...]int{1, 1, 3, 5, 10, 19, column.MaxPrecision}[t.Kind], 0
}

// heldAlike reports whether every vector of one type is, as it stands, a vector of another.
func heldAlike(from, to column.Type) bool {
	switch {
	case from.Layout() != to.Layout():
		return false
	case from.Kind == column.Null:
		return to.Kind == column.Null
	case isWhole(from.Kind) && isWhole(to.Kind), from.Kind.IsFloat() && to.Kind.IsFloat():
		return from.Kind <= to.Kind
	case isExact(from.Kind) && to.Kind == column.Decimal:
		whole, scale := digits(from)
		return from.Kind != column.LargeInt && scale == int(to.Scale) && whole+scale <= int(to.Precision)
	case from.Kind == column.DateTime && to.Kind == column.DateTime:
		return from.Scale <= to.Scale
	case from.Kind.IsText() && to.Kind.IsText(), (from.Kind.IsText() || from.Kind == column.Varbinary) && to.Kind == column.Varbinary:
		return from.MaxBytes() <= to.MaxBytes()
	default:
		return from.Equal(to)
	}
}

// CommonType returns the type that holds values of both a and b, as the branches of a CASE or UNION need.
func CommonType(a, b column.Type) (column.Type, error) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == column.Null || a.Equal(b) || isWhole(b.Kind):
		return b, nil
	case isExact(a.Kind) && b.Kind == column.Decimal:
		aWhole, aScale := digits(a)
		bWhole, bScale := digits(b)
		scale := max(aScale, bScale) // Kept whole, so that a value too large is an error and none is rounded.
		return column.DecimalOf(min(max(aWhole, bWhole)+scale, column.MaxPrecision), scale), nil
	case isNumeric(b.Kind):
		return double, nil
	case a.Kind.IsTime() && b.Kind.IsTime():
		return column.DateTimeOf(int(max(a.Scale, b.Scale))), nil
	case a.Kind.IsText() && b.Kind.IsText() && a.Length > 0 && b.Length > 0 && b.Kind != column.String:
		return column.VarcharOf(int(max(a.Length, b.Length))), nil
	case b.Kind == column.Varbinary && a.Layout() == column.BytesLayout:
		return column.Of(column.Varbinary), nil
	case b.Kind.IsText(), b.Kind == column.JSON && a.Kind.IsText():
		return text, nil
	case a.Kind == b.Kind && len(a.Fields) == len(b.Fields):
		common := column.Type{Kind: a.Kind}
		for i, field := range a.Fields {
			t, err := CommonType(field.Type, b.Fields[i].Type)
			if err != nil {
				return t, err
			}
			common.Fields = append(common.Fields, column.Field{Name: field.Name, Type: t})
		}
		return common, nil
	default:
		return column.Type{}, fmt.Errorf("%s and %s have no common type", a, b)
	}
}

// ComparisonType returns the type in which values of a and b are compared.
// Text and JSON are read as whatever they are compared with.
func ComparisonType(a, b column.Type) (column.Type, error) {
	isRead := func(t column.Type) bool { return t.Kind.IsText() || t.Kind == column.JSON }
	if isRead(b) {
		a, b = b, a
	}
	switch {
	case !isRead(a) || b.Kind == column.Null || b.Layout() == column.BytesLayout:
		return CommonType(a, b)
	case b.Kind.IsNumber():
		return double, nil
	case b.Kind.IsTime():
		return timestamp, nil
	default:
		return b, nil
	}
}
