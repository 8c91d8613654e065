package join

import (
	"math"
	"math/bits"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/exec/hashtable"
	"github.com/doric-db/doric/internal/query/memory"
)

const (
	// So few keys are listed, which lets a scan use its bloom filters and dictionaries.
	mostListed = 32
	// A sieve has about this many bits for each key, or is exact if that takes no more than four times as many.
	bitsPerKey = 16
	freeBits   = 1 << 23
)

// Filter returns what a value must match to equal the given key of some row, and
// a sieve, or nil, that removes from a mask more of the rows that cannot. Many may call that at once.
// The filters of different keys may be made at the same time, and while the table is indexed.
func (t *Table) Filter(key int) (*column.Predicate, func(*column.Vector, column.Mask)) {
	v := t.keys[key]
	if v.Type.Kind.IsNested() {
		return &column.Predicate{}, nil
	}
	if t.Rows <= mostListed {
		var values []column.Value
		for i := range t.Rows {
			if !v.IsNull(i) {
				values = append(values, v.Value(i).Clone())
			}
		}
		return new(column.OneOf(values...)), nil
	}
	var stats column.Stats
	if hashtable.Exact([]*column.Vector{v}) {
		stats.Min.Int, stats.Max.Int = simd.MinMaxInts(v.Ints)
	} else if stats = column.ComputeStats(v); !stats.Bounded {
		return new(column.OneOf()), nil
	}
	between := &column.Predicate{Low: column.Bound{Value: stats.Min.Clone(), Set: true}, High: column.Bound{Value: stats.Max.Clone(), Set: true}}
	span := uint64(stats.Max.Int - stats.Min.Int)
	if v.Type.Layout() == column.IntLayout && span < uint64(min(freeBits+4*bitsPerKey*t.Rows, math.MaxInt32)) {
		return between, bitmapSieve(&t.sieves[key], v, stats.Min.Int, span+1)
	}
	return between, bloomSieve(&t.sieves[key], v)
}

func bitmapSieve(buffer *[]uint64, keys *column.Vector, low int64, size uint64) func(*column.Vector, column.Mask) {
	set := memory.Zeroed(buffer, int(size/64)+1) // Bit size stays clear, for values out of range.
	for i, key := range keys.Ints {
		if !keys.IsNull(i) {
			column.Mask(set).Add(int(key - low))
		}
	}
	return func(v *column.Vector, mask column.Mask) {
		places, found := memory.Get[uint32](len(v.Ints)), memory.Get[uint64](len(mask))
		simd.Distances(places, v.Ints, low, uint32(size))
		simd.MatchSet(found, places, set)
		mask.And(found)
		memory.Put(&places)
		memory.Put(&found)
	}
}

// bloomSieve sets three bits of one word for each key, so that a test touches one cache line.
func bloomSieve(buffer *[]uint64, keys *column.Vector) func(*column.Vector, column.Mask) {
	words := memory.Zeroed(buffer, 1<<bits.Len(uint(keys.Len()*bitsPerKey/64)))
	locate := func(digest uint64) (*uint64, uint64) {
		h := hashtable.Mix(digest)
		return &words[h>>18&uint64(len(words)-1)], 1<<(h&63) | 1<<(h>>6&63) | 1<<(h>>12&63)
	}
	var digester hashtable.Digester
	defer digester.Free()
	for _, digest := range digester.Digest([]*column.Vector{keys}, keys.Len()) {
		word, pattern := locate(digest)
		*word |= pattern
	}
	return func(v *column.Vector, mask column.Mask) {
		var digester hashtable.Digester
		defer digester.Free()
		for i, digest := range digester.Digest([]*column.Vector{v}, v.Len()) {
			word, pattern := locate(digest)
			mask[i>>6] &^= uint64(memory.Bit(*word&pattern != pattern)) << (i & 63)
		}
	}
}
