package rowset

import (
	"context"
	"sync"

	"github.com/doric-db/doric/column"
)

// cursor steps through a Source, and is itself each block that needs no folding.
type cursor struct {
	*scanBuffers
	ctx    context.Context
	source *Source

	pending    []stretch
	stretch    stretch
	block, end int

	folds   *foldCursor
	folding bool
}

// scanBuffers outlive a query, so that a short one allocates little.
type scanBuffers struct {
	reader
	liveness liveness
}

var scanPool = sync.Pool{New: func() any { return new(scanBuffers) }}

func newCursor(ctx context.Context, s *Source) *cursor {
	c := &cursor{scanBuffers: scanPool.Get().(*scanBuffers), ctx: ctx, source: s}
	c.project(s.scan.Schema.Columns, s.scan.Columns)
	return c
}

// Seek implements column.Cursor.
func (c *cursor) Seek(n int) error {
	if err := c.source.readAhead(n); err != nil {
		return err
	}
	m := c.source.morsels[n]
	c.pending, c.block, c.end, c.folding = m.stretches, 0, 0, m.fold != nil
	if !c.folding {
		return nil
	}
	if c.folds == nil {
		c.folds = newFoldCursor(&c.source.scan)
	}
	c.folds.seek(m.fold)
	return nil
}

// Next implements column.Cursor.
func (c *cursor) Next() (column.Block, error) {
	if c.ctx.Err() != nil {
		return nil, context.Cause(c.ctx)
	}
	if c.folding {
		return c.folds.next()
	}
	for {
		for c.block < c.end {
			c.seek(c.block)
			if c.block++; c.excluded(c.source.scan.Hints) {
				continue
			}
			if c.live = c.liveness.live(c.stretch.Part, c.start, c.Rows()); c.live == nil || !c.live.Empty() {
				return c, nil
			}
		}
		if len(c.pending) == 0 {
			return nil, nil
		}
		c.stretch, c.pending = c.pending[0], c.pending[1:]
		if err := c.open(c.stretch.Part); err != nil {
			return nil, err
		}
		c.block, c.end = c.blockFrom(c.stretch.first), c.blockFrom(c.stretch.end)
	}
}

// blockFrom returns the first block that starts at or after a row.
func (c *cursor) blockFrom(row int) int {
	if row == 0 {
		return 0
	}
	return c.segment.BlockOf(row-1) + 1
}

// Close implements column.Cursor.
func (c *cursor) Close() {
	if c.scanBuffers == nil {
		return
	}
	if c.release(); c.folds != nil {
		c.folds.merger.Release()
		c.folds = nil
	}
	c.liveness.of = nil
	scanPool.Put(c.scanBuffers)
	c.scanBuffers = nil
}
