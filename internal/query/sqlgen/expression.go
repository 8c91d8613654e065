package sqlgen

import (
	"fmt"
	"slices"
	"strings"
)

// scope is the columns that an expression may read.
type scope []value

// value is an expression and its kind.
type value struct {
	text string
	kind kind
}

func scopeOf(prefix string) (s scope) {
	for _, c := range columns {
		s = append(s, value{prefix + c.Name, c.kind})
	}
	return s
}

// nearMisses are constants that are wider or finer than some column of their kind.
var nearMisses = [kinds][]string{
	integer:  {"261", "2.5", "-0.5", "3000000000", "9223372036854775808"},
	decimal:  {"1.005", "2", "0.49999", "100000000000"},
	float:    {"4", "0.5"},
	text:     {"'aa'", "'ab 9'", "repeat('q', 300)"},
	date:     {"'2024-02-29'", "TIMESTAMP '2024-02-29 00:00:01'"},
	dateTime: {"'2024-02-29 00:00:00.0005'", "DATE '2024-03-01'", "'2024-02-29 11:55:44'"},
	boolean:  {"TRUE"},
}

func (g *Generator) constant(k kind) string {
	for {
		if c := pick(g, columns...); c.kind == k {
			if g.oneIn(20) {
				return string(g.Value(c))
			}
			return pick(g, c.values...)
		}
	}
}

// bound returns something to compare a value of the kind with.
func (g *Generator) bound(k kind) string {
	if g.oneIn(4) {
		return pick(g, nearMisses[k]...)
	}
	return g.constant(k)
}

// column returns a column of the kind, or a constant if there is none.
func (g *Generator) column(s scope, k kind) string {
	fitting := slices.DeleteFunc(slices.Clone(s), func(v value) bool { return v.kind != k })
	if len(fitting) == 0 {
		return g.constant(k)
	}
	return pick(g, fitting...).text
}

// forms lists the expressions of each kind. In them, {i} stands for an integer, {I} for one small enough
// for arithmetic, {m} and {M} likewise for decimals, and {x}, {s}, {d}, {t} and {c} for the other kinds.
var forms = [kinds][]string{
	integer: {
		"({I} + {I})", "({I} - 1)", "({I} * {I})", "({I} ⟦DIV¦//⟧ 3)", "({I} % NULLIF({I}, 0))", "abs({I})", "({I} & 5)", "⟦length¦strlen⟧({s})", "⟦char_length¦length⟧({s})",
		"instr({s}, 'b')", "year({d})", "month({t})", "day({d})", "hour({t})", "dayofyear({t})", "CAST({c} AS INT)", "CAST(floor({M}) AS BIGINT)", "sign({m})",
	},
	decimal: {"({M} + {I})", "({M} - {M})", "({M} * 1.5)", "round({M}, 1)", "ceil({M})", "abs({M})", "CAST({M} AS DECIMAL(12,1))", "CAST({I} AS DECIMAL(20,3))"},
	float:   {"({x} + {x})", "({x} * 2)", "({I} / 4)", "floor({x})", "abs({x})", "(- {x})"},
	text: {
		"upper({s})", "lower({s})", "⟦concat(¦(⟧{s}⟦, ¦ || ⟧{s})", "substring({s}, 2, 2)", "left({s}, 1)", "right({s}, 2)", "trim({s})", "replace({s}, 'a', 'bb')", "reverse({s})",
		"concat_ws('-', {s}, {s})", "lpad({s}, 4, 'é')", "CAST({i} AS ⟦STRING¦VARCHAR⟧)", "regexp_extract({s}, '(b.)', 1)", "⟦date_format¦strftime⟧({t}, '%Y-%m-%d %H')",
	},
	date:     {"CAST({t} AS DATE)", "CAST({d} + INTERVAL 1 MONTH AS DATE)", "CAST({d} - INTERVAL 3 DAY AS DATE)", "last_day({d})", "CAST(date_trunc('month', {d}) AS DATE)"},
	dateTime: {"date_trunc('hour', {t})", "date_trunc('week', {t})", "({t} + INTERVAL 90 MINUTE)", "CAST({d} AS ⟦DATETIME¦TIMESTAMP⟧)"},
	boolean:  {"{c}"},
}

// fill replaces the placeholders of a form.
func (g *Generator) fill(form string, s scope, depth int) string {
	before, rest, found := strings.Cut(form, "{")
	if !found {
		return form
	}
	var part string
	switch letter := rest[0]; letter {
	case 'I':
		part = fmt.Sprintf("(CAST(%s AS BIGINT) %% 1000)", g.value(s, integer, depth))
	case 'M':
		part = fmt.Sprintf("CAST(%s %% 1000 AS DECIMAL(9,4))", g.value(s, decimal, depth))
	case 'c':
		part = g.condition(s, depth)
	default:
		part = g.value(s, kind(strings.IndexByte("imxsdt", letter)), depth)
	}
	return before + part + g.fill(rest[2:], s, depth)
}

// value returns an expression of a kind. Only at a depth above 1 may it hold a subquery.
func (g *Generator) value(s scope, k kind, depth int) string {
	switch choice := g.IntN(14); {
	case depth <= 0 || choice > 6:
		return g.column(s, k)
	case choice == 0:
		return fmt.Sprintf("%s(%s, %s)", pick(g, "coalesce", "coalesce", "nullif"), g.value(s, k, depth-1), pick(g, g.constant(k), g.column(s, k)))
	case choice == 1:
		return fmt.Sprintf("CASE WHEN %s THEN %s%s END", g.condition(s, depth-1), g.value(s, k, depth-1), pick(g, "", " ELSE "+g.constant(k)))
	case choice == 2 && depth > 1:
		clauses, inner := g.correlated(s, "=")
		return fmt.Sprintf("(SELECT %s %s)", g.aggregate(inner, k, 0), clauses)
	default:
		return g.fill(pick(g, forms[k]...), s, depth-1)
	}
}

func (g *Generator) aggregate(s scope, k kind, depth int) string {
	var totals []string
	switch k {
	case integer:
		totals = []string{"count(*)", "count({s})", "count(DISTINCT {" + pick(g, "i", "m", "x", "s", "d") + "})", "sum({I})", "sum(DISTINCT {I})"}
	case decimal:
		totals = []string{"CAST(sum({M}) AS DECIMAL(18,4))"}
	case float:
		totals = []string{"sum({x})", "floor(avg({I}))"}
	}
	if choice := g.IntN(len(totals) + 2); choice < len(totals) {
		return g.fill(totals[choice], s, depth)
	}
	return fmt.Sprintf("%s(%s)", pick(g, "min", "max"), g.value(s, k, depth))
}

var comparisons = []string{"=", "<>", "<>", "<", "<=", ">", ">=", "IS NOT DISTINCT FROM"}

// condition returns a condition in parentheses. Only at a depth above 1 may it hold a subquery.
func (g *Generator) condition(s scope, depth int) string {
	k := pick(g, s...).kind
	x, not := g.value(s, k, depth), pick(g, "", "NOT ")
	switch choice := g.IntN(16); {
	case choice == 0:
		return fmt.Sprintf("(%s IS %sNULL)", x, not)
	case choice == 1:
		return fmt.Sprintf("(%s %sIN (%s))", x, not, list(1+g.IntN(4), func(int) string { return g.constant(k) }))
	case choice == 2:
		return fmt.Sprintf("(%s %sBETWEEN %s AND %s)", x, not, g.bound(k), g.bound(k))
	case choice == 3 && depth > 0:
		return fmt.Sprintf("(%s AND %s OR %s AND %[1]s)", g.condition(s, 0), g.condition(s, depth-1), g.condition(s, 0))
	case choice <= 6 && depth > 0:
		return fmt.Sprintf("(%s(%s %s %s))", not, g.condition(s, depth-1), pick(g, "AND", "OR"), g.condition(s, depth-1))
	case choice == 7 && depth > 1:
		return fmt.Sprintf("(%s %sIN (%s))", x, not, g.query([]kind{k}, 0))
	case choice == 8 && depth > 1:
		clauses, _ := g.correlated(s, "=")
		return fmt.Sprintf("(%sEXISTS (SELECT 1 %s))", not, clauses)
	case choice <= 10 && k == text:
		return fmt.Sprintf("(%s %sLIKE %s)", x, not, pick(g, "'a%'", "'%b'", "'%b 1%'", "'_'", "'a_ %9'", "'%é%'", "'ab'", "'%'"))
	case choice == 11 && k == text:
		return fmt.Sprintf("(%s⟦¦regexp_matches(⟧%s⟦ REGEXP¦,⟧ %s⟦¦)⟧)", not, x, pick(g, "'^a'", "'b [0-9]+7$'", "'(?i)a|é'", "'^.$'"))
	case choice <= 11 && k == boolean:
		return fmt.Sprintf("(%s%s)", not, x)
	case choice == 12:
		return fmt.Sprintf("(%s %s %s)", x, pick(g, comparisons...), g.value(s, k, depth-1))
	default:
		return fmt.Sprintf("(%s %s %s)", x, pick(g, comparisons...), g.bound(k))
	}
}
