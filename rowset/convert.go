package rowset

import (
	"fmt"

	"github.com/doric-db/doric/column"
)

// conversion brings a column from the type that it was stored in to the one
// that it is wanted in. For a SUM column either may be a partialType.
type conversion struct {
	from, to      column.Type
	joined, split *column.Vector // Set where from, or to, is in halves.
	converter     *column.Converter
}

func newConversion(from column.Type, to *column.Column) (c *conversion, err error) {
	c = &conversion{from: from, to: to.Type}
	source, target := from, to.Type
	if to.Aggregation == column.Sum && source.Kind == column.Struct {
		source = source.Fields[0].Type
		c.joined = column.NewVector(source)
	}
	if to.Aggregation == column.Sum && target.Kind == column.Struct {
		c.split = column.NewVector(target)
		target = target.Fields[0].Type
	}
	if c.converter, err = column.NewConverter(source, target, column.ConvertOptions{}); err != nil {
		return nil, fmt.Errorf("column %s: %w", to.Name, err)
	}
	return c, nil
}

func (c *conversion) convert(v *column.Vector) (*column.Vector, []column.Failure) {
	var overflows []column.Failure
	if c.joined != nil {
		v, overflows = c.joined, joinHalves(c.joined, v)
	}
	v, failures := c.converter.Convert(v)
	if c.split != nil {
		splitHalves(c.split, v)
		v = c.split
	}
	return v, append(overflows, failures...)
}

// keepsValues reports whether every value of from is held just the same in to,
// so that indexes built for one serve the other.
func keepsValues(from, to *column.Type) bool {
	switch {
	case from.Kind.IsNested() || from.Layout() != to.Layout():
		return from.Equal(*to)
	case from.Kind.IsText() && to.Kind.IsText():
		return from.MaxBytes() <= to.MaxBytes()
	case from.Kind.IsInteger() && to.Kind.IsInteger():
		return from.Kind <= to.Kind
	default:
		return from.Kind == to.Kind && from.Scale == to.Scale && from.Precision <= to.Precision && from.MaxBytes() <= to.MaxBytes()
	}
}

// defaultValue returns, as one row, what a column holds in rows that were written without it.
func defaultValue(c *column.Column) (*column.Vector, error) {
	if c.Default == nil {
		v := column.NewVector(c.Type)
		v.AppendNull()
		v.Nulls[0] = c.Nullable // Or else the zero of its type.
		return v, nil
	}
	text := column.VectorOf(column.Of(column.String), column.Value{Bytes: []byte(*c.Default)})
	parser, err := newConversion(text.Type, c)
	if err != nil {
		return nil, err
	}
	v, failures := parser.convert(text)
	if len(failures) > 0 {
		return nil, fmt.Errorf("default of column %s: %w", c.Name, failures[0].Err)
	}
	return v, nil
}
