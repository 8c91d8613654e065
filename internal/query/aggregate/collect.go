package aggregate

import (
	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/memory"
)

// collect keeps every row of its arguments. Its state is an array of structs for each group.
type collect struct {
	items  *column.Vector // A struct of the arguments.
	owners []uint32       // The group of each item.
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
func (c *collect) size() int    { return c.items.Size() + 4*cap(c.owners) + c.state.Size() }

func (c *collect) free() {
	memory.Free(c.items, c.state)
	memory.Put(&c.owners)
	memory.Put(&c.rows)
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
	total := 0
	for _, s := range state[0].Spans {
		total += s.Len()
	}
	memory.Reserve(&c.owners, total)
	rows := memory.Sized(&c.rows, total)[:0]
	for i, s := range state[0].Spans {
		for row := s.Start; row < s.End; row++ {
			c.owners, rows = append(c.owners, ids[i]), append(rows, row)
		}
	}
	for i, v := range c.items.Children {
		memory.AppendRows(v, state[0].Children[0].Children[i], rows)
	}
}

func (c *collect) appendState(dst []*column.Vector) []*column.Vector {
	c.state.Reset()
	order := memory.Sized(&c.rows, len(c.owners))
	starts := memory.Get[uint32](c.groups + 1)
	defer memory.Put(&starts)
	memory.SortByGroup(order, starts, c.owners)
	for group := range memory.Sized(&c.state.Spans, c.groups) {
		c.state.Spans[group] = column.Span{Start: starts[group], End: starts[group+1]}
	}
	for i, v := range c.state.Children[0].Children {
		memory.Gather(v, c.items.Children[i], order)
	}
	return append(dst, c.state)
}
