// Package join matches rows against a hash table of other rows.
//
// A NULL key matches nothing. A filter made from a table never drops a row that would have matched.
package join

import (
	"math"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/exec/hashtable"
	"github.com/doric-db/doric/internal/query/memory"
)

const (
	// An integer key indexes an array if its range is within this many slots for each row, and some for free.
	slotsPerRow = 32
	freeSlots   = 1 << 17
)

// Table is the right side of a join. Once built it is not changed, so many may probe it at once.
type Table struct {
	Rows    int
	Columns []*column.Vector // Some may be nil.
	// HasNullKey says whether a row's key is NULL.
	HasNullKey bool

	keys []*column.Vector
	// A key's number is in slots, at its distance from low; or, if there are none, in index.
	slots []uint32
	low   int64
	span  int // How many slots there are to be.
	index hashtable.Index
	// Key k has the rows order[starts[k]:starts[k+1]]. If there are no starts, it has only
	// row firsts[k], or row k if there are none of those either.
	starts, order, firsts []uint32
	sieves                [][]uint64 // For each key.
}

// Table takes the rows over. The table must be indexed before it is probed, and freed even after an error.
func (b *Builder) Table() (*Table, error) {
	rows, account, n := b.rows, b.account, b.rows.Rows
	t := &Table{Rows: n, Columns: rows.Columns[:len(b.interners)], keys: rows.Columns[len(b.interners):]}
	for _, v := range t.keys {
		if !v.HasNulls() {
			v.Nulls = v.Nulls[:0]
		}
		t.HasNullKey = t.HasNullKey || len(v.Nulls) > 0
	}
	t.sieves = make([][]uint64, len(t.keys))
	if n > 0 && hashtable.Exact(t.keys) {
		low, high := simd.MinMaxInts(t.keys[0].Ints)
		if span := uint64(high - low); span < uint64(min(int64(n*slotsPerRow+freeSlots), math.MaxInt32, account.Budget.Limit()/64)) {
			t.low, t.span = low, int(span)+1
		}
	}
	size := 4*t.span + 16*n
	if t.span == 0 {
		size += hashtable.SizeFor(n)
	}
	return t, account.Grow(b.size() + size)
}

// Index makes the table ready to be probed.
func (t *Table) Index() {
	numbers := memory.Get[uint32](t.Rows)
	defer memory.Put(&numbers)
	if distinct := t.number(numbers, t.span); distinct < t.Rows {
		memory.SortByGroup(memory.Sized(&t.order, t.Rows), memory.Sized(&t.starts, distinct+1), numbers)
	}
}

// number gives each row the number of its key, and counts the keys.
func (t *Table) number(numbers []uint32, slots int) (distinct int) {
	switch {
	case len(t.keys) == 0:
		clear(numbers)
		return min(1, t.Rows)
	case slots == 0:
		var digester hashtable.Digester
		defer digester.Free()
		t.index.Build(numbers, t.keys, digester.Digest(t.keys, t.Rows), !hashtable.Exact(t.keys))
		t.firsts = t.index.First
		return len(t.index.First)
	}
	memory.Zeroed(&t.slots, slots+1) // The last stays empty, for keys out of range.
	var fresh [column.BlockRows]bool
	for lo := 0; lo < t.Rows; lo += len(fresh) {
		part := numbers[lo:min(lo+len(fresh), t.Rows)]
		simd.Distances(part, t.keys[0].Ints[lo:][:len(part)], t.low, uint32(slots))
		simd.ClaimSlots(t.slots, part, fresh[:], uint32(distinct+1))
		distinct = max(distinct, int(simd.MaxCode(part))+1)
	}
	return distinct
}

// Free gives up the table's memory.
func (t *Table) Free() {
	memory.Free(t.Columns...)
	memory.Free(t.keys...)
	t.index.Free()
	for i := range t.sieves {
		memory.Put(&t.sieves[i])
	}
	memory.Put(&t.slots)
	memory.Put(&t.starts)
	memory.Put(&t.order)
}
