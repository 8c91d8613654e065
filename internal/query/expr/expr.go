// Package expr builds typed scalar expressions and evaluates them a batch at a time.
//
// An expression is immutable and fully typed: its constructor has resolved the
// function, inserted every cast and folded what is constant. Evaluating it gives
// a well-formed vector of its type, and the same values whether the input is
// coded or not. A row that a filter or a branch has set aside never raises an error.
package expr

import (
	"slices"

	"github.com/doric-db/doric/column"
)

// Form says what an expression is.
type Form uint8

// The forms.
const (
	ColumnForm Form = iota
	ConstantForm
	CallForm
)

// Expr is a node of an expression. It is never changed once built, so goroutines may share it.
type Expr struct {
	Form Form
	Type column.Type
	// Name is a call's function or operator in lower case, or a column's label for EXPLAIN.
	Name   string
	Column int            // A column's position in the input.
	Value  *column.Vector // A constant's one row.
	Args   []*Expr

	*implementation
	parts, calls int // How many expressions lie within it, and how many calls it makes, counting a shared one each time.
}

// Column returns the input column at a position.
func Column(position int, t column.Type, label string) *Expr {
	return &Expr{Form: ColumnForm, Type: t, Name: label, Column: position}
}

// Constant returns the constant whose value is the one row of v, which it keeps.
func Constant(v *column.Vector) *Expr { return &Expr{Form: ConstantForm, Type: v.Type, Value: v} }

// Literal returns the constant x of a type that is not nested.
func Literal(t column.Type, x column.Value) *Expr { return Constant(column.VectorOf(t, x)) }

// Null returns the NULL of a type.
func Null(t column.Type) *Expr {
	v := column.NewVector(t)
	v.AppendNull()
	return Constant(v)
}

// Bool returns TRUE or FALSE.
func Bool(x bool) *Expr { return Literal(boolean, column.Value{Int: bit(x)}) }

// Int returns a constant of the narrowest integer type that holds x.
func Int(x int64) *Expr {
	kind := column.BigInt
	switch x {
	case int64(int8(x)):
		kind = column.TinyInt
	case int64(int16(x)):
		kind = column.SmallInt
	case int64(int32(x)):
		kind = column.Int
	}
	return Literal(column.Of(kind), column.Value{Int: x})
}

// Text returns a STRING constant.
func Text(s string) *Expr { return Literal(text, column.Value{Bytes: []byte(s)}) }

// IsCall reports whether e is a call of the named function or operator.
func (e *Expr) IsCall(name string) bool { return e.Form == CallForm && e.Name == name }

// IsNull reports whether e is a NULL constant.
func (e *Expr) IsNull() bool { return e.Form == ConstantForm && e.Value.IsNull(0) }

// IsTrue reports whether e is the constant TRUE.
func (e *Expr) IsTrue() bool {
	return e.Form == ConstantForm && e.Type.Kind == column.Boolean && e.Value.Ints[0] != 0
}

// Equal reports whether e and o are the same expression, labels aside.
func (e *Expr) Equal(o *Expr) bool {
	switch {
	case e == o:
		return true
	case e.Form != o.Form || e.Column != o.Column || !e.Type.Equal(o.Type):
		return false
	case e.Form == ColumnForm:
		return true
	case e.Form == ConstantForm:
		return column.Compare(e.Value, 0, o.Value, 0) == 0
	default:
		return e.Name == o.Name && slices.EqualFunc(e.Args, o.Args, (*Expr).Equal)
	}
}

// Any reports whether found holds for e or any expression within it.
func (e *Expr) Any(found func(*Expr) bool) bool {
	if found(e) {
		return true
	}
	for _, arg := range e.Args {
		if arg.Any(found) {
			return true
		}
	}
	return false
}

// Columns returns the input positions that the expressions read, ascending and distinct.
func Columns(exprs ...*Expr) []int {
	var used []int
	for _, e := range exprs {
		e.Any(func(e *Expr) bool {
			if e.Form == ColumnForm {
				used = append(used, e.Column)
			}
			return false
		})
	}
	slices.Sort(used)
	return slices.Compact(used)
}

// Size returns the number of nodes that a walk of e visits.
func (e *Expr) Size() int { return e.parts + 1 }

// Calls returns how many of those nodes are calls.
func (e *Expr) Calls() int { return e.calls }

// Cost estimates the work for one row, in units of about one integer addition.
func (e *Expr) Cost() int {
	if e.Form != CallForm {
		return 0
	}
	cost := max(e.cost, costOfArithmetic)
	for _, arg := range e.Args {
		cost += arg.Cost()
	}
	return cost
}

// Volatile reports whether e may give different values for the same row.
func (e *Expr) Volatile() bool {
	return e.Any(func(e *Expr) bool { return e.Form == CallForm && e.volatile })
}

// Replace returns e with each outermost part for which with returns an
// expression, of the same type, replaced by that.
func (e *Expr) Replace(with func(*Expr) *Expr) *Expr {
	if replacement := with(e); replacement != nil {
		return replacement
	}
	changed := e
	for i, arg := range e.Args {
		replacement := arg.Replace(with)
		if replacement == arg {
			continue
		}
		if changed == e {
			changed = new(*e)
			changed.Args = slices.Clone(e.Args)
		}
		changed.Args[i] = replacement
	}
	if changed == e {
		return e
	}
	if e.rebind != nil && slices.ContainsFunc(changed.Args, func(arg *Expr) bool { return arg.Form == ConstantForm }) {
		if better, err := e.rebind.Call(e.Name, changed.Args...); err == nil {
			return better
		}
	}
	return changed.call(changed.Name, changed.Type, changed.Args...)
}

// Remap returns e reading position to(p) wherever it read p.
func (e *Expr) Remap(to func(position int) int) *Expr {
	return e.Replace(func(part *Expr) *Expr {
		if part.Form != ColumnForm {
			return nil
		}
		if position := to(part.Column); position != part.Column {
			return Column(position, part.Type, part.Name)
		}
		return part
	})
}
