package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/meta"
	"github.com/doric-db/doric/rowset"
	"github.com/doric-db/doric/segment"
)

// intake is the rows of a transaction. They pass through up to three forms:
//
//   - while they are few, as pieces, which the commit pools with other loads' into shared rowsets;
//   - then in a writer for each tablet, which all the senders share;
//   - and, once the last sender has closed, as those writers' rowsets.
type intake struct {
	options                         rowset.WriteOptions
	partitionColumns, bucketColumns []int
	allowed                         map[uint64]bool // Partitions; nil allows all.
	turn                            uint64          // Where random buckets start.

	senders, rows atomic.Int64
	flushes       atomic.Int64 // Under way.

	mu        sync.Mutex
	holding   bool
	held      []*heldBatch
	pieces    []piece // Of held.
	heldBytes int64
	writers   map[uint64]*rowset.Writer
	shares    []share
	ended     bool // No more rows are taken.

	finishing sync.Mutex
}

// randomTurn chooses among random buckets. It moves on a segment's worth of rows at a time.
func (x *Txn) randomTurn() uint64 { return x.turn + uint64(x.rows.Load()/segment.ChunkRows) }

// tablets yields the tablets that a finished transaction has rows for, some perhaps twice.
func (x *Txn) tablets(yield func(uint64) bool) {
	x.mu.Lock()
	pieces, shares := x.pieces, x.shares
	x.mu.Unlock()
	for _, p := range pieces {
		if !yield(p.tablet) {
			return
		}
	}
	for _, s := range shares {
		if !yield(s.tablet) {
			return
		}
	}
}

func (x *Txn) report() *Report {
	r := &Report{Rows: x.rows.Load(), Tablets: len(slices.Compact(slices.Sorted(x.tablets)))}
	x.mu.Lock()
	defer x.mu.Unlock()
	r.Bytes = x.heldBytes
	for _, s := range x.shares {
		r.Bytes += s.rowset.Meta().Bytes()
	}
	return r
}

// take copies the pieces of a batch.
func (x *Txn) take(ctx context.Context, batch *column.Batch, pieces []piece) error {
	if held, err := x.hold(batch, pieces); held || err != nil {
		return err
	}
	for _, p := range pieces {
		x.mu.Lock()
		w, err := x.writerLocked(p.tablet)
		x.mu.Unlock()
		sealed := false
		if err == nil {
			sealed, err = w.Append(batch, p.rows)
		}
		if sealed && err == nil {
			err = x.flush(ctx, w)
		}
		if err != nil {
			return cmp.Or(context.Cause(x.ctx), err)
		}
	}
	return x.relieve(ctx)
}

// hold keeps the pieces if the transaction is still small. When it stops being so, what was held goes to the writers.
func (x *Txn) hold(batch *column.Batch, pieces []piece) (held bool, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.holding || x.ended {
		return false, nil
	}
	limit := int64(x.table.engine.options.InlineBytes)
	if size := sizeUpTo(batch, limit); x.heldBytes+size <= limit {
		x.heldBytes += size
		kept := x.copyOf(batch)
		for _, p := range pieces {
			x.pieces = append(x.pieces, piece{p.tablet, kept, slices.Clone(p.rows)})
		}
		return true, nil
	}
	earlier := x.pieces
	x.holding, x.held, x.pieces, x.heldBytes = false, nil, nil, 0
	for _, p := range earlier {
		w, err := x.writerLocked(p.tablet)
		if err == nil {
			_, err = w.Append(p.batch, p.rows)
		}
		if err != nil {
			return false, err
		}
	}
	return false, nil
}

// heldBatch is a copy of a small load's rows, whose buffers later loads under the same schema reuse.
type heldBatch struct {
	schema *column.Schema
	*column.Batch
}

func (x *Txn) copyOf(batch *column.Batch) *column.Batch {
	held, _ := x.table.spareBatches.Get().(*heldBatch)
	if held == nil || held.schema != x.options.Schema {
		held = &heldBatch{x.options.Schema, column.NewBatch(x.options.Schema.Types())}
	}
	held.Reset()
	held.AppendRange(batch, 0, batch.Rows)
	x.held = append(x.held, held)
	return held.Batch
}

// recycle gives up the rows that a transaction held, once they are committed.
func (x *Txn) recycle() {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, held := range x.held {
		x.table.spareBatches.Put(held)
	}
	x.held, x.pieces = nil, nil
}

// sizeUpTo returns about the bytes that a copy of a batch takes, or anything above limit.
func sizeUpTo(batch *column.Batch, limit int64) int64 {
	size := int64(8 * batch.Rows * len(batch.Columns))
	for _, v := range batch.Columns {
		if size > limit {
			break
		}
		if v.Type.Layout() == column.BytesLayout {
			for row := range batch.Rows {
				size += int64(len(v.Bytes(row)))
			}
		} else if len(v.Children) > 0 {
			for _, child := range v.Children {
				size += sizeUpTo(&column.Batch{Rows: child.Len(), Columns: []*column.Vector{child}}, limit)
			}
		}
	}
	return size
}

// thinned returns the options for the nth rowset of one commit. Past the first few,
// only tiny ones are inline, so that a commit's batch stays small however many tablets it has.
func thinned(o rowset.WriteOptions, n int) rowset.WriteOptions {
	const fullShares, tinyBytes = 64, 4 << 10
	if n >= fullShares {
		o.InlineBytes = min(o.InlineBytes, tinyBytes)
	}
	return o
}

func (x *Txn) writerLocked(tablet uint64) (*rowset.Writer, error) {
	if x.ended {
		return nil, errSenderClosed
	}
	w := x.writers[tablet]
	if w == nil {
		e := x.table.engine
		if x.writers == nil {
			x.writers = map[uint64]*rowset.Writer{}
		}
		w = e.rowsets.NewWriter(thinned(x.options, len(x.writers)), e.options.LoadMemory)
		x.writers[tablet] = w
		e.writers.add(w, x)
	}
	return w, nil
}

// finish turns the writers into rowsets, once.
func (x *Txn) finish(ctx context.Context) error {
	x.finishing.Lock()
	defer x.finishing.Unlock()
	x.mu.Lock()
	writers := x.writers
	done := x.ended || len(writers) == 0
	x.ended = true
	x.mu.Unlock()
	if done {
		return context.Cause(x.ctx)
	}
	e, tablets := x.table.engine, slices.Sorted(maps.Keys(writers))
	x.inlineWhole(writers)
	// Twice the cores, since each spends part of its time in syncs.
	err := e.each(len(tablets), min(2*cores(), maxOpenWrites), func(i int) error {
		w := writers[tablets[i]]
		return x.await(ctx, x.start(func() error { return x.seal(tablets[i], w) }))
	})
	if err != nil {
		x.cancel(err)
	}
	return context.Cause(x.ctx)
}

// wholeInline is how many times the usual size a whole load may be and still go into its commit,
// where one sync takes the place of three in a row: the files', their directory's and the commit's.
const wholeInline = 16

// inlineWhole lets each writer make an inline rowset if together they are small enough.
func (x *Txn) inlineWhole(writers map[uint64]*rowset.Writer) {
	if x.options.RowStore { // Only files hold its records.
		return
	}
	limit, total := wholeInline*x.table.engine.inlineLimit(), int64(0)
	for _, w := range writers {
		bytes, all := w.Unwritten()
		if total += bytes; !all || total > limit {
			return
		}
	}
	for _, w := range writers {
		w.AllowInline(limit)
	}
}

// seal finishes a tablet's writer and keeps its rowset, unless the transaction has been aborted meanwhile.
func (x *Txn) seal(tablet uint64, w *rowset.Writer) error {
	e := x.table.engine
	if err := cmp.Or(context.Cause(x.ctx), e.checkDisk()); err != nil {
		return err
	}
	r, err := w.Finish()
	if e.writers.remove(w); err != nil {
		return err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.ctx.Err() != nil {
		e.discard(r)
		return context.Cause(x.ctx)
	}
	x.shares = append(x.shares, share{tablet, r})
	return nil
}

// discard removes all that a cancelled transaction has written. It does not wait for a slow disk.
func (x *Txn) discard() {
	e := x.table.engine
	x.mu.Lock()
	writers, shares := x.writers, x.shares
	x.writers, x.shares, x.pieces, x.ended = nil, nil, nil, true
	x.mu.Unlock()
	remove := func() {
		for _, w := range writers {
			w.Abort()
			e.writers.remove(w)
		}
		for _, s := range shares {
			e.discard(s.rowset)
		}
	}
	if x.flushes.Load() == 0 || e.enter() != nil {
		remove()
		return
	}
	go func() {
		defer e.work.Done()
		remove()
	}()
}

// settled hides that a side effect of a load is in doubt, since the load itself has surely failed.
func settled(err error) error {
	if errors.Is(err, meta.ErrInDoubt) {
		return meta.ErrReadOnly
	}
	return err
}
