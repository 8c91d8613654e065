package engine

import (
	"context"
	"sync"
	"time"

	"github.com/doric-db/doric/rowset"
)

// maxOpenWrites bounds the files that one load has open at its end.
const maxOpenWrites = 16

// writerSet holds the writers of all running loads, so that any load can free the memory of an idle one.
type writerSet struct {
	mu      sync.Mutex
	members map[*rowset.Writer]*membership
	// slots holds a token for each flush under way.
	slots chan struct{}
}

type membership struct {
	txn   *Txn
	spill <-chan error // Nil unless one is under way.
}

func (s *writerSet) init() {
	s.members, s.slots = map[*rowset.Writer]*membership{}, make(chan struct{}, cores())
}

func (s *writerSet) add(w *rowset.Writer, owner *Txn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.members[w] = &membership{txn: owner}
}

func (s *writerSet) remove(w *rowset.Writer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.members, w)
}

func (s *writerSet) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.members)
}

// start runs a writer's work on its own goroutine, so that a sender can stop
// waiting for it. The channel gives the outcome and is then closed.
func (x *Txn) start(work func() error) <-chan error {
	e, done := x.table.engine, make(chan error, 1)
	if err := e.enter(); err != nil {
		done <- err
		close(done)
		return done
	}
	x.flushes.Add(1)
	go func() {
		defer e.work.Done()
		began := time.Now()
		err := e.contain(work)
		e.counters.flushes.Add(1)
		e.counters.flushTime.Add(int64(time.Since(began)))
		x.flushes.Add(-1)
		done <- err
		close(done)
	}()
	return done
}

// await returns the outcome of started work.
func (x *Txn) await(ctx context.Context, done <-chan error) error { return x.wait(ctx, done, nil) }

// wait waits for work to end or for a place in slots, whichever is not nil.
func (x *Txn) wait(ctx context.Context, done <-chan error, slots chan<- struct{}) error {
	timeout := time.NewTimer(x.table.engine.options.WriterTimeout())
	defer timeout.Stop()
	select {
	case err := <-done:
		return err
	case slots <- struct{}{}:
		return nil
	case <-timeout.C:
		return ErrWriterTimeout
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-x.ctx.Done():
		return context.Cause(x.ctx)
	}
}

// flush writes a writer's full memtables. A sender that is alone, or keeps rows in order and so holds
// up the others, leaves the flush running. Any other waits, which keeps fewer memtables alive.
func (x *Txn) flush(ctx context.Context, w *rowset.Writer) error {
	e := x.table.engine
	if err := e.checkDisk(); err != nil {
		return err
	}
	if err := x.wait(ctx, nil, e.writers.slots); err != nil {
		return err
	}
	done := x.start(func() error {
		defer func() { <-e.writers.slots }()
		err := e.contain(w.Flush)
		if err != nil {
			x.fail(err)
		}
		return err
	})
	if x.Ordered() || x.senders.Load() == 1 {
		return nil
	}
	return x.await(ctx, done)
}

// relieve returns once loads hold no more memory than they may.
func (x *Txn) relieve(ctx context.Context) error {
	e := x.table.engine
	for memory := e.options.LoadMemory; memory.Used() > memory.Limit(); {
		if err := e.checkDisk(); err != nil {
			return err
		}
		done := x.spill(memory.Used() - memory.Limit())
		if done == nil {
			break
		}
		if err := x.await(ctx, done); err != nil {
			return err
		}
	}
	return nil
}

// spill starts to empty the largest writer of any load, unless the spills under way
// will free enough. It returns one to wait for, or nil if no writer has anything to give.
func (x *Txn) spill(excess int64) (done <-chan error) {
	s := &x.table.engine.writers
	s.mu.Lock()
	defer s.mu.Unlock()
	var largest *rowset.Writer
	var most int64
	for w, m := range s.members {
		if size := w.Size(); m.spill != nil {
			done, excess = m.spill, excess-size
		} else if size > most && m.txn.ctx.Err() == nil {
			largest, most = w, size
		}
	}
	if largest == nil || excess <= 0 {
		return done
	}
	m := s.members[largest]
	m.spill = x.start(func() error {
		if err := x.table.engine.contain(largest.Spill); err != nil {
			m.txn.fail(err)
		} else if largest.Size() >= most {
			time.Sleep(time.Millisecond) // All that it holds is being flushed already.
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		m.spill = nil
		return nil
	})
	return m.spill
}

// fail dooms the transaction for an error of a writer. Once it is finishing, the writers report their own.
func (x *Txn) fail(err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.ended {
		x.cancel(err)
	}
}
