package json

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/text"
)

var (
	errOpenArray = errors.New("invalid JSON: the input ends inside the outer array")
	errArray     = errors.New("the row is an array, not an object; set strip_outer_array:true to load its elements")
	errNotObject = errors.New("the row is not a JSON object")
	errNoRoot    = errors.New("the document has nothing at json_root")
	errNoField   = errors.New("no key or path of the row matches a column")
)

const failed = column.JSONFailed

// position says what a decoder's offset points at.
type position uint8

const (
	beforeDocument position = iota
	atArray                 // The bracket that opens an array of rows.
	afterElement
)

type decoder struct {
	text.Piece
	reader  *reader
	scanner column.JSONScanner
	objects []object // By node.

	offset   int
	position position
	rootAt   int // Where the document's root starts,
	after    int // and where a document that has one ends.

	stamp  uint64   // Identifies the row under way.
	stored []uint64 // The stamp of the last row that had each field.
	found  int      // The number of fields that this row has.
}

// decoders keeps buffers from load to load: a small load would spend most of its time making them.
var decoders = sync.Pool{New: func() any { return new(decoder) }}

func (r *reader) NewDecoder() format.Decoder { return r.newDecoder() }

func (r *reader) newDecoder() *decoder {
	d := decoders.Get().(*decoder)
	d.reader, d.Size, d.offset, d.position = r, 0, 0, beforeDocument
	d.objects, d.stored = column.Sized(d.objects, r.tree.nodes), column.Sized(d.stored, len(r.fields))
	return d
}

func (d *decoder) Close() {
	d.reader = nil
	if clear(d.objects); !d.Oversized() {
		decoders.Put(d)
	}
}

func (d *decoder) Cut() error {
	r := d.reader
	d.offset, d.position = 0, beforeDocument
	if r.inArray {
		d.position = afterElement
	}
	err := r.cutter.Cut(&d.Piece, r.wholeRows)
	if errors.Is(err, io.EOF) && r.inArray {
		return errOpenArray
	}
	if err == nil && d.Last {
		r.inArray = false // Next sees whether it is closed.
	}
	return err
}

func (d *decoder) Next() (*format.Batch, error) {
	s := &d.scanner
	if d.offset >= d.Size {
		if d.Last && d.position != beforeDocument {
			return nil, errOpenArray
		}
		return nil, nil
	}
	if d.offset == 0 {
		s.Reset(d.Data)
	}
	for d.Begin(len(d.reader.fields)); d.offset < d.Size && !d.Full(); {
		if d.reader.ByLine {
			d.line()
		} else if d.step(); d.offset == failed {
			d.offset = d.Size
			return nil, format.RowError{Origin: d.Origin(s.ErrAt), Err: s.Err}
		}
	}
	b := d.Batch(d.reader.selected)
	for i, field := range d.reader.selected {
		b.Columns[i].Type.Kind = d.reader.fields[field].Type.Kind
	}
	return b, nil
}

// line reads the next line as a document.
func (d *decoder) line() {
	s, start := &d.scanner, d.offset
	s.Data = d.Data[:d.Size]
	if i := bytes.Index(s.Data[start:], []byte(d.reader.LineEnd)); i >= 0 {
		s.Data = s.Data[:start+i]
	}
	d.offset = len(s.Data) + len(d.reader.LineEnd)
	at := s.Space(start)
	if at == len(s.Data) {
		return
	}
	var problem error
	end := d.findRoot(at)
	switch {
	case end == failed:
	case d.reader.root == nil:
		end, problem = d.row(at)
	default:
		_, problem = d.row(d.rootAt)
	}
	if end != failed && s.Space(end) != len(s.Data) {
		end = s.Expected(s.Space(end), "the end of the line")
	}
	if end == failed {
		problem = s.Err
	}
	d.endRow(start, end, problem)
}

// findRoot sets rootAt, to failed if there is none. If it has to pass the document it returns its end.
func (d *decoder) findRoot(at int) int {
	if d.rootAt = at; d.reader.root == nil {
		return at
	}
	d.rootAt = failed
	return d.walk(at, d.reader.root, 0)
}

// step reads one row or bracket of documents that may span lines.
func (d *decoder) step() {
	s, r := &d.scanner, d.reader
	if d.position != beforeDocument {
		at, closed := s.Punctuation(d.offset, d.position == atArray, ']')
		if d.offset, d.position = at, afterElement; !closed {
			d.element(at, at)
			return
		}
		if d.position = beforeDocument; r.root != nil && at != failed {
			d.offset = d.after
		}
		return
	}
	start := d.offset
	switch {
	case s.Has(start, r.LineEnd):
		d.offset += len(r.LineEnd)
		return
	case column.IsJSONSpace(s.Data[start]):
		d.offset++
		return
	}
	switch d.after = d.findRoot(start); {
	case d.after == failed:
		d.offset = failed
	case r.StripArray && s.Peek(d.rootAt) == '[':
		d.offset, d.position = d.rootAt, atArray
	default:
		if d.element(start, d.rootAt); r.root != nil {
			d.offset = d.after
		}
	}
}

// element reads the row at an offset, which errors locate at start.
func (d *decoder) element(start, at int) {
	end, problem := d.row(at)
	if d.offset = end; end != failed {
		d.endRow(start, end, problem)
	}
}

// row passes the row at an offset and stores its fields. It also returns what makes a well-formed row unfit.
func (d *decoder) row(at int) (int, error) {
	if at == failed {
		return 0, errNoRoot
	}
	d.stamp++
	d.found = 0
	end := d.walk(at, d.reader.row, 0)
	switch c := d.scanner.Peek(at); {
	case d.found > 0:
		return end, nil
	case c == '[' && !d.reader.StripArray:
		return end, errArray
	case c != '{':
		return end, errNotObject
	default:
		return end, errNoField
	}
}

func (d *decoder) endRow(start, end int, problem error) {
	if problem != nil {
		d.Reject(start, problem)
		return
	}
	if d.found < len(d.stored) {
		for field, stamp := range d.stored {
			if stamp != d.stamp {
				d.SetAbsent(field)
			}
		}
	}
	d.EndRow(start, end)
}
