package session

import (
	"fmt"
	"unicode/utf8"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/load"
	"github.com/doric-db/doric/internal/query/exec"
	"github.com/doric-db/doric/internal/query/plan"
	"github.com/doric-db/doric/internal/query/sql"
)

func (x *statement) insert(s *sql.Insert) error {
	table, err := x.storedTable(s.Table)
	if err != nil {
		return err
	}
	var query *plan.Query
	if s.Query != nil {
		if err := x.takeHints(s.Query); err != nil {
			return err
		}
		if query, err = plan.Bind(s.Query, x, &x.env); err != nil {
			return err
		}
	}
	return x.insertInto(table, s, query)
}

// insertInto loads the rows of a query or, if that is nil, the statement's own.
func (x *statement) insertInto(table *engine.Table, s *sql.Insert, query *plan.Query) error {
	schema := table.Definition().Schema
	spec := load.Spec{ID: x.id.String(), Label: s.Label, Partitions: s.Partitions, Env: &x.env}
	targets := schema.Visible()
	if len(s.Columns) > 0 {
		targets, spec.Partial = nil, x.values.PartialUpdate && schema.Model == column.UniqueKeys
	}
	for _, name := range s.Columns {
		i := schema.Index(name)
		if i < 0 {
			return fmt.Errorf("%w %s in table %s", plan.ErrUnknownColumn, name, s.Table)
		}
		targets, spec.Columns = append(targets, schema.Columns[i]), append(spec.Columns, sql.Assignment{Column: name})
	}
	if !x.values.StrictInsert {
		spec.Lenient, spec.MaxFilterRatio = true, x.values.InsertMaxFilterRatio
	}
	l, err := x.Loader.Begin(table, spec)
	if err != nil {
		return err
	}
	defer l.Abort(nil)
	if table.Definition().Schema.Version != schema.Version {
		return engine.ErrSchemaChanged // Else the load could take a dropped column's name for a field to skip.
	}
	if query == nil {
		err = x.writeValues(l, targets, s.Rows)
	} else {
		err = x.writeQuery(l, query, schema.Model == column.AggregateKeys && !l.Ordered())
	}
	if err == nil {
		err = l.Commit(x.ctx)
	}
	if err != nil {
		l.Abort(err)
		return err
	}
	counts := l.Result()
	x.result = Result{counts.Loaded, fmt.Sprintf("{'label':'%s', 'status':'VISIBLE', 'txnId':'%d'", l.Label(), l.TxnID())}
	if counts.Filtered+counts.Coerced > 0 {
		x.result.Info += fmt.Sprintf(", 'filteredRows':'%d', 'coercedValues':'%d'", counts.Filtered, counts.Coerced)
	}
	x.result.Info += "}"
	return nil
}

// writeQuery loads a query's rows, on all its workers at once if their order leaves no trace in the table.
func (x *statement) writeQuery(l *load.Load, query *plan.Query, anyOrder bool) error {
	w, err := l.NewWriter(query.Fields, load.ByPosition) // It checks the fields even if no row comes.
	if err != nil {
		return err
	}
	if !anyOrder {
		return exec.Run(x.ctx, query.Root, x.Exec, func(rows *column.Batch) error { return w.Write(x.ctx, rows, nil) })
	}
	return exec.RunUnordered(x.ctx, query.Root, x.Exec, func() func(*column.Batch) error {
		w, err := l.NewWriter(query.Fields, load.ByPosition)
		return func(rows *column.Batch) error {
			if err != nil {
				return err
			}
			return w.Write(x.ctx, rows, nil)
		}
	})
}

// writeValues hands every value to the load as text, which one column can hold
// whatever the types of its values, and which the load parses in bulk.
func (x *statement) writeValues(l *load.Load, targets []column.Column, rows [][]sql.Expr) error {
	if len(rows[0]) != len(targets) {
		return sql.Errorf(rows[0][0].Position(), "the row has %d values for %d columns", len(rows[0]), len(targets))
	}
	fields := make([]column.Field, len(targets))
	for i, c := range targets {
		fields[i] = column.Field{Name: c.Name, Type: column.Of(column.String)}
	}
	w, err := l.NewWriter(fields, load.ByPosition)
	if err != nil {
		return err
	}
	batch, absent := newBatch(fields), make([][]bool, len(targets))
	for ; len(rows) > 0; rows = rows[batch.Rows:] {
		batch.Reset()
		clear(absent)
		batch.Rows = min(len(rows), column.BlockRows)
		for r, row := range rows[:batch.Rows] {
			for c, value := range row {
				if _, isDefault := value.(*sql.Default); isDefault {
					if absent[c] == nil {
						absent[c] = make([]bool, batch.Rows)
					}
					absent[c][r] = true
					batch.Columns[c].AppendNull()
				} else if err := x.appendAsText(batch.Columns[c], value, &targets[c].Type); err != nil {
					return sql.Errorf(value.Position(), "column %s: %w", targets[c].Name, err)
				}
			}
		}
		if err := w.Write(x.ctx, batch, absent); err != nil {
			return err
		}
	}
	return nil
}

func (x *statement) appendAsText(dst *column.Vector, e sql.Expr, to *column.Type) error {
	if l, ok := e.(*sql.Literal); ok && l.Kind == sql.NullLiteral {
		dst.AppendNull()
		return nil
	} else if ok && meansItsText(l.Kind, to.Kind) {
		dst.AppendString(l.Text)
		return nil
	}
	value, err := x.evaluate(e)
	if err != nil {
		return err
	}
	if !printsAs(value.Type.Kind, to.Kind) {
		converter, err := column.NewConverter(value.Type, *to, column.ConvertOptions{Zone: x.env.Zone})
		if err != nil {
			return err
		}
		// A value that does not fit goes on as it is, for the load to refuse or filter, unless it cannot be text.
		if converted, failures := converter.Convert(value); len(failures) == 0 {
			value = converted
		} else if text := column.AppendText(nil, value, 0); !utf8.Valid(text) {
			return fmt.Errorf("%s: %w", column.Quote(text), failures[0].Err)
		}
	}
	if value.IsNull(0) {
		dst.AppendNull()
		return nil
	}
	start := len(dst.Data)
	dst.Data = column.AppendText(dst.Data, value, 0)
	dst.EndBytes(start)
	return nil
}

// meansItsText reports whether a literal, parsed as it is written, gives its value in a column.
// Not all do: 007 is "7" as text, and 1.0 is a whole number.
func meansItsText(literal sql.LiteralKind, to column.Kind) bool {
	switch literal {
	case sql.BoolLiteral, sql.IntegerLiteral:
		return to.IsNumber() || to == column.Boolean
	case sql.DecimalLiteral, sql.FloatLiteral:
		return to.IsFloat() || to == column.Decimal
	default:
		return literal == sql.StringLiteral
	}
}

// printsAs is meansItsText for a value that has been computed.
func printsAs(from, to column.Kind) bool {
	return from.IsText() || from == to && !to.IsNested() || from.IsInteger() && (to.IsNumber() || to == column.Boolean)
}
