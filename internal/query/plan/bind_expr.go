package plan

import (
	"slices"
	"strings"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/aggregate"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/query/window"
)

// clause binds the expressions of one clause. It keeps its first error, and
// after one it returns NULLs, so that its methods read straight through.
type clause struct {
	*binder
	name  string
	names *scope
	with  *withItem
	// rows is what the clause reads. A subquery or window function adds to it. It is nil outside a query.
	rows *operator
	// otherSide takes a subquery that reads it, in the ON of a join that is not inner.
	otherSide *operator
	// groups is set where aggregates are allowed, and columns only as keys.
	groups  *grouper
	windows bool
	// alias returns the select item with a name, or nil.
	alias func(name *sql.Name) *expr.Expr
	err   error
}

func (c *clause) keep(pos sql.Pos, e *expr.Expr, err error) *expr.Expr {
	if _, placed := err.(*sql.Error); err != nil && !placed { //nolint:errorlint // A wrapped one lost its place.
		err = sql.Errorf(pos, "%w", err)
	}
	if c.err == nil {
		c.err = err
	}
	if c.err != nil {
		return expr.Null(column.Type{})
	}
	return e
}

func (c *clause) fail(pos sql.Pos, format string, args ...any) *expr.Expr {
	return c.keep(pos, nil, sql.Errorf(pos, format, args...))
}

func (c *clause) call(pos sql.Pos, name string, args ...*expr.Expr) *expr.Expr {
	if c.err != nil {
		return c.keep(pos, nil, nil)
	}
	e, err := c.env.Call(name, args...)
	return c.keep(pos, e, err)
}

func (c *clause) cast(pos sql.Pos, e *expr.Expr, t column.Type) *expr.Expr {
	e, err := c.env.Cast(e, t)
	return c.keep(pos, e, err)
}

func (c *clause) condition(e sql.Expr) *expr.Expr {
	condition, err := c.env.Condition(c.bind(e))
	return c.keep(e.Position(), condition, err)
}

func (c *clause) bindAll(list []sql.Expr) []*expr.Expr {
	bound := make([]*expr.Expr, len(list))
	for i, e := range list {
		bound[i] = c.bind(e)
	}
	return bound
}

func (c *clause) bind(e sql.Expr) *expr.Expr {
	if c.err != nil {
		return c.keep(e.Position(), nil, nil)
	}
	bound := c.bindForm(e)
	if c.checkSize(e.Position(), bound.Size(), bound.Calls()); c.err != nil {
		return c.keep(e.Position(), nil, nil)
	}
	if c.groups != nil {
		return c.groups.asKey(bound)
	}
	return bound
}

func (c *clause) checkSize(pos sql.Pos, size, calls int) {
	if c.err == nil && (size > maxExpressionSize || calls > maxExpressionCalls) {
		c.fail(pos, "the expression has more than the limit of %d operations or %d parts", maxExpressionCalls, maxExpressionSize)
	}
}

// countStep counts a subquery or window that is about to be added to the clause's rows.
func (c *clause) countStep(pos sql.Pos) {
	if c.steps == nil {
		c.steps = map[*operator]int{}
	}
	if c.steps[c.rows]++; c.steps[c.rows] > maxSteps {
		c.fail(pos, "a SELECT has more than the limit of %d subqueries and windows", maxSteps)
	}
}

func (c *clause) bindForm(e sql.Expr) *expr.Expr {
	pos := e.Position()
	negatedIf := func(not bool, condition *expr.Expr) *expr.Expr {
		if not {
			return c.call(pos, "not", condition)
		}
		return condition
	}
	switch e := e.(type) {
	case *sql.Literal:
		bound, err := literal(e)
		return c.keep(pos, bound, err)
	case *sql.Name:
		return c.column(e)
	case *sql.Param, *sql.Variable:
		return c.sessionValue(e)
	case *sql.Unary:
		if e.Op == sql.Minus {
			return c.call(pos, "negative", c.bind(e.X))
		}
		return c.call(pos, string(e.Op), c.bind(e.X))
	case *sql.Binary:
		return c.binary(e)
	case *sql.Logical:
		return c.call(pos, string(e.Op), c.bindAll(e.Terms)...)
	case *sql.IsNull:
		return negatedIf(e.Not, expr.IsNull(c.bind(e.X)))
	case *sql.Between:
		x := c.bind(e.X)
		return negatedIf(e.Not, c.call(pos, "and", c.call(pos, ">=", x, c.bind(e.Low)), c.call(pos, "<=", x, c.bind(e.High))))
	case *sql.In:
		return negatedIf(e.Not, c.in(e))
	case *sql.Exists:
		return c.exists(e)
	case *sql.Subquery:
		return c.scalarSubquery(e)
	case *sql.Case:
		return c.choice(e)
	case *sql.Cast:
		if !e.Try {
			return c.cast(pos, c.bind(e.X), e.Type)
		}
		bound, err := c.env.TryCast(c.bind(e.X), e.Type)
		return c.keep(pos, bound, err)
	case *sql.Call:
		return c.function(e)
	case *sql.Interval:
		return c.fail(pos, "an INTERVAL can only be added to or taken from a date")
	case *sql.Tuple:
		return c.fail(pos, "a list in parentheses can only be compared with another")
	case *sql.Star:
		return c.fail(pos, "* is not allowed in %s", c.name)
	default:
		return c.fail(pos, "DEFAULT is not allowed in %s", c.name)
	}
}

func literal(l *sql.Literal) (*expr.Expr, error) {
	switch l.Kind {
	case sql.NullLiteral:
		return expr.Null(column.Type{}), nil
	case sql.BoolLiteral:
		return expr.Bool(l.Text == "1"), nil
	case sql.StringLiteral:
		return expr.Text(l.Text), nil
	case sql.BinaryLiteral:
		return expr.Literal(column.Of(column.Varbinary), column.Value{Bytes: []byte(l.Text)}), nil
	default:
		return expr.Number(l.Text)
	}
}

func (c *clause) sessionValue(e sql.Expr) *expr.Expr {
	if c.session == nil {
		return c.fail(e.Position(), "a variable or parameter is not allowed in %s", c.name)
	}
	if p, ok := e.(*sql.Param); ok {
		value, err := c.session.Parameter(p.Index)
		return c.keep(p.Pos, value, err)
	}
	value, err := c.session.Variable(e.(*sql.Variable))
	return c.keep(e.Position(), value, err)
}

// column prefers a column of FROM to an alias, unless grouping has put that column out of reach.
func (c *clause) column(name *sql.Name) *expr.Expr {
	for names := c.names; names != nil; names = names.outer {
		found, fields, err := names.find(name)
		usable := found != nil && (c.groups == nil || c.groups.keeps(found.value.Column))
		if names == c.names && !usable && c.alias != nil && len(name.Parts) == 1 {
			if item := c.alias(name); item != nil {
				return item
			}
		}
		if err != nil {
			return c.keep(name.Pos, nil, err)
		}
		if found != nil {
			e := found.value
			for _, field := range fields {
				e = c.call(name.Pos, "element_at", e, expr.Text(field))
			}
			return e
		}
	}
	return c.fail(name.Pos, "%w %s in %s", ErrUnknownColumn, strings.Join(name.Parts, "."), c.name)
}

func (c *clause) binary(e *sql.Binary) *expr.Expr {
	left, right := e.Left, e.Right
	if _, ok := left.(*sql.Interval); ok && e.Op == sql.Plus {
		left, right = right, left
	}
	if interval, ok := right.(*sql.Interval); ok && (e.Op == sql.Plus || e.Op == sql.Minus) {
		suffix := map[sql.Op]string{sql.Plus: "s_add", sql.Minus: "s_sub"}[e.Op]
		return c.call(e.Pos, interval.Unit+suffix, c.bind(left), c.bind(interval.Value))
	}
	if _, ok := left.(*sql.Tuple); ok {
		return c.compareLists(e.Pos, e.Op, c.operands(left), c.operands(right))
	}
	return c.call(e.Pos, string(e.Op), c.bind(left), c.bind(right))
}

// operands binds a list in parentheses, or one expression as a list of one.
func (c *clause) operands(e sql.Expr) []*expr.Expr {
	if tuple, ok := e.(*sql.Tuple); ok {
		return c.bindAll(tuple.Items)
	}
	return []*expr.Expr{c.bind(e)}
}

// compareLists compares item by item, as words are in a dictionary.
func (c *clause) compareLists(pos sql.Pos, op sql.Op, left, right []*expr.Expr) *expr.Expr {
	if len(left) != len(right) {
		return c.fail(pos, "cannot compare %d values with %d", len(left), len(right))
	}
	pairs := make([]*expr.Expr, len(left))
	for i := range pairs {
		pairs[i] = c.call(pos, string(op), left[i], right[i])
	}
	switch op {
	case sql.Equal, sql.NullSafeEqual:
		return c.call(pos, "and", pairs...)
	case sql.NotEqual:
		return c.call(pos, "or", pairs...)
	case sql.Less, sql.LessEqual, sql.Greater, sql.GreaterEqual:
		result := pairs[len(pairs)-1]
		for i := len(pairs) - 2; i >= 0; i-- {
			tie := c.call(pos, "and", c.call(pos, "=", left[i], right[i]), result)
			result = c.call(pos, "or", c.call(pos, string(op[:1]), left[i], right[i]), tie)
		}
		return result
	default:
		return c.fail(pos, "%s does not take lists", op)
	}
}

func (c *clause) in(e *sql.In) *expr.Expr {
	x := c.operands(e.X)
	switch {
	case e.Query != nil:
		return c.inSubquery(e, x)
	case len(x) == 1:
		return c.call(e.Pos, "in", append(x, c.bindAll(e.List)...)...)
	}
	alternatives, byColumn := make([]*expr.Expr, len(e.List)), make([][]*expr.Expr, len(x))
	for i, item := range e.List {
		values := c.operands(item)
		alternatives[i] = c.compareLists(item.Position(), sql.Equal, x, values)
		for k := range min(len(x), len(values)) {
			byColumn[k] = append(byColumn[k], values[k])
		}
	}
	// A list for each column changes no answer, but prunes, and leaves few rows for the alternatives.
	var conjuncts []*expr.Expr
	for k, values := range byColumn {
		conjuncts = append(conjuncts, c.call(e.Pos, "in", append(x[k:k+1:k+1], values...)...))
	}
	return c.call(e.Pos, "and", append(conjuncts, c.call(e.Pos, "or", alternatives...))...)
}

func (c *clause) choice(e *sql.Case) *expr.Expr {
	var operand *expr.Expr
	if e.Operand != nil {
		operand = c.bind(e.Operand)
	}
	var args []*expr.Expr
	for _, when := range e.Whens {
		condition := c.bind(when.Condition)
		if operand != nil {
			condition = c.call(when.Condition.Position(), "=", operand, condition)
		}
		args = append(args, condition, c.bind(when.Result))
	}
	if e.Else != nil {
		args = append(args, c.bind(e.Else))
	}
	return c.call(e.Pos, "case", args...)
}

// intervalSuffixes names, after the unit, the function that serves f(x, INTERVAL n unit).
var intervalSuffixes = map[string]string{
	"date_add": "s_add", "adddate": "s_add", "date_sub": "s_sub", "subdate": "s_sub", "date_floor": "_floor", "date_ceil": "_ceil",
}

func (c *clause) function(e *sql.Call) *expr.Expr {
	switch {
	case e.Star && e.Name != "count":
		return c.fail(e.Pos, "%s does not take *", e.Name)
	case e.Over != nil:
		return c.windowCall(e)
	case aggregate.Exists(e.Name):
		return c.aggregateCall(e)
	case window.Exists(e.Name):
		return c.fail(e.Pos, "%s needs an OVER clause", e.Name)
	case e.Distinct || len(e.OrderBy) > 0:
		return c.fail(e.Pos, "%s is not an aggregate function, so it takes no DISTINCT or ORDER BY", e.Name)
	}
	if len(e.Args) == 0 && c.session != nil {
		if value := c.session.Function(e.Name); value != nil {
			return value
		}
	}
	if suffix, found := intervalSuffixes[e.Name]; found && len(e.Args) == 2 {
		if interval, ok := e.Args[1].(*sql.Interval); ok {
			return c.call(e.Pos, interval.Unit+suffix, c.bind(e.Args[0]), c.bind(interval.Value))
		}
	}
	return c.call(e.Pos, e.Name, c.bindAll(e.Args)...)
}

// count returns the value of a constant that counts rows.
func (c *clause) count(e sql.Expr) int64 {
	n := c.bind(e)
	if n.Form != expr.ConstantForm {
		c.fail(e.Position(), "%s needs a constant number of rows", c.name)
		return 0
	}
	if n.Type.Kind == column.LargeInt { // As in LIMIT 5, 18446744073709551615.
		n = c.call(e.Position(), "least", n, expr.Int(1<<62))
	}
	v, err := expr.Evaluate(c.cast(e.Position(), n, column.Of(column.BigInt)))
	if c.keep(e.Position(), nil, err); c.err != nil {
		return 0
	}
	if v.Ints[0] < 0 {
		c.fail(e.Position(), "%s cannot take a negative number of rows", c.name)
	}
	return min(v.Ints[0], 1<<61)
}

func (c *clause) sortKeys(items []sql.OrderItem, bind func(sql.Expr) *expr.Expr) (keys []SortKey) {
	for _, item := range items {
		keys = append(keys, SortKey{bind(item.Expr), column.Order{Descending: item.Descending, NullsLast: !item.NullsFirst}})
	}
	return keys
}

func (c *clause) windowCall(e *sql.Call) *expr.Expr {
	if !c.windows {
		return c.fail(e.Pos, "window function %s is not allowed in %s", e.Name, c.name)
	}
	if len(e.OrderBy) > 0 {
		return c.fail(e.Pos, "ORDER BY among the arguments of a window function is %w", sql.ErrUnsupported)
	}
	c.windows = false
	args, w := c.bindAll(e.Args), &windowing{partition: c.bindAll(e.Over.PartitionBy), order: c.sortKeys(e.Over.OrderBy, c.bind)}
	frame := window.DefaultFrame
	if f := e.Over.Frame; f != nil {
		frame = window.Frame{Rows: f.Rows, Start: c.frameBound(f.Start), End: c.frameBound(f.End)}
	}
	c.windows = true
	c.checkGrouped(e.Pos, slices.Concat(args, w.partition, sortExprs(w.order))...)
	call, err := window.Bind(c.env, e.Name, e.Distinct, args, frame)
	if c.keep(e.Pos, nil, err); c.err != nil {
		return c.keep(e.Pos, nil, nil)
	}
	// The windows of one SELECT lie on top of each other. A call can join an
	// earlier one if that sees all that it reads.
	for earlier, ok := (*c.rows).(*windowing); ok; earlier, ok = earlier.input.(*windowing) {
		if earlier.owner == c.rows && earlier.sameWindow(w) && earlier.input.outputs().covers(args...) {
			w = earlier
			break
		}
	}
	if w.input == nil {
		c.countStep(e.Pos)
		w.input, w.owner, *c.rows = *c.rows, c.rows, w
	}
	i := slices.IndexFunc(w.calls, call.Equal)
	if i < 0 {
		if i = len(w.calls); i == maxCalls {
			return c.fail(e.Pos, "a window has more than the limit of %d calls", maxCalls)
		}
		w.calls, w.results = append(w.calls, call), append(w.results, c.newColumn(call.Type, call.String()))
	}
	return w.results[i]
}

func (c *clause) frameBound(b sql.FrameBound) window.Bound {
	bound := window.Bound{Edge: window.Edge(b.Kind)}
	if b.Offset != nil {
		bound.Offset = c.count(b.Offset)
	}
	return bound
}
