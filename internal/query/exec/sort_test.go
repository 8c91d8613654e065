package exec

import (
	"math/rand/v2"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/columntest"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/plan"
)

// randomOrder sorts by every column, so that only equal rows tie.
func randomOrder(r *rand.Rand, types []column.Type) (keys []plan.SortKey) {
	for _, e := range columnsOf(types) {
		keys = append(keys, plan.SortKey{Expr: e, Order: column.Order{Descending: r.IntN(2) == 0, NullsLast: r.IntN(2) == 0}})
	}
	return keys
}

func TestSortsAndLimitsAgreeWithTheReference(t *testing.T) {
	seeds(t, 150, func(t *testing.T, r *rand.Rand) {
		n := 1 + r.IntN(800)
		unique := generate(r, bigint, n, 0, func(row int) int64 { return int64(row * 7919 % 1009) })
		source := newTable(r, repeating(r, columntest.RandomType(r, 1), n, 1+r.IntN(100)), unique, repeating(r, columntest.RandomType(r, 2), n, 20))
		var root plan.Node = source.scan(call(">", source.column(1), expr.Int(r.Int64N(300))))
		switch r.IntN(4) {
		case 0:
			root = &plan.Project{Input: root, Exprs: []*expr.Expr{call("+", source.column(1), expr.Int(1)), source.column(0), source.column(2)}}
		case 1:
			root = &plan.Filter{Input: &plan.Union{Parts: []plan.Node{root, source.scan()}}, Conjuncts: []*expr.Expr{call("<", source.column(1), expr.Int(900))}}
		}
		if r.IntN(5) > 0 {
			root = &plan.Sort{Input: root, Keys: randomOrder(r, root.Types()[:2])}
		}
		if r.IntN(4) > 0 {
			root = &plan.Limit{Input: root, Offset: r.Int64N(2) * r.Int64N(30), Count: r.Int64N(30) - 1}
		}
		agree(t, root, limited(t, 1<<30), true)
	})
}

func TestScatteredKeysSortStably(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	const n = 5000
	keys := generate(r, bigint, n, 0, func(int) int64 { return int64(column.HashInt(r.Int64N(n))) ^ r.Int64N(3) })
	rows := values(keys, generate(r, bigint, n, 0, func(row int) int64 { return int64(row) }))
	agree(t, &plan.Sort{Input: rows, Keys: randomOrder(r, rows.Types()[:1])}, Options{}, true)
}

func TestLargeSortsAgreeInMemoryAndSpilled(t *testing.T) {
	seeds(t, 4, func(t *testing.T, r *rand.Rand) {
		const n = 60000
		source := newTable(r, numbers(r, bigint, n, []int{2, n}[r.IntN(2)]), numbers(r, text, n, []int{2, n}[r.IntN(2)]))
		root := &plan.Sort{Input: source.scan(), Keys: randomOrder(r, source.scan().Types())}
		agree(t, root, limited(t, 1<<30), true)
		agree(t, root, limited(t, 2<<20), true)
	})
}
