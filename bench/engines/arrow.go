package engines

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// eachBatch reads to the end, releases the reader, and returns the number of batches.
func eachBatch(reader array.RecordReader, visit func(arrow.RecordBatch)) (n int, err error) {
	defer reader.Release()
	for ; reader.Next(); n++ {
		visit(reader.RecordBatch())
	}
	return n, reader.Err()
}
