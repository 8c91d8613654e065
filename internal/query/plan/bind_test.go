package plan

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/sql"
)

var update = flag.Bool("update", false, "rewrite testdata/plans.txt")

// table is a relation that is planned but never read.
type table struct {
	name   string
	rows   int64
	fields []column.Field
}

func (t *table) Name() string           { return t.name }
func (t *table) Fields() []column.Field { return t.fields }
func (t *table) EstimatedRows() int64   { return t.rows }

func (*table) Open(context.Context, []int, []column.ColumnPredicate) (column.Source, error) {
	return nil, errors.ErrUnsupported
}

type shop []*table

func newShop() shop {
	fields := func(names ...string) (list []column.Field) {
		for _, name := range names {
			t := column.Of(column.Int)
			if name == "name" || name == "note" {
				t = column.VarcharOf(10 * len(names))
			}
			list = append(list, column.Field{Name: name, Type: t})
		}
		return list
	}
	return shop{
		{"sales", 1e6, fields("id", "buyer", "item", "amount", "note")},
		{"buyers", 1e4, fields("buyer", "land", "name")},
		{"items", 1e3, fields("item", "land", "price", "name")},
		{"lands", 20, fields("land", "name")},
	}
}

func (s shop) Table(name *sql.Table) (Relation, error) {
	for _, t := range s {
		if t.name == name.Name {
			return t, nil
		}
	}
	return nil, fmt.Errorf("unknown table %s", name.Name)
}

func (shop) TableFunction(*sql.TableFunction) (Relation, error) { return nil, errors.ErrUnsupported }
func (shop) Variable(v *sql.Variable) (*expr.Expr, error)       { return expr.Text(v.Name), nil }
func (shop) Parameter(index int) (*expr.Expr, error)            { return expr.Int(int64(index + 1)), nil }
func (shop) Function(string) *expr.Expr                         { return nil }

func explain(t testing.TB, catalog Catalog, text string) string {
	parsed, err := sql.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	q, err := Bind(parsed.(*sql.Query), catalog, &expr.Env{})
	if err != nil {
		return "error: " + err.Error()
	}
	for i, produced := range q.Root.Types() {
		if !produced.Equal(q.Fields[i].Type) {
			t.Errorf("%s: column %d is %s, but is announced as %s", text, i, produced, q.Fields[i].Type)
		}
	}
	return strings.Join(Explain(q.Root, nil), "\n")
}

func TestPlans(t *testing.T) {
	const path, divider = "testdata/plans.txt", "\n----\n"
	script, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	records := strings.Split(strings.TrimSpace(string(script)), "\n\n")
	for i, record := range records {
		text, want, _ := strings.Cut(record, divider)
		got := explain(t, newShop(), text)
		if records[i] = text + divider + got; got != want && !*update {
			t.Errorf("%s\ngot:\n%s\nwant:\n%s", text, got, want)
		}
	}
	if *update {
		if err := os.WriteFile(path, []byte(strings.Join(records, "\n\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestQueriesThatDoubleAreRefusedOrStayLinear(t *testing.T) {
	with, between, derived := "WITH w0 AS (SELECT 1 AS a)", "amount", "SELECT amount AS a FROM sales"
	for i := range 40 {
		with += fmt.Sprintf(", w%d AS (SELECT a FROM w%d UNION ALL SELECT a FROM w%[2]d)", i+1, i)
		between = "(" + between + " BETWEEN 0 AND id)"
		derived = "SELECT a + a AS a FROM (" + derived + ") t"
	}
	for _, text := range []string{with + " SELECT * FROM w40", "SELECT " + between + " FROM sales"} {
		if got := explain(t, newShop(), text); !strings.Contains(got, "limit of") {
			t.Errorf("got %.200s", got)
		}
	}
	if got := explain(t, newShop(), derived+" WHERE a > 0"); len(got) > 100_000 || strings.HasPrefix(got, "error") {
		t.Errorf("got %d bytes: %.200s", len(got), got)
	}
}

func TestLongListsAreRefused(t *testing.T) {
	list := func(format, separator string, n int) string {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(items, separator)
	}
	for _, text := range []string{
		"SELECT " + list("id + %d", ",", sql.MaxListItems+1) + " FROM sales",
		"SELECT 1 FROM sales GROUP BY " + list("id + %d", ",", sql.MaxListItems+1),
		"SELECT 1 FROM sales ORDER BY " + list("id + %d", ",", sql.MaxListItems+1),
		"SELECT 1 FROM sales WHERE " + list("id <> %d", " AND ", maxExpressionCalls+1),
		"SELECT " + list("(SELECT max(%d))", ",", maxSteps+1),
		"SELECT " + list("rank() OVER (ORDER BY id + %d)", ",", maxSteps+1) + " FROM sales",
		"SELECT struct(" + list("%d", ",", column.MaxColumns+1) + ")",
		"SELECT 'a' REGEXP '" + list("(%d){1000}", "", 100) + "'",
	} {
		parsed, err := sql.Parse(text)
		if err == nil {
			_, err = Bind(parsed.(*sql.Query), newShop(), &expr.Env{})
		}
		if got := fmt.Sprint(err); !strings.Contains(got, "more than") && !strings.Contains(got, "limit of") {
			t.Errorf("%.60s: got %.200s", text, got)
		}
	}
}

func BenchmarkBindWideLookup(b *testing.B) {
	wide := &table{name: "wide"}
	for i := range 200 {
		wide.fields = append(wide.fields, column.Field{Name: fmt.Sprint("c", i), Type: column.Of(column.BigInt)})
	}
	parsed, _ := sql.Parse("SELECT * FROM wide WHERE c0 = ?")
	for b.Loop() {
		if _, err := Bind(parsed.(*sql.Query), shop{wide}, &expr.Env{}); err != nil {
			b.Fatal(err)
		}
	}
}
