package aggregate

import (
	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/memory"
)

// Groups says which group each row of a batch belongs to.
type Groups struct {
	// IDs holds the group of each row or, if there are Ends, of each run of rows.
	IDs []uint32
	// Ends holds the row after each run.
	Ends []uint32

	expanded, striped []uint32
	stripes           []int64
}

// runs calls visit with each run.
func (g *Groups) runs(visit func(group uint32, lo, hi int)) {
	lo := 0
	for i, end := range g.Ends {
		visit(g.IDs[i], lo, int(end))
		lo = int(end)
	}
}

// perRow returns the group of each row.
func (g *Groups) perRow() []uint32 {
	if len(g.Ends) == 0 {
		return g.IDs
	}
	ids := memory.Sized(&g.expanded, int(g.Ends[len(g.Ends)-1]))
	g.runs(func(group uint32, lo, hi int) {
		for i := lo; i < hi; i++ {
			ids[i] = group
		}
	})
	return ids
}

// Updating a total waits for its last update, which among few groups is seldom long past. So rows
// take turns at several stripes for each group, which are combined at the end of the batch.
const (
	stripeBits        = 3
	leastRowsInStripe = 8
)

// rowStripes holds the stripe of each row.
var rowStripes = func() (stripes [column.BlockRows]uint32) {
	for i := range stripes {
		stripes[i] = uint32(i % (1 << stripeBits))
	}
	return stripes
}()

// inStripes returns zeroed stripes for so many groups, and that of each row; or nils if they would not pay.
func (g *Groups) inStripes(groups int) (stripes []int64, places []uint32) {
	if len(g.Ends) > 0 || len(g.IDs) < groups*leastRowsInStripe<<stripeBits || len(g.IDs) > len(rowStripes) {
		return nil, nil
	}
	if len(g.striped) == 0 {
		copy(memory.Sized(&g.striped, len(g.IDs)), rowStripes[:])
		simd.AddDigits(g.striped, g.IDs, 0, stripeBits, false)
	}
	return memory.Zeroed(&g.stripes, groups<<stripeBits), g.striped
}

// addRows adds each row's value, or 1 if values is nil, to the total of its group. There must be no Ends.
func addRows[T int64 | float64](g *Groups, totals, values []T) {
	stripes, places := g.inStripes(len(totals))
	into := simd.Reinterpret[T](stripes)
	if places == nil {
		into, places = totals, g.IDs
	}
	if values == nil {
		simd.CountAt(simd.Reinterpret[int64](into), places)
	} else {
		simd.AddAt(into, places, values)
	}
	for i, x := range into[:len(stripes)] {
		totals[i>>stripeBits] += x
	}
}

// Free gives up the buffers.
func (g *Groups) Free() {
	memory.Put(&g.expanded)
	memory.Put(&g.striped)
	memory.Put(&g.stripes)
}
