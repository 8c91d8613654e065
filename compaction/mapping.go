package compaction

import (
	"github.com/RoaringBitmap/roaring/v2"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/rowset"
)

// Mapping says where a merge put each row. A merge keeps the order of a segment's
// rows, so two bitmaps say it all: the nth row taken went to the nth place filled.
type Mapping struct {
	moves []move
	dense column.Mask // Scratch.
}

// move is the rows that went from one segment of an input to one of the output.
type move struct {
	input, from, to int
	taken, filled   *roaring.Bitmap // Both nil for a linked segment, whose rows stay where they were.
}

func (m *Mapping) addLink(p rowset.Part, segment int) {
	m.moves = append(m.moves, move{input: p.View, from: p.Segment, to: segment})
}

func (m *Mapping) addWindow(w *rowset.Window, targets []uint32, segment int) {
	for _, take := range w.Takes {
		n := len(take.Rows)
		taken, filled := firstOfEachKey(take.Rows, targets[:n])
		m.moves = append(m.moves, move{take.View, take.Segment, segment, m.bitmapOf(taken), m.bitmapOf(filled)})
		targets = targets[n:]
	}
}

// firstOfEachKey leaves out the rows that go where the one before does, as in a file of Doris's that repeats a key.
// One of them stands for all, since a DELETE takes a whole key.
func firstOfEachKey(rows, targets []uint32) (taken, filled []uint32) {
	repeats := false
	for i := 1; i < len(targets) && !repeats; i++ {
		repeats = targets[i] == targets[i-1]
	}
	if !repeats {
		return rows, targets
	}
	for i, target := range targets {
		if i == 0 || target != targets[i-1] {
			taken, filled = append(taken, rows[i]), append(filled, target)
		}
	}
	return taken, filled
}

// bitmapOf returns the set of some rows, which ascend strictly.
func (m *Mapping) bitmapOf(rows []uint32) *roaring.Bitmap {
	b := roaring.New()
	switch first, last := rows[0], rows[len(rows)-1]; {
	case int(last-first) == len(rows)-1:
		b.AddRange(uint64(first), uint64(last)+1)
	case int(last/64) < len(rows): // Setting bits is much faster than adding members.
		m.dense = column.Sized(m.dense, int(last/64)+1)
		clear(m.dense)
		for _, row := range rows {
			m.dense.Add(int(row))
		}
		b.FromDense(m.dense, true)
	default:
		b.AddMany(rows)
	}
	return b
}

// Carry returns the rows of the output that come from deleted rows, given each
// input's deletes as they are now. Rows that the merge left out are ignored.
func (m *Mapping) Carry(inputs []rowset.Deletes) rowset.Deletes {
	var carried rowset.Deletes
	for _, mv := range m.moves {
		switch deleted := inputs[mv.input].Of(mv.from); {
		case deleted == nil:
		case mv.taken == nil:
			carried.Add(mv.to, deleted.ToArray()...)
		case deleted.Intersects(mv.taken):
			rows, filled := roaring.And(deleted, mv.taken).ToArray(), mv.filled.ToArray()
			next := 0
			for i, row := range mv.taken.ToArray() {
				if next < len(rows) && rows[next] == row {
					rows[next] = filled[i]
					next++
				}
			}
			carried.Add(mv.to, rows...)
		}
	}
	return carried
}
