package load

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/doric-db/doric/internal/format"
)

// MaxSamples is the most bad rows that a Result describes.
const MaxSamples = 50

// Result says what became of the rows that a load has read.
type Result struct {
	Loaded, Filtered, Unselected int64
	// Coerced counts the values that a lenient load made NULL or cut short.
	Coerced int64
	// Samples holds the first bad rows, in order.
	Samples []BadRow
}

// Total returns the number of rows read.
func (r Result) Total() int64 { return r.Loaded + r.Filtered + r.Unselected }

// BadRow is a row that was filtered.
type BadRow struct {
	Input string // The input's name, if it has one.
	format.RowError
}

func (b BadRow) Error() string {
	if b.Input == "" {
		return b.RowError.Error()
	}
	return b.Input + ": " + b.RowError.Error()
}

func (b BadRow) compare(other BadRow) int {
	return cmp.Or(cmp.Compare(b.Input, other.Input),
		cmp.Compare(b.Origin.Line, other.Origin.Line), cmp.Compare(b.Origin.Row, other.Origin.Row))
}

// FilterError means that more rows were bad than the load allows. Connectors match the start of its text.
type FilterError struct {
	Filtered, Selected int64
	First              BadRow
}

func (e *FilterError) Error() string {
	return fmt.Sprintf("too many filtered rows (%d of %d read): %v", e.Filtered, e.Selected, e.First)
}

func (e *FilterError) Unwrap() error { return e.First }

// tally is the Result that a load's workers add to.
type tally struct {
	mu sync.Mutex
	Result
}

// add counts a batch. Its samples need not be in order.
func (t *tally) add(batch Result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Loaded += batch.Loaded
	t.Filtered += batch.Filtered
	t.Unselected += batch.Unselected
	t.Coerced += batch.Coerced
	if len(batch.Samples) > 0 {
		samples := slices.Concat(t.Samples, batch.Samples) // A copy: result has lent the old ones.
		slices.SortStableFunc(samples, BadRow.compare)
		t.Samples = samples[:min(len(samples), MaxSamples)]
	}
}

func (t *tally) result() Result {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.Result
}

func (t *tally) check(maxRatio float64) error {
	r := t.result()
	if selected := r.Loaded + r.Filtered; r.Filtered > 0 && float64(r.Filtered)/float64(selected) > maxRatio {
		return &FilterError{Filtered: r.Filtered, Selected: selected, First: r.Samples[0]}
	}
	return nil
}
