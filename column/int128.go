package column

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// Int128 is a two's-complement integer, laid out as Arrow's decimal128 is.
type Int128 struct {
	Lo uint64
	Hi int64
}

// The ends of LARGEINT.
var (
	MaxInt128 = Int128{math.MaxUint64, math.MaxInt64}
	MinInt128 = Int128{0, math.MinInt64}
)

var powersOfTen = func() (p [MaxPrecision + 1]Int128) {
	p[0] = Widen(1)
	for i := 1; i < len(p); i++ {
		p[i], _ = p[i-1].Mul(Widen(10))
	}
	return p
}()

// Pow10 returns 10 to the power n, for n from 0 to MaxPrecision.
func Pow10(n int) Int128 { return powersOfTen[n] }

// Widen returns x as an Int128.
func Widen(x int64) Int128 { return Int128{uint64(x), x >> 63} }

// Narrow returns x as an int64, and whether it fits.
func (x Int128) Narrow() (int64, bool) { return int64(x.Lo), x.Hi == int64(x.Lo)>>63 }

// Compare returns -1, 0 or 1 as x is less than, equal to or greater than y.
func (x Int128) Compare(y Int128) int {
	if x.Hi != y.Hi {
		return cmp.Compare(x.Hi, y.Hi)
	}
	return cmp.Compare(x.Lo, y.Lo)
}

// Sign returns -1, 0 or 1.
func (x Int128) Sign() int { return x.Compare(Int128{}) }

// Add returns x + y, and whether that fits.
func (x Int128) Add(y Int128) (Int128, bool) {
	lo, carry := bits.Add64(x.Lo, y.Lo, 0)
	hi := x.Hi + y.Hi + int64(carry)
	return Int128{lo, hi}, (x.Hi^hi)&(y.Hi^hi) >= 0
}

// AddInt returns x + y. A sum of fewer than 2^64 int64s cannot overflow.
func (x Int128) AddInt(y int64) Int128 {
	lo, carry := bits.Add64(x.Lo, uint64(y), 0)
	return Int128{lo, x.Hi + y>>63 + int64(carry)}
}

// Sub returns x - y, and whether that fits.
func (x Int128) Sub(y Int128) (Int128, bool) {
	lo, borrow := bits.Sub64(x.Lo, y.Lo, 0)
	hi := x.Hi - y.Hi - int64(borrow)
	return Int128{lo, hi}, (x.Hi^y.Hi)&(x.Hi^hi) >= 0
}

// Neg returns -x. MinInt128 is its own negation.
func (x Int128) Neg() Int128 {
	negated, _ := Int128{}.Sub(x)
	return negated
}

// magnitude returns the absolute value as an unsigned number.
func (x Int128) magnitude() (hi, lo uint64) {
	if x.Hi < 0 {
		x = x.Neg()
	}
	return uint64(x.Hi), x.Lo
}

// withSign is the reverse of magnitude, and reports whether the result fits.
func withSign(hi, lo uint64, negative bool) (Int128, bool) {
	x := Int128{lo, int64(hi)}
	if negative {
		return x.Neg(), x.Hi >= 0 || x == MinInt128
	}
	return x, x.Hi >= 0
}

// Mul returns x * y, and whether that fits.
func (x Int128) Mul(y Int128) (Int128, bool) {
	xHi, xLo := x.magnitude()
	yHi, yLo := y.magnitude()
	if yHi != 0 {
		xHi, xLo, yHi, yLo = yHi, yLo, xHi, xLo
	}
	hi, lo := bits.Mul64(xLo, yLo)
	spill, cross := bits.Mul64(xHi, yLo)
	hi, carry := bits.Add64(hi, cross, 0)
	product, fits := withSign(hi, lo, x.Hi^y.Hi < 0)
	return product, fits && yHi|spill|carry == 0
}

// QuoRem returns x / y truncated toward zero, and the remainder with x's sign.
// y must not be zero. MinInt128 / -1 wraps.
func (x Int128) QuoRem(y Int128) (quotient, remainder Int128) {
	xHi, xLo := x.magnitude()
	yHi, yLo := y.magnitude()
	if yHi != 0 {
		q, r := new(big.Int).QuoRem(x.Big(), y.Big(), new(big.Int))
		quotient, _ = Int128FromBig(q)
		remainder, _ = Int128FromBig(r)
		return quotient, remainder
	}
	lo, rest := bits.Div64(xHi%yLo, xLo, yLo)
	quotient, _ = withSign(xHi/yLo, lo, x.Hi^y.Hi < 0)
	remainder, _ = withSign(0, rest, x.Hi < 0)
	return quotient, remainder
}

// QuoRound returns x / y with halves rounded away from zero. y must not be zero.
func (x Int128) QuoRound(y Int128) Int128 {
	quotient, remainder := x.QuoRem(y)
	rHi, rLo := remainder.magnitude()
	yHi, yLo := y.magnitude()
	if hi, lo := rHi<<1|rLo>>63, rLo<<1; hi < yHi || hi == yHi && lo < yLo {
		return quotient
	}
	return quotient.AddInt((x.Hi^y.Hi)>>63 | 1)
}

// Rescale changes the fraction digits of an unscaled decimal, rounding halves
// away from zero, and reports whether the result fits an Int128.
func (x Int128) Rescale(from, to int) (Int128, bool) {
	switch {
	case from == to || x == Int128{}:
		return x, true
	case to-from > MaxPrecision:
		return Int128{}, false
	case to > from:
		return x.Mul(Pow10(to - from))
	case from-to > MaxPrecision:
		return Int128{}, true
	default:
		return x.QuoRound(Pow10(from - to)), true
	}
}

// FitsDigits reports whether x has at most n decimal digits.
func (x Int128) FitsDigits(n int) bool {
	hi, lo := x.magnitude()
	limit := Pow10(n)
	return hi < uint64(limit.Hi) || hi == uint64(limit.Hi) && lo < limit.Lo
}

// Float returns the float nearest to x divided by 10 to the power scale.
func (x Int128) Float(scale int) float64 {
	// One division of two exact floats rounds correctly.
	if n, fits := x.Narrow(); fits && (scale == 0 || n > -1<<53 && n < 1<<53 && scale <= maxExactPow10) {
		return float64(n) / math.Pow10(scale)
	}
	var buffer [48]byte
	f, _ := strconv.ParseFloat(string(AppendDecimal(buffer[:0], x, scale)), 64)
	return f
}

// maxExactPow10 is the greatest power of ten that a float64 holds exactly.
const maxExactPow10 = 22

// Big returns x as a big.Int.
func (x Int128) Big() *big.Int {
	b := big.NewInt(x.Hi)
	return b.Lsh(b, 64).Add(b, new(big.Int).SetUint64(x.Lo))
}

// Int128FromBig returns b as an Int128, and whether it fits.
func Int128FromBig(b *big.Int) (Int128, bool) {
	size := new(big.Int).Abs(b)
	lo := size.Uint64()
	x, fits := withSign(size.Rsh(size, 64).Uint64(), lo, b.Sign() < 0)
	return x, fits && b.BitLen() <= 128
}

func (x Int128) String() string { return string(AppendDecimal(nil, x, 0)) }

// AppendDecimal prints the unscaled decimal x with scale fraction digits.
func AppendDecimal(dst []byte, x Int128, scale int) []byte {
	if x.Hi < 0 {
		dst = append(dst, '-')
	}
	hi, lo := x.magnitude()
	if hi == 0 && scale < 8 { // The fraction fits one word.
		unit := Pow10(scale).Lo
		if dst = appendUint(dst, lo/unit); scale == 0 {
			return dst
		}
		return binary.LittleEndian.AppendUint64(dst, (eightDigits(lo%unit)+zeroDigits)>>(8*(8-scale))<<8|'.')[:len(dst)+1+scale]
	}
	var buffer [MaxPrecision + 4]byte
	at := len(buffer)
	for digits := 0; hi|lo != 0 || digits <= scale; digits++ {
		if digits == scale && scale > 0 {
			at--
			buffer[at] = '.'
		}
		digit := lo % 10
		if hi == 0 {
			lo /= 10
		} else {
			lo, digit = bits.Div64(hi%10, lo, 10)
			hi /= 10
		}
		at--
		buffer[at] = '0' + byte(digit)
	}
	return append(dst, buffer[at:]...)
}
