package segment

import (
	"bytes"
	"fmt"
	"sort"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/segment/encoding"
)

// Hit says that key number Key is at Row of the segment.
type Hit struct{ Key, Row uint32 }

// Finder looks keys up in segments, for one goroutine. The zero Finder is ready for Reset.
type Finder struct {
	keys    []*column.Vector
	hashes  []uint64
	probes  []probe
	encoded []byte
	ends    []int // Key i is encoded[ends[i]:ends[i+1]].

	cursor     Cursor
	sifted     column.Mask
	candidates []uint32
	blocks     []blockKeys
	searches   []encoding.Search
	searched   []int // The block of each search.
	ints       []int64
	found      []int32
	stored     []*column.Vector
	row        [1]uint32
}

// Reset sets the keys to look for: one vector per key column, in the layouts that the
// segments were written with. The rows ascend. They are encoded and hashed once for all segments.
func (f *Finder) Reset(keys []*column.Vector) {
	f.keys, f.encoded, f.ends = keys, f.encoded[:0], append(f.ends[:0], 0)
	if len(keys) == 0 {
		return
	}
	f.hashes = column.HashRows(f.hashes, keys)
	f.probes = column.Sized(f.probes, len(f.hashes))
	for i, hash := range f.hashes {
		f.probes[i] = probeOf(hash)
		f.encoded = column.AppendRowKey(f.encoded, keys, i)
		f.ends = append(f.ends, len(f.encoded))
	}
}

func (f *Finder) key(i int) []byte { return f.encoded[f.ends[i]:f.ends[i+1]] }

// firstFrom returns the first of keys lo to hi-1 that compares with bound as least or higher, or hi.
func (f *Finder) firstFrom(lo, hi int, bound []byte, least int) int {
	return lo + sort.Search(hi-lo, func(i int) bool { return bytes.Compare(f.key(lo+i), bound) >= least })
}

// Find appends a Hit, in ascending order, for each key that r holds, which must have distinct keys.
// It tries only the keys in wanted, or all if that is nil.
func (f *Finder) Find(hits []Hit, r *Reader, wanted column.Mask) ([]Hit, error) {
	if r.keys != len(f.keys) || r.keys == 0 {
		return hits, fmt.Errorf("segment %s has %d key columns, not %d", r.name, r.keys, len(f.keys))
	}
	for i, v := range f.keys {
		if stored := r.columns[i].typ; stored.Layout() != v.Type.Layout() {
			return hits, fmt.Errorf("segment %s has a key column of %s, not %s", r.name, stored, v.Type)
		}
	}
	lo := f.firstFrom(0, len(f.ends)-1, r.firstKey, 0)
	hi := f.firstFrom(lo, len(f.ends)-1, r.lastKey, 1)
	if lo == hi || r.Rows() == 0 {
		return hits, nil
	}
	starts, err := r.loadKeyIndex(&r.tenancy)
	if err != nil {
		return hits, err
	}
	f.cursor.Bind(r, r.ids[:r.keys])
	defer f.cursor.Bind(nil, nil)
	// Where most keys are there, as in the bulk of a table that is being updated, the filter costs more than it saves.
	for filtered := true; lo < hi; {
		chunk, end := r.chunkOf(f.blockOf(starts, 0, lo)), hi
		if _, next := r.ChunkBlocks(chunk); next < len(starts) {
			end = f.firstFrom(lo+1, hi, starts[next], 0)
		}
		if err := f.sift(r, chunk, lo, end, wanted, filtered); err != nil {
			return hits, err
		}
		before := len(hits)
		if hits, err = f.searchChunk(hits, r, starts); err != nil {
			return hits, err
		}
		lo, filtered = end, 2*(len(hits)-before) <= end-lo
	}
	return hits, nil
}

// blockOf returns the block, from block first on, where a key belongs.
func (f *Finder) blockOf(starts [][]byte, first, key int) int {
	later := starts[first+1:]
	return first + gallop(len(later), func(i int) bool { return bytes.Compare(later[i], f.key(key)) > 0 })
}

// sift makes candidates of those of keys lo to hi-1 that are wanted and, if filtered, pass a chunk's key filter.
func (f *Finder) sift(r *Reader, chunk, lo, hi int, wanted column.Mask, filtered bool) error {
	// Whole words of the mask are taken, from base on, and the keys outside the range struck out.
	base := lo &^ 63
	if f.sifted = f.sifted.Fill(hi - base); wanted != nil {
		f.sifted.And(wanted[base/64:])
	}
	f.sifted[0] &^= 1<<(lo-base) - 1
	if stored := &r.chunks[chunk].keyFilter; filtered && stored.at.size > 0 && !f.sifted.Empty() {
		filter, err := r.loadBloom(stored, &r.tenancy)
		if err != nil {
			return err
		}
		filter.narrow(f.sifted, f.probes[base:hi])
	}
	f.candidates = f.sifted.AppendRows(f.candidates[:0])
	for i := range f.candidates {
		f.candidates[i] += uint32(base)
	}
	return nil
}

// blockKeys is the candidates from lo to hi-1, which belong in one block.
type blockKeys struct{ block, lo, hi int }

// searchChunk searches for the candidates.
func (f *Finder) searchChunk(hits []Hit, r *Reader, starts [][]byte) ([]Hit, error) {
	f.found, f.blocks = column.Sized(f.found, len(f.candidates)), f.blocks[:0]
	for b := (blockKeys{}); b.hi < len(f.candidates); f.blocks = append(f.blocks, b) {
		rest := f.candidates[b.hi:]
		b = blockKeys{f.blockOf(starts, b.block, int(rest[0])), b.hi, len(f.candidates)}
		if b.block+1 < len(starts) {
			b.hi = b.lo + 1 + gallop(len(rest)-1, func(i int) bool { return bytes.Compare(f.key(int(rest[i+1])), starts[b.block+1]) >= 0 })
		}
	}
	if err := f.searchBlocks(); err != nil {
		return hits, err
	}
	for _, b := range f.blocks {
		firstRow := uint32(r.BlockStart(b.block))
		for i := b.lo; i < b.hi; i++ {
			if row := f.found[i]; row >= 0 {
				hits = append(hits, Hit{f.candidates[i], firstRow + uint32(row)})
			}
		}
	}
	return hits, nil
}

// gallop is sort.Search for an answer that is probably small.
func gallop(n int, reached func(i int) bool) int {
	lo, hi := 0, 0
	for hi < n && !reached(hi) {
		lo, hi = hi+1, 2*hi+1
	}
	return lo + sort.Search(min(hi, n)-lo, func(i int) bool { return reached(lo + i) })
}

// searchBlocks sets found to the row of each candidate in its block, or -1. The pages of an integer key are searched together.
func (f *Finder) searchBlocks() error {
	c := &f.cursor
	f.searches, f.searched, f.ints = f.searches[:0], f.searched[:0], column.Sized(f.ints, len(f.candidates))
	defer func() { clear(f.searches) }()
	var key *stream
	for _, b := range f.blocks {
		c.Seek(b.block)
		cc, err := c.column(0)
		if err != nil {
			return err
		}
		keys := f.candidates[b.lo:b.hi]
		// NULL comes first, so only the first key can be NULL.
		if key = &cc.index.root; len(f.keys) == 1 && key.form == encoding.IntForm && !f.keys[0].IsNull(int(keys[0])) {
			page, err := c.blockPage(key, &cc.root, false)
			if err != nil {
				return err
			}
			if !page.HasNulls() {
				ints := column.AppendPicked(f.ints[:b.lo], f.keys[0].Ints, keys)[b.lo:]
				f.searches, f.searched = append(f.searches, encoding.Search{Page: page, Keys: ints, Found: f.found[b.lo:b.hi]}), append(f.searched, b.block)
				continue
			}
		}
		if err := f.searchRows(f.found[b.lo:b.hi], keys); err != nil {
			return err
		}
	}
	failed, err := c.decoder.Search(f.searches)
	if err != nil {
		c.Seek(f.searched[failed])
	}
	return c.failed(key, err)
}

// searchRows sets found to the row of each key in the cursor's block, or -1.
func (f *Finder) searchRows(found []int32, keys []uint32) (err error) {
	c := &f.cursor
	// A search reads a dozen rows one by one, which a few searches make dearer than reading them all.
	const searchCost = 1024
	whole := len(keys)*searchCost > c.rows
	if whole {
		if err := f.readKeys(nil); err != nil {
			return err
		}
	}
	from := 0
	for i, key := range keys {
		at, exact := sort.Find(c.rows-from, func(row int) int {
			if row += from; !whole {
				f.row[0], row = uint32(row), 0
				if err == nil {
					err = f.readKeys(f.row[:])
				}
			}
			if err != nil {
				return 0
			}
			return column.CompareRows(f.keys, int(key), f.stored, row)
		})
		if found[i], from = -1, from+at; exact {
			found[i] = int32(from)
		}
	}
	clear(f.stored)
	return err
}

func (f *Finder) readKeys(rows []uint32) (err error) {
	f.stored = column.Sized(f.stored, len(f.keys))
	for i := range f.stored {
		if f.stored[i], err = f.cursor.Read(i, rows); err != nil {
			return err
		}
	}
	return nil
}
