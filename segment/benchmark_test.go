package segment

import (
	"io"
	"math/rand/v2"
	"testing"

	"github.com/doric-db/doric/column"
)

func BenchmarkWrite(b *testing.B) {
	for name, rows := range map[string]int{"inline": 100, "chunk": ChunkRows} {
		batch := logBatch(rows)
		columns, _ := columnsOf(batch)
		b.Run(name, func(b *testing.B) {
			var w Writer
			for b.Loop() {
				w.Reset(io.Discard, columns, WriterOptions{Keys: 1})
				if err := w.Write(batch, nil); err != nil || w.Finish() != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(w.Size())/float64(rows), "bytes/row")
		})
	}
}

func BenchmarkFind(b *testing.B) {
	c, _ := openLogs(b, cacheOf(1<<30))
	var (
		rows   []uint32
		finder Finder
		hits   []Hit
	)
	for row := 0; row < logs().Rows; row += 1 + rand.IntN(500) {
		rows = append(rows, uint32(row))
	}
	keys := column.NewBatch(logs().Types())
	keys.Gather(logs(), rows)
	for b.Loop() {
		finder.Reset(keys.Columns[:1])
		hits = must(finder.Find(hits[:0], c.reader, nil))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(hits)), "ns/key")
}
