package expr

import "github.com/doric-db/doric/column"

// The type of a product or sum of decimals soon needs 128 bits, but its values
// seldom do. So such an expression is first computed whole in int64s, on unscaled
// values, and widened at the end. After one overflow it is computed as it is typed.

// EvalNarrow is Eval, but may leave the unscaled values of a type of WideLayout in Ints.
func (ev *Evaluator) EvalNarrow(in *column.Batch) (*column.Vector, error) {
	if v := ev.tryInt64s(in); v != nil {
		return v, nil
	}
	return ev.Eval(in)
}

// tryInt64s returns the unscaled result, or nil if 128 bits are needed.
func (ev *Evaluator) tryInt64s(in *column.Batch) *column.Vector {
	if !ev.mayFitInt64s {
		return nil
	}
	if ev.inInt64s == nil {
		ev.inInt64s = NewEvaluator(unscaled(ev.expr, int(ev.expr.Type.Scale)))
	}
	v, err := ev.inInt64s.Eval(in)
	if ev.mayFitInt64s = err == nil; err != nil {
		return nil
	}
	return v
}

func (f *frame) widened(v *column.Vector) *column.Vector {
	f.out.Resize(v.Len())
	f.out.Nulls = append(f.out.Nulls, v.Nulls...)
	column.WidenAll(f.out.Wides, v.Ints)
	return f.out
}

// unscaled returns e times ten to the power scale, which is at least e's own, as a BIGINT that overflows if it must.
func unscaled(e *Expr, scale int) *Expr {
	own := int(e.Type.Scale)
	arithmetic := func(op string, x, y *Expr) *Expr {
		return (&implementation{run: intKernel(op, y)}).call(op, bigint, x, y)
	}
	switch {
	case scale > own:
		step := min(scale-own, column.MaxNarrowPrecision)
		return arithmetic("*", unscaled(e, scale-step), Int(int64(column.Pow10(step).Lo)))
	case e.Type.Layout() == column.IntLayout:
		return e
	case e.Form != CallForm || !e.unrounded:
		return (&implementation{run: narrowWides}).call("narrow", bigint, e)
	case e.Name == "*":
		x, y := e.Args[0], e.Args[1]
		return arithmetic("*", unscaled(x, int(x.Type.Scale)), unscaled(y, int(y.Type.Scale)))
	default:
		return arithmetic(e.Name, unscaled(e.Args[0], own), unscaled(e.Args[1], own))
	}
}

func narrowWides(f *frame) {
	f.out.Resize(f.rows)
	if !column.NarrowAll(f.out.Ints, f.args[0].Wides) {
		f.err = ErrOverflow
	}
}
