package rowset

import (
	"fmt"
	"slices"

	"github.com/doric-db/doric/column"
)

// These are shares of the rows that a segment may have.
const (
	// Fewer rows than one in fewestHashed are sorted faster than a hash table is set up.
	fewestHashed = 32
	// Hashing is given up if, after one in hashTrial, fewer than one row in leastRepeats has met its key again.
	// Evenly drawn keys are then over twice as many as a segment holds.
	hashTrial, leastRepeats = 8, 32
	// A memtable is full with one in leastRoom to go, or rows that add no key would come in ever smaller steps.
	leastRoom = 64
)

// aggregator fills a memtable of an aggregate table. It widens sums and, while keys repeat,
// folds each row into the first with its key, so that the memtable holds and sorts far fewer.
// That only saves work: whatever rows it leaves are in load order, and are folded after the sort.
type aggregator struct {
	schema   *column.Schema
	limit    int           // Of rows in a segment.
	wideners []*conversion // Nil for a column that is not a sum.
	picked   *column.Batch

	keys                     *numberer
	before                   int // The rows that the memtable had when hashing began. Key n is in the nth after them.
	hashed, repeats          int
	numbers, fresh, repeated []uint32
	folds                    folds
}

func newAggregator(b *builder) (a *aggregator, err error) {
	a = &aggregator{
		schema: b.Schema, limit: b.SegmentRows, keys: newNumberer(b.stored[:b.Schema.Keys]),
		wideners: make([]*conversion, len(b.stored)), picked: column.NewBatch(b.Schema.Types()),
	}
	for col, c := range b.Schema.Columns {
		if c.Aggregation == column.Sum && err == nil {
			a.wideners[col], err = newConversion(c.Type, &b.stored[col])
		}
	}
	return a, err
}

func (a *aggregator) reset() {
	a.keys.reset()
	a.hashed, a.repeats = 0, 0
}

func (a *aggregator) size() int64 { return int64(a.keys.size() + a.picked.Size()) }

func (a *aggregator) full(m *memtable) bool {
	return a.repeats > 0 && m.batch.Rows >= a.limit-a.limit/leastRoom
}

// append takes the listed rows of a batch of the schema's columns.
func (a *aggregator) append(m *memtable, batch *column.Batch, rows []uint32) error {
	few, distinct := m.batch.Rows+len(rows) < a.limit/fewestHashed, a.hashed > a.limit/hashTrial && a.repeats*leastRepeats < a.hashed
	if few || distinct {
		return a.appendRows(m, batch, rows, 0)
	}
	if a.hashed == 0 {
		a.before = m.batch.Rows
	}
	a.numbers = a.keys.number(a.numbers, batch.Columns[:a.schema.Keys], rows)
	a.split(rows, m.batch.Rows)
	a.hashed, a.repeats = a.hashed+len(rows), a.repeats+len(a.repeated)
	if err := a.appendRows(m, batch, a.fresh, 0); err != nil {
		return err
	}
	// The values of the other rows stay behind the memtable's end just long enough to be folded.
	if err := a.appendRows(m, batch, a.repeated, a.schema.Keys); err != nil {
		return err
	}
	for col := a.schema.Keys; col < len(m.columns); col++ {
		a.folds.apply(m.batch.Columns[col], m.columns[col].Aggregation)
		m.batch.Columns[col].Truncate(m.batch.Rows)
	}
	return nil
}

// split parts rows into those that bring a new key and those to fold, for a memtable that has so many.
func (a *aggregator) split(rows []uint32, held int) {
	fresh, repeated, into := column.Sized(a.fresh, len(rows)), column.Sized(a.repeated, len(rows)), column.Sized(a.folds.into, len(rows))
	before, n := uint32(a.before), 0
	for i, number := range a.numbers {
		// Stored on both sides, since which is right cannot be predicted.
		fresh[n], repeated[i-n], into[i-n] = rows[i], rows[i], before+number
		if int(before+number) == held+n {
			n++
		}
	}
	a.fresh, a.repeated, a.folds.into = fresh[:n], repeated[:len(rows)-n], into[:len(rows)-n]
	a.folds.from = column.Sized(a.folds.from, len(a.repeated))
	for i := range a.folds.from {
		a.folds.from[i] = uint32(held + n + i)
	}
}

// appendRows appends the listed rows to the columns from first on.
func (a *aggregator) appendRows(m *memtable, batch *column.Batch, rows []uint32, first int) error {
	for col := first; col < len(batch.Columns) && len(rows) > 0; col++ {
		if a.wideners[col] == nil {
			m.appendColumn(col, batch.Columns[col], rows)
			continue
		}
		a.picked.Columns[col].Gather(batch.Columns[col], rows)
		wide, failures := a.wideners[col].convert(a.picked.Columns[col])
		if len(failures) > 0 {
			return fmt.Errorf("column %s: %w", m.columns[col].Name, failures[0].Err)
		}
		m.appendColumn(col, wide, nil)
	}
	m.batch.Rows = m.batch.Columns[0].Len()
	return nil
}

// rows returns the memtable's rows without the text and elements that folding has left
// behind, which would pass for the width of the rows that remain.
func (a *aggregator) rows(m *memtable) *column.Batch {
	varies := func(c column.Column) bool {
		return c.Aggregation != column.Sum && c.Type.Layout() >= column.BytesLayout
	}
	if a.repeats == 0 || !slices.ContainsFunc(m.columns[a.schema.Keys:], varies) {
		return m.batch
	}
	kept := newMemtable(a.schema)
	kept.append(m.batch, nil)
	return kept.batch
}
