package segment

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/segment/encoding"
)

// ChunkRows is the most rows in a chunk: the scope of a string dictionary, and one morsel.
const ChunkRows = 32 * column.BlockRows

// WriterOptions says how to write a segment. The zero value suits unsorted rows.
type WriterOptions struct {
	Keys      int  // The rows ascend by the first Keys columns.
	Unique    bool // Keys are distinct and will be looked up, so each chunk gets a key filter.
	Zstd      bool // Compress pages further.
	Light     bool // The segment will soon be merged, so only pack its values, and keep the dictionaries that they come with.
	BlockRows int  // At most, and by default, column.BlockRows.
	ChunkRows int  // At most, and by default, ChunkRows.
}

// Writer writes segments, one after another, reusing its buffers. The zero Writer is ready for Reset.
// After an error it writes nothing more until then.
type Writer struct {
	out     output
	columns []column.Column
	options WriterOptions

	rows, chunks int
	chunkList    []byte         // The footer's part on each chunk.
	totals       []column.Stats // For each column.
	keys         keyWriter
	column       columnWriter
	bounds       []int    // Where the present chunk's blocks start, and its last ends.
	counting     []uint32 // 0, 1, 2 and so on.
	indexes      []byte
}

// Reset starts a segment. The Writer buffers its output. Whenever it is given a columns
// slice again, it reuses the symbol tables that it learnt for them.
func (w *Writer) Reset(out io.Writer, columns []column.Column, options WriterOptions) {
	options.BlockRows = min(cmp.Or(options.BlockRows, column.BlockRows), column.BlockRows)
	options.ChunkRows = min(cmp.Or(options.ChunkRows, ChunkRows), ChunkRows)
	w.out = output{to: out, buffer: w.out.buffer[:0], zstd: options.Zstd, zipped: w.out.zipped}
	w.columns, w.options, w.rows, w.chunks, w.chunkList = columns, options, 0, 0, w.chunkList[:0]
	w.totals = column.Sized(w.totals, len(columns))
	clear(w.totals)
	w.keys.reset()
	w.column.out, w.column.encoder.Light = &w.out, options.Light
}

// Rows returns the number of rows written so far.
func (w *Writer) Rows() int { return w.rows }

// Size returns the bytes written so far, and after Finish the segment's size.
func (w *Writer) Size() int64 { return w.out.size() }

// Write appends the rows of batch that order lists, or all of them if order is nil, as
// new chunks of even size: pass as many rows at once as memory allows. Vectors may be coded.
// Only the last block can be short.
func (w *Writer) Write(batch *column.Batch, order []uint32) error {
	if order == nil {
		order = w.count(batch.Rows)
	}
	for most, block := w.options.ChunkRows, w.options.BlockRows; len(order) > 0 && w.out.err == nil; {
		even := ceilDiv(len(order), ceilDiv(len(order), most))
		rows := min(len(order), most, ceilDiv(even, block)*block)
		if err := w.writeChunk(batch, order[:rows]); err != nil {
			w.out.err = err
		}
		order = order[rows:]
	}
	return w.out.err
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// count returns 0 to n-1.
func (w *Writer) count(n int) []uint32 {
	w.counting = slices.Grow(w.counting, max(0, n-len(w.counting)))
	for i := len(w.counting); i < n; i++ {
		w.counting = append(w.counting, uint32(i))
	}
	return w.counting[:n]
}

func (w *Writer) writeChunk(batch *column.Batch, order []uint32) error {
	rows := len(order)
	if w.rows+rows > MaxRows {
		return fmt.Errorf("a segment holds at most %d rows", MaxRows)
	}
	w.bounds, w.indexes = w.bounds[:0], w.indexes[:0]
	for start := 0; start < rows; start += w.options.BlockRows {
		w.bounds = append(w.bounds, start)
	}
	w.bounds = append(w.bounds, rows)
	for i := range w.columns {
		c, v := &w.columns[i], batch.Columns[i]
		if v.Len() != batch.Rows || v.Type.Layout() != c.Type.Layout() {
			return fmt.Errorf("column %s has %d rows of %s, want %d of %s", c.Name, v.Len(), v.Type, batch.Rows, c.Type)
		}
		if i < w.options.Keys {
			w.keys.addColumn(i == 0, v, order, w.bounds, w.options.Unique)
		}
		index, err := w.column.write(c, i == 0 && w.options.Keys > 0, v, order, w.bounds, &w.totals[i])
		if err = cmp.Or(err, w.out.err); err != nil {
			return fmt.Errorf("column %s: %w", c.Name, err)
		}
		w.indexes = index.append(w.indexes)
	}
	var keyFilter extent
	if w.options.Keys > 0 {
		if w.keys.endChunk(); w.options.Unique {
			keyFilter = w.out.writeBloom(w.keys.hashes, keyBloomBits)
		}
	}
	w.chunkList = append(keyFilter.append(encoding.AppendCount(w.chunkList, rows)), w.indexes...)
	w.rows, w.chunks = w.rows+rows, w.chunks+1
	return nil
}

// Finish writes the footer and flushes. It neither syncs nor closes the output.
func (w *Writer) Finish() error {
	var keyIndex extent
	if len(w.keys.index) > 0 {
		keyIndex = w.out.writePage(w.keys.index)
	}
	w.writeFooter(keyIndex)
	w.out.flush()
	w.out.to, w.column.text.data, w.column.text.ranks.prefix = nil, nil, nil // A pooled Writer must not keep them alive.
	return w.out.err
}
