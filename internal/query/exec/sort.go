package exec

import (
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/exec/sorting"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/plan"
)

// sortedRow says what a sort holds of each row: the keys, and the columns that its consumer reads.
type sortedRow struct {
	exprs []*expr.Expr
	keys  sorting.Keys
	// outputs gives each column of the input in terms of exprs, or nil if it is not held.
	outputs []*expr.Expr
	// together is how many of the first keys make rows that tie on them share a morsel.
	together int
}

func columnsOf(types []column.Type) []*expr.Expr {
	columns := make([]*expr.Expr, len(types))
	for i, t := range types {
		columns[i] = expr.Column(i, t, "")
	}
	return columns
}

func newSortedRow(keys []plan.SortKey, columns []*expr.Expr, d demand) *sortedRow {
	r := &sortedRow{outputs: make([]*expr.Expr, len(columns))}
	for _, key := range keys {
		r.keys.Columns, r.keys.Orders = append(r.keys.Columns, r.hold(key.Expr)), append(r.keys.Orders, key.Order)
	}
	for i, e := range columns {
		if d.needs(i) {
			r.outputs[i] = expr.Column(r.hold(e), e.Type, "")
		}
	}
	return r
}

func (r *sortedRow) hold(e *expr.Expr) int {
	i := slices.IndexFunc(r.exprs, e.Equal)
	if i < 0 || e.Volatile() {
		i, r.exprs = len(r.exprs), append(r.exprs, e)
	}
	return i
}

func (q *query) sort(n, input plan.Node, keys []plan.SortKey, d demand, out sink) error {
	row := newSortedRow(keys, columnsOf(input.Types()), d)
	return q.sortRows(n, input, row, d.through(input, columnsOf(input.Types()), row.exprs...), projected(row.outputs, out))
}

// sortRows pushes the held columns of input's rows into out, in order.
func (q *query) sortRows(n, input plan.Node, row *sortedRow, below demand, out sink) error {
	runs := &sorting.Runs{Keys: row.keys, Types: plan.TypesOf(row.exprs), Budget: q.Memory, File: &q.spill, Workers: q.Workers, Together: row.together}
	defer runs.Close()
	err := q.run(input, below.inAnyOrder(), projected(row.exprs, func(w *worker) push {
		writer := runs.NewWriter()
		w.onEnd(writer.Flush)
		w.onClose(writer.Close)
		return copying(writer.Add)
	}))
	if err != nil {
		return err
	}
	return q.parallel(n, runs.Cut(), func(w *worker) func(int) error {
		merger := runs.NewMerger()
		w.onClose(merger.Close)
		emit := checked(w, out(w))
		return func(index int) error {
			return merger.Merge(index, func(b *column.Batch) error { return pushAll(b, emit) })
		}
	})
}

// checked returns emit, made to stop when the worker should.
func checked(w *worker, emit push) push {
	return func(b *column.Batch) error {
		if err := w.check(); err != nil {
			return err
		}
		return emit(b)
	}
}
