package engines

import "github.com/apache/arrow-go/v18/arrow/array"

// countRows reads to the end, and releases the reader.
func countRows(reader array.RecordReader) (rows int64, err error) {
	defer reader.Release()
	for reader.Next() {
		rows += reader.RecordBatch().NumRows()
	}
	return rows, reader.Err()
}
