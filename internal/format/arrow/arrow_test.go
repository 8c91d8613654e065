package arrow

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/columntest"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/columnar"
	"github.com/doric-db/doric/internal/format/formattest"
)

func open(data []byte) (format.Reader, error) { return openWith(data, formattest.Options()) }

func openWith(data []byte, options columnar.Options) (format.Reader, error) {
	if IsFile(data) {
		return OpenFile(bytes.NewReader(data), int64(len(data)), options)
	}
	return NewReader(bytes.NewReader(data), options)
}

func TestBombs(t *testing.T) { formattest.CheckBombs(t, "*.arrows", openWith) }

func TestValues(t *testing.T) { formattest.CheckValues(t, ".arrow", open) }

func TestDamage(t *testing.T) {
	for _, data := range formattest.Fixtures(t, "*.arrow*") {
		formattest.CheckDamage(t, open, data)
	}
	formattest.CheckDamage(t, open, writeStream(t, formattest.RandomBatch(rand.New(rand.NewPCG(1, 0)), 20)))
}

func FuzzRead(f *testing.F) {
	f.Add(writeStream(f, formattest.RandomBatch(rand.New(rand.NewPCG(1, 0)), 5)))
	f.Add(formattest.Fixture(f, "polars.arrow"))
	formattest.Fuzz(f, "*.arrow*", open)
}

func fieldsOf(b *column.Batch) (fields []column.Field) {
	for i, v := range b.Columns {
		fields = append(fields, column.Field{Name: strconv.Itoa(i), Type: v.Type})
	}
	return fields
}

// writeStream writes batches as one stream, through one encoder.
func writeStream(t testing.TB, batches ...*column.Batch) []byte {
	t.Helper()
	var out bytes.Buffer
	e := NewEncoder(fieldsOf(batches[0]))
	w := ipc.NewWriter(&out, ipc.WithSchema(e.Schema()))
	for _, b := range batches {
		record, err := e.Encode(b)
		if err == nil {
			err = w.Write(record)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		b := formattest.RandomBatch(r, 2+r.IntN(200))
		for i, v := range b.Columns {
			if r.IntN(2) == 0 {
				b.Columns[i] = columntest.Coded(v)
			}
		}
		parts := []*column.Batch{b.Slice(b.Rows/2, b.Rows), b, b.Slice(0, 1), b.Slice(1, 1)}
		want := column.NewBatch(b.Types())
		for _, part := range parts {
			want.AppendRange(part, 0, part.Rows)
		}
		formattest.CheckSame(t, formattest.ReadAll(t, open, writeStream(t, parts...)), want)
	}
}

func TestLargeBatchesAndSeveralStreams(t *testing.T) {
	b := &column.Batch{Rows: pieceRows + 5, Columns: []*column.Vector{column.NewVector(column.Of(column.Int))}}
	for i := range b.Rows {
		b.Columns[0].AppendInt(int64(i))
	}
	data := writeStream(t, b)
	b.AppendRange(b, 0, b.Rows)
	formattest.CheckSame(t, formattest.ReadAll(t, open, slices.Concat(data, data)), b)
	if _, err := formattest.Survive(t, open, data[:len(data)-8]); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("a stream without its end marker: %v", err)
	}
}

func TestMapWithNullKeyGoesOutNull(t *testing.T) {
	typ := column.ArrayOf(column.MapOf(column.Of(column.String), column.Of(column.Int)))
	v, err := column.ParseValue(typ, []byte(`[{"a":1}, {"b":2, null:3}, {}, {"c":null}]`), column.ConvertOptions{})
	if err != nil {
		t.Fatal(err)
	}
	got := formattest.ReadAll(t, open, writeStream(t, &column.Batch{Rows: 1, Columns: []*column.Vector{v}})).Columns[0]
	if text := columntest.Texts(got)[0]; text != `[{"a":1}, null, {}, {"c":null}]` {
		t.Error(text)
	}
}

// BenchmarkEncode converts rows like those of an event table: half numbers, half text, most of it coded.
func BenchmarkEncode(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 0))
	batch := &column.Batch{Rows: column.BlockRows}
	for range 4 {
		text := columntest.Random(r, column.Of(column.String), batch.Rows)
		batch.Columns = append(batch.Columns, text, columntest.Coded(text), columntest.Coded(text))
		for _, kind := range []column.Kind{column.Int, column.BigInt, column.Double} {
			batch.Columns = append(batch.Columns, columntest.Random(r, column.Of(kind), batch.Rows))
		}
	}
	e := NewEncoder(fieldsOf(batch))
	for b.Loop() {
		if _, err := e.Encode(batch); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N*batch.Rows)/b.Elapsed().Seconds(), "rows/s")
}

// Rust's writer pads a file's magic to 64 bytes.
func TestFileWithPaddedMagic(t *testing.T) {
	want := formattest.RandomBatch(rand.New(rand.NewPCG(1, 0)), 5)
	file := slices.Concat([]byte(fileMagic), make([]byte, 56), writeStream(t, want), []byte("a footer"))
	fromStart := func(data []byte) (format.Reader, error) { return NewReader(bytes.NewReader(data), columnar.Options{}) }
	formattest.CheckSame(t, formattest.ReadAll(t, fromStart, file), want)
}

// A decoder that lags keeps its rows, though the others go on through later batches.
func TestBuffersAreNotReusedEarly(t *testing.T) {
	var batches []*column.Batch
	for i := range 6 {
		text := column.Value{Bytes: []byte(strings.Repeat(strconv.Itoa(i), 20))}
		batches = append(batches, &column.Batch{Rows: 1, Columns: []*column.Vector{column.VectorOf(column.Of(column.String), text)}})
	}
	r, err := open(writeStream(t, batches...))
	if err != nil || r.Select(format.All(r)) != nil {
		t.Fatal(err)
	}
	slow, fast := r.NewDecoder(), r.NewDecoder()
	expect := func(d format.Decoder, i int) {
		b, err := d.Next()
		if err != nil {
			t.Fatal(err)
		}
		formattest.CheckSame(t, &b.Batch, batches[i])
	}
	err = slow.Cut()
	for i := 1; i < len(batches) && err == nil; i++ {
		err = fast.Cut()
		expect(fast, i)
	}
	if expect(slow, 0); err != nil {
		t.Fatal(err)
	}
}
