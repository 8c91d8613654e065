package arrow

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/columnar"
)

// Message is one message of the IPC protocol, as a stream or Flight carries it.
type Message struct{ Metadata, Body []byte }

// The members of the MessageHeader union.
const (
	headerSchema = iota + 1
	headerDictionary
	headerRecord
)

func (m Message) header() (kind int, header table) {
	root := (&flatbuffer{data: m.Metadata}).root()
	return root.scalar(1, 1, 0), root.table(2)
}

// pieceRows lets several decoders share one large record batch.
const pieceRows = 16 * column.BlockRows

type reader struct {
	next       func() (Message, error)
	zone       *time.Location
	schema     *schema
	schemaText []byte
	selected   []int

	dictionaries map[int]*dictionary // Replaced, never changed.
	rest         piece               // What is left of the last record batch.
	err          error
}

// piece is rows lo to hi-1 of a record batch.
type piece struct {
	arrays       func() ([]*stored, error)
	dictionaries map[int]*dictionary
	lo, hi       int
	rowsBefore   int64 // In earlier record batches.
}

// NewMessageReader reads the messages that next returns until it returns io.EOF. It keeps their bytes.
func NewMessageReader(next func() (Message, error), zone *time.Location) (format.Reader, error) {
	r := &reader{next: next, zone: zone, dictionaries: map[int]*dictionary{}}
	m, err := next()
	if kind, header := m.header(); errors.Is(err, io.EOF) || err == nil && kind != headerSchema {
		err = errors.New("the data does not start with a schema")
	} else if err == nil {
		r.schemaText = m.Metadata
		r.schema, err = readSchema(header)
	}
	if err != nil {
		return nil, fmt.Errorf("arrow: %w", err)
	}
	return r, nil
}

func (r *reader) Fields() []column.Field {
	fields := make([]column.Field, len(r.schema.fields))
	for i, f := range r.schema.fields {
		fields[i] = f.Field
	}
	return fields
}

func (r *reader) Select(s format.Selection) error {
	r.selected = s.Fields
	return nil
}

func (*reader) Close() error { return nil }

func (r *reader) NewDecoder() format.Decoder {
	d := &decoder{reader: r}
	for _, i := range r.selected {
		d.columns = append(d.columns, newArrayDecoder(r.schema.fields[i], r.zone))
	}
	d.batch.Columns = make([]*column.Vector, len(d.columns))
	return d
}

func (r *reader) readMessage() error {
	m, err := r.next()
	if err != nil {
		return err
	}
	switch kind, header := m.header(); kind {
	case headerSchema:
		if !bytes.Equal(m.Metadata, r.schemaText) {
			return errors.New("the schema changes from one stream to the next")
		}
		return nil
	case headerDictionary:
		return r.readDictionary(header, m.Body)
	case headerRecord:
		rows, err := recordRows(header)
		r.rest = piece{hi: rows, rowsBefore: r.rest.rowsBefore + int64(r.rest.hi), dictionaries: r.dictionaries}
		r.rest.arrays = sync.OnceValues(func() ([]*stored, error) {
			return readRecord(header, m.Body, r.schema.fields, func(i int) bool { return slices.Contains(r.selected, i) })
		})
		if err == nil && rows == 0 { // No decoder will check that it is really empty.
			_, err = r.rest.arrays()
		}
		return err
	default:
		return errBadMetadata
	}
}

func (r *reader) readDictionary(header table, body []byte) error {
	id, isDelta := header.scalar(0, 8, 0), header.scalar(2, 1, 0) != 0
	f := r.schema.coded[id]
	if f == nil {
		return columnar.Corruptf("no column uses dictionary %d", id)
	}
	arrays, err := readRecord(header.table(1), body, []*field{f}, func(int) bool { return true })
	if err != nil {
		return err
	}
	added, err := newArrayDecoder(f, r.zone).decode(arrays[0], 0, arrays[0].rows, r.dictionaries)
	if err != nil {
		return fmt.Errorf("dictionary of column %q: %w", f.Name, err)
	}
	d := &dictionary{values: column.NewVector(f.Type)}
	if old := r.dictionaries[id]; isDelta && old != nil {
		d.values = fork(old.values)
	}
	if d.values.Size()/2+weigh(added, 0, added.Len()) > columnar.MaxBlockBytes {
		return fmt.Errorf("dictionary of column %q: %w", f.Name, columnar.ErrLargeBlock)
	}
	d.values.AppendRange(added, 0, added.Len())
	if f.Type.Layout() == column.BytesLayout && len(d.values.Nulls) == 0 {
		d.shared = column.NewDictionary(d.values)
		d.shared.Lasting = true
	}
	r.dictionaries = maps.Clone(r.dictionaries)
	r.dictionaries[id] = d
	return nil
}

// fork returns a vector that shares v's rows, and can be appended to while others read v.
func fork(v *column.Vector) *column.Vector {
	f := *v
	f.Children = nil
	for _, child := range v.Children {
		f.Children = append(f.Children, fork(child))
	}
	return &f
}

type decoder struct {
	reader  *reader
	columns []*arrayDecoder
	piece   piece
	batch   format.Batch
}

func (d *decoder) Cut() error {
	r := d.reader
	for r.err == nil && r.rest.lo == r.rest.hi {
		r.err = r.readMessage()
	}
	if r.err != nil {
		return r.err
	}
	d.piece = r.rest
	d.piece.hi = min(r.rest.hi, r.rest.lo+pieceRows)
	r.rest.lo = d.piece.hi
	return nil
}

func (d *decoder) Next() (*format.Batch, error) {
	p := &d.piece
	if p.lo == p.hi {
		return nil, nil
	}
	arrays, err := p.arrays()
	if err != nil {
		return nil, err
	}
	d.batch.Rows = min(p.hi-p.lo, column.BlockRows)
	for i, c := range d.columns {
		if d.batch.Columns[i], err = c.decode(arrays[d.reader.selected[i]], p.lo, p.lo+d.batch.Rows, p.dictionaries); err != nil {
			return nil, fmt.Errorf("column %q: %w", c.Name, err)
		}
	}
	p.lo += d.batch.Rows
	return &d.batch, nil
}

func (d *decoder) Locate(row int) format.Origin {
	return format.Origin{Row: d.piece.rowsBefore + int64(d.piece.lo-d.batch.Rows+row) + 1}
}

func (*decoder) Close() {}
