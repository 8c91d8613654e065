package expr

import (
	"math/bits"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

var (
	isTrue    = column.OneOf(column.Value{Int: 1})
	isNull    = column.Predicate{Negate: true, Nulls: true}
	isNotNull = column.Predicate{}
)

func isNullTest(p *column.Predicate) bool { return !p.Low.Set && !p.High.Set && p.In == nil }

// Narrow removes from mask each row for which the condition is false or NULL.
// Rows that are not in mask raise no error.
func (ev *Evaluator) Narrow(in *column.Batch, mask column.Mask) error {
	switch e := ev.expr; {
	case mask.Empty():
		return nil
	case ev.mustCut(in):
		return ev.inParts(in, func(part *column.Batch, first int) error { return ev.Narrow(part, mask[first/64:][:(part.Rows+63)/64]) })
	case ev.memo != nil && !ev.worthGathering(in.Rows, mask) && ev.memo.learn(ev, in):
		ev.memo.narrow(in, mask)
		return nil
	case ev.memo == nil && (e.IsCall("and") || e.IsCall("or")):
		return ev.narrowLogic(mask, func(arg *Evaluator, mask column.Mask) error { return arg.Narrow(in, mask) })
	case !ev.worthGathering(in.Rows, mask):
		everyRow := mask.Count() == in.Rows
		if err := ev.narrowAll(in, mask); err == nil || everyRow {
			return err
		}
		ev.subsetter().careful = true
	}
	s := ev.subsetter()
	return ev.narrowGathered(s.gather(in, mask), mask)
}

// narrowAll evaluates the condition's arguments for every row.
func (ev *Evaluator) narrowAll(in *column.Batch, mask column.Mask) error {
	e := ev.expr
	switch {
	case e.IsCall("and") || e.IsCall("or"):
		return ev.narrowLogic(mask, func(arg *Evaluator, mask column.Mask) error { return arg.Narrow(in, mask) })
	case e.Form == CallForm && (e.test != nil || e.filter != nil):
		if err := ev.evalArgs(in); err != nil {
			return err
		}
		if ev.applyCondition(mask); ev.frame.err != nil {
			return ev.failure()
		}
		return nil
	default:
		v, err := ev.Eval(in)
		if err == nil {
			isTrue.Apply(v, mask)
		}
		return err
	}
}

// narrowGathered narrows mask by evaluating only, which holds just the rows of mask.
func (ev *Evaluator) narrowGathered(only *column.Batch, mask column.Mask) error {
	s := ev.subset
	// Narrow may come back here for a part of these rows.
	kept := slices.Grow(s.kept.Fill(only.Rows), 2) // Deposit reads ahead.
	s.kept = nil
	defer func() { s.kept = kept }()
	if err := ev.Narrow(only, kept); err != nil {
		return err
	}
	simd.Deposit(mask, kept, mask)
	return nil
}

// narrowLogic narrows by AND or OR. An argument sees only the rows that those before it left undecided.
func (ev *Evaluator) narrowLogic(mask column.Mask, narrow func(*Evaluator, column.Mask) error) error {
	if ev.expr.Name == "and" {
		for _, arg := range ev.args {
			if err := narrow(arg, mask); err != nil {
				return err
			}
		}
		return nil
	}
	undecided := ev.copyMask(0, mask)
	for _, arg := range ev.args {
		matches := ev.copyMask(1, undecided)
		if err := narrow(arg, matches); err != nil {
			return err
		}
		undecided.AndNot(matches)
	}
	mask.AndNot(undecided)
	return nil
}

// applyCondition narrows mask by a test or filter whose arguments are in the frame.
func (ev *Evaluator) applyCondition(mask column.Mask) {
	f := &ev.frame
	if ev.expr.test != nil {
		ev.expr.test.Apply(f.args[0], mask)
		return
	}
	if !ev.expr.seesNulls {
		for _, arg := range f.args {
			if len(arg.Nulls) > 0 {
				isNotNull.Apply(arg, mask)
			}
		}
	}
	ev.filter(f, mask)
}

// NarrowBlock is Narrow for rows that are not decoded yet. It leaves to the
// block what a predicate can test, and otherwise reads only what it needs.
func (ev *Evaluator) NarrowBlock(block column.Block, mask column.Mask) error {
	e := ev.expr
	switch {
	case mask.Empty():
		return nil
	case ev.memo == nil && (e.IsCall("and") || e.IsCall("or")):
		return ev.narrowLogic(mask, func(arg *Evaluator, mask column.Mask) error { return arg.NarrowBlock(block, mask) })
	case e.Form == CallForm && e.test != nil && e.Args[0].Form == ColumnForm:
		return block.Filter(e.Args[0].Column, e.test, mask)
	}
	s := ev.subsetter()
	var rows []uint32
	if s.read.Rows = block.Rows(); mask.Count() < block.Rows()*3/4 {
		s.rows = mask.AppendRows(s.rows[:0])
		rows, s.read.Rows = s.rows, len(s.rows)
	}
	s.read.Columns = column.Sized(s.read.Columns, len(s.batch.Columns))
	for _, c := range s.columns {
		var err error
		if s.read.Columns[c], err = block.Read(c, rows); err != nil {
			return err
		}
	}
	if rows == nil {
		return ev.Narrow(&s.read, mask)
	}
	return ev.narrowGathered(&s.read, mask)
}

// eachIn calls visit for each row of mask.
func eachIn(mask column.Mask, visit func(i int)) {
	for w, word := range mask {
		for ; word != 0; word &= word - 1 {
			visit(w<<6 + bits.TrailingZeros64(word))
		}
	}
}

// setBooleans makes the result TRUE for the rows of mask and FALSE for the others.
func (f *frame) setBooleans(mask column.Mask) {
	f.out.Resize(f.rows)
	simd.ExpandMask(f.out.Ints, mask)
}
