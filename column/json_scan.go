package column

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/doric-db/doric/column/simd"
)

// MaxJSONDepth bounds the nesting of a document, and so the stack.
const MaxJSONDepth = 512

// ErrJSONTooDeep means that a document is nested past MaxJSONDepth.
var ErrJSONTooDeep = fmt.Errorf("the JSON is nested more than %d deep", MaxJSONDepth)

// JSONFailed is the offset that a scanner returns after it has set its error.
const JSONFailed = -1

// JSONScanner checks JSON's tokens. Each method takes the offset of one and returns the offset after it.
// Two bitmaps give the end of a string or of a run of digits without a loop over its bytes.
type JSONScanner struct {
	Data             []byte // The caller may move its end to that of the document being read.
	stops, nonDigits []byte

	Escaped bool // A string held an escape since this was last cleared.
	Spaced  bool // Likewise for white space.
	Err     error
	ErrAt   int
}

// Reset starts on data, which may hold many documents.
func (s *JSONScanner) Reset(data []byte) {
	size := len(data)/8 + 1 + 8 // Room to load a word at the end.
	s.Data, s.stops, s.nonDigits = data, Sized(s.stops, size), Sized(s.nonDigits, size)
	simd.ClassifyJSON(s.stops, s.nonDigits, data)
}

// nextBit returns the first set bit from an offset on.
func nextBit(bitmap []byte, at int) int {
	for ; ; at += 56 {
		if word := binary.LittleEndian.Uint64(bitmap[at>>3:]) >> (at & 7); word != 0 {
			return at + bits.TrailingZeros64(word)
		}
	}
}

// StringStop returns the first quote, backslash or control character from an offset on. It may lie past Data.
func (s *JSONScanner) StringStop(at int) int { return nextBit(s.stops, at) }

// DigitsEnd returns the first byte from an offset on that is not a digit. It may lie past Data.
func (s *JSONScanner) DigitsEnd(at int) int { return nextBit(s.nonDigits, at) }

// Peek returns 0, which no token holds, at the end.
func (s *JSONScanner) Peek(at int) byte {
	if uint(at) < uint(len(s.Data)) {
		return s.Data[at]
	}
	return 0
}

// Fail sets the error, and returns JSONFailed.
func (s *JSONScanner) Fail(at int, err error) int {
	s.Err, s.ErrAt = err, min(at, len(s.Data))
	return JSONFailed
}

// Expected fails for want of something at an offset.
func (s *JSONScanner) Expected(at int, what string) int {
	if at >= len(s.Data) {
		return s.Fail(at, fmt.Errorf("invalid JSON: it ends where %s is expected", what))
	}
	return s.Fail(at, fmt.Errorf("invalid JSON: expected %s at %s", what, Quote(s.Data[at:min(at+24, len(s.Data))])))
}

// IsJSONSpace reports whether c is white space between tokens.
func IsJSONSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }

// Space passes white space.
func (s *JSONScanner) Space(at int) int {
	for IsJSONSpace(s.Peek(at)) {
		at, s.Spaced = at+1, true
	}
	return at
}

func (s *JSONScanner) string(at int) int {
	for at++; ; {
		switch at = nextBit(s.stops, at); s.Peek(at) {
		case '"':
			return at + 1
		case '\\':
			if at, s.Escaped = s.escape(at), true; at == JSONFailed {
				return JSONFailed
			}
		default:
			return s.Expected(at, "a closing quote")
		}
	}
}

var errSurrogate = errors.New(`invalid JSON: a \u escape is half of a surrogate pair`)

func (s *JSONScanner) escape(at int) int {
	switch s.Peek(at + 1) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return at + 2
	}
	unit, ok := s.codeUnit(at)
	if !ok {
		return s.Expected(at, "an escape")
	}
	if !utf16.IsSurrogate(unit) {
		return at + 6
	}
	if low, _ := s.codeUnit(at + 6); utf16.DecodeRune(unit, low) == utf8.RuneError {
		return s.Fail(at, errSurrogate)
	}
	return at + 12
}

// codeUnit reads \uXXXX.
func (s *JSONScanner) codeUnit(at int) (rune, bool) {
	if s.Peek(at) != '\\' {
		return 0, false
	}
	return codeUnit(s.Data[at+1:])
}

// Number passes a number.
func (s *JSONScanner) Number(start int) int {
	at := start
	if s.Peek(at) == '-' {
		at++
	}
	end := min(nextBit(s.nonDigits, at), len(s.Data))
	if end <= at || s.Data[at] == '0' && end > at+1 {
		return s.Expected(start, "a value")
	}
	if s.Peek(end) == '.' {
		end = s.digits(end + 1)
	}
	if s.Peek(end)|0x20 == 'e' {
		if end++; s.Peek(end) == '+' || s.Peek(end) == '-' {
			end++
		}
		end = s.digits(end)
	}
	return end
}

func (s *JSONScanner) digits(at int) int {
	if end := min(nextBit(s.nonDigits, at), len(s.Data)); end > at {
		return end
	}
	return s.Expected(at, "a digit")
}

// Has reports whether text lies at an offset.
func (s *JSONScanner) Has(at int, text string) bool {
	return len(s.Data)-at >= len(text) && string(s.Data[at:at+len(text)]) == text
}

func (s *JSONScanner) word(at int, word string) int {
	if s.Has(at, word) {
		return at + len(word)
	}
	return s.Expected(at, "a value")
}

// Document passes a value and the white space around it, which must reach the end of Data.
func (s *JSONScanner) Document(at int) int {
	if at = s.Skip(s.Space(at), 0); at == JSONFailed {
		return at
	}
	if at = s.Space(at); at < len(s.Data) {
		return s.Expected(at, "the end")
	}
	return at
}

// Skip passes any value.
func (s *JSONScanner) Skip(at, depth int) int {
	switch s.Peek(at) {
	case '"':
		return s.string(at)
	case 'n':
		return s.word(at, "null")
	case 't':
		return s.word(at, "true")
	case 'f':
		return s.word(at, "false")
	case '{':
		return s.skipContainer(at, depth, '}')
	case '[':
		return s.skipContainer(at, depth, ']')
	default:
		return s.Number(at)
	}
}

func (s *JSONScanner) skipContainer(at, depth int, closer byte) int {
	if depth >= MaxJSONDepth {
		return s.Fail(at, ErrJSONTooDeep)
	}
	for first := true; ; first = false {
		var closed bool
		if at, closed = s.Punctuation(at, first, closer); closed {
			return at
		}
		if closer == '}' {
			if _, at = s.Key(at); at == JSONFailed {
				return JSONFailed
			}
		}
		if at = s.Skip(at, depth+1); at == JSONFailed {
			return JSONFailed
		}
	}
}

// Punctuation passes an opening bracket, if first is set, or else a comma. It passes the closing
// bracket instead if that comes, and then, as after a failure, reports that nothing more follows.
func (s *JSONScanner) Punctuation(at int, first bool, closer byte) (next int, closed bool) {
	if first {
		at++
	}
	switch at = s.Space(at); {
	case s.Peek(at) == closer:
		return at + 1, true
	case first:
		return at, false
	case s.Peek(at) == ',':
		return s.Space(at + 1), false
	default:
		return s.Expected(at, "a comma or "+string(closer)), true
	}
}

// Key passes a key and its colon, and returns the key as it was written, without its quotes.
func (s *JSONScanner) Key(at int) (key []byte, next int) {
	if s.Peek(at) != '"' {
		return nil, s.Expected(at, "a key in double quotes")
	}
	end := s.string(at)
	if end == JSONFailed {
		return nil, JSONFailed
	}
	if next = s.Space(end); s.Peek(next) != ':' {
		return nil, s.Expected(next, "a colon")
	}
	return s.Data[at+1 : end-1], s.Space(next + 1)
}
