package rowset_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/columntest"
	"github.com/doric-db/doric/compaction"
	"github.com/doric-db/doric/rowset"
	"github.com/doric-db/doric/rowset/rowsettest"
)

var histories = flag.Int("histories", 75, "random histories to check against the model")

// row is a vector of one value for each column.
type row []*column.Vector

// history runs random operations on a tablet and on a plain list of rows.
type history struct {
	*rowsettest.Tablet
	r    *rand.Rand
	disk *vfs.MemFS
	keys *column.Batch // The keys to choose from.
	rows []row         // Delete markers included.
}

func TestHistoriesMatchTheModel(t *testing.T) {
	for seed := range *histories {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			h := newHistory(t, uint64(seed))
			for range 25 {
				switch h.r.IntN(10) {
				case 0, 1:
					h.compact()
				case 2:
					h.crash()
				case 3:
					h.addColumn()
				default:
					h.write()
				}
				h.verify()
			}
		})
	}
}

func newHistory(t *testing.T, seed uint64) *history {
	r := rand.New(rand.NewPCG(seed, 1))
	schema := rowsettest.Schema(column.Model(seed%3), 1+r.IntN(2))
	add := func(c column.Column) {
		c.ID, c.Nullable = column.ID(len(schema.Columns)+1), !c.Hidden
		schema.Columns = append(schema.Columns, c)
	}
	keys := &column.Batch{Rows: 5 + r.IntN(150)}
	for range schema.Keys {
		t := columntest.RandomType(r, 0)
		for t.Kind.IsFloat() { // Equal keys must print alike, and -0 does not.
			t = columntest.RandomType(r, 0)
		}
		add(column.Column{Type: t})
		keys.Columns = append(keys.Columns, columntest.Random(r, t, keys.Rows))
	}
	if schema.Model == column.AggregateKeys {
		add(column.Column{Type: column.Of(column.BigInt), Aggregation: column.Sum})
		add(column.Column{Type: column.Of(column.LargeInt), Aggregation: column.Sum})
		add(column.Column{Type: column.Of(column.String), Aggregation: column.Min})
		add(column.Column{Type: column.DecimalOf(38, 9), Aggregation: column.Max})
		add(column.Column{Type: columntest.RandomType(r, 1), Aggregation: column.Replace})
		add(column.Column{Type: columntest.RandomType(r, 1), Aggregation: column.ReplaceIfNotNull})
	} else {
		add(column.Column{Type: column.Of(column.TinyInt)})
		add(column.Column{Type: columntest.RandomType(r, 2)})
	}
	if schema.Model == column.UniqueKeys {
		add(column.Column{Name: column.DeleteSignName, Type: column.Of(column.TinyInt), Hidden: true})
		if r.IntN(2) == 0 {
			schema.Sequence = schema.Columns[schema.Keys].ID
		}
	}
	disk := vfs.NewCrashableMem()
	options := rowset.WriteOptions{Schema: schema, InlineBytes: 1000, SegmentRows: 8 + r.IntN(100), BlockRows: 3 + r.IntN(70)}
	options.RowStore = options.BlockRows%2 == 0
	return &history{Tablet: rowsettest.NewTablet(t, disk, options), r: r, disk: disk, keys: keys}
}

func (h *history) randomBatch(schema *column.Schema) *column.Batch {
	batch, picks := column.NewBatch(schema.Types()), make([]uint32, 1+h.r.IntN(1<<h.r.IntN(8)))
	for i := range picks {
		picks[i] = uint32(h.r.IntN(h.keys.Rows))
	}
	batch.Rows = len(picks)
	for col, c := range schema.Columns {
		v := batch.Columns[col]
		switch {
		case col < schema.Keys:
			v.AppendRows(h.keys.Columns[col], picks)
		case c.Hidden:
			for range picks {
				v.AppendInt(int64(h.r.IntN(5) / 4))
			}
		case c.Aggregation == column.Sum:
			for range picks {
				x := h.r.Int64N(1<<40) - 1<<39
				if h.r.IntN(3) == 0 {
					v.AppendNull()
				} else if c.Type.Kind == column.BigInt {
					v.AppendInt(x)
				} else {
					v.AppendWide(column.Int128{Lo: h.r.Uint64(), Hi: x})
				}
			}
		default:
			v = columntest.Random(h.r, c.Type, batch.Rows)
		}
		if h.r.IntN(2) == 0 {
			v = columntest.Coded(v)
		}
		batch.Columns[col] = v
	}
	return batch
}

func (h *history) write() {
	switch choice := h.r.IntN(6); {
	case choice == 0:
		h.delete()
	case choice == 1 && h.Schema.Model == column.UniqueKeys:
		h.patch()
	default:
		batches := []*column.Batch{h.randomBatch(h.Schema), h.randomBatch(h.Schema)}
		h.Add(h.Write(h.Schema, batches...))
		for _, batch := range batches {
			for i := range batch.Rows {
				h.apply(batch.Slice(i, i+1).Clone().Columns)
			}
		}
	}
}

func (h *history) find(key row) int {
	return slices.IndexFunc(h.rows, func(r row) bool { return column.CompareRows(r[:h.Schema.Keys], 0, key, 0) == 0 })
}

func (h *history) isMarker(r row) bool {
	sign := h.Schema.Index(column.DeleteSignName)
	return sign >= 0 && r[sign].Ints[0] != 0
}

func (h *history) apply(r row) {
	at := h.find(r)
	switch sequence := h.Schema.IndexOf(h.Schema.Sequence); {
	case at < 0 || h.Schema.Model == column.DuplicateKeys:
		h.rows = append(h.rows, r)
	case h.Schema.Model == column.AggregateKeys:
		for col, c := range h.Schema.Columns {
			h.rows[at][col] = fold(c.Aggregation, h.rows[at][col], r[col])
		}
	case sequence < 0 || column.Compare(r[sequence], 0, h.rows[at][sequence], 0) >= 0:
		h.rows[at] = r
	}
}

func fold(how column.Aggregation, old, next *column.Vector) *column.Vector {
	switch {
	case how == column.Replace || old.IsNull(0):
		return next
	case next.IsNull(0):
		return old
	case how == column.Sum:
		x, y := old.Value(0), next.Value(0)
		wide, _ := x.Wide.Add(y.Wide)
		return column.VectorOf(old.Type, column.Value{Int: x.Int + y.Int, Wide: wide})
	case how == column.Min && column.Compare(old, 0, next, 0) < 0, how == column.Max && column.Compare(old, 0, next, 0) > 0:
		return old
	default:
		return next
	}
}

// patch updates one column that is not the sequence.
func (h *history) patch() {
	schema, col := *h.Schema, h.Schema.Keys+1
	schema.Columns, schema.Sequence = append(slices.Clone(schema.Columns[:schema.Keys]), schema.Columns[col]), 0
	batch := h.randomBatch(&schema)
	partial, w := h.Write(&schema, batch), h.Store.NewWriter(h.WriteOptions, nil)
	h.Check(rowset.Complete(h.T.Context(), w, rowset.Patch{Rowset: partial, Schema: &schema}, h.Views))
	whole, err := w.Finish()
	h.Check(err)
	h.Check(h.Store.Remove(partial))
	h.Add(whole)
	for i := range batch.Rows {
		given, r := batch.Slice(i, i+1).Clone().Columns, make(row, len(h.Schema.Columns))
		at := h.find(given)
		for col, c := range h.Schema.Columns {
			if r[col] = h.defaultOf(c); at >= 0 && (!h.isMarker(h.rows[at]) || c.ID == h.Schema.Sequence) {
				r[col] = h.rows[at][col]
			}
		}
		copy(r, given[:schema.Keys])
		r[col] = given[schema.Keys]
		h.apply(r)
	}
}

func (h *history) defaultOf(c column.Column) *column.Vector {
	text := "NULL"
	if c.Default != nil {
		text = *c.Default
	} else if c.Hidden {
		text = "0"
	}
	return h.Parse(&column.Schema{Columns: []column.Column{c}}, text).Columns[0]
}

func (h *history) randomCondition(columns int) column.ColumnPredicate {
	col := h.r.IntN(columns)
	x := column.Value{Null: true}
	if len(h.rows) > 0 {
		x = h.rows[h.r.IntN(len(h.rows))][col].Value(0)
	}
	p := column.Predicate{Negate: true, Nulls: true}
	if bound := (column.Bound{Value: x, Set: true}); !x.Null {
		p = []column.Predicate{column.OneOf(x), column.OneOf(x), {Low: bound}, {High: bound, Nulls: true}}[h.r.IntN(4)]
	}
	return column.ColumnPredicate{Column: col, Predicate: p}
}

func (h *history) delete() {
	columns := h.Schema.Keys + 1
	if h.Schema.Model == column.AggregateKeys {
		columns--
	}
	p := h.randomCondition(columns)
	h.Delete(p)
	h.rows = slices.DeleteFunc(h.rows, func(r row) bool { return !h.isMarker(r) && p.Matches(r[p.Column].Value(0)) })
}

// compact merges some rowsets while writes land.
func (h *history) compact() {
	if len(h.Views) == 0 {
		return
	}
	first := h.r.IntN(len(h.Views))
	end := first + 1 + h.r.IntN(len(h.Views)-first)
	result, err := compaction.Merge(h.T.Context(), h.Store, h.Views[first:end], compaction.Options{WriteOptions: h.WriteOptions})
	h.Check(err)
	if result.Rowset.Meta().Overlapping {
		h.T.Fatal("a merge's segments overlap")
	}
	for range h.r.IntN(3) {
		h.write()
	}
	var deletes []rowset.Deletes
	for _, v := range h.Views[first:end] {
		deletes = append(deletes, v.Deletes)
		h.Check(h.Store.Remove(v.Rowset))
	}
	h.Views = slices.Replace(h.Views, first, end, rowset.View{Rowset: result.Rowset, Deletes: result.Carry(deletes)})
	h.Store.IDs.Release(result.Rowset.Meta().ID)
}

// crash drops all that is not synced, and reopens the views from their records.
func (h *history) crash() {
	h.Check(h.Store.SyncDir()) // Or removed files would come back, for a sweeper to find.
	h.disk = h.disk.CrashClone(vfs.CrashCloneCfg{})
	reopened := rowsettest.NewTablet(h.T, h.disk, h.WriteOptions)
	for _, v := range h.Views {
		var meta rowset.Meta
		var deletes rowset.Deletes
		record, err := v.Rowset.Meta().AppendBinary(nil)
		h.Check(err)
		h.Check(meta.UnmarshalBinary(record))
		record, err = v.Deletes.AppendBinary(nil)
		h.Check(err)
		h.Check(deletes.UnmarshalBinary(record))
		r := reopened.Store.Open(&meta)
		h.Check(rowset.Verify(r))
		reopened.Views = append(reopened.Views, rowset.View{Rowset: r, Deletes: deletes})
	}
	h.Tablet = reopened
}

func (h *history) addColumn() {
	schema, seven := *h.Schema, "7"
	c := column.Column{ID: column.ID(len(schema.Columns) + 1), Type: column.Of(column.Int), Nullable: true, Default: &seven}
	at := len(schema.Visible())
	if schema.Model != column.DuplicateKeys && schema.Keys < 3 && h.r.IntN(2) == 0 {
		at = h.r.IntN(schema.Keys + 1)
		schema.Keys++
		key := column.NewVector(c.Type)
		for range h.keys.Rows {
			key.AppendInt(6 + h.r.Int64N(3))
		}
		h.keys.Columns = slices.Insert(h.keys.Columns, at, key)
	} else if schema.Model == column.AggregateKeys {
		c.Aggregation = column.Max
	}
	schema.Columns = slices.Insert(slices.Clone(schema.Columns), at, c)
	schema.Version++
	h.Schema = &schema
	for i := range h.rows {
		h.rows[i] = slices.Insert(h.rows[i], at, h.defaultOf(c))
	}
}

func (h *history) verify() {
	for _, hints := range [][]column.ColumnPredicate{nil, {h.randomCondition(h.Schema.Keys + 1)}} {
		var want []string
		for _, r := range h.rows {
			if !h.isMarker(r) && (hints == nil || hints[0].Matches(r[hints[0].Column].Value(0))) {
				want = append(want, rowsettest.Print(r, 0))
			}
		}
		sameRows(h.T, h.Rows(hints...), want...)
	}
	var files []string
	for _, v := range h.Views {
		files = append(files, v.Rowset.Meta().Files()...)
	}
	sameRows(h.T, h.Files(), files...)
	if n := h.Store.IDs.Count(); n != 0 {
		h.T.Fatalf("%d IDs are in use", n)
	}
	if h.Schema.Model == column.UniqueKeys {
		h.verifyGet()
	}
}

func (h *history) verifyGet() {
	i := h.r.IntN(h.keys.Rows)
	var key []column.Value
	var columns []int
	for col := range h.Schema.Columns {
		if columns = append(columns, col); col < h.Schema.Keys {
			key = append(key, h.keys.Columns[col].Value(i))
		}
	}
	got := column.NewBatch(h.Schema.Types())
	found, err := rowset.Get(h.Schema, h.Views, key, columns, got)
	h.Check(err)
	at := h.find(h.keys.Slice(i, i+1).Columns)
	if want := at >= 0 && !h.isMarker(h.rows[at]); found != want {
		h.T.Fatalf("Get(%v) found a row: %v, want %v", key, found, want)
	}
	if found {
		sameRows(h.T, []string{rowsettest.Print(got.Columns, 0)}, rowsettest.Print(h.rows[at], 0))
	}
}

func sameRows(t testing.TB, got []string, want ...string) {
	t.Helper()
	got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	if !slices.Equal(got, want) {
		at := 0
		for at < min(len(got), len(want)) && got[at] == want[at] {
			at++
		}
		t.Fatalf("got %d rows, want %d; from the first difference:\n got %q\nwant %q",
			len(got), len(want), got[at:min(at+3, len(got))], want[at:min(at+3, len(want))])
	}
}
