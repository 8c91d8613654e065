// Package rowsettest keeps a tablet in memory, as the engine would, for the tests of rowsets and their merging.
package rowsettest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/rowset"
	"github.com/doric-db/doric/segment"
)

// Tablet is a list of views. Its methods fail the test on any error.
type Tablet struct {
	T     testing.TB
	FS    vfs.FS
	Store *rowset.Store
	rowset.WriteOptions
	Views []rowset.View
}

// NewTablet returns an empty tablet in the top directory of fs.
func NewTablet(t testing.TB, fs vfs.FS, o rowset.WriteOptions) *Tablet {
	pages := segment.NewCache(func() int64 { return 1 << 20 })
	return &Tablet{T: t, FS: fs, Store: rowset.NewStore(rowset.Options{FS: fs, Dir: "/", Pages: pages}), WriteOptions: o}
}

// Check fails the test if there is an error.
func (t *Tablet) Check(err error) {
	t.T.Helper()
	if err != nil {
		t.T.Fatal(err)
	}
}

// Schema returns a schema of nullable columns named a, b, c and so on.
func Schema(model column.Model, keys int, types ...column.Type) *column.Schema {
	s := &column.Schema{Version: 1, Model: model, Keys: keys}
	for i, t := range types {
		s.Columns = append(s.Columns, column.Column{ID: column.ID(i + 1), Name: string(rune('a' + i)), Type: t, Nullable: true})
	}
	return s
}

// Parse returns rows given as values with a bar between them.
func (t *Tablet) Parse(schema *column.Schema, rows ...string) *column.Batch {
	t.T.Helper()
	batch := column.NewBatch(schema.Types())
	for _, row := range rows {
		for col, text := range strings.Split(row, "|") {
			if text == "NULL" {
				batch.Columns[col].AppendNull()
				continue
			}
			v, err := column.ParseValue(schema.Columns[col].Type, []byte(text), column.ConvertOptions{})
			t.Check(err)
			batch.Columns[col].AppendRow(v, 0)
		}
		batch.Rows++
	}
	return batch
}

// Print is the inverse of Parse, for one row.
func Print(columns []*column.Vector, row int) string {
	var text []byte
	for _, v := range columns {
		text = column.AppendText(append(text, '|'), v, row)
	}
	return string(text[1:])
}

// Write returns a rowset of the batches, without adding it.
func (t *Tablet) Write(schema *column.Schema, batches ...*column.Batch) rowset.Rowset {
	t.T.Helper()
	o := t.WriteOptions
	o.Schema = schema
	w := t.Store.NewWriter(o, nil)
	for _, batch := range batches {
		_, err := w.Append(batch, nil)
		t.Check(err)
	}
	r, err := w.Finish()
	t.Check(err)
	return r
}

// Add commits a rowset.
func (t *Tablet) Add(r rowset.Rowset) {
	t.T.Helper()
	added := rowset.View{Rowset: r}
	if t.Schema.Model == column.UniqueKeys {
		own, others, err := rowset.Resolve(t.T.Context(), t.Schema, added, t.Views)
		t.Check(err)
		added.Deletes = own
		for i, lost := range others {
			t.Views[i].Deletes = t.Views[i].Deletes.Union(lost)
		}
	}
	t.Views = append(t.Views, added)
	t.Store.IDs.Release(r.Meta().ID)
}

// Load commits rows in the form that Parse takes.
func (t *Tablet) Load(rows ...string) {
	t.T.Helper()
	t.Add(t.Write(t.Schema, t.Parse(t.Schema, rows...)))
}

// Scan calls f with the live rows of each block that match the hints, and returns the first error.
func (t *Tablet) Scan(scan rowset.Scan, f func(block column.Block, columns []*column.Vector, rows []uint32)) error {
	scan.Schema = t.Schema
	for i := range t.Schema.Columns {
		scan.Columns = append(scan.Columns, i)
	}
	source, err := rowset.NewSource(scan, [][]rowset.View{t.Views})
	if err != nil {
		return err
	}
	return column.EachBlock(t.T.Context(), source, 0, source.Morsels(), func(block column.Block) error { return visit(block, scan, f) })
}

func visit(block column.Block, scan rowset.Scan, f func(column.Block, []*column.Vector, []uint32)) (err error) {
	mask := column.Mask(nil).Fill(block.Rows())
	if live := block.Live(); live != nil {
		mask.And(live)
	}
	for _, hint := range scan.Hints {
		if err := block.Filter(hint.Column, &hint.Predicate, mask); err != nil {
			return err
		}
	}
	rows, columns := mask.AppendRows(nil), make([]*column.Vector, len(scan.Columns))
	if len(rows) == 0 {
		return nil
	}
	for col := range columns {
		if columns[col], err = readByParts(block, col, rows); err != nil {
			return err
		}
	}
	f(block, columns, rows)
	return nil
}

// readByParts reads a column, and checks that each part of it that can be read alone is the same then.
func readByParts(block column.Block, col int, rows []uint32) (*column.Vector, error) {
	whole, err := block.Read(col, rows)
	if err != nil || !whole.Type.Kind.IsNested() {
		return whole, err
	}
	whole = whole.Clone()
	for paths := [][]int{nil}; len(paths) > 0; paths = paths[1:] {
		path, want := paths[0], whole.Part(paths[0])
		part, err := column.ReadPart(block, col, path, rows)
		if err != nil {
			return nil, err
		}
		for row := range rows {
			if column.Compare(part, row, want, row) != 0 {
				return nil, fmt.Errorf("part %v of column %d differs in row %d when read alone", path, col, rows[row])
			}
		}
		if want.Type.Kind == column.Struct {
			for field := range want.Children {
				paths = append(paths, append(slices.Clone(path), field))
			}
		}
	}
	return whole, nil
}

// Rows prints the rows that match the hints, in stored order.
func (t *Tablet) Rows(hints ...column.ColumnPredicate) (printed []string) {
	t.T.Helper()
	t.Check(t.Scan(rowset.Scan{Hints: hints}, func(_ column.Block, columns []*column.Vector, rows []uint32) {
		for i := range rows {
			printed = append(printed, Print(columns, i))
		}
	}))
	return printed
}

// Delete deletes the stored rows that match.
func (t *Tablet) Delete(match column.ColumnPredicate) {
	t.T.Helper()
	deleted := make([]rowset.Deletes, len(t.Views))
	scan := rowset.Scan{Hints: []column.ColumnPredicate{match}, Unfolded: true}
	t.Check(t.Scan(scan, func(block column.Block, _ []*column.Vector, rows []uint32) {
		place := rowset.Locate(block)
		for _, row := range rows {
			deleted[place.View].Add(place.Segment, place.FirstRow+row)
		}
	}))
	for i, rows := range deleted {
		t.Views[i].Deletes = t.Views[i].Deletes.Union(rows)
	}
}

// Files returns the names of the files on the disk.
func (t *Tablet) Files() []string {
	t.T.Helper()
	names, err := t.FS.List("/")
	t.Check(err)
	return names
}
