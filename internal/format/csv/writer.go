package csv

import (
	"cmp"
	"io"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
)

type writer struct {
	Options
	out           io.Writer
	special       [256]bool // The bytes that call for quotes.
	bareNumbers   bool      // No number or time can hold one.
	buffer, value []byte
}

// NewWriter returns a writer that encloses a field wherever it could otherwise be read as something
// else. Of the options it uses Separator, LineEnd, HeaderRows and Enclose, which defaults to a double quote.
func NewWriter(out io.Writer, fields []column.Field, options Options) (format.Writer, error) {
	options.Enclose = cmp.Or(options.Enclose, '"')
	options, err := options.withDefaults()
	if err != nil {
		return nil, err
	}
	w := &writer{Options: options, out: out}
	for _, c := range []byte(w.Separator + w.LineEnd + "\r\n") {
		w.special[c] = true
	}
	w.special[w.Enclose] = true
	w.bareNumbers = !w.needsQuotes([]byte("0123456789+-.: eInfinityNaN"))
	header := &column.Batch{Rows: options.HeaderRows}
	for _, f := range fields {
		v := column.NewVector(column.Of(column.String))
		v.AppendString(f.Name)
		v.AppendString(f.Type.String())
		header.Columns = append(header.Columns, v)
	}
	return w, w.Write(header)
}

func (w *writer) Write(b *column.Batch) error {
	text := w.buffer[:0]
	for row := range b.Rows {
		for i, v := range b.Columns {
			if i > 0 && len(w.Separator) == 1 { // This spares a call.
				text = append(text, w.Separator[0])
			} else if i > 0 {
				text = append(text, w.Separator...)
			}
			if v.IsNull(row) {
				text = append(text, nullText...)
				continue
			}
			start := len(text)
			if text = column.AppendText(text, v, row); w.bareNumbers && (v.Type.Kind.IsNumber() || v.Type.Kind.IsTime()) {
				continue
			}
			// A lone empty field would be a blank line.
			if w.needsQuotes(text[start:]) || len(text) == start && len(b.Columns) == 1 {
				w.value = append(w.value[:0], text[start:]...)
				text = w.appendQuoted(text[:start], w.value)
			}
		}
		text = append(text, w.LineEnd...)
	}
	if w.buffer = text; len(text) == 0 {
		return nil
	}
	_, err := w.out.Write(text)
	return err
}

func (w *writer) needsQuotes(value []byte) bool {
	for _, c := range value {
		if w.special[c] {
			return true
		}
	}
	return string(value) == nullText || len(value) >= 3 && string(value[:3]) == "\ufeff"
}

func (w *writer) appendQuoted(dst, value []byte) []byte {
	dst = append(dst, w.Enclose)
	for _, c := range value {
		if dst = append(dst, c); c == w.Enclose {
			dst = append(dst, c)
		}
	}
	return append(dst, w.Enclose)
}

func (*writer) Close() error { return nil }
