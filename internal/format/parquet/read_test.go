package parquet

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/parquet"
	pqfile "github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/columntest"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/columnar"
	"github.com/doric-db/doric/internal/format/formattest"
)

func open(data []byte) (format.Reader, error) { return openWith(data, formattest.Options()) }

func openWith(data []byte, options columnar.Options) (format.Reader, error) {
	return Open(bytes.NewReader(data), int64(len(data)), options)
}

func TestBombs(t *testing.T) { formattest.CheckBombs(t, "*.parquet", openWith) }

func TestValues(t *testing.T) { formattest.CheckValues(t, ".parquet", open) }

func TestDamage(t *testing.T) {
	for _, data := range formattest.Fixtures(t, "*.parquet") {
		formattest.CheckDamage(t, open, data)
	}
}

func FuzzRead(f *testing.F) { formattest.Fuzz(f, "*.parquet", open) }

func wantTexts(t *testing.T, v *column.Vector, want ...string) {
	t.Helper()
	if got := columntest.Texts(v); !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", v.Type, got, want)
	}
}

// pyarrow overflows on the third and last values, which lie beyond what nanoseconds can count.
func TestInt96FromSpark(t *testing.T) {
	wantTexts(t, formattest.ReadAll(t, open, formattest.Public(t, "parquet/int96_from_spark.parquet")).Columns[0],
		"2024-01-01 20:34:56.123456", "2024-01-01 01:00:00.000000", "9999-12-31 03:00:00.000000",
		"2024-12-30 23:00:00.000000", "NULL", "290000-12-30 23:00:00.000000")
}

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func TestRandomFilesRoundTripAndPrune(t *testing.T) {
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 0))
		want := formattest.RandomBatch(r, 1+r.IntN(1500))
		options := []parquet.WriterProperty{
			parquet.WithMaxRowGroupLength(int64(100 + r.IntN(1000))), parquet.WithBatchSize(int64(5 + r.IntN(60))),
			parquet.WithDataPageSize(int64(50 + r.IntN(500))), parquet.WithDataPageVersion(parquet.DataPageVersion(r.IntN(2))),
			parquet.WithDictionaryDefault(r.IntN(3) > 0), parquet.WithDictionaryPageSizeLimit(int64(100 + r.IntN(3000))),
			parquet.WithBloomFilterEnabled(true), parquet.WithMaxBloomFilterBytes(1024), parquet.WithStoreDecimalAsInteger(r.IntN(2) == 0),
		}
		data := write(t, want, options...)
		formattest.CheckSame(t, formattest.ReadAll(t, open, data), want)
		formattest.CheckPruning(t, r, open, data, 15)
	}
}

func TestPruningSkipsPages(t *testing.T) {
	c := formattest.CheckPruning(t, rand.New(rand.NewPCG(1, 0)), open, formattest.Fixture(t, "indexed.parquet"), 200)
	if c.GroupsSkipped.Load() == 0 || c.PagesSkipped.Load() == 0 {
		t.Errorf("skipped %d row groups and %d pages", c.GroupsSkipped.Load(), c.PagesSkipped.Load())
	}
}

func TestPruningPublicFiles(t *testing.T) {
	for _, name := range []string{
		"alltypes_tiny_pages", "binary_truncated_min_max", "data_index_bloom_encoding_stats", "int32_with_null_pages",
		"nan_in_stats", "float16_nonzeros_and_nans", "fixed_length_decimal", "nullable.impala",
	} {
		formattest.CheckPruning(t, rand.New(rand.NewPCG(1, 0)), open, formattest.Public(t, "parquet/"+name+".parquet"), 40)
	}
}

func TestBloomFilterSkipsGroups(t *testing.T) {
	even := column.NewVector(column.Of(column.Int))
	for i := range int64(500) {
		even.AppendInt(2 * i)
	}
	data := write(t, &column.Batch{Rows: 500, Columns: []*column.Vector{even}}, parquet.WithBloomFilterEnabled(true))
	f := must(open(data)).(*columnar.Reader)
	falsePositives := 0
	for x := range int64(1000) {
		if held := must(f.MayHold(0, 0, []column.Value{{Int: x}})); x%2 == 0 && !held {
			t.Fatalf("the filter denies %d", x)
		} else if x%2 == 1 && held {
			falsePositives++
		}
	}
	if falsePositives > 50 {
		t.Errorf("%d false positives of 500", falsePositives)
	}
}

func TestALP(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	want := column.NewBatch([]column.Type{column.Of(column.Float), column.Of(column.Double)})
	for want.Rows = 0; want.Rows < 2500; want.Rows++ {
		x := float64(r.IntN(100_000)-50_000) / 100
		if r.IntN(20) == 0 {
			x = r.NormFloat64()
		}
		want.Columns[0].AppendFloat(float64(float32(x)))
		want.Columns[1].AppendFloat(x)
	}
	data := write(t, want, parquet.WithDictionaryDefault(false), parquet.WithALPEncoding(true), parquet.WithEncoding(parquet.Encodings.ALP))
	formattest.CheckSame(t, formattest.ReadAll(t, open, data), want)
	formattest.CheckDamage(t, open, data)
}

func TestInstantsAreShownInTheZone(t *testing.T) {
	data := formattest.Fixture(t, "v2.parquet")
	zone := must(column.ParseZone("America/New_York"))
	inZone := func(data []byte) (format.Reader, error) {
		return Open(bytes.NewReader(data), int64(len(data)), columnar.Options{Zone: zone})
	}
	utc, local := formattest.ReadAll(t, open, data), formattest.ReadAll(t, inZone, data)
	const nanos, instant = 15, 16
	for i, micros := range utc.Columns[instant].Ints {
		_, offset := time.UnixMicro(micros).In(zone).Zone()
		if got := local.Columns[instant].Value(i); !got.Null && got.Int != micros+int64(offset)*1e6 {
			t.Fatalf("row %d is %d in UTC and %d in %s", i, micros, got.Int, zone)
		}
	}
	wantTexts(t, local.Columns[nanos], columntest.Texts(utc.Columns[nanos])...)
	if must(inZone(data)).(*columnar.Reader).Summary(0, instant).Stats.Bounded {
		t.Error("bounds survived a shift that does not keep order")
	}
}

// Each shape is one that older writers used, holding the rows [1, 2] and [].
func TestOlderListShapes(t *testing.T) {
	repeats, once := parquet.Repetitions.Repeated, parquet.Repetitions.Required
	number := func(name string, r parquet.Repetition) schema.Node { return schema.NewInt32Node(name, r, -1) }
	group := func(name string, r parquet.Repetition, c schema.ConvertedType, child schema.Node) schema.Node {
		return must(schema.NewGroupNodeConverted(name, r, schema.FieldList{child}, c, -1))
	}
	none, list := schema.ConvertedTypes.None, schema.ConvertedTypes.List
	for _, c := range []struct {
		node schema.Node
		want string
	}{
		{number("a", repeats), "[1, 2]"},
		{group("a", repeats, none, number("x", once)), `[{"x":1}, {"x":2}]`},
		{group("a", once, list, number("element", repeats)), "[1, 2]"},
		{group("a", once, list, group("array", repeats, none, number("x", once))), `[{"x":1}, {"x":2}]`},
		{group("a", once, list, group("a_tuple", repeats, none, number("x", once))), `[{"x":1}, {"x":2}]`},
		{group("a", once, list, group("bag", repeats, none, number("x", once))), "[1, 2]"},
		{group("a", once, schema.ConvertedTypes.Map, group("key_value", repeats, none, number("key", once))), "[1, 2]"},
	} {
		var out bytes.Buffer
		w := pqfile.NewParquetWriter(&out, group("root", once, none, c.node).(*schema.GroupNode))
		leaf := must(must(w.AppendRowGroupChecked()).NextColumn()).(*pqfile.Int32ColumnChunkWriter)
		must(leaf.WriteBatch([]int32{1, 2}, []int16{1, 1, 0}, []int16{0, 1, 0}))
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		wantTexts(t, formattest.ReadAll(t, open, out.Bytes()).Columns[0], c.want, "[]")
	}
}

// The levels 0 to 7 in three bits each, highest bit first.
func TestBitPackedLevels(t *testing.T) {
	levels := make([]level, 8)
	runs := hybrid[level]{data: repackLevels([]byte{0b00000101, 0b00111001, 0b01110111}, 8, 3), width: 3}
	if err := runs.read(levels); err != nil || !slices.Equal(levels, []level{0, 1, 2, 3, 4, 5, 6, 7}) {
		t.Error(levels, err)
	}
}

func TestTextMustBeUTF8(t *testing.T) {
	halves := column.VectorOf(column.Of(column.String), column.Value{Bytes: []byte("\xc3")}, column.Value{Bytes: []byte("\xa9")})
	for _, encoding := range []parquet.Encoding{parquet.Encodings.Plain, parquet.Encodings.DeltaLengthByteArray} {
		data := write(t, &column.Batch{Rows: 2, Columns: []*column.Vector{halves}}, parquet.WithDictionaryDefault(false), parquet.WithEncoding(encoding))
		if _, err := formattest.Survive(t, open, data); err == nil || !strings.Contains(err.Error(), `column "a": text is not valid UTF-8`) {
			t.Errorf("%s: %v", encoding, err)
		}
	}
}
