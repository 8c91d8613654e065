package plan

import (
	"context"
	"iter"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/aggregate"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/window"
)

// Node is one step of a plan. Its expressions read its input's columns by position.
// Running a plan does not change it, so it may be cached and run by many at once.
type Node interface {
	// Types returns the type of each column that the node produces.
	Types() []column.Type
	// Inputs returns the nodes that it reads.
	Inputs() []Node
	describe() (title string, details []string)
}

// Relation is a table or a set of files.
type Relation interface {
	// Name is what EXPLAIN calls it.
	Name() string
	Fields() []column.Field
	// Open returns the listed fields. It may leave out rows that fail a hint, and
	// need not. The source must stay readable until the plan has run; it is then
	// closed if it has a method Close(). It may also be Stored or Counting.
	Open(ctx context.Context, columns []int, hints []column.ColumnPredicate) (column.Source, error)
}

// Stored is a Relation that can say whether going back to a block is cheap and
// gives the same rows, as in a table's snapshot.
type Stored interface {
	Stored() bool
}

// Counting is a column.Source that can tell EXPLAIN ANALYZE what it skipped.
type Counting interface {
	// Counters lists counts by name, such as ("row groups skipped", 12).
	Counters() iter.Seq2[string, int64]
}

// Scan reads the rows of a relation for which every conjunct is true.
type Scan struct {
	Relation Relation
	// Columns lists the fields to open, which is what Conjuncts read by position.
	Columns []int
	// Paths is nil, or leads for each of Columns through structs to the part that is read in its place.
	// A field may then be listed more than once.
	Paths [][]int
	// Hidden is how many of the last Columns only serve the conjuncts and are not produced.
	Hidden    int
	Conjuncts []*expr.Expr
}

// Values produces given rows. A batch of one row and no column serves a SELECT without FROM.
type Values struct{ Rows *column.Batch }

// Filter keeps the rows for which every conjunct is true.
type Filter struct {
	Input     Node
	Conjuncts []*expr.Expr
}

// Project computes one column for each expression.
type Project struct {
	Input Node
	Exprs []*expr.Expr
}

// Aggregate produces, for each group, its keys and then the result of each call.
// With no key there is always one group; with no call it is DISTINCT.
type Aggregate struct {
	Input Node
	Keys  []*expr.Expr
	Calls []*aggregate.Call
}

// SortKey is one item of an ORDER BY.
type SortKey struct {
	Expr *expr.Expr
	column.Order
}

// Sort orders its input. Directly under a Limit it runs as a top-N.
type Sort struct {
	Input Node
	Keys  []SortKey
}

// NoLimit is the Count of a Limit that only skips.
const NoLimit = -1

// Limit skips Offset rows and produces at most Count of the rest.
type Limit struct {
	Input         Node
	Offset, Count int64
}

// SingleRow produces its input's one row, a row of NULLs if there is none, and
// an error if there are more. A scalar subquery is a keyless inner Join with one on the right.
type SingleRow struct{ Input Node }

// JoinKind says which rows a join produces.
type JoinKind uint8

// The kinds of join. A cross join is an inner one without keys.
const (
	// InnerJoin to FullJoin produce the left columns and then the right ones.
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	// SemiJoin and AntiJoin produce the left rows that have a match, or have none.
	SemiJoin
	AntiJoin
	// RightSemiJoin and RightAntiJoin do the same for the right rows.
	RightSemiJoin
	RightAntiJoin
	// NotInJoin produces the left rows for which key NOT IN (right keys) is true.
	// It has one key and no residual.
	NotInJoin
	// MarkJoin produces the left columns and then key IN (right keys), a BOOLEAN that
	// may be NULL. It has one key, or none for EXISTS, and no residual.
	MarkJoin
)

// Join matches the rows of Left against a hash table of Right, which should be the smaller.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	// LeftKeys[i] must equal RightKeys[i], and NULL equals nothing. Each reads its
	// own side. The two have one type, but for the length of text.
	LeftKeys, RightKeys []*expr.Expr
	// Residual must all be true as well. They read the left columns and then the right ones.
	Residual []*expr.Expr
}

// Union produces the rows of each input in turn. The inputs have the same types.
type Union struct{ Parts []Node }

// Window produces its input's columns and then the result of each call.
type Window struct {
	Input     Node
	Partition []*expr.Expr
	Order     []SortKey
	Calls     []*window.Call
}

// TypesOf returns the type of each expression.
func TypesOf(exprs []*expr.Expr) []column.Type {
	types := make([]column.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type
	}
	return types
}

// Path returns what leads to a column within its field: nil if it is the whole.
func (n *Scan) Path(c int) []int {
	if n.Paths == nil {
		return nil
	}
	return n.Paths[c]
}

// ColumnName returns what EXPLAIN calls a column.
func (n *Scan) ColumnName(c int) string {
	f := n.Relation.Fields()[n.Columns[c]]
	name := f.Name
	for _, step := range n.Path(c) {
		f = f.Type.Fields[step]
		name += "." + f.Name
	}
	return name
}

func (n *Scan) Types() []column.Type {
	fields := n.Relation.Fields()
	types := make([]column.Type, len(n.Columns)-n.Hidden)
	for c := range types {
		types[c] = fields[n.Columns[c]].Type
		for _, step := range n.Path(c) {
			types[c] = types[c].Fields[step].Type
		}
	}
	return types
}

func (n *Aggregate) Types() []column.Type {
	types := TypesOf(n.Keys)
	for _, call := range n.Calls {
		types = append(types, call.Type)
	}
	return types
}

func (n *Join) Types() []column.Type {
	switch n.Kind {
	case SemiJoin, AntiJoin, NotInJoin:
		return n.Left.Types()
	case RightSemiJoin, RightAntiJoin:
		return n.Right.Types()
	case MarkJoin:
		return append(n.Left.Types(), column.Of(column.Boolean))
	default:
		return slices.Concat(n.Left.Types(), n.Right.Types())
	}
}

func (n *Window) Types() []column.Type {
	types := n.Input.Types()
	for _, call := range n.Calls {
		types = append(types, call.Type)
	}
	return types
}

func (n *Values) Types() []column.Type    { return n.Rows.Types() }
func (n *Filter) Types() []column.Type    { return n.Input.Types() }
func (n *Project) Types() []column.Type   { return TypesOf(n.Exprs) }
func (n *Sort) Types() []column.Type      { return n.Input.Types() }
func (n *Limit) Types() []column.Type     { return n.Input.Types() }
func (n *SingleRow) Types() []column.Type { return n.Input.Types() }
func (n *Union) Types() []column.Type     { return n.Parts[0].Types() }

func (*Scan) Inputs() []Node        { return nil }
func (*Values) Inputs() []Node      { return nil }
func (n *Filter) Inputs() []Node    { return []Node{n.Input} }
func (n *Project) Inputs() []Node   { return []Node{n.Input} }
func (n *Aggregate) Inputs() []Node { return []Node{n.Input} }
func (n *Sort) Inputs() []Node      { return []Node{n.Input} }
func (n *Limit) Inputs() []Node     { return []Node{n.Input} }
func (n *SingleRow) Inputs() []Node { return []Node{n.Input} }
func (n *Join) Inputs() []Node      { return []Node{n.Left, n.Right} }
func (n *Union) Inputs() []Node     { return n.Parts }
func (n *Window) Inputs() []Node    { return []Node{n.Input} }
