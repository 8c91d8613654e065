package columnar

import (
	"io"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
)

// Reader presents a File as a format.Reader whose pieces are its groups.
type Reader struct {
	File
	Counters Counters

	fields   []FieldIndex
	hints    []Hint
	next     int   // The group that the next Cut takes.
	nextRows int64 // The rows before it.
}

// Select implements format.Reader.
func (r *Reader) Select(s format.Selection) error {
	for _, field := range s.Fields {
		r.fields = append(r.fields, FieldIndex(field))
	}
	for i, h := range s.Hints {
		r.hints = append(r.hints, Hint{Field: r.fields[h.Column], Predicate: &s.Hints[i].Predicate})
	}
	return nil
}

// NewDecoder implements format.Reader.
func (r *Reader) NewDecoder() format.Decoder {
	d := &groupDecoder{reader: r, cursor: NewCursor(r.File, r.fields, r.hints, &r.Counters)}
	d.divider.Share.Meter = d.cursor.meter
	d.batch.Columns = make([]*column.Vector, len(r.fields))
	return d
}

// Close implements format.Reader.
func (*Reader) Close() error { return nil }

type groupDecoder struct {
	reader     *Reader
	cursor     *Cursor
	group      int
	rowsBefore int64
	started    bool
	batch      format.Batch
	divider    Divider
}

func (d *groupDecoder) Cut() error {
	r := d.reader
	if r.next == len(r.Groups()) {
		return io.EOF
	}
	d.group, d.rowsBefore, d.started = r.next, r.nextRows, false
	r.nextRows += r.Groups()[r.next]
	r.next++
	d.divider.Reset()
	return nil
}

func (d *groupDecoder) Next() (*format.Batch, error) { return d.divider.Next(d.decode) }

func (d *groupDecoder) decode() (_ *format.Batch, err error) {
	if !d.started {
		if err := d.cursor.Start(d.group); err != nil {
			return nil, err
		}
		d.started = true
	}
	if !d.cursor.Next() {
		return nil, nil
	}
	d.batch.Rows = int(d.cursor.Block().Len())
	for i := range d.batch.Columns {
		if d.batch.Columns[i], err = d.cursor.Read(i); err != nil {
			return nil, err
		}
	}
	return &d.batch, nil
}

func (d *groupDecoder) Locate(row int) format.Origin {
	return format.Origin{Row: d.rowsBefore + d.cursor.Block().Start + int64(d.divider.Start()+row) + 1}
}

func (d *groupDecoder) Close() { d.cursor.Release() }
