package aggregate

import (
	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/memory"
)

// collect keeps every row of its arguments. Its state is an array of structs for each group.
// It is either added to or merged into, not both.
type collect struct {
	items *column.Vector // A struct of the arguments.
	// owners holds the group of each item or, after merging, of each of pieces.
	owners []uint32
	pieces []column.Span
	groups int
	state  *column.Vector
	rows   []uint32
}

func collectedType(types []column.Type) column.Type {
	fields := make([]column.Field, len(types))
	for i, t := range types {
		fields[i].Type = t
	}
	return column.ArrayOf(column.StructOf(fields...))
}

func newCollect(types []column.Type) fold {
	t := collectedType(types)
	return &collect{items: column.NewVector(t.Fields[0].Type), state: column.NewVector(t)}
}

func (c *collect) resize(n int) { c.groups = n }
func (c *collect) size() int {
	return c.items.Size() + 4*cap(c.owners) + 8*cap(c.pieces) + c.state.Size()
}

func (c *collect) free() {
	memory.Free(c.items, c.state)
	memory.Put(&c.owners)
	memory.Put(&c.rows)
	memory.Put(&c.pieces)
}

func (c *collect) add(g *Groups, args []*column.Vector) {
	ids := g.perRow()
	memory.Reserve(&c.owners, len(ids))
	c.owners = append(c.owners, ids...)
	for i, v := range c.items.Children {
		memory.AppendRange(v, args[i], 0, len(ids))
	}
}

func (c *collect) merge(ids []uint32, state []*column.Vector) {
	lists, before := state[0], uint32(c.items.Len())
	memory.Reserve(&c.owners, len(ids))
	memory.Reserve(&c.pieces, len(ids))
	c.owners = append(c.owners, ids...)
	for _, s := range lists.Spans {
		c.pieces = append(c.pieces, column.Span{Start: before + s.Start, End: before + s.End})
	}
	for i, v := range c.items.Children {
		memory.AppendRange(v, lists.Children[0].Children[i], 0, lists.Children[0].Len())
	}
}

func (c *collect) appendState(dst []*column.Vector) []*column.Vector {
	c.state.Reset()
	order, starts := memory.Sized(&c.rows, len(c.owners)), memory.Get[uint32](c.groups+1)
	defer memory.Put(&starts)
	memory.SortByGroup(order, starts, c.owners)
	if len(c.pieces) > 0 {
		order = c.expand(order, starts)
		defer memory.Put(&order)
	}
	for group := range memory.Sized(&c.state.Spans, c.groups) {
		c.state.Spans[group] = column.Span{Start: starts[group], End: starts[group+1]}
	}
	for i, v := range c.state.Children[0].Children {
		memory.Gather(v, c.items.Children[i], order)
	}
	return append(dst, c.state)
}

// expand returns the items of the listed pieces, and makes starts count items instead of pieces.
func (c *collect) expand(pieces, starts []uint32) []uint32 {
	items, n, first := memory.Get[uint32](c.items.Len()), 0, uint32(0)
	for group, end := range starts[1:] {
		for _, piece := range pieces[first:end] {
			s := c.pieces[piece]
			for i := range items[n:][:s.Len()] {
				items[n+i] = s.Start + uint32(i)
			}
			n += s.Len()
		}
		first, starts[group+1] = end, uint32(n)
	}
	return items[:n]
}
