package column

import (
	"math"
	"slices"

	"github.com/doric-db/doric/column/simd"
)

func (c *Converter) numberConversion() func(src *Vector) *Vector {
	switch from, to := c.from.Kind, c.to.Kind; {
	case to == Boolean && c.Cast:
		return c.byRow(func(src *Vector, i int) error {
			c.out.AppendInt(int64(bit(src.Value(i).Compare(Value{}) != 0)))
			return nil
		})
	case from == Float && to == Double:
		return c.retyped
	case to.IsFloat():
		return c.toFloat
	case from.IsFloat() && to == Decimal:
		return c.floatToDecimal()
	case from.IsFloat():
		return c.floatToInteger
	case c.from.Layout() == IntLayout && c.to.Layout() == IntLayout && c.from.Scale <= c.to.Scale:
		return c.narrowConversion()
	default:
		return c.exactConversion()
	}
}

// narrowConversion widens or narrows, and adds fraction digits, within int64s.
func (c *Converter) narrowConversion() func(src *Vector) *Vector {
	factor := int64(Pow10(int(c.to.Scale - c.from.Scale)).Lo)
	least, greatest := c.to.ExactRange()
	low, high := int64(least.Lo)/factor, int64(greatest.Lo)/factor
	outside := func(x int64) bool { return x < low || x > high }
	least, greatest = c.from.ExactRange()
	if factor == 1 && !outside(int64(least.Lo)) && !outside(int64(greatest.Lo)) {
		return c.retyped
	}
	return func(src *Vector) *Vector {
		if slices.ContainsFunc(src.Ints, outside) {
			return mapRows(c, src, src.Ints, c.begin(src).Ints, func(x int64) (int64, error) {
				if outside(x) {
					return 0, ErrRange
				}
				return x * factor, nil
			})
		}
		if factor == 1 {
			return c.retyped(src)
		}
		dst := c.begin(src).Ints[:len(src.Ints)]
		for i, x := range src.Ints {
			dst[i] = x * factor
		}
		return c.out
	}
}

// exactConversion converts among booleans, integers and decimals of any width.
func (c *Converter) exactConversion() func(src *Vector) *Vector {
	low, high := c.to.ExactRange()
	from, to := int(c.from.Scale), int(c.to.Scale)
	rescale := func(x Int128) (Int128, error) {
		fits := true
		if c.to.Kind == Decimal {
			x, fits = x.Rescale(from, to)
		} else if from > 0 {
			var fraction Int128
			if x, fraction = x.QuoRem(Pow10(from)); fraction != (Int128{}) && !c.Cast {
				return x, errFraction
			}
		}
		if !fits || x.Compare(low) < 0 || x.Compare(high) > 0 {
			return x, ErrRange
		}
		return x, nil
	}
	var scratch []int64
	return func(src *Vector) *Vector {
		scratch = Sized(scratch, src.Len())
		if c.rescaleInt64s(src, scratch, rescale) {
			return c.out
		}
		if c.from.Layout() == WideLayout {
			return mapToExact(c, src, src.Wides, rescale)
		}
		return mapToExact(c, src, src.Ints, func(x int64) (Int128, error) { return rescale(Widen(x)) })
	}
}

// rescaleInt64s converts without leaving int64s, if the least and greatest value show that every one can be.
func (c *Converter) rescaleInt64s(src *Vector, values []int64, rescale func(Int128) (Int128, error)) bool {
	const safe = 1 << 62
	added := int(c.to.Scale) - int(c.from.Scale)
	if len(values) == 0 || max(added, -added) > MaxNarrowPrecision || added < 0 && c.to.Kind != Decimal ||
		copy(values, src.Ints) == 0 && !NarrowAll(values, src.Wides) {
		return false
	}
	least, greatest := simd.MinMaxInts(values)
	for _, x := range [2]int64{least, greatest} {
		scaled, err := rescale(Widen(x))
		if _, fits := scaled.Narrow(); err != nil || !fits || x < -safe || x > safe {
			return false
		}
	}
	if factor := int64(Pow10(max(added, -added)).Lo); added > 0 {
		for i := range values {
			values[i] *= factor
		}
	} else if added < 0 {
		for i, x := range values {
			values[i] = x + factor/2 + x>>63 // So that rounding down takes halves away from zero.
		}
		simd.NewDivisor(factor).Quotients(values, values)
	}
	if out := c.begin(src); copy(out.Ints, values) == 0 {
		WidenAll(out.Wides, values)
	}
	return true
}

// NarrowAll sets dst to the values of src, and reports whether they all fit.
func NarrowAll(dst []int64, src []Int128) bool {
	var excess int64
	for i, x := range src[:len(dst)] {
		dst[i], excess = int64(x.Lo), excess|(x.Hi^int64(x.Lo)>>63)
	}
	return excess == 0
}

// WidenAll sets dst to the values of src.
func WidenAll(dst []Int128, src []int64) {
	for i, x := range src[:len(dst)] {
		dst[i] = Widen(x)
	}
}

// floatToDecimal rounds a float's shortest text, so that 1.005 rounds as it does
// in a CSV file. That needs printing only where the value lies next to a half.
func (c *Converter) floatToDecimal() func(src *Vector) *Vector {
	factor, limit, doubt := math.Pow10(int(c.to.Scale)), min(math.Pow10(int(c.to.Precision)), 0x1p50), 0x1p-50
	if c.from.Kind == Float {
		doubt = 0x1p-22
	}
	return func(src *Vector) *Vector {
		return mapToExact(c, src, src.Floats, func(x float64) (Int128, error) {
			scaled := x * factor
			if nearest := math.RoundToEven(scaled); math.Abs(nearest) < limit && 0.5-math.Abs(scaled-nearest) > math.Abs(scaled)*doubt {
				return Widen(int64(nearest)), nil
			}
			c.text = appendFloat(c.text[:0], x, c.from.Kind)
			return parseExact(c.text, c.to)
		})
	}
}

// mapToExact is mapRows into either layout of exact numbers. f checks the range.
func mapToExact[S any](c *Converter, src *Vector, values []S, f func(S) (Int128, error)) *Vector {
	if c.to.Layout() == WideLayout {
		return mapRows(c, src, values, c.begin(src).Wides, f)
	}
	return mapRows(c, src, values, c.begin(src).Ints, func(x S) (int64, error) {
		wide, err := f(x)
		return int64(wide.Lo), err
	})
}

func (c *Converter) floatToInteger(src *Vector) *Vector {
	low, high := c.to.ExactRange()
	least, greatest, nan := simd.MinMaxFloats(src.Floats)
	if c.Cast && c.to.Layout() == IntLayout && !nan && least > low.Float(0) && greatest < high.Float(0) {
		dst := c.begin(src).Ints[:len(src.Floats)]
		for i, x := range src.Floats {
			dst[i] = int64(x)
		}
		return c.out
	}
	return mapToExact(c, src, src.Floats, func(x float64) (Int128, error) {
		whole := math.Trunc(x)
		var n Int128
		switch magnitude := math.Abs(whole); {
		case magnitude < 0x1p63:
			n = Widen(int64(whole))
		case magnitude < 0x1p127:
			n, _ = withSign(uint64(magnitude/0x1p64), uint64(math.Mod(magnitude, 0x1p64)), whole < 0)
		default:
			return n, ErrRange
		}
		if whole != x && !c.Cast {
			return n, errFraction
		}
		if n.Compare(low) < 0 || n.Compare(high) > 0 {
			return n, ErrRange
		}
		return n, nil
	})
}

func (c *Converter) toFloat(src *Vector) *Vector {
	dst, scale := c.begin(src).Floats, int(c.from.Scale)
	copy(dst, src.Floats)
	for i, x := range src.Wides {
		dst[i] = x.Float(scale)
	}
	divisor := math.Pow10(scale)
	for i, x := range src.Ints {
		if dst[i] = float64(x) / divisor; uint64(x+1<<53) > 1<<54 {
			dst[i] = Widen(x).Float(scale)
		}
	}
	if c.to.Kind == Double {
		return c.out
	}
	return mapRows(c, src, dst, dst, func(x float64) (float64, error) {
		single := float64(float32(x))
		if math.IsInf(single, 0) && !math.IsInf(x, 0) {
			return 0, ErrRange
		}
		return single, nil
	})
}
