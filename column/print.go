package column

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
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
		return appendInt(dst, v.Ints[i])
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

// eightDigits returns the digits of n, which is below 10^8, a byte each with the first lowest.
// Each step splits every lane in two at once, dividing by a multiplication.
func eightDigits(n uint64) uint64 {
	fours := n/1e4 | n%1e4<<32
	high := fours * 10486 >> 20 & 0x7f_0000_007f
	return splitPairs(high | (fours-100*high)<<16)
}

// splitPairs turns four 16-bit lanes, each below 100, into their digits.
func splitPairs(pairs uint64) uint64 {
	tens := pairs * 103 >> 10 & 0x000f_000f_000f_000f
	return tens | (pairs-10*tens)<<8
}

// zeroDigits turns eight digits into text when it is added to them.
const zeroDigits = 0x3030_3030_3030_3030

func appendInt(dst []byte, x int64) []byte {
	n := uint64(x)
	if x < 0 {
		dst, n = append(dst, '-'), -n
	}
	return appendUint(dst, n)
}

func appendUint(dst []byte, n uint64) []byte {
	if n >= 1e8 {
		return binary.LittleEndian.AppendUint64(appendUint(dst, n/1e8), eightDigits(n%1e8)+zeroDigits)
	}
	digits := eightDigits(n)
	leading := bits.TrailingZeros64(digits|1<<56) / 8
	return binary.LittleEndian.AppendUint64(dst, (digits+zeroDigits)>>(8*leading))[:len(dst)+8-leading]
}

// AppendDate prints a DATE as YYYY-MM-DD.
func AppendDate(dst []byte, days int64) []byte {
	year, month, day := Civil(days)
	if year > 9999 { // Only in a timestamp from a foreign file.
		dst, year = appendInt(dst, int64(year/10000)), year%10000
	}
	text := splitPairs(uint64(year)/100|uint64(year)%100<<16|uint64(month)<<32|uint64(day)<<48) + zeroDigits
	dst = binary.LittleEndian.AppendUint64(dst, text&0xffff_ffff|'-'<<32|text>>32&0xffff<<40|'-'<<56)
	return binary.LittleEndian.AppendUint16(dst, uint16(text>>48))
}

// AppendDateTime prints a DATETIME with scale fraction digits.
func AppendDateTime(dst []byte, micros int64, scale int) []byte {
	days := DateOf(micros)
	sinceMidnight := uint64(micros - days*MicrosPerDay)
	seconds, fraction := sinceMidnight/MicrosPerSecond, sinceMidnight%MicrosPerSecond
	text := splitPairs(seconds/3600|seconds/60%60<<16|seconds%60<<32) + zeroDigits
	dst = binary.LittleEndian.AppendUint64(append(AppendDate(dst, days), ' '), text&0xffff|':'<<16|text>>16&0xffff<<24|':'<<40|text>>32<<48)
	if scale == 0 {
		return dst
	}
	return binary.LittleEndian.AppendUint64(dst, (eightDigits(fraction)+zeroDigits)>>16<<8|'.')[:len(dst)+1+scale]
}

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
