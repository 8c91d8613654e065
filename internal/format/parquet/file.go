// Package parquet reads and writes Apache Parquet files.
//
// The reader decodes pages straight into vectors, and holds one page and one dictionary of
// each column at a time. It trusts no size, count or offset that it reads: a cut or damaged
// file gives an error, never a panic, a huge allocation or a short result.
package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/columnar"
)

// A file is
//
//	"PAR1" | column chunks | indexes | footer | the footer's length (4 bytes) | "PAR1"
const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	tailBytes      = 8
	maxFooterBytes = 256 << 20
)

// file implements columnar.File.
type file struct {
	footer
	columnar.Options
	window    columnar.Window // Never read through, only copied.
	nodes     []*node         // By columnar.FieldIndex.
	fields    []column.Field
	groupRows []int64
}

// Open reads the footer of a file of the given size, and returns a *columnar.Reader.
func Open(r io.ReaderAt, size int64, options columnar.Options) (format.Reader, error) {
	f := &file{Options: options, window: columnar.Window{File: r, Size: size}}
	if err := f.open(); err != nil {
		return nil, fmt.Errorf("parquet: %w", err)
	}
	return &columnar.Reader{File: f}, nil
}

func (f *file) open() error {
	if err := f.readFooter(); err != nil {
		return err
	}
	b := schemaBuilder{elements: f.schema, zone: f.Zone}
	root, err := b.next()
	if err != nil {
		return err
	}
	if root.children > column.MaxColumns {
		return fmt.Errorf("the file has %d columns, more than the limit of %d", root.children, column.MaxColumns)
	}
	if f.nodes, err = b.fields(root, scope{}); err != nil {
		return err
	}
	if len(b.elements) > 0 || len(f.nodes) == 0 {
		return columnar.Corruptf("the schema is not one tree of columns")
	}
	for _, n := range f.nodes {
		if err := n.Type.Check(); err != nil {
			return fmt.Errorf("column %q: %w", n.Name, err)
		}
		f.fields = append(f.fields, n.Field)
	}
	for i, l := range b.leaves {
		if l.order == typeOrder && (i >= len(f.typeOrdered) || !f.typeOrdered[i]) {
			l.order = noOrder
		}
	}
	return f.checkGroups(b.leaves)
}

func (f *file) readFooter() error {
	w := f.window
	if w.Size < int64(len(magic))+tailBytes {
		return errors.New("not a Parquet file: it is too short")
	}
	tail, err := w.Read(w.Size-tailBytes, tailBytes)
	switch {
	case err != nil:
		return err
	case string(tail[4:]) == encryptedMagic:
		return errEncrypted
	case string(tail[4:]) != magic:
		return errors.New("not a Parquet file, or one cut short: it does not end in " + magic)
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	if size > maxFooterBytes {
		return fmt.Errorf("the footer of %d bytes is larger than the limit of %d", size, maxFooterBytes)
	}
	if err := readExtent(w.File, w.Size, extent{w.Size - tailBytes - size, size}, f.read); err != nil {
		return fmt.Errorf("footer: %w", err)
	}
	return nil
}

// checkGroups compares the counts that the footer repeats, so that one wrong count cannot shorten a result.
func (f *file) checkGroups(leaves []*leaf) error {
	var total int64
	for i, g := range f.groups {
		if total += g.rows; len(g.chunks) != len(leaves) || g.rows < 0 || total < 0 {
			return columnar.Corruptf("row group %d has %d rows and %d of %d columns", i, g.rows, len(g.chunks), len(leaves))
		}
		for _, l := range leaves {
			c := &g.chunks[l.index]
			if c.physical != l.physical || c.values < g.rows || (l.rep == 0 || g.rows == 0) && c.values != g.rows {
				return columnar.Corruptf("column %d of row group %d does not match the schema or the group's %d rows", l.index, i, g.rows)
			}
		}
		f.groupRows = append(f.groupRows, g.rows)
	}
	if total != f.rows && f.rows != 0 { // Some writers leave the total at 0.
		return columnar.Corruptf("the row groups hold %d of the file's %d rows", total, f.rows)
	}
	return nil
}

// Fields implements columnar.File.
func (f *file) Fields() []column.Field { return f.fields }

// Groups implements columnar.File.
func (f *file) Groups() []int64 { return f.groupRows }

// Size implements columnar.File.
func (f *file) Size(group int, field columnar.FieldIndex) (size int64) {
	f.nodes[field].eachLeaf(func(l *leaf) {
		c := &f.groups[group].chunks[l.index]
		size += max(c.decodedSize, 8*c.values)
	})
	return size
}

// NewMeter implements columnar.File.
func (f *file) NewMeter() *columnar.Meter {
	return &columnar.Meter{Memory: f.Memory, InputBytes: f.window.Size}
}

// NewDecoder implements columnar.File.
func (f *file) NewDecoder(field columnar.FieldIndex, meter *columnar.Meter) columnar.Decoder {
	window := f.window
	window.Share.Meter = meter
	return &decoder{f, newAssembler(f.nodes[field], window)}
}

type decoder struct {
	file *file
	root *assembler
}

func (d *decoder) Start(group int) error { return d.root.start(&d.file.groups[group]) }

func (d *decoder) Read(rows columnar.Range) (*column.Vector, error) { return d.root.read(rows) }
