package parquet

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/arrow"
)

// A row group ends at groupRows, or once its values take maxGroupBytes, since it is held in memory.
const (
	groupRows     = 16 * column.BlockRows
	maxGroupBytes = 64 << 20
)

var writtenCodecs = map[string]compress.Compression{
	"":             compress.Codecs.Snappy,
	"snappy":       compress.Codecs.Snappy,
	"gzip":         compress.Codecs.Gzip,
	"brotli":       compress.Codecs.Brotli,
	"zstd":         compress.Codecs.Zstd,
	"lz4":          compress.Codecs.Lz4Raw,
	"plain":        compress.Codecs.Uncompressed,
	"uncompressed": compress.Codecs.Uncompressed,
}

type writer struct {
	file       *pqarrow.FileWriter
	encoder    *arrow.Encoder
	groupBytes int
}

// NewWriter returns a writer of a file with statistics and page indexes. Its types are those of
// Arrow output. compression names a codec; the default is Snappy.
func NewWriter(w io.Writer, fields []column.Field, compression string) (format.Writer, error) {
	codec, known := writtenCodecs[strings.ToLower(compression)]
	if !known {
		return nil, fmt.Errorf("unknown Parquet compression %q: use snappy, zstd, gzip, brotli, lz4 or plain", compression)
	}
	return newWriter(w, fields, parquet.WithCompression(codec))
}

func newWriter(w io.Writer, fields []column.Field, options ...parquet.WriterProperty) (format.Writer, error) {
	properties := parquet.NewWriterProperties(slices.Concat([]parquet.WriterProperty{
		parquet.WithCreatedBy("doric"), parquet.WithMaxRowGroupLength(groupRows), parquet.WithPageIndexEnabled(true),
		parquet.WithStoreDecimalAsInteger(true),
	}, options)...)
	encoder := arrow.NewEncoder(fields)
	// The wrapper hides any Close method, which the library would call.
	file, err := pqarrow.NewFileWriter(encoder.Schema(), struct{ io.Writer }{w}, properties, pqarrow.DefaultWriterProps())
	if err != nil {
		return nil, fmt.Errorf("parquet: %w", err)
	}
	return &writer{file: file, encoder: encoder}, nil
}

func (w *writer) Write(b *column.Batch) error {
	if b.Rows == 0 {
		return nil
	}
	record, err := w.encoder.Encode(b)
	if err != nil {
		return err
	}
	if w.groupBytes > maxGroupBytes {
		w.file.NewBufferedRowGroup()
		w.groupBytes = 0
	}
	for _, c := range record.Columns() {
		w.groupBytes += int(c.Data().SizeInBytes())
	}
	return w.file.WriteBuffered(record)
}

func (w *writer) Close() error { return w.file.Close() }
