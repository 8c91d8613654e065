package exec

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/budget"
	"github.com/doric-db/doric/internal/query/aggregate"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/plan"
	"github.com/doric-db/doric/internal/query/window"
)

// largePlans returns a plan of each kind over a table of distinct values.
func largePlans() (*table, map[string]plan.Node) {
	const n = 50000
	r := rand.New(rand.NewPCG(1, 1))
	identity := func(row int) int64 { return int64(row) }
	t := newTable(r, generate(r, bigint, n, 0, identity), generate(r, text, n, 0, identity))
	keys, order := []*expr.Expr{t.column(1)}, []plan.SortKey{{Expr: t.column(1)}}
	rank := must(window.Bind(env, "rank", false, nil, window.DefaultFrame))
	return t, map[string]plan.Node{
		"scan":      t.scan(),
		"aggregate": &plan.Aggregate{Input: t.scan(), Keys: keys, Calls: []*aggregate.Call{fold("count", true, t.column(0))}},
		"sort":      &plan.Sort{Input: t.scan(), Keys: order},
		"top":       &plan.Limit{Input: &plan.Sort{Input: t.scan(), Keys: order}, Count: 50000},
		"join":      &plan.Join{Left: t.scan(), Right: t.scan(), LeftKeys: keys, RightKeys: keys},
		"window":    &plan.Window{Input: t.scan(), Order: order, Calls: []*window.Call{rank}},
	}
}

func TestAQueryThatEndsEarlyLetsGoOfEverything(t *testing.T) {
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.DiscardHandler))
	source, plans := largePlans()
	cause := errors.New("the cause")
	for name, root := range plans {
		for _, how := range []string{"cancel", "fail", "panic", "hang up"} {
			ctx, cancel := context.WithCancelCause(t.Context())
			var reads atomic.Int64
			source.onRead = func(int) error {
				switch n := reads.Add(1); {
				case n != 9:
				case how == "cancel":
					cancel(cause)
				case how == "fail":
					return cause
				case how == "panic":
					panic(cause)
				}
				return nil
			}
			err := Run(ctx, root, limited(t, 1<<30), func(*column.Batch) error {
				if how == "hang up" {
					return cause
				}
				return nil
			})
			if cancel(nil); err == nil || !strings.Contains(err.Error(), cause.Error()) {
				t.Errorf("%s, %s: got %v", name, how, err)
			}
		}
	}
}

func TestWhatDoesNotFitSpillsOrFailsAlone(t *testing.T) {
	_, plans := largePlans()
	for name, root := range plans {
		options := limited(t, 3<<20)
		lines, err := Analyze(t.Context(), root, options)
		switch name {
		case "scan":
		case "aggregate", "sort":
			if err != nil || !strings.Contains(lines[len(lines)-1], "spilled") {
				t.Errorf("%s: got %v, %q", name, err, lines)
			}
			for _, kind := range []errorfs.OpKind{errorfs.OpCreate, errorfs.OpFileWrite, errorfs.OpFileReadAt} {
				failing := options
				failing.FS = errorfs.Wrap(options.FS, errorfs.InjectorFunc(func(op errorfs.Op) error {
					if op.Kind == kind {
						return errorfs.ErrInjected
					}
					return nil
				}))
				if _, err := Analyze(t.Context(), root, failing); !errors.Is(err, errorfs.ErrInjected) {
					t.Errorf("%s on a failing disk: got %v", name, err)
				}
			}
		default:
			if !errors.Is(err, budget.ErrExceeded) {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}

func TestAConjunctRaisesNoErrorForRowsThatAnotherDrops(t *testing.T) {
	words := column.NewVector(text)
	for i := range 2000 {
		words.AppendString([]string{"7", "seven", "3"}[i%3])
	}
	source := newTable(rand.New(rand.NewPCG(1, 1)), words)
	large := call(">", must(env.Cast(source.column(0), bigint)), expr.Int(5))
	guard := call("<>", call("concat", source.column(0), expr.Text("!")), expr.Text("seven!"))
	want := reference(source.scan(call("=", source.column(0), expr.Text("7")))).Rows
	if got, err := collect(t, source.scan(large, guard), Options{}); err != nil || got.Rows != want {
		t.Errorf("got %d rows, %v; want %d", got.Rows, err, want)
	}
	if _, err := collect(t, source.scan(large), Options{}); err == nil {
		t.Error("the bad text raised no error")
	}
}

func TestAnalyzeShowsWhatFiltersSkipped(t *testing.T) {
	source, _ := largePlans()
	few := values(column.VectorOf(bigint, column.Value{Int: 5}, column.Value{Int: 6}))
	keys := []*expr.Expr{source.column(0)}
	root := &plan.Join{Left: source.scan(), Right: few, LeftKeys: keys, RightKeys: keys}
	got := strings.Join(must(Analyze(t.Context(), root, Options{})), "\n")
	want := `(?s)^Join inner\n  \| on: c0 = c0\n  \| rows: \d, time: .*Scan t \(c0, c1\).*filter join keys on c0: skipped [1-9]\d* blocks.*Values \(2\).*Total time`
	if !regexp.MustCompile(want).MatchString(got) {
		t.Errorf("got\n%s", got)
	}
}

func TestRowsThatShareALongValueAreAccountedForAsTheyAreCopied(t *testing.T) {
	long := column.NewVector(text)
	long.Repeat(column.VectorOf(text, column.Value{Bytes: make([]byte, 1<<20)}), 0, column.BlockRows) // 8 GiB, if copied.
	rows := values(long, generate(nil, bigint, column.BlockRows, 0, func(row int) int64 { return int64(row) }))
	columns := columnsOf(rows.Types())
	sort := &plan.Sort{Input: rows, Keys: []plan.SortKey{{Expr: columns[1]}}}
	for _, root := range []plan.Node{
		sort, &plan.Limit{Input: sort, Count: 5000},
		&plan.Aggregate{Input: rows, Calls: []*aggregate.Call{fold("array_agg", false, columns[0])}},
		&plan.Join{Left: rows, Right: rows, LeftKeys: columns[:1], RightKeys: columns[:1]},
	} {
		if _, err := Analyze(t.Context(), root, Options{Memory: budget.New("queries", 16<<20)}); !errors.Is(err, budget.ErrExceeded) {
			t.Errorf("%T: got %v", root, err)
		}
	}
}
