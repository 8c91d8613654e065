package aggregate

import (
	"math"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/memory"
)

// wordFold combines integers, or the ranks of floats, by an operation on words.
// Each is first flipped so that a zero word changes nothing: NULL counts as that.
type wordFold struct {
	single
	operation wordOperation
	flip      uint64
	words     []uint64
}

type wordOperation uint8

const (
	greatestWord wordOperation = iota
	orWords
	xorWords
)

// wordFolds gives the operation and the flip of each function.
var wordFolds = map[string]struct {
	operation wordOperation
	flip      uint64
}{
	"max": {greatestWord, 1 << 63}, "min": {greatestWord, 1<<63 - 1},
	"bit_or": {orWords, 0}, "bit_and": {orWords, math.MaxUint64}, "bit_xor": {xorWords, 0},
}

func (f *wordFold) free() {
	f.single.free()
	memory.Put(&f.words)
}

func (f *wordFold) add(g *Groups, args []*column.Vector) {
	v := args[0]
	if len(g.Ends) > 0 && len(v.Nulls) == 0 && f.operation == greatestWord {
		g.runs(func(group uint32, lo, hi int) {
			if len(v.Ints) > 0 {
				least, greatest := simd.MinMaxInts(v.Ints[lo:hi])
				f.addRange(group, least, greatest)
				return
			}
			least, greatest, nan := simd.MinMaxFloats(v.Floats[lo:hi])
			if least > greatest {
				least = math.NaN()
			}
			if nan {
				greatest = math.NaN()
			}
			f.addRange(group, column.FloatRank(least), column.FloatRank(greatest))
		})
		return
	}
	words, flip := simd.Reinterpret[uint64](v.Ints), f.flip
	if len(v.Floats)+len(v.Nulls) > 0 {
		words = memory.Sized(&f.words, v.Len())
		copy(words, simd.Reinterpret[uint64](v.Ints))
		for i, x := range v.Floats {
			words[i] = uint64(column.FloatRank(x))
		}
		for i, null := range v.Nulls {
			words[i] |= flip & -uint64(memory.Bit(null))
		}
	}
	stripes, places := g.inStripes(len(f.v.Ints))
	if places == nil {
		f.combine(f.v.Ints, g.perRow(), words, flip)
		return
	}
	f.combine(stripes, places, words, flip)
	groups := memory.Get[uint32](len(stripes))
	for i := range groups {
		groups[i] = uint32(i >> stripeBits)
	}
	f.combine(f.v.Ints, groups, simd.Reinterpret[uint64](stripes), 0)
	memory.Put(&groups)
}

func (f *wordFold) combine(into []int64, ids []uint32, words []uint64, flip uint64) {
	state, words := simd.Reinterpret[uint64](into), words[:len(ids)]
	switch f.operation {
	case greatestWord:
		for i, id := range ids {
			state[id] = max(state[id], words[i]^flip)
		}
	case orWords:
		for i, id := range ids {
			state[id] |= words[i] ^ flip
		}
	case xorWords:
		for i, id := range ids {
			state[id] ^= words[i]
		}
	}
}

func (f *wordFold) addRange(group uint32, least, greatest int64) {
	f.v.Ints[group] = int64(max(uint64(f.v.Ints[group]), uint64(least)^f.flip, uint64(greatest)^f.flip))
}

func (f *wordFold) summarizes(s *column.Stats) bool {
	return f.operation == greatestWord && s.Bounded && s.Tight
}

func (f *wordFold) addSummary(group uint32, s *column.Stats) {
	// The field of the other layout is zero, and so is its rank.
	f.addRange(group, s.Min.Int|column.FloatRank(s.Min.Float), s.Max.Int|column.FloatRank(s.Max.Float))
}

func (f *wordFold) merge(ids []uint32, state []*column.Vector) {
	f.combine(f.v.Ints, ids, simd.Reinterpret[uint64](state[0].Ints), 0)
}

// FloatOfRank undoes column.FloatRank.
func FloatOfRank(rank int64) float64 {
	if rank == math.MaxInt64 {
		return math.NaN()
	}
	return math.Copysign(math.Float64frombits(uint64(max(rank, -rank))), float64(rank))
}
