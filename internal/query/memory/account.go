package memory

import (
	"fmt"

	"github.com/doric-db/doric/column/budget"
)

// maxAccount keeps every vector under an account within the 4 GiB that a span can address.
const maxAccount = 3 << 30

// Account is the part of a budget that one goroutine's share of an operator holds.
type Account struct {
	Budget *budget.Budget
	// Purpose names the holder in errors, as in "the right side of a join".
	Purpose string
	held    int
}

// Set makes the account hold size bytes, or returns budget.ErrExceeded and changes nothing.
func (a *Account) Set(size int) error {
	switch {
	case size > maxAccount:
		return fmt.Errorf("%w: %s takes more than %d bytes", budget.ErrExceeded, a.Purpose, maxAccount)
	case size > a.held:
		if err := a.Budget.Reserve(int64(size - a.held)); err != nil {
			return fmt.Errorf("%s does not fit in memory: %w", a.Purpose, err)
		}
	case size < a.held:
		a.Budget.Release(int64(a.held - size))
	}
	a.held = size
	return nil
}

// Grow is Set for a holder that keeps its buffers: it never gives any back.
func (a *Account) Grow(size int) error { return a.Set(max(size, a.held)) }

// Close gives back all that the account holds.
func (a *Account) Close() {
	a.Budget.Release(int64(a.held))
	a.held = 0
}

// Keep reserves size bytes for data that could be spilled instead, and reports
// whether it did. Half of the budget is left for what cannot spill.
func Keep(b *budget.Budget, size int) bool {
	return b.Used()+int64(size) <= b.Limit()/2 && b.Reserve(int64(size)) == nil
}
