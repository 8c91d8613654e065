package parquet

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/arrow"
	"github.com/doric-db/doric/internal/format/columnar"
	"github.com/doric-db/doric/internal/format/formattest"
)

// writeOwn returns a file of two row groups, made by one Group.
func writeOwn(t *testing.T, b *column.Batch, compression string) []byte {
	t.Helper()
	var out bytes.Buffer
	w := must(NewWriter(&out, fieldsOf(b), compression))
	g, cut := w.NewGroup(), b.Rows/10
	if err := errors.Join(g.Encode(b.Slice(0, cut)), w.Append(g), g.Encode(b.Slice(cut, b.Rows)), w.Append(g), w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// checkReadable reads a file with both our reader and that of Arrow's library.
func checkReadable(t *testing.T, data []byte, want *column.Batch) {
	t.Helper()
	formattest.CheckSame(t, formattest.ReadAll(t, open, data), want)
	table := must(pqarrow.ReadTable(t.Context(), bytes.NewReader(data), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator))
	var stream bytes.Buffer
	w := ipc.NewWriter(&stream, ipc.WithSchema(table.Schema()))
	for records := array.NewTableReader(table, 0); records.Next(); {
		if err := w.Write(records.RecordBatch()); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	openStream := func(data []byte) (format.Reader, error) {
		return arrow.NewReader(bytes.NewReader(data), columnar.Options{})
	}
	formattest.CheckSame(t, formattest.ReadAll(t, openStream, stream.Bytes()), want)
}

func TestWrittenFilesReadBackAndPrune(t *testing.T) {
	codecs := slices.Sorted(maps.Keys(writtenCodecs))
	for seed := range 32 {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		rows := 1 + r.IntN(300)
		if seed < 2 {
			rows += 2 * column.BlockRows
		}
		want := formattest.RandomBatch(r, rows)
		data := writeOwn(t, want, codecs[seed%len(codecs)])
		checkReadable(t, data, want)
		formattest.CheckPruning(t, r, open, data, 5)
	}
}

func TestDictionariesAndPageIndex(t *testing.T) {
	b := column.NewBatch([]column.Type{column.Of(column.Int), column.Of(column.BigInt), column.Of(column.String), column.Of(column.String)})
	for b.Rows = 0; b.Rows < 5*column.BlockRows; b.Rows++ {
		b.Columns[0].AppendInt(int64(b.Rows))
		b.Columns[1].AppendInt(math.MinInt64 + int64(b.Rows%100))
		b.Columns[2].AppendString("word" + strconv.Itoa(b.Rows%7))
		b.Columns[3].AppendString(strings.Repeat("x", 100) + strconv.Itoa(b.Rows/2)) // Its dictionary fills up.
	}
	data := writeOwn(t, b, "plain")
	checkReadable(t, data, b)
	f := must(open(data)).(*columnar.Reader).File.(*file)
	for i, c := range f.groups[1].chunks {
		if coded := c.dictStart > 0; coded != (i > 0) {
			t.Errorf("column %d: coded is %v", i, coded)
		}
	}
	if pages := must(f.Pages(1, 0)); len(pages) != 5 || pages[1].Stats.Min.Int != int64(b.Rows/10+column.BlockRows) {
		t.Errorf("%+v", pages)
	}
}

func TestMapWithANullKeyIsWrittenAsNull(t *testing.T) {
	kind := column.MapOf(column.Of(column.Int), column.Of(column.Int))
	v := column.NewVector(kind)
	for _, text := range []string{"{1:2}", "{3:4, null:5}", "{}"} {
		v.AppendRow(must(column.ParseValue(kind, []byte(text), column.ConvertOptions{})), 0)
	}
	wantTexts(t, formattest.ReadAll(t, open, writeOwn(t, &column.Batch{Rows: 3, Columns: []*column.Vector{v}}, "")).Columns[0], "{1:2}", "NULL", "{}")
}
