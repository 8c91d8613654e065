// Package join matches rows against a hash table of other rows.
//
// A NULL key matches nothing. A filter made from a table never drops a row that would have matched.
package join

import (
	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/exec/hashtable"
	"github.com/doric-db/doric/internal/query/memory"
)

const (
	// An integer key indexes an array if its range is within this many slots for each row, and some for free.
	slotsPerRow = 32
	freeSlots   = 1 << 17
	// Text is coded if it has at most this many distinct values.
	mostEntries = 1 << 14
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
	index hashtable.Index
	// Key k has the rows order[starts[k]:starts[k+1]]. If there are no starts, it has only
	// row firsts[k], or row k if there are none of those either.
	starts, order, firsts []uint32
}

// NewTable indexes rows, whose last columns are the keys, and takes them over. The table must be freed.
func NewTable(rows *column.Batch, keys int, account *memory.Account) (*Table, error) {
	n, width := rows.Rows, len(rows.Columns)-keys
	t := &Table{Rows: n, Columns: rows.Columns[:width], keys: rows.Columns[width:]}
	for _, v := range t.keys {
		if !v.HasNulls() {
			v.Nulls = v.Nulls[:0]
		}
		t.HasNullKey = t.HasNullKey || len(v.Nulls) > 0
	}
	slots := 0
	if n > 0 && hashtable.Exact(t.keys) {
		low, high := simd.MinMaxInts(t.keys[0].Ints)
		if span := uint64(high - low); span < uint64(min(int64(n*slotsPerRow+freeSlots), account.Budget.Limit()/64)) {
			t.low, slots = low, int(span)+1
		}
	}
	size := 4*slots + 16*n
	if slots == 0 {
		size += hashtable.SizeFor(n)
	}
	if err := account.Grow(memory.Size(rows.Columns...) + size); err != nil {
		return t, err
	}
	numbers := memory.Get[uint32](n)
	defer memory.Put(&numbers)
	if distinct := t.number(numbers, slots); distinct < n {
		memory.SortByGroup(memory.Sized(&t.order, n), memory.Sized(&t.starts, distinct+1), numbers)
	}
	for i, v := range t.Columns {
		if v != nil {
			t.Columns[i] = coded(v)
		}
	}
	return t, nil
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
	for i, key := range t.keys[0].Ints {
		slot := &t.slots[key-t.low]
		if *slot == 0 {
			distinct++
			*slot = uint32(distinct)
		}
		numbers[i] = *slot - 1
	}
	return distinct
}

// coded returns text of few values in coded form, so that what follows the join works on codes.
func coded(v *column.Vector) *column.Vector {
	if v.Type.Layout() != column.BytesLayout || v.Len() == 0 {
		return v
	}
	var interner column.Interner
	var codes []uint32
	for lo := 0; lo < v.Len(); lo += column.BlockRows {
		codes = interner.AppendCodes(codes, v.Slice(lo, min(lo+column.BlockRows, v.Len())), nil)
		if interner.Len() > mostEntries {
			return v
		}
	}
	interner.Dictionary().Lasting = true
	return &column.Vector{Type: v.Type, Nulls: v.Nulls, Codes: codes, Dict: interner.Dictionary()}
}

// Free gives up the table's memory.
func (t *Table) Free() {
	memory.Free(t.Columns...)
	memory.Free(t.keys...)
	t.index.Free()
	memory.Put(&t.slots)
	memory.Put(&t.starts)
	memory.Put(&t.order)
}

// Prober looks rows up in a table, for one goroutine.
type Prober struct {
	table       *Table
	digester    hashtable.Digester
	numbers     []uint32
	found       []uint32
	left, right []uint32
}

// NewProber returns a prober, which must be freed.
func (t *Table) NewProber() *Prober { return &Prober{table: t} }

// Find looks up n rows of keys, and lists those that have a match.
func (p *Prober) Find(keys []*column.Vector, n int) []uint32 {
	t, numbers, found := p.table, memory.Sized(&p.numbers, n), memory.Sized(&p.found, n)
	switch {
	case t.Rows == 0:
		return found[:0]
	case len(keys) == 0:
		clear(numbers)
	case t.slots != nil:
		slots, low := t.slots, t.low
		for i, key := range keys[0].Ints {
			numbers[i] = slots[min(uint64(key-low), uint64(len(slots)-1))] - 1
		}
	default:
		t.index.Find(numbers, found, keys, p.digester.Digest(keys, n))
	}
	for _, v := range keys {
		for i, null := range v.Nulls {
			numbers[i] |= -uint32(memory.Bit(null))
		}
	}
	p.found = hashtable.Found(found, numbers)
	return p.found
}

// FirstMatch returns the first row of the table that a found row matches.
func (p *Prober) FirstMatch(row uint32) uint32 {
	if t := p.table; t.starts != nil {
		return t.order[t.starts[p.numbers[row]]]
	} else if t.firsts != nil {
		return t.firsts[p.numbers[row]]
	}
	return p.numbers[row]
}

// Unique reports whether no row can have more than one match.
func (t *Table) Unique() bool { return t.starts == nil }

// Pairs calls visit with the matches of some found rows, at most column.BlockRows
// at a time: left[i], which ascends, matches row right[i] of the table. It leaves
// out what is left of a row's matches once settled, unless that is nil, says so.
func (p *Prober) Pairs(rows []uint32, settled func(row uint32) bool, visit func(left, right []uint32) error) error {
	t := p.table
	if len(rows) == 0 {
		return nil
	}
	if t.Unique() {
		right := p.numbers
		if len(rows) < len(right) {
			right = column.AppendPicked(memory.Sized(&p.right, len(rows))[:0], right, rows)
		}
		if t.firsts != nil {
			simd.Pick(right, t.firsts, right)
		}
		return visit(rows, right)
	}
	left, right, n := memory.Sized(&p.left, column.BlockRows), memory.Sized(&p.right, column.BlockRows), 0
	for _, row := range rows {
		key := p.numbers[row]
		for _, match := range t.order[t.starts[key]:t.starts[key+1]] {
			left[n], right[n] = row, match
			if n++; n < column.BlockRows {
				continue
			}
			if err := visit(left, right); err != nil {
				return err
			}
			if n = 0; settled != nil && settled(row) {
				break
			}
		}
	}
	if n == 0 {
		return nil
	}
	return visit(left[:n], right[:n])
}

// Free gives up the prober's buffers.
func (p *Prober) Free() {
	p.digester.Free()
	for _, buffer := range []*[]uint32{&p.numbers, &p.found, &p.left, &p.right} {
		memory.Put(buffer)
	}
}
