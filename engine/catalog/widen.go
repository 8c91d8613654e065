package catalog

import (
	"errors"
	"fmt"
	"slices"

	"github.com/doric-db/doric/column"
)

// restate returns old as MODIFY COLUMN leaves it. A column with a role must keep its order and hash.
func restate(old, stated column.Column, role string) (column.Column, error) {
	c := old
	c.Type, c.Nullable = stated.Type, stated.Nullable
	if stated.Comment != "" {
		c.Comment = stated.Comment
	}
	if err := c.Type.Check(); err != nil {
		return c, err
	}
	ordered := old.Aggregation == column.Min || old.Aggregation == column.Max
	switch {
	case stated.Aggregation != column.NoAggregation && stated.Aggregation != old.Aggregation:
		return c, errors.New("its aggregation cannot change")
	case old.Nullable && !c.Nullable:
		return c, errors.New("it may hold NULL, so it cannot become NOT NULL")
	case !widens(old.Type, c.Type):
		return c, fmt.Errorf("%s does not widen to %s; add a new column, or INSERT SELECT into a new table", old.Type, c.Type)
	case role != "" && !storedAlike(old.Type, c.Type):
		return c, fmt.Errorf("a %s column can only become a longer text, a wider integer up to BIGINT or a finer DATETIME", role)
	case ordered && c.Type.Kind.IsText() != old.Type.Kind.IsText():
		return c, errors.New("text would order its values differently")
	case old.Aggregation == column.Sum && c.Type.Kind.IsFloat() != old.Type.Kind.IsFloat():
		return c, errors.New("an exact sum cannot become a floating-point one")
	case stated.DefaultNow && !old.DefaultNow, stated.Default != nil && !sameDefault(old, *stated.Default):
		return c, errors.New("its default cannot change")
	}
	if old.Default != nil && !storedAlike(old.Type, c.Type) {
		// Rows that hold the default only by lacking the column must match those that compaction wrote it into.
		text, err := convertText(*old.Default, old.Type, c.Type)
		if err != nil {
			return c, err
		}
		c.Default = &text
	}
	return c, nil
}

func sameDefault(c column.Column, text string) bool {
	if c.Default == nil {
		return false
	}
	old, err1 := parse(c.Type, *c.Default)
	stated, err2 := parse(c.Type, text)
	return err1 == nil && err2 == nil && column.Compare(old, 0, stated, 0) == 0
}

func convertText(text string, from, to column.Type) (string, error) {
	v, err := parse(from, text)
	if err != nil {
		return "", err
	}
	converter, err := column.NewConverter(from, to, column.ConvertOptions{})
	if err != nil {
		return "", err
	}
	converted, failures := converter.Convert(v)
	if len(failures) > 0 {
		return "", failures[0].Err
	}
	return string(column.AppendText(nil, converted, 0)), nil
}

// integerDigits holds the most decimal digits of each integer kind.
var integerDigits = [...]int{column.TinyInt: 3, column.SmallInt: 5, column.Int: 10, column.BigInt: 19, column.LargeInt: 39}

// widens reports whether every value of from is one of to. A chain of widenings
// gives what its ends give directly, so it does not matter when a row is rewritten.
func widens(from, to column.Type) bool {
	switch f, t := from.Kind, to.Kind; {
	case f.IsInteger() && t.IsInteger():
		return t >= f
	case f.IsInteger() && t == column.Decimal:
		return int(to.Precision-to.Scale) >= integerDigits[f]
	case f.IsInteger() && t == column.Double:
		return f <= column.Int
	case f.IsInteger() && t.IsText():
		return to.MaxBytes() > integerDigits[f]
	case f == column.Decimal && t == f:
		return to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale
	case f == column.Float && t == column.Double:
		return true
	case f.IsTime() && t == column.DateTime:
		return to.Scale >= from.Scale
	case f.IsText() && t.IsText(), f == column.Varbinary && t == f:
		return to.MaxBytes() >= from.MaxBytes()
	case f.IsNested() && t == f:
		return slices.EqualFunc(from.Fields, to.Fields, func(a, b column.Field) bool { return a.Name == b.Name && widens(a.Type, b.Type) })
	default:
		return from.Equal(to)
	}
}

// storedAlike reports whether a widening leaves every value's representation as it is.
func storedAlike(from, to column.Type) bool {
	switch {
	case from.Layout() != to.Layout():
		return false
	case from.Kind.IsInteger():
		return to.Kind.IsInteger()
	case from.Kind == column.Decimal:
		return to.Scale == from.Scale
	default:
		return from.Equal(to) || from.Kind == column.DateTime || from.Layout() == column.BytesLayout
	}
}
