package expr

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/doric-db/doric/column"
)

// mirrored returns the comparison that holds when the operands change places.
func mirrored(op string) string {
	switch op {
	case "<", "<=":
		return ">" + op[1:]
	case ">", ">=":
		return "<" + op[1:]
	default:
		return op
	}
}

// bindComparison compares with a constant in the other operand's own type, as
// a predicate that encoded pages can test, and anything else in a common type.
func bindComparison(s *site) *Expr {
	if s.args[0].Form == ConstantForm {
		s.name, s.args[0], s.args[1] = mirrored(s.name), s.args[1], s.args[0]
	}
	x, y := s.args[0], s.args[1]
	if s.name == "<=>" && (x.IsNull() || y.IsNull()) {
		return And(IsNull(x), IsNull(y))
	}
	if x.Form != ConstantForm && y.Form == ConstantForm && !y.IsNull() {
		if x, at, ok := s.locate(x, y); ok {
			return compareWithPlace(s.name, x, at)
		}
	}
	t, err := ComparisonType(x.Type, y.Type)
	if x.Form == ConstantForm && err == nil && t.Kind == column.Double && x.Type.Kind.IsText() != y.Type.Kind.IsText() {
		// Two constants must compare as a column of the number would.
		x, y = s.asNumber(x), s.asNumber(y)
		t, err = ComparisonType(x.Type, y.Type)
	}
	if err != nil {
		return s.fail("cannot compare %s with %s", x.Type, y.Type)
	}
	s.args[0], s.args[1] = s.cast(x, t), s.cast(y, t)
	op := s.name
	return s.build(boolean, implementation{seesNulls: op == "<=>", rebind: s.env, filter: func() func(*frame, column.Mask) {
		return newComparer(op).narrow
	}})
}

// asNumber reads a text constant as the literal that it spells, so that a long ID in quotes loses no digit.
func (s *site) asNumber(e *Expr) *Expr {
	if e.Form != ConstantForm || !e.Type.Kind.IsText() || e.IsNull() {
		return e
	}
	return s.keep(Number(strings.TrimSpace(string(e.Value.Bytes(0)))))
}

// Number returns the constant that a numeric literal spells: the narrowest
// integer, an exact DECIMAL, or a DOUBLE if it has an exponent or too many digits.
func Number(literal string) (*Expr, error) {
	if x, err := strconv.ParseInt(literal, 10, 64); err == nil {
		return Int(x), nil
	}
	whole, fraction, hasPoint := strings.Cut(literal, ".")
	if precision := len(strings.TrimLeft(whole, "+-0")) + len(fraction); precision <= column.MaxPrecision+int(bit(!hasPoint)) {
		if unscaled, ok := new(big.Int).SetString(whole+fraction, 10); ok && !strings.ContainsAny(fraction, "+-") {
			t := largeint
			if hasPoint {
				t = column.DecimalOf(max(precision, 1), len(fraction))
			}
			if x, fits := column.Int128FromBig(unscaled); fits {
				return Literal(t, exactValue(t, x)), nil
			}
		}
	}
	v, err := column.ParseValue(double, []byte(literal), column.ConvertOptions{})
	if err != nil {
		return nil, fmt.Errorf("%.40q is not a number", literal)
	}
	return Constant(v), nil
}

func exactValue(t column.Type, x column.Int128) column.Value {
	if t.Layout() == column.WideLayout {
		return column.Value{Wide: x}
	}
	return column.Value{Int: int64(x.Lo)}
}

// place locates a constant among the values of a type.
type place struct {
	value column.Value
	// side is 0 if the constant is value, and 1 or -1 if it is above or below
	// value with no other value of the type between them.
	side int
}

// locate places a constant that is not NULL in the type of x, which it returns
// without needless casts. It fails if x is what must be cast.
func (s *site) locate(x, constant *Expr) (*Expr, place, bool) {
	x = x.Uncast()
	t, kind := x.Type, constant.Type.Kind
	value := func(t column.Type) column.Value {
		v, err := Evaluate(s.cast(constant, t))
		if s.keep(nil, err); s.err != nil {
			return column.Value{}
		}
		return v.Value(0)
	}
	switch {
	case t.Kind == column.Null || t.Kind.IsNested() || kind.IsNested():
		return nil, place{}, false
	case t.Kind == column.JSON && kind.IsText():
		return s.cast(x, text), place{value: constant.Value.Value(0)}, true
	case t.Layout() == column.BytesLayout:
		return x, place{value: constant.Value.Value(0)}, kind == t.Kind || kind.IsText() || kind == column.Varbinary && t.Kind != column.JSON
	case t.Kind == column.Date:
		micros := value(timestamp).Int
		return x, place{column.Value{Int: floorDiv(micros, microsPerDay)}, int(bit(micros%microsPerDay != 0))}, true
	case t.Kind == column.DateTime:
		return x, place{value: value(timestamp)}, true
	case !isNumeric(kind) && !kind.IsText():
		return nil, place{}, false
	case t.Kind.IsFloat():
		return x, place{value: value(double)}, true
	case t.Kind == column.Boolean && kind.IsText():
		return x, place{value: value(t)}, true
	default:
		if constant = s.asNumber(constant); s.err != nil {
			return nil, place{}, false
		}
		return x, locateExact(t, constant.Value), true
	}
}

// locateExact places a number in an integer or decimal type.
func locateExact(t column.Type, number *column.Vector) place {
	low, high := t.ExactRange()
	var scaled column.Int128
	side := 0
	switch kind := number.Type.Kind; {
	case kind.IsFloat() && (math.IsNaN(number.Floats[0]) || math.IsInf(number.Floats[0], 1)):
		return place{exactValue(t, high), 1}
	case kind.IsFloat() && math.IsInf(number.Floats[0], -1):
		return place{exactValue(t, low), -1}
	case isWhole(kind) && t.Scale == 0:
		scaled = number.Exact(0)
	default:
		// A DOUBLE stands for the shortest decimal that prints it, so that 0.1e0 equals 0.10.
		ratio, _ := new(big.Rat).SetString(string(column.AppendText(nil, number, 0)))
		floor, rest := new(big.Int).DivMod(new(big.Int).Mul(ratio.Num(), column.Pow10(int(t.Scale)).Big()), ratio.Denom(), new(big.Int))
		var fits bool
		scaled, fits = column.Int128FromBig(floor)
		switch side = rest.Sign(); {
		case !fits && floor.Sign() > 0:
			return place{exactValue(t, high), 1}
		case !fits:
			return place{exactValue(t, low), -1}
		}
	}
	switch {
	case scaled.Compare(high) > 0:
		return place{exactValue(t, high), 1}
	case scaled.Compare(low) < 0:
		return place{exactValue(t, low), -1}
	default:
		return place{exactValue(t, scaled), side}
	}
}

func compareWithPlace(op string, x *Expr, at place) *Expr {
	switch {
	case at.side == 0:
		return compareWithValue(op, x, at.value)
	case op == "=":
		return oneOf(x, nil)
	case op == "<>":
		return Not(oneOf(x, nil))
	case op == "<=>":
		return Bool(false)
	case (op[0] == '<') == (at.side > 0):
		return compareWithValue(op[:1]+"=", x, at.value)
	default:
		return compareWithValue(op[:1], x, at.value)
	}
}

func compareWithValue(op string, x *Expr, value column.Value) *Expr {
	var p column.Predicate
	switch op {
	case "<", "<=":
		p.High = column.Bound{Value: value, Set: true, Open: op == "<"}
	case ">", ">=":
		p.Low = column.Bound{Value: value, Set: true, Open: op == ">"}
	default:
		p = column.OneOf(value)
		p.Negate = op == "<>"
	}
	m := implementation{test: &p, operands: 1, seesNulls: op == "<=>", cost: costOfTest(x.Type)}
	return m.call(op, boolean, x, Literal(boundType(x.Type), value))
}

// boundType returns the type of what a predicate on t compares with, which may be longer or finer than t.
func boundType(t column.Type) column.Type {
	switch {
	case t.Kind == column.DateTime:
		return timestamp
	case t.Kind.IsFloat():
		return double
	case t.Kind == column.Varbinary || t.Kind == column.JSON:
		return column.Of(t.Kind)
	case t.Layout() == column.BytesLayout:
		return text
	default:
		return t
	}
}

func costOfTest(t column.Type) int {
	if layout := t.Layout(); layout == column.IntLayout || layout == column.FloatLayout {
		return costOfArithmetic
	}
	return costOfCall
}

// oneOf returns x IN (values), for values of x's own type that are not NULL.
func oneOf(x *Expr, values []column.Value) *Expr {
	if len(values) == 1 {
		return compareWithValue("=", x, values[0])
	}
	args := []*Expr{x}
	for _, value := range values {
		args = append(args, Literal(boundType(x.Type), value))
	}
	m := implementation{test: new(column.OneOf(values...)), operands: 1, cost: 2 * costOfTest(x.Type)}
	return m.call("in", boolean, args...)
}

// bindIn tests the constants of the list as one predicate, and the rest one by one.
func bindIn(s *site) *Expr {
	x, bare := s.args[0], s.args[0]
	var values []column.Value
	var others []*Expr
	listed := false
	for _, item := range s.args[1:] {
		if item.Form == ConstantForm && !item.IsNull() && x.Form != ConstantForm {
			if uncast, at, ok := s.locate(x, item); ok {
				if bare, listed = uncast, true; at.side == 0 {
					values = append(values, at.value)
				}
				continue
			}
		}
		others = append(others, s.call("=", x, item))
	}
	if s.err != nil {
		return nil
	}
	if listed {
		others = append([]*Expr{oneOf(bare, values)}, others...)
	}
	return Or(others...)
}
