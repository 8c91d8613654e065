package plan_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	command "os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/columntest"
	"github.com/doric-db/doric/internal/query/exec"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/plan"
	"github.com/doric-db/doric/internal/query/sql"
)

var (
	queries = flag.Int("queries", 1000, "random queries to check")
	duckDB  = flag.String("duckdb", "", "DuckDB's shell, to check the answers against as well")
)

// smallTable is a relation of one block, and its own source.
type smallTable struct {
	rows    *column.Batch
	claimed int64
}

func (*smallTable) Name() string           { return "t" }
func (t *smallTable) EstimatedRows() int64 { return t.claimed }
func (*smallTable) Morsels() int           { return 1 }

func (*smallTable) Fields() []column.Field {
	return []column.Field{{Name: "a", Type: column.Of(column.Int)}, {Name: "b", Type: column.Of(column.BigInt)}}
}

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
	tables [4]smallTable
}

func (s *smallTables) Table(t *sql.Table) (plan.Relation, error) {
	return &s.tables[t.Name[1]-'0'], nil
}

// fill makes new rows, and returns the SQL that does the same. The estimates have nothing to do with them.
func (s *smallTables) fill(r *rand.Rand) (script string) {
	for i := range s.tables {
		rows := column.NewBatch([]column.Type{column.Of(column.Int), column.Of(column.BigInt)})
		script += fmt.Sprintf("CREATE OR REPLACE TABLE t%d (a INT, b BIGINT);\n", i)
		for rows.Rows = range 3 * i {
			for _, v := range rows.Columns {
				v.AppendValue(column.Value{Int: r.Int64N(5), Null: r.IntN(6) == 0})
			}
			script += fmt.Sprintf("INSERT INTO t%d VALUES (%s);\n", i, lines(rows)[rows.Rows])
		}
		rows.Rows = 3 * i
		s.tables[i] = smallTable{rows, 1 << r.IntN(20)}
	}
	return script
}

func lines(rows *column.Batch) []string {
	texts := columntest.Texts(rows.Columns[0])
	for i, b := range columntest.Texts(rows.Columns[1]) {
		texts[i] += "," + b
	}
	return texts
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
			rows = append(rows, lines(batch)...)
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
	const perFill = 50
	for seed := range *queries / perFill {
		g, catalog := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}, &smallTables{}
		script := catalog.fill(g.Rand)
		var texts []string
		var answers [][]string
		for range perFill {
			text := g.query(1 + g.IntN(2))
			got, want := run(t, text, catalog, plan.Bind), run(t, text, catalog, plan.BindAsWritten)
			if !slices.Equal(got, want) {
				t.Errorf("seed %d: %s\n got %v\nwant %v", seed, text, got, want)
			}
			texts, answers = append(texts, text), append(answers, got)
		}
		if *duckDB != "" {
			checkWithDuckDB(t, script, texts, answers)
		}
	}
}

func checkWithDuckDB(t *testing.T, script string, texts []string, answers [][]string) {
	shell := command.Command(*duckDB, "-csv", "-noheader", "-nullvalue", "NULL")
	shell.Stdin = strings.NewReader("SET threads = 1;\n" + script + strings.Join(texts, ";\n.print end\n") + ";\n")
	output, err := shell.CombinedOutput()
	theirs := strings.Split(string(output), "end\n")
	if len(theirs) != len(answers) {
		t.Fatalf("%v: %s", err, output)
	}
	for i, answer := range theirs {
		if strings.Contains(answer, "Error") {
			t.Log(answer)
		} else if want := slices.Sorted(strings.FieldsSeq(answer)); !slices.Equal(answers[i], want) {
			t.Errorf("%s\n   got %v\nDuckDB %v", texts[i], answers[i], want)
		}
	}
}
