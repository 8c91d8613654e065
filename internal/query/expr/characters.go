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

// changeCase flips the 26 letters from first on. Rows that fill their buffer are
// done in one pass over it, and only a row that is not ASCII goes to the library.
func changeCase(first byte, library func([]byte) []byte) kernel {
	return func(f *frame) {
		in, out := f.args[0], f.out
		lo, hi, total := uint32(len(in.Data)), uint32(0), 0
		for _, span := range in.Spans {
			lo, hi, total = min(lo, span.Start), max(hi, span.End), total+span.Len()
		}
		if int(hi-lo) <= 2*total {
			out.Resize(f.rows)
			if out.Data = column.Sized(out.Data, int(hi-lo)); simd.FlipLetters(out.Data, in.Data[lo:hi], first) {
				for i, span := range in.Spans {
					out.Spans[i] = column.Span{Start: span.Start - lo, End: span.End - lo}
				}
				return
			}
		}
		f.texts(func(dst []byte, i int) []byte {
			start := len(dst)
			if dst = append(dst, in.Bytes(i)...); simd.FlipLetters(dst[start:], dst[start:], first) {
				return dst
			}
			return append(dst[:start], library(in.Bytes(i))...)
		})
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
