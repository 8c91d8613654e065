package aggregate

import (
	"errors"
	"math"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/memory"
)

var errOverflow = errors.New("the result is out of range: numeric overflow")

// counts is a BIGINT for each group, whose buffer is not made until it is needed.
type counts struct {
	v      column.Vector
	groups int
}

func (c *counts) ints() []int64 { return memory.Extend(&c.v.Ints, c.groups) }
func (c *counts) resize(n int)  { c.groups = n }
func (c *counts) size() int     { return c.v.Size() }
func (c *counts) free()         { memory.Put(&c.v.Ints) }

func (c *counts) appendState(dst []*column.Vector) []*column.Vector {
	if len(c.v.Ints) == 0 {
		return append(dst, nil)
	}
	c.v.Type, c.v.Ints = bigint, c.ints()
	return append(dst, &c.v)
}

func (c *counts) merge(ids []uint32, state []*column.Vector) {
	if state[0] != nil {
		simd.AddAt(c.ints(), ids, state[0].Ints)
	}
}

// rowCount counts rows.
type rowCount struct{ counts }

func (c *rowCount) add(g *Groups, _ []*column.Vector) {
	totals := c.ints()
	if len(g.Ends) > 0 {
		g.runs(func(group uint32, lo, hi int) { totals[group] += int64(hi - lo) })
		return
	}
	addRows(g, totals, nil)
}

// nullCount counts the rows in which any argument is NULL. It does nothing while there is none.
type nullCount struct {
	counts
	anyNull []bool
}

func (c *nullCount) add(g *Groups, args []*column.Vector) {
	nulls := args[0].Nulls
	for _, v := range args[1:] {
		if len(v.Nulls) > 0 {
			c.anyNull = column.Sized(c.anyNull, len(v.Nulls))
			for i, null := range v.Nulls {
				c.anyNull[i] = null || len(nulls) > 0 && nulls[i]
			}
			nulls = c.anyNull
		}
	}
	if len(nulls) == 0 {
		return
	}
	totals := c.ints()
	if len(g.Ends) > 0 {
		g.runs(func(group uint32, lo, hi int) { totals[group] += int64(memory.CountTrue(nulls[lo:hi])) })
		return
	}
	mask, ids := memory.Get[uint64]((len(nulls)+63)/64), memory.Get[uint32](len(nulls))
	simd.PackBools(mask, nulls)
	rows := ids[:simd.MaskRows(ids, mask)]
	simd.Pick(rows, g.IDs, rows)
	simd.CountAt(totals, rows)
	memory.Put(&ids)
	memory.Put(&mask)
}

func (*nullCount) summarizes(s *column.Stats) bool { return s.Counted }

func (c *nullCount) addSummary(group uint32, s *column.Stats) { c.ints()[group] += int64(s.Nulls) }

// intSum adds values of IntLayout exactly: a total is low + wraps * 2^64.
type intSum struct {
	low, wraps counts
	// reach is at least the magnitude of every low. While it is small, adding needs no check.
	reach float64
}

func (s *intSum) resize(n int) { s.low.groups, s.wraps.groups = n, n }
func (s *intSum) size() int    { return s.low.size() + s.wraps.size() }

func (s *intSum) free() {
	s.reach = 0
	s.low.free()
	s.wraps.free()
}

func (s *intSum) add(g *Groups, args []*column.Vector) {
	values := args[0].Ints
	if len(g.Ends) == 0 {
		s.addEach(g, values)
		return
	}
	g.runs(func(group uint32, lo, hi int) {
		low, high := simd.SumInts(values[lo:hi])
		s.addWide(group, column.Int128{Lo: low, Hi: high})
	})
}

func (s *intSum) addEach(g *Groups, values []int64) {
	ids := g.IDs
	least, greatest := simd.MinMaxInts(values)
	if s.reach += max(-float64(least), float64(greatest)) * float64(len(ids)); s.reach < 1<<62 {
		addRows(g, s.low.ints(), values)
		return
	}
	totals := s.low.ints()
	for i, x := range values[:len(ids)] {
		total := totals[ids[i]]
		totals[ids[i]] = total + x
		if wrapped := ((total + x) ^ x) & ((total + x) ^ total) >> 63; wrapped != 0 {
			s.wraps.ints()[ids[i]] += x>>63 | 1
		}
	}
}

func (s *intSum) addWide(group uint32, x column.Int128) {
	low := &s.low.ints()[group]
	x = x.AddInt(*low)
	*low = int64(x.Lo)
	s.reach = max(s.reach, math.Abs(float64(*low)))
	if wraps := x.Hi - *low>>63; wraps != 0 {
		s.wraps.ints()[group] += wraps
	}
}

func (*intSum) summarizes(s *column.Stats) bool { return s.Summed }

func (s *intSum) addSummary(group uint32, stats *column.Stats) { s.addWide(group, stats.Sum) }

func (s *intSum) appendState(dst []*column.Vector) []*column.Vector {
	return s.wraps.appendState(s.low.appendState(dst))
}

func (s *intSum) merge(ids []uint32, state []*column.Vector) {
	if state[0] != nil {
		g := Groups{IDs: ids}
		s.addEach(&g, state[0].Ints)
		g.Free()
	}
	s.wraps.merge(ids, state[1:])
}

// single is the state of a fold that is one vector of fixed-width values, zero at first.
type single struct{ v column.Vector }

func (s *single) size() int { return s.v.Size() }
func (s *single) free()     { memory.Free(&s.v) }

func (s *single) appendState(dst []*column.Vector) []*column.Vector { return append(dst, &s.v) }

func (s *single) resize(n int) {
	switch s.v.Type.Layout() {
	case column.WideLayout:
		memory.Extend(&s.v.Wides, n)
	case column.FloatLayout:
		memory.Extend(&s.v.Floats, n)
	default:
		memory.Extend(&s.v.Ints, n)
	}
}

// wideSum adds values of WideLayout exactly: a total is its 128 bits + wraps * 2^128.
type wideSum struct {
	single
	wraps counts
	// narrow adds the batches whose values all fit 64 bits, as most do, until the state is asked for.
	narrow intSum
	values column.Vector
}

func (s *wideSum) size() int { return s.single.size() + s.wraps.size() + s.narrow.size() }

func (s *wideSum) resize(n int) {
	s.single.resize(n)
	s.wraps.resize(n)
	s.narrow.resize(n)
}

func (s *wideSum) free() {
	s.single.free()
	s.wraps.free()
	s.narrow.free()
	memory.Free(&s.values)
}

func (s *wideSum) add(g *Groups, args []*column.Vector) {
	if len(args[0].Ints) > 0 { // See Lane.TakesNarrow.
		s.narrow.add(g, args)
	} else if column.NarrowAll(memory.Sized(&s.values.Ints, len(args[0].Wides)), args[0].Wides) {
		s.narrow.add(g, []*column.Vector{&s.values})
	} else {
		s.addEach(g.perRow(), args[0].Wides)
	}
}

func (s *wideSum) addTo(group uint32, x column.Int128) {
	total, fits := &s.v.Wides[group], false
	if *total, fits = total.Add(x); !fits {
		s.wraps.ints()[group] += int64(x.Sign())
	}
}

func (s *wideSum) addEach(ids []uint32, values []column.Int128) {
	for i, x := range values[:len(ids)] {
		s.addTo(ids[i], x)
	}
}

func (s *wideSum) appendState(dst []*column.Vector) []*column.Vector {
	for group, low := range s.narrow.low.v.Ints {
		s.addTo(uint32(group), column.Widen(low))
	}
	for group, wraps := range s.narrow.wraps.v.Ints {
		s.addTo(uint32(group), column.Int128{Hi: wraps})
	}
	s.narrow.free()
	return s.wraps.appendState(s.single.appendState(dst))
}

func (s *wideSum) merge(ids []uint32, state []*column.Vector) {
	s.addEach(ids, state[0].Wides)
	s.wraps.merge(ids, state[1:])
}

type floatSum struct{ single }

func (s *floatSum) add(g *Groups, args []*column.Vector) {
	if len(g.Ends) == 0 {
		addRows(g, s.v.Floats, args[0].Floats)
		return
	}
	g.runs(func(group uint32, lo, hi int) { s.v.Floats[group] += simd.SumFloats(args[0].Floats[lo:hi]) })
}

func (s *floatSum) merge(ids []uint32, state []*column.Vector) {
	simd.AddAt(s.v.Floats, ids, state[0].Floats)
}
