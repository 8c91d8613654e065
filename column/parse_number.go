package column

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"unsafe"
)

// Why a value did not convert. A Failure wraps one with the value and the type.
var (
	ErrSyntax   = errors.New("not a valid value")
	ErrRange    = errors.New("out of range")
	ErrTooLong  = errors.New("too long")
	errFraction = errors.New("it has a fraction")
)

// exactRange returns the least and greatest unscaled values of a boolean, integer or decimal type.
func exactRange(t Type) (low, high Int128) {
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

// plainNumber reads [-]digits[.digits] of at most 19 bytes of digits and point,
// which is nearly every number in a real file.
func plainNumber(text []byte) (digits uint64, fraction int, negative, ok bool) {
	if len(text) > 1 && text[0] == '-' {
		text, negative = text[1:], true
	}
	if len(text) == 0 || len(text) > 19 {
		return 0, 0, false, false
	}
	for i, c := range text {
		switch d := c - '0'; {
		case d <= 9:
			digits = digits*10 + uint64(d)
		case c == '.' && fraction == 0 && i < len(text)-1:
			fraction = len(text) - 1 - i
		default:
			return 0, 0, false, false
		}
	}
	return digits, fraction, negative, true
}

// parseNarrow is parseExact for a type of IntLayout whose range is given.
func parseNarrow(text []byte, t *Type, low, high int64) (int64, error) {
	digits, fraction, negative, ok := plainNumber(text)
	if missing := int(t.Scale) - fraction; ok && missing > 0 && len(text)+missing <= MaxNarrowPrecision {
		digits *= Pow10(missing).Lo
	} else if !ok || missing != 0 || digits > math.MaxInt64 {
		x, err := parseExact(text, *t)
		return int64(x.Lo), err
	}
	x := int64(digits)
	if negative {
		x = -x
	}
	if x < low || x > high {
		return 0, ErrRange
	}
	return x, nil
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
	if low, high := exactRange(t); !fits || x.Compare(low) < 0 || x.Compare(high) > 0 {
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
	size := 32
	if kind == Double {
		size = 64
		// One division of two exact floats rounds correctly.
		if digits, fraction, negative, ok := plainNumber(text); ok && digits < 1<<53 {
			x := float64(digits) / float64(Pow10(fraction).Lo)
			if negative {
				x = -x
			}
			return x, nil
		}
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
