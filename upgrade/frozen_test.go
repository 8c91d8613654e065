package upgrade

import (
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/meta"
	"github.com/doric-db/doric/rowset/rowsettest"
)

var freeze = flag.Bool("freeze", false, "rewrite the data directory of the current storage format; never once that is released")

func frozenDir(format int) string { return fmt.Sprintf("testdata/format%d", format) }

// TestFrozenFormats opens a data directory that was written when each storage format was released.
// If it fails, users' data would no longer open: mend the code, not the directory.
func TestFrozenFormats(t *testing.T) {
	if *freeze {
		writeFrozen(t, frozenDir(meta.FormatVersion))
	}
	for format := 1; format <= meta.FormatVersion; format++ {
		r := &oldRoot{t: t, fs: vfs.Default, dir: t.TempDir()}
		r.check(os.CopyFS(r.dir, os.DirFS(frozenDir(format))))
		want, err := os.ReadFile(frozenDir(format) + ".txt")
		r.check(err)
		r.serve(func(s served) {
			for _, when := range []string{"as it was written", "after compaction"} {
				if got := s.describe(); got != string(want) {
					t.Fatalf("format %d, %s:\n%s\nwant:\n%s", format, when, got, want)
				}
				for _, table := range s.allTables() {
					s.probe(table)
					s.check(table.Compact(t.Context()))
				}
			}
			_, err := s.CommitPrepared(t.Context(), engine.TxnRef{Database: DefaultDatabase, Label: "doris_900_1_77"})
			s.check(err)
			s.expect(1, "b|9 c|NULL d|5 y|9")
		})
	}
}

func (s served) allTables() (all []*engine.Table) {
	for _, database := range s.Databases() {
		tables, err := s.Tables(database)
		s.check(err)
		all = append(all, tables...)
	}
	return all
}

func digest(rows *column.Batch) string {
	sum := sha256.New()
	var key []byte
	for i := range rows.Rows {
		key = column.AppendRowKey(key[:0], rows.Columns, i)
		sum.Write(key)
	}
	return fmt.Sprintf("%d rows, %x", rows.Rows, sum.Sum(nil)[:8])
}

// describe returns a line for each table and each stored transaction.
func (s served) describe() string {
	var text strings.Builder
	for _, table := range s.allTables() {
		def := table.Definition()
		fmt.Fprintf(&text, "%s.%s: %s; %v\n", def.Database, def.Name, digest(s.read(table)), def.Schema.Types())
	}
	for _, database := range s.Databases() {
		txns, err := s.Txns(database, "")
		s.check(err)
		for _, txn := range txns {
			fmt.Fprintf(&text, "%s: %s is %s\n", database, txn.Label, txn.State)
		}
	}
	return text.String()
}

// probe looks some rows up by each column and by key, which goes through stored hashes, statistics and indexes.
func (s served) probe(table *engine.Table) {
	all, schema := s.read(table), table.Definition().Schema
	snapshot, err := table.Snapshot()
	s.check(err)
	defer snapshot.Release()
	for row := all.Rows / 3; row < all.Rows; row += all.Rows/2 + 1 {
		var key []column.Value
		for col, v := range all.Columns {
			if col < schema.Keys {
				key = append(key, v.Value(row))
			}
			if v.Type.Kind.IsNested() || v.IsNull(row) {
				continue
			}
			p := column.ColumnPredicate{Column: col, Predicate: column.OneOf(v.Value(row))}
			want := column.Mask(nil).Fill(all.Rows)
			if p.Apply(v, want); s.read(table, p).Rows != want.Count() {
				s.t.Errorf("%s: a filter on %s misses some of %d rows", table.Definition().Name, schema.Columns[col].Name, want.Count())
			}
		}
		if schema.Model == column.UniqueKeys {
			got, columns := column.NewBatch(all.Types()), make([]int, len(all.Columns))
			for col := range columns {
				columns[col] = col
			}
			found, err := snapshot.Get(context.Background(), key, columns, got)
			if s.check(err); !found || column.CompareRows(got.Columns, 0, all.Columns, row) != 0 {
				s.t.Errorf("%s: a lookup does not give %s", table.Definition().Name, rowsettest.Print(all.Columns, row))
			}
		}
	}
}

func (s served) rowsetFormats() (formats []string) {
	for _, table := range s.allTables() {
		snapshot, err := table.Snapshot()
		s.check(err)
		for _, tablet := range snapshot.Tablets() {
			for _, r := range tablet.Rowsets {
				formats = append(formats, r.Format)
			}
		}
		snapshot.Release()
	}
	return slices.Compact(slices.Sorted(slices.Values(formats)))
}
