package expr

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/columntest"
)

var (
	update = flag.Bool("update", false, "rewrite the tables of docs/functions.md")
	rounds = flag.Int("rounds", 12, "calls of each function to check")
)

// randomArgument returns a column, which it adds to the batch without rows, or a constant.
func randomArgument(r *rand.Rand, in *column.Batch) *Expr {
	if r.IntN(4) == 0 {
		words := []string{"a%", "%b_", "(a|b)+", "$.a", "$[*]", "hour", "month", "%Y-%m-%d %T", "%b %e", "256", "+08:00", "Europe/Oslo", "QUERY", "a", "2024-02-29"}
		return []*Expr{Text(words[r.IntN(len(words))]), Text(words[r.IntN(len(words))]), Int(r.Int64N(9) - 2), Null(column.Type{})}[r.IntN(4)]
	}
	likely := []column.Type{text, text, column.Of(column.TinyInt), timestamp, column.ArrayOf(text), column.ArrayOf(integer), column.MapOf(text, integer)}
	t := columntest.RandomType(r, 2)
	if r.IntN(2) == 0 {
		t = likely[r.IntN(len(likely))]
	}
	in.Columns = append(in.Columns, &column.Vector{Type: t})
	return Column(len(in.Columns)-1, t, "")
}

// checkEvaluation requires the same well-formed values from a call on constants, on flat columns and on coded ones.
func checkEvaluation(t *testing.T, env *Env, name string, args []*Expr, in *column.Batch) (evaluated bool) {
	t.Helper()
	e, err := env.Call(name, args...)
	if err != nil {
		return false
	}
	ev := NewEvaluator(e)
	var good []uint32
	var want []string
	for i := range in.Rows {
		v, err := ev.Eval(in.Slice(i, i+1))
		if err != nil {
			continue
		}
		good, want = append(good, uint32(i)), append(want, columntest.Texts(v)[0])
		constants := slices.Clone(args)
		for k, arg := range args {
			constants[k] = arg.Replace(func(part *Expr) *Expr {
				if part.Form != ColumnForm {
					return nil
				}
				return Constant(in.Columns[part.Column].Slice(i, i+1).Clone())
			})
		}
		// A constant may choose another type, or be refused sooner.
		if folded, err := env.Call(name, constants...); err == nil && folded.Type.Equal(e.Type) && !e.Volatile() {
			if v, err = Evaluate(folded); err == nil && (v.Check() != nil || columntest.Texts(v)[0] != want[len(want)-1]) {
				t.Fatalf("%s of %q gives %q (%v), but %q on columns of %s", name, constants, columntest.Texts(v), v.Check(), want[len(want)-1], in.Types())
			}
		}
	}
	if len(good) == 0 {
		return false
	}
	flat, coded := column.NewBatch(in.Types()), &column.Batch{Rows: len(good)}
	flat.AppendRows(in, good)
	for _, v := range in.Columns {
		picked := column.NewVector(v.Type)
		picked.Gather(columntest.Coded(v), good) // The entries that fail stay in the dictionary.
		if len(v.Children) > 0 {
			picked = columntest.CodedParts(picked)
		}
		coded.Columns = append(coded.Columns, picked)
	}
	for _, batch := range []*column.Batch{flat, coded, coded, flat} {
		v, err := ev.Eval(batch)
		if err == nil {
			err = v.Check()
		}
		if err != nil || !v.Type.Equal(e.Type) || !e.Volatile() && !slices.Equal(columntest.Texts(v), want) {
			t.Fatalf("%s on %s: %v\n got %q\nwant %q", e, in.Types(), err, columntest.Texts(v), want)
		}
	}
	if e.Type.Kind == column.Boolean {
		checkNarrowing(t, e, in, good, want)
	}
	return true
}

// checkNarrowing filters the good rows from among ones that would raise errors.
func checkNarrowing(t *testing.T, e *Expr, in *column.Batch, good []uint32, want []string) {
	t.Helper()
	coded := &column.Batch{Rows: in.Rows}
	for _, v := range in.Columns {
		coded.Columns = append(coded.Columns, columntest.CodedParts(v))
	}
	for truth, condition := range map[string]*Expr{"1": e, "0": Not(e)} {
		ev := NewEvaluator(condition)
		exact, rest, hints := Split(Conjuncts(condition))
		for way, narrow := range []func(column.Mask) error{
			func(mask column.Mask) error { return ev.Narrow(in, mask) },
			func(mask column.Mask) error { return ev.Narrow(coded, mask) },
			func(mask column.Mask) error { return ev.NarrowBlock(&column.BatchBlock{Batch: coded}, mask) },
			func(mask column.Mask) error {
				for _, p := range append(exact, hints...) {
					p.Apply(in.Columns[p.Column], mask)
				}
				return NewEvaluator(And(rest...)).Narrow(in, mask)
			},
		} {
			mask, expected := make(column.Mask, (in.Rows+63)/64), []uint32(nil)
			for k, row := range good {
				if mask.Add(int(row)); want[k] == truth {
					expected = append(expected, row)
				}
			}
			if err := narrow(mask); err != nil || !slices.Equal(mask.AppendRows(nil), expected) {
				t.Fatalf("%s on %s, way %d: kept %v (%v), want %v", condition, in.Types(), way, mask.AppendRows(nil), err, expected)
			}
		}
	}
}

func TestEveryFunctionIsWellFormed(t *testing.T) {
	env := &Env{Zone: time.FixedZone("", 3600), Now: time.Unix(1e9, 0)}
	for _, family := range families() {
		for _, f := range family.functions {
			if f.names != "sleep" {
				t.Run(f.names, func(t *testing.T) { checkFunction(t, env, f) })
			}
		}
	}
}

func TestSleepEndsWithItsStatement(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	e, err := (&Env{Done: ctx.Done()}).Call("sleep", Int(3600))
	if err != nil {
		t.Fatal(err)
	}
	cancel()
	if _, err := Evaluate(e); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func checkFunction(t *testing.T, env *Env, f function) {
	r := rand.New(rand.NewPCG(uint64(*rounds), column.HashBytes([]byte(f.names))))
	names := strings.Fields(f.names)
	grows := slices.Contains([]string{"repeat", "space", "lpad", "rpad", "array_range"}, names[0])
	least, most := f.arity()
	checked := 0
	for try := 0; checked < *rounds && try < 300**rounds; try++ {
		in := &column.Batch{Rows: 1 + r.IntN(70)}
		args := make([]*Expr, least+r.IntN(min(most-least, 3)+1))
		for i := range args {
			args[i] = randomArgument(r, in)
		}
		name := names[r.IntN(len(names))]
		large := slices.ContainsFunc(args, func(e *Expr) bool { return e.Type.Kind > column.TinyInt && e.Type.Kind != column.String })
		if _, err := env.Call(name, args...); err != nil || grows && large {
			continue
		}
		for i, v := range in.Columns {
			in.Columns[i] = columntest.Random(r, v.Type, in.Rows)
		}
		checked += int(bit(checkEvaluation(t, env, name, args, in)))
	}
	if checked == 0 {
		t.Error("no call was evaluated")
	}
}

func TestRandomConditions(t *testing.T) {
	r, env := rand.New(rand.NewPCG(uint64(*rounds), 2)), &Env{}
	names := []string{"and", "or", "not", "if", "coalesce", "=", "<", ">=", "<=>", "in", "isnull", "+", "*", "like", "concat", "date", "year", "trim", "split_part", "upper", "char_length"}
	var grow func(in *column.Batch, depth int) *Expr
	grow = func(in *column.Batch, depth int) *Expr {
		for depth > 0 && r.IntN(5) > 0 {
			args := []*Expr{grow(in, depth-1), grow(in, depth-1), grow(in, 0)}
			if e, err := env.Call(names[r.IntN(len(names))], args[:1+r.IntN(3)]...); err == nil {
				return e
			}
		}
		i := r.IntN(len(in.Columns))
		if r.IntN(3) == 0 {
			return Constant(columntest.Random(r, in.Columns[i].Type, 1))
		}
		return Column(i, in.Columns[i].Type, "")
	}
	for range 60 * *rounds {
		in := &column.Batch{Rows: 1 + r.IntN(130)}
		for range 1 + r.IntN(3) {
			in.Columns = append(in.Columns, columntest.Random(r, columntest.RandomType(r, 0), in.Rows))
		}
		checkEvaluation(t, env, names[r.IntN(5)], []*Expr{grow(in, 2), grow(in, 2), grow(in, 1)}, in)
	}
}

func TestHugeExpressionIsEvaluatedInParts(t *testing.T) {
	r, env, x := rand.New(rand.NewPCG(7, 8)), &Env{}, Column(0, integer, "x")
	in := &column.Batch{Rows: 300, Columns: []*column.Vector{columntest.Random(r, integer, 300)}}
	var alternatives []*Expr
	for i := range int64(3000) {
		sum, _ := env.Call("+", x, Int(i))
		zero, _ := env.Call("=", sum, Int(0))
		alternatives = append(alternatives, zero)
	}
	ev, mask := NewEvaluator(Or(alternatives...)), column.Mask{}.Fill(in.Rows)
	narrowErr := ev.Narrow(in, mask)
	got, err := ev.Eval(in)
	if err != nil || narrowErr != nil || !ev.mustCut(in) {
		t.Fatal(err, narrowErr, ev.mostRows)
	}
	for i, x := range in.Columns[0].Ints {
		null := in.Columns[0].IsNull(i)
		if want := x <= 0 && x > -3000 && !null; got.IsNull(i) != null || got.Ints[i] != bit(want) || mask.Has(i) != want {
			t.Fatalf("row %d, %d: got %v and %v", i, x, got.Value(i), mask.Has(i))
		}
	}
}

func TestDictionaryIsComputedOnceAndMayGrow(t *testing.T) {
	computed := 0
	m := implementation{run: func(f *frame) {
		computed += f.rows
		f.ints(func(i int) int64 { return bit(len(f.args[0].Bytes(i))%2 == 0) })
	}}
	ev := NewEvaluator(m.call("even", boolean, Column(0, text, "s")))
	var interner column.Interner
	for _, entries := range []int{100, 100, 130} {
		v := &column.Vector{Type: text}
		for i := range 1000 {
			v.Codes = append(v.Codes, interner.Intern(make([]byte, i%entries)))
		}
		v.Dict = interner.Dictionary()
		mask := column.Mask{}.Fill(1000)
		if err := ev.Narrow(&column.Batch{Rows: 1000, Columns: []*column.Vector{v}}, mask); err != nil || mask.Count() != 500 || mask.Has(999) {
			t.Fatalf("kept %d rows: %v", mask.Count(), err)
		}
	}
	if computed > 200 {
		t.Errorf("computed %d values for 130 entries", computed)
	}
}

func TestComparisonBecomesPredicateOnceItHasConstant(t *testing.T) {
	x, y := Column(0, integer, "x"), Column(1, bigint, "y")
	less, _ := new(Env).Call("<", y, x)
	e := Not(less).Replace(func(part *Expr) *Expr {
		if part == y {
			return Literal(bigint, column.Value{Int: 5})
		}
		return nil
	})
	if p, ok := Predicate(e); !ok || p.Low.Set || p.High.Open || p.High.Value.Int != 5 {
		t.Errorf("%s gives %+v", e, p)
	}
}

func TestManualListsEveryFunction(t *testing.T) {
	const path, marker = "../../../docs/functions.md", "<!-- The rest is written by: go test ./internal/query/expr -run Manual -update -->\n"
	var tables strings.Builder
	for _, family := range families() {
		fmt.Fprintf(&tables, "\n## %s\n\n| Function | Also | Result |\n| --- | --- | --- |\n", family.title)
		for _, f := range family.functions {
			names := strings.Fields(f.names)
			others := ""
			if len(names) > 1 {
				others = "`" + strings.Join(names[1:], "`, `") + "`"
			}
			call := names[0] + "(" + f.parameters + ")"
			if left, right, binary := strings.Cut(f.parameters, ", "); binary && (names[0][0] < 'a' || names[0] == "|" || names[0] == "div") {
				call = left + " " + strings.ReplaceAll(names[0], "|", `\|`) + " " + right
			}
			fmt.Fprintf(&tables, "| `%s` | %s | %s |\n", call, others, f.doc)
		}
	}
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	introduction, old, _ := strings.Cut(string(page), marker)
	if *update {
		err = os.WriteFile(path, []byte(introduction+marker+tables.String()), 0o644)
	} else if old != tables.String() {
		t.Error("docs/functions.md is out of date: run this test with -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}
