package plan_test

import (
	"context"
	"flag"
	"slices"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/exec"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/plan"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/query/sqlgen"
)

var seeds = flag.Uint64("seeds", 10, "sets of random tables to check random queries on")

// smallTable is a relation of one block, and its own source.
type smallTable struct {
	rows    *column.Batch
	fields  []column.Field
	claimed int64
}

func (*smallTable) Name() string           { return "t" }
func (t *smallTable) EstimatedRows() int64 { return t.claimed }
func (*smallTable) Morsels() int           { return 1 }

func (t *smallTable) Fields() []column.Field { return t.fields }

func (t *smallTable) Open(_ context.Context, columns []int, _ []column.ColumnPredicate) (column.Source, error) {
	picked := &column.Batch{Rows: t.rows.Rows}
	for _, c := range columns {
		picked.Columns = append(picked.Columns, t.rows.Columns[c])
	}
	return &smallTable{rows: picked}, nil
}

func (t *smallTable) NewCursor(context.Context) column.Cursor { return &smallCursor{rows: t.rows} }

type smallCursor struct {
	rows *column.Batch
	done bool
}

func (*smallCursor) Close() {}

func (c *smallCursor) Seek(int) error {
	c.done = c.rows.Rows == 0
	return nil
}

func (c *smallCursor) Next() (column.Block, error) {
	if c.done {
		return nil, nil
	}
	c.done = true
	return &column.BatchBlock{Batch: c.rows}, nil
}

type smallTables struct {
	plan.Catalog
	tables [sqlgen.SmallTables]smallTable
}

func (s *smallTables) Table(t *sql.Table) (plan.Relation, error) {
	return &s.tables[t.Name[1]-'0'], nil
}

func (*smallTables) Function(string) *expr.Expr { return nil }

// newSmallTables makes random rows, with estimates that have nothing to do with them.
func newSmallTables(t *testing.T, g *sqlgen.Generator) *smallTables {
	s := &smallTables{}
	for i := range s.tables {
		table := smallTable{rows: &column.Batch{Rows: 4 * i}, claimed: 1 << g.IntN(20)}
		for _, c := range sqlgen.Columns() {
			v := column.NewVector(constant(t, g.Value(c)).Type)
			for range table.rows.Rows {
				v.AppendRow(constant(t, g.Value(c)), 0)
			}
			table.rows.Columns, table.fields = append(table.rows.Columns, v), append(table.fields, column.Field{Name: c.Name, Type: v.Type})
		}
		s.tables[i] = table
	}
	return s
}

func constant(t *testing.T, text sqlgen.SQL) *column.Vector {
	parsed, err := sql.ParseExpr(text.Doric())
	if err != nil {
		t.Fatal(err)
	}
	e, err := plan.BindScalar(parsed, nil, &expr.Env{})
	if err != nil {
		t.Fatal(err)
	}
	return e.Value
}

func run(t *testing.T, text string, catalog plan.Catalog, bind func(*sql.Query, plan.Catalog, *expr.Env) (*plan.Query, error)) (rows []string) {
	t.Helper()
	parsed, err := sql.Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	q, err := bind(parsed.(*sql.Query), catalog, &expr.Env{})
	if err == nil {
		err = exec.Run(t.Context(), q.Root, exec.Options{Workers: 1}, func(batch *column.Batch) error {
			for i := range batch.Rows {
				rows = append(rows, string(column.AppendRowKey(nil, batch.Columns, i)))
			}
			return nil
		})
	}
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	slices.Sort(rows)
	return rows
}

func TestOptimisingChangesNoAnswer(t *testing.T) {
	for seed := range *seeds {
		g := sqlgen.New(seed)
		catalog := newSmallTables(t, g)
		for range 100 {
			query, _ := g.Query()
			if got, want := run(t, query.Doric(), catalog, plan.Bind), run(t, query.Doric(), catalog, plan.BindAsWritten); !slices.Equal(got, want) {
				t.Errorf("seed %d: %d rows against %d: %s", seed, len(got), len(want), query.Doric())
			}
		}
	}
}
