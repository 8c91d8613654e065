package exec

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/aggregate"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/plan"
	"github.com/doric-db/doric/internal/query/window"
)

// windowConstant is the offset, the number of tiles, or the n of every call in these tests.
const windowConstant = 3

func referenceWindow(n *plan.Window, in *column.Batch) *column.Batch {
	partitions := groupRows(evaluate(in, n.Partition...), sortedRows(in, n.Order))
	var order []*column.Vector
	for _, key := range n.Order {
		order = append(order, evaluate(in, key.Expr)...)
	}
	out := pick(in, slices.Concat(partitions...))
	for _, c := range n.Calls {
		results, args := column.NewVector(c.Type), evaluate(in, c.Args...)
		for _, rows := range partitions {
			at := 0
			for rank, peers := range groupRows(order, rows) {
				for first := at; at < first+len(peers); at++ {
					referenceWindowRow(results, c, args, rows, at, [2]int{first, first + len(peers)}, rank+1)
				}
			}
		}
		out.Columns = append(out.Columns, results)
	}
	return out
}

func referenceWindowRow(out *column.Vector, c *window.Call, args []*column.Vector, rows []uint32, at int, peers [2]int, denseRank int) {
	current := peers
	if c.Frame.Rows {
		current = [2]int{at, at + 1}
	}
	edge := func(b window.Bound, at int) int {
		return max(0, min(len(rows), []int{0, at - int(b.Offset), at, at + int(b.Offset), len(rows)}[b.Edge]))
	}
	start := edge(c.Frame.Start, current[0])
	frame := rows[start:max(start, edge(c.Frame.End, current[1]))]
	valueAt := func(rows []uint32, i int) {
		switch {
		case i >= 0 && i < len(rows):
			out.AppendRow(args[0], int(rows[i]))
		case len(args) > 1:
			out.AppendRow(args[1], int(rows[at]))
		default:
			out.AppendNull()
		}
	}
	switch c.Name {
	case "row_number", "rank", "dense_rank":
		out.AppendInt(int64(map[string]int{"row_number": at + 1, "rank": peers[0] + 1, "dense_rank": denseRank}[c.Name]))
	case "percent_rank":
		out.AppendFloat(float64(peers[0]) / float64(max(1, len(rows)-1)))
	case "cume_dist":
		out.AppendFloat(float64(peers[1]) / float64(len(rows)))
	case "ntile":
		tiles := make([]int64, len(rows))
		for i := range tiles {
			tiles[i] = int64(i%windowConstant + 1)
		}
		slices.Sort(tiles)
		out.AppendInt(tiles[at])
	case "lag":
		valueAt(rows, at-windowConstant)
	case "lead":
		valueAt(rows, at+windowConstant)
	case "first_value":
		valueAt(frame, 0)
	case "nth_value":
		valueAt(frame, windowConstant-1)
	case "last_value": // Ignoring NULLs.
		frame = slices.DeleteFunc(slices.Clone(frame), func(row uint32) bool { return args[0].IsNull(int(row)) })
		valueAt(frame, len(frame)-1)
	default:
		referenceFold(out, &aggregate.Call{Name: c.Name, Type: c.Type}, args, frame)
	}
}

func randomWindowCall(r *rand.Rand, t *table, rowsAllowed bool) *window.Call {
	for {
		bound := func() window.Bound { return window.Bound{Edge: window.Edge(r.IntN(5)), Offset: r.Int64N(12)} }
		frame := window.Frame{Rows: rowsAllowed && r.IntN(2) == 0, Start: bound(), End: bound()}
		names := strings.Fields("rank dense_rank percent_rank cume_dist count sum sum avg min max var_pop median max_by")
		if rowsAllowed {
			names = append(names, strings.Fields("row_number ntile lag lead first_value last_value nth_value")...)
		}
		name, anything, constant := names[r.IntN(len(names))], t.column(1+r.IntN(6)), expr.Int(windowConstant)
		args := map[string][]*expr.Expr{
			"count": {anything}, "sum": {t.column(1 + r.IntN(4))}, "avg": {t.column(1 + r.IntN(4))}, "min": {anything}, "max": {anything},
			"var_pop": {t.column(2)}, "median": {t.column(2)}, "max_by": {anything, t.column(0)}, "ntile": {constant},
			"lag": {anything, constant}, "lead": {t.column(1), constant, t.column(0)}, "first_value": {anything},
			"last_value": {anything, expr.Bool(true)}, "nth_value": {anything, constant},
		}[name]
		if c, err := window.Bind(env, name, false, args, frame); err == nil {
			return c
		}
	}
}

func TestWindowsAgreeWithTheReference(t *testing.T) {
	seeds(t, 150, func(t *testing.T, r *rand.Rand) {
		n, partitions := 1+r.IntN(150), 1+r.IntN(6)
		if r.IntN(40) == 0 {
			n, partitions = 20000, 1000
		}
		source := newTable(r, append(measures(r, n), numbers(r, text, n, partitions), numbers(r, bigint, n, 10))...)
		root := &plan.Window{Input: source.scan()}
		if partitions > 1 {
			root.Partition = []*expr.Expr{source.column(7)}
		}
		order := r.IntN(3)
		for _, c := range []int{8, 0}[:order] {
			root.Order = append(root.Order, plan.SortKey{Expr: source.column(c), Order: column.Order{Descending: r.IntN(2) == 0}})
		}
		for range 3 {
			root.Calls = append(root.Calls, randomWindowCall(r, source, order == 2))
		}
		if n > 1000 { // The partition of NULLs would be too large for the reference.
			root.Input = source.scan(call(">", source.column(7), expr.Text("")))
		}
		agree(t, root, limited(t, 1<<30), false)
	})
}
