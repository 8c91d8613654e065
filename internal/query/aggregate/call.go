// Package aggregate defines the aggregate functions.
//
// Each function is a few folds (a sum, a count of NULLs, a least value) and a
// last step that combines their states. A fold's state is columns with a row for
// each group, and merging states gives what folding all their rows would have:
// so work may be split between cores, spilled, or shared by window frames.
package aggregate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/expr"
)

// Call is a call of an aggregate function. It is never changed once built.
type Call struct {
	Name     string
	Type     column.Type
	Distinct bool
	// Args ends with the expressions of the call's ORDER BY, one for each of Orders.
	Args   []*expr.Expr
	Orders []column.Order

	options []*expr.Expr // Constant arguments: a separator, a fraction, a limit.
}

var aliases = map[string]string{
	"any": "any_value", "variance": "var_pop", "variance_pop": "var_pop", "variance_samp": "var_samp",
	"std": "stddev_pop", "stddev": "stddev_pop", "group_array": "collect_list", "group_uniq_array": "collect_set",
	"ndv": "approx_count_distinct", "percentile_cont": "percentile", "bool_and": "min", "bool_or": "max",
	"group_bit_and": "bit_and", "group_bit_or": "bit_or", "group_bit_xor": "bit_xor",
}

// signature gives the least and most arguments of a function, and types a call of it.
type signature struct {
	least, most int
	bind        func(*expr.Env, *Call) error
}

var functions = map[string]signature{
	"count":                 {0, column.MaxColumns, bindCount},
	"count_if":              {1, 1, bindCountIf},
	"sum":                   {1, 1, bindSum},
	"avg":                   {1, 1, bindSum},
	"min":                   {1, 1, bindPick},
	"max":                   {1, 1, bindPick},
	"any_value":             {1, 1, bindPick},
	"min_by":                {2, 2, bindPick},
	"max_by":                {2, 2, bindPick},
	"bit_and":               {1, 1, bindBits},
	"bit_or":                {1, 1, bindBits},
	"bit_xor":               {1, 1, bindBits},
	"var_pop":               {1, 1, bindStatistic},
	"var_samp":              {1, 1, bindStatistic},
	"stddev_pop":            {1, 1, bindStatistic},
	"stddev_samp":           {1, 1, bindStatistic},
	"median":                {1, 1, bindStatistic},
	"percentile":            {2, 2, bindPercentile},
	"percentile_approx":     {2, 3, bindPercentile},
	"approx_count_distinct": {1, 1, bindCount},
	"group_concat":          {1, 2, bindConcat},
	"array_agg":             {1, 1, bindList},
	"collect_list":          {1, 2, bindList},
	"collect_set":           {1, 2, bindList},
	"count_by_enum":         {1, column.MaxColumns, bindEnum},
}

var (
	bigint = column.Of(column.BigInt)
	double = column.Of(column.Double)
	text   = column.Of(column.String)
)

func canonical(name string) string {
	name = strings.ToLower(name)
	if alias, found := aliases[name]; found {
		return alias
	}
	return name
}

// Exists reports whether an aggregate function has the name, in any letter case.
func Exists(name string) bool {
	_, found := functions[canonical(name)]
	return found
}

// Bind types a call and casts its arguments. COUNT(*) has no argument, and
// GROUP_CONCAT's SEPARATOR is its second. If the call has an ORDER BY, args ends
// with its expressions, one for each of orders.
func Bind(env *expr.Env, name string, distinct bool, args []*expr.Expr, orders []column.Order) (*Call, error) {
	name = canonical(name)
	f, found := functions[name]
	n := len(args) - len(orders)
	switch {
	case !found:
		return nil, fmt.Errorf("unknown aggregate function %s", name)
	case n < f.least || n > f.most || n == 0 && distinct || name == "count" && n > 1 && !distinct:
		return nil, fmt.Errorf("%s does not take %d arguments", name, n)
	}
	c := &Call{Name: name, Distinct: distinct, Args: slices.Clone(args[:n]), Orders: orders}
	if err := f.bind(env, c); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for _, key := range args[n:] {
		if c.Distinct && !key.Equal(args[0]) {
			return nil, fmt.Errorf("%s with DISTINCT can be ordered only by its argument", name)
		}
		c.Args = append(c.Args, key)
	}
	return c, nil
}

// WithArgs returns the call with each of Args replaced by what change returns, of the same type.
func (c *Call) WithArgs(change func(*expr.Expr) *expr.Expr) *Call {
	changed := *c
	changed.Args = make([]*expr.Expr, len(c.Args))
	for i, arg := range c.Args {
		changed.Args[i] = change(arg)
	}
	return &changed
}

// Equal reports whether c and o compute the same.
func (c *Call) Equal(o *Call) bool {
	return c.Name == o.Name && c.Distinct == o.Distinct && slices.Equal(c.Orders, o.Orders) &&
		sameExprs(c.Args, o.Args) && sameExprs(c.options, o.options)
}

func sameExprs(a, b []*expr.Expr) bool { return slices.EqualFunc(a, b, (*expr.Expr).Equal) }

func (c *Call) String() string {
	n := len(c.Args) - len(c.Orders)
	var args, keys []string
	for _, arg := range slices.Concat(c.Args[:n], c.options) {
		args = append(args, arg.String())
	}
	for i, order := range c.Orders {
		if keys = append(keys, c.Args[n+i].String()); order.Descending {
			keys[i] += " DESC"
		}
	}
	inside := strings.Join(args, ", ")
	switch {
	case n == 0:
		inside = "*"
	case c.Distinct:
		inside = "DISTINCT " + inside
	}
	if keys != nil {
		inside += " ORDER BY " + strings.Join(keys, ", ")
	}
	return c.Name + "(" + inside + ")"
}

// KeepsValues reports whether the call's state grows with the number of rows.
func (c *Call) KeepsValues() bool {
	return Compile([]*Call{c}).Lanes[0].Grows()
}
