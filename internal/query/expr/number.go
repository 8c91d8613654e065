package expr

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"strconv"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

func numberFunctions() []function {
	constant := func(x float64) binder { return func(*site) *Expr { return Literal(double, column.Value{Float: x}) } }
	scaled := func(factor float64) binder { return ofDouble(func(x float64) float64 { return x * factor }) }
	return []function{
		{"abs", "x", "The absolute value.", bindAbs},
		{"sign", "x", "-1, 0 or 1.", func(s *site) *Expr {
			s.numbers()
			return s.cast(s.call("-", s.call(">", s.args[0], Int(0)), s.call("<", s.args[0], Int(0))), column.Of(column.TinyInt))
		}},
		{"round dround", "x[, digits]", "Rounds, halves away from zero. Negative `digits` round to tens, hundreds and so on.", bindRounding(halfAway)},
		{"round_bankers", "x[, digits]", "Rounds, halves to even.", bindRounding(halfEven)},
		{"floor dfloor", "x[, digits]", "Rounds down.", bindRounding(downward)},
		{"ceil ceiling dceil", "x[, digits]", "Rounds up.", bindRounding(upward)},
		{"truncate", "x[, digits]", "Rounds toward zero.", bindRounding(towardZero)},
		{"pmod", "a, b", "The remainder with the sign of `b`.", func(s *site) *Expr {
			return s.call("%", s.call("+", s.call("%", s.args...), s.args[1]), s.args[1])
		}},
		{"sqrt dsqrt", "x", "The square root; NULL if `x` is negative.", ofPositive(simd.Roots, 0)},
		{"cbrt", "x", "The cube root.", ofDouble(math.Cbrt)},
		{"pow power dpow fpow", "x, y", "`x` to the power `y`.", func(s *site) *Expr {
			if s.coerce(double); s.args[1].Equal(constant(2)(s)) {
				return s.build(double, implementation{operands: 1, run: func(f *frame) { mapFloats(f, func(x float64) float64 { return x * x }) }})
			}
			return ofDoubles(math.Pow)(s)
		}},
		{"exp dexp", "x", "e to the power `x`.", ofDouble(math.Exp)},
		{"ln dlog1", "x", "The natural logarithm; NULL unless `x` is positive.", ofPositive(simd.Logs, math.SmallestNonzeroFloat64)},
		{"log", "x[, y]", "`ln(x)`, or the logarithm of `y` to base `x`.", func(s *site) *Expr {
			if len(s.args) == 1 {
				return s.call("ln", s.args...)
			}
			return s.call("/", s.call("log2", s.args[1]), s.call("log2", s.args[0]))
		}},
		{"log2", "x", "The logarithm to base 2.", logarithm(2)},
		{"log10 dlog10", "x", "The logarithm to base 10.", logarithm(10)},
		{"sin", "x", "The sine.", ofDouble(math.Sin)},
		{"cos", "x", "The cosine.", ofDouble(math.Cos)},
		{"tan", "x", "The tangent.", ofDouble(math.Tan)},
		{"cot", "x", "The cotangent.", func(s *site) *Expr { return s.call("/", Int(1), s.call("tan", s.args...)) }},
		{"asin", "x", "The inverse sine; NULL outside -1 to 1.", ofDouble(math.Asin)},
		{"acos", "x", "The inverse cosine; NULL outside -1 to 1.", ofDouble(math.Acos)},
		{"atan", "x", "The inverse tangent.", ofDouble(math.Atan)},
		{"atan2", "y, x", "The angle of a point.", ofDoubles(math.Atan2)},
		{"sinh", "x", "The hyperbolic sine.", ofDouble(math.Sinh)},
		{"cosh", "x", "The hyperbolic cosine.", ofDouble(math.Cosh)},
		{"tanh", "x", "The hyperbolic tangent.", ofDouble(math.Tanh)},
		{"degrees", "x", "Radians as degrees.", scaled(180 / math.Pi)},
		{"radians", "x", "Degrees as radians.", scaled(math.Pi / 180)},
		{"pi", "", "π.", constant(math.Pi)},
		{"e", "", "e.", constant(math.E)},
		{"isnan", "x", "Whether `x` is NaN.", func(s *site) *Expr {
			return s.call("=", s.cast(s.args[0], double), constant(math.NaN())(s))
		}},
		{"isinf", "x", "Whether `x` is infinite.", func(s *site) *Expr {
			return s.call("=", s.call("abs", s.cast(s.args[0], double)), constant(math.Inf(1))(s))
		}},
		{"rand random", "", "A random DOUBLE from 0 up to 1, for each row.", func(s *site) *Expr {
			return s.build(double, implementation{volatile: true, run: func(f *frame) {
				f.out.Resize(f.rows)
				eachRow(f, f.out.Floats, func(int) float64 { return rand.Float64() })
			}})
		}},
		{"format format_round", "x, digits", "Text with so many fraction digits, and commas between thousands.", bindFormat},
		{"money_format", "x", "`format(x, 2)`.", func(s *site) *Expr { return s.call("format", s.args[0], Int(2)) }},
		{"bit_count", "n", "The number of ones among 64 bits.", fixed(integer, func(f *frame) {
			f.ints(func(i int) int64 { return int64(bits.OnesCount64(uint64(f.args[0].Ints[i]))) })
		}, bigint)},
		{"width_bucket", "x, low, high, n", "Which of `n` equal buckets holds `x`: 0 below `low`, `n + 1` from `high` on.", func(s *site) *Expr {
			s.coerce(double, double, double, bigint)
			x, low, high, n := s.args[0], s.args[1], s.args[2], s.args[3]
			bucket := s.call("floor", s.call("/", s.call("*", s.call("-", x, low), n), s.call("-", high, low)))
			return s.call("+", s.cast(s.call("least", s.call("greatest", bucket, Int(-1)), n), bigint), Int(1))
		}},
	}
}

// mapFloats gives NULL where a number has no result.
func mapFloats(f *frame, op func(float64) float64) {
	f.out.Resize(f.rows)
	out := f.out.Floats
	for i, x := range f.args[0].Floats[:len(out)] {
		if out[i] = op(x); math.IsNaN(out[i]) && !math.IsNaN(x) {
			f.setNull(i)
		}
	}
}

// ofPositive makes the kernel of a function that has no result for a number below the least.
func ofPositive(compute func(dst, src []float64), least float64) binder {
	return fixed(double, func(f *frame) {
		f.out.Resize(f.rows)
		in := f.args[0].Floats
		compute(f.out.Floats, in)
		if lowest, _, _ := simd.MinMaxFloats(in); lowest >= least {
			return
		}
		for i, x := range in {
			if x < least {
				f.setNull(i)
			}
		}
	}, double)
}

func ofDouble(op func(float64) float64) binder {
	return fixed(double, func(f *frame) { mapFloats(f, op) }, double)
}

func ofDoubles(op func(x, y float64) float64) binder {
	return fixed(double, func(f *frame) {
		f.out.Resize(f.rows)
		eachRow(f, f.out.Floats, func(i int) float64 { return op(f.args[0].Floats[i], f.args[1].Floats[i]) })
	}, double)
}

// logarithm is exact for the powers of its base.
func logarithm(base float64) binder {
	factor := 1 / math.Log(base)
	return ofPositive(func(dst, src []float64) {
		simd.Logs(dst, src)
		for i := range dst {
			dst[i] *= factor
			if whole := math.RoundToEven(dst[i]); math.Abs(dst[i]-whole) < 1e-12 && math.Pow(base, whole) == src[i] {
				dst[i] = whole
			}
		}
	}, math.SmallestNonzeroFloat64)
}

func bindAbs(s *site) *Expr {
	s.numbers()
	t := s.args[0].Type
	switch {
	case t.Kind.IsFloat():
		return s.build(t, implementation{run: func(f *frame) { mapFloats(f, math.Abs) }})
	case t.Kind < column.BigInt:
		t = column.Of(max(t.Kind, column.TinyInt) + 1)
	}
	return s.build(t, implementation{run: func(f *frame) {
		f.out.Resize(f.rows)
		for i, x := range f.args[0].Ints {
			if f.out.Ints[i] = max(x, -x); x == math.MinInt64 {
				f.overflow(i)
			}
		}
		for i, x := range f.args[0].Wides {
			if x.Hi < 0 {
				x = x.Neg()
			}
			if f.out.Wides[i] = x; x.Hi < 0 {
				f.overflow(i)
			}
		}
	}})
}

func bindFormat(s *site) *Expr {
	scale, err := strconv.Atoi(s.constantText(1))
	if err != nil || scale < 0 || scale > column.MaxNarrowPrecision {
		return s.fail("the number of digits must be 0 to %d", column.MaxNarrowPrecision)
	}
	s.args = []*Expr{s.cast(s.args[0], column.DecimalOf(column.MaxPrecision, scale))}
	return fixed(text, eachText(func(dst, number []byte) []byte {
		whole := len(number) - scale - min(scale, 1)
		for i, c := range number {
			if i > 0 && i < whole && (whole-i)%3 == 0 && number[i-1] != '-' {
				dst = append(dst, ',')
			}
			dst = append(dst, c)
		}
		return dst
	}), text)(s)
}
