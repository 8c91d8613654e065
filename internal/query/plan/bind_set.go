package plan

import (
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/sql"
)

func (b *binder) setOperation(op *sql.SetOperation, around surroundings) (result, error) {
	if op.All && op.Kind != sql.Union {
		return result{}, sql.Errorf(op.Pos, "INTERSECT ALL and EXCEPT ALL are %w", sql.ErrUnsupported)
	}
	var parts []result
	for _, body := range operandsOf(op) {
		part, err := b.queryBody(body, around)
		if err != nil {
			return result{}, err
		}
		if parts = append(parts, part); len(part.exprs) != len(parts[0].exprs) {
			return result{}, sql.Errorf(op.Pos, "the queries to combine have %d and %d columns", len(parts[0].exprs), len(part.exprs))
		}
	}
	c := &clause{binder: b}
	switch {
	case op.Kind != sql.Union:
		return c.compareSets(op, parts), c.err
	case op.All:
		return c.union(op.Pos, parts), c.err
	default:
		return b.distinct(c.union(op.Pos, parts)), c.err
	}
}

// operandsOf lists a whole chain of UNIONs at once.
func operandsOf(op *sql.SetOperation) []sql.QueryBody {
	bodies, left := []sql.QueryBody{op.Right}, op.Left
	for {
		inner, ok := left.(*sql.SetOperation)
		if !ok || op.Kind != sql.Union || inner.Kind != sql.Union || op.All && !inner.All {
			break
		}
		bodies, left = append(bodies, inner.Right), inner.Left
	}
	bodies = append(bodies, left)
	slices.Reverse(bodies)
	return bodies
}

func (c *clause) union(pos sql.Pos, parts []result) result {
	u := &uniting{}
	for i, name := range parts[0].names {
		var common column.Type
		for _, part := range parts {
			var err error
			if common, err = expr.CommonType(common, part.exprs[i].Type); err != nil {
				c.fail(pos, "column %s: %w", name, err)
			}
		}
		u.results = append(u.results, c.newColumn(common, name))
	}
	for _, part := range parts {
		part.exprs = slices.Clone(part.exprs)
		for i, e := range part.exprs {
			part.exprs[i] = c.cast(pos, e, u.results[i].Type)
		}
		u.parts = append(u.parts, c.computed(part))
	}
	return result{rows: u, names: parts[0].names, exprs: u.results}
}

// compareSets groups the rows of both sides together, which makes NULLs equal,
// and keeps a group by the sides that it has rows from.
func (c *clause) compareSets(op *sql.SetOperation, parts []result) result {
	n := len(parts[0].exprs)
	for side := range parts {
		parts[side].names = append(parts[side].names[:n:n], "side")
		parts[side].exprs = append(parts[side].exprs[:n:n], expr.Int(int64(side)))
	}
	both := c.union(op.Pos, parts)
	r := c.distinct(result{rows: both.rows, names: both.names[:n], exprs: both.exprs[:n]})
	g := r.rows.(*grouping)
	first, last := c.aggregate(op.Pos, g, "min", false, both.exprs[n:], nil), c.aggregate(op.Pos, g, "max", false, both.exprs[n:], nil)
	keep := c.call(op.Pos, "=", last, expr.Int(0))
	if op.Kind == sql.Intersect {
		keep = c.call(op.Pos, "<", first, last)
	}
	r.rows = filtered(g, []*expr.Expr{keep})
	return r
}
