package fileset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/columnar"
)

// NewCursor implements column.Source.
func (s *Source) NewCursor(ctx context.Context) column.Cursor {
	c := &cursor{ctx: ctx, source: s}
	for _, index := range s.columns {
		t := s.set.fields[index].Type
		c.columns = append(c.columns, cursorColumn{repeated: column.NewVector(t), gathered: column.NewVector(t)})
	}
	return c
}

// cursor is a column.Cursor, and the Block that it returns.
type cursor struct {
	ctx     context.Context
	source  *Source
	columns []cursorColumn

	scan     *fileScan
	file     *opened
	inMorsel bool
	morsel   int // Within the file. The last morsel of a stream counts on through the pieces that it takes.
	rows     int

	groups  *columnar.Cursor
	decoder format.Decoder
	batch   *format.Batch
}

type cursorColumn struct {
	converter          *column.Converter
	whole              *column.Vector // The block's rows, once read.
	repeated, gathered *column.Vector
	summary            *columnar.Summary // Of the morsel, once asked for.
}

func (c *cursor) Seek(morsel int) error {
	c.Close()
	scan := c.source.scanOf(morsel)
	c.morsel = morsel - scan.first
	return scan.explain(c.enter(scan))
}

func (c *cursor) enter(scan *fileScan) error {
	file, err := scan.open(c.source)
	if err != nil {
		return err
	}
	for i, b := range scan.bindings {
		col := &c.columns[i]
		if col.summary = nil; file != c.file && b.constant == nil {
			from := file.Fields()[scan.fields[b.slot]].Type
			if col.converter, err = column.NewConverter(from, col.gathered.Type, column.ConvertOptions{Zone: scan.spec.Zone}); err != nil {
				return err
			}
		}
	}
	if file != c.file {
		if c.groups = nil; file.groups != nil {
			c.groups = columnar.NewCursor(file.groups, scan.fields, scan.hints, &c.source.counters)
		}
	}
	c.scan, c.file, c.inMorsel = scan, file, true
	if c.groups != nil {
		return c.groups.Start(c.morsel)
	}
	return c.takePiece()
}

func (c *cursor) takePiece() (err error) {
	if c.decoder, err = c.scan.piece(c.morsel); errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Close ends the morsel, if there is one.
func (c *cursor) Close() {
	if c.decoder != nil {
		c.scan.recycle(c.decoder)
	}
	if c.groups != nil {
		c.groups.Release()
	}
	if c.inMorsel {
		c.scan.finishMorsel()
	}
	c.decoder, c.inMorsel = nil, false
}

func (c *cursor) Next() (column.Block, error) {
	if c.ctx.Err() != nil {
		return nil, context.Cause(c.ctx)
	}
	for i := range c.columns {
		c.columns[i].whole = nil
	}
	if c.groups != nil {
		if !c.groups.Next() {
			return nil, nil
		}
		c.rows = int(c.groups.Block().Len())
		return c, nil
	}
	for c.decoder != nil {
		var err error
		switch c.batch, err = c.decoder.Next(); {
		case err != nil:
		case c.batch == nil && c.morsel < c.scan.morsels-1:
			return nil, nil
		case c.batch == nil:
			c.scan.recycle(c.decoder)
			c.morsel++
			err = c.takePiece()
		case len(c.batch.Rejected) > 0:
			err = c.batch.Rejected[0]
		case c.batch.Rows > 0:
			c.rows = c.batch.Rows
			return c, nil
		}
		if err != nil {
			return nil, c.scan.explain(err)
		}
	}
	return nil, nil
}

func (c *cursor) Rows() int { return c.rows }

func (*cursor) Live() column.Mask { return nil }

// summary returns what the file says about a column in the whole of the morsel.
func (c *cursor) summary(i int) *columnar.Summary {
	col, b := &c.columns[i], c.scan.bindings[i]
	if col.summary != nil {
		return col.summary
	}
	col.summary = new(columnar.Summary)
	if b.constant != nil {
		col.summary.Stats = column.ComputeStats(b.constant)
	} else if field := c.scan.fields[b.slot]; c.groups != nil && keepsValues(c.file.Fields()[field].Type, col.gathered.Type) {
		*col.summary = c.file.groups.Summary(c.morsel, field)
	}
	return col.summary
}

func (c *cursor) Stats(i int) column.Stats {
	summary := c.summary(i)
	s := summary.Stats
	if summary.HidesNaN {
		s.Max.Float = math.NaN()
	}
	s.Counted = s.Counted && (s.Nulls == 0 || s.Nulls == s.Rows) // Otherwise this block's share is unknown.
	s.Rows, s.Nulls = c.rows, min(s.Nulls, 1)*c.rows
	return s
}

func (c *cursor) Filter(i int, p *column.Predicate, mask column.Mask) error {
	if (columnar.Hint{Predicate: p}).Excludes(*c.summary(i)) {
		clear(mask)
		return nil
	}
	v, err := c.Read(i, nil)
	if err == nil {
		p.Apply(v, mask)
	}
	return err
}

func (c *cursor) Read(i int, rows []uint32) (_ *column.Vector, err error) {
	col := &c.columns[i]
	if col.whole == nil {
		if col.whole, err = c.readWhole(i); err != nil {
			return nil, c.scan.explain(err)
		}
	}
	if rows == nil {
		return col.whole, nil
	}
	col.gathered.Gather(col.whole, rows)
	return col.gathered, nil
}

// readWhole decodes a column in the file's type, and then converts it.
func (c *cursor) readWhole(i int) (v *column.Vector, err error) {
	col, b := &c.columns[i], c.scan.bindings[i]
	switch {
	case b.constant != nil:
		col.repeated.Repeat(b.constant, 0, c.rows)
		return col.repeated, nil
	case c.groups == nil:
		v = c.batch.Columns[b.slot]
	default:
		if v, err = c.groups.Read(b.slot); err != nil {
			return nil, err
		}
	}
	if v.Type.Equal(col.gathered.Type) {
		return v, nil
	}
	if v, err = widen(col.converter, v); err != nil {
		return nil, fmt.Errorf("column %q: %w", c.source.set.fields[c.source.columns[i]].Name, err)
	}
	return v, nil
}
