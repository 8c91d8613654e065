package rowset

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/segment"
)

// WriteOptions says how to write a rowset.
type WriteOptions struct {
	Schema *column.Schema
	Zstd   bool
	// RowStore stores each row of a unique table once more, whole, for lookups by key.
	RowStore bool
	// InlineBytes is the size in memory up to which a rowset is made inline; 0 means never.
	InlineBytes int64
	// A segment ends at SegmentRows rows, at most and by default segment.ChunkRows,
	// or once its rows take SegmentBytes in memory, at most and by default 128 MiB.
	SegmentRows  int
	SegmentBytes int64
	BlockRows    int // At most, and by default, column.BlockRows.
	// Remote, if not 0, is the resource that Upload durably writes each segment to. InlineBytes must then be 0.
	Remote uint64
	Upload func(name string, write func(io.Writer) error) error
}

const maxSegmentBytes = 128 << 20

// builder collects the segments of a new rowset. Goroutines may write different segments at once.
type builder struct {
	WriteOptions
	store  *Store
	stored []column.Column
	load   bool // The rows are new, so if they are few a merge will soon encode them again.

	mu     sync.Mutex
	meta   Meta
	ranges []keyRange // Of each segment.
}

type keyRange struct{ first, last []byte }

func (s *Store) newBuilder(o WriteOptions) *builder {
	o.SegmentRows = min(cmp.Or(o.SegmentRows, segment.ChunkRows), segment.ChunkRows)
	o.SegmentBytes = min(cmp.Or(o.SegmentBytes, maxSegmentBytes), maxSegmentBytes)
	return &builder{
		WriteOptions: o, store: s, stored: storedColumns(o.Schema),
		meta: Meta{ID: s.IDs.Next(), SchemaVersion: o.Schema.Version, Remote: o.Remote},
	}
}

// addSegment returns the number of a further segment, which the caller must go on to write.
func (b *builder) addSegment() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.meta.Segments, b.ranges = append(b.meta.Segments, SegmentMeta{}), append(b.ranges, keyRange{})
	return len(b.ranges) - 1
}

func (b *builder) record(n int, meta SegmentMeta, keys keyRange, markers []uint32) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.meta.Segments[n], b.ranges[n] = meta, keys
	b.meta.Markers.Add(n, markers...)
}

// flusher holds the buffers that writing a segment needs.
type flusher struct {
	sorter         column.Sorter
	starts, chosen []uint32
	folds          folds
	records        column.Vector
	writer         segment.Writer
	inline         bytes.Buffer
}

var flusherPool = sync.Pool{New: func() any { return new(flusher) }}

// write makes segment n of the listed rows of a batch of the stored columns. Inline, it must be the only one.
func (b *builder) write(f *flusher, n int, batch *column.Batch, order []uint32, inline bool) error {
	columns, batch := b.withRecords(f, batch, order, inline)
	defer func() {
		if cap(f.records.Data) > maxPooledBytes {
			f.records = column.Vector{}
		}
	}()
	encode := func(out io.Writer) error {
		f.writer.Reset(out, columns, segment.WriterOptions{
			Keys: b.Schema.Keys, Unique: b.Schema.Model == column.UniqueKeys, Zstd: b.Zstd, Light: b.load && inline, BlockRows: b.BlockRows,
		})
		if err := f.writer.Write(batch, order); err != nil {
			return err
		}
		return f.writer.Finish()
	}
	var err error
	if inline {
		f.inline.Reset()
		err = encode(&f.inline)
		b.meta.Format, b.meta.Inline = InlineFormat, bytes.Clone(f.inline.Bytes())
	} else {
		err = b.writeFile(n, encode)
	}
	if err != nil {
		return fmt.Errorf("writing segment %s: %w", FileName(b.meta.ID, n), err)
	}
	keys := batch.Columns[:b.Schema.Keys]
	b.record(n,
		SegmentMeta{Rows: len(order), Bytes: f.writer.Size(), Width: int(usedBytes(batch.Columns)/int64(batch.Rows)) + 1},
		keyRange{column.AppendRowKey(nil, keys, int(order[0])), column.AppendRowKey(nil, keys, int(order[len(order)-1]))},
		b.markers(batch, order))
	return nil
}

func (b *builder) writeFile(n int, encode func(io.Writer) error) error {
	if b.Remote != 0 {
		return b.Upload(FileName(b.meta.ID, n), encode)
	}
	return b.store.writeFile(b.meta.ID, n, encode)
}

func (s *Store) writeFile(id ID, n int, encode func(io.Writer) error) error {
	file, err := s.fs.Create(s.Path(FileName(id, n)), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	if err = encode(file); err == nil {
		err = file.SyncData()
	}
	return errors.Join(err, file.Close())
}

// markers returns the places in order of the rows whose delete sign is set.
func (b *builder) markers(batch *column.Batch, order []uint32) (places []uint32) {
	signs := deleteSigns(b.Schema, batch)
	if least, greatest := simd.MinMaxInts(signs); len(signs) == 0 || least == 0 && greatest == 0 {
		return nil
	}
	for i, row := range order {
		if signs[row] != 0 {
			places = append(places, uint32(i))
		}
	}
	return places
}

// deleteSigns returns the delete sign of each row of a batch of the schema's columns, or nil if it has none.
func deleteSigns(schema *column.Schema, batch *column.Batch) []int64 {
	if sign := schema.Index(column.DeleteSignName); sign >= 0 && schema.Model == column.UniqueKeys {
		return batch.Columns[sign].Ints
	}
	return nil
}

// writeFolded makes segment n of one row for each group of a batch of the stored columns, which it changes.
func (b *builder) writeFolded(f *flusher, n int, batch *column.Batch, g groups, inline bool) error {
	if g.len() == len(g.order) {
		return b.write(f, n, batch, g.order, inline)
	}
	if b.Schema.Model == column.UniqueKeys {
		var sequence *column.Vector
		if i := b.Schema.IndexOf(b.Schema.Sequence); i >= 0 {
			sequence = batch.Columns[i]
		}
		f.chosen = winners(f.chosen, sequence, g)
		return b.write(f, n, batch, f.chosen, inline)
	}
	f.chosen = f.folds.set(g, f.chosen)
	for col := b.Schema.Keys; col < len(b.stored); col++ {
		f.folds.apply(batch.Columns[col], b.stored[col].Aggregation)
	}
	return b.write(f, n, batch, f.chosen, inline)
}

// Precedes reports whether a segment whose last key is last can be followed,
// with no merging, by one whose first key is first.
func Precedes(model column.Model, last, first []byte) bool {
	c := bytes.Compare(last, first)
	return c < 0 || c == 0 && model == column.DuplicateKeys
}

// finish returns the rowset once every segment is written.
func (b *builder) finish() (Rowset, error) {
	for n := 1; n < len(b.ranges); n++ {
		if !Precedes(b.Schema.Model, b.ranges[n-1].last, b.ranges[n].first) {
			b.meta.Overlapping = true
		}
	}
	if b.meta.Format != InlineFormat && b.Remote == 0 && len(b.ranges) > 0 {
		if err := b.store.SyncDir(); err != nil {
			return nil, err
		}
	}
	meta := b.meta
	return b.store.Open(&meta), nil
}

// abort removes what was written. A file that cannot be removed is left for the sweeper.
func (b *builder) abort() { _ = b.store.remove(&b.meta) }
