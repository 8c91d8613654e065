package load

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/sql"
)

// layout is a Spec checked against a table: what can be known before the input is seen.
type layout struct {
	spec   *Spec
	schema *column.Schema
	// fields names the input's fields, each with the type of the column that takes it as it is, or STRING.
	fields  []column.Field
	derived []sql.Assignment
	// positions lists the columns that are written, in the schema's order.
	positions []int
}

func newLayout(spec *Spec, schema *column.Schema) (*layout, error) {
	l := &layout{spec: spec, schema: schema}
	if schema.Model != column.UniqueKeys && (spec.Partial || spec.Merge != Append) {
		return nil, errors.New("partial updates and the merge types DELETE and MERGE need a UNIQUE KEY table")
	}
	if err := errors.Join(l.listFields(), l.addSequence()); err != nil {
		return nil, err
	}
	l.positions = make([]int, 0, len(schema.Columns))
	for i, c := range schema.Columns {
		if !spec.Partial || l.names(c.Name) || c.Name == column.DeleteSignName && spec.Merge != Append {
			l.positions = append(l.positions, i)
		} else if i < schema.Keys {
			return nil, fmt.Errorf("a partial update needs every key column, and %s is missing", c.Name)
		}
	}
	return l, nil
}

func (l *layout) listFields() error {
	if len(l.spec.Columns) == 0 {
		l.fields = make([]column.Field, 0, len(l.schema.Columns))
		for _, c := range l.schema.Visible() {
			l.fields = append(l.fields, column.Field{Name: c.Name, Type: c.Type})
		}
		for _, name := range l.spec.Hidden {
			i := l.schema.Index(name)
			if i < len(l.schema.Visible()) {
				return fmt.Errorf("hidden_columns: the table has no hidden column %s", name)
			}
			l.fields = append(l.fields, column.Field{Name: name, Type: l.schema.Columns[i].Type})
		}
		return nil
	}
	if len(l.spec.Columns) > 2*column.MaxColumns {
		return fmt.Errorf("columns has more than %d entries", 2*column.MaxColumns)
	}
	for _, a := range l.spec.Columns {
		switch {
		case a.Value != nil:
			l.derived = append(l.derived, a)
		case column.FieldIndex(l.fields, a.Column) >= 0:
			return fmt.Errorf("column %s is listed twice", a.Column)
		default:
			l.fields = append(l.fields, column.Field{Name: a.Column, Type: column.Of(column.String)})
		}
	}
	for i, f := range l.fields {
		if at := l.schema.Index(f.Name); at >= 0 && !l.derives(f.Name) {
			l.fields[i].Type = l.schema.Columns[at].Type
		}
	}
	return nil
}

// addSequence derives the sequence column from the field that the spec names.
func (l *layout) addSequence() error {
	from := l.spec.Sequence
	if from == "" {
		return nil
	}
	if l.schema.Sequence == 0 {
		return errors.New("function_column.sequence_col is set, but the table has no sequence column")
	}
	name := l.schema.Columns[l.schema.IndexOf(l.schema.Sequence)].Name
	switch {
	case strings.EqualFold(from, name):
		return nil
	case l.names(name):
		return fmt.Errorf("function_column.sequence_col is %s, but the sequence column %s is loaded already", from, name)
	default:
		l.derived = append(l.derived, sql.Assignment{Column: name, Value: &sql.Name{Parts: []string{from}}})
		return nil
	}
}

func (l *layout) derives(name string) bool {
	return slices.ContainsFunc(l.derived, func(a sql.Assignment) bool { return strings.EqualFold(a.Column, name) })
}

func (l *layout) names(name string) bool {
	return column.FieldIndex(l.fields, name) >= 0 || l.derives(name)
}

// Matching says how the fields of an input get their names.
type Matching uint8

// The ways to match.
const (
	// ByPosition gives each field the name at its position in Spec.Columns.
	ByPosition Matching = iota
	// ByName keeps the fields' own names, in any letter case. Fields that are not wanted are
	// skipped, and columns that have no field take their default.
	ByName
	// ByHeader is ByName for an input in which every field must be wanted.
	ByHeader
)

// match returns the input's fields under the names by which the load knows them. One that is not wanted has none.
func (l *layout) match(fields []column.Field, matching Matching) ([]column.Field, error) {
	named := slices.Clone(fields)
	if matching == ByPosition {
		if len(fields) != len(l.fields) {
			return nil, fmt.Errorf("the rows have %d values for %d columns", len(fields), len(l.fields))
		}
		for i := range named {
			named[i].Name = l.fields[i].Name
		}
		return named, nil
	}
	wanted := 0
	for i, f := range fields {
		switch {
		case column.FieldIndex(l.fields, f.Name) >= 0, len(l.spec.Columns) == 0 && l.schema.Index(f.Name) >= 0:
			if wanted++; column.FieldIndex(named[:i], f.Name) >= 0 {
				return nil, fmt.Errorf("two fields of the input are named %s", f.Name)
			}
		case matching == ByHeader:
			return nil, fmt.Errorf("the header names %s, which is not a column of the table; check column_separator, or name the fields by position in columns",
				column.Quote([]byte(f.Name)))
		default:
			named[i].Name = ""
		}
	}
	if wanted == 0 && len(l.fields) > 0 {
		return nil, errors.New("no field of the input has the name of a column")
	}
	return named, nil
}
