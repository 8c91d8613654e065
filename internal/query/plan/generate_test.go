package plan_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// generator writes random queries over tables t0 to t3. Every table, and every query, has the integer columns a and b.
type generator struct {
	*rand.Rand
	aliases int
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) value(columns []string, depth int) string {
	switch choice := g.IntN(16); {
	case choice == 0:
		return fmt.Sprint(g.IntN(5))
	case choice == 1:
		return fmt.Sprintf("coalesce(%s, %d)", g.pick(columns...), g.IntN(5))
	case choice == 2:
		return fmt.Sprintf("(%s %s %s)", g.pick(columns...), g.pick("+", "-"), g.value(columns, 0))
	case choice == 3 && depth > 0:
		return fmt.Sprintf("CASE WHEN %s THEN %s ELSE 1 END", g.condition(columns, depth-1), g.value(columns, 0))
	case choice == 4 && depth > 0:
		from, inner := g.correlated(columns, "=")
		return fmt.Sprintf("(SELECT %s(%s) + 1 %s)", g.pick("count", "max", "sum"), inner, from)
	default:
		return g.pick(columns...)
	}
}

// correlated returns the clauses of a subquery, which may compare with the outer columns, and a column of it.
func (g *generator) correlated(outer []string, comparisons ...string) (clauses, column string) {
	from, columns := g.from(g.IntN(2))
	where := g.condition(columns, 0)
	for range g.IntN(3) {
		where += fmt.Sprintf(" AND %s %s %s", g.pick(columns...), g.pick(comparisons...), g.pick(outer...))
	}
	return "FROM " + from + " WHERE " + where, g.pick(columns...)
}

func (g *generator) condition(columns []string, depth int) string {
	switch choice := g.IntN(12); {
	case choice == 0:
		return g.value(columns, depth) + g.pick(" IS NULL", " IS NOT NULL")
	case choice == 1:
		return fmt.Sprintf("%s %s (1, %s)", g.pick(columns...), g.pick("IN", "NOT IN"), g.pick("2", "3, 4", "NULL"))
	case choice == 2 && depth > 0:
		common := g.condition(columns, 0)
		return fmt.Sprintf("(%s AND %s OR %s AND %[1]s)", common, g.condition(columns, depth-1), g.condition(columns, 0))
	case choice <= 4 && depth > 0:
		return fmt.Sprintf("(%s (%s %s %s))", g.pick("", "NOT"), g.condition(columns, depth-1), g.pick("AND", "OR"), g.condition(columns, depth-1))
	case choice == 5 && depth > 0:
		return fmt.Sprintf("%s %s (SELECT a FROM (%s) q)", g.value(columns, 0), g.pick("IN", "NOT IN"), g.query(0))
	case choice == 6 && depth > 0:
		clauses, _ := g.correlated(columns, "=")
		return "EXISTS (SELECT 1 " + clauses + ")"
	default:
		return fmt.Sprintf("(%s %s %s)", g.value(columns, depth), g.pick("=", "<>", "<>", "<", "<=", ">=", "IS NOT DISTINCT FROM"), g.value(columns, 0))
	}
}

func (g *generator) from(depth int) (text string, columns []string) {
	if depth > 0 && g.IntN(3) > 0 {
		left, leftColumns := g.from(depth - g.IntN(2))
		right, rightColumns := g.from(depth - 1)
		if len(rightColumns) > 2 {
			right = "(" + right + ")"
		}
		columns = slices.Concat(leftColumns, rightColumns)
		on := g.pick(leftColumns...) + g.pick(" = ", " = ", " = ", " < ", " IS NOT DISTINCT FROM ") + g.pick(rightColumns...)
		if g.IntN(2) == 0 {
			on += " AND " + g.condition(columns, 0)
		}
		return fmt.Sprintf("%s %s JOIN %s ON %s", left, g.pick("INNER", "INNER", "LEFT", "RIGHT", "FULL"), right, on), columns
	}
	if text = fmt.Sprint("t", g.IntN(4)); depth > 0 {
		text = "(" + g.query(depth-1) + ")"
	}
	g.aliases++
	alias := fmt.Sprint("x", g.aliases)
	return text + " " + alias, []string{alias + ".a", alias + ".b"}
}

func (g *generator) query(depth int) string {
	from, columns := g.from(depth)
	from += " WHERE " + g.pick("TRUE", g.condition(columns, depth))
	if depth > 0 && g.IntN(3) == 0 {
		clauses, inner := g.correlated(columns, "=", "=", "<>")
		from += fmt.Sprintf(" AND %s (SELECT %s %s)", g.pick("EXISTS", "NOT EXISTS", g.pick(columns...)+" IN", g.pick(columns...)+" NOT IN"), inner, clauses)
	}
	a, b := g.value(columns, depth), g.value(columns, 0)
	switch g.IntN(9) {
	case 0:
		return fmt.Sprintf("SELECT %s AS a, sum(%s) AS b FROM %s GROUP BY 1 HAVING count(*) <> 2", g.value(columns, 0), b, from)
	case 1:
		return fmt.Sprintf("SELECT count(%s) AS a, min(%s) AS b FROM %s", a, b, from)
	case 2:
		return fmt.Sprintf("SELECT %s AS a, %s OVER (PARTITION BY %[1]s ORDER BY %[3]s NULLS FIRST) AS b FROM %s", g.pick(columns...), g.pick("rank()", "count(*)"), g.pick(columns...), from)
	case 3:
		return fmt.Sprintf("SELECT %s AS a, %s AS b FROM %s ORDER BY 1 NULLS LAST, 2 DESC NULLS LAST LIMIT 4", a, b, from)
	case 4:
		return fmt.Sprintf("SELECT %s AS a, %s AS b FROM %s %s (%s)", a, b, from, g.pick("UNION", "UNION ALL", "EXCEPT", "INTERSECT"), g.query(0))
	default:
		return strings.Join([]string{g.pick("SELECT", "SELECT", "SELECT DISTINCT"), a, "AS a,", b, "AS b FROM", from}, " ")
	}
}
