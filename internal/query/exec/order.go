package exec

import (
	"sync"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/memory"
	"github.com/doric-db/doric/internal/query/plan"
)

// Workers that are ahead of their turn copy their rows aside until they hold this many bytes, and then wait.
const mostBytesAhead = 8 << 20

// turns puts a team's output in the order of its morsels. The team's mutex guards it.
type turns struct {
	changed sync.Cond
	current int // The morsel whose rows may be passed on. Only its worker moves it.
	ahead   map[int]*earlyRows
	bytes   int
}

// earlyRows is what a morsel has produced before its turn.
type earlyRows struct {
	batches  []*column.Batch
	bytes    int
	complete bool
}

// runInOrder passes the rows of a node to emit, one call at a time and in order.
func (q *query) runInOrder(node plan.Node, d demand, emit push) error {
	d.anyOrder = false
	return q.run(node, d, inOrder(emit))
}

func inOrder(emit push) sink {
	return func(w *worker) push {
		if w.morsels == 1 {
			return emit
		}
		w.onMorselEnd(func() error { return w.endTurn(emit) })
		hasTurn := -1 // The last morsel for which the worker has had the turn.
		early := copying(func(b *column.Batch) error {
			if taken, err := w.takeTurn(b); !taken {
				return err
			}
			if err := w.catchUp(w.morsel, emit); err != nil {
				return err
			}
			hasTurn = w.morsel
			return emit(b)
		})
		return func(b *column.Batch) error {
			if hasTurn == w.morsel {
				return emit(b)
			}
			return early(b)
		}
	}
}

func (t *turns) early(morsel int) *earlyRows {
	if t.ahead == nil {
		t.ahead = map[int]*earlyRows{}
	}
	if t.ahead[morsel] == nil {
		t.ahead[morsel] = new(earlyRows)
	}
	return t.ahead[morsel]
}

// takeTurn reports whether it is the worker's turn. If not, it has set a copy of b aside.
func (w *worker) takeTurn(b *column.Batch) (bool, error) {
	t, room := &w.turns, int(min(mostBytesAhead, w.query.Memory.Limit()/16))
	w.mu.Lock()
	for t.current != w.morsel && t.bytes >= room && !w.failed.Load() {
		owner := w.clock.enter(nil)
		t.changed.Wait()
		w.clock.enter(owner)
	}
	mine := t.current == w.morsel
	w.mu.Unlock()
	if w.failed.Load() {
		return false, errAbandoned
	}
	if mine {
		return true, nil
	}
	copied := &column.Batch{Columns: make([]*column.Vector, len(b.Columns))}
	for i, v := range b.Columns {
		if v != nil {
			copied.Columns[i] = column.NewVector(v.Type)
		}
	}
	memory.AppendBatch(copied, b, 0, b.Rows)
	size := memory.Size(copied.Columns...) + bytesPerVector*(1+len(b.Columns))
	w.query.Memory.Force(int64(size))
	w.mu.Lock()
	defer w.mu.Unlock()
	early := t.early(w.morsel)
	early.batches, early.bytes, t.bytes = append(early.batches, copied), early.bytes+size, t.bytes+size
	return false, nil
}

// bytesPerVector is about what a vector takes apart from its buffers.
const bytesPerVector = 256

// catchUp passes on what the current morsel set aside.
func (w *worker) catchUp(morsel int, emit push) error {
	t := &w.turns
	w.mu.Lock()
	early := t.ahead[morsel]
	w.mu.Unlock()
	if early == nil {
		return nil
	}
	for _, b := range early.batches {
		if err := emit(b); err != nil {
			return err
		}
		memory.Free(b.Columns...)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(t.ahead, morsel)
	t.bytes -= early.bytes
	w.query.Memory.Release(int64(early.bytes))
	t.changed.Broadcast()
	return nil
}

// endTurn ends the worker's morsel. If it has the turn, it also passes on the complete morsels that follow.
func (w *worker) endTurn(emit push) error {
	t := &w.turns
	w.mu.Lock()
	t.early(w.morsel).complete = true
	ready := t.current == w.morsel
	w.mu.Unlock()
	for morsel := w.morsel; ready; morsel++ {
		if err := w.catchUp(morsel, emit); err != nil {
			return err
		}
		w.mu.Lock()
		t.current++
		ready = t.ahead[t.current] != nil && t.ahead[t.current].complete
		t.changed.Broadcast()
		w.mu.Unlock()
	}
	return nil
}

// release gives back the budget of rows whose turn never came.
func (t *turns) release(q *query) {
	if t.bytes > 0 {
		q.Memory.Release(int64(t.bytes))
	}
}
