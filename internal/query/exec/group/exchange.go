package group

import (
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/budget"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/aggregate"
	"github.com/doric-db/doric/internal/query/exec/hashtable"
	"github.com/doric-db/doric/internal/query/exec/spill"
	"github.com/doric-db/doric/internal/query/memory"
)

const (
	partitionBits = 10
	partitions    = 1 << partitionBits
	// A task merges about this much, so that its hash table stays in a core's own cache.
	taskRows  = 1 << 14
	taskBytes = 1 << 20
	// A dictionary is kept whole, in place of copies of its entries, if one in so many is in use.
	pinnedEntriesPerRow = 8
)

var partitionSeed = rand.Uint64()

// Exchange holds the partial groups of one aggregation, in memory or on disk.
type Exchange struct {
	program    *aggregate.Program
	keyTypes   []column.Type
	budget     *budget.Budget
	file       *spill.File
	tableBytes int
	shared     *Shared
	// Regrouped is how many of the first keys will be grouped by again, which makes their text worth sharing whatever it costs.
	Regrouped int
	// keepDigests is set if the keys are slower to hash again than their digests are to carry.
	keepDigests bool

	mu          sync.Mutex
	lanes       []laneChunks
	held        int                         // Bytes reserved for chunks.
	rows, bytes int                         // Of all chunks, spilled or not.
	pinned      map[*column.Dictionary]bool // Those that held chunks refer to, and that are counted in held.
}

type laneChunks struct {
	types   []column.Type // The keys, their digest, and the lane's state.
	held    []*chunk
	spilled [][]spill.Extent // For each time that it spilled, each partition.
}

// chunk is what one table held, in order of partition.
type chunk struct {
	column.Batch
	starts [partitions + 1]uint32
}

// hasParts reports whether a type's values have text or elements.
func hasParts(t column.Type) bool { return t.Layout() >= column.BytesLayout }

func tableBytes(b *budget.Budget, workers int) int {
	return int(min(mostTableBytes, b.Limit()/int64(16*workers)))
}

// NewExchange returns an exchange that spills to file, and has the budget of shared.
func NewExchange(keyTypes []column.Type, program *aggregate.Program, file *spill.File, shared *Shared) *Exchange {
	x := &Exchange{program: program, keyTypes: keyTypes, budget: shared.account.Budget, file: file, shared: shared, tableBytes: shared.limit, pinned: map[*column.Dictionary]bool{}}
	x.keepDigests = slices.ContainsFunc(keyTypes, hasParts)
	for _, lane := range program.Lanes {
		types := slices.Concat(keyTypes, []column.Type{column.Of(column.BigInt)}, lane.StateTypes)
		x.lanes = append(x.lanes, laneChunks{types: types})
	}
	return x
}

// add copies n groups. Their states are the rows that ids lists, or the first n.
func (x *Exchange) add(lane, n int, keys, states []*column.Vector, ids []uint32) error {
	var digester hashtable.Digester
	defer digester.Free()
	digests := digester.Digest(keys, n)
	c := &chunk{Batch: column.Batch{Rows: n}}
	order := c.partition(digests)
	defer memory.Put(&order)
	for i, v := range keys {
		c.Columns = append(c.Columns, x.keepKey(v, order, i < x.Regrouped))
	}
	if c.Columns = append(c.Columns, nil); x.keepDigests {
		c.Columns[len(keys)] = memory.Picked(&column.Vector{Type: column.Of(column.BigInt), Ints: simd.Reinterpret[int64](digests)}, order)
	}
	if ids != nil {
		column.AppendPicked(order[:0], ids, order)
	}
	for _, v := range states {
		c.Columns = append(c.Columns, memory.Picked(v, order))
	}
	size := memory.Size(c.Columns...) + 4*len(c.starts)

	x.mu.Lock()
	defer x.mu.Unlock()
	for _, v := range c.Columns[:len(keys)] {
		if v.Dict != nil && v.Dict.Lasting && v.Dict != x.shared.frozen && !x.pinned[v.Dict] {
			x.pinned[v.Dict], size = true, size+v.Dict.Values.Size()
		}
	}
	x.lanes[lane].held, x.rows, x.bytes = append(x.lanes[lane].held, c), x.rows+n, x.bytes+size
	if memory.Keep(x.budget, size) {
		x.held += size
		return nil
	}
	return x.spillLocked()
}

// keepKey returns the listed rows of a key column in a form that lasts, copying text only if it must.
func (x *Exchange) keepKey(v *column.Vector, rows []uint32, regrouped bool) *column.Vector {
	if v.Dict == nil {
		return memory.Picked(v, rows)
	}
	kept, entries := memory.Gather(column.NewVector(v.Type), v, rows), v.Dict.Values.Len()
	share := regrouped || entries <= mostEntriesInterned
	if share && x.shared.adopt(kept) || v.Dict.Lasting && len(rows)*pinnedEntriesPerRow >= entries {
		return kept
	}
	memory.Free(kept)
	if entries < len(rows) { // Copying each row would repeat entries.
		kept = memory.Gather(kept, v, rows)
		kept.Dict = column.NewDictionary(v.Dict.Values.Clone())
		kept.Dict.Lasting = true
		return kept
	}
	return memory.Picked(v, rows)
}

// partition sets starts, and returns the rows in order of partition.
func (c *chunk) partition(digests []uint64) []uint32 {
	homes, order := memory.Get[uint32](len(digests)), memory.Get[uint32](len(digests))
	defer memory.Put(&homes)
	simd.Homes(homes, digests, partitionSeed, 64-partitionBits)
	memory.SortByGroup(order, c.starts[:], homes)
	return order
}

// appendPart appends rows lo to hi-1 of src to columns, which have n rows. A nil
// column stands for zeros, and so do the rows that one lacks.
func appendPart(columns []*column.Vector, n int, src []*column.Vector, lo, hi int) {
	for i, v := range src {
		if v == nil || columns[i] == nil || lo == hi {
			continue
		}
		if len(v.Ints) > 0 {
			memory.Extend(&columns[i].Ints, n)
		}
		memory.AppendRange(columns[i], v, lo, hi)
	}
}

// completed returns columns that appendPart has filled with n rows, with nil for those that got none.
func completed(columns []*column.Vector, n int) []*column.Vector {
	present := make([]*column.Vector, len(columns))
	for i, v := range columns {
		if len(v.Ints) > 0 {
			memory.Extend(&v.Ints, n)
		}
		if v.Len() > 0 {
			present[i] = v
		}
	}
	return present
}

// spillLocked writes out every chunk held, a partition at a time.
func (x *Exchange) spillLocked() error {
	x.shared.mu.Lock() // Chunks refer to its entries, which move as it grows.
	defer x.shared.mu.Unlock()
	defer x.releaseLocked()
	for i := range x.lanes {
		lane := &x.lanes[i]
		if len(lane.held) == 0 {
			continue
		}
		extents, b := make([]spill.Extent, partitions), column.NewBatch(lane.types)
		for p := range extents {
			b.Reset()
			for _, c := range lane.held {
				appendPart(b.Columns, b.Rows, c.Columns, int(c.starts[p]), int(c.starts[p+1]))
				b.Rows += int(c.starts[p+1] - c.starts[p])
			}
			if b.Rows == 0 {
				continue
			}
			var err error
			if extents[p], err = x.file.Write(&column.Batch{Rows: b.Rows, Columns: completed(b.Columns, b.Rows)}); err != nil {
				return err
			}
		}
		lane.spilled = append(lane.spilled, extents)
	}
	return x.file.Flush()
}

func (x *Exchange) releaseLocked() {
	for i := range x.lanes {
		for _, c := range x.lanes[i].held {
			memory.Free(c.Columns...)
		}
		x.lanes[i].held = nil
	}
	x.budget.Release(int64(x.held))
	x.held = 0
	clear(x.pinned)
}

// Tasks returns how many pieces the merging has, once every table is flushed.
func (x *Exchange) Tasks() int {
	if len(x.keyTypes) == 0 {
		return 1
	}
	return min(partitions, 1+max(x.rows/taskRows, x.bytes/min(taskBytes, x.tableBytes+1)))
}

// Close gives up the exchange's memory, once nothing else uses it.
func (x *Exchange) Close() { x.releaseLocked() }
