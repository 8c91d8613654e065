// Package window defines the window functions and computes them over sorted partitions.
//
// A row's result depends only on the rows of its own partition, and no frame
// makes the work grow faster than n log n, unless the results themselves do.
package window

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/aggregate"
	"github.com/doric-db/doric/internal/query/expr"
)

// Edge says where one end of a frame lies.
type Edge uint8

// The edges, in order.
const (
	UnboundedPreceding Edge = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// Bound is one end of a frame. Offset counts rows, for Preceding and Following.
type Bound struct {
	Edge   Edge
	Offset int64
}

// Frame is the rows of its partition that a row's result is computed from.
type Frame struct {
	// Rows is true for ROWS. Under RANGE, CurrentRow takes in the row's peers.
	Rows       bool
	Start, End Bound
}

// DefaultFrame is the frame of a call that names none.
var DefaultFrame = Frame{End: Bound{Edge: CurrentRow}}

// Call is a call of a window function. It is never changed once built.
type Call struct {
	Name  string
	Type  column.Type
	Args  []*expr.Expr
	Frame Frame

	offset      int64 // The constant of LAG, LEAD, NTILE or NTH_VALUE.
	ignoreNulls bool
	aggregate   *aggregate.Call
}

// arities gives the least and most arguments of each function.
var arities = map[string][2]int{
	"row_number": {0, 0}, "rank": {0, 0}, "dense_rank": {0, 0}, "percent_rank": {0, 0}, "cume_dist": {0, 0},
	"ntile": {1, 1}, "lag": {1, 3}, "lead": {1, 3}, "first_value": {1, 2}, "last_value": {1, 2}, "nth_value": {2, 2},
}

// Exists reports whether the name, in any letter case, is that of a function that needs OVER.
func Exists(name string) bool {
	_, found := arities[strings.ToLower(name)]
	return found
}

// Bind types a call of a window function, or of an aggregate function over a window.
func Bind(env *expr.Env, name string, distinct bool, args []*expr.Expr, frame Frame) (*Call, error) {
	c := &Call{Name: strings.ToLower(name), Args: slices.Clone(args), Frame: frame, offset: 1}
	if err := frame.check(); err != nil {
		return nil, err
	}
	arity, found := arities[c.Name]
	switch {
	case distinct || c.Name == "count_by_enum":
		return nil, fmt.Errorf("%s over a window is not supported on distinct values", c.Name)
	case aggregate.Exists(name):
		call, err := aggregate.Bind(env, name, false, args, nil)
		if err != nil {
			return nil, err
		}
		if call.Distinct {
			return nil, fmt.Errorf("%s over a window is not supported", c.Name)
		}
		c.Type, c.Args, c.aggregate = call.Type, call.Args, call
		return c, nil
	case !found:
		return nil, fmt.Errorf("unknown window function %s", c.Name)
	case len(args) < arity[0] || len(args) > arity[1]:
		return nil, fmt.Errorf("%s does not take %d arguments", c.Name, len(args))
	}
	if err := c.bind(env); err != nil {
		return nil, fmt.Errorf("%s: %w", c.Name, err)
	}
	return c, nil
}

func (c *Call) bind(env *expr.Env) (err error) {
	c.Type = column.Of(column.BigInt)
	switch c.Name {
	case "percent_rank", "cume_dist":
		c.Type = column.Of(column.Double)
	case "ntile":
		c.offset, err = c.takeConstant(0, 1)
	case "nth_value":
		c.Type = c.Args[0].Type
		c.offset, err = c.takeConstant(1, 1)
	case "first_value", "last_value":
		if c.Type = c.Args[0].Type; len(c.Args) > 1 {
			ignore, err := c.takeConstant(1, 0)
			c.ignoreNulls = ignore != 0
			return err
		}
	case "lag", "lead":
		if c.Type = c.Args[0].Type; len(c.Args) > 1 {
			c.offset, err = c.takeConstant(1, 0)
		}
		if err == nil && len(c.Args) > 1 {
			return c.unifyDefault(env)
		}
	}
	return err
}

// unifyDefault casts the value and the default of LAG or LEAD to the type that holds both.
func (c *Call) unifyDefault(env *expr.Env) error {
	either, err := env.Call("coalesce", c.Args[0], c.Args[1])
	if err != nil {
		return err
	}
	c.Type = either.Type
	for i, arg := range c.Args {
		if c.Args[i], err = env.Cast(arg, c.Type); err != nil {
			return err
		}
	}
	return nil
}

// takeConstant removes an argument that must be an integer constant, and returns its value.
func (c *Call) takeConstant(position int, least int64) (int64, error) {
	arg := c.Args[position]
	if arg.Form != expr.ConstantForm || arg.Type.Kind > column.BigInt || arg.IsNull() || arg.Value.Ints[0] < least {
		return 0, fmt.Errorf("argument %d must be an integer constant of at least %d", position+1, least)
	}
	c.Args = slices.Delete(c.Args, position, position+1)
	return arg.Value.Ints[0], nil
}

func (f Frame) check() error {
	switch hasOffset := func(b Bound) bool { return b.Edge == Preceding || b.Edge == Following }; {
	case f.Start.Edge == UnboundedFollowing || f.End.Edge == UnboundedPreceding || f.Start.Edge > f.End.Edge:
		return errors.New("a window frame cannot end before it starts")
	case f.Start.Offset < 0 || f.End.Offset < 0:
		return errors.New("a window frame's offset cannot be negative")
	case !f.Rows && (hasOffset(f.Start) || hasOffset(f.End)):
		return errors.New("a RANGE frame with an offset is not supported; use ROWS")
	}
	return nil
}

// WithArgs returns the call with each of Args replaced by what change returns, of the same type.
func (c *Call) WithArgs(change func(*expr.Expr) *expr.Expr) *Call {
	changed := *c
	changed.Args = make([]*expr.Expr, len(c.Args))
	for i, arg := range c.Args {
		changed.Args[i] = change(arg)
	}
	if c.aggregate != nil {
		call := *c.aggregate
		call.Args, changed.aggregate = changed.Args, &call
	}
	return &changed
}

// Equal reports whether c and o compute the same over one window.
func (c *Call) Equal(o *Call) bool {
	return c.Name == o.Name && c.Frame == o.Frame && c.offset == o.offset && c.ignoreNulls == o.ignoreNulls &&
		slices.EqualFunc(c.Args, o.Args, (*expr.Expr).Equal) && (c.aggregate == nil || c.aggregate.Equal(o.aggregate))
}

func (c *Call) String() string {
	var args []string
	for _, arg := range c.Args {
		args = append(args, arg.String())
	}
	if c.offset != 1 || c.Name == "ntile" || c.Name == "nth_value" {
		args = slices.Insert(args, min(1, len(args)), fmt.Sprint(c.offset))
	}
	text := c.Name + "(" + strings.Join(args, ", ") + ")"
	if c.aggregate != nil {
		text = c.aggregate.String()
	}
	switch {
	case c.Frame == DefaultFrame:
		return text
	case c.Frame.Rows:
		return fmt.Sprintf("%s ROWS BETWEEN %s AND %s", text, c.Frame.Start, c.Frame.End)
	default:
		return fmt.Sprintf("%s RANGE BETWEEN %s AND %s", text, c.Frame.Start, c.Frame.End)
	}
}

func (b Bound) String() string {
	switch b.Edge {
	case UnboundedPreceding:
		return "UNBOUNDED PRECEDING"
	case Preceding:
		return fmt.Sprint(b.Offset, " PRECEDING")
	case Following:
		return fmt.Sprint(b.Offset, " FOLLOWING")
	case UnboundedFollowing:
		return "UNBOUNDED FOLLOWING"
	default:
		return "CURRENT ROW"
	}
}
