package parquet

import (
	"bytes"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/arrow"
)

func fieldsOf(b *column.Batch) (fields []column.Field) {
	for i, v := range b.Columns {
		fields = append(fields, column.Field{Name: string(rune('a' + i)), Type: v.Type})
	}
	return fields
}

// write returns the file that Arrow's library makes of a batch.
func write(t *testing.T, b *column.Batch, options ...parquet.WriterProperty) []byte {
	t.Helper()
	var out bytes.Buffer
	encoder := arrow.NewEncoder(fieldsOf(b))
	options = append([]parquet.WriterProperty{parquet.WithPageIndexEnabled(true), parquet.WithStoreDecimalAsInteger(true)}, options...)
	w := must(pqarrow.NewFileWriter(encoder.Schema(), &out, parquet.NewWriterProperties(options...), pqarrow.DefaultWriterProps()))
	for lo := 0; lo < b.Rows; lo += 700 {
		if err := w.WriteBuffered(must(encoder.Encode(b.Slice(lo, min(lo+700, b.Rows))))); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}
