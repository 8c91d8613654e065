package segment

import (
	"io"
	"slices"
	"sort"

	"github.com/doric-db/doric/column"
)

// Reader is an open segment, safe for concurrent use. Keep it for as long as the
// segment lives: cached pages belong to it. It holds only the footer.
type Reader struct {
	*contents
	file io.ReaderAt // nil if data is the segment.
}

// contents is what a Reader shares with those that Through makes of it.
type contents struct {
	name string
	size int64
	data []byte

	tenancy tenancy

	blockRows int
	chunks    []chunk // One more than there are, to mark the end.
	ids       []column.ID
	columns   []storedColumn
	indexes   []storedIndex // By chunk, then column.

	keys              int
	firstKey, lastKey []byte
	keyIndex          storedKeyIndex
}

type chunk struct {
	firstRow, firstBlock int
	keyFilter            storedBloom
}

type storedColumn struct {
	typ   column.Type
	stats column.Stats
}

// Open reads the footer of a segment of the given size. The name appears in errors.
func Open(file io.ReaderAt, size int64, name string, cache *Cache) (*Reader, error) {
	return open(&Reader{&contents{name: name, size: size}, file}, cache)
}

// OpenBytes opens a segment held in data, which must never change.
func OpenBytes(data []byte, name string, cache *Cache) (*Reader, error) {
	return open(&Reader{contents: &contents{name: name, size: int64(len(data)), data: slices.Clip(data)}}, cache)
}

func open(r *Reader, cache *Cache) (*Reader, error) {
	r.tenancy.cache = cache
	if err := r.readFooter(); err != nil {
		return nil, err
	}
	return r, nil
}

// Close drops the segment's pages from the cache. It does not close the file.
func (r *Reader) Close() { r.tenancy.end() }

// Rows returns the number of rows.
func (r *Reader) Rows() int { return r.chunks[r.Chunks()].firstRow }

// Chunks returns the number of chunks.
func (r *Reader) Chunks() int { return len(r.chunks) - 1 }

// ChunkBlocks returns the blocks of a chunk, first to end-1. Blocks are numbered through the segment.
func (r *Reader) ChunkBlocks(chunk int) (first, end int) {
	return r.chunks[chunk].firstBlock, r.chunks[chunk+1].firstBlock
}

// Blocks returns the number of blocks.
func (r *Reader) Blocks() int { return r.chunks[r.Chunks()].firstBlock }

// chunkOf returns the chunk that holds a block, or Chunks for block Blocks.
func (r *Reader) chunkOf(block int) int {
	return sort.Search(r.Chunks(), func(i int) bool { return r.chunks[i+1].firstBlock > block })
}

// BlockStart returns the number of a block's first row, or Rows for block Blocks.
// The last block of each chunk may be short.
func (r *Reader) BlockStart(block int) int {
	c := &r.chunks[r.chunkOf(block)]
	return c.firstRow + (block-c.firstBlock)*r.blockRows
}

// BlockOf returns the block that holds a row.
func (r *Reader) BlockOf(row int) int {
	c := &r.chunks[sort.Search(r.Chunks(), func(i int) bool { return r.chunks[i+1].firstRow > row })]
	return c.firstBlock + (row-c.firstRow)/r.blockRows
}

// rowsIn returns the number of rows in a chunk's block, counting blocks from the chunk's first.
func (r *Reader) rowsIn(chunk, block int) int {
	return min(r.blockRows, r.chunks[chunk+1].firstRow-r.chunks[chunk].firstRow-block*r.blockRows)
}

// position returns a column's place in the segment, or -1.
func (r *Reader) position(id column.ID) int {
	if guess := int(id) - 1; guess >= 0 && guess < len(r.ids) && r.ids[guess] == id {
		return guess
	}
	return slices.Index(r.ids, id)
}

// Type returns the type that a column was written with, if the segment has the column.
func (r *Reader) Type(id column.ID) (column.Type, bool) {
	if i := r.position(id); i >= 0 {
		return r.columns[i].typ, true
	}
	return column.Type{}, false
}

// Stats describes a whole column without I/O. It says nothing of an absent one.
func (r *Reader) Stats(id column.ID) column.Stats {
	if i := r.position(id); i >= 0 {
		return r.columns[i].stats
	}
	return column.Stats{}
}

// KeyRange returns the first and last key as column.AppendRowKey encodes them; both are empty without keys or rows.
func (r *Reader) KeyRange() (first, last []byte) { return r.firstKey, r.lastKey }
