// Package segment reads and writes one immutable columnar file.
package segment

import (
	"io"

	"github.com/doric-db/doric/column"
)

// ChunkRows is the most rows in a chunk: the scope of a string dictionary, and one morsel.
const ChunkRows = 32 * column.BlockRows

// WriterOptions says how to write a segment. The zero value suits unsorted rows.
type WriterOptions struct {
	Keys      int  // The rows ascend by the first Keys columns.
	Unique    bool // Keys are distinct and will be looked up, so each chunk gets a key filter.
	Zstd      bool // Compress pages further.
	BlockRows int  // At most, and by default, column.BlockRows.
	ChunkRows int  // At most, and by default, ChunkRows.
}

// Writer writes segments, one after another, reusing its buffers. The zero Writer is ready for Reset.
type Writer struct{}

// Reset starts a segment. The Writer buffers its output. While it is given the
// same columns slice it keeps what it has learnt about the data, such as symbol tables.
func (w *Writer) Reset(out io.Writer, columns []column.Column, options WriterOptions) {
	panic("unwritten")
}

// Write appends the rows of batch that order lists, or all of them if order is nil, as
// new chunks of even size: pass as many rows at once as memory allows. Vectors may be coded.
func (w *Writer) Write(batch *column.Batch, order []uint32) error { panic("unwritten") }

// Rows returns the number of rows written so far.
func (w *Writer) Rows() int { panic("unwritten") }

// Size returns the bytes written so far, and after Finish the segment's size.
func (w *Writer) Size() int64 { panic("unwritten") }

// Finish writes the footer and flushes. It neither syncs nor closes the output.
func (w *Writer) Finish() error { panic("unwritten") }

// Cache holds verified pages for all readers. A nil *Cache holds nothing.
type Cache struct{}

// CacheStats is a Cache's gauges and counters.
type CacheStats struct{ Bytes, Limit, Entries, Hits, Misses, Evictions int64 }

// NewCache returns a cache of at most limit() bytes.
func NewCache(limit func() int64) *Cache { panic("unwritten") }

// Stats returns the current figures.
func (c *Cache) Stats() CacheStats { panic("unwritten") }

// Reader is an open segment, safe for concurrent use. Keep it for as long as the
// segment lives: cached pages belong to it. It holds only the footer.
type Reader struct{}

// Open reads the footer of a segment of the given size. The name appears in errors.
func Open(file io.ReaderAt, size int64, name string, cache *Cache) (*Reader, error) {
	panic("unwritten")
}

// OpenBytes opens a segment held in data, which must never change.
func OpenBytes(data []byte, name string, cache *Cache) (*Reader, error) { panic("unwritten") }

// Close drops the segment's pages from the cache. It does not close the file.
func (r *Reader) Close() { panic("unwritten") }

// Rows returns the number of rows.
func (r *Reader) Rows() int { panic("unwritten") }

// Chunks returns the number of chunks.
func (r *Reader) Chunks() int { panic("unwritten") }

// ChunkBlocks returns the blocks of a chunk, first to end-1. Blocks are numbered through the segment.
func (r *Reader) ChunkBlocks(chunk int) (first, end int) { panic("unwritten") }

// Blocks returns the number of blocks.
func (r *Reader) Blocks() int { panic("unwritten") }

// BlockStart returns the number of a block's first row, or Rows for block Blocks.
// The last block of each chunk may be short.
func (r *Reader) BlockStart(block int) int { panic("unwritten") }

// BlockOf returns the block that holds a row.
func (r *Reader) BlockOf(row int) int { panic("unwritten") }

// Type returns the type that a column was written with, if the segment has the column.
func (r *Reader) Type(id column.ID) (column.Type, bool) { panic("unwritten") }

// Stats describes a whole column without I/O. It says nothing of an absent one.
func (r *Reader) Stats(id column.ID) column.Stats { panic("unwritten") }

// KeyRange returns the first and last key as column.AppendRowKey encodes them; both are empty without keys or rows.
func (r *Reader) KeyRange() (first, last []byte) { panic("unwritten") }

// Verify reads and decodes every page, bypassing the cache.
func (r *Reader) Verify() error { panic("unwritten") }

// ColumnInfo says how a column is stored.
type ColumnInfo struct {
	ID                     column.ID
	Type                   column.Type
	Bytes                  int64 // In all, the next two included.
	Dictionary, BloomBytes int64
	Encodings              map[string]int // How many pages use each.
}

// Describe reads every page to say how each column is stored.
func (r *Reader) Describe() ([]ColumnInfo, error) { panic("unwritten") }

// Cursor reads blocks for one goroutine, and is a column.Block whose Live is
// always nil. The zero Cursor is ready for Bind.
type Cursor struct {
	// NoFill keeps what the cursor reads out of the cache, as compaction wants.
	NoFill bool
}

// Bind points the cursor at a segment, keeping its buffers. Column i is ids[i], in the type it was written with.
// A column that the segment lacks has no Stats, and reading or filtering it is an error.
// Bind(nil, nil) lets go of the segment and its pages.
func (c *Cursor) Bind(r *Reader, ids []column.ID) { panic("unwritten") }

// Seek moves to a block. It does no I/O.
func (c *Cursor) Seek(block int) { panic("unwritten") }

// Rows implements column.Block.
func (c *Cursor) Rows() int { panic("unwritten") }

// Live implements column.Block.
func (*Cursor) Live() column.Mask { return nil }

// Stats implements column.Block.
func (c *Cursor) Stats(col int) column.Stats { panic("unwritten") }

// Filter implements column.Block.
func (c *Cursor) Filter(col int, p *column.Predicate, mask column.Mask) error { panic("unwritten") }

// Read implements column.Block.
func (c *Cursor) Read(col int, rows []uint32) (*column.Vector, error) { panic("unwritten") }

// Hit says that key number Key is at Row of the segment.
type Hit struct{ Key, Row uint32 }

// Finder looks keys up in segments, for one goroutine. The zero Finder is ready for Reset.
type Finder struct{}

// Reset sets the keys to look for: one vector per key column, in the layouts that the
// segments were written with. The rows ascend. They are encoded and hashed once for all segments.
func (f *Finder) Reset(keys []*column.Vector) { panic("unwritten") }

// Find appends a Hit, in ascending order, for each key that r holds, which must have distinct keys.
// It tries only the keys in wanted, or all if that is nil.
func (f *Finder) Find(hits []Hit, r *Reader, wanted column.Mask) ([]Hit, error) { panic("unwritten") }
