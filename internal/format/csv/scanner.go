package csv

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/format/text"
)

var (
	errOpenQuote  = errors.New("a quote is never closed")
	errAmbiguous  = errors.New(`a field starts with a double quote: set enclose:" if fields are quoted, or enclose:none if quotes are data`)
	errAfterQuote = errors.New("text follows the closing quote of a field; a quote inside a quoted field must be doubled")
)

// scanner walks the bytes of some text that can mean something, and never looks at the others.
type scanner struct {
	*Options
	data    []byte
	set     [4]byte
	marks   []uint32 // The offsets of those bytes, in the window that ends at indexed.
	next    int      // The first mark not yet passed.
	indexed int
	quotes  []uint32
}

// field is one field as it was written.
type field struct {
	start, end int // Without its quotes.
	after      int // Where the next field or row starts.
	quoted     bool
	escaped    bool // It holds an escape or a doubled quote.
	endsRow    bool
	endsData   bool // No line end follows it.
	err        error
}

func (s *scanner) reset(data []byte, set [4]byte) {
	s.data, s.set, s.marks, s.next, s.indexed = data, set, s.marks[:0], 0, 0
	s.advance()
}

// more reports whether there is a next mark.
func (s *scanner) more() bool { return s.next < len(s.marks) || s.advance() }

// advance finds the marks of further windows. One holds all of an ordinary piece, but
// the marks of a row of the greatest length would take four times its size.
func (s *scanner) advance() bool {
	for s.next >= len(s.marks) && s.indexed < len(s.data) {
		start := s.indexed
		s.indexed = min(start+cmp.Or(s.PieceBytes, text.PieceBytes), len(s.data))
		s.next, s.marks = s.next-len(s.marks), simd.AppendFound(s.marks[:0], s.data[start:s.indexed], s.set)
		for i := 0; start > 0 && i < len(s.marks); i++ {
			s.marks[i] += uint32(start)
		}
	}
	return s.next < len(s.marks)
}

// meaningful returns the bytes that field must see.
func (o *Options) meaningful() [4]byte {
	separator := o.Separator[0]
	quote := cmp.Or(o.Enclose, separator)
	if o.RefuseQuotes {
		quote = '"'
	}
	return [4]byte{separator, o.LineEnd[0], quote, cmp.Or(o.Escape, separator)}
}

func (s *scanner) has(at int, delimiter string) bool {
	return s.data[at] == delimiter[0] &&
		(len(delimiter) == 1 || len(s.data)-at >= len(delimiter) && string(s.data[at:at+len(delimiter)]) == delimiter)
}

// field scans the field that starts at an offset.
func (s *scanner) field(f *field, start int) {
	for s.SkipSpaces && start < len(s.data) && s.data[start] == ' ' {
		start++
	}
	*f = field{start: start}
	plain := start // Where the text outside quotes starts.
	if start < len(s.data) {
		switch c := s.data[start]; {
		case c == s.Enclose && c != 0:
			s.next++
			f.quoted, f.start = true, start+1
			if f.end, f.escaped = s.closingQuote(); f.end == len(s.data) {
				f.after, f.endsRow, f.endsData, f.err = f.end, true, true, errOpenQuote
				return
			}
			plain = f.end + 1
		case c == '"' && s.RefuseQuotes:
			f.err = errAmbiguous
		}
	}
	end := s.delimiter(f)
	if f.endsRow && end > plain && s.data[end-1] == '\r' && s.LineEnd == "\n" {
		end--
	}
	if !f.quoted {
		f.end = end
	} else if end != plain {
		f.err = errAfterQuote
	}
}

// delimiter passes the next separator or line end, and returns where it starts.
func (s *scanner) delimiter(f *field) int {
	for s.more() {
		at := int(s.marks[s.next])
		s.next++
		switch {
		case s.has(at, s.LineEnd):
			f.after, f.endsRow = at+len(s.LineEnd), true
		case s.has(at, s.Separator):
			f.after = at + len(s.Separator)
		default:
			f.escaped = f.escaped || s.data[at] == s.Escape
			continue
		}
		for f.after > at+1 && s.more() && int(s.marks[s.next]) < f.after {
			s.next++
		}
		return at
	}
	f.after, f.endsRow, f.endsData = len(s.data), true, true
	return len(s.data)
}

// closingQuote passes the quote that ends the field under way and returns its offset,
// or the length of the data if there is none.
func (s *scanner) closingQuote() (at int, escaped bool) {
	for s.more() {
		at = int(s.marks[s.next])
		s.next++
		switch {
		case s.escapes(s.data[at:], true):
			s.next++
			escaped = true
		case s.data[at] == s.Enclose:
			return at, escaped
		}
	}
	return len(s.data), escaped
}

// escapes reports whether text starts with two bytes that stand for the second.
func (o *Options) escapes(text []byte, quoted bool) bool {
	if len(text) < 2 || text[0] == 0 || text[1] == 0 {
		return false
	}
	if text[0] == o.Escape {
		return text[1] == o.Escape || text[1] == o.Enclose
	}
	return quoted && text[0] == o.Enclose && text[1] == o.Enclose
}

// appendValue appends the text of f without its escapes.
func (s *scanner) appendValue(dst []byte, f *field) []byte {
	for text := s.data[f.start:f.end]; len(text) > 0; text = text[1:] {
		if s.escapes(text, f.quoted) {
			text = text[1:]
		}
		dst = append(dst, text[0])
	}
	return dst
}

// trim applies TrimQuotes.
func (s *scanner) trim(f *field) {
	if !f.quoted && f.end-f.start >= 2 && s.data[f.start] == '"' && s.data[f.end-1] == '"' {
		f.start, f.end = f.start+1, f.end-1
	}
}

// empty reports whether a row holds nothing but separators, spaces and empty quoted fields.
func (s *scanner) empty(at, end int) bool {
	for at < end {
		switch c := s.data[at]; {
		case s.has(at, s.LineEnd):
			return true
		case s.has(at, s.Separator):
			at += len(s.Separator)
		case c == ' ' || c == '\r':
			at++
		case c == s.Enclose && c != 0 && end-at >= 2 && s.data[at+1] == c && (end-at == 2 || s.data[at+2] != c):
			at += 2
		default:
			return false
		}
	}
	return true
}

// wholeRows returns how many bytes of data, which starts with a row, are whole rows.
func (s *scanner) wholeRows(data []byte) int {
	if len(s.Separator) > 1 || len(s.LineEnd) > 1 || s.SkipSpaces {
		return s.wholeRowsByField(data)
	}
	lineEnd := s.LineEnd[0]
	if s.Enclose == 0 {
		return bytes.LastIndexByte(data, lineEnd) + 1
	}
	s.reset(data, [4]byte{s.Enclose, s.Enclose, s.Enclose, cmp.Or(s.Escape, s.Enclose)})
	end, from := 0, 0
	for s.quotes = s.quotes[:0]; s.more(); {
		at := s.marks[s.next]
		s.next++
		if data[at] != s.Enclose || at > 0 && data[at-1] != s.Separator[0] && data[at-1] != lineEnd {
			continue
		}
		closing, _ := s.closingQuote()
		if s.quotes = append(s.quotes, at, uint32(closing)); len(s.quotes) == maxQuotes {
			end = max(end, s.lastRowEnd(from, closing))
			from, s.quotes = closing, s.quotes[:0]
		}
	}
	return max(end, s.lastRowEnd(from, len(data)))
}

const maxQuotes = 4096

// lastRowEnd returns the offset after the last line end in a range that is between no pair of s.quotes, or 0.
func (s *scanner) lastRowEnd(from, to int) int {
	for n := len(s.quotes); n >= 0; n -= 2 {
		start := from
		if n > 0 {
			start = int(s.quotes[n-1])
		}
		if i := bytes.LastIndexByte(s.data[start:to], s.LineEnd[0]); i >= 0 {
			return start + i + 1
		}
		if n > 0 {
			to = int(s.quotes[n-2])
		}
	}
	return 0
}

// wholeRowsByField serves the dialects in which the byte before a quote does not tell whether it starts a field.
func (s *scanner) wholeRowsByField(data []byte) int {
	s.reset(data, s.meaningful())
	var f field
	for end := 0; ; {
		if s.field(&f, f.after); f.endsData {
			return end
		} else if f.endsRow {
			end = f.after
		}
	}
}
