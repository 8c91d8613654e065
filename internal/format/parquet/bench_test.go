package parquet

import (
	"flag"
	"os"
	"testing"

	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/columnar"
)

var benchFile = flag.String("file", "", "a Parquet file for BenchmarkDecode")

// BenchmarkDecode decodes every column of a file on one core.
func BenchmarkDecode(b *testing.B) {
	if *benchFile == "" {
		b.Skip("needs -file")
	}
	f, err := os.Open(*benchFile)
	if err != nil {
		b.Fatal(err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(info.Size())
	b.ReportAllocs()
	for b.Loop() {
		r, err := Open(f, info.Size(), columnar.Options{})
		if err == nil {
			err = r.Select(format.All(r))
		}
		if err == nil {
			err = format.Each(r, func(*format.Batch, format.Decoder) error { return nil })
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
