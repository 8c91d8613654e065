package expr

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/doric-db/doric/column"
)

// ErrOverflow means that a result does not fit its type.
var ErrOverflow = errors.New("arithmetic overflow")

// Env is what a statement's expressions depend on besides their input.
// The zero Env is UTC and the present.
type Env struct {
	Zone *time.Location
	Now  time.Time       // What NOW() gives throughout the statement.
	Done <-chan struct{} // Ends a SLEEP() when it closes. Without it, SLEEP() is refused.
}

// function is one row of the table that both resolves calls and makes the manual.
type function struct {
	names string // Separated by spaces; the first is the one that EXPLAIN shows.
	// parameters also fixes how many arguments a call may have: "a, b[, c]" or "a, ...".
	parameters string
	doc        string
	bind       binder
}

// binder builds a call whose number of arguments is right.
type binder func(s *site) *Expr

type family struct {
	title     string
	functions []function
}

func families() []family {
	return []family{
		{"Operators", operators()},
		{"Conditions", conditionalFunctions()},
		{"Numbers", numberFunctions()},
		{"Text", textFunctions()},
		{"Patterns", patternFunctions()},
		{"Encodings, hashes and addresses", encodingFunctions()},
		{"Dates and times", timeFunctions()},
		{"Intervals and buckets", intervalFunctions()},
		{"Arrays", arrayFunctions()},
		{"Maps and structs", recordFunctions()},
		{"JSON", jsonFunctions()},
	}
}

var (
	indexFunctions  sync.Once
	functionsByName map[string]*function
)

func lookUp(name string) *function {
	indexFunctions.Do(func() {
		functionsByName = map[string]*function{}
		for _, family := range families() {
			for i, f := range family.functions {
				for name := range strings.FieldsSeq(f.names) {
					functionsByName[name] = &family.functions[i]
				}
			}
		}
	})
	return functionsByName[name]
}

// arity returns the least and most arguments that f takes.
func (f *function) arity() (least, most int) {
	count := func(list string) int {
		if list == "" {
			return 0
		}
		return strings.Count(list, ",") + 1
	}
	list, variadic := strings.CutSuffix(strings.TrimRight(f.parameters, "]"), ", ...")
	required, _, _ := strings.Cut(list, "[")
	if variadic {
		return count(required), math.MaxInt
	}
	return count(required), count(list)
}

// Call returns a call of the function or operator with the given name, in any letter case.
func (env *Env) Call(name string, args ...*Expr) (*Expr, error) {
	name = strings.ToLower(name)
	f := lookUp(name)
	if f == nil {
		return nil, fmt.Errorf("function %s() is unknown or not supported", name)
	}
	if least, most := f.arity(); len(args) < least || len(args) > most {
		return nil, fmt.Errorf("wrong number of arguments (%d) for %s(%s)", len(args), name, f.parameters)
	}
	canonical, _, _ := strings.Cut(f.names, " ")
	s := site{env: env, name: canonical, spelt: name, args: append([]*Expr(nil), args...)}
	e := f.bind(&s)
	if s.err != nil {
		return nil, fmt.Errorf("%s: %w", name, s.err)
	}
	return e, nil
}

// site is a call being bound. It keeps its first error, and after one its
// methods return stand-ins, so that a binder reads straight through.
type site struct {
	env   *Env
	name  string // What the call will be named.
	spelt string // The name as the caller gave it.
	args  []*Expr
	err   error
}

func (s *site) fail(format string, args ...any) *Expr {
	return s.keep(nil, fmt.Errorf(format, args...))
}

func (s *site) keep(e *Expr, err error) *Expr {
	if s.err == nil {
		s.err = err
	}
	if s.err != nil {
		return Null(column.Type{})
	}
	return e
}

// call binds another function, for one that is defined in terms of it.
func (s *site) call(name string, args ...*Expr) *Expr { return s.keep(s.env.Call(name, args...)) }

func (s *site) cast(e *Expr, t column.Type) *Expr { return s.keep(s.env.Cast(e, t)) }

// coerce casts the arguments to the given types, the last of which repeats.
// An argument that is already held as its type would be is left alone.
func (s *site) coerce(types ...column.Type) {
	for i, arg := range s.args {
		if t := types[min(i, len(types)-1)]; !heldAlike(arg.Type, t) {
			s.args[i] = s.cast(arg, t)
		}
	}
}

// unify casts the given arguments to their common type, and returns it.
func (s *site) unify(args ...**Expr) column.Type {
	var common column.Type
	s.readTimes(args)
	for _, arg := range args {
		var err error
		if common, err = CommonType(common, (*arg).Type); err != nil {
			s.keep(nil, err)
		}
	}
	for _, arg := range args {
		*arg = s.cast(*arg, common)
	}
	return common
}

// readTimes makes times of the text constants among args, if there is a time and that makes them all times.
func (s *site) readTimes(args []**Expr) {
	if !slices.ContainsFunc(args, func(arg **Expr) bool { return (*arg).Type.Kind.IsTime() }) {
		return
	}
	trial := site{env: s.env}
	for i, arg := range args {
		e := *arg
		if trial.args = append(trial.args, e); e.Form == ConstantForm && e.Type.Kind.IsText() {
			trial.time(i)
		} else if e.Type.Kind != column.Null && !e.Type.Kind.IsTime() {
			return
		}
	}
	for i := 0; i < len(args) && trial.err == nil; i++ {
		*args[i] = trial.args[i]
	}
}

// every points at each step-th argument, from the one at first on.
func (s *site) every(first, step int) (args []**Expr) {
	for i := first; i < len(s.args); i += step {
		args = append(args, &s.args[i])
	}
	return args
}

// defaults supplies the arguments that the call left out, given the values of those from position first on.
func (s *site) defaults(first int, values ...*Expr) {
	s.args = append(s.args, values[len(s.args)-first:]...)
}

// constantText returns argument i, which must be a constant.
func (s *site) constantText(i int) string {
	arg := s.cast(s.args[i], text)
	if arg.Form != ConstantForm || arg.IsNull() {
		s.fail("argument %d must be a constant, not %s", i+1, s.args[i])
		return ""
	}
	return string(arg.Value.Bytes(0))
}

// build returns the call on the site's arguments.
func (s *site) build(result column.Type, m implementation) *Expr {
	if s.err != nil {
		return Null(result)
	}
	return m.call(s.name, result, s.args...)
}

// fixed binds a function that has one signature.
func fixed(result column.Type, run kernel, parameters ...column.Type) binder {
	return func(s *site) *Expr {
		s.coerce(parameters...)
		return s.build(result, implementation{run: run, cost: costOfCall})
	}
}

// Rough costs for one row.
const (
	costOfArithmetic = 1
	costOfCall       = 8
	costOfParsing    = 100 // Regular expressions, JSON, digests.
)

// implementation says how to evaluate a call. One of run, start, filter, test and control is set.
type implementation struct {
	run   kernel
	start func() kernel // Makes a kernel that has state of its own.
	// filter makes a condition's kernel, which removes from a mask the rows that are false.
	filter  func() func(f *frame, mask column.Mask)
	test    *column.Predicate // A condition on the first argument.
	control control           // Evaluates its own arguments, each for only some rows.

	// operands is how many arguments the kernel reads, when the rest are constants built into it.
	operands int
	// seesNulls means that a NULL argument need not make the result NULL.
	seesNulls bool
	volatile  bool
	relabels  bool // The result is the argument under another type.
	unrounded bool // It is a sum, difference or product of WideLayout that keeps every digit.
	field     int  // If not 0, the result is this field of a struct, counting from 1.
	cost      int
	// firstAtLeast is set if the function never decreases. It returns the least
	// value of the first argument for which the result is at least y.
	firstAtLeast func(y int64) int64
	// rebind is set on a comparison, which becomes a predicate if an argument is replaced by a constant.
	rebind *Env
	hint   *column.Predicate // Holds of the first argument wherever the condition is true.
}

// call returns the call, or its value if that is already known.
func (m *implementation) call(name string, t column.Type, args ...*Expr) *Expr {
	e := &Expr{Form: CallForm, Type: t, Name: name, Args: args, implementation: m, calls: 1}
	constant := !m.volatile
	for _, arg := range args {
		if arg.IsNull() && !m.seesNulls {
			return Null(t)
		}
		constant = constant && arg.Form == ConstantForm
		e.parts, e.calls = e.parts+arg.Size(), e.calls+arg.calls
	}
	if !constant {
		return e
	}
	// An error waits for a row that needs the value, since this may be a branch never taken.
	value, err := Evaluate(e)
	if err != nil {
		return e
	}
	return Constant(value)
}

// Evaluate returns the one value of an expression that reads no column.
func Evaluate(e *Expr) (*column.Vector, error) {
	if e.Form == ConstantForm {
		return e.Value, nil
	}
	v, err := NewEvaluator(e).Eval(&column.Batch{Rows: 1})
	if err != nil {
		return nil, err
	}
	return v.Clone(), nil
}
