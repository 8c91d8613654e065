package group

import (
	"math/rand/v2"
	"unsafe"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/exec/hashtable"
	"github.com/doric-db/doric/internal/query/memory"
)

// plan lays the digits out in words, for an empty table.
func (t *Table) plan() {
	filled := []uint{0}
	var wide []*digit
	for _, d := range t.digits {
		if d.resize(); filled[len(filled)-1]+d.width > 64 {
			filled = append(filled, 0)
		}
		d.word = len(filled) - 1
		d.shift, filled[d.word] = filled[d.word], filled[d.word]+d.width
		if d.width > 0 {
			wide = append(wide, d)
		}
	}
	t.slots, t.salt = 0, rand.Uint64()
	for len(t.words) < len(filled) {
		t.words = append(t.words, nil)
	}
	if t.known = nil; len(filled) > 1 {
		t.known = make([][]uint64, len(filled))
	} else if slots := 1 << min(filled[0], mostDenseBits+1); t.affords(slots) {
		t.slots, t.credit = slots, max(0, t.credit-slots)
		t.state.Resize(slots)
		memory.Zeroed(&t.used, slots*memory.Bit(t.foldless()))
		return
	}
	if len(wide) == 1 && wide[0].ints != nil {
		wide[0].base, wide[0].width = 0, 64 // A lone integer is its own word.
	}
}

func (t *Table) foldless() bool { return len(t.exchange.program.Lanes[t.lane].StateTypes) == 0 }

func (t *Table) affords(slots int) bool {
	bytes := slots * 8 * (1 + len(t.exchange.program.Lanes[t.lane].StateTypes))
	return slots == 1 || slots <= min(1<<mostDenseBits, t.credit+freeSlots) && 2*bytes <= t.exchange.tableBytes
}

// packWord returns one word of each of n keys, in buffer unless a digit is that already.
func packWord[W simd.Lane](t *Table, buffer *[]W, word, n int) []W {
	var digits []*digit
	for _, d := range t.digits {
		if d.word == word && d.width > 0 {
			digits = append(digits, d)
		}
	}
	switch _, narrow := any(W(0)).(uint32); {
	case len(digits) == 0:
		return memory.Zeroed(buffer, n)
	case len(digits) == 1 && narrow && digits[0].codes != nil:
		return simd.Reinterpret[W](digits[0].codes)
	case len(digits) == 1 && !narrow && digits[0].ints != nil && digits[0].base == 0:
		return simd.Reinterpret[W](digits[0].ints)
	}
	for i, d := range digits {
		pack(memory.Sized(buffer, n), d, i == 0)
	}
	return *buffer
}

// number finds the groups of n loaded keys. It fails if two keys have one digest.
func (t *Table) number(n, rows int) bool {
	if t.slots == 1 {
		n = 1
	}
	switch {
	case t.known != nil:
		return t.numberLongKeys(n, rows)
	case t.slots == 0:
		words := findRuns(t, packWord(t, &t.words[0], 0, n), rows)
		t.groups.IDs = memory.Sized(&t.ids, len(words))
		t.index.Insert(t.groups.IDs, simd.Reinterpret[uint64](words))
		t.state.Resize(t.index.Len())
	default:
		t.groups.IDs = findRuns(t, packWord(t, &t.ids, 0, n), rows)
		if used := t.used; len(used) > 0 {
			simd.CountAt(used, t.groups.IDs)
		}
	}
	return true
}

// findRuns returns the word of each run, if runs are long enough to be folded whole, and else words.
func findRuns[W simd.Lane](t *Table, words []W, rows int) []W {
	t.groups.Ends = nil
	// Runs are looked for 64 bits at a time: each that starts among narrow words changes one or two pairs.
	pairs := simd.Reinterpret[int64](words)
	each, most := 8/int(unsafe.Sizeof(W(0))), rows/shortestRun+1
	const sample = 512
	for _, n := range []int{min(sample, len(pairs)), len(pairs)} {
		t.starts = column.Sized(t.starts, (n+63)/64)
		if simd.RunStarts(t.starts, pairs[:n]); t.starts.Count() > each*min(most, 1+2*n/shortestRun) {
			return words
		}
	}
	starts := append(t.ends[:0], 0)
	try := func(lo, hi int) {
		for row := max(lo, 1); row < hi; row++ {
			if words[row] != words[row-1] {
				starts = append(starts, uint32(row))
			}
		}
	}
	t.changes = t.starts.AppendRows(t.changes[:0])
	for _, pair := range t.changes {
		if try(int(pair)*each, int(pair+1)*each); words[int(pair)*each] != words[int(pair+1)*each-1] && int(pair+1) < len(pairs) && !t.starts.Has(int(pair+1)) {
			return words // The words alternate.
		}
	}
	try(len(pairs)*each, len(words))
	heads := column.AppendPicked(simd.Reinterpret[W](memory.Sized(&t.digests, len(starts)))[:0], words, starts)
	t.ends = append(starts, uint32(rows))
	t.groups.Ends = t.ends[1:]
	return heads
}

func (t *Table) numberLongKeys(n, rows int) bool {
	digests, ids := memory.Zeroed(&t.digests, n), memory.Sized(&t.ids, n)
	parts := make([][]uint64, len(t.known))
	for w := range parts {
		parts[w] = simd.Reinterpret[uint64](packWord(t, &t.words[w], w, n))
		for i, word := range parts[w] {
			digests[i] = hashtable.Mix(digests[i]^t.salt) ^ word
		}
	}
	t.index.Insert(ids, digests)
	t.state.Resize(t.index.Len())
	t.starts = column.Sized(t.starts, (n+63)/64)
	for w, words := range parts {
		memory.Reserve(&t.known[w], len(t.index.Added))
		t.known[w] = column.AppendPicked(t.known[w], words, t.index.Added)
	}
	for w, words := range parts {
		if simd.Differ(t.starts, t.known[w], ids, words); !t.starts.Empty() {
			return false
		}
	}
	if t.groups.IDs, t.groups.Ends = ids, nil; n == 1 {
		t.groups.Ends = []uint32{uint32(rows)}
	}
	return true
}
