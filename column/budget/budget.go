// Package budget accounts for memory, so that its use is bounded by configuration and not by input.
//
// Past a budget a writer waits (Wait), and a query spills or fails alone (Reserve).
package budget

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// ErrExceeded means that a reservation does not fit.
var ErrExceeded = errors.New("memory limit exceeded")

// Budget is a number of bytes that its users share. A nil *Budget has no limit.
type Budget struct {
	name  string
	limit int64

	mu    sync.Mutex
	used  int64
	freed chan struct{} // Closed at the next Release; nil while nobody waits.
}

// New returns a budget of limit bytes. The name appears in errors.
func New(name string, limit int64) *Budget { return &Budget{name: name, limit: limit} }

// Limit returns the size of the budget.
func (b *Budget) Limit() int64 {
	if b == nil {
		return 1 << 62
	}
	return b.limit
}

// Used returns the bytes now reserved.
func (b *Budget) Used() int64 {
	if b == nil {
		return 0
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used
}

// Reserve takes n bytes, or returns ErrExceeded and takes none.
func (b *Budget) Reserve(n int64) error {
	if b == nil {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.used+n > b.limit {
		return fmt.Errorf("%w: %s hold %d of their %d bytes and need %d more; see mem_limit",
			ErrExceeded, b.name, b.used, b.limit, n)
	}
	b.used += n
	return nil
}

// Wait takes n bytes as soon as they fit. A request larger than the whole budget
// is granted once it would be alone. A caller that holds bytes already must be
// able to give them up first, or two such callers can wait for each other.
func (b *Budget) Wait(ctx context.Context, n int64) error {
	if b == nil {
		return nil
	}
	for {
		b.mu.Lock()
		if b.used+n <= b.limit || b.used == 0 {
			b.used += n
			b.mu.Unlock()
			return nil
		}
		if b.freed == nil {
			b.freed = make(chan struct{})
		}
		freed := b.freed
		b.mu.Unlock()
		select {
		case <-freed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Force records n bytes that are already allocated, even past the limit.
func (b *Budget) Force(n int64) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used += n
}

// Release gives back n bytes.
func (b *Budget) Release(n int64) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.used -= n; b.used < 0 {
		panic("budget: released more than was reserved")
	}
	if b.freed != nil {
		close(b.freed)
		b.freed = nil
	}
}
