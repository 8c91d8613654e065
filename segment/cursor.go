package segment

import (
	"fmt"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/segment/encoding"
)

// Cursor reads blocks for one goroutine, and is a column.Block whose Live is
// always nil. The zero Cursor is ready for Bind.
type Cursor struct {
	// NoFill keeps what the cursor reads out of the cache, as compaction wants.
	NoFill bool

	reader      *Reader
	ids         []column.ID
	columns     []columnCursor
	chunk       int
	block, rows int    // block counts from the chunk's first.
	visit       uint64 // Rises whenever the reader or the chunk changes.

	decoder      encoding.Decoder
	buffer       []byte
	lookup       entryLookup
	picked       []uint32
	matches      column.Mask
	prefetcher   rowPrefetcher
	hits, misses int64
}

// columnCursor is what a cursor knows of one column in the present chunk.
type columnCursor struct {
	visit   uint64 // The rest is stale unless this is the cursor's.
	index   *columnIndex
	root    streamCursor
	nested  []streamCursor // The streams after the first.
	filters []filterMemo
}

type streamCursor struct {
	vector     column.Vector // Its buffers are the cursor's own. It has no children.
	dictionary *column.Dictionary
	blocks     window
	entries    []window // One for each page of the dictionary.
	parts      *nestedParts
}

// window holds the pages last read, so that they serve even if the cache does not keep them.
type window struct {
	first int
	pages []*encoding.Page
	taken int // Pages read since the last clear.
}

func (w *window) clear() {
	clear(w.pages)
	w.pages, w.taken = w.pages[:0], 0
}

// Bind points the cursor at a segment, keeping its buffers. Column i is ids[i], in the type it was written with.
// A column that the segment lacks has no Stats, and reading or filtering it is an error.
// Bind(nil, nil) lets go of the segment and its pages.
func (c *Cursor) Bind(r *Reader, ids []column.ID) {
	c.report()
	if r == nil {
		for i := range c.columns {
			c.columns[i].forget()
		}
		c.lookup.text.Reset()
	}
	c.reader, c.ids, c.chunk, c.block, c.rows = r, append(c.ids[:0], ids...), 0, 0, 0
	c.visit++
	if missing := len(ids) - len(c.columns); missing > 0 {
		c.columns = append(c.columns, make([]columnCursor, missing)...)
	}
}

// Seek moves to a block. It does no I/O.
func (c *Cursor) Seek(block int) {
	c.report()
	r := c.reader
	if first, end := r.ChunkBlocks(c.chunk); block < first || block >= end {
		c.chunk = r.chunkOf(block)
		c.visit++
	}
	c.block = block - r.chunks[c.chunk].firstBlock
	c.rows, c.prefetcher.row = r.rowsIn(c.chunk, c.block), -1
}

// report adds the cursor's counts to the cache's, which all cores share.
func (c *Cursor) report() {
	if c.hits+c.misses > 0 && c.reader.tenancy.cache != nil {
		c.reader.tenancy.cache.hits.Add(c.hits)
		c.reader.tenancy.cache.misses.Add(c.misses)
	}
	c.hits, c.misses = 0, 0
}

// Rows implements column.Block.
func (c *Cursor) Rows() int { return c.rows }

// Live implements column.Block.
func (*Cursor) Live() column.Mask { return nil }

// Stats implements column.Block. It says nothing if the column's index cannot be read: reading the column will say why.
func (c *Cursor) Stats(col int) column.Stats {
	cc, err := c.column(col)
	if err != nil {
		return column.Stats{}
	}
	return cc.index.stats[c.block]
}

// filling returns the part of the cache to keep things in, if any.
func (c *Cursor) filling() *tenancy {
	if c.NoFill {
		return nil
	}
	return &c.reader.tenancy
}

func (c *Cursor) column(col int) (*columnCursor, error) {
	cc := &c.columns[col]
	if cc.visit == c.visit {
		return cc, nil
	}
	position := c.reader.position(c.ids[col])
	if position < 0 {
		return nil, fmt.Errorf("segment %s has no column %d", c.reader.name, c.ids[col])
	}
	index, err := c.reader.loadIndex(c.chunk, position, c.filling())
	if err != nil {
		return nil, err
	}
	if index != cc.index {
		cc.forget()
		cc.index = index
		if missing := index.streams - 1 - len(cc.nested); missing > 0 {
			cc.nested = append(cc.nested, make([]streamCursor, missing)...)
		}
	}
	cc.visit, cc.filters = c.visit, cc.filters[:0]
	return cc, nil
}

// forget lets go of everything that belongs to a segment.
func (cc *columnCursor) forget() {
	if cc.index == nil {
		return
	}
	cc.index = nil
	cc.root.forget()
	for i := range cc.nested {
		cc.nested[i].forget()
	}
	for i := range cc.filters {
		cc.filters[i].predicate = nil
	}
}

func (sc *streamCursor) forget() {
	sc.vector.Reset()
	sc.dictionary = nil
	sc.blocks.clear()
	for i := range sc.entries {
		sc.entries[i].clear()
	}
	if sc.parts != nil {
		sc.parts.forget()
	}
}

func (cc *columnCursor) cursorOf(s *stream) *streamCursor {
	if s.number == 0 {
		return &cc.root
	}
	return &cc.nested[s.number-1]
}

// A scan reads ahead by up to maxReadAhead in each column, and totalReadAhead in all.
const (
	maxReadAhead   = 1 << 20
	totalReadAhead = 8 << 20
)

// page returns a page of a stream. On a miss in a scan, or just after the last miss, it reads ahead as far as page end-1.
func (c *Cursor) page(s *stream, w *window, number, end int, scan bool) (*encoding.Page, error) {
	if i := number - w.first; i >= 0 && i < len(w.pages) {
		return w.pages[i], nil
	}
	if page := s.pages[number].cached.get(); page != nil {
		c.hits++
		return page, nil
	}
	last, sequential := number+1, len(w.pages) > 0 && number == w.first+len(w.pages)
	if c.NoFill { // A merge may want only a block or two, so it reads ahead in step with what it has used.
		end = min(end, number+w.taken/2+1)
	}
	if sequential || scan && !c.NoFill {
		limit := s.pages[number].at.offset + int64(min(maxReadAhead, totalReadAhead/len(c.ids)))
		for last < end && s.pages[last].at.end() <= limit && s.pages[last].cached.value.Load() == nil {
			last++
		}
	}
	clear(w.pages)
	var err error
	if w.pages, err = c.reader.loadPages(w.pages[:0], s, number, last, c.filling(), &c.buffer); err != nil {
		return nil, err
	}
	w.first, w.taken = number, w.taken+len(w.pages)
	c.misses += int64(len(w.pages))
	return w.pages[0], nil
}

// blockPage returns a stream's page for the present block.
func (c *Cursor) blockPage(s *stream, sc *streamCursor, scan bool) (*encoding.Page, error) {
	return c.page(s, &sc.blocks, s.blockPage(c.block), len(s.pages), scan)
}

// failed says that err, unless it is nil, came from a stream's page for the present block.
func (c *Cursor) failed(s *stream, err error) error {
	if err == nil {
		return nil
	}
	return c.reader.errorAt(s.pages[s.blockPage(c.block)].at.offset, err)
}
