package expr

import (
	"errors"
	"slices"

	"github.com/doric-db/doric/column"
)

func conditionalFunctions() []function {
	return []function{
		{"case", "condition, value, ...", "`CASE [x] WHEN .. THEN .. [ELSE ..] END`. A branch that is not taken raises no error.", bindCase},
		{"if", "condition, a, b", "`a` if the condition is true, else `b`.", bindCase},
		{"coalesce", "x, ...", "The first argument that is not NULL.", bindCoalesce},
		{"ifnull nvl", "a, b", "`a` unless it is NULL, else `b`.", bindCoalesce},
		{"nullif", "a, b", "NULL if `a` equals `b`, else `a`.", func(s *site) *Expr {
			return s.call("if", s.call("=", s.args...), Null(s.args[0].Type), s.args[0])
		}},
		{"isnull", "x", "`x IS NULL`.", func(s *site) *Expr { return IsNull(s.args[0]) }},
		{"assert_true", "condition, message", "True, or else an error with the message.", func(s *site) *Expr {
			s.conditions(&s.args[0])
			failed := errors.New(s.constantText(1))
			return s.build(boolean, implementation{seesNulls: true, operands: 1, run: func(f *frame) {
				if f.result = f.args[0]; slices.Contains(f.result.Ints, 0) {
					f.err = failed
				}
			}})
		}},
		{"greatest", "x, ...", "The greatest argument; NULL if any is.", bindExtreme(1)},
		{"least", "x, ...", "The least argument; NULL if any is.", bindExtreme(-1)},
	}
}

// bindCase takes conditions and values in turn, then perhaps the value for the other rows.
func bindCase(s *site) *Expr {
	if len(s.args)%2 == 0 {
		s.args = append(s.args, Null(column.Type{}))
	}
	last := len(s.args) - 1
	s.conditions(s.every(0, 2)[:last/2]...)
	t := s.unify(append(s.every(1, 2), &s.args[last])...)
	otherwise, args := s.args[last], s.args[:0]
	for i := 0; i < last; i += 2 {
		if s.args[i].IsTrue() {
			otherwise = s.args[i+1]
			break
		}
		if s.args[i].Form != ConstantForm {
			args = append(args, s.args[i], s.args[i+1])
		}
	}
	if len(args) == 0 {
		return otherwise
	}
	s.name, s.args = "case", append(args, otherwise)
	return s.build(t, implementation{control: (*Evaluator).evalCase, seesNulls: true})
}

func bindCoalesce(s *site) *Expr {
	t := s.unify(s.every(0, 1)...)
	s.name, s.args = "coalesce", slices.DeleteFunc(s.args, (*Expr).IsNull)
	switch {
	case len(s.args) == 0:
		return Null(t)
	case len(s.args) == 1 || s.args[0].Form == ConstantForm:
		return s.args[0]
	}
	return s.build(t, implementation{control: (*Evaluator).evalCoalesce, seesNulls: true})
}

// branch is the value that some rows take.
type branch struct {
	arg   int
	rows  column.Mask
	value *column.Vector
}

func (ev *Evaluator) evalCase(in *column.Batch) error {
	remaining := ev.fullMask(0, in.Rows)
	ev.branches = ev.branches[:0]
	for i := 0; i < len(ev.args); i += 2 {
		taken, arg := ev.copyMask(1+i/2, remaining), min(i+1, len(ev.args)-1)
		if arg != i {
			if err := ev.args[i].Narrow(in, taken); err != nil {
				return err
			}
		}
		if taken.Empty() {
			continue
		}
		v, err := ev.args[arg].evalOn(in, taken)
		if err != nil {
			return err
		}
		ev.branches = append(ev.branches, branch{arg, taken, v})
		remaining.AndNot(taken)
	}
	ev.mergeBranches()
	return nil
}

func (ev *Evaluator) evalCoalesce(in *column.Batch) error {
	remaining := ev.fullMask(0, in.Rows)
	ev.branches = ev.branches[:0]
	for i := 0; !remaining.Empty(); i++ {
		v, err := ev.args[i].evalOn(in, remaining)
		if err != nil {
			return err
		}
		taken := ev.copyMask(1+i, remaining)
		if i < len(ev.args)-1 {
			isNotNull.Apply(v, taken)
		}
		ev.branches = append(ev.branches, branch{i, taken, v})
		remaining.AndNot(taken)
	}
	ev.mergeBranches()
	return nil
}

// mergeBranches builds the result from branches that between them hold each row once.
func (ev *Evaluator) mergeBranches() {
	f, branches := &ev.frame, ev.branches
	out := f.out
	widest, most := 0, 0
	for i, b := range branches {
		if count := b.rows.Count(); count > most {
			widest, most = i, count
		}
	}
	branches[0], branches[widest] = branches[widest], branches[0]
	out.Reset()
	switch out.Type.Layout() {
	case column.IntLayout:
		out.Ints = blend(out.Ints, branches, func(v *column.Vector) []int64 { return v.Ints })
	case column.WideLayout:
		out.Wides = blend(out.Wides, branches, func(v *column.Vector) []column.Int128 { return v.Wides })
	case column.FloatLayout:
		out.Floats = blend(out.Floats, branches, func(v *column.Vector) []float64 { return v.Floats })
	default:
		ev.copyBranches()
	}
	if !slices.ContainsFunc(branches, func(b branch) bool { return len(b.value.Nulls) > 0 }) {
		return
	}
	out.Nulls = column.Sized(out.Nulls, f.rows)
	clear(out.Nulls)
	for _, b := range branches {
		if nulls := b.value.Nulls; len(nulls) > 0 {
			eachIn(b.rows, func(i int) { out.Nulls[i] = nulls[i] })
		}
	}
}

// blend copies all of the first branch, which has the most rows, and patches in the others.
func blend[T any](dst []T, branches []branch, values func(*column.Vector) []T) []T {
	dst = append(dst, values(branches[0].value)...)
	for _, b := range branches[1:] {
		src := values(b.value)
		eachIn(b.rows, func(i int) { dst[i] = src[i] })
	}
	return dst
}

// copyBranches merges text or nested values. A choice among text constants is coded.
func (ev *Evaluator) copyBranches() {
	f := &ev.frame
	out := f.out
	f.picks = column.Sized(f.picks, f.rows)
	picks := f.picks
	if labels := ev.constantLabels(); labels != nil {
		for _, b := range ev.branches {
			code := uint32(b.arg/2) * uint32(bit(!b.value.IsNull(0)))
			eachIn(b.rows, func(i int) { picks[i] = code })
		}
		out.Dict, out.Codes = labels, append(out.Codes, picks...)
		return
	}
	if out.Type.Kind.IsNested() {
		for k, b := range ev.branches {
			eachIn(b.rows, func(i int) { picks[i] = uint32(k) })
		}
		f.appends(func(out *column.Vector, i int) { out.AppendRow(ev.branches[picks[i]].value, i) })
		return
	}
	out.Resize(f.rows)
	for _, b := range ev.branches {
		v, start := b.value.Uncoded(&ev.uncoded[b.arg]), len(out.Data)
		if ev.args[b.arg].expr.Form == ConstantForm {
			out.Data = append(out.Data, v.Bytes(0)...)
			span := column.Span{Start: uint32(start), End: uint32(len(out.Data))}
			eachIn(b.rows, func(i int) { out.Spans[i] = span })
			continue
		}
		eachIn(b.rows, func(i int) {
			if start = len(out.Data); start <= maxBatchBytes || f.fits(i, 0) {
				out.Data = appendSpan(out.Data, v.Data, v.Spans[i])
				out.Spans[i] = column.Span{Start: uint32(start), End: uint32(len(out.Data))}
			}
		})
	}
}

// constantLabels returns the dictionary of a CASE whose values are all text constants, or nil.
func (ev *Evaluator) constantLabels() *column.Dictionary {
	e := ev.expr
	if ev.labels != nil || e.Name != "case" || e.Type.Layout() != column.BytesLayout {
		return ev.labels
	}
	for i := 0; i < len(e.Args); i += 2 {
		if e.Args[min(i+1, len(e.Args)-1)].Form != ConstantForm {
			return nil
		}
	}
	labels := column.NewVector(e.Type)
	for i := 0; i < len(e.Args); i += 2 {
		labels.AppendBytes(e.Args[min(i+1, len(e.Args)-1)].Value.Bytes(0))
	}
	ev.labels = column.NewDictionary(labels)
	return ev.labels
}

// bindExtreme binds GREATEST (sign 1) or LEAST (sign -1).
func bindExtreme(sign int) binder {
	return func(s *site) *Expr {
		t := s.unify(s.every(0, 1)...)
		return s.build(t, implementation{run: func(f *frame) {
			if t.Layout() == column.IntLayout {
				f.out.Resize(f.rows)
				best, flip := f.out.Ints, int64(sign>>1) // Inverting the bits reverses the order.
				copy(best, f.args[0].Ints)
				for _, arg := range f.args[1:] {
					for i, x := range arg.Ints[:len(best)] {
						best[i] = max(best[i]^flip, x^flip) ^ flip
					}
				}
				return
			}
			f.appends(func(out *column.Vector, i int) {
				best := f.args[0]
				for _, arg := range f.args[1:] {
					if column.Compare(arg, i, best, i)*sign > 0 {
						best = arg
					}
				}
				out.AppendRow(best, i)
			})
		}})
	}
}
