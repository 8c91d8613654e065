package plan

import (
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/aggregate"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/sql"
)

// grouper binds what is computed from groups.
type grouper struct {
	*grouping
	ungrouped columnSet // The columns of FROM.
}

// hasAggregate reports whether e calls an aggregate function, other than over a window or in a subquery.
func hasAggregate(e sql.Expr) (found bool) {
	sql.Walk(e, func(e sql.Expr) bool {
		call, ok := e.(*sql.Call)
		found = found || ok && call.Over == nil && aggregate.Exists(call.Name)
		return !found
	})
	return found
}

// addKey returns the column that holds a key. A key that is a column keeps its number.
func (b *binder) addKey(g *grouping, key *expr.Expr) *expr.Expr {
	if i := slices.IndexFunc(g.keys, key.Equal); i >= 0 {
		return g.keyColumns[i]
	}
	result := key
	if key.Form != expr.ColumnForm {
		result = b.newColumn(key.Type, label(key))
	}
	g.keys, g.keyColumns = append(g.keys, key), append(g.keyColumns, result)
	return result
}

// addCall returns the column that holds a call's result.
func (b *binder) addCall(g *grouping, call *aggregate.Call) *expr.Expr {
	if i := slices.IndexFunc(g.calls, call.Equal); i >= 0 {
		return g.results[i]
	}
	g.calls, g.results = append(g.calls, call), append(g.results, b.newColumn(call.Type, call.String()))
	return g.results[len(g.results)-1]
}

// label returns what EXPLAIN calls the column that holds e.
func label(e *expr.Expr) string {
	const longest = 80
	if e.Size() < longest {
		if text := e.String(); len(text) <= longest {
			return text
		}
	}
	return e.Name + "(..)"
}

// keeps reports whether a column is still there after grouping.
func (g *grouper) keeps(number int) bool {
	return !g.ungrouped.has(number) || slices.ContainsFunc(g.keyColumns, func(key *expr.Expr) bool { return key.Column == number })
}

// asKey returns the key that e spells, or else e. Binding calls it on each part
// from the leaves up, since building a larger expression may rewrite its parts.
func (g *grouper) asKey(e *expr.Expr) *expr.Expr {
	if e.Form != expr.CallForm {
		return e
	}
	var spelt *expr.Expr
	for i, key := range g.keys {
		if !key.IsCall(e.Name) || key.Size() < e.Size() {
			continue
		}
		if spelt == nil {
			spelt = substitute(e, g.keyColumns, g.keys)
		}
		if key.Equal(spelt) {
			return g.keyColumns[i]
		}
	}
	return e
}

// checkGrouped fails if an expression reads a column that grouping has put out of reach.
func (c *clause) checkGrouped(pos sql.Pos, exprs ...*expr.Expr) {
	if c.groups == nil {
		return
	}
	for _, e := range exprs {
		e.Any(func(part *expr.Expr) bool {
			if part.Form == expr.ColumnForm && !c.groups.keeps(part.Column) {
				c.fail(pos, "column %s in %s must appear in GROUP BY or inside an aggregate function", part.Name, c.name)
			}
			return c.err != nil
		})
	}
}

func (c *clause) aggregateCall(e *sql.Call) *expr.Expr {
	if c.groups == nil {
		return c.fail(e.Pos, "aggregate function %s is not allowed in %s", e.Name, c.name)
	}
	inside := clause{binder: c.binder, name: "an aggregate function", names: c.names, with: c.with, rows: &c.groups.input}
	args := inside.bindAll(e.Args)
	if e.Name == "count" && !e.Star && len(args) == 0 {
		return c.fail(e.Pos, "count needs * or an argument")
	}
	if e.Name == "count" && len(args) == 1 && !e.Distinct && args[0].Form == expr.ConstantForm && !args[0].IsNull() {
		args = nil
	}
	var orders []column.Order
	for _, key := range inside.sortKeys(e.OrderBy, inside.bind) {
		args, orders = append(args, key.Expr), append(orders, key.Order)
	}
	if inside.err != nil {
		return c.keep(e.Pos, nil, inside.err)
	}
	return c.aggregate(e.Pos, c.groups.grouping, e.Name, e.Distinct, args, orders)
}

func (c *clause) aggregate(pos sql.Pos, g *grouping, name string, distinct bool, args []*expr.Expr, orders []column.Order) *expr.Expr {
	call, err := aggregate.Bind(c.env, name, distinct, args, orders)
	if err != nil {
		return c.keep(pos, nil, err)
	}
	if len(g.calls) == maxCalls && !slices.ContainsFunc(g.calls, call.Equal) {
		return c.fail(pos, "a SELECT has more than the limit of %d aggregate calls", maxCalls)
	}
	return c.addCall(g, call)
}

// distinct returns r without repeated rows.
func (b *binder) distinct(r result) result {
	g := &grouping{input: r.rows}
	keys := make([]*expr.Expr, len(r.exprs))
	for i, e := range r.exprs {
		keys[i] = b.addKey(g, e)
	}
	return result{rows: g, names: r.names, exprs: keys}
}
