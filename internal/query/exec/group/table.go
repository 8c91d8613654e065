// Package group finds the groups of an aggregation, on many cores and in bounded memory.
//
// Each worker folds rows into a Table small enough for its own cache, where a
// key is a few packed words. When the table is full, or its packing no longer
// suits the input, it is emptied into the Exchange, sorted by partition. Equal
// keys always share a partition, so Mergers finish the partitions independently,
// by value. A Table may thus hold one key as several groups, but never two keys as one.
package group

import (
	"slices"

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
	state    *aggregate.State
	copies   bool // Whether the state copies its arguments.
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
	t := &Table{state: x.program.Lanes[lane].NewState(), exchange: x, lane: lane, keys: make([]key, len(x.keyTypes))}
	t.copies = slices.ContainsFunc(x.program.Lanes[lane].StateTypes, hasParts)
	t.account = memory.Account{Budget: x.budget, Purpose: "an aggregation"}
	for i := range t.keys {
		k := &t.keys[i]
		k.bindsSmall = !x.program.Lanes[lane].Grows()
		k.t, k.interner, t.digits = x.keyTypes[i], new(column.Interner), append(t.digits, &k.value, &k.upper, &k.null)
	}
	return t
}

// Summarizes reports whether a block's statistics of an argument can stand in for its values.
func (t *Table) Summarizes(arg int, stats *column.Stats) bool {
	return !t.copies && t.state.Summarizes(arg, stats)
}

// TakesNarrow reports whether an argument of WideLayout may come in Ints.
func (t *Table) TakesNarrow(arg int) bool { return t.exchange.program.Lanes[t.lane].TakesNarrow(arg) }

// Add folds in some rows. If they all have one key, keys may hold just one row,
// and then args and stats are as aggregate.State.Add takes them for a single run.
func (t *Table) Add(keys, args []*column.Vector, stats []column.Stats, rows int) error {
	n := 1
	if len(keys) > 0 {
		n = keys[0].Len()
	}
	if !t.copies || rows == 1 {
		return t.add(keys, args, stats, n, rows)
	}
	return memory.InParts(args, rows, func(lo, hi int) error {
		if n == 1 {
			return t.add(keys, memory.Slices(args, rows, lo, hi), nil, 1, hi-lo)
		}
		return t.add(memory.Slices(keys, rows, lo, hi), memory.Slices(args, rows, lo, hi), nil, hi-lo, hi-lo)
	})
}

func (t *Table) add(keys, args []*column.Vector, stats []column.Stats, n, rows int) error {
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
	t.state.Add(&t.groups, args, stats)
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
	size := t.state.Size() + t.index.Size() + 8*len(t.known)*t.index.Len()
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

// empty moves the groups to the exchange. The keys keep what they have learnt.
func (t *Table) empty() (err error) {
	if t.rows > 0 {
		err = t.export()
	}
	t.rows, t.half.rows, t.mostGroups = 0, 0, cachedGroups
	t.state.Free()
	t.index.Clear()
	for w := range t.known {
		memory.Put(&t.known[w])
	}
	return err
}

func (t *Table) export() error {
	states, words := t.state.Columns(), t.known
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
	t.state.Free()
	t.index.Free()
	t.groups.Free()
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
