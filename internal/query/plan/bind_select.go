package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/sql"
)

// result is a bound query. Its expressions are computed from rows only when
// something needs them, which for a top-N is after the limit.
type result struct {
	rows  operator
	names []string
	exprs []*expr.Expr
}

// computed returns r with each expression a column of its rows.
func (b *binder) computed(r result) result {
	step := &computing{input: r.rows}
	r.exprs = slices.Clone(r.exprs)
	for i, e := range r.exprs {
		if e.Form != expr.ColumnForm {
			r.exprs[i] = b.newColumn(e.Type, r.names[i])
			r.rows, step.exprs, step.results = step, append(step.exprs, e), append(step.results, r.exprs[i])
		}
	}
	return r
}

func (b *binder) query(q *sql.Query, around surroundings) (result, error) {
	for i := range q.With {
		around.with = &withItem{&q.With[i], around}
	}
	var r result
	var err error
	if s, ok := q.Body.(*sql.Select); ok {
		r, err = b.selection(s, q.OrderBy, around)
	} else if r, err = b.queryBody(q.Body, around); err == nil && len(q.OrderBy) > 0 {
		r, err = b.sortResult(r, q.OrderBy, around)
	}
	if err != nil || q.Limit == nil && q.Offset == nil {
		return r, err
	}
	c := clause{binder: b, name: "LIMIT", names: &scope{}}
	limit := &limiting{input: r.rows, count: NoLimit}
	if q.Limit != nil {
		limit.count = c.count(q.Limit)
	}
	if q.Offset != nil {
		limit.offset = c.count(q.Offset)
	}
	r.rows = limit
	return r, c.err
}

func (b *binder) queryBody(body sql.QueryBody, around surroundings) (result, error) {
	switch body := body.(type) {
	case *sql.Select:
		return b.selection(body, nil, around)
	case *sql.Query:
		return b.query(body, around)
	default:
		return b.setOperation(body.(*sql.SetOperation), around)
	}
}

// sortResult orders a set operation or a query in parentheses, by its own columns.
func (b *binder) sortResult(r result, order []sql.OrderItem, around surroundings) (result, error) {
	r = b.computed(r)
	s := &selector{rows: r.rows, items: make([]selectItem, len(r.exprs))}
	s.clause = clause{binder: b, names: &scope{columns: r.columns(""), outer: around.outer}, with: around.with, rows: &s.rows}
	for i, e := range r.exprs {
		s.items[i] = selectItem{name: r.names[i], value: e}
	}
	keys := s.orderBy(order)
	r.rows = sorted(s.rows, keys)
	return r, s.err
}

func (r result) columns(table string) []namedColumn {
	columns := make([]namedColumn, len(r.exprs))
	for i, e := range r.exprs {
		columns[i] = namedColumn{table: table, name: r.names[i], value: e}
	}
	return columns
}

// selector binds one SELECT.
type selector struct {
	clause
	rows  operator
	items []selectItem
}

// selectItem is bound when first needed, which is before its turn if GROUP BY or HAVING names it.
type selectItem struct {
	name   string
	pos    sql.Pos
	source sql.Expr // Nil for a column of a star.
	value  *expr.Expr
}

func (b *binder) selection(q *sql.Select, order []sql.OrderItem, around surroundings) (result, error) {
	if b.selects++; b.selects > maxSelects {
		return result{}, sql.Errorf(q.Pos, "the query has more than the limit of %d SELECTs, counting each use of a WITH item", maxSelects)
	}
	from, err := b.from(q.From, around)
	if err != nil {
		return result{}, err
	}
	s := &selector{rows: from.rows}
	s.clause = clause{binder: b, name: "WHERE", names: &scope{columns: from.columns, outer: around.outer}, with: around.with, rows: &s.rows}
	s.filter(q.Where)
	if err := s.listItems(q.Items); err != nil {
		return result{}, err
	}
	s.alias = s.itemNamed
	if len(q.GroupBy) > 0 || hasAggregate(q.Having) || hasAggregate(q.Qualify) ||
		slices.ContainsFunc(q.Items, func(item sql.SelectItem) bool { return hasAggregate(item.Expr) }) ||
		slices.ContainsFunc(order, func(item sql.OrderItem) bool { return hasAggregate(item.Expr) }) {
		s.groupBy(q.GroupBy)
	}
	s.name = "HAVING"
	s.filter(q.Having)
	s.name, s.windows = "the select list", true
	r := result{names: make([]string, len(s.items)), exprs: make([]*expr.Expr, len(s.items))}
	for i := range s.items {
		r.names[i], r.exprs[i] = s.items[i].name, s.item(i)
		s.checkGrouped(s.items[i].pos, r.exprs[i])
	}
	s.name = "QUALIFY"
	var qualify *expr.Expr
	if q.Qualify != nil {
		qualify = s.condition(q.Qualify)
		s.checkGrouped(q.Qualify.Position(), qualify)
	}
	keys := s.orderBy(order)
	if r.rows = filtered(s.rows, expr.Conjuncts(qualify)); s.err != nil {
		return result{}, s.err
	}
	if q.Distinct {
		r = s.sortDistinct(r, keys, q.Pos)
	} else {
		r.rows = sorted(r.rows, keys)
	}
	return r, s.err
}

func (s *selector) listItems(items []sql.SelectItem) error {
	for _, item := range items {
		star, ok := item.Expr.(*sql.Star)
		if !ok {
			s.items = append(s.items, selectItem{name: item.Name(), pos: item.Expr.Position(), source: item.Expr})
			continue
		}
		columns, err := s.names.expand(star)
		if err != nil {
			return err
		}
		if len(s.items)+len(columns) > maxResultColumns {
			return sql.Errorf(star.Pos, "the result has more than the limit of %d columns", maxResultColumns)
		}
		s.items = slices.Grow(s.items, len(columns))
		for _, c := range columns {
			s.items = append(s.items, selectItem{name: c.name, pos: star.Pos, value: c.value})
		}
	}
	return nil
}

// item returns the value of a select item, which sees no alias.
func (s *selector) item(i int) *expr.Expr {
	item := &s.items[i]
	if item.value != nil {
		return item.value
	}
	alias := s.alias
	s.alias = nil
	item.value, s.alias = s.bind(item.source), alias
	if item.value.Volatile() { // Each use of its alias must see one value.
		s.checkGrouped(item.pos, item.value)
		r := s.computed(result{rows: s.rows, names: []string{item.name}, exprs: []*expr.Expr{item.value}})
		s.rows, item.value = r.rows, r.exprs[0]
	}
	return item.value
}

func (s *selector) itemNamed(name *sql.Name) (found *expr.Expr) {
	for i, item := range s.items {
		if strings.EqualFold(item.name, name.Parts[0]) {
			value := s.item(i)
			if found != nil && !found.Equal(value) {
				return s.fail(name.Pos, "column %s in %s is ambiguous", item.name, s.name)
			}
			found = value
		}
	}
	return found
}

// ordinal returns the select item that e numbers, or nil if e is not an integer.
func (s *selector) ordinal(e sql.Expr) *expr.Expr {
	l, ok := e.(*sql.Literal)
	if !ok || l.Kind != sql.IntegerLiteral {
		return nil
	}
	n, err := strconv.Atoi(l.Text)
	if err != nil || n < 1 || n > len(s.items) {
		return s.fail(l.Pos, "%s %s is not in the select list, which has %d columns", s.name, l.Text, len(s.items))
	}
	return s.item(n - 1)
}

func (s *selector) groupBy(keys []sql.Expr) {
	s.name = "GROUP BY"
	g := &grouping{}
	for _, key := range keys {
		value := s.ordinal(key)
		if value == nil {
			value = s.bind(key)
		}
		s.addKey(g, value)
	}
	g.input = s.rows
	s.rows, s.groups = g, &grouper{grouping: g, ungrouped: g.input.outputs()}
	for i := range s.items {
		// An item that a key has named is that key, or else is bound again in terms of the keys.
		if item := &s.items[i]; item.value != nil && item.source != nil {
			if key := slices.IndexFunc(g.keys, item.value.Equal); key >= 0 {
				item.value = g.keyColumns[key]
			} else {
				item.value = nil
			}
		}
	}
}

func (s *selector) orderBy(order []sql.OrderItem) []SortKey {
	s.name = "ORDER BY"
	return s.sortKeys(order, func(e sql.Expr) *expr.Expr {
		value := s.ordinal(e)
		if name, ok := e.(*sql.Name); ok && len(name.Parts) == 1 {
			value = s.itemNamed(name)
		}
		if value == nil {
			value = s.bind(e)
		}
		s.checkGrouped(e.Position(), value)
		return value
	})
}

func (s *selector) sortDistinct(r result, keys []SortKey, pos sql.Pos) result {
	distinct := s.distinct(r)
	kept := distinct.rows.outputs()
	for i, key := range keys {
		keys[i].Expr = key.Expr.Replace(func(part *expr.Expr) *expr.Expr {
			if item := slices.IndexFunc(r.exprs, part.Equal); item >= 0 && part.Form != expr.ConstantForm {
				return distinct.exprs[item]
			}
			return nil
		})
		if !kept.covers(keys[i].Expr) {
			s.fail(pos, "ORDER BY %s must appear in the select list of SELECT DISTINCT", label(key.Expr))
		}
	}
	distinct.rows = sorted(distinct.rows, keys)
	return distinct
}

func sorted(rows operator, keys []SortKey) operator {
	if keys = slices.DeleteFunc(keys, func(key SortKey) bool { return key.Expr.Form == expr.ConstantForm }); len(keys) == 0 {
		return rows
	}
	return &sorting{input: rows, keys: keys}
}
