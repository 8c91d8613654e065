package segment

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/columntest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func columnsOf(b *column.Batch) (columns []column.Column, ids []column.ID) {
	for i, v := range b.Columns {
		id := column.ID(len(b.Columns) - i)
		columns, ids = append(columns, column.Column{ID: id, Name: fmt.Sprint("c", i), Type: v.Type}), append(ids, id)
	}
	return columns, ids
}

func write(t testing.TB, w *Writer, columns []column.Column, b *column.Batch, order []uint32, options WriterOptions) []byte {
	t.Helper()
	var file bytes.Buffer
	w.Reset(&file, columns, options)
	if err := w.Write(b, order); err != nil {
		t.Fatal(err)
	}
	if err := w.Finish(); err != nil || w.Size() != int64(file.Len()) {
		t.Fatalf("Finish: %v; Size is %d of %d bytes", err, w.Size(), file.Len())
	}
	return file.Bytes()
}

func openFile(data []byte, cache *Cache) (*Reader, error) {
	return Open(bytes.NewReader(data), int64(len(data)), "test.dat", cache)
}

func cacheOf(size int64) *Cache { return NewCache(func() int64 { return size }) }

// randomVector returns rows with edge cases, which may come in runs, from a small pool, or be mostly NULL.
func randomVector(r *rand.Rand, t column.Type, n int) *column.Vector {
	pool := columntest.Random(r, t, 1+r.IntN([]int{2, 20, n + 1, n + 1}[r.IntN(4)]))
	v, stay, nulls, row := column.NewVector(t), r.IntN(3)*45, r.IntN(4)/3*r.IntN(101), 0
	distinct := t.Layout() == column.BytesLayout && r.IntN(3) == 0
	for i := range n {
		if r.IntN(100) >= stay {
			row = r.IntN(pool.Len())
		}
		switch {
		case r.IntN(100) < nulls:
			v.AppendNull()
		case distinct:
			v.AppendString(fmt.Sprint("some common start/", r.IntN(n), "/", i%3, string(pool.Bytes(row))))
		default:
			v.AppendRow(pool, row)
		}
	}
	if r.IntN(2) == 0 {
		return columntest.Coded(v)
	}
	return v
}

func randomRows(r *rand.Rand, n int) []uint32 {
	rows, share := []uint32{}, []float64{0.002, 0.03, 0.5, 0.99}[r.IntN(4)]
	for i := range n {
		if r.Float64() < share {
			rows = append(rows, uint32(i))
		}
	}
	return rows
}

func sameRows(t *testing.T, got, want *column.Vector) {
	t.Helper()
	if err := got.Check(); err != nil || !got.Type.Equal(want.Type) || got.Len() != want.Len() {
		t.Fatalf("%d rows of %s, want %d of %s: %v", got.Len(), got.Type, want.Len(), want.Type, err)
	}
	for i := range want.Len() {
		if column.Compare(got, i, want, i) != 0 {
			t.Fatalf("%s, row %d is %s, want %s", want.Type, i, columntest.Texts(got)[i], columntest.Texts(want)[i])
		}
	}
}

func checkStats(t *testing.T, got column.Stats, v *column.Vector) {
	t.Helper()
	want := column.ComputeStats(v)
	for _, x := range v.Ints {
		want.Sum = want.Sum.AddInt(x)
	}
	low, high, isText := got.Min.Compare(want.Min), got.Max.Compare(want.Max), v.Type.Layout() == column.BytesLayout
	switch {
	case !got.Counted || got.Rows != want.Rows || got.Nulls != want.Nulls:
	case got.Summed != (v.Type.Layout() == column.IntLayout) || got.Sum != want.Sum:
	case !isText && (got.Bounded != want.Bounded || got.Tight != want.Tight):
	case got.Bounded && (low > 0 || high < 0 || len(got.Min.Bytes) > 64 || len(got.Max.Bytes) > 64):
	case got.Tight && (low != 0 || high != 0):
	default:
		return
	}
	t.Fatalf("%s: stats are %+v, want %+v", v.Type, got, want)
}

// checkColumn compares everything that a cursor says about a column with want.
func checkColumn(t *testing.T, r *rand.Rand, c *Cursor, reader *Reader, col int, want *column.Vector) {
	t.Helper()
	var predicates []*column.Predicate
	for range min(5, want.Len()) {
		predicates = append(predicates, columntest.RandomPredicate(r, want))
	}
	for _, block := range r.Perm(reader.Blocks()) {
		start, end := reader.BlockStart(block), reader.BlockStart(block+1)
		if c.Seek(block); c.Rows() != end-start || reader.BlockOf(start) != block || reader.BlockOf(end-1) != block {
			t.Fatalf("block %d of rows %d to %d is misplaced", block, start, end)
		}
		part, picked, rows := want.Slice(start, end), column.NewVector(want.Type), randomRows(r, c.Rows())
		checkStats(t, c.Stats(col), part)
		picked.AppendRows(part, rows)
		sameRows(t, must(c.Read(col, rows)), picked)
		for _, p := range predicates {
			got := make(column.Mask, ceilDiv(c.Rows(), 64))
			for _, row := range randomRows(r, c.Rows()) {
				got.Add(int(row))
			}
			matches := slices.Clone(got)
			matches.Keep(func(row int) bool {
				if want.Type.Kind.IsNested() {
					return p.Matches(column.Value{Null: part.IsNull(row)})
				}
				return p.Matches(part.Value(row))
			})
			if err := c.Filter(col, p, got); err != nil || !slices.Equal(got, matches) {
				t.Fatalf("%s, %+v: %v\n got %x\nwant %x", want.Type, *p, err, got, matches)
			}
		}
		if r.IntN(2) == 0 {
			sameRows(t, must(c.Read(col, nil)), part)
		}
	}
}

// One writer and one cursor serve every case, since they must leave nothing behind.
func FuzzRoundTrip(f *testing.F) {
	for seed := range uint64(96) {
		f.Add(seed)
	}
	var (
		w Writer
		c Cursor
	)
	f.Fuzz(func(t *testing.T, seed uint64) {
		r := rand.New(rand.NewPCG(seed, 2))
		rows, depth := r.IntN(2000), 3
		options := WriterOptions{BlockRows: []int{7, 64, 300, 0}[r.IntN(4)], ChunkRows: r.IntN(3) * 600, Zstd: r.IntN(5) == 0, Light: r.IntN(5) == 0}
		if seed%8 == 0 {
			rows, depth, options.BlockRows, options.ChunkRows = 20000, 0, 0, 0
		}
		b := &column.Batch{Rows: rows}
		for range 4 {
			b.Columns = append(b.Columns, randomVector(r, columntest.RandomType(r, r.IntN(depth+1)), rows))
		}
		columns, ids := columnsOf(b)
		columns[r.IntN(4)].Bloom = true
		want, order := b, []uint32(nil)
		if r.IntN(2) == 0 {
			options.Keys = r.IntN(3)
			order = append([]uint32{}, randomRows(r, rows)...)
			slices.SortFunc(order, func(i, j uint32) int {
				return column.CompareRows(b.Columns[:max(1, options.Keys)], int(i), b.Columns, int(j))
			})
			want = column.NewBatch(b.Types())
			want.AppendRows(b, order)
		}
		data, cache := write(t, &w, columns, b, order, options), []*Cache{nil, cacheOf(20 << 10), cacheOf(1 << 30)}[r.IntN(3)]
		reader := must(openFile(data, cache))
		if r.IntN(2) == 0 {
			reader = must(OpenBytes(data, "inline", cache))
		}
		if err := reader.Verify(); err != nil || reader.Rows() != want.Rows {
			t.Fatalf("%d rows, want %d: %v", reader.Rows(), want.Rows, err)
		}
		for range 2 {
			c.Bind(reader, ids)
			c.NoFill = r.IntN(4) == 0
			for i, v := range want.Columns {
				checkStats(t, reader.Stats(ids[i]), v)
				checkColumn(t, r, &c, reader, i, v)
			}
		}
		if stats := cache.Stats(); stats.Bytes > stats.Limit {
			t.Fatalf("the cache is over its limit: %+v", stats)
		}
		if reader.Close(); cache.Stats().Bytes != 0 || cache.Stats().Entries != 0 {
			t.Fatalf("Close left %+v", cache.Stats())
		}
	})
}

func TestLongValuesAndLongLists(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 10))
	text, lists := column.NewVector(column.Of(column.String)), column.NewVector(column.ArrayOf(column.Of(column.Int)))
	for row := range 20 {
		start := len(text.Data)
		for range row % 4 * 20000 {
			text.Data = fmt.Append(text.Data, "word ", r.IntN(1+len(text.Data)%1000))
		}
		text.EndBytes(start)
		start = lists.Children[0].Len()
		for i := range row % 3 * 10000 {
			lists.Children[0].AppendInt(int64(column.HashInt(int64(i/3+r.IntN(9))) >> 33))
		}
		lists.EndList(start)
	}
	b := &column.Batch{Rows: text.Len(), Columns: []*column.Vector{text, lists}}
	columns, ids := columnsOf(b)
	reader := must(openFile(write(t, new(Writer), columns, b, nil, WriterOptions{}), nil))
	var c Cursor
	c.Bind(reader, ids)
	for range 4 {
		for i, v := range b.Columns {
			checkColumn(t, r, &c, reader, i, v)
		}
	}
}

// A dropped key column can leave a table's rows out of order, and no zone map may suffer for it.
func TestBoundsDoNotTrustTheSortKey(t *testing.T) {
	v := column.NewVector(column.Of(column.String))
	for _, text := range []string{"m", "z", "a", "m", "m", "m"} {
		v.AppendString(text)
	}
	for _, v := range []*column.Vector{v, columntest.Coded(v)} {
		b := &column.Batch{Rows: v.Len(), Columns: []*column.Vector{v}}
		columns, ids := columnsOf(b)
		checkStats(t, must(openFile(write(t, new(Writer), columns, b, nil, WriterOptions{Keys: 1}), nil)).Stats(ids[0]), v)
	}
}

func FuzzFind(f *testing.F) {
	for seed := range uint64(60) {
		f.Add(seed)
	}
	var finder Finder
	f.Fuzz(func(t *testing.T, seed uint64) {
		r := rand.New(rand.NewPCG(seed, 3))
		all := &column.Batch{Rows: 1 + r.IntN(3000)}
		options := WriterOptions{Keys: 1 + r.IntN(3), Unique: r.IntN(4) > 0, BlockRows: r.IntN(3) * 50, ChunkRows: r.IntN(3) * 400, Light: r.IntN(4) == 0}
		for range options.Keys {
			all.Columns = append(all.Columns, randomVector(r, columntest.RandomType(r, 0), all.Rows))
		}
		if seed%3 == 0 {
			v, step := column.NewVector(column.Of(column.BigInt)), 1+r.Int64N(50)
			for i, x := 0, int64(-9999); i < 20000; i, x = i+1, x+1+r.Int64N(step)+int64(r.IntN(99)/98)<<20 {
				v.AppendInt(x)
			}
			all, options.Keys = &column.Batch{Rows: v.Len(), Columns: []*column.Vector{v}}, 1
		}
		compare := func(i, j uint32) int { return column.CompareRows(all.Columns, int(i), all.Columns, int(j)) }
		stored, sought := randomRows(r, all.Rows), randomRows(r, all.Rows)
		slices.SortFunc(stored, compare)
		slices.SortFunc(sought, compare)
		stored = slices.CompactFunc(stored, func(i, j uint32) bool { return compare(i, j) == 0 })
		columns, _ := columnsOf(all)
		reader := must(openFile(write(t, new(Writer), columns, all, stored, options), cacheOf(1<<20)))

		keys, wanted := column.NewBatch(all.Types()), column.Mask(nil)
		keys.Gather(all, sought)
		if r.IntN(2) == 0 {
			wanted = wanted.Fill(len(sought))
			wanted.Keep(func(int) bool { return r.IntN(2) == 0 })
		}
		var want []Hit
		for i, key := range sought {
			if row, found := slices.BinarySearchFunc(stored, key, compare); found && (wanted == nil || wanted.Has(i)) {
				want = append(want, Hit{uint32(i), uint32(row)})
			}
		}
		finder.Reset(keys.Columns)
		if got := must(finder.Find(nil, reader, wanted)); !slices.Equal(got, want) {
			t.Fatalf("keys of %v:\n got %v\nwant %v", all.Types(), got, want)
		}
	})
}
