package alpha

import (
	"fmt"

	"github.com/doric-db/doric/column"
)

// Cursor reads blocks for one goroutine, and is a column.Block with no statistics
// and no deleted row. The zero Cursor is ready for Bind.
type Cursor struct {
	segment *Segment
	ids     []column.ID
	block   int
	columns []cursorColumn
	decoder decoder
}

type cursorColumn struct {
	whole, picked column.Vector
	block         int // That whole holds, or -1.
}

// Bind points the cursor at a segment, keeping its buffers. Column i is ids[i].
func (c *Cursor) Bind(s *Segment, ids []column.ID) {
	c.segment, c.ids, c.columns = s, ids, column.Sized(c.columns, len(ids))
	for i := range c.columns {
		c.columns[i].block = -1
	}
}

// Seek moves to a block. It does no I/O.
func (c *Cursor) Seek(block int) { c.block = block }

// Rows implements column.Block.
func (c *Cursor) Rows() int { return c.segment.blockRows(c.block) }

func (s *Segment) blockRows(block int) int { return s.BlockStart(block+1) - s.BlockStart(block) }

// Live implements column.Block.
func (*Cursor) Live() column.Mask { return nil }

// Stats implements column.Block.
func (*Cursor) Stats(int) column.Stats { return column.Stats{} }

// Filter implements column.Block.
func (c *Cursor) Filter(col int, p *column.Predicate, mask column.Mask) error {
	v, err := c.Read(col, nil)
	if err == nil {
		p.Apply(v, mask)
	}
	return err
}

// Read implements column.Block.
func (c *Cursor) Read(col int, rows []uint32) (*column.Vector, error) {
	cc := &c.columns[col]
	if cc.block != c.block {
		cc.block = -1
		if err := c.decode(&cc.whole, c.segment.columns[c.ids[col]]); err != nil {
			return nil, c.segment.failed(fmt.Errorf("column %d: %w", c.ids[col]-1, err))
		}
		cc.block = c.block
	}
	if rows == nil {
		return &cc.whole, nil
	}
	cc.picked.Type = cc.whole.Type
	cc.picked.Gather(&cc.whole, rows)
	return &cc.picked, nil
}

// decode sets v to the current block. The first time, it must decode the blocks before that too.
func (c *Cursor) decode(v *column.Vector, stored *storedColumn) error {
	if stored == nil || stored.typ.Kind == column.Null {
		return corrupt("it is absent or of a type that cannot be read")
	}
	for {
		stored.mu.Lock()
		block := min(c.block, len(stored.starts)-1)
		at := stored.starts[block]
		stored.mu.Unlock()
		if err := c.decoder.decode(v, c.segment, stored, &at, c.segment.blockRows(block)); err != nil {
			return err
		}
		stored.mu.Lock()
		if len(stored.starts) == block+1 {
			stored.starts = append(stored.starts, at)
		}
		stored.mu.Unlock()
		if block == c.block {
			return nil
		}
	}
}
