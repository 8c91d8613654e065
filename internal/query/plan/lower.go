package plan

import (
	"fmt"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/sql"
)

// lowerer turns operators into nodes. It keeps its first error.
type lowerer struct {
	*binder
	positions []int // Scratch: for each column number, its position in the layout last read.
	err       error
}

// lowered is a node and the number of each column that it produces.
type lowered struct {
	node   Node
	layout []int
}

// reader returns what rewrites an expression to read a layout by position. It lasts until the next call.
func (l *lowerer) reader(layout []int) func(*expr.Expr) *expr.Expr {
	for position, number := range layout {
		l.positions[number] = position
	}
	return func(e *expr.Expr) *expr.Expr {
		return e.Remap(func(number int) int { return l.position(layout, number) })
	}
}

func (l *lowerer) position(layout []int, number int) int {
	position := l.positions[number]
	if (position >= len(layout) || layout[position] != number) && l.err == nil {
		l.err = fmt.Errorf("a subquery that refers to the outer query in this way is %w", sql.ErrUnsupported)
	}
	return position
}

func (l *lowerer) readAll(layout []int, exprs []*expr.Expr) []*expr.Expr {
	return mapped(exprs, l.reader(layout))
}

func (l *lowerer) readKeys(layout []int, keys []SortKey) []SortKey {
	keys = slices.Clone(keys)
	for i, e := range l.readAll(layout, sortExprs(keys)) {
		keys[i].Expr = e
	}
	return keys
}

// project returns a node that produces exactly the expressions.
func (l *lowerer) project(rows operator, exprs []*expr.Expr) Node {
	exprs = mapped(exprs, l.partReader(rows))
	in := rows.lower(l, expr.Columns(exprs...))
	if slices.EqualFunc(exprs, in.layout, func(e *expr.Expr, number int) bool { return e.Form == expr.ColumnForm && e.Column == number }) {
		return in.node
	}
	return &Project{Input: in.node, Exprs: l.readAll(in.layout, exprs)}
}

// trimmed lowers rows to produce nothing but the needed columns, for a node that holds or copies its input.
func (l *lowerer) trimmed(rows operator, needed columnSet) lowered {
	in := rows.lower(l, needed)
	if !slices.ContainsFunc(in.layout, func(number int) bool { return !needed.has(number) }) {
		return in
	}
	kept, layout := l.passed(in, needed)
	return lowered{&Project{Input: in.node, Exprs: kept}, layout}
}

// passed returns the expressions that pass on the needed columns of an input, and their numbers.
func (l *lowerer) passed(in lowered, needed columnSet) (exprs []*expr.Expr, layout []int) {
	for position, number := range in.layout {
		if needed.has(number) {
			c := l.columns[number]
			exprs, layout = append(exprs, expr.Column(position, c.Type, c.Name)), append(layout, number)
		}
	}
	return exprs, layout
}

func (oneRow) lower(*lowerer, columnSet) lowered {
	return lowered{node: &Values{Rows: &column.Batch{Rows: 1}}}
}

func (op *scan) lower(l *lowerer, needed columnSet) lowered {
	own := func(number int) bool { return number >= op.first && number < op.first+len(op.parts) }
	layout := slices.DeleteFunc(slices.Clone(needed), func(number int) bool { return !own(number) })
	produced, conjuncts := len(layout), mapped(op.conjuncts, l.partReader(op))
	for _, number := range expr.Columns(conjuncts...) {
		if own(number) && !needed.has(number) {
			layout = append(layout, number)
		}
	}
	node := &Scan{Relation: op.relation, Columns: make([]int, len(layout)), Hidden: len(layout) - produced, Conjuncts: l.readAll(layout, conjuncts)}
	for i, number := range layout {
		part := op.parts[number-op.first]
		if node.Columns[i] = part.field; part.path != nil {
			node.Paths = append(node.Paths, make([][]int, len(layout)-len(node.Paths))...)
			node.Paths[i] = part.path
		}
	}
	if slices.ContainsFunc(op.conjuncts, func(e *expr.Expr) bool { return e.Form == expr.ConstantForm && !e.IsTrue() }) {
		return lowered{&Values{Rows: column.NewBatch(node.Types())}, layout[:produced]}
	}
	return lowered{node, layout[:produced:produced]}
}

func (op *filtering) lower(l *lowerer, needed columnSet) lowered {
	in := op.input.lower(l, needed.with(op.conjuncts...))
	return lowered{&Filter{Input: in.node, Conjuncts: l.readAll(in.layout, op.conjuncts)}, in.layout}
}

// neededOf returns the definitions whose results are needed, and the numbers of those results.
func neededOf[T any](definitions []T, results []*expr.Expr, needed columnSet) (kept []T, layout []int) {
	for i, result := range results {
		if needed.has(result.Column) {
			kept, layout = append(kept, definitions[i]), append(layout, result.Column)
		}
	}
	return kept, layout
}

func (op *computing) lower(l *lowerer, needed columnSet) lowered {
	exprs, added := neededOf(op.exprs, op.results, needed)
	exprs = mapped(exprs, l.partReader(op.input))
	in := op.input.lower(l, needed.with(exprs...))
	if len(exprs) == 0 {
		return in
	}
	kept, layout := l.passed(in, needed)
	return lowered{&Project{Input: in.node, Exprs: append(kept, l.readAll(in.layout, exprs)...)}, append(layout, added...)}
}

func (op *grouping) lower(l *lowerer, needed columnSet) lowered {
	calls, results := neededOf(op.calls, op.results, needed)
	if len(calls)+len(op.keys) == 0 {
		return oneRow{}.lower(l, nil)
	}
	withParts := l.partReader(op.input)
	keys := mapped(op.keys, withParts)
	read := slices.Clone(keys)
	for i, call := range calls {
		calls[i] = call.WithArgs(withParts)
		read = append(read, calls[i].Args...)
	}
	in := op.input.lower(l, expr.Columns(read...))
	node := &Aggregate{Input: in.node, Keys: l.readAll(in.layout, keys)}
	for _, call := range calls {
		node.Calls = append(node.Calls, call.WithArgs(l.reader(in.layout)))
	}
	var layout []int
	for _, key := range op.keyColumns {
		layout = append(layout, key.Column)
	}
	return lowered{node, append(layout, results...)}
}

func (op *windowing) lower(l *lowerer, needed columnSet) lowered {
	calls, results := neededOf(op.calls, op.results, needed)
	if len(calls) == 0 {
		return op.input.lower(l, needed)
	}
	read := slices.Concat(op.partition, sortExprs(op.order))
	for _, call := range calls {
		read = append(read, call.Args...)
	}
	in := l.trimmed(op.input, needed.with(read...))
	node := &Window{Input: in.node, Partition: l.readAll(in.layout, op.partition), Order: l.readKeys(in.layout, op.order)}
	for _, call := range calls {
		node.Calls = append(node.Calls, call.WithArgs(l.reader(in.layout)))
	}
	return lowered{node, slices.Concat(in.layout, results)}
}

func (op *sorting) lower(l *lowerer, needed columnSet) lowered {
	in := l.trimmed(op.input, needed.with(sortExprs(op.keys)...))
	return lowered{&Sort{Input: in.node, Keys: l.readKeys(in.layout, op.keys)}, in.layout}
}

func (op *limiting) lower(l *lowerer, needed columnSet) lowered {
	in := op.input.lower(l, needed)
	return lowered{&Limit{Input: in.node, Offset: op.offset, Count: op.count}, in.layout}
}

func (op *single) lower(l *lowerer, needed columnSet) lowered {
	in := l.trimmed(op.input, needed)
	return lowered{&SingleRow{Input: in.node}, in.layout}
}

func (op *uniting) lower(l *lowerer, needed columnSet) lowered {
	node := &Union{}
	var layout []int
	for _, part := range op.parts {
		var exprs []*expr.Expr
		exprs, layout = neededOf(part.exprs, op.results, needed)
		node.Parts = append(node.Parts, l.project(part.rows, exprs))
	}
	return lowered{node, layout}
}

// flipped gives the kind of join that does the same with its sides exchanged.
var flipped = map[JoinKind]JoinKind{
	InnerJoin: InnerJoin, LeftJoin: RightJoin, FullJoin: FullJoin, SemiJoin: RightSemiJoin, AntiJoin: RightAntiJoin,
}

func (op *joining) lower(l *lowerer, needed columnSet) lowered {
	node, probe, build := &Join{Kind: op.kind}, op.left, op.right
	if kind, ok := flipped[op.kind]; ok && probe.estimate() < build.estimate() {
		node.Kind, probe, build = kind, build, probe
	}
	probeColumns, buildColumns := probe.outputs(), build.outputs()
	var probeKeys, buildKeys, residual []*expr.Expr
	if op.leftKey != nil {
		probeKeys, buildKeys = []*expr.Expr{op.leftKey}, []*expr.Expr{op.rightKey}
	}
	for _, condition := range op.conditions {
		probeKey, buildKey, ok := joinKeys(condition, probeColumns, buildColumns)
		switch {
		case ok && condition.IsCall("="):
			probeKeys, buildKeys = append(probeKeys, plainText(probeKey)), append(buildKeys, plainText(buildKey))
		case ok && !probeKey.Type.Kind.IsNested():
			probeKeys, buildKeys = append(probeKeys, l.nullSafeKeys(probeKey)...), append(buildKeys, l.nullSafeKeys(buildKey)...)
		default:
			residual = append(residual, condition)
		}
	}
	needed = needed.with(slices.Concat(probeKeys, buildKeys, residual)...)
	left, right := l.trimmed(probe, needed.intersect(probeColumns)), l.trimmed(build, needed.intersect(buildColumns))
	both := slices.Concat(left.layout, right.layout)
	node.Left, node.Right = left.node, right.node
	node.LeftKeys, node.RightKeys, node.Residual = l.readAll(left.layout, probeKeys), l.readAll(right.layout, buildKeys), l.readAll(both, residual)
	switch node.Kind {
	case SemiJoin, AntiJoin, NotInJoin:
		return lowered{node, left.layout}
	case RightSemiJoin, RightAntiJoin:
		return lowered{node, right.layout}
	case MarkJoin:
		return lowered{node, append(slices.Clip(left.layout), op.mark.Column)}
	default:
		return lowered{node, both}
	}
}

// plainText drops a cast that only makes text longer, which would hide a column from runtime filters.
func plainText(key *expr.Expr) *expr.Expr {
	if key.Type.Kind.IsText() && key.Uncast().Type.Kind.IsText() {
		return key.Uncast()
	}
	return key
}

// nullSafeKeys returns keys that are never NULL, and are equal where key <=> key is true.
func (l *lowerer) nullSafeKeys(key *expr.Expr) []*expr.Expr {
	if key.Type.Kind == column.Null {
		return nil
	}
	orZero, err := l.env.Call("coalesce", key, expr.Literal(key.Type, column.Value{}))
	if err != nil {
		l.err = err
		return nil
	}
	return []*expr.Expr{orZero, expr.IsNull(key)}
}
