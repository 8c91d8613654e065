package catalog

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/doric-db/doric/column"
)

// PartitionColumns returns the positions in the schema of the columns that choose a partition.
func (t *Table) PartitionColumns() []int { return t.partitionColumns }

// BucketColumns returns the positions of the columns that choose a bucket; none if that is random.
func (t *Table) BucketColumns() []int { return t.bucketColumns }

// Bucket returns the bucket of a row whose bucket columns have the given column.HashRows.
func (p *Partition) Bucket(hash uint64) int { return int(hash >> 32 * uint64(p.Buckets) >> 32) }

// partitionOf returns the position of the partition that holds the tuple with the given key, or -1.
func (t *Table) partitionOf(key []byte) int {
	if t.Partitioning.Kind == ByList {
		if at, ok := slices.BinarySearchFunc(t.listed, key, func(e listEntry, key []byte) int { return bytes.Compare(e.key, key) }); ok {
			return t.listed[at].partition
		}
	} else if at := t.rangeAbove(key); at < len(t.Partitions) && bytes.Compare(t.Partitions[at].low, key) <= 0 {
		return at
	}
	return -1
}

// Locate resizes dst to the position of each row's partition, or -1 where there is
// none. It takes the partition columns of a batch, of which there must be one.
func (t *Table) Locate(dst []int32, columns []*column.Vector) []int32 {
	dst = column.Sized(dst, columns[0].Len())
	key := make([]byte, 0, 64)
	last := -1 // Neighbouring rows tend to share a range.
	for row := range dst {
		key = column.AppendRowKey(key[:0], columns, row)
		if last < 0 || bytes.Compare(key, t.Partitions[last].high) >= 0 || bytes.Compare(key, t.Partitions[last].low) < 0 {
			last = t.partitionOf(key)
		}
		dst[row] = int32(last)
	}
	return dst
}

// NoPartition returns the error for a row that Locate could not place.
func (t *Table) NoPartition(columns []*column.Vector, row int) error {
	var parts []string
	for i, v := range columns {
		parts = append(parts, t.Partitioning.Columns[i]+" = "+column.Quote(column.AppendText(nil, v, row)))
	}
	return fmt.Errorf("no partition for this tuple: %s", strings.Join(parts, ", "))
}

// Find returns the partition, or nil, and the bucket of the row with the given key. The table is not a duplicate one.
func (t *Table) Find(key []column.Value) (*Partition, int) {
	at := 0
	if t.Partitioning.Kind != Unpartitioned {
		var encoded []byte
		for i, position := range t.partitionColumns {
			encoded = column.AppendKey(encoded, column.VectorOf(t.partitionType(i), key[position]), 0, column.Order{})
		}
		if at = t.partitionOf(encoded); at < 0 {
			return nil, 0
		}
	}
	var hash uint64
	for _, position := range t.bucketColumns {
		hash = column.CombineHashes(hash, key[position].Hash(t.Schema.Columns[position].Type.Layout()))
	}
	return t.Partitions[at], t.Partitions[at].Bucket(hash)
}
