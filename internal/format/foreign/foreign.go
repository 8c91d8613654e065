// Package foreign turns the values of Parquet, ORC and Arrow types that Doric lacks into
// Doric's own, by the same rule for each format.
//
// A value that a reader hands on fits the type that the reader declared.
package foreign

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"
	"unicode/utf8"

	fastutf8 "github.com/segmentio/asm/utf8"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// Half widens an IEEE half-precision float.
func Half(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	x := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		x = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		x = math.Inf(1)
	case exponent == 31:
		x = math.NaN()
	}
	return math.Copysign(x, float64(int16(bits)))
}

// AppendUUID prints 16 bytes in the usual five groups.
func AppendUUID(dst, id []byte) []byte {
	for _, n := range [...]int{4, 2, 2, 2} {
		dst, id = append(hex.AppendEncode(dst, id[:n]), '-'), id[n:]
	}
	return hex.AppendEncode(dst, id)
}

// AppendDecimal appends an unscaled number to a DECIMAL vector of either layout.
func AppendDecimal(v *column.Vector, x column.Int128) error {
	if n, fits := x.Narrow(); v.Type.Precision > column.MaxNarrowPrecision {
		v.AppendWide(x)
	} else if fits {
		v.AppendInt(n)
	} else {
		return OutOfRange(x, v.Type)
	}
	return nil
}

// AppendLongDecimal prints a decimal that DECIMAL cannot hold, given unscaled in big-endian two's complement.
func AppendLongDecimal(dst, unscaled []byte, scale int) []byte {
	x := new(big.Int).SetBytes(unscaled)
	if len(unscaled) > 0 && unscaled[0] >= 0x80 {
		x.Sub(x, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
	}
	digits, negative := strings.CutPrefix(x.String(), "-")
	if negative {
		dst = append(dst, '-')
	}
	if scale <= 0 {
		return append(dst, digits+strings.Repeat("0", -scale*x.Sign()*x.Sign())...)
	}
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	return append(dst, digits[:len(digits)-scale]+"."+digits[len(digits)-scale:]...)
}

// ErrNotText means that a column declared as text holds other bytes.
var ErrNotText = errors.New("text is not valid UTF-8")

// CheckText checks the values at spans, which lie in order in data with nothing but ASCII between them.
func CheckText(data []byte, spans []column.Span) error {
	if len(spans) == 0 {
		return nil
	}
	data = data[:spans[len(spans)-1].End]
	found := fastutf8.Validate(data[spans[0].Start:])
	if found.IsASCII() {
		return nil
	}
	if !found.IsUTF8() {
		return ErrNotText
	}
	for _, s := range spans {
		if s.Len() > 0 && !utf8.RuneStart(data[s.Start]) {
			return ErrNotText
		}
	}
	return nil
}

// AppendJSON checks the text values of src, and appends them to dst as compact JSON.
func AppendJSON(dst, src *column.Vector) error {
	converter, err := column.NewConverter(src.Type, dst.Type, column.ConvertOptions{})
	if err != nil {
		return err
	}
	documents, failures := converter.Convert(src)
	if len(failures) > 0 {
		return failures[0].Err
	}
	dst.AppendRange(documents, 0, documents.Len())
	return nil
}

// CheckRange returns an error if a value of v lies outside v's type. It lets a timestamp
// after the year 9999 pass, since programs use those for "never": only storing one is refused.
func CheckRange(v *column.Vector) error {
	var low, high int64
	switch t := v.Type; {
	case t.Kind == column.TinyInt:
		low, high = math.MinInt8, math.MaxInt8
	case t.Kind == column.SmallInt:
		low, high = math.MinInt16, math.MaxInt16
	case t.Kind == column.Int:
		low, high = math.MinInt32, math.MaxInt32
	case t.Kind == column.Date:
		low, high = column.MinDate, column.MaxDate
	case t.Kind == column.DateTime:
		low, high = column.MinDateTime, math.MaxInt64
	case t.Kind != column.Decimal:
		return nil
	case t.Layout() == column.IntLayout:
		high = int64(column.Pow10(int(t.Precision)).Lo) - 1
		low = -high
	}
	if least, greatest := simd.MinMaxInts(v.Ints); least < low {
		return OutOfRange(column.Widen(least), v.Type)
	} else if greatest > high {
		return OutOfRange(column.Widen(greatest), v.Type)
	}
	for _, x := range v.Wides {
		if !x.FitsDigits(int(v.Type.Precision)) {
			return OutOfRange(x, v.Type)
		}
	}
	return nil
}

// OutOfRange returns the error for a stored number that its column's type cannot hold.
func OutOfRange(x column.Int128, t column.Type) error {
	switch t.Kind {
	case column.Date:
		return fmt.Errorf("the date %s days from 1970 is outside the years 0000 to 9999", x)
	case column.DateTime:
		return fmt.Errorf("the time %s microseconds from 1970 is before the year 0000", x)
	default:
		return fmt.Errorf("%w: %s does not fit the file's own type %s", column.ErrCorrupt, column.AppendDecimal(nil, x, int(t.Scale)), t)
	}
}
