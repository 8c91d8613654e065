package rowset

import (
	"math/bits"
	"math/rand/v2"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/segment"
)

// numberer gives the distinct keys of one memtable the numbers 0, 1, 2 and so on, in order of
// first sight. It packs each key into a few words, with text as a code, and keeps those in
// the slots of its hash table, so that a lookup waits for memory only once.
type numberer struct {
	fields []keyField
	width  int // The words of a key.
	seed   uint64

	// slots is open-addressed and at most half full. A slot is a key's words, then its number plus one.
	slots []uint64
	bits  int // There are 1<<bits slots.
	count int

	packed       []uint64 // The keys being looked up, one after another.
	homes, codes []uint32
}

// keyField says where in a packed key a column lies.
type keyField struct {
	value, null bitPlace
	nullable    bool
	mask        uint64
	texts       column.Interner
}

type bitPlace struct {
	word  int
	shift uint
}

// probeStep is the most keys that are looked up between two checks for room.
const probeStep = 1024

func newNumberer(keys []column.Column) *numberer {
	n := &numberer{fields: make([]keyField, len(keys)), seed: rand.Uint64()}
	used := 64
	place := func(size int) bitPlace {
		if used+size > 64 {
			n.width, used = n.width+1, 0
		}
		used += size
		return bitPlace{n.width - 1, uint(used - size)}
	}
	for col, c := range keys {
		f, size := &n.fields[col], 64
		switch kind := c.Type.Kind; {
		case c.Type.Layout() == column.BytesLayout:
			size = bits.Len(segment.ChunkRows) // Each new text makes a new row.
		case kind.IsInteger() && kind <= column.Int, kind == column.Boolean, kind == column.Date:
			size = 32
		}
		f.value, f.mask, f.nullable = place(size), 1<<size-1, c.Nullable
		if c.Type.Layout() == column.WideLayout {
			place(64)
		}
		if c.Nullable {
			f.null = place(1)
		}
	}
	return n
}

func (n *numberer) reset() {
	clear(n.slots)
	n.count = 0
	for i := range n.fields {
		n.fields[i].texts.Reset()
	}
}

func (n *numberer) size() int {
	size := 8 * (cap(n.slots) + cap(n.packed))
	for i := range n.fields {
		size += n.fields[i].texts.Size()
	}
	return size
}

// number resizes dst to the numbers of the listed rows.
func (n *numberer) number(dst []uint32, keys []*column.Vector, rows []uint32) []uint32 {
	dst, n.packed = column.Sized(dst, len(rows)), column.Sized(n.packed, len(rows)*n.width)
	clear(n.packed)
	for col, v := range keys {
		n.pack(&n.fields[col], v, rows)
	}
	for lo := 0; lo < len(rows); lo += probeStep {
		hi := min(lo+probeStep, len(rows))
		n.reserve(hi - lo)
		n.probe(dst[lo:hi], n.packed[lo*n.width:hi*n.width])
	}
	return dst
}

func (n *numberer) pack(f *keyField, v *column.Vector, rows []uint32) {
	width, words, shift, mask := n.width, n.packed[f.value.word:], f.value.shift&63, f.mask
	switch v.Type.Layout() {
	case column.IntLayout:
		for i, row := range rows {
			words[i*width] |= uint64(v.Ints[row]) & mask << shift
		}
	case column.WideLayout:
		for i, row := range rows {
			words[i*width], words[i*width+1] = v.Wides[row].Lo, uint64(v.Wides[row].Hi)
		}
	case column.FloatLayout:
		for i, row := range rows {
			words[i*width] = uint64(column.FloatRank(v.Floats[row]))
		}
	default:
		n.codes = f.texts.AppendCodes(n.codes[:0], v, rows)
		for i, code := range n.codes {
			words[i*width] |= uint64(code) << shift
		}
	}
	for i := 0; i < len(rows) && f.nullable && len(v.Nulls) > 0; i++ {
		if v.Nulls[rows[i]] {
			n.packed[i*width+f.null.word] |= 1 << f.null.shift
		}
	}
}

// setHomes resizes n.homes to the first slot to try for each of the keys, which start every stride words.
func (n *numberer) setHomes(keys []uint64, stride int) {
	n.homes = column.Sized(n.homes, len(keys)/stride)
	width, shift := n.width, uint(64-n.bits)&63
	for i := range n.homes {
		hash := n.seed
		for _, word := range keys[i*stride:][:width] {
			high, low := bits.Mul64(hash^word, 0xd6e8feb86659fd93)
			hash = high ^ low
		}
		n.homes[i] = uint32(hash * 0x9e3779b97f4a7c15 >> shift)
	}
}

// probe finds or adds keys.
func (n *numberer) probe(numbers []uint32, keys []uint64) {
	slots, width := n.slots, n.width
	n.setHomes(keys, width)
	for i, home := range n.homes {
		simd.Prefetch(&slots[int(ahead(n.homes, i))*(width+1)])
		key := keys[i*width:][:width]
		for at := int(home) * (width + 1); ; {
			slot, differs := slots[at:][:width+1], uint64(0)
			if slot[width] == 0 {
				n.count++
				slot[copy(slot, key)] = uint64(n.count)
			}
			for w, word := range key {
				differs |= word ^ slot[w]
			}
			if differs == 0 {
				numbers[i] = uint32(slot[width] - 1)
				break
			}
			if at += width + 1; at == len(slots) {
				at = 0
			}
		}
	}
}

// reserve makes room for more keys. Slots are nearly in the order of their hashes, so growing writes them in order.
func (n *numberer) reserve(more int) {
	if 2*n.count <= 1<<n.bits && n.count+more < 1<<n.bits {
		return
	}
	old, stride := n.slots, n.width+1
	n.bits = max(n.bits+1, bits.Len(2*probeStep))
	n.slots = make([]uint64, stride<<n.bits)
	for ; len(old) > 0; old = old[probeStep*stride:] {
		n.setHomes(old[:probeStep*stride], stride)
		for i, home := range n.homes {
			slot, at := old[i*stride:][:stride], int(home)
			if slot[n.width] == 0 {
				continue
			}
			for n.slots[at*stride+n.width] != 0 {
				at = (at + 1) & (1<<n.bits - 1)
			}
			copy(n.slots[at*stride:], slot)
		}
	}
}
