package rowset_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/budget"
	"github.com/doric-db/doric/column/columntest"
	"github.com/doric-db/doric/rowset"
	"github.com/doric-db/doric/rowset/rowsettest"
)

func TestRecordsAgreeWithColumns(t *testing.T) {
	const rows = 40
	r := rand.New(rand.NewPCG(1, 1))
	batch := column.NewBatch([]column.Type{column.Of(column.BigInt), column.Of(column.String)})
	for ; batch.Rows < rows; batch.Rows++ {
		batch.Columns[0].AppendInt(int64(column.HashInt(int64(batch.Rows))) >> batch.Rows)
		batch.Columns[1].AppendString(strings.Repeat("x", 220+batch.Rows))
	}
	for range 60 {
		batch.Columns = append(batch.Columns, columntest.Random(r, columntest.RandomType(r, r.IntN(2)), rows))
	}
	schema := &column.Schema{Version: 1, Model: column.UniqueKeys, Keys: 1}
	for i, v := range batch.Columns {
		schema.Columns = append(schema.Columns, column.Column{ID: column.ID(i + 1), Type: v.Type, Nullable: true})
	}
	tablet := rowsettest.NewTablet(t, vfs.NewMem(), rowset.WriteOptions{Schema: schema, RowStore: true, BlockRows: 13})
	tablet.Add(tablet.Write(schema, batch))
	s, err := tablet.Views[0].Rowset.Segment(0)
	tablet.Check(err)
	if _, has := s.Type(0); !has {
		t.Fatal("the segment has no records")
	}
	for row := range rows {
		var columns []int
		var want, got column.Batch
		for col, v := range batch.Columns {
			if r.IntN(4) > 0 {
				columns, want.Columns, got.Columns = append(columns, col), append(want.Columns, v), append(got.Columns, column.NewVector(v.Type))
			}
		}
		found, err := rowset.Get(schema, tablet.Views, []column.Value{batch.Columns[0].Value(row)}, columns, &got)
		if tablet.Check(err); !found || got.Rows != 1 || column.CompareRows(got.Columns, 0, want.Columns, row) != 0 {
			t.Fatalf("found %v:\n got %s\nwant %s", found, rowsettest.Print(got.Columns, 0), rowsettest.Print(want.Columns, row))
		}
	}
}

// A memtable holds a repeated text once, but the records hold it for every row.
func TestRecordsCountAsMemory(t *testing.T) {
	const rows, length, segmentBytes = 100, 1000, 300_000
	schema := rowsettest.Schema(column.UniqueKeys, 1, bigint, text)
	tablet := rowsettest.NewTablet(t, vfs.NewMem(), rowset.WriteOptions{Schema: schema, RowStore: true, SegmentBytes: segmentBytes})
	memory := budget.New("loads", 1)
	w := tablet.Store.NewWriter(tablet.WriteOptions, memory)
	for n := 1; n <= 9; n++ {
		batch := column.NewBatch(schema.Types())
		for ; batch.Rows < rows; batch.Rows++ {
			batch.Columns[0].AppendInt(int64(batch.Rows*10 + n))
			batch.Columns[1].AppendString(strings.Repeat("x", length))
		}
		_, err := w.Append(batch, nil)
		if tablet.Check(err); memory.Used() < int64(n*rows*length) {
			t.Fatalf("%d rows are charged only %d bytes", n*rows, memory.Used())
		}
	}
	r, err := w.Finish()
	if tablet.Check(err); memory.Used() != 0 || len(r.Meta().Segments) != 3 {
		t.Fatalf("%d bytes are left, and the segments are %+v", memory.Used(), r.Meta().Segments)
	}
	if width := r.Meta().Segments[0].Width; width < length {
		t.Errorf("a merge would allow %d bytes for a row", width)
	}
}
