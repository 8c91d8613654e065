package rowset_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/compaction"
	"github.com/doric-db/doric/rowset"
	"github.com/doric-db/doric/rowset/rowsettest"
)

var (
	bigint = column.Of(column.BigInt)
	text   = column.Of(column.String)
)

func newTablet(t *testing.T, schema *column.Schema) *rowsettest.Tablet {
	return rowsettest.NewTablet(t, vfs.NewMem(), rowset.WriteOptions{Schema: schema})
}

func compactAll(tablet *rowsettest.Tablet) {
	result, err := compaction.Merge(tablet.T.Context(), tablet.Store, tablet.Views, compaction.Options{WriteOptions: tablet.WriteOptions})
	tablet.Check(err)
	tablet.Views = []rowset.View{{Rowset: result.Rowset}}
}

func alter(tablet *rowsettest.Tablet, change func(*column.Schema)) {
	schema := *tablet.Schema
	schema.Columns = slices.Clone(schema.Columns)
	schema.Version++
	change(&schema)
	tablet.Schema = &schema
}

func equals(col int, x column.Value) column.ColumnPredicate {
	return column.ColumnPredicate{Column: col, Predicate: column.OneOf(x)}
}

func TestIDs(t *testing.T) {
	g, other := rowset.NewGenerator(), rowset.NewGenerator()
	id, foreign := g.Next(), other.Next()
	if s := id.String(); len(s) != 48 || !strings.HasPrefix(s, "0200000000000001") || id == foreign || id == g.Next() {
		t.Fatalf("IDs %s and %s", id, foreign)
	}
	if g.Release(foreign); g.Count() != 2 || !g.InUse(id) || g.InUse(foreign) {
		t.Errorf("%d IDs in use", g.Count())
	}
	if g.Release(id); g.Count() != 1 || g.InUse(id) {
		t.Errorf("%d IDs in use after a release", g.Count())
	}
	if got, n, ok := rowset.ParseFileName(rowset.FileName(id, 12)); !ok || got != id || n != 12 {
		t.Errorf("parsed %s, %d, %v", got, n, ok)
	}
	for _, name := range []string{"", "15007_2_2_6_0_0.dat", id.String() + "_01.dat", id.String() + "_-1.dat", id.String() + "_0.idx", id.String() + "00_0.dat"} {
		if _, _, ok := rowset.ParseFileName(name); ok {
			t.Errorf("took %q for a segment", name)
		}
	}
}

func FuzzRecords(f *testing.F) {
	meta := rowset.Meta{ID: rowset.NewGenerator().Next(), Segments: []rowset.SegmentMeta{{Rows: 9, Bytes: 99}}}
	meta.Markers.Add(1, 2, 3)
	record, _ := meta.AppendBinary(nil)
	for n := range len(record) + 1 {
		f.Add(record[:n])
	}
	f.Fuzz(func(t *testing.T, record []byte) {
		var meta rowset.Meta
		if err := meta.UnmarshalBinary(record); err != nil && !errors.Is(err, column.ErrCorrupt) {
			t.Fatal(err)
		}
	})
}

func TestOverflowingSumFailsOnlyTheQueryThatReturnsIt(t *testing.T) {
	for _, c := range []struct {
		t   column.Type
		max string
	}{
		{column.Of(column.TinyInt), "127"},
		{bigint, "9223372036854775807"},
		{column.DecimalOf(3, 1), "99.9"},
		{column.Of(column.LargeInt), column.MaxInt128.String()},
		{column.DecimalOf(38, 2), strings.Repeat("9", 36) + ".99"},
	} {
		schema := rowsettest.Schema(column.AggregateKeys, 1, bigint, c.t)
		schema.Columns[1].Aggregation = column.Sum
		tablet := newTablet(t, schema)
		tablet.Load("1|"+c.max, "1|"+c.max, "2|"+c.max)
		tablet.Load("1|" + c.max)
		for range 2 {
			err := tablet.Scan(rowset.Scan{}, func(column.Block, []*column.Vector, []uint32) {})
			if err == nil || !strings.Contains(err.Error(), "column b") {
				t.Errorf("%s: reading the overflow gave %v", c.t, err)
			}
			sameRows(t, tablet.Rows(equals(0, column.Value{Int: 2})), "2|"+c.max)
			compactAll(tablet)
		}
		tablet.Load("1|-"+c.max, "1|-"+c.max)
		sameRows(t, tablet.Rows(), "1|"+c.max, "2|"+c.max)
	}
}

func TestRetypedColumns(t *testing.T) {
	tablet := newTablet(t, rowsettest.Schema(column.UniqueKeys, 1, column.Of(column.Int), column.Of(column.Int), text))
	tablet.Load("1|9|5", "2|10|6", "3|11|not a number")
	tablet.Delete(equals(0, column.Value{Int: 3}))
	alter(tablet, func(s *column.Schema) {
		s.Columns[0].Type, s.Columns[1].Type, s.Columns[2].Type = column.Of(column.LargeInt), text, bigint
	})
	tablet.Load("2|10|7")
	below := column.ColumnPredicate{Column: 1, Predicate: column.Predicate{Low: column.Bound{Value: column.Value{Bytes: []byte("5")}, Set: true}}}
	for range 2 {
		sameRows(t, tablet.Rows(), "1|9|5", "2|10|7")
		sameRows(t, tablet.Rows(below), "1|9|5")
		sameRows(t, tablet.Rows(equals(2, column.Value{Int: 5})), "1|9|5")
		compactAll(tablet)
	}
}

func TestRetypedSum(t *testing.T) {
	schema := rowsettest.Schema(column.AggregateKeys, 1, bigint, column.DecimalOf(4, 1))
	schema.Columns[1].Aggregation = column.Sum
	tablet := newTablet(t, schema)
	tablet.Load("1|999.9", "1|999.9")
	alter(tablet, func(s *column.Schema) { s.Columns[1].Type = column.DecimalOf(30, 2) })
	tablet.Load("1|0.01")
	alter(tablet, func(s *column.Schema) { s.Columns[1].Type = column.DecimalOf(38, 3) })
	tablet.Load("1|0.001")
	sameRows(t, tablet.Rows(), "1|1999.811")
	compactAll(tablet)
	sameRows(t, tablet.Rows(), "1|1999.811")
}

func TestDuplicateTableSurvivesLosingItsOrder(t *testing.T) {
	tablet := newTablet(t, rowsettest.Schema(column.DuplicateKeys, 2, bigint, bigint))
	tablet.BlockRows = 2
	tablet.Load("1|9", "2|1", "3|8", "4|2", "5|7")
	tablet.Load("1|6", "2|3", "3|5", "4|4")
	alter(tablet, func(s *column.Schema) { s.Columns, s.Keys = s.Columns[1:], 1 })
	compactAll(tablet)
	sameRows(t, tablet.Rows(), "1", "2", "3", "4", "5", "6", "7", "8", "9")
	for x := range int64(9) {
		sameRows(t, tablet.Rows(equals(0, column.Value{Int: x + 1})), fmt.Sprint(x+1))
	}
}

func TestLargeFoldIsCutIntoMorsels(t *testing.T) {
	const rows = 60_000
	schema := rowsettest.Schema(column.AggregateKeys, 1, bigint, bigint)
	schema.Columns[1].Aggregation = column.Sum
	tablet := newTablet(t, schema)
	tablet.SegmentRows = 25_000
	for step := range int64(3) {
		batch := column.NewBatch(schema.Types())
		for k := int64(0); k < rows; k += step + 1 {
			batch.AppendRange(&column.Batch{Columns: []*column.Vector{{Ints: []int64{k}}, {Ints: []int64{1}}}}, 0, 1)
		}
		tablet.Add(tablet.Write(schema, batch))
	}
	source, err := rowset.NewSource(rowset.Scan{Schema: schema}, [][]rowset.View{tablet.Views})
	if tablet.Check(err); source.Morsels() < 2 {
		t.Errorf("%d morsels", source.Morsels())
	}
	next := int64(0)
	tablet.Check(tablet.Scan(rowset.Scan{}, func(_ column.Block, columns []*column.Vector, _ []uint32) {
		for i, k := range columns[0].Ints {
			if want := 1 + (k+1)%2 + (k+2)%3/2; k != next || columns[1].Ints[i] != want {
				t.Fatalf("row %d is %d|%d, want the sum %d", next, k, columns[1].Ints[i], want)
			}
			next++
		}
	}))
	if next != rows {
		t.Errorf("%d rows, want %d", next, rows)
	}
}

func TestPatchOfAnAbsentKey(t *testing.T) {
	schema := rowsettest.Schema(column.UniqueKeys, 1, bigint, bigint, column.DateTimeOf(3), bigint)
	schema.Columns[2].DefaultNow = true
	tablet := newTablet(t, schema)
	tablet.Load("1|1|NULL|1")
	partial := *schema
	partial.Columns = schema.Columns[:2]
	patch := func(mustExist bool, rows ...string) error {
		w := tablet.Store.NewWriter(tablet.WriteOptions, nil)
		defer w.Abort()
		err := rowset.Complete(t.Context(), w, rowset.Patch{
			Rowset: tablet.Write(&partial, tablet.Parse(&partial, rows...)), Schema: &partial,
			MustExist: mustExist, Now: time.Date(2024, 5, 6, 7, 8, 9, 999_999_999, time.UTC),
		}, tablet.Views)
		if err == nil {
			r, err := w.Finish()
			tablet.Check(err)
			tablet.Add(r)
		}
		return err
	}
	if err := patch(true, "1|2", "2|2"); !errors.Is(err, rowset.ErrAbsentKey) {
		t.Errorf("with MustExist: %v", err)
	}
	tablet.Check(patch(false, "1|3", "2|3"))
	sameRows(t, tablet.Rows(), "1|3|NULL|1", "2|3|2024-05-06 07:08:09.999|NULL")
	alter(tablet, func(s *column.Schema) { s.Columns[3].Nullable = false })
	if err := patch(false, "3|4"); !errors.Is(err, rowset.ErrAbsentKey) || !strings.Contains(err.Error(), "column d") {
		t.Errorf("with a required column: %v", err)
	}
}
