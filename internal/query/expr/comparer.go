package expr

import (
	"bytes"
	"strings"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// comparer keeps the rows whose two values are in one of the wanted orders.
type comparer struct {
	less, equal, greater bool
	nullsAreValues       bool

	order column.Mask
	ranks [2][]int64
}

func newComparer(op string) *comparer {
	if op == "<=>" {
		return &comparer{equal: true, nullsAreValues: true}
	}
	return &comparer{less: strings.Contains(op, "<"), equal: strings.Contains(op, "="), greater: strings.Contains(op, ">")}
}

func (c *comparer) narrow(f *frame, mask column.Mask) {
	x, y := f.args[0], f.args[1]
	switch layout := x.Type.Layout(); {
	case c.nullsAreValues && len(x.Nulls)+len(y.Nulls) > 0:
	case layout == column.IntLayout:
		c.narrowInts(x.Ints, y.Ints, mask)
		return
	case layout == column.FloatLayout:
		c.ranks = [2][]int64{appendRanks(c.ranks[0][:0], x.Floats), appendRanks(c.ranks[1][:0], y.Floats)}
		c.narrowInts(c.ranks[0], c.ranks[1], mask)
		return
	case layout == column.WideLayout && c.narrowed(0, x.Wides) && c.narrowed(1, y.Wides):
		c.narrowInts(c.ranks[0], c.ranks[1], mask)
		return
	case layout == column.BytesLayout && c.less == c.greater:
		mask.Keep(func(i int) bool { return bytes.Equal(x.Bytes(i), y.Bytes(i)) == c.equal })
		return
	}
	mask.Keep(func(i int) bool {
		order := column.Compare(x, i, y, i)
		return c.less && order < 0 || c.equal && order == 0 || c.greater && order > 0
	})
}

func (c *comparer) narrowInts(x, y []int64, mask column.Mask) {
	c.order = column.Sized(c.order, 2*len(mask))
	below, above := c.order[:len(mask)], c.order[len(mask):]
	clear(c.order)
	if c.less != c.equal {
		simd.Greater(below, y, x)
	}
	if c.greater != c.equal {
		simd.Greater(above, x, y)
	}
	if below.Or(above); c.equal {
		mask.AndNot(below)
	} else {
		mask.And(below)
	}
}

func appendRanks(dst []int64, floats []float64) []int64 {
	for _, x := range floats {
		dst = append(dst, column.FloatRank(x))
	}
	return dst
}

// narrowed makes one side's ranks its values, if they fit.
func (c *comparer) narrowed(side int, wides []column.Int128) bool {
	c.ranks[side] = column.Sized(c.ranks[side], len(wides))
	return column.NarrowAll(c.ranks[side], wides)
}
