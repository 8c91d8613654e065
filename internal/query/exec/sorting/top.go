package sorting

import (
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/memory"
)

// Top keeps the first rows in some order, for one goroutine.
type Top struct {
	keys  Keys
	limit int
	rows  *column.Batch
	spare *column.Batch
	// bar holds the keys of rows, once row limit-1 is one that a newcomer must beat.
	bar    []*column.Vector
	sorter column.Sorter

	mask     column.Mask
	listed   []uint32
	gathered []*column.Vector
}

// NewTop returns a Top of at most limit rows of the given types.
func NewTop(keys Keys, types []column.Type, limit int) *Top {
	t := &Top{keys: keys, limit: limit, rows: column.NewBatch(types), spare: column.NewBatch(types)}
	for _, v := range keys.Of(t.rows) {
		t.gathered = append(t.gathered, column.NewVector(v.Type))
	}
	return t
}

// Size returns the bytes that t takes.
func (t *Top) Size() int { return t.rows.Size() + t.spare.Size() }

// Contenders lists the rows of some key columns that may be among the first, in
// ascending order. Rows whose first key fails threshold, unless that is nil, are not.
func (t *Top) Contenders(keys []*column.Vector, threshold *column.Predicate) []uint32 {
	if t.mask = t.mask.Fill(keys[0].Len()); threshold != nil {
		threshold.Apply(keys[0], t.mask)
	}
	if t.bar != nil {
		t.mask.Keep(func(row int) bool { return t.keys.Compare(keys, row, t.bar, t.limit-1) < 0 })
	}
	rows := t.mask.AppendRows(memory.Sized(&t.listed, t.mask.Count())[:0])
	if len(rows) <= 2*t.limit {
		return rows
	}
	for i, v := range keys {
		memory.Gather(t.gathered[i], v, rows)
	}
	best := t.sorter.First(t.gathered, t.keys.Orders, t.limit)
	slices.Sort(best)
	return column.AppendPicked(rows[:0], rows, best)
}

// Add copies some rows. It reports whether Threshold has moved.
func (t *Top) Add(b *column.Batch) bool {
	t.rows.AppendRange(b, 0, b.Rows)
	if t.rows.Rows < t.limit || t.bar != nil && t.rows.Rows <= t.limit+t.limit/2 {
		return false
	}
	t.Sorted()
	t.bar = t.keys.Of(t.rows)
	return true
}

// Sorted returns the first rows so far, in order.
func (t *Top) Sorted() *column.Batch {
	order := t.sorter.First(t.keys.Of(t.rows), t.keys.Orders, t.limit)
	t.spare.Reset()
	t.spare.AppendRows(t.rows, order)
	t.rows, t.spare = t.spare, t.rows
	return t.rows
}

// Threshold returns what the first key of a row must match for it to be among the
// first, and that key's value in the last of them. It is valid once Add has said so.
func (t *Top) Threshold() (*column.Predicate, []*column.Vector) {
	v, order := t.bar[0], t.keys.Orders[0]
	last := []*column.Vector{memory.Picked(v, []uint32{uint32(t.limit - 1)})}
	switch {
	case v.Type.Kind.IsNested() || last[0].IsNull(0) && order.NullsLast:
		return nil, last
	case last[0].IsNull(0):
		return &column.Predicate{Negate: true, Nulls: true}, last
	}
	bound := column.Bound{Value: last[0].Value(0), Set: true, Open: len(t.bar) == 1}
	if order.Descending {
		return &column.Predicate{Low: bound, Nulls: !order.NullsLast}, last
	}
	return &column.Predicate{High: bound, Nulls: !order.NullsLast}, last
}

// Free gives up t's scratch buffers.
func (t *Top) Free() {
	memory.Put(&t.listed)
	memory.Free(t.gathered...)
}
