package exec

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/budget"
	"github.com/doric-db/doric/internal/query/aggregate"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/plan"
)

var rounds = flag.Int("rounds", 1, "run this many times as many seeds")

// limited returns options with so many bytes of memory, and checks that the test leaves none in use and no file.
func limited(t *testing.T, bytes int64) Options {
	options := Options{Memory: budget.New("queries", bytes), FS: vfs.NewMem(), SpillDir: "spill", Workers: 3}
	t.Cleanup(func() {
		if files, _ := options.FS.List("spill"); options.Memory.Used() != 0 || len(files) > 0 {
			t.Errorf("left %d bytes reserved, and the files %v", options.Memory.Used(), files)
		}
	})
	return options
}

func collect(t *testing.T, root plan.Node, options Options) (*column.Batch, error) {
	all := column.NewBatch(root.Types())
	return all, Run(t.Context(), root, options, func(b *column.Batch) error {
		for _, v := range b.Columns {
			if err := v.Check(); err != nil || v.Len() != b.Rows || b.Rows == 0 || b.Rows > column.BlockRows {
				return fmt.Errorf("a batch of %d rows has a vector of %d: %w", b.Rows, v.Len(), err)
			}
		}
		all.AppendRange(b, 0, b.Rows)
		return nil
	})
}

// lines prints each row so that equal values print alike.
func lines(b *column.Batch) []string {
	rows := make([]string, b.Rows)
	for i := range rows {
		var line []byte
		for _, v := range b.Columns {
			switch {
			case v.Type.Kind.IsFloat() && !v.IsNull(i):
				line = fmt.Appendf(line, "%.8g", v.Floats[i]*(1+1e-11)+0) // The nudge keeps round values off the edge between two texts.
			case v.Type.Kind.IsNested():
				line = fmt.Appendf(line, "%x", column.AppendKey(nil, v, i, column.Order{}))
			default:
				line = column.AppendText(line, v, i)
			}
			line = append(line, '|')
		}
		rows[i] = string(line)
	}
	return rows
}

// agree runs a plan, and compares its rows with the reference's.
func agree(t *testing.T, root plan.Node, options Options, inOrder bool) {
	t.Helper()
	result, err := collect(t, root, options)
	if err != nil {
		t.Fatalf("%v\n%s", err, strings.Join(plan.Explain(root, nil), "\n"))
	}
	got, want := lines(result), lines(reference(root))
	if !inOrder {
		slices.Sort(got)
		slices.Sort(want)
	}
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			t.Fatalf("got %d rows, want %d; from row %d got\n%q, want\n%q\n%s\n%v", len(got), len(want), i,
				got[i:min(i+2, len(got))], want[i:min(i+2, len(want))], strings.Join(plan.Explain(root, nil), "\n"), root.Types())
		}
	}
}

func evaluate(in *column.Batch, exprs ...*expr.Expr) []*column.Vector {
	values := make([]*column.Vector, len(exprs))
	for i, e := range exprs {
		values[i] = must(expr.NewEvaluator(e).Eval(in)).Clone()
	}
	return values
}

func pick(in *column.Batch, rows []uint32) *column.Batch {
	out := column.NewBatch(in.Types())
	out.AppendRows(in, rows)
	return out
}

func where(in *column.Batch, conjuncts []*expr.Expr) (rows []uint32) {
	truths := evaluate(in, conjuncts...)
	for i := range in.Rows {
		if !slices.ContainsFunc(truths, func(v *column.Vector) bool { return v.Ints[i] == 0 }) {
			rows = append(rows, uint32(i))
		}
	}
	return rows
}

func sortedRows(in *column.Batch, keys []plan.SortKey) []uint32 {
	encoded, rows := make([][]byte, in.Rows), where(in, nil)
	for _, key := range keys {
		v := evaluate(in, key.Expr)[0]
		for i := range encoded {
			encoded[i] = column.AppendKey(encoded[i], v, i, key.Order)
		}
	}
	slices.SortStableFunc(rows, func(a, b uint32) int { return bytes.Compare(encoded[a], encoded[b]) })
	return rows
}

func groupRows(keys []*column.Vector, rows []uint32) (groups [][]uint32) {
	numbers := map[string]int{}
	for _, row := range rows {
		key := string(column.AppendRowKey(nil, keys, int(row)))
		if _, known := numbers[key]; !known {
			numbers[key], groups = len(groups), append(groups, nil)
		}
		groups[numbers[key]] = append(groups[numbers[key]], row)
	}
	return groups
}

// reference computes a plan in the plainest way.
func reference(node plan.Node) *column.Batch {
	var in *column.Batch
	if inputs := node.Inputs(); len(inputs) > 0 {
		in = reference(inputs[0])
	}
	switch n := node.(type) {
	case *plan.Scan:
		live := n.Relation.(*table).live
		return pick(live, where(live, n.Conjuncts))
	case *plan.Values:
		return n.Rows
	case *plan.Filter:
		return pick(in, where(in, n.Conjuncts))
	case *plan.Project:
		return &column.Batch{Rows: in.Rows, Columns: evaluate(in, n.Exprs...)}
	case *plan.Sort:
		return pick(in, sortedRows(in, n.Keys))
	case *plan.Limit:
		lo := min(int(n.Offset), in.Rows)
		if n.Count == plan.NoLimit {
			return in.Slice(lo, in.Rows)
		}
		return in.Slice(lo, min(lo+int(n.Count), in.Rows))
	case *plan.Union:
		in = in.Clone()
		for _, part := range n.Parts[1:] {
			rows := reference(part)
			in.AppendRange(rows, 0, rows.Rows)
		}
		return in
	case *plan.Aggregate:
		return referenceAggregate(n, in)
	case *plan.Join:
		return referenceJoin(n, in, reference(n.Right))
	case *plan.Window:
		return referenceWindow(n, in)
	default:
		return in
	}
}

func referenceAggregate(n *plan.Aggregate, in *column.Batch) *column.Batch {
	keys, out := evaluate(in, n.Keys...), column.NewBatch(n.Types())
	groups := groupRows(keys, where(in, nil))
	if len(keys) == 0 && in.Rows == 0 {
		groups = [][]uint32{nil}
	}
	out.Rows = len(groups)
	for i, key := range keys {
		for _, rows := range groups {
			out.Columns[i].AppendRow(key, int(rows[0]))
		}
	}
	for i, c := range n.Calls {
		args := evaluate(in, c.Args...)
		for _, rows := range groups {
			referenceFold(out.Columns[len(keys)+i], c, args, rows)
		}
	}
	return out
}

// referenceFold takes lists to be ordered by their own values, and percentile to be the first quartile.
func referenceFold(out *column.Vector, c *aggregate.Call, args []*column.Vector, rows []uint32) {
	if c.Distinct {
		groups := groupRows(args, rows)
		rows = nil
		for _, group := range groups {
			rows = append(rows, group[0])
		}
	}
	rows = slices.DeleteFunc(slices.Clone(rows), func(row uint32) bool {
		if strings.HasSuffix(c.Name, "_by") {
			return args[1].IsNull(int(row))
		}
		return c.Name != "array_agg" && slices.ContainsFunc(args, func(v *column.Vector) bool { return v.IsNull(int(row)) })
	})
	if c.Name == "count" {
		out.AppendInt(int64(len(rows)))
		return
	}
	v, by := args[0], args[len(args)-1]
	slices.SortStableFunc(rows, func(a, b uint32) int { return column.Compare(by, int(a), by, int(b)) })
	switch {
	case out.Type.Kind == column.Array && strings.Contains("array_agg collect_list collect_set", c.Name):
		start := out.Children[0].Len()
		out.Children[0].AppendRows(v, rows)
		out.EndList(start)
	case len(rows) == 0:
		out.AppendNull()
	case strings.HasPrefix(c.Name, "min"):
		out.AppendRow(v, int(rows[0]))
	case strings.HasPrefix(c.Name, "max"):
		out.AppendRow(v, int(rows[len(rows)-1]))
	case c.Name == "group_concat":
		var parts [][]byte
		for _, row := range rows {
			parts = append(parts, v.Bytes(int(row)))
		}
		out.AppendBytes(bytes.Join(parts, []byte(",")))
	case v.Type.Kind.IsFloat():
		out.AppendValue(referenceStatistic(c.Name, column.AppendPicked(nil, v.Floats, rows)))
	default:
		out.AppendValue(referenceExact(c, v, rows))
	}
}

func referenceStatistic(name string, sorted []float64) column.Value {
	n, sum, squares := float64(len(sorted)), 0.0, 0.0
	for _, x := range sorted {
		sum += x
	}
	for _, x := range sorted {
		squares += (x - sum/n) * (x - sum/n)
	}
	quantile := func(fraction float64) float64 {
		at := fraction * (n - 1)
		return sorted[int(at)] + (sorted[int(math.Ceil(at))]-sorted[int(at)])*(at-math.Floor(at))
	}
	return column.Value{Null: n == 1 && name == "stddev_samp", Float: map[string]float64{
		"sum": sum, "avg": sum / n, "var_pop": squares / n, "stddev_samp": math.Sqrt(squares / (n - 1)),
		"median": quantile(0.5), "percentile": quantile(0.25),
	}[name]}
}

func referenceExact(c *aggregate.Call, v *column.Vector, rows []uint32) column.Value {
	total, and, or, xor := new(big.Int), int64(-1), int64(0), int64(0)
	for _, row := range rows {
		x := v.Value(int(row))
		total.Add(total, x.Wide.AddInt(x.Int).Big())
		and, or, xor = and&x.Int, or|x.Int, xor^x.Int
	}
	if c.Name == "avg" {
		mean := new(big.Rat).SetFrac(total, big.NewInt(int64(len(rows))))
		if c.Type.Kind == column.Double {
			x, _ := mean.Float64()
			return column.Value{Float: x}
		}
		mean.Mul(mean, new(big.Rat).SetInt(column.Pow10(int(c.Type.Scale-v.Type.Scale)).Big()))
		total.SetString(mean.FloatString(0), 10)
	}
	if c.Type.Layout() == column.WideLayout {
		wide, _ := column.Int128FromBig(total)
		return column.Value{Wide: wide}
	}
	return column.Value{Int: map[string]int64{"sum": total.Int64(), "bit_and": and, "bit_or": or, "bit_xor": xor}[c.Name]}
}
