package pattern

import (
	"bytes"
	"unicode/utf8"

	"github.com/doric-db/doric/column"
)

// Like is a LIKE pattern. It serves one goroutine.
type Like struct {
	// runs are the parts between the percent signs. The first must lie at the start of the text and the last at its end.
	runs []run
	searcher
}

// run matches a fixed number of characters.
type run struct {
	pieces     []piece
	characters int
}

// piece is a literal and then so many underscores.
type piece struct {
	literal []byte
	skip    int
}

// NewLike parses a pattern. An escape character makes the next one literal, and at the end is itself literal.
func NewLike(pattern []byte, escape rune) *Like {
	l := &Like{runs: []run{{pieces: []piece{{}}}}}
	for len(pattern) > 0 {
		c, size := utf8.DecodeRune(pattern)
		escaped := c == escape && size < len(pattern)
		if escaped {
			pattern = pattern[size:]
			_, size = utf8.DecodeRune(pattern)
		}
		r := &l.runs[len(l.runs)-1]
		last := &r.pieces[len(r.pieces)-1]
		switch {
		case c == '%' && !escaped:
			l.runs = append(l.runs, run{pieces: []piece{{}}})
			r.characters--
		case c == '_' && !escaped:
			last.skip++
		case last.skip > 0:
			r.pieces = append(r.pieces, piece{literal: bytes.Clone(pattern[:size])})
		default:
			last.literal = append(last.literal, pattern[:size]...)
		}
		r.characters++
		pattern = pattern[size:]
	}
	// Testing an end is quicker than any search.
	if len(l.Prefix()) == 0 && l.runs[len(l.runs)-1].characters == 0 {
		var literals [][]byte
		for _, r := range l.runs {
			for _, p := range r.pieces {
				literals = append(literals, p.literal)
			}
		}
		l.searcher = newSearcher(literals)
	}
	return l
}

// Prefix returns what every match starts with.
func (l *Like) Prefix() []byte { return l.runs[0].pieces[0].literal }

// IsLiteral reports whether the pattern matches its prefix and nothing else.
func (l *Like) IsLiteral() bool { return len(l.runs) == 1 && l.runs[0].isLiteral() }

func (r *run) isLiteral() bool { return len(r.pieces) == 1 && r.pieces[0].skip == 0 }

// Narrow removes from mask the rows of v, which is not coded, that do not match.
func (l *Like) Narrow(v *column.Vector, mask column.Mask) {
	l.narrow(v, mask)
	open := len(l.runs) > 1 && l.runs[len(l.runs)-1].characters == 0
	switch {
	case open && len(l.runs) == 3 && l.runs[0].characters == 0 && l.runs[1].isLiteral():
	case open && len(l.runs) == 2 && l.runs[0].isLiteral() && l.runs[0].characters > 0:
		prefix := l.Prefix()
		mask.Keep(func(i int) bool {
			s := v.Spans[i]
			return s.Len() >= len(prefix) && v.Data[s.Start] == prefix[0] && bytes.HasPrefix(v.Data[s.Start:], prefix)
		})
	default:
		mask.Keep(func(i int) bool { return l.Match(v.Bytes(i)) })
	}
}

// Match reports whether the whole text matches.
func (l *Like) Match(text []byte) bool {
	text, ok := l.runs[0].cut(text)
	if !ok || len(l.runs) == 1 {
		return ok && len(text) == 0
	}
	last := &l.runs[len(l.runs)-1]
	end := len(text) - len(last.pieces[0].literal)
	if !last.isLiteral() {
		end = len(text)
		for range last.characters {
			_, size := utf8.DecodeLastRune(text[:end])
			end -= size
		}
	}
	if _, ok = last.cut(text[max(end, 0):]); !ok {
		return false
	}
	text = text[:end]
	for i := 1; i < len(l.runs)-1 && ok; i++ {
		text, ok = l.runs[i].cutThrough(text)
	}
	return ok
}

// cut returns what follows the run, if the text starts with it.
func (r *run) cut(text []byte) (rest []byte, ok bool) {
	for _, p := range r.pieces {
		if text, ok = bytes.CutPrefix(text, p.literal); !ok {
			return nil, false
		}
		for range p.skip {
			if len(text) == 0 {
				return nil, false
			}
			_, size := utf8.DecodeRune(text)
			text = text[size:]
		}
	}
	return text, true
}

// cutThrough returns what follows the first place where the run matches.
func (r *run) cutThrough(text []byte) (rest []byte, ok bool) {
	for {
		at := bytes.Index(text, r.pieces[0].literal)
		if at < 0 {
			return nil, false
		}
		if rest, ok = r.cut(text[at:]); ok || at == len(text) {
			return rest, ok
		}
		_, size := utf8.DecodeRune(text[at:])
		text = text[at+size:]
	}
}
