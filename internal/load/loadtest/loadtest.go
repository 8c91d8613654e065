// Package loadtest gives the tests of loads a table to fill, and shows what it holds.
package loadtest

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/engine/catalog"
)

// Quiet drops what is logged to it.
var Quiet = slog.New(slog.DiscardHandler)

// NewTable returns an engine in memory that holds the table db.t.
func NewTable(tb testing.TB, definition catalog.Definition) (*engine.Engine, *engine.Table) {
	tb.Helper()
	e, err := engine.Open("data", engine.Options{FS: vfs.NewMem(), Logger: Quiet})
	must(tb, err)
	tb.Cleanup(func() { must(tb, e.Close()) })
	must(tb, e.CreateDatabase("db"))
	definition.Name, definition.Distribution.Buckets = "t", 2
	table, err := e.CreateTable("db", definition)
	must(tb, err)
	return e, table
}

// Definition returns the table (k INT NOT NULL, s VARCHAR(5) DEFAULT "none", n INT), whose key is k.
func Definition(model column.Model) catalog.Definition {
	return catalog.Definition{Model: model, Keys: []string{"k"}, Columns: []column.Column{
		{Name: "k", Type: column.Of(column.Int)},
		{Name: "s", Type: column.VarcharOf(5), Nullable: true, Default: new("none")},
		{Name: "n", Type: column.Of(column.Int), Nullable: true},
	}}
}

// Rows returns a table's rows sorted as text, with bars between the values and spaces between the rows.
func Rows(tb testing.TB, table *engine.Table) string {
	tb.Helper()
	snapshot, err := table.Snapshot()
	must(tb, err)
	defer snapshot.Release()
	var scan engine.Scan
	for i := range snapshot.Definition().Schema.Visible() {
		scan.Columns = append(scan.Columns, i)
	}
	source, err := snapshot.Source(context.Background(), scan)
	must(tb, err)
	cursor := source.NewCursor(tb.Context())
	defer cursor.Close()
	var rows []string
	for morsel := range source.Morsels() {
		must(tb, cursor.Seek(morsel))
		for {
			block, err := cursor.Next()
			if must(tb, err); block == nil {
				break
			}
			rows = append(rows, blockRows(tb, block, len(scan.Columns))...)
		}
	}
	slices.Sort(rows)
	return strings.Join(rows, " ")
}

func blockRows(tb testing.TB, block column.Block, columns int) (rows []string) {
	texts := make([][]byte, block.Rows())
	for i := range columns {
		v, err := block.Read(i, nil)
		must(tb, err)
		for row := range texts {
			texts[row] = column.AppendText(append(texts[row], '|'), v, row)
		}
	}
	for row, text := range texts {
		if live := block.Live(); live == nil || live.Has(row) {
			rows = append(rows, string(text[1:]))
		}
	}
	return rows
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
