package expr

import (
	"time"

	"github.com/doric-db/doric/column"
)

// Cast returns e converted to t. A value that does not convert is an error.
func (env *Env) Cast(e *Expr, t column.Type) (*Expr, error) { return env.convert("cast", e, t) }

// TryCast is Cast, but a value that does not convert gives NULL.
func (env *Env) TryCast(e *Expr, t column.Type) (*Expr, error) { return env.convert("try_cast", e, t) }

func (env *Env) convert(name string, e *Expr, t column.Type) (*Expr, error) {
	from := e.Type
	switch {
	case from.Equal(t):
		return e, nil
	case from.Kind == column.Null:
		return Null(t), nil
	case heldAlike(from, t) && e.Form == ConstantForm:
		value := *e.Value
		value.Type = t
		return Constant(&value), nil
	case heldAlike(from, t):
		m := implementation{relabels: true, control: relabel}
		if t.Layout() == column.IntLayout {
			m.firstAtLeast = func(y int64) int64 { return y }
		}
		return m.call("cast", t, e), nil
	}
	options := column.ConvertOptions{Zone: env.Zone, Cast: true, CutText: t.Kind.IsText()}
	if _, err := column.NewConverter(from, t, options); err != nil {
		return nil, err
	}
	copies := from.Kind == column.JSON || t.Kind == column.JSON || t.Kind.IsNested()
	m := implementation{cost: 2 * costOfArithmetic, start: func() kernel {
		converter, _ := column.NewConverter(from, t, options)
		return func(f *frame) {
			if copies && !f.mayCopy(f.args[0]) {
				return
			}
			var failures []column.Failure
			if f.result, failures = converter.Convert(f.args[0]); len(failures) > 0 && name == "cast" {
				f.err = failures[0].Err
			}
		}
	}}
	switch {
	case from.Layout() >= column.BytesLayout || t.Layout() >= column.BytesLayout:
		m.cost = 3 * costOfCall
	case from.Kind == column.DateTime && t.Kind == column.Date:
		m.firstAtLeast = midnight
	}
	return m.call(name, t, e), nil
}

// Uncast returns e without the casts around it that leave its values as they are.
func (e *Expr) Uncast() *Expr {
	for e.Form == CallForm && e.relabels {
		e = e.Args[0]
	}
	return e
}

func relabel(ev *Evaluator, in *column.Batch) error {
	v, err := ev.args[0].Eval(in)
	if err == nil {
		f := &ev.frame
		*f.out, f.result = *v, f.out
		f.out.Type = ev.expr.Type
	}
	return err
}

// midnight returns the DATETIME at which a day starts, or the nearer end of the type's range.
func midnight(day int64) int64 {
	return min(max(day, column.MinDate), column.MaxDate+1) * column.MicrosPerDay
}

// now returns the statement's time as clocks in its zone show it.
func (env *Env) now() int64 { return column.InZone(env.instant(), env.Zone) }

func (env *Env) instant() int64 {
	if env.Now.IsZero() {
		return time.Now().UnixMicro()
	}
	return env.Now.UnixMicro()
}
