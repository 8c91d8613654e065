package aggregate

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/memory"
)

// pick keeps one row of its arguments for each group: the one whose last
// argument is least or greatest, or else the first. A NULL there is passed over.
type pick struct {
	direction int      // 1 for the greatest, -1 for the least, 0 for the first.
	chosen    []uint32 // For each group a row of kept, whose row 0 is NULL.
	kept      *column.Batch
	state     *column.Batch
	// compactAt is the size of kept at which the rows that were since beaten are dropped.
	compactAt int
	// offered holds, for each entry of a dictionary, one more than the group that was last offered it.
	offered    []uint32
	dictionary uint64
}

func newPick(types []column.Type, direction int) fold {
	return &pick{direction: direction, kept: column.NewBatch(types), state: column.NewBatch(types)}
}

func (p *pick) size() int { return 4*cap(p.chosen) + p.kept.Size() }

func (p *pick) free() {
	memory.Put(&p.chosen)
	memory.Free(p.kept.Columns...)
	memory.Free(p.state.Columns...)
	memory.Put(&p.offered)
	p.kept.Rows, p.compactAt, p.dictionary = 0, 0, 0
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
	switch by := args[len(args)-1]; {
	case len(g.Ends) > 0 && (p.direction == 0 || len(by.Ints) > 0 && len(by.Nulls) == 0):
		g.runs(func(group uint32, lo, hi int) { p.offer(group, args, lo+p.best(by, lo, hi)) })
		p.compact()
	case by.Dict != nil && p.direction != 0:
		p.addCoded(g.perRow(), args, by)
	default:
		p.merge(g.perRow(), args)
	}
}

// best finds, among rows lo to hi-1, the first that is not NULL, or the best of integers.
func (p *pick) best(by *column.Vector, lo, hi int) int {
	if len(by.Nulls) > 0 {
		return max(0, slices.Index(by.Nulls[lo:hi], false))
	}
	if p.direction == 0 {
		return 0
	}
	least, greatest := simd.MinMaxInts(by.Ints[lo:hi])
	if p.direction < 0 {
		return slices.Index(by.Ints[lo:hi], least)
	}
	return slices.Index(by.Ints[lo:hi], greatest)
}

// addCoded compares an entry of a dictionary only if the group is not the last that saw it.
func (p *pick) addCoded(ids []uint32, args []*column.Vector, by *column.Vector) {
	if by.Dict.ID != p.dictionary {
		p.dictionary, p.offered = by.Dict.ID, p.offered[:0]
	}
	offered := memory.Extend(&p.offered, by.Dict.Values.Len())
	for i, code := range by.Codes {
		if offered[code] != ids[i]+1 && !by.IsNull(i) {
			offered[code] = ids[i] + 1
			p.offer(ids[i], args, i)
		}
	}
	p.compact()
}

func (p *pick) merge(ids []uint32, state []*column.Vector) {
	by, kept := state[len(state)-1], p.kept.Columns[len(state)-1]
	// Most rows lose, which the first cases see without a call.
	switch direction := p.direction; {
	case direction == 0:
		for i, id := range ids {
			if p.chosen[id] == 0 {
				p.offer(id, state, i)
			}
		}
	case len(by.Ints) > 0:
		for i, id := range ids {
			if row := p.chosen[id]; row == 0 || cmp.Compare(by.Ints[i], kept.Ints[row]) == direction {
				p.offer(id, state, i)
			}
		}
	case by.Type.Layout() == column.BytesLayout:
		for i, id := range ids {
			if row := p.chosen[id]; row == 0 || bytes.Compare(by.Bytes(i), kept.Bytes(int(row))) == direction {
				p.offer(id, state, i)
			}
		}
	default:
		for i, id := range ids {
			p.offer(id, state, i)
		}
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
