package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/rowset"
)

// Table is a handle on a table. It follows the table through ALTER, and gives ErrNoTable after DROP.
type Table struct {
	engine   *Engine
	id       uint64
	database *database
	// ctx ends when the table is dropped or the engine closes.
	ctx  context.Context
	stop context.CancelCauseFunc

	current atomic.Pointer[state]
	// lock holds a token while somebody makes the next state.
	lock         chan struct{}
	queue        commitQueue
	spareBatches sync.Pool // Of *heldBatch.

	pinMu sync.Mutex
	pins  map[uint64]int // By state number.
}

// state is a table at one moment. It never changes once published.
type state struct {
	number  uint64 // Rises by one from each state to the next.
	def     *catalog.Table
	tablets []*tablet // By ID, so each partition's lie together.
	dropped bool
}

// tablet is one bucket of one partition in some state.
type tablet struct {
	*upkeep
	views []rowset.View // Oldest first.
	spans []span        // Of each view.
	// damage, if set, is why the tablet can be neither read nor written.
	damage error
	// edited is the number of the state that this value was made for.
	edited uint64
}

// span is the engine's side of a visible rowset.
type span struct {
	first, last uint64 // Versions.
	slots       int    // Of its stored deletes.
	since       uint64 // The number of the first state to have it.
	written     int64  // When its newest rows were committed, in Unix seconds.
}

func (tb *tablet) version() uint64 {
	if len(tb.spans) == 0 {
		return 0
	}
	return tb.spans[len(tb.spans)-1].last
}

func (tb *tablet) liveRows() (n int64) {
	for _, v := range tb.views {
		n += v.LiveRows()
	}
	return n
}

func (e *Engine) newTable(db *database, def *catalog.Table) *Table {
	t := &Table{engine: e, id: def.ID, database: db, lock: make(chan struct{}, 1), pins: map[uint64]int{}}
	t.ctx, t.stop = context.WithCancelCause(e.ctx)
	t.current.Store(&state{number: 1, def: def, tablets: t.tabletsFor(def, &state{})})
	return t
}

// tabletsFor returns the tablets of a definition: those that old has, and empty ones for the rest.
func (t *Table) tabletsFor(def *catalog.Table, old *state) []*tablet {
	var tablets []*tablet
	for _, p := range def.Partitions {
		if kept := old.partition(p); kept != nil {
			tablets = append(tablets, kept...)
			continue
		}
		for bucket := range p.Buckets {
			tablets = append(tablets, &tablet{upkeep: &upkeep{id: p.Tablet(bucket), table: t}})
		}
	}
	slices.SortFunc(tablets, func(a, b *tablet) int { return cmp.Compare(a.id, b.id) })
	return tablets
}

func (s *state) position(id uint64) (int, bool) {
	return slices.BinarySearchFunc(s.tablets, id, func(tb *tablet, id uint64) int { return cmp.Compare(tb.id, id) })
}

// tablet returns nil if there is none with that ID.
func (s *state) tablet(id uint64) *tablet {
	if at, ok := s.position(id); ok {
		return s.tablets[at]
	}
	return nil
}

// partition returns a partition's tablets by bucket, or nil if the state lacks it.
func (s *state) partition(p *catalog.Partition) []*tablet {
	if at, ok := s.position(p.Tablet(0)); ok {
		return s.tablets[at : at+p.Buckets]
	}
	return nil
}

// gone returns ErrNoTable if the table has been dropped.
func (s *state) gone() error {
	if s.dropped {
		return fmt.Errorf("%w %s.%s: it was dropped", ErrNoTable, s.def.Database, s.def.Name)
	}
	return nil
}

// expect returns an error unless the table exists and has the planned schema, which may be nil.
func (s *state) expect(planned *column.Schema) error {
	if planned != nil && planned.Version != s.def.Schema.Version && !s.dropped {
		return ErrSchemaChanged
	}
	return s.gone()
}

// Definition returns the current definition. It costs one atomic load.
func (t *Table) Definition() *catalog.Table { return t.current.Load().def }

// acquire takes the table's lock.
func (t *Table) acquire(ctx context.Context) error {
	select {
	case t.lock <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (t *Table) release() { <-t.lock }

// pin returns the current state, whose files stay until unpin.
func (t *Table) pin() *state {
	t.pinMu.Lock() // So that the sweeper sees either the pin or a state that is still current.
	defer t.pinMu.Unlock()
	s := t.current.Load()
	t.pins[s.number]++
	return s
}

// unpin does no I/O: the sweeper removes unused files later.
func (t *Table) unpin(s *state) {
	t.pinMu.Lock()
	defer t.pinMu.Unlock()
	if t.pins[s.number]--; t.pins[s.number] == 0 {
		delete(t.pins, s.number)
	}
}

// pinned reports whether any state numbered from first to end-1 is pinned. None of them may be current.
func (t *Table) pinned(first, end uint64) bool {
	t.pinMu.Lock()
	defer t.pinMu.Unlock()
	for number := range t.pins {
		if number >= first && number < end {
			return true
		}
	}
	return false
}

// maxInlineBytes bounds the memory, and the time at start, that inline rowsets take.
const maxInlineBytes = 64 << 20

// inlineCrowded reports whether inline rowsets should move to files, to leave room for new ones.
func (e *Engine) inlineCrowded() bool { return e.inlineBytes.Load() > maxInlineBytes/2 }

// inlineLimit returns the size up to which a new rowset is inline.
func (e *Engine) inlineLimit() int64 {
	if e.inlineBytes.Load() >= maxInlineBytes {
		return 0
	}
	return int64(max(e.options.InlineBytes, 0))
}

// writeOptions says how to write a rowset of a table.
func (e *Engine) writeOptions(def *catalog.Table) rowset.WriteOptions {
	return rowset.WriteOptions{
		Schema: def.Schema, Zstd: def.Settings.Zstd, RowStore: def.Settings.RowStore, InlineBytes: e.inlineLimit(),
		SegmentRows: e.options.SegmentRows, SegmentBytes: e.options.WriteBufferBytes(), BlockRows: e.options.BlockRows,
	}
}
