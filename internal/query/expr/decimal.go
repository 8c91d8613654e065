package expr

import (
	"math/big"
	"math/bits"

	"github.com/doric-db/doric/column"
)

// Doris's defaults for the settings of the same names.
const (
	divPrecisionIncrement = 4
	decimalOverflowScale  = 6
)

// exactResultType returns the type of x op y, where one is a DECIMAL or LARGEINT.
func exactResultType(op string, x, y column.Type) column.Type {
	const most = column.MaxPrecision
	xWhole, xScale := digits(x)
	yWhole, yScale := digits(y)
	whole, scale := max(xWhole, yWhole), max(xScale, yScale)
	clippedScale := most - whole
	switch {
	case op == "div" && xWhole+yScale <= column.MaxNarrowPrecision:
		return bigint
	case op == "div" || x.Kind != column.Decimal && y.Kind != column.Decimal:
		return largeint
	case op == "+" || op == "-":
		whole++
	case op == "*":
		whole, scale = xWhole+yWhole, xScale+yScale
		clippedScale = min(scale, max(most-whole, decimalOverflowScale))
	case op == "/":
		whole, scale = xWhole+yScale, xScale+divPrecisionIncrement
		clippedScale = min(xScale, decimalOverflowScale) + divPrecisionIncrement
		if whole+divPrecisionIncrement < most-decimalOverflowScale {
			clippedScale = most - whole
		}
	}
	if whole+scale > most {
		return column.DecimalOf(most, clippedScale)
	}
	return column.DecimalOf(whole+scale, scale)
}

func bindExactArithmetic(s *site) *Expr {
	op, x, y := s.name, s.args[0].Type, s.args[1].Type
	t := exactResultType(op, x, y)
	common, _ := CommonType(x, y)
	narrow := x.Layout() == column.IntLayout && y.Layout() == column.IntLayout
	m := implementation{run: exactKernel(op, int(x.Scale), int(y.Scale), t)}
	switch sums := op == "+" || op == "-"; {
	case sums && t.Layout() == column.IntLayout:
		s.coerce(t)
		m.run = intKernel(op, s.args[1])
	case (op == "div" || op == "%") && common.Layout() == column.IntLayout && t.Layout() == column.IntLayout:
		s.coerce(common)
		m.run = intKernel(op, s.args[1])
	case op == "*" && t.Layout() == column.IntLayout:
		m.run = intKernel(op, s.args[1])
	case op == "*" && narrow:
		m.run, m.unrounded = multiplyIntsToWide, true
	case op == "*" && t.Scale == x.Scale+y.Scale, sums && t.Scale == common.Scale:
		m.unrounded = true
	case op == "/":
		m.run, m.cost = withSmallQuotients(m.run, int(t.Scale+y.Scale)-int(x.Scale)), costOfCall
	default:
		m.cost = costOfCall
	}
	return s.build(t, m)
}

// multiplyIntsToWide cannot overflow: a product of two int64s has 38 digits at most.
func multiplyIntsToWide(f *frame) {
	f.out.Resize(f.rows)
	out := f.out.Wides
	for i, x := range f.args[0].Ints[:len(out)] {
		y := f.args[1].Ints[i]
		hi, lo := bits.Mul64(uint64(x), uint64(y))
		out[i] = column.Int128{Lo: lo, Hi: int64(hi) - x>>63&y - y>>63&x}
	}
}

// withSmallQuotients divides in int64s while each dividend, with so many zeros after it, fits one.
func withSmallQuotients(general kernel, zeros int) kernel {
	if zeros < 0 || zeros >= column.MaxNarrowPrecision {
		return general
	}
	factor := int64(column.Pow10(zeros).Lo)
	most := 1 << 61 / factor
	return func(f *frame) {
		f.out.Resize(f.rows)
		for i := range f.rows {
			x, xFits := f.args[0].Exact(i).Narrow()
			y, yFits := f.args[1].Exact(i).Narrow()
			if !xFits || !yFits || x > most || x < -most {
				general(f)
				return
			}
			if y == 0 {
				f.setNull(i)
				continue
			}
			twice := 2 * x * factor / y
			if quotient := (twice + twice>>63 + bit(twice >= 0)) / 2; len(f.out.Ints) > 0 {
				f.out.Ints[i] = quotient
			} else {
				f.out.Wides[i] = column.Widen(quotient)
			}
		}
	}
}

// exactKernel computes in 128 bits, and in as many as it takes for a row that overflows those on the way.
func exactKernel(op string, xScale, yScale int, t column.Type) kernel {
	scale, common := int(t.Scale), max(xScale, yScale)
	low, high := t.ExactRange()
	divides := op == "/" || op == "div" || op == "%"
	aligned := func(op func(x, y column.Int128) (column.Int128, bool), resultScale int) func(x, y column.Int128) (column.Int128, int, bool) {
		return func(x, y column.Int128) (column.Int128, int, bool) {
			x, xFits := x.Rescale(xScale, common)
			y, yFits := y.Rescale(yScale, common)
			if !xFits || !yFits {
				return x, 0, false
			}
			result, fits := op(x, y)
			return result, resultScale, fits
		}
	}
	var compute func(x, y column.Int128) (result column.Int128, scale int, fits bool)
	switch op {
	case "+":
		compute = aligned(column.Int128.Add, common)
	case "-":
		compute = aligned(column.Int128.Sub, common)
	case "%":
		compute = aligned(func(x, y column.Int128) (column.Int128, bool) { _, rest := x.QuoRem(y); return rest, true }, common)
	case "div":
		compute = aligned(func(x, y column.Int128) (column.Int128, bool) { q, _ := x.QuoRem(y); return q, x != column.MinInt128 }, 0)
	case "*":
		compute = func(x, y column.Int128) (column.Int128, int, bool) {
			product, fits := x.Mul(y)
			return product, xScale + yScale, fits
		}
	default:
		compute = func(x, y column.Int128) (column.Int128, int, bool) {
			x, fits := x.Rescale(xScale, scale+yScale)
			return x.QuoRound(y), scale, fits && xScale <= scale+yScale && x != column.MinInt128
		}
	}
	return func(f *frame) {
		f.exacts(func(i int) column.Int128 {
			x, y := f.args[0].Exact(i), f.args[1].Exact(i)
			if divides && y == (column.Int128{}) {
				f.setNull(i)
				return y
			}
			result, resultScale, fits := compute(x, y)
			if fits {
				result, fits = result.Rescale(resultScale, scale)
			}
			if !fits {
				result, fits = computeUnbounded(op, ratio(x, xScale), ratio(y, yScale), scale)
			}
			if !fits || result.Compare(high) > 0 || result.Compare(low) < 0 {
				f.overflow(i)
			}
			return result
		})
	}
}

func ratio(unscaled column.Int128, scale int) *big.Rat {
	return new(big.Rat).SetFrac(unscaled.Big(), column.Pow10(scale).Big())
}

func computeUnbounded(op string, x, y *big.Rat, scale int) (column.Int128, bool) {
	result := new(big.Rat)
	switch op {
	case "+":
		result.Add(x, y)
	case "-":
		result.Sub(x, y)
	case "*":
		result.Mul(x, y)
	case "/":
		result.Quo(x, y)
	default:
		result.Quo(x, y)
		if result.SetInt(new(big.Int).Quo(result.Num(), result.Denom())); op == "%" {
			result.Sub(x, result.Mul(result, y))
		}
	}
	result.Mul(result, ratio(column.Pow10(scale), 0))
	result.Add(result, big.NewRat(int64(result.Sign()), 2))
	return column.Int128FromBig(new(big.Int).Quo(result.Num(), result.Denom()))
}
