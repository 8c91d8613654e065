package expr

import (
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// Condition returns e as a BOOLEAN. A number is true unless it is zero.
func (env *Env) Condition(e *Expr) (*Expr, error) {
	if e.Type.Kind.IsNumber() {
		return env.Call("<>", e, Int(0))
	}
	return env.Cast(e, boolean)
}

func (s *site) conditions(args ...**Expr) {
	for _, arg := range args {
		*arg = s.keep(s.env.Condition(*arg))
	}
}

func bindLogic(combine func(...*Expr) *Expr) binder {
	return func(s *site) *Expr {
		if s.conditions(s.every(0, 1)...); s.err != nil {
			return nil
		}
		return combine(s.args...)
	}
}

// And returns the conjunction of BOOLEAN expressions, which is TRUE if there is none.
func And(conditions ...*Expr) *Expr { return connect("and", 0, conditions) }

// Or returns the disjunction of BOOLEAN expressions, which is FALSE if there is none.
func Or(conditions ...*Expr) *Expr { return connect("or", 1, conditions) }

// Conjuncts returns the conditions that must all be true for e to be.
func Conjuncts(e *Expr) []*Expr {
	if e == nil || e.IsTrue() {
		return nil
	}
	return slices.Clone(flatten("and", e))
}

func flatten(name string, e *Expr) []*Expr {
	if e.IsCall(name) {
		return e.Args
	}
	return []*Expr{e}
}

// connect builds AND or OR, whose result is decisive as soon as any argument is.
func connect(name string, decisive int64, conditions []*Expr) *Expr {
	var args []*Expr
	for _, condition := range conditions {
		for _, arg := range flatten(name, condition) {
			switch {
			case arg.Form != ConstantForm || arg.IsNull():
				args = append(args, arg)
			case arg.Value.Ints[0] == decisive:
				return arg
			}
		}
	}
	switch len(args) {
	case 0:
		return Bool(decisive == 0)
	case 1:
		return args[0]
	}
	m := implementation{seesNulls: true, control: func(ev *Evaluator, in *column.Batch) error {
		return ev.evalLogic(in, decisive)
	}}
	return m.call(name, boolean, args...)
}

func (ev *Evaluator) evalLogic(in *column.Batch, decisive int64) error {
	f := &ev.frame
	decides := column.Predicate{Low: isTrue.Low, High: isTrue.High, Negate: decisive == 0}
	undecided := ev.fullMask(0, in.Rows)
	for _, arg := range ev.args {
		if undecided.Empty() {
			break
		}
		v, err := arg.evalOn(in, undecided)
		if err != nil {
			return err
		}
		decided := ev.copyMask(1, undecided)
		decides.Apply(v, decided)
		undecided.AndNot(decided)
		f.addNulls(v)
	}
	if len(f.nulls) > 0 {
		unknown := ev.fullMask(1, in.Rows)
		simd.PackBools(unknown, f.nulls)
		unknown.And(undecided)
		simd.UnpackBools(f.nulls, unknown, true)
	}
	truths := undecided
	if decisive == 1 {
		truths = ev.fullMask(1, in.Rows)
		truths.AndNot(undecided)
	}
	f.setBooleans(truths)
	return nil
}

var opposites = [][2]string{
	{"=", "<>"}, {"<", ">="}, {">", "<="}, {"in", "not in"}, {"is null", "is not null"},
	{"<=>", "is distinct from"}, {"like", "not like"}, {"regexp", "not regexp"},
}

func opposite(name string) string {
	for _, pair := range opposites {
		if i := slices.Index(pair[:], name); i >= 0 {
			return pair[1-i]
		}
	}
	return ""
}

// Not returns the negation of a BOOLEAN expression. It is pushed inward, so
// that what a predicate could test still can be.
func Not(e *Expr) *Expr {
	switch {
	case e.IsCall("not"):
		return e.Args[0]
	case e.IsCall("and") || e.IsCall("or"):
		negated := make([]*Expr, len(e.Args))
		for i, arg := range e.Args {
			negated[i] = Not(arg)
		}
		if e.Name == "or" {
			return And(negated...)
		}
		return Or(negated...)
	case e.Form != CallForm || opposite(e.Name) == "":
		m := implementation{test: new(column.OneOf(column.Value{}))}
		return m.call("not", boolean, e)
	case e.test != nil && e.Name[0] != '<' && e.Name[0] != '>' || e.test != nil && e.seesNulls:
		m := *e.implementation
		m.test = new(*e.test)
		m.test.Negate, m.test.Nulls = !e.test.Negate, m.seesNulls && !e.test.Nulls
		return m.call(opposite(e.Name), boolean, e.Args...)
	case e.test != nil:
		return compareWithValue(opposite(e.Name), e.Args[0], e.Args[1].Value.Value(0))
	}
	m := *e.implementation
	m.hint, m.filter = nil, func() func(*frame, column.Mask) {
		filter := e.filter()
		var matches column.Mask
		return func(f *frame, mask column.Mask) {
			matches = append(matches[:0], mask...)
			if filter(f, matches); f.err == nil {
				mask.AndNot(matches)
			}
		}
	}
	return m.call(opposite(e.Name), boolean, e.Args...)
}

// IsNull returns the condition e IS NULL.
func IsNull(e *Expr) *Expr {
	m := implementation{test: &isNull, seesNulls: true}
	return m.call("is null", boolean, e)
}

// RejectsNull reports whether a condition cannot be true when every column for which isNull holds is NULL.
func RejectsNull(condition *Expr, isNull func(position int) bool) bool {
	rejects := func(e *Expr) bool { return RejectsNull(e, isNull) }
	switch {
	case condition.IsCall("and"):
		return slices.ContainsFunc(condition.Args, rejects)
	case condition.IsCall("or"):
		return !slices.ContainsFunc(condition.Args, func(e *Expr) bool { return !rejects(e) })
	case condition.IsCall("is not null"):
		return becomesNull(condition.Args[0], isNull)
	default:
		return becomesNull(condition, isNull)
	}
}

func becomesNull(e *Expr, isNull func(position int) bool) bool {
	if e.Form != CallForm {
		return e.Form == ColumnForm && isNull(e.Column)
	}
	return !e.seesNulls && slices.ContainsFunc(e.Args, func(arg *Expr) bool { return becomesNull(arg, isNull) })
}
