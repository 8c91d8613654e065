package exec

import (
	"slices"
	"sort"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/exec/sorting"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/memory"
	"github.com/doric-db/doric/internal/query/plan"
	"github.com/doric-db/doric/internal/query/window"
)

// windowRun gathers sorted rows until it has whole partitions, and computes the calls over those.
type windowRun struct {
	*plan.Window
	row     *sortedRow
	args    [][]int // Where the rows hold each call's arguments.
	account memory.Account
	emit    push

	rows, spare *column.Batch
	computer    window.Computer
	results     *column.Batch
	outputs     *projector
}

// partitionHashBits is what two passes of a radix sort take.
const partitionHashBits = 22

func (q *query) window(n *plan.Window, d demand, out sink) error {
	partition := n.Partition
	// Partitions may come in any order, and a hash sorts far faster than text. It evaluates the keys once more.
	if slices.ContainsFunc(partition, func(e *expr.Expr) bool { return e.Type.Layout() >= column.BytesLayout }) &&
		!slices.ContainsFunc(partition, (*expr.Expr).Volatile) {
		partition = slices.Concat([]*expr.Expr{expr.Hash(partitionHashBits, partition...)}, partition)
	}
	var keys []plan.SortKey
	for _, e := range partition {
		keys = append(keys, plan.SortKey{Expr: e})
	}
	keys = append(keys, n.Order...)
	inputTypes := n.Input.Types()
	row, args := newSortedRow(keys, columnsOf(inputTypes), d), make([][]int, len(n.Calls))
	if row.together = len(partition); row.together > len(n.Partition) {
		row.together = 1
	}
	for i, call := range n.Calls {
		for _, arg := range call.Args {
			args[i] = append(args[i], row.hold(arg))
		}
	}
	windows := func(w *worker) push {
		types := plan.TypesOf(row.exprs)
		r := &windowRun{Window: n, row: row, args: args, rows: column.NewBatch(types), spare: column.NewBatch(types)}
		r.results, r.outputs = column.NewBatch(n.Types()[len(inputTypes):]), newProjector(row.outputs)
		r.account, r.computer.Check = memory.Account{Budget: q.Memory, Purpose: "a window's partition"}, w.check
		w.onClose(r.close)
		w.onMorselEnd(r.finish)
		r.emit = out(w)
		return copying(r.add)
	}
	below := demand{}.through(n.Input, nil, row.exprs...)
	if row.together > 0 {
		return q.sortRows(n, n.Input, row, below, windows)
	}
	return q.relay(n, windows, func(emit push) error {
		if len(keys) > 0 {
			return q.sortRows(n, n.Input, row, below, inOrder(emit))
		}
		return q.run(n.Input, below, projected(row.exprs, inOrder(emit)))
	})
}

func (r *windowRun) partitionKeys() int { return len(r.row.keys.Columns) - len(r.Order) }

func (r *windowRun) close() {
	r.account.Close()
	r.computer.Free()
	memory.Free(slices.Concat(r.rows.Columns, r.spare.Columns, r.results.Columns)...)
}

func (r *windowRun) finish() error {
	defer r.rows.Reset()
	return r.compute(r.rows)
}

func (r *windowRun) add(b *column.Batch) error {
	before := r.rows.Rows
	memory.AppendBatch(r.rows, b, 0, b.Rows)
	if err := r.account.Grow(r.rows.Size() + r.rows.Rows*window.BytesPerRow(r.Calls)); err != nil {
		return err
	}
	keys, last := r.row.keys.Of(r.rows)[:r.partitionKeys()], r.rows.Rows-1
	if column.CompareRows(keys, 0, keys, last) == 0 {
		return nil
	}
	// The last partition may go on in the next batch.
	whole := before + sort.Search(b.Rows, func(i int) bool { return column.CompareRows(keys, before+i, keys, last) == 0 })
	err := r.compute(r.rows.Slice(0, whole))
	r.spare.Reset()
	memory.AppendBatch(r.spare, r.rows, whole, r.rows.Rows)
	r.rows, r.spare = r.spare, r.rows
	return err
}

func (r *windowRun) compute(rows *column.Batch) error {
	if rows.Rows == 0 {
		return nil
	}
	keys := r.row.keys.Of(rows)
	r.computer.Reset(rows.Rows, keys[:r.partitionKeys()], keys[r.partitionKeys():])
	for i, call := range r.Calls {
		args := sorting.Keys{Columns: r.args[i]}.Of(rows)
		if err := r.computer.Compute(r.results.Columns[i], call, args); err != nil {
			return err
		}
	}
	b, err := r.outputs.eval(rows)
	if err != nil {
		return err
	}
	return pushAll(&column.Batch{Rows: rows.Rows, Columns: slices.Concat(b.Columns, r.results.Columns)}, r.emit)
}
