package upgrade

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/columntest"
	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/meta"
	"github.com/doric-db/doric/segment"
)

// everyEncoding is the steps that segment.Reader.Describe can name.
var everyEncoding = strings.Fields("alp codes constant counter delta dictionary front fsst nulls offsets packed patched runs struct text")

const frozenDatabase = "frozen"

// writeFrozen writes a directory with every type, key model, encoding and rowset format, and what it should read as.
func writeFrozen(t *testing.T, dir string) {
	r := newRoot(t)
	r.addScenarios(len(scenarios))
	r.finish("store")
	_, err := r.upgrade(Options{})
	r.check(err)
	var description string
	r.serve(func(s served) {
		s.check(s.CreateDatabase(frozenDatabase))
		random := rand.New(rand.NewPCG(1, 1))
		s.addTypes(random, "types", nil)
		s.addTypes(random, "zstd", map[string]string{"compression": "zstd"})
		s.addShapes(random)
		s.addModels(random)
		s.check(s.Sweep())
		if description = s.describe(); !slices.Equal(s.rowsetFormats(), []string{"alpha", "inline", "segment"}) {
			t.Fatalf("it has only the rowset formats %v", s.rowsetFormats())
		}
	})
	r.check(os.RemoveAll(dir))
	out, encodings := &oldRoot{t: t, fs: vfs.Default, dir: dir}, map[string]bool{}
	for _, part := range []string{meta.Dir, engine.SegmentDir} {
		for name, data := range tree(t, r.fs, filepath.Join(r.dir, part)) {
			out.write(strings.TrimPrefix(name, r.dir), []byte(data))
			if reader, err := segment.OpenBytes([]byte(data), name, nil); err == nil {
				columns, err := reader.Describe()
				r.check(err)
				for _, c := range columns {
					for chain := range c.Encodings {
						for step := range strings.SplitSeq(chain, ">") {
							encodings[step] = true
						}
					}
				}
			}
		}
	}
	if got := slices.Sorted(maps.Keys(encodings)); !slices.Equal(got, everyEncoding) {
		t.Fatalf("it has the encodings %v, want %v", got, everyEncoding)
	}
	r.check(os.WriteFile(dir+".txt", []byte(description), 0o644))
}

// create makes a table whose columns, named c0, c1 and so on, suit a batch.
func (s served) create(d catalog.Definition, batch *column.Batch, aggregations ...column.Aggregation) *engine.Table {
	for i, t := range batch.Types() {
		d.Columns = append(d.Columns, column.Column{Name: fmt.Sprint("c", i), Type: t, Nullable: true})
	}
	for i, how := range aggregations {
		d.Columns[len(d.Keys)+i].Aggregation = how
	}
	table, err := s.CreateTable(frozenDatabase, d)
	s.check(err)
	return table
}

// store makes a table of one batch, in files, and checks that it reads back.
func (s served) store(d catalog.Definition, batch *column.Batch) *engine.Table {
	table := s.create(d, batch)
	s.commit(table, batch)
	s.check(table.Compact(s.t.Context()))
	sorted := column.NewBatch(batch.Types())
	if sorted.AppendRows(batch, new(column.Sorter).Sort(batch.Columns, nil)); digest(sorted) != digest(s.read(table)) {
		s.t.Fatalf("%s does not read back", d.Name)
	}
	return table
}

func randomBatch(r *rand.Rand, rows int, types ...column.Type) *column.Batch {
	batch := &column.Batch{Rows: rows}
	for _, t := range types {
		batch.Columns = append(batch.Columns, columntest.Random(r, t, rows))
	}
	return batch
}

func (s served) addTypes(r *rand.Rand, name string, properties map[string]string) {
	text, number := column.Of(column.String), column.Of(column.Int)
	types := append(slices.Clone(columntest.ScalarTypes), column.ArrayOf(column.ArrayOf(text)), column.MapOf(text, number),
		column.StructOf(column.Field{Name: "a", Type: column.Of(column.Double)}, column.Field{Name: "b", Type: column.ArrayOf(number)}))
	d := catalog.Definition{Name: name, Keys: []string{"c0", "c1"}, Properties: properties}
	// One column of each layout chooses the bucket and has a bloom filter, so each hash is frozen.
	d.Distribution = catalog.Distribution{Columns: []string{"c4", "c5", "c7", "c17"}, Buckets: 2}
	if properties == nil {
		d.Properties = map[string]string{"bloom_filter_columns": strings.Join(d.Distribution.Columns, ",")}
	}
	table := s.store(d, randomBatch(r, 200, types...))
	s.commit(table, randomBatch(r, 5, types...))
}

// addShapes has a column for each way of encoding, over more than one block.
func (s served) addShapes(r *rand.Rand) {
	words := strings.Fields("storage engine column segment tablet version compaction snapshot")
	ints := []func(i int64) int64{
		func(i int64) int64 { return i },
		func(int64) int64 { return 7 },
		func(i int64) int64 { return i / 500 * 7919 % 1000 },
		func(i int64) int64 { return i*1000 + r.Int64N(4) },
		func(int64) int64 { return int64(column.HashInt(r.Int64N(4))) },
		func(i int64) int64 { return r.Int64N(4) + (i%97/96)*r.Int64N(1<<40) },
		func(i int64) int64 { return i / 3 },
	}
	floats := []func() float64{
		func() float64 { return float64(r.IntN(16)) / 100 },
		func() float64 { return float64(float32(r.IntN(16)) / 10) },
	}
	texts := []func(i int) string{
		func(int) string { return words[r.IntN(len(words))] },
		func(i int) string { return fmt.Sprint("https://example.com/", words[i/24%8], "/", i/3) },
		func(i int) string { return fmt.Sprint("https://example.com/", words[i/24%8], "/", i) },
		func(i int) string { return fmt.Sprint(words[r.IntN(8)], i, words[r.IntN(8)]) },
	}
	batch := &column.Batch{Rows: column.BlockRows + 100}
	add := func(kind column.Kind, value func(i int) column.Value) {
		v := column.NewVector(column.Of(kind))
		for i := range batch.Rows {
			v.AppendValue(value(i))
		}
		batch.Columns = append(batch.Columns, v)
	}
	for _, f := range ints {
		add(column.BigInt, func(i int) column.Value { return column.Value{Int: f(int64(i))} })
	}
	for n, f := range floats {
		add([]column.Kind{column.Double, column.Float}[n], func(int) column.Value { return column.Value{Float: f()} })
	}
	for _, f := range texts {
		add(column.String, func(i int) column.Value { return column.Value{Bytes: []byte(f(i))} })
	}
	s.store(catalog.Definition{Name: "shapes", Keys: []string{"c0"}, Distribution: catalog.Distribution{Buckets: 1}}, batch)
}

// addModels has upserts, stored rows, delete markers, partitions, an old schema and partial sums.
func (s served) addModels(r *rand.Rand) {
	number, text := column.Of(column.Int), column.VarcharOf(20)
	keys := func(batch *column.Batch) *column.Batch {
		batch.Columns[0], batch.Columns[1] = column.NewVector(number), column.NewVector(text)
		for range batch.Rows {
			batch.Columns[0].AppendInt(r.Int64N(10))
			batch.Columns[1].AppendString(fmt.Sprint("key", r.IntN(10)))
		}
		return batch
	}
	upserts := func() *column.Batch { return keys(randomBatch(r, 80, number, text, number, number)) }
	unique := s.create(catalog.Definition{
		Name: "upserts", Model: column.UniqueKeys, Keys: []string{"c0", "c1"},
		Properties:   map[string]string{"function_column.sequence_col": "c2", "store_row_column": "true"},
		Partitioning: catalog.Partitioning{Kind: catalog.ByRange, Columns: []string{"c0"}},
		Partitions:   []catalog.PartitionSpec{{Name: "low", High: []catalog.Literal{{Text: "5"}}}, {Name: "high", High: []catalog.Literal{{Max: true}}}},
	}, upserts())
	sums := func() *column.Batch {
		batch := keys(randomBatch(r, 80, number, text, column.Of(column.BigInt), column.Of(column.LargeInt), column.Of(column.Float), number, number, text, text))
		for i := range batch.Rows { // Small enough to add up, and exactly so.
			batch.Columns[2].Ints[i] >>= 8
			batch.Columns[3].Wides[i].Hi >>= 8
			batch.Columns[4].Floats[i] = float64(batch.Columns[5].Ints[i] % 64)
			if batch.Columns[4].IsNull(i) {
				batch.Columns[4].SetNull(i)
			}
		}
		return batch
	}
	aggregate := s.create(catalog.Definition{Name: "sums", Model: column.AggregateKeys, Keys: []string{"c0", "c1"}}, sums(),
		column.Sum, column.Sum, column.Sum, column.Min, column.Max, column.Replace, column.ReplaceIfNotNull)
	for load := range 2 {
		batch, signs := upserts(), column.NewVector(column.Of(column.TinyInt))
		for range batch.Rows {
			signs.AppendInt(r.Int64N(8) / 7)
		}
		batch.Columns = append(batch.Columns, signs)
		s.commit(unique, batch)
		s.commit(aggregate, sums())
		if load == 0 {
			s.check(unique.Compact(s.t.Context()))
			s.check(aggregate.Compact(s.t.Context()))
		}
	}
	s.check(unique.Alter(catalog.ModifyColumn{Column: column.Column{Name: "c3", Type: column.Of(column.BigInt), Nullable: true}},
		catalog.AddColumn{Column: column.Column{Name: "added", Type: text, Default: new("default")}}))
}
