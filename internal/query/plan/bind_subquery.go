package plan

import (
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/sql"
)

// Every subquery becomes a join. The conditions in it that read the outer query
// are pulled up to be that join's. If one cannot be, lowering refuses the query.

// filter keeps the rows for which a condition, which may be nil, is true.
// EXISTS and IN become semi and anti joins where they are among its conjuncts.
func (c *clause) filter(condition sql.Expr) {
	var conjuncts []*expr.Expr
	var size, calls int
	var bind func(e sql.Expr)
	bind = func(e sql.Expr) {
		term, negated := e, false
		if not, ok := e.(*sql.Unary); ok && not.Op == sql.Not {
			term, negated = not.X, true
		}
		switch term := term.(type) {
		case *sql.Logical:
			if term.Op == sql.And && !negated {
				for _, conjunct := range term.Terms {
					bind(conjunct)
				}
				return
			}
		case *sql.Exists:
			c.filterBySubquery(term.Pos, term.Query, nil, negated)
			return
		case *sql.In:
			if term.Query != nil {
				c.filterBySubquery(term.Pos, term.Query, c.operands(term.X), negated != term.Not)
				return
			}
		}
		bound := c.condition(e)
		size, calls = size+bound.Size(), calls+bound.Calls()
		c.checkSize(e.Position(), size, calls)
		c.checkGrouped(e.Position(), bound)
		conjuncts = append(conjuncts, expr.Conjuncts(bound)...)
	}
	if condition != nil {
		bind(condition)
		*c.rows = filtered(*c.rows, conjuncts)
	}
}

// subquery is a bound subquery. The columns numbered below first are those of the queries around it.
type subquery struct {
	result
	first int
}

// subquery binds q, which must have so many columns unless that is 0.
func (c *clause) subquery(pos sql.Pos, q *sql.Query, columns int) (s subquery, ok bool) {
	if c.rows == nil {
		c.fail(pos, "a subquery in %s is %w", c.name, sql.ErrUnsupported)
	}
	if c.err != nil {
		return s, false
	}
	s.first = len(c.columns)
	if s.result, c.err = c.query(q, surroundings{with: c.with, outer: c.names}); c.err == nil && columns > 0 && len(s.exprs) != columns {
		c.fail(pos, "the subquery has %d columns where %d are needed", len(s.exprs), columns)
	}
	return s, c.err == nil
}

func (c *clause) attach(pos sql.Pos, j *joining) {
	c.countStep(pos)
	read, rows := slices.Clip(j.conditions), c.rows
	if j.leftKey != nil {
		read = append(read, j.leftKey)
	}
	if c.checkGrouped(pos, read...); c.otherSide != nil && slices.ContainsFunc(expr.Columns(read...), (*c.otherSide).outputs().has) {
		rows = c.otherSide
	}
	j.left, *rows = *rows, j
}

// filterBySubquery keeps the rows for which x IN (q), or EXISTS (q) if x is nil, is true, or else is false.
func (c *clause) filterBySubquery(pos sql.Pos, q *sql.Query, x []*expr.Expr, negated bool) {
	s, ok := c.subquery(pos, q, len(x))
	if !ok {
		return
	}
	if x == nil {
		s.ignoreLimit()
	}
	j := &joining{kind: SemiJoin, conditions: c.pullUp(s.rows, s.first), right: s.rows}
	if negated && len(x) == 1 && len(j.conditions) == 0 {
		c.attach(pos, c.membership(pos, NotInJoin, x[0], s))
		return
	}
	for i := range x {
		equal := c.call(pos, "=", x[i], s.exprs[i])
		if negated {
			equal = c.call(pos, "coalesce", equal, expr.Bool(true))
		}
		j.conditions = append(j.conditions, equal)
	}
	if negated {
		j.kind = AntiJoin
	}
	c.attach(pos, j)
}

// ignoreLimit drops a LIMIT that cannot change whether there is a row.
func (s *subquery) ignoreLimit() {
	if limit, ok := s.rows.(*limiting); ok && limit.offset == 0 && limit.count != 0 {
		s.rows = limit.input
	}
	if sort, ok := s.rows.(*sorting); ok {
		s.rows = sort.input
	}
}

// membership returns the join that tests x IN (s) with the rules for NULL.
func (c *clause) membership(pos sql.Pos, kind JoinKind, x *expr.Expr, s subquery) *joining {
	t, err := expr.ComparisonType(x.Type, s.exprs[0].Type)
	c.keep(pos, nil, err)
	return &joining{kind: kind, right: s.rows, leftKey: c.cast(pos, x, t), rightKey: c.cast(pos, s.exprs[0], t)}
}

func (c *clause) inSubquery(e *sql.In, x []*expr.Expr) *expr.Expr {
	if len(x) > 1 {
		return c.fail(e.Pos, "IN on several columns is %w except as a conjunct of WHERE", sql.ErrUnsupported)
	}
	s, ok := c.subquery(e.Pos, e.Query, 1)
	if !ok {
		return c.keep(e.Pos, nil, nil)
	}
	j := c.membership(e.Pos, MarkJoin, x[0], s)
	j.mark = c.newColumn(column.Of(column.Boolean), "in(subquery)")
	c.attach(e.Pos, j)
	return j.mark
}

func (c *clause) exists(e *sql.Exists) *expr.Expr {
	s, ok := c.subquery(e.Pos, e.Query, 0)
	if !ok {
		return c.keep(e.Pos, nil, nil)
	}
	s.ignoreLimit()
	if correlated := c.pullUp(s.rows, s.first); len(correlated) > 0 {
		g := &grouping{input: s.rows}
		count := c.aggregate(e.Pos, g, "count", false, nil, nil)
		c.attachGroups(e.Pos, g, correlated, s.first)
		return expr.Not(expr.IsNull(count))
	}
	j := &joining{kind: MarkJoin, right: &limiting{input: s.rows, count: 1}, mark: c.newColumn(column.Of(column.Boolean), "exists(subquery)")}
	c.attach(e.Pos, j)
	return j.mark
}

func (c *clause) scalarSubquery(e *sql.Subquery) *expr.Expr {
	s, ok := c.subquery(e.Pos, e.Query, 1)
	if !ok {
		return c.keep(e.Pos, nil, nil)
	}
	value := s.exprs[0]
	if _, constant := s.rows.(oneRow); constant && !value.Volatile() {
		return value
	}
	if g, ok := s.rows.(*grouping); ok && len(g.keys) == 0 {
		if correlated := c.pullUp(g.input, s.first); len(correlated) > 0 {
			c.attachGroups(e.Pos, g, correlated, s.first)
			return substitute(value, g.results, c.resultsOrEmpty(e.Pos, g))
		}
		if readsOuter(value, s.first) { // There is always one row, so the value can be computed outside.
			c.attach(e.Pos, &joining{kind: InnerJoin, right: &single{g}})
			return value
		}
	}
	if correlated := c.pullUp(s.rows, s.first); len(correlated) > 0 {
		g := &grouping{input: s.rows}
		value = c.aggregate(e.Pos, g, "any_value", false, s.exprs, nil)
		several := c.call(e.Pos, "<=>", c.call(e.Pos, ">", c.aggregate(e.Pos, g, "count", false, nil, nil), expr.Int(1)), expr.Bool(true))
		c.attachGroups(e.Pos, g, correlated, s.first)
		return c.call(e.Pos, "if", c.call(e.Pos, "assert_true", c.call(e.Pos, "not", several), expr.Text("a subquery used as a value returned more than one row")), value, value)
	}
	r := c.computed(s.result)
	c.attach(e.Pos, &joining{kind: InnerJoin, right: &single{r.rows}})
	return r.exprs[0]
}

// resultsOrEmpty returns g's results after an outer join, with what each is over no rows where there was no group.
func (c *clause) resultsOrEmpty(pos sql.Pos, g *grouping) []*expr.Expr {
	results := slices.Clone(g.results)
	for i, call := range g.calls {
		switch call.Name {
		case "count", "count_if", "approx_count_distinct":
			results[i] = c.call(pos, "coalesce", results[i], expr.Int(0))
		case "array_agg", "collect_list", "collect_set", "count_by_enum":
			results[i] = c.call(pos, "coalesce", results[i], c.cast(pos, expr.Text("[]"), call.Type))
		}
	}
	return results
}

// attachGroups computes g once for each value of the columns that it is correlated by.
func (c *clause) attachGroups(pos sql.Pos, g *grouping, correlated []*expr.Expr, first int) {
	conditions, ok := c.groupByCorrelation(g, correlated, first)
	if !ok {
		c.fail(pos, "a subquery here that refers to the outer query other than by = is %w", sql.ErrUnsupported)
	}
	c.attach(pos, &joining{kind: LeftJoin, right: g, conditions: conditions})
}

// groupByCorrelation adds to g's keys the inner side of each condition, and returns the conditions in terms of those keys.
func (b *binder) groupByCorrelation(g *grouping, correlated []*expr.Expr, first int) (conditions []*expr.Expr, ok bool) {
	isOuter := func(e *expr.Expr) bool { used := expr.Columns(e); return len(used) == 0 || used[len(used)-1] < first }
	for _, condition := range correlated {
		if !isOuter(condition) {
			inner := slices.IndexFunc(condition.Args, func(e *expr.Expr) bool { return !readsOuter(e, first) })
			if !condition.IsCall("=") || inner < 0 || !isOuter(condition.Args[1-inner]) {
				return nil, false
			}
			side := condition.Args[inner]
			key := b.addKey(g, side)
			condition = condition.Replace(func(part *expr.Expr) *expr.Expr {
				if part == side {
					return key
				}
				return nil
			})
		}
		conditions = append(conditions, condition)
	}
	return conditions, true
}

func readsOuter(e *expr.Expr, first int) bool {
	return e.Any(func(part *expr.Expr) bool { return part.Form == expr.ColumnForm && part.Column < first })
}

// pullUp removes from rows, and returns, the conditions that read an outer query and could as well be tested on top.
func (b *binder) pullUp(rows operator, first int) []*expr.Expr {
	take := func(conditions *[]*expr.Expr) (taken []*expr.Expr) {
		taken, *conditions = partition(*conditions, func(e *expr.Expr) bool { return readsOuter(e, first) })
		return taken
	}
	switch op := rows.(type) {
	case *filtering:
		return append(b.pullUp(op.input, first), take(&op.conjuncts)...)
	case *computing:
		return b.pullUp(op.input, first)
	case *sorting:
		return b.pullUp(op.input, first)
	case *joining:
		switch op.kind {
		case FullJoin:
			return nil
		case InnerJoin:
			return slices.Concat(b.pullUp(op.left, first), b.pullUp(op.right, first), take(&op.conditions))
		default:
			return b.pullUp(op.left, first)
		}
	case *grouping:
		if len(op.keys) == 0 {
			return nil
		}
		correlated := b.pullUp(op.input, first)
		conditions, ok := b.groupByCorrelation(op, correlated, first)
		if !ok {
			op.input = filtered(op.input, correlated)
		}
		return conditions
	default:
		return nil
	}
}
