package plan

import (
	"slices"

	"github.com/doric-db/doric/internal/query/aggregate"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/window"
)

// operator is a step of a query whose expressions read columns by their numbers.
type operator interface {
	// outputs returns every column that it could produce.
	outputs() columnSet
	// push returns it optimised, keeping only the rows for which each conjunct is true. It is called once.
	push(conjuncts []*expr.Expr) operator
	// estimate guesses how many rows it produces.
	estimate() float64
	// lower returns a node that produces at least the needed columns.
	lower(l *lowerer, needed columnSet) lowered
}

type (
	// oneRow is the input of a SELECT without FROM.
	oneRow struct{}

	scan struct {
		relation  Relation
		parts     []part // What each of its columns is.
		first     int    // The number of the first column.
		conjuncts []*expr.Expr
		rows      float64 // The estimate, once made.
	}

	filtering struct {
		input     operator
		conjuncts []*expr.Expr
	}

	// computing adds columns to those of its input.
	computing struct {
		input          operator
		exprs, results []*expr.Expr
	}

	grouping struct {
		input            operator
		keys, keyColumns []*expr.Expr
		calls            []*aggregate.Call
		results          []*expr.Expr
	}

	windowing struct {
		input     operator
		owner     *operator // Tells the windows of one SELECT from those of a table derived within it.
		partition []*expr.Expr
		order     []SortKey
		calls     []*window.Call
		results   []*expr.Expr
	}

	sorting struct {
		input operator
		keys  []SortKey
	}

	limiting struct {
		input         operator
		offset, count int64
	}

	single struct{ input operator }

	// uniting appends parts whose expressions are all columns.
	uniting struct {
		parts   []result
		results []*expr.Expr
	}

	// joining is never of a kind that starts with Right: lowering chooses the sides.
	joining struct {
		kind        JoinKind
		left, right operator
		conditions  []*expr.Expr
		// A NotInJoin or MarkJoin has these in place of conditions.
		leftKey, rightKey, mark *expr.Expr
		rows                    float64 // The estimate, once made.
	}
)

func (oneRow) outputs() columnSet        { return nil }
func (op *filtering) outputs() columnSet { return op.input.outputs() }
func (op *computing) outputs() columnSet { return op.input.outputs().with(op.results...) }
func (op *grouping) outputs() columnSet {
	return columnSet(expr.Columns(op.results...)).with(op.keyColumns...)
}
func (op *windowing) outputs() columnSet { return op.input.outputs().with(op.results...) }
func (op *sorting) outputs() columnSet   { return op.input.outputs() }
func (op *limiting) outputs() columnSet  { return op.input.outputs() }
func (op *single) outputs() columnSet    { return op.input.outputs() }
func (op *uniting) outputs() columnSet   { return expr.Columns(op.results...) }

func (op *scan) outputs() columnSet {
	all := make(columnSet, len(op.parts))
	for i := range all {
		all[i] = op.first + i
	}
	return all
}

func (op *joining) outputs() columnSet {
	switch op.kind {
	case InnerJoin, LeftJoin, FullJoin:
		return op.left.outputs().union(op.right.outputs())
	case MarkJoin:
		return op.left.outputs().with(op.mark)
	default:
		return op.left.outputs()
	}
}

func (op *windowing) sameWindow(other *windowing) bool {
	return slices.EqualFunc(op.partition, other.partition, (*expr.Expr).Equal) &&
		slices.EqualFunc(op.order, other.order, func(a, b SortKey) bool { return a.Order == b.Order && a.Expr.Equal(b.Expr) })
}

func filtered(input operator, conjuncts []*expr.Expr) operator {
	if len(conjuncts) == 0 {
		return input
	}
	return &filtering{input, conjuncts}
}

// columnSet is column numbers, ascending and distinct. It is never changed in place.
type columnSet []int

func (s columnSet) has(number int) bool {
	_, found := slices.BinarySearch(s, number)
	return found
}

// covers reports whether the expressions read no other column.
func (s columnSet) covers(exprs ...*expr.Expr) bool {
	return !slices.ContainsFunc(exprs, func(e *expr.Expr) bool {
		return e.Any(func(part *expr.Expr) bool { return part.Form == expr.ColumnForm && !s.has(part.Column) })
	})
}

// canTest reports whether a conjunct may be moved to where these are the columns.
func (s columnSet) canTest(conjunct *expr.Expr) bool {
	return s.covers(conjunct) && !conjunct.Volatile()
}

// with adds the columns that the expressions read.
func (s columnSet) with(exprs ...*expr.Expr) columnSet { return s.union(expr.Columns(exprs...)) }

func (s columnSet) union(other columnSet) columnSet {
	all := slices.Concat(s, other)
	slices.Sort(all)
	return slices.Compact(all)
}

func (s columnSet) intersect(other columnSet) columnSet {
	return slices.DeleteFunc(slices.Clone(s), func(number int) bool { return !other.has(number) })
}

// substitute replaces each of the columns in e by the corresponding value.
func substitute(e *expr.Expr, columns, values []*expr.Expr) *expr.Expr {
	return e.Replace(func(part *expr.Expr) *expr.Expr {
		if part.Form != expr.ColumnForm {
			return nil
		}
		if i := slices.IndexFunc(columns, func(c *expr.Expr) bool { return c.Column == part.Column }); i >= 0 {
			return values[i]
		}
		return part
	})
}

// partition returns the items for which test holds, and the others.
func partition[T any](items []T, test func(T) bool) (yes, no []T) {
	for _, item := range items {
		if test(item) {
			yes = append(yes, item)
		} else {
			no = append(no, item)
		}
	}
	return yes, no
}

func sortExprs(keys []SortKey) []*expr.Expr {
	exprs := make([]*expr.Expr, len(keys))
	for i, key := range keys {
		exprs[i] = key.Expr
	}
	return exprs
}

func mapped(exprs []*expr.Expr, change func(*expr.Expr) *expr.Expr) []*expr.Expr {
	changed := make([]*expr.Expr, len(exprs))
	for i, e := range exprs {
		changed[i] = change(e)
	}
	return changed
}
