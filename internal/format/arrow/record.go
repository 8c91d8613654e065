package arrow

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/doric-db/doric/internal/format/block"
	"github.com/doric-db/doric/internal/format/columnar"
)

// MaxMessageBytes is the largest record batch that is read, before and after decompression.
const MaxMessageBytes = 2 << 30

var errLargeMessage = fmt.Errorf("a record batch is larger than the limit of %d MiB: write smaller batches", MaxMessageBytes>>20)

// record is one record batch. Its buffers go to a later one once no decoder has a piece of it.
type record struct {
	header table
	body   []byte
	plain  [][]byte // What its buffers were decompressed into, in order.
	users  int      // It changes only in Cut.

	once      sync.Once
	stored    []*stored
	blockRows int
	err       error
}

// stored is one array of a record batch, as it lies in the message. Its buffers are not yet checked.
type stored struct {
	rows     int
	hasNulls bool
	buffers  [][]byte
	children []*stored
}

// recordReader deals a record batch's lists of nodes and buffers out to its fields, depth first.
type recordReader struct {
	nodes, buffers, viewCounts []byte
	*record
	codec                  block.Codec
	share                  *columnar.Share
	plainCount, plainBytes int     // Of the buffers decompressed so far.
	decodedBytes           float64 // An estimate for the arrays that are wanted.
}

// recordRows returns the length of a RecordBatch table.
func recordRows(t table) (int, error) {
	rows := t.scalar(0, 8, 0)
	if t.bad || t.at == 0 || rows < 0 || rows > math.MaxInt32 {
		return 0, errBadMetadata
	}
	return rows, nil
}

// arrays returns an array for each field. The first caller decompresses those that are wanted.
func (b *record) arrays(fields []*field, wanted []bool, share *columnar.Share) ([]*stored, error) {
	b.once.Do(func() { b.stored, b.err = (&recordReader{record: b, share: share}).read(fields, wanted) })
	return b.stored, b.err
}

func (r *recordReader) read(fields []*field, wanted []bool) ([]*stored, error) {
	t := r.header
	r.nodes, _ = t.vector(1, 16)
	r.buffers, _ = t.vector(2, 16)
	r.viewCounts, _ = t.vector(4, 8)
	if compression := t.table(3); compression.at != 0 {
		if r.codec = block.LZ4Frame; compression.scalar(0, 1, 0) == 1 {
			r.codec = block.Zstd
		}
	}
	rows, err := recordRows(t)
	if err != nil {
		return nil, err
	}
	arrays := make([]*stored, len(fields))
	for i, f := range fields {
		if arrays[i], err = r.next(f, wanted[i]); err == nil && arrays[i].rows != rows {
			err = errBadMetadata
		}
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", f.Name, err)
		}
	}
	r.plain = slices.Delete(r.plain, r.plainCount, len(r.plain))
	r.blockRows = columnar.BlockRows(r.decodedBytes / float64(max(rows, 1)))
	return arrays, nil
}

// take removes a count from the front of a list, or returns -1.
func take(list *[]byte) int {
	if len(*list) < 8 {
		return -1
	}
	n := int(binary.LittleEndian.Uint64(*list))
	*list = (*list)[8:]
	return n
}

func (r *recordReader) next(f *field, wanted bool) (*stored, error) {
	a := &stored{rows: take(&r.nodes), hasNulls: take(&r.nodes) != 0}
	views := 0
	if f.id == typeBinaryView || f.id == typeTextView {
		views = take(&r.viewCounts)
	}
	if a.rows < 0 || a.rows > math.MaxInt32 || views < 0 || views > len(r.buffers) {
		return nil, errBadMetadata
	}
	if wanted {
		r.decodedBytes += float64(a.rows) * float64(f.rowBytes())
	}
	for range f.buffers() + views {
		start, size := take(&r.buffers), take(&r.buffers)
		if start < 0 || size < 0 || size > len(r.body)-start {
			return nil, errBadMetadata
		}
		data := r.body[start : start+size]
		if r.codec != nil && wanted && size > 0 {
			var err error
			if data, err = r.decompress(data); err != nil {
				return nil, err
			}
		}
		if a.buffers = append(a.buffers, data); wanted && len(a.buffers) > 2 { // Text.
			r.decodedBytes += float64(len(data))
		}
	}
	if f.id == typeCoded {
		return a, nil
	}
	for _, child := range f.children {
		part, err := r.next(child, wanted)
		if err != nil {
			return nil, err
		}
		a.children = append(a.children, part)
	}
	return a, nil
}

// decompress reads a buffer that starts with its decompressed size, or with -1 if it was left as it is.
func (r *recordReader) decompress(data []byte) ([]byte, error) {
	size := take(&data)
	if size == 0 {
		return nil, nil
	} else if size < 0 {
		return data, nil
	}
	if size > MaxMessageBytes-r.plainBytes {
		return nil, errLargeMessage
	}
	r.plainBytes += size
	if err := r.share.Hold(r.plainBytes); err != nil {
		return nil, err
	}
	if r.plainCount == len(r.plain) {
		r.plain = append(r.plain, nil)
	}
	if cap(r.plain[r.plainCount]) > 2*size+bytes.MinRead { // The share would not count it.
		r.plain[r.plainCount] = nil
	}
	data, err := r.codec.Decompress(r.plain[r.plainCount], data, size)
	r.plain[r.plainCount], r.plainCount = data, r.plainCount+1
	if err == nil && len(data) != size {
		err = columnar.Corruptf("a buffer is shorter than its stated size")
	}
	return data, err
}
