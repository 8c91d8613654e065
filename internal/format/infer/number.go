package infer

import (
	"bytes"
	"math"
	"strconv"

	"github.com/doric-db/doric/column"
)

// exactDigits is how many significant digits always survive a DOUBLE.
const exactDigits = 15

// numbers describes the values that are numbers under one decimal mark.
type numbers struct {
	count        int
	respelled    bool
	whole, scale int // The most digits before and after the point.
	fractional   bool
	wide         bool // An integer does not fit a BIGINT.
	inexact      bool // A DOUBLE would change a value.
	special      int  // NaN and the infinities.
	// coded says that some value is digits around an E, such as 12E34. That is as likely an
	// identifier as a number, unless another value has the point or signed exponent of a measure.
	coded, measured bool
}

func (n *numbers) narrowest() column.Type {
	switch {
	case n.special == n.count, n.coded && !n.measured:
	case n.special > 0 && n.inexact:
	case n.special > 0, n.fractional && !n.inexact:
		return column.Of(column.Double)
	case n.whole+n.scale > column.MaxPrecision:
	case n.fractional:
		return column.DecimalOf(column.MaxPrecision, n.scale)
	case n.wide:
		return column.Of(column.LargeInt)
	default:
		return column.Of(column.BigInt)
	}
	return column.Of(column.String)
}

func (c *Column) addNumber(text []byte, where func() string) bool {
	plain := c.point.add(text)
	if c.point.coded {
		c.code.keep(text, where)
	}
	if plain && bytes.IndexByte(text, '.') < 0 {
		return c.comma.add(text)
	}
	asPoint, isPoint := text, plain
	if !plain {
		c.scratch[0], isPoint = appendNumber(c.scratch[0][:0], text, '.')
		if asPoint, isPoint = c.scratch[0], isPoint && c.point.add(c.scratch[0]); isPoint {
			c.point.respelled = true
		}
	}
	var isComma bool
	c.scratch[1], isComma = appendNumber(c.scratch[1][:0], text, ',')
	if isComma = isComma && c.comma.add(c.scratch[1]); isComma {
		c.comma.respelled = true
		hasComma := bytes.IndexByte(text, ',') >= 0
		if c.hasComma = c.hasComma || hasComma; isPoint && !bytes.Equal(asPoint, c.scratch[1]) || !isPoint && hasComma {
			c.twoNumbers.keep(text, where)
		}
	}
	return isPoint || isComma
}

// add counts a number in its plain spelling. A leading zero or plus marks a code, such as a telephone number.
func (n *numbers) add(text []byte) bool {
	unsigned := bytes.TrimPrefix(text, []byte("-"))
	whole, rest := cutDigits(unsigned)
	if len(whole) > 1 && whole[0] == '0' {
		return false
	}
	if len(rest) > 0 || len(whole) == 0 {
		return n.addFractional(text, whole, rest)
	}
	if len(whole) > column.MaxNarrowPrecision && !n.wide {
		_, err := strconv.ParseInt(string(text), 10, 64)
		n.wide = err != nil
	}
	n.count, n.whole, n.inexact = n.count+1, max(n.whole, len(whole)), n.inexact || len(whole) > exactDigits
	return true
}

func (n *numbers) addFractional(text, whole, rest []byte) bool {
	var fraction []byte
	if len(rest) > 1 && rest[0] == '.' {
		if fraction, rest = cutDigits(rest[1:]); len(fraction) == 0 {
			return false
		}
	}
	if len(whole)+len(fraction) == 0 {
		return n.addSpecial(rest)
	}
	exponent := 0
	if len(rest) > 0 {
		var err error
		if rest[0]|0x20 != 'e' || len(rest) > len("e-308") {
			return false
		} else if exponent, err = strconv.Atoi(string(rest[1:])); err != nil {
			return false
		}
	}
	bare := len(fraction) == 0 && text[0] != '-' && len(rest) > 1 && rest[1] >= '0'
	n.count, n.fractional, n.coded, n.measured = n.count+1, true, n.coded || bare, n.measured || !bare
	n.whole, n.scale = max(n.whole, len(whole)+exponent), max(n.scale, len(fraction)-exponent)
	if !n.inexact && (len(whole)+len(fraction) > exactDigits || exponent != 0) {
		n.inexact = !survivesDouble(text, whole, fraction)
	}
	return true
}

func (n *numbers) addSpecial(text []byte) bool {
	for _, word := range []string{"nan", "inf", "infinity"} {
		if len(text) == len(word) && bytes.EqualFold(text, []byte(word)) {
			n.count, n.special = n.count+1, n.special+1
			return true
		}
	}
	return false
}

// survivesDouble reports whether a number's digits are those that its DOUBLE prints.
func survivesDouble(text, whole, fraction []byte) bool {
	x, err := strconv.ParseFloat(string(text), 64)
	var given, printed [32]byte
	digits := append(append(given[:0], whole...), fraction...)
	shortest := strconv.AppendFloat(printed[:0], math.Abs(x), 'e', -1, 64)
	if shortest = shortest[:bytes.IndexByte(append(shortest, 'e'), 'e')]; len(shortest) > 1 {
		shortest[1] = shortest[0] // Over the point.
		shortest = shortest[1:]
	}
	return err == nil && bytes.Equal(bytes.Trim(digits, "0"), bytes.Trim(shortest, "0"))
}

func cutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n], text[n:]
}

// groupMarks set thousands apart under either decimal mark. A plain space is not one: it would take in telephone numbers.
var groupMarks = []string{"\u00a0", "\u202f", "'", "’"}

// appendNumber appends the plain spelling of a number that has the given decimal mark and may have its thousands marked.
func appendNumber(dst, text []byte, decimal byte) ([]byte, bool) {
	for _, minus := range []string{"-", "−"} {
		if rest, ok := bytes.CutPrefix(text, []byte(minus)); ok {
			dst, text = append(dst, '-'), rest
			break
		}
	}
	first, text := cutDigits(text)
	dst = append(dst, first...)
	for len(text) > 0 && text[0] != decimal && len(first) >= 1 && len(first) <= 3 && first[0] != '0' {
		group, rest := cutDigits(cutGroupMark(text, decimal))
		if len(group) != 3 {
			return dst, false
		}
		dst, text = append(dst, group...), rest
	}
	if len(text) > 1 && text[0] == decimal {
		fraction, rest := cutDigits(text[1:])
		return append(append(append(dst, '.'), fraction...), rest...), len(fraction) > 0 && (len(rest) == 0 || rest[0]|0x20 == 'e')
	}
	return dst, len(first) > 0 && len(text) == 0
}

// cutGroupMark returns what follows the mark that text starts with, or nil.
func cutGroupMark(text []byte, decimal byte) []byte {
	if c := text[0]; c != decimal && (c == '.' || c == ',') {
		return text[1:]
	}
	for _, mark := range groupMarks {
		if rest, ok := bytes.CutPrefix(text, []byte(mark)); ok {
			return rest
		}
	}
	return nil
}
