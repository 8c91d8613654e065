package group

import (
	"slices"
	"sync"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/aggregate"
	"github.com/doric-db/doric/internal/query/memory"
)

// The codes of a dictionary are used as they are, which ends the table's groups
// when it is replaced. One of at most this many entries is interned instead,
// unless it is lasting and comes with more rows than that at once.
const mostEntriesInterned = 1024

const largeInterner = 256 << 10

// key turns one key column into digits, and back.
type key struct {
	t                  column.Type
	value, upper, null digit // upper is the high half of a wide value.

	bound      *column.Dictionary // The dictionary whose codes are the digits; nil if they are the interner's.
	bindsSmall bool               // Whether ending the groups is cheap enough to use a small dictionary's own codes.
	interner   *column.Interner
	nested     *column.Vector // The nested value of each of the interner's entries.
	// recode holds the interner's code for each entry of the dictionary recoded.
	recode  []uint32
	recoded uint64

	ints, uppers []int64
	codes        []uint32
	bytes        []byte
}

// interners holds empty interners that have grown large.
var interners = sync.Pool{New: func() any { return new(column.Interner) }}

func (k *key) size() int {
	if k.interner.Len() == 0 {
		return 0
	}
	// The buffers' own size may be what an earlier query left.
	return 24*k.interner.Len() + 2*len(k.interner.Dictionary().Values.Data) + memory.Size(k.nested)
}

// binding returns the dictionary whose codes would stand for v's values.
func (k *key) binding(v *column.Vector) *column.Dictionary {
	if d := v.Dict; d != nil && (d == k.bound || d.Values.Len() > mostEntriesInterned || k.bindsSmall && d.Lasting && v.Len() > mostEntriesInterned) {
		return v.Dict
	}
	return nil
}

// forget drops what was learnt from earlier batches. No group may depend on it.
func (k *key) forget() {
	k.value, k.upper, k.null = digit{}, digit{}, digit{}
	k.bound, k.nested, k.recoded = nil, nil, 0
	if k.interner.Len() > 0 {
		k.interner.Reset()
	}
}

func (k *key) free() {
	if k.interner.Size() > largeInterner {
		k.interner.Reset()
		interners.Put(k.interner)
	}
	memory.Put(&k.ints)
	memory.Put(&k.uppers)
	memory.Put(&k.codes)
}

// load points the digits at a batch's values.
func (k *key) load(v *column.Vector) {
	k.null.flags = nil
	if v.HasNulls() {
		k.null.flags = v.Nulls
	}
	k.null.see(0, int64(memory.Bit(k.null.flags != nil)))
	switch n := v.Len(); k.t.Layout() {
	case column.IntLayout:
		values := v.Ints
		if k.null.flags != nil {
			values = append(memory.Sized(&k.ints, n)[:0], values...)
		}
		k.loadInts(&k.value, values)
	case column.FloatLayout:
		ranks := memory.Sized(&k.ints, n)
		for i, x := range v.Floats {
			ranks[i] = column.FloatRank(x)
		}
		k.loadInts(&k.value, ranks)
	case column.WideLayout:
		lowers, uppers := memory.Sized(&k.ints, n), memory.Sized(&k.uppers, n)
		for i, x := range v.Wides {
			lowers[i], uppers[i] = int64(x.Lo), x.Hi-int64(x.Lo)>>63 // Zero for all that fit 64 bits.
		}
		k.loadInts(&k.value, lowers)
		k.loadInts(&k.upper, uppers)
	case column.BytesLayout:
		k.loadText(v)
	default:
		k.loadNested(v)
	}
}

// loadInts first gives NULL rows a value already in range, and the same one while the range stands.
func (k *key) loadInts(d *digit, values []int64) {
	if nulls := k.null.flags; nulls != nil {
		filler := d.low
		if !d.seen {
			filler = values[max(0, slices.Index(nulls, false))]
		}
		for i, null := range nulls {
			values[i] |= filler & -int64(memory.Bit(null))
		}
	}
	d.loadInts(values)
}

func (k *key) loadText(v *column.Vector) {
	d := &k.value
	switch d.codes = v.Codes; {
	case k.bound != nil:
		d.see(0, int64(k.bound.Values.Len()-1))
		return
	case v.Dict != nil:
		if k.recoded != v.Dict.ID {
			k.recoded, k.recode = v.Dict.ID, k.recode[:0]
		}
		for entries := v.Dict.Values; len(k.recode) < entries.Len(); {
			k.recode = append(k.recode, k.interner.Intern(entries.Bytes(len(k.recode))))
		}
		d.codes = column.AppendPicked(memory.Sized(&k.codes, v.Len())[:0], k.recode, v.Codes)
	default:
		if k.interner.Size() == 0 && v.Len() > mostEntriesInterned {
			k.interner = interners.Get().(*column.Interner)
		}
		d.codes = k.interner.AppendCodes(memory.Sized(&k.codes, v.Len())[:0], v, nil)
	}
	d.see(0, int64(k.interner.Len()-1))
}

func (k *key) loadNested(v *column.Vector) {
	if k.nested == nil {
		k.nested = column.NewVector(k.t)
	}
	k.value.codes = memory.Sized(&k.codes, v.Len())
	for i := range k.codes {
		k.bytes = column.AppendKey(k.bytes[:0], v, i, column.Order{})
		if k.codes[i] = k.interner.Intern(k.bytes); int(k.codes[i]) == k.nested.Len() {
			k.nested.AppendRow(v, i)
		}
	}
	k.value.see(0, int64(k.interner.Len()-1))
}

// decode returns the key's value in each of some packed words. Text comes coded.
func (k *key) decode(words [][]uint64) *column.Vector {
	n, v := len(words[0]), column.NewVector(k.t)
	switch k.t.Layout() {
	case column.IntLayout:
		unpack(memory.Sized(&v.Ints, n), &k.value, words)
	case column.FloatLayout:
		ranks := simd.Reinterpret[int64](memory.Sized(&v.Floats, n))
		unpack(ranks, &k.value, words)
		for i, rank := range ranks {
			v.Floats[i] = aggregate.FloatOfRank(rank)
		}
	case column.WideLayout:
		halves := memory.Get[int64](2 * n)
		defer memory.Put(&halves)
		unpack(halves[:n], &k.value, words)
		unpack(halves[n:], &k.upper, words)
		for i := range memory.Sized(&v.Wides, n) {
			v.Wides[i] = column.Int128{Lo: uint64(halves[i]), Hi: halves[n+i] + halves[i]>>63}
		}
	case column.BytesLayout:
		unpack(memory.Sized(&v.Codes, n), &k.value, words)
		if v.Dict = k.bound; v.Dict == nil {
			v.Dict = k.interner.Dictionary()
		}
	default:
		rows := make([]uint32, n)
		unpack(rows, &k.value, words)
		v.AppendRows(k.nested, rows)
		return v
	}
	if k.null.width > 0 {
		unpack(simd.Reinterpret[byte](memory.Sized(&v.Nulls, n)), &k.null, words)
		for i, null := range v.Nulls {
			if null {
				v.SetNull(i)
			}
		}
	}
	return v
}
