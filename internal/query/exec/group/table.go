// Package group finds the groups of an aggregation, on many cores and in bounded memory.
//
// Each worker folds rows into a Table small enough for its own cache, where a
// key is a few packed words. When the table is full, or its packing no longer
// suits the input, it is emptied into the Exchange, sorted by partition. Equal
// keys always share a partition, so Mergers finish the partitions independently,
// by value. A Table may thus hold one key as several groups, but never two keys as one.
package group

import (
	"math/rand/v2"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/aggregate"
	"github.com/doric-db/doric/internal/query/exec/hashtable"
	"github.com/doric-db/doric/internal/query/memory"
)

const (
	// A hashed table is emptied at this many groups, to stay in a core's own cache.
	cachedGroups = 1 << 15
	// Keys of up to this many bits may index the states directly.
	mostDenseBits = 20
	// Clearing and searching a dense table is paid for by rows: each earns this many slots.
	slotsPerRow = 8
	freeSlots   = 1 << 10
	// From this average length on, a run of equal keys is folded as a whole.
	shortestRun    = 24
	mostTableBytes = 32 << 20
)

// Table aggregates one worker's rows for one lane.
type Table struct {
	// State says which arguments a block's statistics can stand in for.
	State *aggregate.State

	exchange *Exchange
	lane     int
	account  memory.Account
	keys     []key
	digits   []*digit

	rows   int // Added since the table was last empty.
	credit int // Dense slots that have been paid for.
	// slots is the size of a dense table, whose groups are numbered by their packed keys. It is 0 for a hashed one.
	slots int
	used  []bool // A dense table's groups, if the lane does not count rows.
	index hashtable.Words
	// A key of several words is looked up by a salted digest, and checked against known.
	known [][]uint64
	salt  uint64

	words   [][]uint64
	digests []uint64
	ids     []uint32
	ends    []uint32
	starts  column.Mask
	groups  aggregate.Groups
}

// NewTable returns a table for one goroutine, which must Flush it after the last rows, and Close it.
func (x *Exchange) NewTable(lane int) *Table {
	t := &Table{State: x.program.Lanes[lane].NewState(), exchange: x, lane: lane, keys: make([]key, len(x.keyTypes))}
	t.account = memory.Account{Budget: x.budget, Purpose: "an aggregation"}
	for i := range t.keys {
		k := &t.keys[i]
		k.t, t.digits = x.keyTypes[i], append(t.digits, &k.value, &k.upper, &k.null)
	}
	return t
}

// Add folds in some rows. If they all have one key, keys may hold just one row,
// and then args and stats are as aggregate.State.Add takes them for a single run.
func (t *Table) Add(keys, args []*column.Vector, stats []column.Stats, rows int) error {
	n := 1
	if len(keys) > 0 {
		n = keys[0].Len()
	}
	t.credit = min(t.credit+rows*slotsPerRow, 2<<mostDenseBits)
	if err := t.load(keys); err != nil {
		return err
	}
	for !t.number(n, rows) {
		if err := t.empty(); err != nil {
			return err
		}
		t.plan()
	}
	t.rows += rows
	t.State.Add(&t.groups, args, stats)
	size := t.size()
	if size > t.exchange.tableBytes || t.index.Len() >= cachedGroups {
		return t.Flush()
	}
	return t.account.Set(2 * size) // Emptying the table copies it.
}

func (t *Table) size() int {
	size := t.State.Size() + t.index.Size() + 8*len(t.known)*t.index.Len()
	for i := range t.keys {
		size += t.keys[i].size()
	}
	return size
}

// load turns keys into digits, and makes sure that the table's packing suits them.
func (t *Table) load(keys []*column.Vector) error {
	for i, v := range keys {
		if k := &t.keys[i]; k.binding(v) != k.bound {
			if err := t.empty(); err != nil {
				return err
			}
			k.forget()
			k.bound = k.binding(v)
		}
	}
	fits := t.rows > 0
	for i, v := range keys {
		t.keys[i].load(v)
	}
	for _, d := range t.digits {
		fits = fits && d.fits()
	}
	if fits {
		return nil
	}
	err := t.empty()
	t.plan()
	return err
}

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
		t.State.Resize(slots)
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

// pack returns one word of each of n keys.
func (t *Table) pack(word, n int) []uint64 {
	first := true
	for _, d := range t.digits {
		switch {
		case d.word != word || d.width == 0:
		case d.width == 64 && d.base == 0:
			return memory.View[uint64](d.ints)
		default:
			pack(memory.Sized(&t.words[word], n), d, first)
			first = false
		}
	}
	if first {
		memory.Zeroed(&t.words[word], n)
	}
	return t.words[word]
}

// number finds the groups of n loaded keys. It fails if two keys have one digest.
func (t *Table) number(n, rows int) bool {
	if t.slots == 1 {
		n = 1
	}
	if t.known != nil {
		return t.numberLongKeys(n, rows)
	}
	words := t.findRuns(t.pack(0, n), rows)
	ids := memory.Sized(&t.ids, len(words))
	if t.groups.IDs = ids; t.slots == 0 {
		t.index.Insert(ids, words)
		t.State.Resize(t.index.Len())
		return true
	}
	for i, word := range words {
		ids[i] = uint32(word)
	}
	if used := t.used; len(used) > 0 {
		for _, id := range ids {
			used[id] = true
		}
	}
	return true
}

// findRuns returns the word of each run, if runs are long enough to be folded whole, and else words.
func (t *Table) findRuns(words []uint64, rows int) []uint64 {
	t.starts = column.Sized(t.starts, (len(words)+63)/64)
	simd.RunStarts(t.starts, memory.View[int64](words))
	runs := t.starts.Count()
	if t.groups.Ends = nil; runs > 1 && runs*shortestRun > rows {
		return words
	}
	starts := t.starts.AppendRows(t.ends[:0])
	heads := column.AppendPicked(memory.Sized(&t.digests, runs)[:0], words, starts)
	t.ends = append(starts, uint32(rows))
	t.groups.Ends = t.ends[1:]
	return heads
}

func (t *Table) numberLongKeys(n, rows int) bool {
	digests, ids := memory.Zeroed(&t.digests, n), memory.Sized(&t.ids, n)
	parts := make([][]uint64, len(t.known))
	for w := range parts {
		parts[w] = t.pack(w, n)
		for i, word := range parts[w] {
			digests[i] = hashtable.Mix(digests[i]^t.salt) ^ word
		}
	}
	before := t.index.Len()
	t.index.Insert(ids, digests)
	t.State.Resize(t.index.Len())
	var differences uint64
	for w, words := range parts {
		memory.Extend(&t.known[w], t.index.Len()+1)
		known, next := t.known[w], before
		for i, id := range ids {
			known[next] = words[i]
			next += memory.Bit(int(id) == next)
			differences |= known[id] ^ words[i]
		}
		t.known[w] = known[:next]
	}
	if t.groups.IDs, t.groups.Ends = ids, nil; n == 1 {
		t.groups.Ends = []uint32{uint32(rows)}
	}
	return differences == 0
}

// empty moves the groups to the exchange. The keys keep what they have learnt.
func (t *Table) empty() (err error) {
	if t.rows > 0 {
		err = t.export()
	}
	t.rows = 0
	t.State.Free()
	t.index.Clear()
	for w := range t.known {
		memory.Put(&t.known[w])
	}
	return err
}

func (t *Table) export() error {
	states, words := t.State.Columns(), t.known
	var ids []uint32
	if t.slots > 0 {
		ids = t.usedSlots(states)
		defer memory.Put(&ids)
		packed := memory.Sized(&t.digests, len(ids))
		for i, id := range ids {
			packed[i] = uint64(id)
		}
		words = [][]uint64{packed}
	} else if words == nil {
		words = [][]uint64{t.index.All()}
	}
	keys := make([]*column.Vector, len(t.keys))
	for i := range keys {
		keys[i] = t.keys[i].decode(words)
	}
	defer memory.Free(keys...)
	return t.exchange.add(t.lane, len(words[0]), keys, states, ids)
}

func (t *Table) usedSlots(states []*column.Vector) []uint32 {
	mask := column.Mask(memory.Get[uint64]((t.slots + 63) / 64))
	defer memory.Put((*[]uint64)(&mask))
	if t.foldless() {
		simd.PackBools(mask, t.used)
	} else {
		simd.MatchInts(mask, states[0].Ints, 1, 1<<62)
	}
	return mask.AppendRows(memory.Get[uint32](mask.Count())[:0])
}

// Flush moves the groups to the exchange, and starts afresh.
func (t *Table) Flush() error {
	err := t.empty()
	for i := range t.keys {
		t.keys[i].forget()
	}
	return err
}

// Unbind lets go of the input's dictionaries, which may not outlive their morsel.
func (t *Table) Unbind() error {
	for i := range t.keys {
		if t.keys[i].bound != nil {
			return t.Flush()
		}
	}
	return nil
}

// Close gives up the table's memory.
func (t *Table) Close() {
	t.account.Close()
	t.State.Free()
	t.index.Free()
	for i := range t.keys {
		t.keys[i].free()
	}
	for w := range t.words {
		memory.Put(&t.words[w])
	}
	memory.Put(&t.used)
	memory.Put(&t.digests)
	memory.Put(&t.ids)
}
