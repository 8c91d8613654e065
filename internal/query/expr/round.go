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
		return math.Round(x)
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
		case !(math.Abs(x*factor) < 1<<53) || math.Round(x*factor)/factor == x: // It has no more digits than that.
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
		if zeros == 0 && len(in.Ints) > 0 && t.Layout() == column.IntLayout {
			f.out.Resize(f.rows)
			by := simd.NewDivisor(int64(divisor.Lo))
			if least, _ := simd.MinMaxInts(in.Ints); least >= 0 && r != halfEven {
				out, ahead := f.out.Ints[:len(in.Ints)], by.Value/2*bit(r == halfAway)+(by.Value-1)*bit(r == upward)
				for i, x := range in.Ints {
					out[i] = x + ahead
				}
				by.Quotients(out, out)
				return
			}
			for i, x := range in.Ints {
				quotient, rest := by.Divide(max(x, -x))
				sign := x>>63 | 1
				f.out.Ints[i] = quotient*sign + r.step(sign*bit(rest != 0), 2*rest-by.Value, quotient&1 != 0)
			}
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
