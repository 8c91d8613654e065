package expr

import (
	"math"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

func operators() []function {
	return []function{
		{"+ add", "a, b", "Sum. Adding an integer to a date adds days.", bindArithmetic},
		{"- subtract", "a, b", "Difference.", bindArithmetic},
		{"* multiply", "a, b", "Product.", bindArithmetic},
		{"/ divide", "a, b", "Quotient: a DOUBLE for integers. NULL if `b` is 0.", bindArithmetic},
		{"div int_divide", "a, b", "Quotient as an integer, cut toward zero. NULL if `b` is 0.", bindArithmetic},
		{"% mod fmod", "a, b", "Remainder, with the sign of `a`. NULL if `b` is 0.", bindArithmetic},
		{"negative", "x", "`-x`.", bindNegative},
		{"& bitand", "a, b", "Bitwise and.", bitwise(func(x, y int64) int64 { return x & y })},
		{"| bitor", "a, b", "Bitwise or.", bitwise(func(x, y int64) int64 { return x | y })},
		{"^ bitxor", "a, b", "Bitwise exclusive or.", bitwise(func(x, y int64) int64 { return x ^ y })},
		{"bitnot ~", "x", "Bitwise complement.", func(s *site) *Expr { return s.call("^", s.args[0], Int(-1)) }},
		{"<< bit_shift_left", "a, n", "Shifts 64 bits left.", bitwise(func(x, n int64) int64 { return x << uint64(n) })},
		{">> bit_shift_right", "a, n", "Shifts 64 bits right, bringing in zeros.", bitwise(func(x, n int64) int64 { return int64(uint64(x) >> uint64(n)) })},
		{"=", "a, b", "Equal.", bindComparison},
		{"<> !=", "a, b", "Not equal.", bindComparison},
		{"<", "a, b", "Less.", bindComparison},
		{"<=", "a, b", "Less or equal.", bindComparison},
		{">", "a, b", "Greater.", bindComparison},
		{">=", "a, b", "Greater or equal.", bindComparison},
		{"<=>", "a, b", "Equal, or both NULL. Never NULL.", bindComparison},
		{"in", "x, a, ...", "`x IN (a, ...)`: NULL, not false, if `x` or any item is NULL and none is equal.", bindIn},
		{"and", "a, ...", "True if all are; false if any is false; else NULL.", bindLogic(And)},
		{"or", "a, ...", "True if any is; false if all are false; else NULL.", bindLogic(Or)},
		{"not", "a", "Negation.", bindLogic(func(args ...*Expr) *Expr { return Not(args[0]) })},
		{"xor", "a, b", "True if exactly one is.", func(s *site) *Expr {
			s.conditions(s.every(0, 1)...)
			return s.call("<>", s.args...)
		}},
	}
}

// numbers casts the arguments that are text to DOUBLE, and refuses the others that are not numbers.
func (s *site) numbers() {
	for i, arg := range s.args {
		switch kind := arg.Type.Kind; {
		case kind.IsText() || kind == column.JSON:
			s.args[i] = s.cast(arg, double)
		case !isNumeric(kind):
			s.args[i] = s.fail("%s is %s, not a number", arg, arg.Type)
		}
	}
}

func bindArithmetic(s *site) *Expr {
	if x, y := s.args[0], s.args[1]; x.Type.Kind.IsTime() && isWhole(y.Type.Kind) && (s.name == "+" || s.name == "-") {
		return s.call(map[string]string{"+": "days_add", "-": "days_sub"}[s.name], x, y)
	}
	s.numbers()
	x, y := s.args[0].Type.Kind, s.args[1].Type.Kind
	switch widest := max(x, y, column.TinyInt); {
	case s.name == "div" && (x.IsFloat() || y.IsFloat()):
		return s.cast(s.call("truncate", s.call("/", s.args...)), bigint)
	case x.IsFloat() || y.IsFloat() || s.name == "/" && widest != column.Decimal:
		s.coerce(double)
		return s.build(double, implementation{run: floatKernel(s.name)})
	case widest >= column.LargeInt:
		return bindExactArithmetic(s)
	default:
		if s.name != "%" {
			widest = min(widest+1, column.BigInt)
		}
		return s.build(column.Of(widest), implementation{run: intKernel(s.name, s.args[1])})
	}
}

func bindNegative(s *site) *Expr {
	s.numbers()
	switch x := s.args[0]; {
	case x.Type.Kind.IsFloat():
		return s.call("*", x, Int(-1))
	case x.Type.Kind == column.Decimal:
		return s.build(x.Type, implementation{run: func(f *frame) {
			f.exacts(func(i int) column.Int128 { return f.args[0].Exact(i).Neg() })
		}})
	default:
		return s.call("-", Int(0), x)
	}
}

func bitwise(op func(x, y int64) int64) binder {
	return fixed(bigint, func(f *frame) {
		x, y, out := intOperands(f)
		for i := range out {
			out[i] = op(x[i], y[i])
		}
	}, bigint)
}

func intOperands(f *frame) (x, y, out []int64) {
	f.out.Resize(f.rows)
	out = f.out.Ints
	return f.args[0].Ints[:len(out)], f.args[1].Ints[:len(out)], out
}

func intKernel(op string, y *Expr) kernel {
	if (op == "div" || op == "%") && y.Form == ConstantForm && !y.IsNull() && y.Value.Ints[0] > 0 {
		return divideByConstant(simd.NewDivisor(y.Value.Ints[0]), op == "%")
	}
	switch op {
	case "+":
		return checked(simd.AddInts, column.Int128.Add)
	case "-":
		return checked(simd.SubtractInts, column.Int128.Sub)
	case "*":
		return checked(simd.MultiplyInts, column.Int128.Mul)
	case "div":
		return divideInts
	default:
		return remainderInts
	}
}

// checked looks for the row that overflowed only if the kernel suspects one.
func checked(compute func(dst, x, y []int64) bool, exact func(x, y column.Int128) (column.Int128, bool)) kernel {
	return func(f *frame) {
		x, y, out := intOperands(f)
		if !compute(out, x, y) {
			return
		}
		for i, got := range out {
			if want, _ := exact(column.Widen(x[i]), column.Widen(y[i])); want != column.Widen(got) {
				f.overflow(i)
			}
		}
	}
}

// divideByConstant rounds down, and then mends the negative rows, which SQL cuts toward zero.
func divideByConstant(by simd.Divisor, wantRest bool) kernel {
	return func(f *frame) {
		x, _, out := intOperands(f)
		if wantRest {
			by.Remainders(out, x)
		} else {
			by.Quotients(out, x)
		}
		if least, _ := simd.MinMaxInts(x); least >= 0 {
			return
		}
		for i := range out {
			if wantRest {
				out[i] -= by.Value * bit(x[i] < 0 && out[i] != 0)
			} else {
				out[i] += bit(x[i] < 0 && out[i]*by.Value != x[i])
			}
		}
	}
}

func divideInts(f *frame) {
	x, y, out := intOperands(f)
	for i := range out {
		switch {
		case y[i] == 0:
			f.setNull(i)
		case y[i] == -1 && x[i] == math.MinInt64:
			f.overflow(i)
		default:
			out[i] = x[i] / y[i]
		}
	}
}

func remainderInts(f *frame) {
	x, y, out := intOperands(f)
	for i := range out {
		if y[i] == 0 {
			f.setNull(i)
		} else {
			out[i] = x[i] % y[i]
		}
	}
}

func floatKernel(op string) kernel {
	return func(f *frame) {
		f.out.Resize(f.rows)
		out := f.out.Floats
		x, y := f.args[0].Floats[:len(out)], f.args[1].Floats[:len(out)]
		switch op {
		case "+":
			for i := range out {
				out[i] = x[i] + y[i]
			}
		case "-":
			for i := range out {
				out[i] = x[i] - y[i]
			}
		case "*":
			for i := range out {
				out[i] = x[i] * y[i]
			}
		case "/":
			for i := range out {
				if out[i] = x[i] / y[i]; y[i] == 0 {
					f.setNull(i)
				}
			}
		default:
			for i := range out {
				if out[i] = math.Mod(x[i], y[i]); y[i] == 0 {
					f.setNull(i)
				}
			}
		}
	}
}
