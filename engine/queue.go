package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/doric-db/doric/meta"
)

// request asks for a transaction to be committed or prepared.
type request struct {
	txn     *Txn
	to      TxnState
	records []meta.Record

	ctx  context.Context // Of the caller.
	err  error
	done chan struct{}
}

// commitQueue holds the requests that wait for a table's lock. Whoever gets the lock
// serves them all with one edit, so the longer a commit takes the more share the next.
type commitQueue struct {
	mu      sync.Mutex
	waiting []*request

	// A client that sends small loads one after another is back soon after each reply. If the
	// next commit did not wait for it, the clients would split into groups that take turns.
	clients int           // How many had a request in the queue or in the last commit when that ended.
	until   time.Time     // When to stop waiting for them.
	allHere chan struct{} // Set while somebody waits.
}

// longestGather bounds what waiting for other clients adds to a commit.
const longestGather = 4 * time.Millisecond

func (q *commitQueue) add(r *request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting = append(q.waiting, r); q.allHere != nil && len(q.waiting) >= q.clients {
		close(q.allHere)
		q.allHere = nil
	}
}

// take returns the waiting requests, once those that are expected have had a moment to come.
func (q *commitQueue) take() []*request {
	q.mu.Lock()
	defer q.mu.Unlock()
	if patience := time.Until(q.until); len(q.waiting) < q.clients && patience > 0 {
		allHere := make(chan struct{})
		q.allHere = allHere
		q.mu.Unlock()
		select {
		case <-allHere:
		case <-time.After(patience):
		}
		q.mu.Lock()
	}
	group := q.waiting
	q.waiting, q.allHere = nil, nil
	return group
}

// answer replies to a group whose commit began at the given time.
func (q *commitQueue) answer(group []*request, began time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	q.clients, q.until = len(q.waiting), now.Add(min(3*now.Sub(began), longestGather))
	for _, r := range group {
		if r.txn.holding {
			q.clients++
		}
		close(r.done)
	}
}

func (r *request) answered() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// withdraw reports false if it is too late.
func (q *commitQueue) withdraw(r *request) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	before := len(q.waiting)
	q.waiting = slices.DeleteFunc(q.waiting, func(other *request) bool { return other == r })
	return len(q.waiting) < before
}

func (t *Table) submit(ctx context.Context, r *request) error {
	if err := t.engine.enter(); err != nil {
		return err
	}
	defer t.engine.work.Done()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	r.ctx, r.done = ctx, make(chan struct{})
	t.queue.add(r)
	select {
	case <-r.done:
	case t.lock <- struct{}{}:
		if !r.answered() {
			group := t.queue.take()
			began := time.Now()
			t.serve(group)
			t.queue.answer(group, began)
		}
		t.release()
	case <-ctx.Done():
		if t.queue.withdraw(r) {
			return context.Cause(ctx)
		}
		<-r.done
	}
	return r.err
}
