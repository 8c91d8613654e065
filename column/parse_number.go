package column

import (
	"bytes"
	"errors"
	"math"
	"math/bits"
	"strconv"
	"unsafe"

	"github.com/doric-db/doric/column/simd"
)

// Why a value did not convert. A Failure wraps one with the value and the type.
var (
	ErrSyntax   = errors.New("not a valid value")
	ErrRange    = errors.New("out of range")
	ErrTooLong  = errors.New("too long")
	errFraction = errors.New("it has a fraction")
)

// ExactRange returns the least and greatest unscaled values of BOOLEAN, an integer or a DECIMAL.
func (t Type) ExactRange() (low, high Int128) {
	switch t.Kind {
	case Boolean:
		return Int128{}, Widen(1)
	case Decimal:
		high = Pow10(int(t.Precision)).AddInt(-1)
		return high.Neg(), high
	case LargeInt:
		return MinInt128, MaxInt128
	default:
		high := int64(1)<<(8<<(t.Kind-TinyInt)-1) - 1
		return Widen(-high - 1), Widen(high)
	}
}

// narrow makes the unscaled values of an integer or decimal type of IntLayout from plain numbers.
type narrow struct {
	scale int
	high  int64
}

func narrowOf(t *Type) narrow {
	_, high := t.ExactRange()
	return narrow{int(t.Scale), int64(high.Lo)}
}

// value reports false for a number that needs parseExact: to round it, or to refuse it.
func (n narrow) value(digits int64, form simd.Form) (int64, bool) {
	missing := n.scale - int(form&^simd.FormNegative)
	if missing < 0 {
		return 0, false
	}
	carry, x := bits.Mul64(uint64(digits), powersOfFive[missing]<<missing)
	sign := -int64(form / simd.FormNegative)
	return (int64(x) ^ sign) - sign, carry == 0 && x <= uint64(n.high)
}

// powersOfFive covers every fraction of a plain number.
var powersOfFive = func() (powers [simd.MaxPlainBytes]uint64) {
	for i, x := 0, uint64(1); i < len(powers); i, x = i+1, 5*x {
		powers[i] = x
	}
	return powers
}()

// plainFloat returns a plain number, correctly rounded to a FLOAT or DOUBLE.
func plainFloat(digits int64, form simd.Form, kind Kind) float64 {
	fraction := int(form & simd.FormFraction)
	five := powersOfFive[fraction]
	var x float64
	// One division of two exact floats rounds correctly. Longer fractions could often take this
	// way too, but a column of them would then choose unpredictably.
	if fraction < 12 && digits < 1<<53 && kind == Double || digits == 0 {
		x = float64(digits) / float64(int64(five)) * math.Float64frombits(uint64(1023-fraction)<<52)
	} else {
		// The quotient has 62 bits or more. The last says whether anything follows, which is all that rounding needs.
		up, down := bits.LeadingZeros64(uint64(digits)), bits.LeadingZeros64(five)
		quotient, rest := bits.Div64(uint64(digits)<<up>>2, uint64(digits)<<up<<62, five<<down)
		q := int64(quotient | min(rest, 1))
		if x = float64(q); kind == Float {
			x = float64(float32(q))
		}
		x *= math.Float64frombits(uint64(1023+down-up-62-fraction) << 52)
	}
	return math.Float64frombits(math.Float64bits(x) | uint64(form/simd.FormNegative)<<63)
}

// parseWide is parseExact for a type of WideLayout.
func parseWide(text []byte, t *Type) (Int128, error) {
	// An unscaled value that fits an int64 fits any wide type.
	if t.Scale <= MaxNarrowPrecision {
		if x, ok := (narrow{int(t.Scale), math.MaxInt64}).value(simd.ReadNumber(text)); ok {
			return Widen(x), nil
		}
	}
	return parseExact(text, *t)
}

// parseExact reads an integer or a decimal. Excess fraction digits round half
// away from zero in a decimal, and must be zero in an integer.
func parseExact(text []byte, t Type) (Int128, error) {
	negative, whole, fraction, exponent, ok := splitNumber(bytes.TrimSpace(text))
	if !ok {
		return Int128{}, ErrSyntax
	}
	// The digits before position keep make the unscaled value. It is built
	// negative, since that side of the range is the longer.
	keep := len(whole) + exponent + int(t.Scale)
	var x Int128
	fits, roundUp, dropped := true, false, false
	for i := range len(whole) + len(fraction) {
		var digit byte
		if i < len(whole) {
			digit = whole[i] - '0'
		} else {
			digit = fraction[i-len(whole)] - '0'
		}
		if i >= keep {
			roundUp, dropped = roundUp || i == keep && digit >= 5, dropped || digit != 0
			continue
		}
		if x, fits = x.Mul(Widen(10)); fits {
			x, fits = x.Sub(Widen(int64(digit)))
		}
		if !fits {
			return Int128{}, ErrRange
		}
	}
	if dropped && t.Kind != Decimal {
		return Int128{}, errFraction
	}
	if zeros := keep - len(whole) - len(fraction); zeros > 0 {
		x, fits = x.Rescale(0, zeros)
	} else if roundUp {
		x, fits = x.Sub(Widen(1))
	}
	if !negative {
		x, fits = x.Neg(), fits && x != MinInt128
	}
	if low, high := t.ExactRange(); !fits || x.Compare(low) < 0 || x.Compare(high) > 0 {
		return Int128{}, ErrRange
	}
	return x, nil
}

// splitNumber takes apart [sign] digits [. digits] [e [sign] digits].
func splitNumber(text []byte) (negative bool, whole, fraction []byte, exponent int, ok bool) {
	negative, text = cutSign(text)
	whole, text = cutDigits(text)
	if len(text) > 0 && text[0] == '.' {
		fraction, text = cutDigits(text[1:])
	}
	ok = len(whole)+len(fraction) > 0
	if len(text) > 0 && text[0]|0x20 == 'e' {
		var digits []byte
		down, rest := cutSign(text[1:])
		digits, text = cutDigits(rest)
		for _, c := range digits {
			exponent = min(exponent*10+int(c-'0'), 2*MaxValueBytes) // Past any count of digits.
		}
		if ok = ok && len(digits) > 0; down {
			exponent = -exponent
		}
	}
	return negative, whole, fraction, exponent, ok && len(text) == 0
}

func cutSign(text []byte) (negative bool, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

func cutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n], text[n:]
}

func parseFloat(text []byte, kind Kind) (float64, error) {
	if digits, form := simd.ReadNumber(text); form != simd.FormNotPlain {
		return plainFloat(digits, form, kind), nil
	}
	size := 32
	if kind == Double {
		size = 64
	}
	text = bytes.TrimSpace(text)
	if _, unsigned := cutSign(text); len(unsigned) > 1 && unsigned[1]|0x20 == 'x' {
		return 0, ErrSyntax // Go's hexadecimal floats are not SQL's.
	}
	x, err := strconv.ParseFloat(unsafe.String(unsafe.SliceData(text), len(text)), size)
	switch {
	case err == nil && bytes.IndexByte(text, '_') < 0:
		return x, nil
	case errors.Is(err, strconv.ErrRange):
		return 0, ErrRange
	default:
		return 0, ErrSyntax
	}
}

func parseBoolean(text []byte) (int64, error) {
	if len(text) == 1 && text[0]-'0' <= 1 {
		return int64(text[0] - '0'), nil
	}
	if string(text) == "true" || string(text) == "false" {
		return int64(len("false") - len(text)), nil
	}
	var lower [len("false")]byte
	if text = bytes.TrimSpace(text); len(text) > len(lower) {
		return 0, ErrSyntax
	}
	for i, c := range text {
		if lower[i] = c; c >= 'A' && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	switch string(lower[:len(text)]) {
	case "1", "true", "t", "yes":
		return 1, nil
	case "0", "false", "f", "no":
		return 0, nil
	default:
		return 0, ErrSyntax
	}
}
