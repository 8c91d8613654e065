package orc

import (
	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/columnar"
	"github.com/doric-db/doric/internal/format/foreign"
)

// NewDecoder implements columnar.File.
func (f *file) NewDecoder(field columnar.FieldIndex, meter *columnar.Meter) columnar.Decoder {
	n := f.nodes[field]
	if n != f.root { // A whole row can be NULL, so the field is read as the one field of the root.
		n = &node{Field: column.Field{Type: column.StructOf(n.Field)}, kind: kindStruct, children: []*node{n}}
	}
	return &decoder{file: f, root: f.newColumnReader(n, meter)}
}

type decoder struct {
	file      *file
	root      *columnReader
	stripe    *stripe // Kept for the other decoders.
	row, rows int64
}

func (d *decoder) Start(group int) error {
	s, err := d.file.stripes[group]()
	if err != nil {
		return err
	}
	d.stripe, d.row, d.rows = s, 0, d.file.stripeRows[group]
	return d.root.start(s)
}

func (d *decoder) Read(rows columnar.Range) (*column.Vector, error) {
	if err := d.skipTo(rows.Start, rows.Len()); err != nil {
		return nil, err
	}
	v, err := d.root.read(int(rows.Len()))
	if d.row = rows.End; err != nil || d.root.node == d.file.root {
		return v, err
	}
	return v.Children[0], nil
}

// skipTo seeks to the row index entry before a row, if that is ahead, and reads on from there a step at a time.
func (d *decoder) skipTo(row, step int64) error {
	if stride := d.file.indexStride; stride > 0 && row/stride > d.row/stride {
		indexed, err := d.root.loadIndex(d.rows)
		if indexed {
			d.row, err = row/stride*stride, d.root.seek(int(row/stride))
		}
		if err != nil {
			return err
		}
	}
	for d.row < row {
		n := min(row-d.row, step)
		if _, err := d.root.read(int(n)); err != nil {
			return err
		}
		d.row += n
	}
	return nil
}

// columnReader reads one column, and through its children those below it.
type columnReader struct {
	*node
	file     *file
	children []*columnReader
	values   valueReader
	present  flagStream
	out      *column.Vector
	share    columnar.Share // That of the text, dictionary or elements in out.

	stored *storedColumn
	parts  []part // In the order in which the row index locates them.
	index  []indexEntry
}

// valueReader reads the values of one kind of column.
type valueReader interface {
	// start opens the streams of a stripe with r.open.
	start(r *columnReader, s *stripe) error
	// read fills r.out, which is empty, with n values.
	read(r *columnReader, n int) error
}

func (f *file) newColumnReader(n *node, meter *columnar.Meter) *columnReader {
	r := &columnReader{node: n, file: f, values: f.newValueReader(n, meter), present: flagStream{stream: f.newStream(meter), packed: true}}
	r.share.Meter = meter
	r.out = &column.Vector{Type: n.Type, Children: make([]*column.Vector, len(n.Type.Fields))}
	for _, child := range n.children {
		r.children = append(r.children, f.newColumnReader(child, meter))
	}
	return r
}

func (r *columnReader) hasNulls() bool { return r.stored.streams[presentStream].size > 0 }

func (r *columnReader) start(s *stripe) error {
	r.stored, r.parts, r.index = &s.columns[r.id], r.parts[:0], nil
	if r.stored.streams[presentStream].start > 0 {
		r.open(&r.present, presentStream)
	}
	if r.stored.coded && r.Type.Layout() != column.BytesLayout {
		return columnar.Corruptf("a column of type %s has a dictionary", r.Type)
	}
	for _, child := range r.children {
		if err := child.start(s); err != nil {
			return err
		}
	}
	return r.values.start(r, s)
}

func (r *columnReader) open(p part, kind streamKind) {
	p.start(r.stored.streams[kind])
	r.parts = append(r.parts, p)
}

func (r *columnReader) openInts(s *intStream, kind streamKind, signed bool) {
	s.runs.Signed, s.runs.Version1 = signed, r.stored.version1
	r.open(s, kind)
}

// loadIndex reports whether r and the columns below it all have a row index.
func (r *columnReader) loadIndex(rows int64) (indexed bool, err error) {
	if r.index == nil && len(r.parts) > 0 {
		if r.index, err = r.file.readRowIndex(r.stored, rows); r.index == nil || err != nil {
			return false, err
		}
	}
	for _, child := range r.children {
		if indexed, err = child.loadIndex(rows); !indexed {
			return false, err
		}
	}
	return true, nil
}

func (r *columnReader) seek(entry int) error {
	if len(r.parts) > 0 {
		p := r.index[entry].position
		for _, part := range r.parts {
			if err := part.seek(&p); err != nil {
				return err
			}
		}
	}
	for _, child := range r.children {
		if err := child.seek(entry); err != nil {
			return err
		}
	}
	return nil
}

// read returns the next n rows, valid until the next call. The caller may spread them.
func (r *columnReader) read(n int) (_ *column.Vector, err error) {
	var nulls []bool
	present := n
	if r.hasNulls() {
		if nulls, err = r.present.takeBits(n, false); err != nil {
			return nil, err
		}
		for _, null := range nulls {
			if null {
				present--
			}
		}
	}
	v, children := r.out, r.out.Children
	v.Children = nil // They belong to other readers.
	v.Reset()
	v.Children = children
	if err := r.values.read(r, present); err != nil {
		return nil, err
	}
	if err := foreign.CheckRange(v); err != nil {
		return nil, err
	}
	if present < n {
		columnar.Spread(v, nulls)
	}
	return v, nil
}

// readChildren reads n rows of each child.
func (r *columnReader) readChildren(n int) (err error) {
	for i, child := range r.children {
		if r.out.Children[i], err = child.read(n); err != nil {
			return err
		}
	}
	return nil
}
