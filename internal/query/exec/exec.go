// Package exec runs query plans.
//
// A plan runs as pipelines. Workers on all cores take morsels from a pipeline's
// source and push batches through to its end, which gathers what the next one
// starts from. However a query ends, by the time Run returns its goroutines have
// stopped, its budget is given back and its spill file is gone.
package exec

import (
	"context"
	"fmt"
	"runtime"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/budget"
	"github.com/doric-db/doric/internal/query/exec/spill"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/memory"
	"github.com/doric-db/doric/internal/query/plan"
)

// Options says what a query may use.
type Options struct {
	// Memory is shared by all queries. Nil means no limit.
	Memory *budget.Budget
	// SpillDir is where aggregations and sorts spill. If it is empty, they fail instead.
	SpillDir string
	// FS holds SpillDir. The default is the operating system's.
	FS vfs.FS
	// Workers is the most goroutines that run one pipeline. The default is one for each core.
	Workers int
}

// query is one run of a plan.
type query struct {
	Options
	ctx     context.Context
	spill   spill.File
	profile *profile // Nil unless the query is being analysed.
}

func newQuery(ctx context.Context, options Options) *query {
	if options.FS == nil {
		options.FS = vfs.Default
	}
	if options.Workers <= 0 {
		options.Workers = runtime.GOMAXPROCS(0)
	}
	return &query{Options: options, ctx: ctx, spill: spill.File{FS: options.FS, Dir: options.SpillDir}}
}

// Run runs a plan and passes its rows to emit in order, one batch at a time though
// not always on the caller's goroutine. A batch is lent, is never empty, and may
// be coded. While emit blocks, the query waits and holds no more than a few batches ready.
func Run(ctx context.Context, root plan.Node, options Options, emit func(*column.Batch) error) error {
	return newQuery(ctx, options).execute(root, emit)
}

// RunUnordered is Run for a consumer to which order does not matter. Each worker
// calls newEmit, perhaps while others do, and passes its own rows to the result.
func RunUnordered(ctx context.Context, root plan.Node, options Options, newEmit func() func(*column.Batch) error) error {
	q := newQuery(ctx, options)
	defer q.spill.Close()
	return guard(func() error {
		return q.run(root, demand{anyOrder: true}, func(*worker) push { return uncodingParts(newEmit()) })
	})
}

func (q *query) execute(root plan.Node, emit push) error {
	defer q.spill.Close()
	return guard(func() error { return q.runInOrder(root, demand{}, uncodingParts(emit)) })
}

// push takes a batch of 1 to column.BlockRows rows, which is lent.
type push = func(*column.Batch) error

// A sink is the rest of a pipeline. It makes the push for each worker.
type sink func(*worker) push

// demand is what a node's consumer tells it, to save it work.
type demand struct {
	// columns says which are read. The others may be nil. If it is nil, all are.
	columns []bool
	// filters list rows that the consumer would drop. The node may drop them first.
	filters []runtimeFilter
	// anyOrder is set if the order of the rows does not matter.
	anyOrder bool
}

// inAnyOrder returns d for a consumer to which order does not matter.
func (d demand) inAnyOrder() demand {
	d.anyOrder = true
	return d
}

func (d demand) needs(column int) bool { return d.columns == nil || d.columns[column] }

// reading returns d with the columns that exprs read added to those of a node with n.
func (d demand) reading(n int, exprs ...*expr.Expr) demand {
	columns := make([]bool, n)
	for i := range columns {
		columns[i] = d.needs(i)
	}
	for _, c := range expr.Columns(exprs...) {
		columns[c] = true
	}
	return demand{columns, d.filters, d.anyOrder}
}

// through returns what a node must ask of its input to evaluate reads, given
// that its own first columns are outputs.
func (d demand) through(input plan.Node, outputs []*expr.Expr, reads ...*expr.Expr) demand {
	n := len(input.Types())
	below := demand{columns: make([]bool, n), anyOrder: d.anyOrder}.reading(n, reads...)
	for _, f := range d.filters {
		if f.column < len(outputs) && outputs[f.column].Form == expr.ColumnForm {
			f.column = outputs[f.column].Column
			below.filters = append(below.filters, f)
		}
	}
	return below
}

// newBatch returns an empty batch with only the columns that are read.
func (d demand) newBatch(types []column.Type) *column.Batch {
	b := &column.Batch{Columns: make([]*column.Vector, len(types))}
	for i, t := range types {
		if d.needs(i) {
			b.Columns[i] = column.NewVector(t)
		}
	}
	return b
}

// run pushes all the rows of a node into out, and returns when that is done.
func (q *query) run(node plan.Node, d demand, out sink) error {
	if q.profile != nil {
		out = q.profile.watch(node, out)
	}
	switch n := node.(type) {
	case *plan.Scan:
		return q.scan(n, d, out)
	case *plan.Values:
		return q.serially(n, out, func(emit push) error { return pushAll(n.Rows, emit) })
	case *plan.Filter:
		return q.filter(n, d, out)
	case *plan.Project:
		return q.project(n, d, out)
	case *plan.Aggregate:
		return q.aggregate(n, nil, d, reading(d, len(n.Types()), out))
	case *plan.Sort:
		return q.sort(n, n.Input, n.Keys, d, out)
	case *plan.Limit:
		return q.limit(n, d, out)
	case *plan.SingleRow:
		return q.singleRow(n, out)
	case *plan.Join:
		return q.join(n, d, out)
	case *plan.Window:
		return q.window(n, d, out)
	case *plan.Union:
		for _, part := range n.Parts {
			if err := q.run(part, d, out); err != nil {
				return err
			}
		}
		return nil
	default:
		return fmt.Errorf("cannot run a %T", node)
	}
}

// pushAll pushes a batch of any size, some of whose columns may be nil.
func pushAll(b *column.Batch, emit push) error {
	for lo := 0; lo < b.Rows; lo += column.BlockRows {
		if err := emit(slice(b, lo, min(lo+column.BlockRows, b.Rows))); err != nil {
			return err
		}
	}
	return nil
}

// slice is Batch.Slice for a batch some of whose columns may be nil.
func slice(b *column.Batch, lo, hi int) *column.Batch {
	if hi-lo == b.Rows {
		return b
	}
	return &column.Batch{Rows: hi - lo, Columns: memory.Slices(b.Columns, b.Rows, lo, hi)}
}

// copying returns emit, which copies what it is given, fed in parts that it can account for as it goes.
func copying(emit push) push {
	return func(b *column.Batch) error {
		return memory.InParts(b.Columns, b.Rows, func(lo, hi int) error { return emit(slice(b, lo, hi)) })
	}
}
