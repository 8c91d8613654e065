package sqlgen

import (
	"fmt"
	"slices"
	"strings"
)

// Query returns a query, and whether the order of its rows is part of its answer.
func (g *Generator) Query() (query SQL, ordered bool) {
	shape := g.shape()
	from, s := g.outermostFrom()
	query = SQL(g.selection(from, s, shape, 1+g.IntN(2)))
	if ordered = g.oneIn(3); ordered {
		query = SQL(fmt.Sprintf("SELECT * FROM (%s) q %s", query, g.topN(len(shape))))
	}
	return query, ordered
}

// Filter is the parts of SELECT Columns FROM From WHERE Condition.
type Filter struct {
	Columns, From, Condition SQL
	// Order is an ORDER BY clause on all of Columns.
	Order SQL
}

// Filter returns a query in parts, for a test to put together in ways that must agree.
func (g *Generator) Filter() Filter {
	from, s := g.outermostFrom()
	return Filter{
		Columns: SQL(list(3, func(int) string { return pick(g, s...).text })), From: SQL(from),
		Condition: SQL(g.condition(s, g.IntN(3))), Order: SQL(g.order(3)),
	}
}

func (g *Generator) shape() []kind {
	shape := make([]kind, 2+g.IntN(2))
	for i := range shape {
		shape[i] = pick(g, columns...).kind
	}
	return shape
}

func (g *Generator) direction() string {
	return pick(g, " ASC", " DESC") + pick(g, " NULLS FIRST", " NULLS LAST")
}

func (g *Generator) order(width int) string {
	positions := g.Perm(width)
	return "ORDER BY " + list(width, func(i int) string { return fmt.Sprint(positions[i]+1, g.direction()) })
}

func (g *Generator) topN(width int) string {
	return fmt.Sprintf("%s LIMIT %d OFFSET %d", g.order(width), pick(g, 1, 4, 30), pick(g, 0, 0, 2))
}

func (g *Generator) alias() string {
	g.aliases++
	return fmt.Sprint("r", g.aliases)
}

// outermostFrom is the only place for the large table, which is joined only by its key.
func (g *Generator) outermostFrom() (string, scope) {
	if g.LargeRows == 0 || g.IntN(3) > 0 {
		return g.from(g.IntN(3))
	}
	if g.IntN(3) > 0 {
		return "large", scopeOf("large.")
	}
	other, s := g.from(g.IntN(2))
	return fmt.Sprintf("%s %s JOIN large ON large.k = %s", other, pick(g, "INNER", "LEFT", "RIGHT"), g.column(s, integer)), append(s, scopeOf("large.")...)
}

func (g *Generator) from(depth int) (string, scope) {
	alias := g.alias()
	switch {
	case depth == 0:
		return fmt.Sprintf("t%d %s", max(g.IntN(SmallTables), g.IntN(SmallTables)), alias), scopeOf(alias + ".")
	case g.oneIn(3):
		shape := g.shape()
		var s scope
		for i, k := range shape {
			s = append(s, value{fmt.Sprintf("%s.c%d", alias, i), k})
		}
		return fmt.Sprintf("(%s) %s", g.query(shape, depth-1), alias), s
	}
	left, leftScope := g.from(depth - 1)
	right, rightScope := g.from(g.IntN(depth))
	if strings.Contains(right, " JOIN ") && right[0] != '(' || len(rightScope) > len(columns) {
		right = "(" + right + ")"
	}
	both := slices.Concat(leftScope, rightScope)
	on := g.link(leftScope, rightScope, "=", "=", "=", "<", "IS NOT DISTINCT FROM")
	if g.oneIn(2) {
		on += " AND " + g.condition(both, 0)
	}
	return fmt.Sprintf("%s %s JOIN %s ON %s", left, pick(g, "INNER", "INNER", "LEFT", "RIGHT", "FULL"), right, on), both
}

// link compares a column of one scope with one of another.
func (g *Generator) link(a, b scope, operators ...string) string {
	x := pick(g, a...)
	return fmt.Sprintf("%s %s %s", x.text, pick(g, operators...), g.column(b, x.kind))
}

// correlated returns the clauses of a subquery that may compare its columns with the outer ones, and those columns.
func (g *Generator) correlated(outer scope, operators ...string) (string, scope) {
	from, inner := g.from(g.IntN(2))
	where := pick(g, "TRUE", g.condition(inner, 0))
	for range g.IntN(3) {
		where += " AND " + g.link(inner, outer, operators...)
	}
	return "FROM " + from + " WHERE " + where, inner
}

// query returns a query on the small tables, whose columns c0, c1 and so on have the given kinds.
func (g *Generator) query(shape []kind, depth int) string {
	from, s := g.from(depth)
	return g.selection(from, s, shape, depth+1)
}

func (g *Generator) selection(from string, s scope, shape []kind, depth int) string {
	from = " FROM " + from + " WHERE " + pick(g, "TRUE", g.condition(s, depth))
	if depth > 1 && g.oneIn(3) {
		clauses, inner := g.correlated(s, "=", "=", "<>")
		x := pick(g, s...)
		from += fmt.Sprintf(" AND %s (SELECT %s %s)", pick(g, "EXISTS", "NOT EXISTS", x.text+" IN", x.text+" NOT IN"), g.column(inner, x.kind), clauses)
	}
	items := func(item func(i int, k kind) string) string {
		return list(len(shape), func(i int) string { return fmt.Sprintf("%s AS c%d", item(i, shape[i]), i) })
	}
	plain := items(func(_ int, k kind) string { return g.value(s, k, depth) })
	switch g.IntN(10) {
	case 0, 1, 2:
		keys := g.IntN(len(shape) + 1)
		query := "SELECT " + items(func(i int, k kind) string {
			if i < keys {
				return g.value(s, k, 1)
			}
			return g.aggregate(s, k, 1)
		}) + from
		if keys > 0 {
			query += " GROUP BY " + list(keys, func(i int) string { return fmt.Sprint(i + 1) })
		}
		return query + pick(g, "", " HAVING count(*) <> 2")
	case 3:
		return "SELECT " + items(func(i int, k kind) string {
			if i == 0 {
				return g.column(s, k)
			}
			return g.window(s, k)
		}) + from
	case 4:
		return "SELECT " + plain + from + " " + g.topN(len(shape))
	case 5:
		return fmt.Sprintf("SELECT %s%s %s (%s)", plain, from, pick(g, "UNION", "UNION ALL", "EXCEPT", "INTERSECT"), g.query(shape, 0))
	default:
		return pick(g, "SELECT ", "SELECT ", "SELECT DISTINCT ") + plain + from
	}
}

// window returns a call whose value does not depend on the order of rows that tie.
func (g *Generator) window(s scope, k kind) string {
	call := g.aggregate(s, k, 0)
	switch {
	case strings.Contains(call, "DISTINCT") || k == integer && g.oneIn(2):
		call = pick(g, "rank()", "dense_rank()")
	case !strings.HasPrefix(call, "m") && !strings.HasPrefix(call, "sum") && !strings.HasPrefix(call, "count"):
		call = "max(" + g.column(s, k) + ")"
	}
	return fmt.Sprintf("%s OVER (PARTITION BY %s ORDER BY %s%s)", call, pick(g, s...).text, pick(g, s...).text, g.direction())
}
