package exec

import (
	"errors"
	"math"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/memory"
	"github.com/doric-db/doric/internal/query/plan"
)

// projector evaluates a list of expressions for one goroutine. A nil expression gives a nil column.
type projector struct {
	evaluators []*expr.Evaluator
	out        column.Batch
}

func newProjector(exprs []*expr.Expr) *projector {
	p := &projector{evaluators: make([]*expr.Evaluator, len(exprs))}
	p.out.Columns = make([]*column.Vector, len(exprs))
	for i, e := range exprs {
		if e != nil {
			p.evaluators[i] = expr.NewEvaluator(e)
		}
	}
	return p
}

// eval returns a batch that is valid until the next call, and while in is.
func (p *projector) eval(in *column.Batch) (_ *column.Batch, err error) {
	p.out.Rows = in.Rows
	for i, ev := range p.evaluators {
		if ev != nil {
			if p.out.Columns[i], err = ev.Eval(in); err != nil {
				return nil, err
			}
		}
	}
	return &p.out, nil
}

// projected returns a sink that evaluates expressions and pushes them into out.
func projected(exprs []*expr.Expr, out sink) sink {
	return func(w *worker) push {
		p, emit := newProjector(exprs), out(w)
		return func(in *column.Batch) error {
			b, err := p.eval(in)
			if err != nil {
				return err
			}
			return emit(b)
		}
	}
}

// needed returns exprs with nil for those that d does not read, and the others as a list.
func (d demand) needed(exprs []*expr.Expr) (sparse, list []*expr.Expr) {
	sparse = make([]*expr.Expr, len(exprs))
	for i, e := range exprs {
		if d.needs(i) {
			sparse[i], list = e, append(list, e)
		}
	}
	return sparse, list
}

func (q *query) project(n *plan.Project, d demand, out sink) error {
	sparse, list := d.needed(n.Exprs)
	return q.run(n.Input, d.through(n.Input, n.Exprs, list...), projected(sparse, out))
}

// relay runs a pipeline of one morsel, whose rows produce pushes from the
// pipelines that it runs itself, and which are charged for the time.
func (q *query) relay(n plan.Node, out sink, produce func(push) error) error {
	return q.parallel(n, 1, func(w *worker) func(int) error {
		emit := out(w)
		return func(int) error {
			defer w.clock.enter(w.clock.enter(nil))
			return produce(emit)
		}
	})
}

func (q *query) limit(n *plan.Limit, d demand, out sink) error {
	if n.Count == 0 {
		return nil
	}
	skip, left := n.Offset, n.Count
	if left == plan.NoLimit {
		left = math.MaxInt64
	}
	d.filters = nil
	if sort, sorted := n.Input.(*plan.Sort); sorted && skip <= mostTopRows && left <= mostTopRows-skip {
		return q.topN(n, sort, d, out)
	}
	enough := errors.New("the limit is reached")
	return q.relay(n, out, func(emit push) error {
		var flat column.Batch
		emit = uncodingParts(emit)
		scratch := make([]column.Vector, len(n.Types()))
		err := q.runInOrder(n.Input, d, func(b *column.Batch) error {
			lo := min(skip, int64(b.Rows))
			taken := min(left, int64(b.Rows)-lo)
			if skip, left = skip-lo, left-taken; taken == 0 {
				return nil
			}
			// The input's dictionaries end with morsels that the consumer knows nothing of.
			flat.Rows, flat.Columns = int(taken), append(flat.Columns[:0], slice(b, int(lo), int(lo+taken)).Columns...)
			for i, v := range flat.Columns {
				if v != nil {
					flat.Columns[i] = v.Uncoded(&scratch[i])
				}
			}
			if err := emit(&flat); err != nil || left > 0 {
				return err
			}
			return enough
		})
		if errors.Is(err, enough) {
			return nil
		}
		return err
	})
}

// ErrManyRows means that a subquery used as a value gave more than one row.
var ErrManyRows = errors.New("subquery returns more than 1 row")

func (q *query) singleRow(n *plan.SingleRow, out sink) error {
	row := column.NewBatch(n.Types())
	err := q.runInOrder(n.Input, demand{}, func(b *column.Batch) error {
		if row.Rows+b.Rows > 1 {
			return ErrManyRows
		}
		memory.AppendBatch(row, b, 0, 1)
		return nil
	})
	if err != nil {
		return err
	}
	if row.Rows == 0 {
		row.Rows = 1
		setNulls(row.Columns, 1)
	}
	return q.serially(n, out, func(emit push) error { return emit(row) })
}
