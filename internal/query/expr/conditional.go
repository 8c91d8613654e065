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
			if t.Layout() == column.FloatLayout {
				f.out.Resize(f.rows)
				best, flip := f.out.Floats, int64(sign>>1)
				copy(best, f.args[0].Floats)
				for _, arg := range f.args[1:] {
					for i, x := range arg.Floats[:len(best)] {
						pair := [2]float64{best[i], x}
						best[i] = pair[bit(column.FloatRank(x)^flip > column.FloatRank(best[i])^flip)]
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
