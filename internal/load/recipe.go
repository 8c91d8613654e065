package load

import (
	"fmt"
	"slices"
	"strings"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/plan"
	"github.com/doric-db/doric/internal/query/sql"
)

// recipe says how to make a table's rows of one input's. Workers share it.
//
// Its expressions read a wide row: the input's selected fields, then the converted columns.
type recipe struct {
	fields                   []int // The selected fields, by position in the input.
	targets                  []target
	preceding, where, delete *expr.Expr
	sign                     int // The target that is the delete sign, or -1.
	options                  column.ConvertOptions
	lenient                  bool
}

// target is a column that is written.
type target struct {
	*column.Column
	value *expr.Expr
	// fallback is one row: the default, for where the input does not mention the field.
	fallback *column.Vector
	// identifies marks the columns that a row which deletes its key still needs.
	identifies bool
}

// scope binds expressions to names. Later names hide earlier ones.
type scope struct {
	env    *expr.Env
	fields []column.Field
	values []*expr.Expr
}

func (s *scope) define(name string, value *expr.Expr) {
	if i := column.FieldIndex(s.fields, name); i >= 0 {
		s.fields[i].Type, s.values[i] = value.Type, value
		return
	}
	s.fields, s.values = append(s.fields, column.Field{Name: name, Type: value.Type}), append(s.values, value)
}

func (s *scope) lookup(name string) *expr.Expr {
	if i := column.FieldIndex(s.fields, name); i >= 0 {
		return s.values[i]
	}
	return nil
}

type binder func(sql.Expr, []column.Field, *expr.Env) (*expr.Expr, error)

func (s *scope) bind(bind binder, what string, ast sql.Expr) (*expr.Expr, error) {
	if ast == nil {
		return nil, nil
	}
	e, err := bind(ast, s.fields, s.env)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", what, err)
	}
	return e.Replace(func(part *expr.Expr) *expr.Expr {
		if part.Form == expr.ColumnForm {
			return s.values[part.Column]
		}
		return nil
	}), nil
}

// plan makes the recipe for an input that has the given fields.
func (l *layout) plan(fields []column.Field, matching Matching, emptyIsNull bool) (*recipe, error) {
	fields, err := l.match(fields, matching)
	if err != nil {
		return nil, err
	}
	spec := l.spec
	r := &recipe{
		sign: -1, lenient: spec.Lenient,
		options: column.ConvertOptions{Zone: spec.Env.Zone, EmptyIsNull: emptyIsNull},
	}
	s := &scope{env: spec.Env, fields: make([]column.Field, 0, len(fields)), values: make([]*expr.Expr, 0, len(fields))}
	for i, f := range fields {
		if f.Name != "" {
			s.fields, s.values = append(s.fields, f), append(s.values, expr.Column(len(r.fields), f.Type, f.Name))
			r.fields = append(r.fields, i)
		}
	}
	if matching != ByPosition {
		if err := l.defineMissing(s, r.options); err != nil {
			return nil, err
		}
	}
	if r.preceding, err = s.bind(plan.BindCondition, "the preceding filter", spec.Preceding); err != nil {
		return nil, err
	}
	for _, a := range l.derived {
		value, err := s.bind(plan.BindScalar, "column "+a.Column, a.Value)
		if err != nil {
			return nil, err
		}
		s.define(a.Column, value)
	}
	if err := l.planTargets(r, s); err != nil {
		return nil, err
	}
	if spec.Where != nil || spec.Delete != nil {
		for i, t := range r.targets {
			s.define(t.Name, expr.Column(len(r.fields)+i, t.Type, t.Name))
		}
	}
	if r.where, err = s.bind(plan.BindCondition, "where", spec.Where); err != nil {
		return nil, err
	}
	if r.delete, err = s.bind(plan.BindCondition, "delete", spec.Delete); err != nil {
		return nil, err
	}
	return r, l.checkDerived()
}

// defineMissing gives the listed fields that a file lacks their column's default, or NULL,
// so that files which were written before a column was added can be loaded with the others.
func (l *layout) defineMissing(s *scope, options column.ConvertOptions) error {
	for _, a := range l.spec.Columns {
		if a.Value != nil || s.lookup(a.Column) != nil {
			continue
		}
		value := expr.Null(column.Of(column.String))
		if i := l.schema.Index(a.Column); i >= 0 {
			if l.spec.Partial {
				return fmt.Errorf("the input has no field %s for the partial update", a.Column)
			}
			fallback, err := defaultOf(&l.schema.Columns[i], s.env, options)
			if err != nil {
				return err
			}
			if fallback != nil {
				value = expr.Constant(fallback)
			}
		}
		s.define(a.Column, value)
	}
	return nil
}

func (l *layout) planTargets(r *recipe, s *scope) error {
	r.targets = make([]target, len(l.positions))
	for i, position := range l.positions {
		c := &l.schema.Columns[position]
		t := &r.targets[i]
		*t = target{Column: c, identifies: position < l.schema.Keys || c.ID == l.schema.Sequence}
		if i < len(s.fields) && s.fields[i].Name == c.Name {
			t.value = s.values[i]
		} else {
			t.value = s.lookup(c.Name)
		}
		if c.Name == column.DeleteSignName {
			if r.sign = i; l.spec.Merge == DeleteAll {
				t.value = expr.Literal(c.Type, column.Value{Int: 1})
			}
		}
		var err error
		if t.fallback, err = defaultOf(c, s.env, r.options); err != nil {
			return err
		}
		switch {
		case t.value != nil:
		case t.fallback != nil:
			t.value = expr.Constant(t.fallback)
		case c.ID == l.schema.Sequence:
			return fmt.Errorf("the table has the sequence column %s, so the load must give it a value; "+
				"list it in columns, or set function_column.sequence_col", c.Name)
		case !c.Nullable && (t.identifies || !l.mayDelete(s)):
			return fmt.Errorf("column %s is NOT NULL and has no default, but the load gives it no value", c.Name)
		default:
			t.value = expr.Null(c.Type)
		}
	}
	return nil
}

func (l *layout) mayDelete(s *scope) bool {
	return l.spec.Merge != Append || s.lookup(column.DeleteSignName) != nil
}

// checkDerived refuses an expression whose value goes nowhere, which is a misspelt column.
func (l *layout) checkDerived() error {
	for i, a := range l.derived {
		used := l.schema.Index(a.Column) >= 0 || mentions(l.spec.Where, a.Column) || mentions(l.spec.Delete, a.Column) ||
			slices.ContainsFunc(l.derived[i+1:], func(later sql.Assignment) bool { return mentions(later.Value, a.Column) })
		if !used {
			return fmt.Errorf("columns derives %s, which is not a column of the table", a.Column)
		}
	}
	return nil
}

func mentions(ast sql.Expr, name string) (found bool) {
	sql.Walk(ast, func(e sql.Expr) bool {
		if n, ok := e.(*sql.Name); ok && strings.EqualFold(n.Parts[0], name) {
			found = true
		}
		return !found
	})
	return found
}

// defaultOf returns a column's default as one row, or nil if that is NULL.
func defaultOf(c *column.Column, env *expr.Env, options column.ConvertOptions) (*column.Vector, error) {
	switch {
	case c.DefaultNow:
		now := column.InZone(env.Now.UnixMicro(), env.Zone)
		if c.Type.Kind == column.Date {
			return column.VectorOf(c.Type, column.Value{Int: column.DateOf(now)}), nil
		}
		return column.VectorOf(c.Type, column.Value{Int: now - now%column.TimeUnit(int(c.Type.Scale))}), nil
	case c.Name == column.DeleteSignName:
		return column.VectorOf(c.Type, column.Value{}), nil
	case c.Default == nil:
		return nil, nil
	}
	v, err := column.ParseValue(c.Type, []byte(*c.Default), options)
	if err != nil {
		return nil, fmt.Errorf("the default of column %s: %w", c.Name, err)
	}
	return v, nil
}
