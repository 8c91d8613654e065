package json

import (
	"errors"
	"io"
	"unicode/utf8"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
)

type writer struct {
	out    io.Writer
	keys   [][]byte
	buffer []byte
}

// NewWriter returns a writer of one object on each line.
func NewWriter(out io.Writer, fields []column.Field) format.Writer {
	w := &writer{out: out}
	var comma []byte
	for _, f := range fields {
		w.keys = append(w.keys, append(column.AppendJSONString(comma, []byte(f.Name)), ':'))
		comma = []byte{','}
	}
	return w
}

func (w *writer) Write(b *column.Batch) error {
	text := w.buffer[:0]
	for row := range b.Rows {
		text = append(text, '{')
		for i, v := range b.Columns {
			text = column.AppendJSON(append(text, w.keys[i]...), v, row)
		}
		text = append(text, "}\n"...)
	}
	if w.buffer = text; !utf8.Valid(text) {
		return errors.New("a VARBINARY value is not UTF-8, so JSON cannot hold it; select its hex(), or write Parquet")
	}
	_, err := w.out.Write(text)
	return err
}

func (*writer) Close() error { return nil }
