package join

import (
	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/exec/hashtable"
	"github.com/doric-db/doric/internal/query/memory"
)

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
		simd.Distances(numbers, keys[0].Ints, t.low, uint32(len(t.slots)-1))
		simd.Pick(numbers, t.slots, numbers)
		simd.AddDigits(numbers, numbers, 1, 0, true) // An empty slot becomes Missing.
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
