package column

import (
	"bytes"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

// AppendText prints row i as MySQL clients get it; NULL prints as NULL.
// Parsing the text of any other value gives that value back.
func AppendText(dst []byte, v *Vector, i int) []byte {
	if v.IsNull(i) {
		return append(dst, "NULL"...)
	}
	switch v.Type.Kind {
	case LargeInt, Decimal:
		return AppendDecimal(dst, v.Exact(i), int(v.Type.Scale))
	case Float, Double:
		return appendFloat(dst, v.Floats[i], v.Type.Kind)
	case Date:
		return AppendDate(dst, v.Ints[i])
	case DateTime:
		return AppendDateTime(dst, v.Ints[i], int(v.Type.Scale))
	case Char, Varchar, String, Varbinary, JSON:
		return append(dst, v.Bytes(i)...)
	case Array, Map, Struct:
		return appendParts(dst, v, i, false)
	default:
		return strconv.AppendInt(dst, v.Ints[i], 10)
	}
}

// Exact returns row i of an IntLayout or WideLayout vector.
func (v *Vector) Exact(i int) Int128 {
	if len(v.Wides) > 0 {
		return v.Wides[i]
	}
	return Widen(v.Ints[i])
}

// appendFloat prints the fewest digits that read back as x.
func appendFloat(dst []byte, x float64, kind Kind) []byte {
	size, format := 64, byte('f')
	if kind == Float {
		size = 32
	}
	switch magnitude := math.Abs(x); {
	case math.IsInf(x, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(x, -1):
		return append(dst, "-Infinity"...)
	case magnitude >= 1e16 || magnitude < 9.9999e-5 && x != 0:
		format = 'e'
	}
	return strconv.AppendFloat(dst, x, format, -1, size)
}

// AppendDate prints a DATE as YYYY-MM-DD.
func AppendDate(dst []byte, days int64) []byte {
	year, month, day := Civil(days)
	if year > 9999 { // Only in a timestamp from a foreign file.
		dst, year = strconv.AppendInt(dst, int64(year/10000), 10), year%10000
	}
	dst = appendPair(appendPair(dst, uint(year)/100), uint(year)%100)
	return appendPair(append(appendPair(append(dst, '-'), uint(month)), '-'), uint(day))
}

// AppendDateTime prints a DATETIME with scale fraction digits.
func AppendDateTime(dst []byte, micros int64, scale int) []byte {
	days := DateOf(micros)
	sinceMidnight := uint(micros - days*MicrosPerDay)
	seconds, fraction := sinceMidnight/MicrosPerSecond, sinceMidnight%MicrosPerSecond
	dst = appendPair(append(AppendDate(dst, days), ' '), seconds/3600)
	dst = appendPair(append(appendPair(append(dst, ':'), seconds/60%60), ':'), seconds%60)
	if scale == 0 {
		return dst
	}
	dst = appendPair(appendPair(appendPair(append(dst, '.'), fraction/10000), fraction/100%100), fraction%100)
	return dst[:len(dst)-MaxTimeScale+scale]
}

func appendPair(dst []byte, n uint) []byte { return append(dst, '0'+byte(n/10), '0'+byte(n%10)) }

// AppendJSON prints row i as compact JSON. What JSON has no form for, such as a
// date or NaN, is a string.
func AppendJSON(dst []byte, v *Vector, i int) []byte { return appendElement(dst, v, i, true) }

// appendElement prints a value in a nested position.
func appendElement(dst []byte, v *Vector, i int, asJSON bool) []byte {
	switch kind := v.Type.Kind; {
	case v.IsNull(i):
		return append(dst, "null"...)
	case kind.IsNested():
		return appendParts(dst, v, i, asJSON)
	case kind.IsText() || kind == Varbinary:
		return AppendJSONString(dst, v.Bytes(i))
	case kind == Boolean && asJSON:
		return strconv.AppendBool(dst, v.Ints[i] != 0)
	case kind.IsTime(), asJSON && kind.IsFloat() && (math.IsNaN(v.Floats[i]) || math.IsInf(v.Floats[i], 0)):
		return append(AppendText(append(dst, '"'), v, i), '"')
	default:
		return AppendText(dst, v, i)
	}
}

func appendParts(dst []byte, v *Vector, i int, asJSON bool) []byte {
	brackets, comma, parts := "{}", ", ", len(v.Children)
	if v.Type.Kind == Array {
		brackets = "[]"
	}
	if asJSON {
		comma = ","
	}
	if v.Type.Kind != Struct {
		parts = v.Spans[i].Len()
	}
	dst = append(dst, brackets[0])
	for k := range parts {
		if k > 0 {
			dst = append(dst, comma...)
		}
		if v.Type.Kind == Struct {
			dst = append(AppendJSONString(dst, []byte(v.Type.Fields[k].Name)), ':')
			dst = appendElement(dst, v.Children[k], i, asJSON)
			continue
		}
		row, start := int(v.Spans[i].Start)+k, len(dst)
		dst = appendElement(dst, v.Children[0], row, asJSON)
		if v.Type.Kind == Map {
			if asJSON && dst[start] != '"' {
				dst = AppendJSONString(dst[:start], bytes.Clone(dst[start:]))
			}
			dst = appendElement(append(dst, ':'), v.Children[1], row, asJSON)
		}
	}
	return append(dst, brackets[1])
}

// AppendJSONString prints text in double quotes, escaping only what JSON requires.
func AppendJSONString(dst, text []byte) []byte {
	w := jx.Writer{Buf: dst}
	w.ByteStr(text)
	return w.Buf
}

// Quote returns a user's text as an error message shows it: quoted, and shortened if long.
func Quote(text []byte) string {
	n := 120
	if len(text) <= n {
		return strconv.Quote(string(text))
	}
	for n > 116 && !utf8.RuneStart(text[n]) {
		n--
	}
	return strconv.Quote(string(text[:n])) + "..."
}
