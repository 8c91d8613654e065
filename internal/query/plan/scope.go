package plan

import (
	"slices"
	"strings"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/sql"
)

// scope is the columns that a FROM clause makes visible.
type scope struct {
	columns []namedColumn
	outer   *scope // That of the query around a subquery.
}

type namedColumn struct {
	database, table, name string
	value                 *expr.Expr
	hidden                bool // Left out of every star.
	merged                bool // USING has made one column of it and another, so it needs its table's name.
}

// number gives the fields of a relation consecutive numbers.
func (b *binder) number(fields []column.Field, database, table string) []namedColumn {
	columns, values := make([]namedColumn, len(fields)), make([]expr.Expr, len(fields))
	b.columns = slices.Grow(b.columns, len(fields))
	for i, f := range fields {
		values[i] = expr.Expr{Form: expr.ColumnForm, Type: f.Type, Name: f.Name, Column: len(b.columns)}
		b.columns = append(b.columns, &values[i])
		columns[i] = namedColumn{database: database, table: table, name: f.Name, value: &values[i]}
	}
	return columns
}

// under reports whether a qualifier, which may be empty, admits the column.
func (c *namedColumn) under(qualifier []string) bool {
	switch len(qualifier) {
	case 0:
		return !c.merged
	case 1:
		return strings.EqualFold(c.table, qualifier[0])
	default:
		return len(qualifier) == 2 && c.under(qualifier[1:]) && (c.database == "" || strings.EqualFold(c.database, qualifier[0]))
	}
}

// find returns the column that a name starts with, or nil, and the struct fields named after it.
func (s *scope) find(name *sql.Name) (found *namedColumn, fields []string, err error) {
	for qualifiers := min(len(name.Parts)-1, 2); qualifiers >= 0; qualifiers-- {
		for i := range s.columns {
			c := &s.columns[i]
			if !strings.EqualFold(c.name, name.Parts[qualifiers]) || !c.under(name.Parts[:qualifiers]) {
				continue
			}
			if kind := c.value.Type.Kind; qualifiers < len(name.Parts)-1 && kind != column.Struct && kind != column.JSON {
				continue
			}
			if found != nil {
				return nil, nil, sql.Errorf(name.Pos, "column %s is ambiguous", strings.Join(name.Parts, "."))
			}
			found = c
		}
		if found != nil {
			return found, name.Parts[qualifiers+1:], nil
		}
	}
	return nil, nil, nil
}

// expand returns the columns that a star stands for.
func (s *scope) expand(star *sql.Star) ([]namedColumn, error) {
	columns := make([]namedColumn, 0, len(s.columns))
	for i := range s.columns {
		if c := &s.columns[i]; !c.hidden && c.under(star.Qualifier) {
			columns = append(columns, *c)
		}
	}
	if len(columns) == 0 && len(star.Qualifier) > 0 {
		return nil, sql.Errorf(star.Pos, "unknown table %s", strings.Join(star.Qualifier, "."))
	}
	for _, name := range star.Except {
		before := len(columns)
		if columns = slices.DeleteFunc(columns, func(c namedColumn) bool { return strings.EqualFold(c.name, name) }); len(columns) == before {
			return nil, sql.Errorf(star.Pos, "%w %s in EXCEPT", ErrUnknownColumn, name)
		}
	}
	if len(columns) == 0 {
		return nil, sql.Errorf(star.Pos, "* stands for no column here")
	}
	return columns, nil
}

// surroundings is what a query can see outside itself.
type surroundings struct {
	with  *withItem
	outer *scope
}

// withItem is an item of WITH, which sees only those before it.
type withItem struct {
	*sql.NamedQuery
	surroundings
}
