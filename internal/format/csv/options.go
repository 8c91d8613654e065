// Package csv reads and writes delimited text.
//
// A field is given as the text that was written, where it lies in the input; only an unquoted
// \N is NULL. Blank lines are skipped, and when lines end with LF they may also end with CRLF.
package csv

import (
	"cmp"
	"errors"
	"strings"
)

// Options is a dialect. Its zero value is tab-separated lines in which quotes are data.
type Options struct {
	Separator string
	LineEnd   string
	// Enclose is the quote, or 0. It quotes a field only as its first byte, and is doubled to stand for itself.
	Enclose byte
	// Escape, if not 0, makes a quote or another Escape after it literal.
	Escape byte
	// TrimQuotes removes one outer pair of double quotes from a field that is not enclosed.
	TrimQuotes bool
	// RefuseQuotes fails the input if a field starts with a double quote: nobody said what that means.
	RefuseQuotes bool

	// SkipSpaces drops the spaces that a field starts with, before its quote too.
	SkipSpaces bool
	// SkipEmptyRows treats a row of empty fields, which is how a spreadsheet saves a blank one, as a blank line.
	SkipEmptyRows bool

	// SkipLines is the number of lines before the header, or before the first row.
	SkipLines int
	// HeaderRows is 1 if a row of names comes first, and 2 if a row of types follows it.
	HeaderRows int
	// Fields is the number of fields in a row; 0 means as many as in the header or first row.
	Fields int
	// PieceBytes overrides the size of a piece.
	PieceBytes int
}

const nullText = `\N`

// withDefaults fills in what o leaves out, and refuses a dialect that is ambiguous.
func (o Options) withDefaults() (Options, error) {
	o.Separator, o.LineEnd = cmp.Or(o.Separator, "\t"), cmp.Or(o.LineEnd, "\n")
	if o.Escape == o.Enclose {
		o.Escape = 0
	}
	if strings.Contains(o.Separator, o.LineEnd) {
		return o, errors.New("column_separator and line_delimiter cannot be told apart")
	}
	o.SkipSpaces = o.SkipSpaces && o.Separator[0] != ' ' && o.LineEnd[0] != ' '
	for _, c := range []byte{o.Enclose, o.Escape} {
		if c != 0 && strings.IndexByte(o.Separator+o.LineEnd, c) >= 0 {
			return o, errors.New("enclose and escape must not occur in column_separator or line_delimiter")
		}
	}
	return o, nil
}
