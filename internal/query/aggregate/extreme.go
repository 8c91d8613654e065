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
	f.combine(g.perRow(), words, flip)
}

func (f *wordFold) combine(ids []uint32, words []uint64, flip uint64) {
	state, words := simd.Reinterpret[uint64](f.v.Ints), words[:len(ids)]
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
	f.combine(ids, simd.Reinterpret[uint64](state[0].Ints), 0)
}

// FloatOfRank undoes column.FloatRank.
func FloatOfRank(rank int64) float64 {
	if rank == math.MaxInt64 {
		return math.NaN()
	}
	return math.Copysign(math.Float64frombits(uint64(max(rank, -rank))), float64(rank))
}

// pick keeps one row of its arguments for each group: the one whose last
// argument is least or greatest, or else the first. A NULL there is passed over.
type pick struct {
	direction int      // 1 for the greatest, -1 for the least, 0 for the first.
	chosen    []uint32 // For each group a row of kept, whose row 0 is NULL.
	kept      *column.Batch
	state     *column.Batch
	// compactAt is the size of kept at which the rows that were since beaten are dropped.
	compactAt int
}

func newPick(types []column.Type, direction int) fold {
	return &pick{direction: direction, kept: column.NewBatch(types), state: column.NewBatch(types)}
}

func (p *pick) size() int { return 4*cap(p.chosen) + p.kept.Size() }

func (p *pick) free() {
	memory.Put(&p.chosen)
	memory.Free(p.kept.Columns...)
	memory.Free(p.state.Columns...)
	p.kept.Rows, p.compactAt = 0, 0
}

func (p *pick) resize(n int) {
	if memory.Extend(&p.chosen, n); p.kept.Rows == 0 {
		p.kept.Rows = 1
		for _, v := range p.kept.Columns {
			v.AppendNull()
		}
	}
}

func (p *pick) add(g *Groups, args []*column.Vector) {
	if len(g.Ends) == 0 {
		p.merge(g.IDs, args)
		return
	}
	by := args[len(args)-1]
	g.runs(func(group uint32, lo, hi int) {
		best := lo
		for i := lo + 1; i < hi && (p.direction != 0 || by.IsNull(best)); i++ {
			if p.beats(by, i, by, best) {
				best = i
			}
		}
		p.offer(group, args, best)
	})
	p.compact()
}

func (p *pick) merge(ids []uint32, state []*column.Vector) {
	for i, id := range ids {
		p.offer(id, state, i)
	}
	p.compact()
}

func (p *pick) beats(a *column.Vector, i int, b *column.Vector, j int) bool {
	return !a.IsNull(i) && (b.IsNull(j) || p.direction != 0 && column.Compare(a, i, b, j) == p.direction)
}

func (p *pick) offer(group uint32, args []*column.Vector, row int) {
	if last := len(args) - 1; p.beats(args[last], row, p.kept.Columns[last], int(p.chosen[group])) {
		p.chosen[group] = uint32(p.kept.Rows)
		p.kept.Rows++
		for i, v := range p.kept.Columns {
			v.AppendRow(args[i], row)
		}
	}
}

func (p *pick) compact() {
	const slack = 64 << 10
	if p.kept.Size() < p.compactAt+slack {
		return
	}
	live := []uint32{0}
	for group, row := range p.chosen {
		if row != 0 {
			p.chosen[group], live = uint32(len(live)), append(live, row)
		}
	}
	old := p.kept
	p.kept = column.NewBatch(old.Types())
	p.kept.AppendRows(old, live)
	p.compactAt = 3*p.kept.Size() + len(p.chosen)
}

func (p *pick) appendState(dst []*column.Vector) []*column.Vector {
	p.state.Gather(p.kept, p.chosen)
	return append(dst, p.state.Columns...)
}
