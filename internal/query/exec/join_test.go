package exec

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/columntest"
	"github.com/doric-db/doric/internal/query/aggregate"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/plan"
)

func beside(left, right *column.Batch) *column.Batch {
	return &column.Batch{Rows: left.Rows, Columns: slices.Concat(left.Columns, right.Columns)}
}

func nullsLike(b *column.Batch, n int) *column.Batch {
	nulls := column.NewBatch(b.Types())
	setNulls(nulls.Columns, n)
	nulls.Rows = n
	return nulls
}

func referenceJoin(n *plan.Join, left, right *column.Batch) *column.Batch {
	leftKeys, rightKeys := evaluate(left, n.LeftKeys...), evaluate(right, n.RightKeys...)
	var lefts, rights []uint32
	unknown := make([]bool, left.Rows)
	for i := range left.Rows {
		for j := range right.Rows {
			if slices.ContainsFunc(leftKeys, func(v *column.Vector) bool { return v.IsNull(i) }) ||
				slices.ContainsFunc(rightKeys, func(v *column.Vector) bool { return v.IsNull(j) }) {
				unknown[i] = true
			} else if column.CompareRows(leftKeys, i, rightKeys, j) == 0 {
				lefts, rights = append(lefts, uint32(i)), append(rights, uint32(j))
			}
		}
	}
	pairs := beside(pick(left, lefts), pick(right, rights))
	passed, leftHit, rightHit := where(pairs, n.Residual), make([]bool, left.Rows), make([]bool, right.Rows)
	for _, pair := range passed {
		leftHit[lefts[pair]], rightHit[rights[pair]] = true, true
	}
	only := func(side *column.Batch, hits []bool, want bool) *column.Batch {
		return pick(side, slices.DeleteFunc(where(side, nil), func(row uint32) bool {
			return hits[row] != want || n.Kind == plan.NotInJoin && unknown[row]
		}))
	}
	switch n.Kind {
	case plan.SemiJoin, plan.AntiJoin, plan.NotInJoin:
		return only(left, leftHit, n.Kind == plan.SemiJoin)
	case plan.RightSemiJoin, plan.RightAntiJoin:
		return only(right, rightHit, n.Kind == plan.RightSemiJoin)
	case plan.MarkJoin:
		marks := column.NewVector(column.Of(column.Boolean))
		for i, hit := range leftHit {
			if marks.AppendInt(1); !hit {
				marks.Truncate(i)
				marks.AppendValue(column.Value{Null: unknown[i]})
			}
		}
		return beside(left, values(marks).Rows)
	}
	out := pick(pairs, passed)
	if alone := only(left, leftHit, false); n.Kind == plan.LeftJoin || n.Kind == plan.FullJoin {
		out.AppendRange(beside(alone, nullsLike(right, alone.Rows)), 0, alone.Rows)
	}
	if alone := only(right, rightHit, false); n.Kind == plan.RightJoin || n.Kind == plan.FullJoin {
		out.AppendRange(beside(nullsLike(left, alone.Rows), alone), 0, alone.Rows)
	}
	return out
}

func randomJoin(r *rand.Rand) *plan.Join {
	sizes := [2]int{1 + r.IntN(250), 1 + r.IntN([]int{2, 30, 150}[r.IntN(3)])}
	n, total := &plan.Join{Kind: plan.JoinKind(r.IntN(int(plan.MarkJoin) + 1))}, sizes[0]+sizes[1]
	keys := r.IntN(3)
	if n.Kind >= plan.NotInJoin {
		keys = 1
	}
	both := &column.Batch{Rows: total, Columns: []*column.Vector{numbers(r, bigint, total, 9), numbers(r, text, total, 9)}}
	for range keys {
		distinct := 1 + r.IntN(3*total)/keys/keys/keys
		if r.IntN(2) == 0 {
			both.Columns = append(both.Columns, numbers(r, bigint, total, distinct))
		} else {
			both.Columns = append(both.Columns, repeating(r, columntest.RandomType(r, 1), total, distinct))
		}
	}
	left, right := newTable(r, both.Slice(0, sizes[0]).Columns...), newTable(r, both.Slice(sizes[0], total).Columns...)
	n.Left, n.Right = left.scan(), right.scan()
	n.LeftKeys, n.RightKeys = columnsOf(both.Types())[2:], columnsOf(both.Types())[2:]
	if n.Kind < plan.NotInJoin && r.IntN(2) == 0 {
		n.Residual = []*expr.Expr{call("<", left.column(0), expr.Column(len(both.Columns), bigint, "r0"))}
	}
	return n
}

func TestJoinsAgreeWithTheReference(t *testing.T) {
	seeds(t, 300, func(t *testing.T, r *rand.Rand) {
		var root plan.Node = randomJoin(r)
		columns := columnsOf(root.Types())
		chosen := columns[r.IntN(len(columns))]
		switch r.IntN(4) {
		case 0:
			root = &plan.Project{Input: root, Exprs: []*expr.Expr{chosen}}
		case 1: // A top-N's threshold passes down through the join.
			root = &plan.Sort{Input: &plan.Project{Input: root, Exprs: []*expr.Expr{chosen}}, Keys: randomOrder(r, []column.Type{chosen.Type})}
			root = &plan.Limit{Input: root, Count: 3}
		case 2: // So do the keys of another join.
			few := &plan.Limit{Input: values(reference(root).Columns[chosen.Column]), Count: 2}
			root = &plan.Join{Kind: plan.SemiJoin, Left: root, Right: few, LeftKeys: []*expr.Expr{chosen}, RightKeys: columnsOf(few.Types())}
		}
		agree(t, root, limited(t, 1<<30), false)
	})
}

func TestScalarSubqueries(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	source := newTable(r, numbers(r, bigint, 300, 100))
	above := func(subquery plan.Node) plan.Node {
		residual := call(">", source.column(0), expr.Column(1, bigint, "it"))
		return &plan.Join{Left: source.scan(), Right: &plan.SingleRow{Input: subquery}, Residual: []*expr.Expr{residual}}
	}
	agree(t, above(&plan.Aggregate{Input: source.scan(), Calls: []*aggregate.Call{fold("min", false, source.column(0))}}), Options{}, false)
	if _, err := collect(t, above(source.scan()), Options{}); !errors.Is(err, ErrManyRows) {
		t.Errorf("many rows gave %v", err)
	}
	if got := lines(must(collect(t, &plan.SingleRow{Input: source.scan(expr.Bool(false))}, Options{}))); !slices.Equal(got, []string{"NULL|"}) {
		t.Errorf("no row gave %q", got)
	}
}
