package expr

import (
	"math"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

type rounding uint8

const (
	halfAway rounding = iota
	halfEven
	downward
	upward
	towardZero
)

func (r rounding) float(x float64) float64 {
	switch r {
	case halfAway:
		return math.Trunc(x + math.Copysign(0.49999999999999994, x)) // As math.Round, without a branch.
	case halfEven:
		return math.RoundToEven(x)
	case downward:
		return math.Floor(x)
	case upward:
		return math.Ceil(x)
	default:
		return math.Trunc(x)
	}
}

// step returns what to add to a quotient that was cut toward zero, given the
// remainder's sign and how twice its size compares with the divisor.
func (r rounding) step(sign, half int64, odd bool) int64 {
	switch r {
	case halfAway:
		return sign * bit(half >= 0)
	case halfEven:
		return sign * bit(half > 0 || half == 0 && odd)
	case downward:
		return min(sign, 0)
	case upward:
		return max(sign, 0)
	default:
		return 0
	}
}

func bindRounding(r rounding) binder {
	return func(s *site) *Expr {
		s.numbers()
		s.defaults(1, Int(0))
		t := s.args[0].Type
		if t.Kind.IsFloat() || s.args[1].Form != ConstantForm || s.args[1].IsNull() {
			s.coerce(double, bigint)
			return s.build(double, implementation{run: func(f *frame) { roundFloats(f, r) }, cost: 2 * costOfArithmetic})
		}
		if s.coerce(t, bigint); s.args[1].Form != ConstantForm || s.err != nil {
			return s.fail("the number of digits is out of range")
		}
		whole, scale := digits(t)
		kept := int(max(s.args[1].Value.Ints[0], int64(scale-column.MaxPrecision)))
		switch {
		case kept >= scale:
			return s.args[0]
		case t.Kind == column.Decimal:
			t = column.DecimalOf(min(max(whole, -kept)+1+max(kept, 0), column.MaxPrecision), max(kept, 0))
		default:
			t = column.Of(max(t.Kind, column.BigInt))
		}
		return s.build(t, implementation{run: roundExact(r, scale-kept, t, max(-kept, 0)), cost: 4 * costOfArithmetic})
	}
}

func roundFloats(f *frame, r rounding) {
	f.out.Resize(f.rows)
	out := f.out.Floats
	if least, greatest := simd.MinMaxInts(f.args[1].Ints); least|greatest == 0 && r == downward {
		for i, x := range f.args[0].Floats[:len(out)] {
			out[i] = math.Floor(x)
		}
		return
	}
	digits, factor := int64(0), 1.0
	for i, x := range f.args[0].Floats[:len(out)] {
		if wanted := f.args[1].Ints[i]; wanted != digits {
			digits, factor = wanted, math.Pow10(int(min(max(wanted, -max(wanted, -308)), 308)))
		}
		switch {
		case digits == 0:
			out[i] = r.float(x)
		case digits < 0:
			out[i] = r.float(x/factor) * factor
		case !(math.Abs(x*factor) < 1<<53) || r >= downward && math.RoundToEven(x*factor)/factor == x: // It has no more digits than that.
			out[i] = x
		default:
			out[i] = r.float(x*factor) / factor
		}
	}
}

// roundExact drops digits from unscaled numbers, and then appends zeros.
func roundExact(r rounding, dropped int, t column.Type, zeros int) kernel {
	divisor := column.Pow10(dropped)
	low, high := t.ExactRange()
	return func(f *frame) {
		in := f.args[0]
		if zeros == 0 && dropped <= column.MaxNarrowPrecision && roundInt64s(f, r, simd.NewDivisor(int64(divisor.Lo))) {
			return
		}
		f.exacts(func(i int) column.Int128 {
			quotient, rest := in.Exact(i).QuoRem(divisor)
			sign := int64(rest.Sign())
			if sign < 0 {
				rest = rest.Neg()
			}
			toNext, _ := divisor.Sub(rest)
			result, fits := quotient.AddInt(r.step(sign, int64(rest.Compare(toNext)), quotient.Lo&1 != 0)).Rescale(0, zeros)
			if !fits || result.Compare(low) < 0 || result.Compare(high) > 0 {
				f.overflow(i)
			}
			return result
		})
	}
}

// roundInt64s divides by a power of ten, unless a value is too large for that to be safe in an int64.
func roundInt64s(f *frame, r rounding, by simd.Divisor) bool {
	f.numbers = column.Sized(f.numbers, f.rows)
	values := f.numbers
	if copy(values, f.args[0].Ints) == 0 && !column.NarrowAll(values, f.args[0].Wides) {
		return false
	}
	switch least, greatest := simd.MinMaxInts(values); {
	case least < -1<<62 || greatest > 1<<62:
		return false
	case least >= 0 && r != halfEven:
		ahead := by.Value/2*bit(r == halfAway) + (by.Value-1)*bit(r == upward)
		for i := range values {
			values[i] += ahead
		}
		by.Quotients(values, values)
	default:
		for i, x := range values {
			quotient, rest := by.Divide(max(x, -x))
			sign := x>>63 | 1
			values[i] = quotient*sign + r.step(sign*bit(rest != 0), 2*rest-by.Value, quotient&1 != 0)
		}
	}
	f.out.Resize(f.rows)
	if copy(f.out.Ints, values) == 0 {
		column.WidenAll(f.out.Wides, values)
	}
	return true
}
