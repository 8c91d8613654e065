package csv

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/text"
)

type reader struct {
	options  Options
	cutter   *text.Cutter
	names    []string // From the header.
	selected []int
}

// NewReader reads source up to its first row. Fields that no header names are c1, c2 and so on.
func NewReader(source io.Reader, options Options) (format.Reader, error) {
	options, err := options.withDefaults()
	if err != nil {
		return nil, err
	}
	r := &reader{options: options, cutter: text.NewCutter(source, options.LineEnd, options.PieceBytes)}
	d := r.newDecoder()
	defer d.Close()
	if err := r.cutter.SkipLines(&d.Piece, options.SkipLines); err != nil {
		return nil, err
	}
	for i := range options.HeaderRows {
		row, err := d.firstRow(true)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			r.names = row
		}
	}
	if options.Fields == 0 {
		row := r.names
		if options.HeaderRows == 0 {
			row, err = d.firstRow(false)
		}
		r.options.Fields = len(row)
	}
	return r, err
}

func (r *reader) Fields() []column.Field {
	fields := make([]column.Field, r.options.Fields)
	for i := range fields {
		fields[i].Type.Kind = column.String
		if i < len(r.names) {
			fields[i].Name = strings.TrimSpace(r.names[i])
		}
		if fields[i].Name == "" {
			fields[i].Name = "c" + strconv.Itoa(i+1)
		}
	}
	return fields
}

func (r *reader) Select(s format.Selection) error {
	r.selected = s.Fields
	return nil
}

func (*reader) Close() error { return nil }

// decoders keeps buffers from load to load: a small load would spend most of its time making them.
var decoders = sync.Pool{New: func() any { return new(decoder) }}

func (r *reader) NewDecoder() format.Decoder { return r.newDecoder() }

func (r *reader) newDecoder() *decoder {
	d := decoders.Get().(*decoder)
	d.reader, d.scanner.Options, d.Size, d.offset = r, &r.options, 0, 0
	o := &r.options
	d.BinaryDelimiters = !utf8.ValidString(o.Separator) || !utf8.ValidString(o.LineEnd) || max(o.Enclose, o.Escape) >= utf8.RuneSelf
	return d
}

type decoder struct {
	text.Piece
	reader  *reader
	scanner scanner
	offset  int // Of the next row.
}

func (d *decoder) Close() {
	d.reader, d.scanner.Options = nil, nil
	if !d.Oversized() {
		decoders.Put(d)
	}
}

func (d *decoder) Cut() error {
	d.offset = 0
	return d.reader.cutter.Cut(&d.Piece, d.scanner.wholeRows)
}

// firstRow returns the fields of the next row that is not blank, or nil at the end of the input.
func (d *decoder) firstRow(consume bool) ([]string, error) {
	s := &d.scanner
	for {
		if err := d.Cut(); errors.Is(err, io.EOF) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		s.reset(d.Data, s.meaningful())
		for d.offset < d.Size {
			row, err := s.row(d.offset)
			if consume {
				err = cmp.Or(d.reader.cutter.CheckLineEnds(d.Data[row.Start:row.End]), err)
			}
			if err != nil {
				return nil, format.RowError{Origin: d.Origin(row.Start), Err: err}
			}
			if row.Fields == nil || consume {
				d.offset = row.End
			}
			if row.Fields != nil {
				d.reader.cutter.Unread(&d.Piece, d.offset)
				return row.Fields, nil
			}
		}
	}
}

// blank reports whether the first field of a row is an empty line.
func (f *field) blank() bool { return f.endsRow && !f.quoted && f.start == f.end }

func (d *decoder) Next() (*format.Batch, error) {
	if d.offset == d.Size {
		return nil, nil
	}
	s := &d.scanner
	if d.offset == 0 {
		s.reset(d.Data, s.meaningful())
	}
	for d.Begin(s.Fields); d.offset < d.Size && !d.Full(); {
		if err := d.row(); err != nil {
			return nil, err
		}
	}
	return d.Batch(d.reader.selected), nil
}

// row adds the next row to the batch, or rejects it. Its error is one that leaves the rest of the input in doubt.
func (d *decoder) row() error {
	s := &d.scanner
	simple := len(s.Separator) == 1 && s.Separator[0] != s.LineEnd[0] && !s.TrimQuotes && !s.SkipSpaces
	start, count := d.offset, 0
	var problem error
	f := field{after: start} // In the loop's header it would be copied at each turn.
	for ; !f.endsRow; count++ {
		if simple {
			count, f.after = d.plainFields(count, f.after)
		}
		s.field(&f, f.after)
		d.offset = f.after
		switch {
		case f.err == nil && count == 0 && f.blank():
			return nil
		case f.err == nil && count < s.Fields:
			d.store(count, &f)
		case f.err == nil:
		case errors.Is(f.err, errAfterQuote):
			problem = f.err
		default:
			return format.RowError{Origin: d.Origin(start), Err: f.err}
		}
	}
	if (s.SkipEmptyRows || count == 1 && s.Fields > 1) && s.empty(start, d.offset) {
		return nil
	}
	if problem == nil && count != s.Fields {
		problem = fmt.Errorf("the row has %d fields, not %d, when split at %q", count, s.Fields, s.Separator)
	}
	if problem != nil {
		d.Reject(start, problem)
	} else {
		d.EndRow(start, d.offset)
	}
	return nil
}

// plainFields stores fields for as long as the next mark is a separator, which is nearly always.
// It takes and returns the number of the next field and its offset.
func (d *decoder) plainFields(number, offset int) (int, int) {
	s := &d.scanner
	data, separator, start := s.data, s.Separator[0], uint32(offset)
	marks := s.marks[min(s.next, len(s.marks)):]
	marks = marks[:max(0, min(len(marks), s.Fields-number))]
	cells, cell, stride := d.Cells, number*d.Stride+d.Rows, d.Stride
	n := 0
	for ; n < len(marks) && data[marks[n]] == separator; n++ {
		end := marks[n]
		cells[cell] = column.Span{Start: start, End: end}
		if end-start == uint32(len(nullText)) && string(data[start:start+2]) == nullText {
			d.SetNull(number + n)
		}
		cell, start = cell+stride, end+1
	}
	s.next += n
	return number + n, int(start)
}

func (d *decoder) store(number int, f *field) {
	s := &d.scanner
	if !f.quoted && string(s.data[f.start:f.end]) == nullText {
		d.SetNull(number)
		return
	}
	if s.TrimQuotes {
		s.trim(f)
	}
	span := column.Span{Start: uint32(f.start), End: uint32(f.end)}
	if f.escaped {
		span.Start = uint32(len(d.Data))
		d.Data = s.appendValue(d.Data, f)
		span.End = uint32(len(d.Data))
	}
	d.Cells[number*d.Stride+d.Rows] = span
}
