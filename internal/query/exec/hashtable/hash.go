package hashtable

import (
	"hash/maphash"
	"math/rand/v2"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/memory"
)

var (
	seed     = rand.Uint64()
	nullWord = rand.Uint64()
	textSeed = maphash.MakeSeed()
)

// Mix spreads every bit of a word over all 64.
func Mix(word uint64) uint64 { return column.HashInt(int64(word + seed)) }

// Exact reports whether the digests of the keys are equal only if the keys are.
func Exact(keys []*column.Vector) bool {
	return len(keys) == 1 && keys[0].Type.Layout() == column.IntLayout && len(keys[0].Nulls) == 0
}

// Digester reduces each row of some key columns to a word. Equal keys give equal
// words, and a single integer is its own word, so words need mixing before use.
type Digester struct{ words, part, entries []uint64 }

// Digest returns the word of each of n rows. It is valid until the next call, and while the keys are.
func (d *Digester) Digest(keys []*column.Vector, n int) []uint64 {
	if len(keys) == 0 {
		return memory.Zeroed(&d.words, n)
	}
	digests := d.digest(&d.words, keys[0], n)
	for _, v := range keys[1:] {
		part, joined := d.digest(&d.part, v, n), memory.Sized(&d.words, n)
		for i, word := range digests {
			joined[i] = Mix(word) ^ part[i]
		}
		digests = joined
	}
	return digests
}

func (d *Digester) digest(buffer *[]uint64, v *column.Vector, n int) []uint64 {
	layout := v.Type.Layout()
	if layout == column.IntLayout && len(v.Nulls) == 0 {
		return simd.Reinterpret[uint64](v.Ints)
	}
	words := memory.Sized(buffer, n)
	switch {
	case layout == column.IntLayout:
		copy(words, simd.Reinterpret[uint64](v.Ints))
	case v.Dict != nil && v.Dict.Values.Len() < n:
		entries := memory.Sized(&d.entries, v.Dict.Values.Len())
		digestTexts(entries, v.Dict.Values)
		column.AppendPicked(words[:0], entries, v.Codes)
	case v.Dict != nil:
		digestEntries(words, v.Dict.Values, v.Codes)
	case layout == column.BytesLayout:
		digestTexts(words, v)
	default:
		for i := range words {
			words[i] = digestRow(v, i)
		}
	}
	for i, null := range v.Nulls {
		words[i] ^= (words[i] ^ nullWord) & -uint64(memory.Bit(null))
	}
	return words
}

func digestTexts(words []uint64, v *column.Vector) {
	for i, s := range v.Spans {
		words[i] = maphash.Bytes(textSeed, v.Data[s.Start:s.End])
	}
}

// digestEntries locates some entries and asks for their text before it hashes the first.
func digestEntries(words []uint64, entries *column.Vector, codes []uint32) {
	var spans [probeStep]column.Span
	for lo := 0; lo < len(codes); lo += probeStep {
		part := column.Vector{Data: entries.Data, Spans: column.AppendPicked(spans[:0], entries.Spans, codes[lo:min(lo+probeStep, len(codes))])}
		simd.PrefetchAt(part.Data, simd.Reinterpret[uint32](part.Spans))
		digestTexts(words[lo:], &part)
	}
}

func digestRow(v *column.Vector, i int) uint64 {
	if v.IsNull(i) {
		return nullWord
	}
	rows := column.Span{Start: uint32(i), End: uint32(i + 1)}
	switch v.Type.Layout() {
	case column.IntLayout:
		return uint64(v.Ints[i])
	case column.FloatLayout:
		return uint64(column.FloatRank(v.Floats[i]))
	case column.WideLayout:
		return Mix(uint64(v.Wides[i].Hi)) ^ v.Wides[i].Lo
	case column.BytesLayout:
		return maphash.Bytes(textSeed, v.Bytes(i))
	case column.ListLayout:
		rows = v.Spans[i]
	}
	word := uint64(rows.Len())
	for r := rows.Start; r < rows.End; r++ {
		for _, child := range v.Children {
			word = Mix(word) ^ digestRow(child, int(r))
		}
	}
	return word
}

// Free gives up the digester's buffers.
func (d *Digester) Free() {
	memory.Put(&d.words)
	memory.Put(&d.part)
	memory.Put(&d.entries)
}
