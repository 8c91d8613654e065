package rowset

import (
	"slices"

	"github.com/doric-db/doric/column"
)

// Window is consecutive rows of a merge. In a unique or aggregate table it holds all rows of each of its keys.
type Window struct {
	Takes []Take
	// The rows are numbered through the takes, one after another.
	groups
}

// Take is the rows that one segment gives to a window.
type Take struct {
	Part
	Rows []uint32 // Ascending.
}

// Rows returns the number of rows that the window has once those with equal keys are merged.
func (w *Window) Rows() int { return w.len() }

// Targets resizes dst to the merged row that each row of the takes, one after another, goes into.
func (w *Window) Targets(dst []uint32) []uint32 {
	dst = column.Sized(dst, len(w.order))
	if w.len() == len(w.order) {
		for i, row := range w.order {
			dst[row] = uint32(i)
		}
		return dst
	}
	for i := range w.len() {
		for _, row := range w.rows(i) {
			dst[row] = uint32(i)
		}
	}
	return dst
}

func (w *Window) addTake(p Part) int {
	n := len(w.Takes)
	w.Takes = slices.Grow(w.Takes, 1)[:n+1]
	w.Takes[n] = Take{p, w.Takes[n].Rows[:0]}
	return n
}

// numberRows replaces each entry of order, so far the number of a take, by that of its row.
func (w *Window) numberRows() {
	if len(w.Takes) == 1 {
		w.order = ascending(w.order, len(w.order))
		return
	}
	next := make([]uint32, len(w.Takes))
	for i := 1; i < len(next); i++ {
		next[i] = next[i-1] + uint32(len(w.Takes[i-1].Rows))
	}
	for i, take := range w.order {
		w.order[i] = next[take]
		next[take]++
	}
}
