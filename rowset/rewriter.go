package rowset

import (
	"fmt"
	"io"

	"github.com/doric-db/doric/column"
)

// Rewriter makes a rowset out of the segments of others, for one goroutine. Each
// call adds one segment. It must end with Finish or Abort.
type Rewriter struct {
	builder  *builder
	reader   reader
	memtable *memtable
	unpaused int // The values read since the last pause.
}

// NewRewriter starts a rowset.
func (s *Store) NewRewriter(o WriteOptions) *Rewriter {
	r := &Rewriter{builder: s.newBuilder(o)}
	r.memtable, r.reader.noFill = pooledMemtable(&s.merging, o.Schema), true
	return r
}

// Limits returns the size of the windows that Write should be given.
func (r *Rewriter) Limits() (rows int, bytes int64) {
	return r.builder.SegmentRows, r.builder.SegmentBytes
}

// Link adds a segment file as it is, skipped rows and all, under a second name, or as a copy if either is remote.
func (r *Rewriter) Link(p Part) error {
	b, from := r.builder, p.Rowset.Meta()
	first, last, err := KeyRange(b.Schema, p)
	if err != nil {
		return err
	}
	var markers []uint32
	if rows := from.Markers.Of(p.Segment); rows != nil {
		markers = rows.ToArray()
	}
	n := b.addSegment()
	b.record(n, p.Meta(), keyRange{first, last}, markers)
	if b.Remote != 0 || from.Remote != 0 {
		return b.writeFile(n, func(out io.Writer) error {
			const stepBytes = 8 << 20 // Large, since each read of a remote file may be a request.
			size := p.Meta().Bytes
			copied, err := io.CopyBuffer(out, io.NewSectionReader(b.store.Bytes(contextOf(p.Rowset), from, p.Segment), 0, size), make([]byte, min(size, stepBytes)))
			if err == nil && copied < size {
				return fmt.Errorf("segment %s: %w: %d bytes, want %d", FileName(from.ID, p.Segment), column.ErrCorrupt, copied, size)
			}
			return err
		})
	}
	return b.store.fs.Link(b.store.Path(FileName(from.ID, p.Segment)), b.store.Path(FileName(b.meta.ID, n)))
}

// Write adds the merged rows of a window, inline if they are small and are to be
// the only ones. It calls pause every few milliseconds, and stops at its error.
func (r *Rewriter) Write(w *Window, only bool, pause func() error) error {
	b, m := r.builder, r.memtable
	if err := pause(); err != nil {
		return err
	}
	m.reset()
	// A column at a time, so that its buffers and its interner stay in the processor's cache.
	for col := range m.columns {
		if err := r.gather(w, col, pause); err != nil {
			return err
		}
	}
	m.batch.Rows = len(w.order)
	f := flusherPool.Get().(*flusher)
	defer flusherPool.Put(f)
	return b.writeFolded(f, b.addSegment(), m.batch, w.groups, only && usedBytes(m.batch.Columns) <= b.InlineBytes)
}

// gather appends one column of a window's rows to the memtable.
func (r *Rewriter) gather(w *Window, col int, pause func() error) error {
	const pauseRows = 16 * column.BlockRows
	m := r.memtable
	r.reader.project(m.columns, []int{col})
	m.expect(col, len(w.order))
	before := usedBytes(m.batch.Columns[:col])
	for _, take := range w.Takes {
		err := r.reader.visit(take.Part, take.Rows, func(rows []uint32) error {
			v, err := r.reader.Read(0, rows)
			if err != nil {
				return err
			}
			m.appendColumn(col, v, nil)
			// Windows are sized by mean widths. Rows far above those must not overrun 32-bit spans.
			if used := before + usedBytes(m.batch.Columns[col:col+1]); used > 16*maxSegmentBytes {
				return fmt.Errorf("merging %d rows takes over %d bytes", len(w.order), used)
			}
			if r.unpaused += v.Len(); r.unpaused < pauseRows {
				return nil
			}
			r.unpaused = 0
			return pause()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Finish returns the rowset, whose files are durable.
func (r *Rewriter) Finish() (Rowset, error) {
	const mostPooledBytes = 48 << 20
	r.reader.release()
	if m := r.memtable; m.size() <= mostPooledBytes {
		m.reset()
		r.builder.store.merging.Put(m)
	}
	r.memtable = nil
	return r.builder.finish()
}

// Abort removes what was written, whether or not Finish has been called.
func (r *Rewriter) Abort() { r.builder.abort() }
