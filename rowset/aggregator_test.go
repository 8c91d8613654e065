package rowset_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/rowset"
	"github.com/doric-db/doric/rowset/rowsettest"
)

func TestALoadFoldsAsItsRowsCome(t *testing.T) {
	const segmentRows, rounds = 4096, 4
	schema := rowsettest.Schema(column.AggregateKeys, 2, column.Of(column.Int), column.Of(column.String), column.Of(column.BigInt), column.Of(column.String))
	schema.Columns[2].Aggregation, schema.Columns[3].Aggregation = column.Sum, column.Replace
	for _, c := range []struct{ keys, repeats, segments int }{
		{keys: 3, repeats: 2000, segments: 1},
		{keys: 3000, repeats: 2, segments: 1},
		{keys: 3000, repeats: 1, segments: 3}, // They repeat too late, so hashing is given up.
	} {
		tablet := rowsettest.NewTablet(t, vfs.NewMem(), rowset.WriteOptions{Schema: schema, SegmentRows: segmentRows})
		var rows, want []string
		for round := range rounds {
			for key := range c.keys {
				for repeat := range c.repeats {
					rows = append(rows, fmt.Sprintf("%d|t%d|%d|%d.%d", -key/2, key%2, key, round, repeat))
				}
			}
		}
		for key := range c.keys {
			want = append(want, fmt.Sprintf("%d|t%d|%d|%d.%d", -key/2, key%2, key*rounds*c.repeats, rounds-1, c.repeats-1))
		}
		var batches []*column.Batch
		for ; len(rows) > 0; rows = rows[200:] {
			batches = append(batches, tablet.Parse(schema, rows[:200]...))
		}
		tablet.Add(tablet.Write(schema, batches...))
		sameRows(t, tablet.Rows(), want...)
		if got := tablet.Views[0].Rowset.Meta().Segments; len(got) != c.segments || got[0].Width > 64 {
			t.Errorf("%+v: the segments are %+v", c, got)
		}
	}
}

func BenchmarkAggregateLoad(b *testing.B) {
	const batches, products = 600, 80_000
	schema := rowsettest.Schema(column.AggregateKeys, 2, column.Of(column.Int), column.Of(column.String), column.DecimalOf(18, 2), column.Of(column.Int))
	schema.Columns[2].Aggregation, schema.Columns[3].Aggregation = column.Sum, column.Max
	tablet, r := rowsettest.NewTablet(b, vfs.NewMem(), rowset.WriteOptions{Schema: schema}), rand.New(rand.NewPCG(1, 1))
	skewed := func(n int) int64 { return int64(math.Pow(float64(n), r.Float64())) }
	regions := column.NewDictionary(column.NewVector(schema.Columns[1].Type))
	for i := range 4 {
		regions.Values.AppendString(fmt.Sprint("region", i))
	}
	var input []*column.Batch
	for range batches {
		batch := column.NewBatch(schema.Types())
		batch.Rows, batch.Columns[1].Dict, input = column.BlockRows, regions, append(input, batch)
		for range batch.Rows {
			batch.Columns[0].AppendInt(skewed(products) * 7919 % 10_000_000)
			batch.Columns[1].Codes = append(batch.Columns[1].Codes, uint32(skewed(regions.Values.Len())))
			batch.Columns[2].AppendInt(r.Int64N(1e6))
			batch.Columns[3].AppendInt(r.Int64N(20))
		}
	}
	for b.Loop() {
		tablet.Check(tablet.Store.Remove(tablet.Write(schema, input...)))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*batches*column.BlockRows), "ns/row")
}
