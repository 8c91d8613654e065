package session

import (
	"errors"
	"fmt"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/query/exec"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/plan"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session/ddl"
)

// writing runs an INSERT, UPDATE or DELETE, and again if an ALTER overtook it.
func (x *statement) writing(write func() error) error {
	x.limitTime(x.values.InsertTimeout)
	err := write()
	for errors.Is(err, engine.ErrSchemaChanged) && x.ctx.Err() == nil {
		clear(x.snapshots)
		err = write()
	}
	if s := x.session; err == nil && x.result.Affected > 0 && (s.began || !s.values.Autocommit) {
		s.writes++
	}
	return err
}

// target is the table of an UPDATE or DELETE, with its condition bound to the schema's positions.
type target struct {
	table      *engine.Table
	schema     *column.Schema
	partitions []string
	row        plan.Row
	conjuncts  []*expr.Expr
}

func (x *statement) target(written *sql.Table, where sql.Expr) (*target, error) {
	if written.Tablets != nil {
		return nil, fmt.Errorf("TABLET in UPDATE or DELETE is %w", sql.ErrUnsupported)
	}
	table, err := x.storedTable(written.TableName)
	if err != nil {
		return nil, err
	}
	t := &target{table: table, schema: table.Definition().Schema, partitions: written.Partitions}
	t.row = plan.Row{Table: qualifierOf(written), Fields: fieldsOf(t.schema.Columns)}
	if where == nil {
		return t, nil
	}
	condition, err := x.bindRow(t.row, where)
	if err == nil {
		condition, err = x.env.Condition(condition)
	}
	if err != nil {
		return nil, err
	}
	t.conjuncts = expr.Conjuncts(condition)
	return t, nil
}

// selection reads only the columns that the condition and the values need, and renumbers values to match.
func (t *target) selection(values []*expr.Expr) engine.Selection {
	columns := expr.Columns(slices.Concat(t.conjuncts, values)...)
	for _, exprs := range [][]*expr.Expr{t.conjuncts, values} {
		for i, e := range exprs {
			exprs[i] = e.Remap(func(position int) int { return slices.Index(columns, position) })
		}
	}
	exact, _, hints := expr.Split(t.conjuncts)
	return engine.Selection{
		Scan:   engine.Scan{Columns: columns, Hints: append(exact, hints...), Partitions: t.partitions},
		Schema: t.schema, NewMatch: func() engine.Match { return exec.NewFilter(t.conjuncts).Narrow },
	}
}

func (x *statement) delete(s *sql.Delete) error {
	t, err := x.target(&s.Table, s.Where)
	if err == nil {
		x.result.Affected, err = t.table.Delete(x.ctx, t.selection(nil))
	}
	return err
}

func (x *statement) update(s *sql.Update) error {
	t, err := x.target(&s.Table, s.Where)
	if err != nil {
		return err
	}
	positions, values := make([]int, len(s.Set)), make([]*expr.Expr, len(s.Set))
	for i, a := range s.Set {
		if positions[i] = t.schema.Index(a.Column); positions[i] < 0 {
			return sql.Errorf(a.Pos, "%w %s", plan.ErrUnknownColumn, a.Column)
		}
		if slices.Contains(positions[:i], positions[i]) {
			return sql.Errorf(a.Pos, "column %s is set twice", a.Column)
		}
		if _, isDefault := a.Value.(*sql.Default); isDefault {
			a.Value = defaultExpr(t.schema.Columns[positions[i]])
		}
		if values[i], err = x.bindRow(t.row, a.Value); err != nil {
			return err
		}
	}
	selection := t.selection(values)
	newValues := func() (engine.Values, error) {
		set := &setter{input: column.Batch{Columns: make([]*column.Vector, len(selection.Columns))}, reads: expr.Columns(values...)}
		for i, value := range values {
			c := t.schema.Columns[positions[i]]
			converter, err := column.NewConverter(value.Type, c.Type, column.ConvertOptions{Zone: x.env.Zone})
			if err != nil {
				return nil, sql.Errorf(s.Set[i].Pos, "column %s: %w", c.Name, err)
			}
			set.parts = append(set.parts, setterPart{c, expr.NewEvaluator(value), converter})
		}
		return set.values, nil
	}
	if _, err := newValues(); err != nil { // Even if no row is selected.
		return err
	}
	x.result.Affected, err = t.table.Update(x.ctx, selection, engine.Assignment{Columns: positions, NewValues: newValues})
	return err
}

func defaultExpr(c column.Column) sql.Expr {
	switch text, ok := ddl.Default(c); {
	case c.DefaultNow && c.Type.Kind == column.Date:
		return &sql.Call{Name: "current_date"}
	case c.DefaultNow:
		return &sql.Call{Name: "now", Args: []sql.Expr{&sql.Literal{Kind: sql.IntegerLiteral, Text: fmt.Sprint(c.Type.Scale)}}}
	case ok:
		return &sql.Literal{Kind: sql.StringLiteral, Text: text}
	default:
		return &sql.Literal{Kind: sql.NullLiteral}
	}
}

// setter computes the new values of an UPDATE.
type setter struct {
	reads []int
	input column.Batch
	parts []setterPart
}

type setterPart struct {
	column    column.Column
	evaluator *expr.Evaluator
	converter *column.Converter
}

func (s *setter) values(block column.Block, rows []uint32) (values []*column.Vector, err error) {
	s.input.Rows = len(rows)
	for _, i := range s.reads {
		if s.input.Columns[i], err = block.Read(i, rows); err != nil {
			return nil, err
		}
	}
	for _, part := range s.parts {
		computed, err := part.evaluator.Eval(&s.input)
		if err != nil {
			return nil, err
		}
		stored, failures := part.converter.Convert(computed)
		if len(failures) > 0 {
			text := column.AppendText(nil, computed, failures[0].Row)
			return nil, fmt.Errorf("column %s (%s) cannot hold %s: %w", part.column.Name, part.column.Type, column.Quote(text), failures[0].Err)
		}
		values = append(values, stored)
	}
	return values, nil
}
