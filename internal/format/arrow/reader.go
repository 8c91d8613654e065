package arrow

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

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
	root := m.root()
	return root.scalar(1, 1, 0), root.table(2)
}

func (m Message) root() table { return (&flatbuffer{data: m.Metadata}).root() }

// checkVersion refuses the layouts from before Arrow 1.0 that would be misread as today's.
func (m Message) checkVersion() error {
	const v4 = 3
	root := m.root()
	if root.scalar(0, 2, 0) < v4 || slices.ContainsFunc(root.tables(4), func(pair table) bool { return string(pair.text(0)) == "ARROW:experimental_compression" }) {
		return errors.New("the data was written by an Arrow older than 0.8, or compressed by one older than 1.0")
	}
	return nil
}

// pieceRows lets several decoders share one large record batch.
const pieceRows = 16 * column.BlockRows

// source returns the next message. Its body may lie in buffer, which grows under share.
type source func(buffer []byte, share *columnar.Share) (Message, error)

type reader struct {
	columnar.Options
	next       source
	schema     *schema
	schemaText []byte
	selected   []int
	wanted     []bool // By field.
	inputBytes int64

	dictionaries map[int]*dictionary // Replaced, never changed.
	meter        columnar.Meter      // Of the dictionaries.
	rest         piece               // What is left of the last record batch.
	spare        []*record
	err          error
}

// piece is rows lo to hi-1 of a record batch.
type piece struct {
	*record
	dictionaries map[int]*dictionary
	lo, hi       int
	rowsBefore   int64 // In earlier record batches.
}

// NewMessageReader reads the messages that next returns until it returns io.EOF. It keeps their bytes.
func NewMessageReader(next func() (Message, error), options columnar.Options) (format.Reader, error) {
	return readFrom(func([]byte, *columnar.Share) (Message, error) { return next() }, options)
}

// readFrom returns the reader of messages that start with their schema.
func readFrom(next source, options columnar.Options) (format.Reader, error) {
	m, err := next(nil, new(columnar.Share))
	kind, header := m.header()
	if errors.Is(err, io.EOF) || err == nil && kind != headerSchema {
		err = errors.New("the data does not start with a schema")
	}
	if err != nil {
		return nil, fmt.Errorf("arrow: %w", err)
	}
	return newReader(header, m.Metadata, next, options)
}

// newReader takes a Schema table and, if others may follow, the message that it came in.
func newReader(header table, schemaText []byte, next source, options columnar.Options) (format.Reader, error) {
	s, err := readSchema(header)
	if err != nil {
		return nil, fmt.Errorf("arrow: %w", err)
	}
	return &reader{
		Options: options, next: next, schema: s, schemaText: schemaText, wanted: make([]bool, len(s.fields)),
		dictionaries: map[int]*dictionary{}, meter: columnar.Meter{Memory: options.Memory},
	}, nil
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
	for _, i := range s.Fields {
		r.wanted[i] = true
	}
	return nil
}

func (r *reader) Close() error {
	r.meter.Release()
	return nil
}

func (r *reader) NewDecoder() format.Decoder {
	d := &decoder{reader: r, meter: columnar.Meter{Memory: r.Memory}}
	d.body.Meter, d.decompressed.Meter, d.divider.Share.Meter = &d.meter, &d.meter, &d.meter
	for _, i := range r.selected {
		d.columns = append(d.columns, newArrayDecoder(r.schema.fields[i], r.Zone, &d.meter))
	}
	d.batch.Columns = make([]*column.Vector, len(d.columns))
	return d
}

// drop ends one use of a record, which may be nil. After the last, a later message takes its buffers.
func (r *reader) drop(used *record) {
	if used == nil {
		return
	}
	if used.users--; used.users == 0 {
		r.spare = append(r.spare, used)
	}
}

// readMessage reads the next message for a decoder. No rows are left of the last.
func (r *reader) readMessage(d *decoder) error {
	r.drop(r.rest.record)
	r.rest.record = nil
	if len(r.spare) == 0 {
		r.spare = append(r.spare, new(record))
	}
	spare := r.spare[len(r.spare)-1]
	m, err := r.next(spare.body, &d.body)
	if err == nil {
		err = m.checkVersion()
	}
	if err != nil {
		return err
	}
	r.inputBytes += int64(len(m.Metadata) + len(m.Body))
	d.meter.InputBytes, r.meter.InputBytes = r.inputBytes, r.inputBytes
	switch kind, header := m.header(); kind {
	case headerSchema:
		if !bytes.Equal(m.Metadata, r.schemaText) {
			return errors.New("the schema changes from one stream to the next")
		}
		return nil
	case headerDictionary:
		return r.readDictionary(header, m.Body)
	case headerRecord:
		*spare, r.spare = record{header: header, body: m.Body, plain: spare.plain, users: 1}, r.spare[:len(r.spare)-1]
		rows, err := recordRows(header)
		r.rest = piece{record: spare, hi: rows, rowsBefore: r.rest.rowsBefore + int64(r.rest.hi), dictionaries: r.dictionaries}
		if err == nil && rows == 0 { // No decoder will check that it is really empty.
			_, err = spare.arrays(r.schema.fields, r.wanted, &d.decompressed)
		}
		return err
	default:
		return errBadMetadata
	}
}

type decoder struct {
	reader  *reader
	columns []*arrayDecoder
	piece   piece
	batch   format.Batch
	divider columnar.Divider

	meter              columnar.Meter
	body, decompressed columnar.Share // Of the record batches that it was the first to need.
}

func (d *decoder) Cut() error {
	r := d.reader
	r.drop(d.piece.record)
	d.piece = piece{}
	d.divider.Reset()
	for r.err == nil && r.rest.lo == r.rest.hi {
		r.err = r.readMessage(d)
	}
	if r.err != nil {
		return r.err
	}
	d.piece, d.meter.InputBytes = r.rest, r.inputBytes
	d.piece.hi = min(r.rest.hi, r.rest.lo+pieceRows)
	r.rest.lo = d.piece.hi
	d.piece.users++
	return nil
}

func (d *decoder) Next() (*format.Batch, error) { return d.divider.Next(d.decode) }

func (d *decoder) decode() (*format.Batch, error) {
	r, p := d.reader, &d.piece
	if p.lo == p.hi {
		return nil, nil
	}
	arrays, err := p.arrays(r.schema.fields, r.wanted, &d.decompressed)
	if err != nil {
		return nil, err
	}
	d.batch.Rows = min(p.hi-p.lo, p.blockRows)
	for i, c := range d.columns {
		if d.batch.Columns[i], err = c.decode(arrays[r.selected[i]], p.lo, p.lo+d.batch.Rows, p.dictionaries); err != nil {
			return nil, fmt.Errorf("column %q: %w", c.Name, err)
		}
	}
	p.lo += d.batch.Rows
	return &d.batch, nil
}

func (d *decoder) Locate(row int) format.Origin {
	return format.Origin{Row: d.piece.rowsBefore + int64(d.piece.lo-d.batch.Rows+d.divider.Start()+row) + 1}
}

func (d *decoder) Close() { d.meter.Release() }
