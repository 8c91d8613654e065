package expr

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// Text is UTF-8, so a character is a byte that is not a continuation. These work on eight bytes at a time.

const highBits = 0x8080808080808080

func countCharacters(s []byte) int {
	continuations := func(word uint64) int { return bits.OnesCount64(word &^ (word << 1) & highBits) }
	n := len(s)
	if len(s) < 8 {
		for _, c := range s {
			n -= continuations(uint64(c))
		}
		return n
	}
	last := binary.LittleEndian.Uint64(s[len(s)-8:])
	for ; len(s) >= 8; s = s[8:] {
		n -= continuations(binary.LittleEndian.Uint64(s))
	}
	return n - continuations(last>>(64-8*len(s)))
}

// skipForward returns where the first n characters end.
func skipForward(s []byte, n int64) int {
	switch {
	case n <= 0:
		return 0
	case n >= int64(len(s)):
		return len(s)
	}
	at := 0
	for ; at+8 <= len(s) && binary.LittleEndian.Uint64(s[at:])&highBits == 0; at, n = at+8, n-8 {
		if n <= 8 {
			return at + int(n)
		}
	}
	for ; at < len(s); at++ {
		if n -= bit(utf8.RuneStart(s[at])); n < 0 {
			break
		}
	}
	return at
}

// skipBackward returns where the last n characters start.
func skipBackward(s []byte, n int64) int {
	at := len(s)
	for at > 0 && n > 0 {
		at--
		n -= bit(utf8.RuneStart(s[at]))
	}
	return at
}

// eachNotASCII visits the rows that have a byte that is not ASCII. Their spans must ascend.
func eachNotASCII(v *column.Vector, visit func(i int)) {
	spans := v.Spans
	data := v.Data[:spans[len(spans)-1].End]
	for at, row := int(spans[0].Start), 0; at < len(data); {
		for at+16 <= len(data) && (binary.LittleEndian.Uint64(data[at:])|binary.LittleEndian.Uint64(data[at+8:]))&highBits == 0 {
			at += 16
		}
		for at < len(data) && data[at] < utf8.RuneSelf {
			at++
		}
		for row < len(spans) && int(spans[row].End) <= at {
			row++
		}
		if row < len(spans) {
			visit(row)
			at = int(spans[row].End)
		}
	}
}

// packed reports whether v's rows lie in order and fill most of the bytes between the first and last.
func packed(v *column.Vector) bool {
	total := 0
	for _, span := range v.Spans {
		total += span.Len()
	}
	return simd.Ascending(v.Spans) && int(v.Spans[len(v.Spans)-1].End-v.Spans[0].Start) <= 2*total
}

func characterLengths(f *frame) {
	in := f.args[0]
	count := func(i int) { f.out.Ints[i] = int64(countCharacters(in.Bytes(i))) }
	if byteLengths(f); packed(in) {
		eachNotASCII(in, count)
		return
	}
	for i := range f.rows {
		count(i)
	}
}

func byteLengths(f *frame) {
	f.out.Resize(f.rows)
	out := f.out.Ints
	for i, span := range f.args[0].Spans[:len(out)] {
		out[i] = int64(span.Len())
	}
}

// changeCase flips the 26 letters from first on in one pass over all rows, and then does those that are not ASCII again.
func changeCase(first byte, change func(rune) rune) kernel {
	return func(f *frame) {
		out := f.out
		if out.Reset(); !f.mayCopy(f.args[0]) {
			return
		}
		if out.AppendRange(f.args[0], 0, f.rows); simd.FlipLetters(out.Data, out.Data, first) {
			return
		}
		f.picks = f.picks[:0]
		eachNotASCII(out, func(i int) { f.picks = append(f.picks, uint32(i)) })
		for _, i := range f.picks {
			start := len(out.Data)
			for _, c := range string(f.args[0].Bytes(int(i))) {
				out.Data = utf8.AppendRune(out.Data, change(c))
			}
			if out.Spans[i] = (column.Span{Start: uint32(start), End: uint32(len(out.Data))}); !f.fits(int(i), int64(len(out.Data)-start)) {
				return
			}
		}
	}
}

func appendCapitalised(dst, s []byte) []byte {
	inWord := false
	for _, c := range string(s) {
		if inWord {
			dst = utf8.AppendRune(dst, unicode.ToLower(c))
		} else {
			dst = utf8.AppendRune(dst, unicode.ToUpper(c))
		}
		inWord = unicode.IsLetter(c) || unicode.IsDigit(c)
	}
	return dst
}

func appendReversed(dst, s []byte) []byte {
	if start := len(dst); countCharacters(s) == len(s) {
		dst = append(dst, s...)
		slices.Reverse(dst[start:])
		return dst
	}
	for len(s) > 0 {
		last := skipBackward(s, 1)
		dst, s = append(dst, s[last:]...), s[:last]
	}
	return dst
}
