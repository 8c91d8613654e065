package group

import (
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/memory"
)

// texts is a key column whose text is left where the chunks have it. Most keys
// occur once and are then dropped by a top-N or only counted, and are never read.
type texts struct {
	// A reference is the number of a source, and then a row of it, in 32 bits each.
	refs    []int64
	sources []*column.Vector
	shared  *column.Dictionary
	own     *column.Vector // Holds what was spilled.
	hasNull bool
	picked  []int64
	numbers []uint32
}

// The first sources.
const (
	sharedSource = iota
	ownSource
	nullSource

	nullRef = nullSource << 32
)

var emptyText = column.VectorOf(column.Of(column.String), column.Value{})

func (t *texts) reset() {
	t.own.Reset()
	t.refs, t.sources, t.hasNull = t.refs[:0], append(t.sources[:0], nil, t.own, emptyText), false
}

// add appends rows lo to hi-1 of v, copying their text unless v lasts as long as the exchange.
func (t *texts) add(v *column.Vector, lo, hi int, lasts bool) {
	source, first, codes := len(t.sources), lo, v.Codes[min(lo, len(v.Codes)):]
	switch {
	case !lasts:
		source, first = ownSource, t.own.Len()
		memory.AppendRange(t.own, v, lo, hi)
	case v.Dict == nil:
		t.sources = append(t.sources, v)
	case v.Dict != t.shared:
		t.sources, first = append(t.sources, v.Dict.Values), 0
	default:
		t.sources[sharedSource], source, first = v.Dict.Values, sharedSource, 0
	}
	if v.Dict == nil {
		codes = memory.Iota(&t.numbers, hi-lo)
	}
	memory.Reserve(&t.refs, hi-lo)
	t.refs = t.refs[:len(t.refs)+hi-lo]
	refs := t.refs[len(t.refs)-(hi-lo):]
	simd.AddDigits(refs, codes, -int64(source<<32|first), 0, true)
	for i := lo; i < min(hi, len(v.Nulls)); i++ {
		if v.Nulls[i] {
			refs[i-lo], t.hasNull = nullRef, true
		}
	}
}

// fetchStep is how many texts are located, and asked for from memory, before the first is used.
const fetchStep = 64

// fetch points each of found at the text of a reference.
func (t *texts) fetch(found [][]byte, refs []int64) {
	for i, ref := range refs {
		source := t.sources[ref>>32]
		s := source.Spans[uint32(ref)]
		found[i] = source.Data[s.Start:s.End]
	}
	for _, text := range found[:len(refs)] {
		if len(text) > 0 {
			simd.Prefetch(&text[0])
		}
	}
}

// agree reports whether each listed row equals the row that stands for its group.
func (t *texts) agree(rows, groups, firsts []uint32) bool {
	pairs := memory.Sized(&t.picked, 2*len(rows))[:0]
	for _, row := range rows {
		if a, b := t.refs[row], t.refs[firsts[groups[row]]]; a != b {
			if a == nullRef || b == nullRef {
				return false
			}
			pairs = append(pairs, a, b)
		}
	}
	var found [fetchStep][]byte
	for refs := range slices.Chunk(pairs, fetchStep) {
		t.fetch(found[:], refs)
		for i := 0; i < len(refs); i += 2 {
			if string(found[i]) != string(found[i+1]) {
				return false
			}
		}
	}
	return true
}

// gather resets out to the listed rows. It is coded if they all come from the shared dictionary.
func (t *texts) gather(out *column.Vector, rows []uint32) {
	out.Reset()
	refs := column.AppendPicked(memory.Sized(&t.picked, len(rows))[:0], t.refs, rows)
	if t.hasNull {
		memory.Sized(&out.Nulls, len(refs))
		for i, ref := range refs {
			out.Nulls[i] = ref == nullRef
		}
	}
	if t.sources[sharedSource] != nil && len(t.sources) == nullSource+1 && t.own.Len() == 0 {
		out.Dict = t.shared
		simd.AddDigits(memory.Sized(&out.Codes, len(refs)), refs, 0, 0, true)
		return
	}
	var found [fetchStep][]byte
	memory.Reserve(&out.Spans, len(refs))
	for refs := range slices.Chunk(refs, fetchStep) {
		t.fetch(found[:], refs)
		for _, text := range found[:len(refs)] {
			start := len(out.Data)
			memory.Reserve(&out.Data, len(text))
			out.Data = append(out.Data, text...)
			out.Spans = append(out.Spans, column.Span{Start: uint32(start), End: uint32(len(out.Data))})
		}
	}
}

func (t *texts) free() {
	memory.Free(t.own)
	memory.Put(&t.refs)
	memory.Put(&t.picked)
	memory.Put(&t.numbers)
}
