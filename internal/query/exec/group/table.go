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
	"unsafe"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/aggregate"
	"github.com/doric-db/doric/internal/query/exec/hashtable"
	"github.com/doric-db/doric/internal/query/memory"
)

const (
	// A hashed table is emptied at this many groups, to stay in a core's own cache.
	cachedGroups   = 1 << 15
	worthGrowingTo = 1 << 19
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

	rows int // Added since the table was last empty.
	// mostGroups is when to look whether the table is full, and half is how it stood at half that.
	mostGroups int
	half       struct{ rows, groups int }
	credit     int // Dense slots that have been paid for.
	// slots is the size of a dense table, whose groups are numbered by their packed keys. It is 0 for a hashed one.
	slots int
	used  []int64 // The rows of a dense table's groups, if the lane does not count them.
	index hashtable.Words
	// A key of several words is looked up by a salted digest, and checked against known.
	known [][]uint64
	salt  uint64

	words   [][]int64
	changes []uint32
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
		k.bindsSmall = !x.program.Lanes[lane].Grows()
		k.t, k.interner, t.digits = x.keyTypes[i], new(column.Interner), append(t.digits, &k.value, &k.upper, &k.null)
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
	if size > t.exchange.tableBytes || t.isFull() {
		return t.Flush()
	}
	return t.account.Set(2 * size) // Emptying the table copies it.
}

// isFull reports whether a hashed table should be emptied. It grows past the cache while
// the rate at which rows find their group rises fast enough to suggest that all the groups would fit.
func (t *Table) isFull() bool {
	groups := t.index.Len()
	if groups < t.mostGroups {
		if t.half.rows == 0 && 2*groups >= t.mostGroups {
			t.half.rows, t.half.groups = t.rows, groups
		}
		return false
	}
	gain := float64(t.half.groups)/float64(t.half.rows) - float64(groups-t.half.groups)/float64(t.rows-t.half.rows)
	if !(gain*worthGrowingTo >= float64(groups)/2) {
		return true
	}
	t.mostGroups, t.half.rows, t.half.groups = 2*groups, t.rows, groups
	return false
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
		t.State.Resize(t.index.Len())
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
	t.State.Resize(t.index.Len())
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

// empty moves the groups to the exchange. The keys keep what they have learnt.
func (t *Table) empty() (err error) {
	if t.rows > 0 {
		err = t.export()
	}
	t.rows, t.half.rows, t.mostGroups = 0, 0, cachedGroups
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
		rows := t.used
		if !t.foldless() {
			rows = states[0].Ints
		}
		ids = positive(rows)
		defer memory.Put(&ids)
		packed := memory.Sized(&t.digests, len(ids))
		simd.AddDigits(simd.Reinterpret[int64](packed), ids, 0, 0, true)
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

// Flush moves the groups to the exchange, and starts afresh.
func (t *Table) Flush() error {
	err := t.empty()
	for i := range t.keys {
		t.keys[i].forget()
	}
	return err
}

// Unbind lets go of the input's dictionaries that may not outlive their morsel.
func (t *Table) Unbind() error {
	for i := range t.keys {
		if bound := t.keys[i].bound; bound != nil && !bound.Lasting {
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
