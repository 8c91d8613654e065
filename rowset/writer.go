package rowset

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/budget"
)

// maxPooledBytes keeps large memtables and records out of the pools, where no budget would count them.
const maxPooledBytes = 4 << 20

var (
	errWriterClosed  = errors.New("the rowset's writer is closed")
	errWriterAborted = errors.New("the rowset's writer was aborted")
)

// Writer turns one load's rows for one tablet into a rowset. It is safe for
// concurrent use: Append fills a memtable under a lock and seals it when it is
// full, and Flush sorts, encodes and syncs sealed memtables outside that lock.
type Writer struct {
	builder *builder
	memory  *budget.Budget
	size    atomic.Int64

	mu       sync.Mutex
	active   *run
	sealed   []*run
	spare    *run     // Flushed, and kept for its buffers.
	all      []uint32 // 0, 1, 2 and so on.
	flushing int
	idle     sync.Cond // Signals the end of a flush.
	err      error
}

// NewWriter starts a rowset, which must end with Finish or Abort. The writer
// records what it holds in memory, even past the limit: the caller watches the
// budget and calls Spill.
func (s *Store) NewWriter(o WriteOptions, memory *budget.Budget) *Writer {
	w := &Writer{builder: s.newBuilder(o), memory: memory}
	w.idle.L, w.builder.load = &w.mu, true
	return w
}

// Size returns the bytes that the writer holds, in memtables being flushed too.
func (w *Writer) Size() int64 { return w.size.Load() }

// Append copies the listed rows, or all if rows is nil, of a batch of the
// schema's columns. They win over those of earlier calls. It does no I/O, and
// reports whether a memtable is sealed and waiting for Flush.
func (w *Writer) Append(batch *column.Batch, rows []uint32) (sealed bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	left := len(rows)
	if rows == nil {
		left = batch.Rows
	}
	for left > 0 && w.err == nil {
		if w.active == nil {
			if w.active, w.err = w.newRunLocked(); w.err != nil {
				break
			}
		}
		r := w.active
		before := r.batch.Rows
		n := min(left, w.builder.SegmentRows-before)
		if rows == nil && (n < left || r.aggregator != nil) {
			w.all = ascending(w.all, left)
			rows = w.all
		}
		if rows == nil {
			w.err = r.append(batch, nil)
		} else {
			w.err, rows = r.append(batch, rows[:n]), rows[n:]
		}
		left -= n
		if w.builder.wantsRecords() {
			r.records += recordBytes(r.batch, before)
		}
		w.charge(r, r.size())
		if r.full(w.builder) {
			w.sealLocked()
		}
	}
	return len(w.sealed) > 0, w.err
}

func (w *Writer) newRunLocked() (*run, error) {
	if r := w.spare; r != nil {
		w.spare = nil
		return r, nil
	}
	return newRun(w.builder)
}

func (w *Writer) charge(r *run, size int64) {
	change := size - r.charged
	if change > 0 {
		w.memory.Force(change)
	} else if change < 0 {
		w.memory.Release(-change)
	}
	w.size.Add(change)
	r.charged = size
}

// discard gives up a run's memory.
func (w *Writer) discard(r *run) {
	if r == nil {
		return
	}
	if r.charged <= maxPooledBytes {
		r.reset()
		w.builder.store.memtables.Put(r.memtable)
	}
	w.charge(r, 0)
}

func (w *Writer) sealLocked() {
	if w.active != nil {
		w.active.segment = w.builder.addSegment()
		w.sealed, w.active = append(w.sealed, w.active), nil
	}
}

// Seal ends the current memtable early, for Flush to write.
func (w *Writer) Seal() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sealLocked()
}

// Flush writes the sealed memtables that no other call has taken.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.flushLocked(false)
}

// Spill is Flush for all the rows so far, and gives up the buffers as well.
func (w *Writer) Spill() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sealLocked()
	err := w.flushLocked(false)
	w.discard(w.spare)
	w.spare = nil
	return err
}

// flushLocked drops the lock while it writes.
func (w *Writer) flushLocked(inline bool) error {
	for len(w.sealed) > 0 && w.err == nil {
		r := w.sealed[0]
		w.sealed = slices.Delete(w.sealed, 0, 1)
		w.flushing++
		err := w.writeUnlocked(r, inline)
		if w.err = cmp.Or(w.err, err); w.spare == nil && w.err == nil {
			w.charge(r, r.charged-r.records)
			w.spare, r.records = r, 0
		} else {
			w.discard(r)
		}
	}
	return w.err
}

func (w *Writer) writeUnlocked(r *run, inline bool) error {
	w.mu.Unlock()
	defer func() {
		w.mu.Lock()
		w.flushing--
		w.idle.Broadcast()
	}()
	defer r.reset()
	f := flusherPool.Get().(*flusher)
	defer flusherPool.Put(f)
	b, batch := w.builder, r.rows()
	keys := batch.Columns[:b.Schema.Keys]
	if len(keys) == 0 {
		f.chosen = ascending(f.chosen, batch.Rows)
		return b.write(f, r.segment, batch, f.chosen, inline)
	}
	order := f.sorter.Sort(keys, nil)
	if b.Schema.Model == column.DuplicateKeys {
		return b.write(f, r.segment, batch, order, inline)
	}
	f.starts = groupStarts(f.starts, keys, order)
	return b.writeFolded(f, r.segment, batch, groups{order, f.starts}, inline)
}

// Unwritten returns the bytes in memory of the writer's rows, and whether they are all still there.
func (w *Writer) Unwritten() (bytes int64, all bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.unwrittenLocked()
}

func (w *Writer) unwrittenLocked() (bytes int64, all bool) {
	if w.active == nil || len(w.builder.ranges) > 0 {
		return 0, false
	}
	return usedBytes(w.active.batch.Columns), true
}

// AllowInline replaces the writer's InlineBytes.
func (w *Writer) AllowInline(bytes int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.builder.InlineBytes = bytes
}

// Finish writes what is left and returns the rowset, whose files are durable. It
// has no segment if no row was appended. On failure the writer is aborted.
func (w *Writer) Finish() (Rowset, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	b := w.builder
	bytes, all := w.unwrittenLocked()
	w.sealLocked()
	_ = w.flushLocked(all && bytes <= b.InlineBytes) // closeLocked reports it, or a failure of another goroutine's flush.
	err := w.closeLocked()
	if errors.Is(err, errWriterClosed) {
		return nil, err
	}
	var r Rowset
	if err == nil {
		r, err = b.finish()
	}
	if err != nil {
		b.abort()
	}
	return r, err
}

// Abort waits for flushes under way and removes what was written. After Finish it does nothing.
func (w *Writer) Abort() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.err = cmp.Or(w.err, errWriterAborted)
	if !errors.Is(w.closeLocked(), errWriterClosed) {
		w.builder.abort()
	}
}

// closeLocked frees the writer's memory and returns its first error.
func (w *Writer) closeLocked() error {
	for w.flushing > 0 {
		w.idle.Wait()
	}
	for _, r := range append(w.sealed, w.active, w.spare) {
		w.discard(r)
	}
	err := w.err
	w.sealed, w.active, w.spare, w.err = nil, nil, nil, errWriterClosed
	return err
}
