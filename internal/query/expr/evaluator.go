package expr

import (
	"fmt"

	"github.com/doric-db/doric/column"
)

// Evaluator evaluates one expression for one goroutine, reusing its buffers from batch to batch.
type Evaluator struct {
	expr     *Expr
	args     []*Evaluator
	cost     int
	mostRows int // A multiple of 64. Below BlockRows, longer batches are cut into parts.
	frame    frame
	run      kernel
	filter   func(f *frame, mask column.Mask)
	memo     *memo

	mayFitInt64s bool
	inInt64s     *Evaluator

	uncoded  []column.Vector // Scratch for each argument.
	view     *column.Vector  // A result that shares another vector's buffers.
	masks    []column.Mask   // Scratch; see mask.
	subset   *subset
	branches []branch
	labels   *column.Interner
}

// control evaluates a call whose arguments are each needed for only some rows.
type control func(ev *Evaluator, in *column.Batch) error

// NewEvaluator returns an evaluator of e.
func NewEvaluator(e *Expr) *Evaluator {
	// Each call has buffers for all its rows, so a huge expression takes fewer rows at a time.
	const mostCallsForWholeBlock = 128
	mostRows := column.BlockRows * mostCallsForWholeBlock / max(e.calls, mostCallsForWholeBlock)
	return newEvaluator(e, max(mostRows&^63, 64), true)
}

func newEvaluator(e *Expr, mostRows int, mayRemember bool) *Evaluator {
	ev := &Evaluator{expr: e, mostRows: mostRows}
	if e.Form == ColumnForm {
		return ev
	}
	ev.frame.out = column.NewVector(e.Type)
	if e.Form == ConstantForm {
		return ev
	}
	if mayRemember {
		ev.memo = newMemo(e)
	}
	ev.cost, ev.run, ev.mayFitInt64s = max(e.cost, costOfArithmetic), e.run, e.unrounded
	operands := e.Args
	if e.operands > 0 {
		operands = operands[:e.operands]
	}
	for _, operand := range operands {
		arg := newEvaluator(operand, mostRows, mayRemember && ev.memo == nil)
		ev.args, ev.cost = append(ev.args, arg), ev.cost+arg.cost
	}
	ev.frame.args, ev.uncoded = make([]*column.Vector, len(operands)), make([]column.Vector, len(operands))
	switch {
	case e.start != nil:
		ev.run = e.start()
	case e.filter != nil:
		ev.filter = e.filter()
	}
	return ev
}

// Eval returns the value for each row. The columns that the expression does not
// read may be nil. The result may be coded, may share the input's buffers, and
// is valid until the next call.
func (ev *Evaluator) Eval(in *column.Batch) (*column.Vector, error) {
	switch {
	case ev.expr.Form == ColumnForm:
		return in.Columns[ev.expr.Column], nil
	case in.Rows == 0:
		return column.NewVector(ev.expr.Type), nil
	case ev.expr.Form == ConstantForm:
		return ev.repeated(in.Rows), nil
	case ev.mustCut(in):
		joined := ev.subsetter().joined
		joined.Reset()
		return joined, ev.inParts(in, func(part *column.Batch, _ int) error {
			v, err := ev.Eval(part)
			if err == nil {
				joined.AppendRange(v, 0, part.Rows)
			}
			return err
		})
	case ev.memo != nil && ev.memo.learn(ev, in):
		return ev.memo.values(in), nil
	default:
		return ev.compute(in)
	}
}

// repeated returns n copies of the constant, which it writes out only when n grows.
func (ev *Evaluator) repeated(n int) *column.Vector {
	value, all := ev.expr.Value, ev.frame.out
	switch {
	case n == 1:
		return value
	case all.Len() >= n:
	case value.Type.Layout() == column.ListLayout && !value.IsNull(0):
		all.Children = value.Children
		for len(all.Spans) < n {
			all.Spans = append(all.Spans, value.Spans[0])
		}
	default:
		all.Repeat(value, 0, n)
	}
	if ev.view == nil || ev.view.Len() != n {
		ev.view = all.Slice(0, n)
	}
	return ev.view
}

// compute evaluates a call row by row, not entry by entry.
func (ev *Evaluator) compute(in *column.Batch) (*column.Vector, error) {
	if v := ev.tryInt64s(in); v != nil {
		return ev.frame.widened(v), nil
	}
	e, f := ev.expr, &ev.frame
	f.rows, f.nulls, f.err = in.Rows, f.nulls[:0], nil
	if e.control != nil {
		if err := e.control(ev, in); err != nil {
			return nil, err
		}
	} else {
		if err := ev.evalArgs(in); err != nil {
			return nil, err
		}
		if ev.run != nil {
			ev.run(f)
		} else {
			matches := ev.fullMask(0, in.Rows)
			ev.applyCondition(matches)
			f.setBooleans(matches)
		}
	}
	if f.err != nil {
		return nil, ev.failure()
	}
	if f.result != nil {
		return f.result, nil
	}
	f.finish()
	return f.out, nil
}

func (ev *Evaluator) failure() error {
	const most = 120
	if ev.expr.IsCall("assert_true") {
		return ev.frame.err
	}
	return fmt.Errorf("%.*s: %w", most, ev.expr, ev.frame.err)
}

func (ev *Evaluator) evalArgs(in *column.Batch) error {
	f := &ev.frame
	f.rows, f.nulls, f.err = in.Rows, f.nulls[:0], nil
	for i, arg := range ev.args {
		v, err := arg.Eval(in)
		if err != nil {
			return err
		}
		if f.args[i] = v; ev.expr.test == nil || v.Dict != nil && !isNullTest(ev.expr.test) {
			f.args[i] = v.Uncoded(&ev.uncoded[i])
		}
		if !ev.expr.seesNulls {
			f.addNulls(v)
		}
	}
	return nil
}

// mask returns the evaluator's i-th scratch mask, holding leftovers.
func (ev *Evaluator) mask(i int) column.Mask {
	for len(ev.masks) <= i {
		ev.masks = append(ev.masks, nil)
	}
	return ev.masks[i]
}

// copyMask makes the i-th scratch mask a copy of from.
func (ev *Evaluator) copyMask(i int, from column.Mask) column.Mask {
	to := append(ev.mask(i)[:0], from...)
	ev.masks[i] = to
	return to
}

// fullMask makes the i-th scratch mask the set of n rows.
func (ev *Evaluator) fullMask(i, n int) column.Mask {
	to := ev.mask(i).Fill(n)
	ev.masks[i] = to
	return to
}
