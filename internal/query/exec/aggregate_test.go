package exec

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/columntest"
	"github.com/doric-db/doric/internal/query/aggregate"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/plan"
)

// measures returns the columns that randomCalls reads, which come first in its table.
func measures(r *rand.Rand, n int) []*column.Vector {
	return []*column.Vector{
		generate(r, bigint, n, 0, func(row int) int64 { return int64(row) * 7919 % 1000003 }),
		numbers(r, bigint, n, 50), numbers(r, double, n, 50), numbers(r, column.DecimalOf(18, 2), n, 50),
		numbers(r, column.DecimalOf(30, 6), n, 50), numbers(r, text, n, 50), repeating(r, columntest.RandomType(r, 1), n, 30),
	}
}

func randomCalls(r *rand.Rand, t *table, n int) (calls []*aggregate.Call) {
	one := func(names string) string { return strings.Fields(names)[r.IntN(len(strings.Fields(names)))] }
	for range n {
		anything, distinct := t.column(1+r.IntN(6)), r.IntN(4) == 0
		switch r.IntN(9) {
		case 0:
			calls = append(calls, fold("count", false))
		case 1:
			calls = append(calls, fold("count", distinct, anything), fold("count", true, anything, t.column(1)))
		case 2, 3:
			calls = append(calls, fold(one("sum avg"), distinct, t.column(1+r.IntN(4))))
		case 4:
			calls = append(calls, fold(one("min max"), distinct, anything))
		case 5:
			calls = append(calls, fold(one("min_by max_by"), false, anything, t.column(0)))
		case 6:
			calls = append(calls, fold(one("bit_and bit_or bit_xor median"), distinct, t.column(1)))
		case 7:
			calls = append(calls, fold(one("var_pop stddev_samp"), distinct, t.column(2)),
				fold("percentile", distinct, t.column(2), expr.Literal(double, column.Value{Float: 0.25})))
		default:
			name := one("group_concat array_agg collect_list collect_set")
			if name == "group_concat" {
				anything = t.column(5)
			}
			calls = append(calls, must(aggregate.Bind(env, name, distinct, []*expr.Expr{anything, anything}, []column.Order{{}})))
		}
	}
	return calls
}

func TestAggregatesAgreeWithTheReference(t *testing.T) {
	seeds(t, 200, func(t *testing.T, r *rand.Rand) {
		n := 1 + r.IntN(600)
		columns := measures(r, n)
		for range r.IntN(4) {
			if r.IntN(2) == 0 {
				columns = append(columns, repeating(r, columntest.RandomType(r, 1), n, 1+r.IntN(12)))
			} else {
				columns = append(columns, numbers(r, []column.Type{bigint, text}[r.IntN(2)], n, 1+r.IntN(12)))
			}
		}
		source := newTable(r, columns...)
		root := &plan.Aggregate{Input: source.scan(), Keys: columnsOf(source.scan().Types())[7:], Calls: randomCalls(r, source, r.IntN(5))}
		if r.IntN(3) == 0 {
			root.Input = source.scan(call(">", source.column(1), expr.Int(r.Int64N(60))))
		}
		agree(t, root, limited(t, 1<<30), false)
	})
}

func TestManyGroupsAgreeInMemoryAndSpilled(t *testing.T) {
	seeds(t, 8, func(t *testing.T, r *rand.Rand) {
		const n = 60000
		wide := generate(r, bigint, n, r.IntN(2)*50, func(int) int64 { return int64(column.HashInt(r.Int64N(n))) })
		source := newTable(r, append(measures(r, n), numbers(r, text, n, n), wide, numbers(r, bigint, n, n))...)
		root := &plan.Aggregate{Input: source.scan(), Calls: randomCalls(r, source, 2)}
		for _, i := range r.Perm(3)[:1+r.IntN(2)] {
			root.Keys = append(root.Keys, source.column(7+i))
		}
		agree(t, root, limited(t, []int64{1 << 30, 8 << 20}[r.IntN(2)]), false)
	})
}

func values(columns ...*column.Vector) *plan.Values {
	return &plan.Values{Rows: &column.Batch{Rows: columns[0].Len(), Columns: columns}}
}

func foldOf(t *testing.T, name string, columns ...*column.Vector) (string, error) {
	input := values(columns...)
	result, err := collect(t, &plan.Aggregate{Input: input, Calls: []*aggregate.Call{fold(name, false, columnsOf(input.Types())...)}}, Options{})
	return strings.Join(columntest.Texts(result.Columns[0]), "\n"), err
}

func TestSumsNeverWrap(t *testing.T) {
	most, least := column.Value{Int: math.MaxInt64}, column.Value{Int: -math.MaxInt64}
	wide, nines := column.Value{Wide: column.MaxInt128}, column.Value{Wide: column.Pow10(38).AddInt(-1)}
	f := func(name, want string, typ column.Type, xs ...column.Value) {
		t.Helper()
		if got, err := foldOf(t, name, column.VectorOf(typ, xs...)); got != want || (err != nil) != (want == "") {
			t.Errorf("%s of %v = %q, %v; want %q", name, xs, got, err, want)
		}
	}
	f("sum", "", bigint, most, column.Value{Int: 1})
	f("sum", "9223372036854775807", bigint, most, most, most, least, least)
	f("avg", "0", bigint, most, most, least, least)
	f("sum", "", column.Of(column.LargeInt), wide, wide)
	f("sum", "0", column.Of(column.LargeInt), wide, wide, column.Value{Wide: wide.Wide.Neg()}, column.Value{Wide: wide.Wide.Neg()})
	f("sum", "", column.DecimalOf(38, 0), nines, column.Value{Wide: column.Widen(1)})

	r := rand.New(rand.NewPCG(1, 1))
	source := newTable(r, numbers(r, bigint, 500, 5), generate(r, bigint, 500, 9, func(int) int64 { return r.Int64() }))
	calls := []*aggregate.Call{fold("avg", false, source.column(1))}
	agree(t, &plan.Aggregate{Input: source.scan(), Keys: []*expr.Expr{source.column(0)}, Calls: calls}, Options{}, false)
}

func TestCountByEnum(t *testing.T) {
	word, null := func(s string) column.Value { return column.Value{Bytes: []byte(s)} }, column.Value{Null: true}
	got := must(foldOf(t, "count_by_enum", column.VectorOf(text, word(`t"a`), word(`t"a`), word("rum"), null), column.VectorOf(text, null, null, null, null)))
	var parsed []struct {
		Cbe                map[string]int
		NotNull, Null, All int
	}
	if err := json.Unmarshal([]byte(got), &parsed); err != nil || fmt.Sprint(parsed) != `[{map[rum:1 t"a:2] 3 1 4} {map[] 0 4 4}]` {
		t.Errorf("got %s, %v", got, err)
	}
	if got := must(foldOf(t, "count_by_enum", column.NewVector(text))); got != "[]" {
		t.Errorf("no rows gave %s", got)
	}
}

func TestApproximateDistinctCountsAreClose(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, distinct := range []int{1, 200, 300, 5000, 40000, 100000} {
		source := newTable(r, generate(r, bigint, 2*distinct, 20, func(row int) int64 { return int64(row % distinct) }))
		calls := []*aggregate.Call{fold("ndv", false, source.column(0)), fold("count", true, source.column(0))}
		got := must(collect(t, &plan.Aggregate{Input: source.scan(), Calls: calls}, limited(t, 1<<30))).Columns
		if estimate, exact := float64(got[0].Ints[0]), float64(got[1].Ints[0]); math.Abs(estimate-exact) > 0.025*exact {
			t.Errorf("estimated %v of %v", estimate, exact)
		}
	}
}

func TestStatisticsAnswerWholeBlocks(t *testing.T) {
	v := column.VectorOf(bigint, column.Value{Int: 4}, column.Value{Null: true}, column.Value{Int: -9})
	rows, stats := &column.Batch{Rows: 3, Columns: []*column.Vector{v}}, column.ComputeStats(v)
	stats.Summed, stats.Sum = true, column.Widen(-5)
	source := &table{fields: []column.Field{{Type: bigint}}, live: rows, morsels: [][]*block{{{rows: rows, stats: []column.Stats{stats}}}}}
	source.onRead = func(int) error { return fmt.Errorf("a page was read") }
	root := &plan.Aggregate{Input: source.scan()}
	for _, name := range []string{"count", "sum", "avg", "min", "max"} {
		root.Calls = append(root.Calls, fold(name, false, source.column(0)))
	}
	agree(t, root, Options{}, true)
}
