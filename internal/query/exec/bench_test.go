package exec

import (
	"math/rand/v2"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/aggregate"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/plan"
)

// BenchmarkOperators runs each operator over decoded rows, so that it times no storage.
func BenchmarkOperators(b *testing.B) {
	const n = 1 << 20
	r := rand.New(rand.NewPCG(1, 1))
	scattered := func(distinct int64) *column.Vector {
		return generate(r, bigint, n, 0, func(int) int64 { return int64(column.HashInt(r.Int64N(distinct))) })
	}
	rows := values(generate(r, bigint, n, 0, func(int) int64 { return r.Int64N(50) }), scattered(1000), scattered(200000), scattered(n))
	columns := columnsOf(rows.Types())
	groupBy := func(keys ...*expr.Expr) plan.Node {
		return &plan.Aggregate{Input: rows, Keys: keys, Calls: []*aggregate.Call{fold("sum", false, columns[0])}}
	}
	sort := &plan.Sort{Input: rows, Keys: []plan.SortKey{{Expr: columns[3]}}}
	for name, root := range map[string]plan.Node{
		"dense groups": groupBy(columns[0]), "few groups": groupBy(columns[1]), "some groups": groupBy(columns[2]),
		"many groups": groupBy(columns[3]), "long keys": groupBy(columns[1], columns[2]),
		"sort": sort, "top-N": &plan.Limit{Input: sort, Count: 10},
		"join": &plan.Join{Left: rows, Right: rows, LeftKeys: columns[3:], RightKeys: columns[3:]},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := Run(b.Context(), root, Options{}, func(*column.Batch) error { return nil }); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/row")
		})
	}
}
