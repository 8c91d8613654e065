package json

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// maxDepth bounds the nesting of a document, and so the stack.
const maxDepth = 512

var errTooDeep = fmt.Errorf("the JSON is nested more than %d deep", maxDepth)

// failed is the offset that a scanner returns after it has set its error.
const failed = -1

// scanner checks JSON's tokens. Each method takes the offset of one and returns the offset after it.
// Two bitmaps give the end of a string or of a run of digits without a loop over its bytes.
type scanner struct {
	data             []byte // Up to the end of the line or piece being read.
	stops, nonDigits []byte

	escaped bool // A string held an escape since this was last cleared.
	spaced  bool // Likewise for white space.
	err     error
	errAt   int
}

func (s *scanner) reset(data []byte) {
	size := len(data)/8 + 1 + 8 // Room to load a word at the end.
	s.data, s.stops, s.nonDigits = data, column.Sized(s.stops, size), column.Sized(s.nonDigits, size)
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

// peek returns 0, which no token holds, at the end.
func (s *scanner) peek(at int) byte {
	if uint(at) < uint(len(s.data)) {
		return s.data[at]
	}
	return 0
}

func (s *scanner) fail(at int, err error) int {
	s.err, s.errAt = err, min(at, len(s.data))
	return failed
}

func (s *scanner) expected(at int, what string) int {
	if at >= len(s.data) {
		return s.fail(at, fmt.Errorf("invalid JSON: it ends where %s is expected", what))
	}
	return s.fail(at, fmt.Errorf("invalid JSON: expected %s at %s", what, column.Quote(s.data[at:min(at+24, len(s.data))])))
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

func (s *scanner) space(at int) int {
	for isSpace(s.peek(at)) {
		at, s.spaced = at+1, true
	}
	return at
}

func (s *scanner) string(at int) int {
	for at++; ; {
		switch at = nextBit(s.stops, at); s.peek(at) {
		case '"':
			return at + 1
		case '\\':
			if at, s.escaped = s.escape(at), true; at == failed {
				return failed
			}
		default:
			return s.expected(at, "a closing quote")
		}
	}
}

var errSurrogate = errors.New(`invalid JSON: a \u escape is half of a surrogate pair`)

func (s *scanner) escape(at int) int {
	switch s.peek(at + 1) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return at + 2
	}
	unit, ok := s.codeUnit(at)
	if !ok {
		return s.expected(at, "an escape")
	}
	if !utf16.IsSurrogate(unit) {
		return at + 6
	}
	if low, _ := s.codeUnit(at + 6); utf16.DecodeRune(unit, low) == utf8.RuneError {
		return s.fail(at, errSurrogate)
	}
	return at + 12
}

// codeUnit reads \uXXXX.
func (s *scanner) codeUnit(at int) (rune, bool) {
	if at+6 > len(s.data) || s.data[at] != '\\' || s.data[at+1] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(s.data[at+2:at+6]), 16, 16)
	return rune(unit), err == nil
}

func (s *scanner) number(start int) int {
	at := start
	if s.peek(at) == '-' {
		at++
	}
	end := min(nextBit(s.nonDigits, at), len(s.data))
	if end <= at || s.data[at] == '0' && end > at+1 {
		return s.expected(start, "a value")
	}
	if s.peek(end) == '.' {
		end = s.digits(end + 1)
	}
	if s.peek(end)|0x20 == 'e' {
		if end++; s.peek(end) == '+' || s.peek(end) == '-' {
			end++
		}
		end = s.digits(end)
	}
	return end
}

func (s *scanner) digits(at int) int {
	if end := min(nextBit(s.nonDigits, at), len(s.data)); end > at {
		return end
	}
	return s.expected(at, "a digit")
}

func (s *scanner) has(at int, text string) bool {
	return len(s.data)-at >= len(text) && string(s.data[at:at+len(text)]) == text
}

func (s *scanner) word(at int, word string) int {
	if s.has(at, word) {
		return at + len(word)
	}
	return s.expected(at, "a value")
}

// skip passes any value.
func (s *scanner) skip(at, depth int) int {
	switch s.peek(at) {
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
		return s.number(at)
	}
}

func (s *scanner) skipContainer(at, depth int, closer byte) int {
	if depth >= maxDepth {
		return s.fail(at, errTooDeep)
	}
	for first := true; ; first = false {
		var closed bool
		if at, closed = s.punctuation(at, first, closer); closed {
			return at
		}
		if closer == '}' {
			if _, at = s.key(at); at == failed {
				return failed
			}
		}
		if at = s.skip(at, depth+1); at == failed {
			return failed
		}
	}
}

// punctuation passes an opening bracket, if first is set, or else a comma. It passes the closing
// bracket instead if that comes, and then, as after a failure, reports that nothing more follows.
func (s *scanner) punctuation(at int, first bool, closer byte) (next int, closed bool) {
	if first {
		at++
	}
	switch at = s.space(at); {
	case s.peek(at) == closer:
		return at + 1, true
	case first:
		return at, false
	case s.peek(at) == ',':
		return s.space(at + 1), false
	default:
		return s.expected(at, "a comma or "+string(closer)), true
	}
}

// key passes a key and its colon, and returns the key as it was written, without its quotes.
func (s *scanner) key(at int) (key []byte, next int) {
	if s.peek(at) != '"' {
		return nil, s.expected(at, "a key in double quotes")
	}
	end := s.string(at)
	if end == failed {
		return nil, failed
	}
	if next = s.space(end); s.peek(next) != ':' {
		return nil, s.expected(next, "a colon")
	}
	return s.data[at+1 : end-1], s.space(next + 1)
}
