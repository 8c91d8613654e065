package rowset

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/doric-db/doric/column"
)

// Rowset is the rows that one load or compaction wrote to one tablet. It is safe for concurrent use.
type Rowset interface {
	// Meta returns the rowset's description, which must not be changed.
	Meta() *Meta
	// Segment opens a segment the first time that it is asked for.
	Segment(n int) (Segment, error)
	// Close drops the segments and their cached pages. Nobody may be reading them.
	Close()
}

// Segment is rows sorted by key and cut into blocks, in any format.
type Segment interface {
	Blocks() int
	// BlockStart returns the number of a block's first row, or that of all rows for block Blocks.
	BlockStart(block int) int
	BlockOf(row int) int
	// Type returns the type that a column was written with, if the segment has the column.
	Type(id column.ID) (column.Type, bool)
	// Stats describes a whole column without I/O.
	Stats(id column.ID) column.Stats
	// Read returns a reader whose column i is ids[i], reusing the buffers of old
	// if it can. What the reader reads is cached only if fill is set.
	Read(old BlockReader, ids []column.ID, fill bool) BlockReader
	// Verify checks every stored byte.
	Verify() error
	Close()
}

// BlockReader is the block of a segment that it last moved to.
type BlockReader interface {
	column.Block
	Seek(block int)
	// Release lets go of the segment and keeps the buffers.
	Release()
}

// lazyRowset does no I/O until a segment is read, so that start time does not grow with data.
type lazyRowset struct {
	meta  *Meta
	store *Store
	slots []segmentSlot
}

type segmentSlot struct {
	opening sync.Mutex
	segment atomic.Pointer[Segment]
}

func (r *lazyRowset) Meta() *Meta { return r.meta }

func (r *lazyRowset) Segment(n int) (Segment, error) {
	slot := &r.slots[n]
	if s := slot.segment.Load(); s != nil {
		return *s, nil
	}
	slot.opening.Lock()
	defer slot.opening.Unlock()
	if s := slot.segment.Load(); s != nil {
		return *s, nil
	}
	s, err := r.open(context.Background(), n)
	if err != nil {
		return nil, err
	}
	return slot.fill(s), nil
}

func (r *lazyRowset) open(ctx context.Context, n int) (Segment, error) {
	s, err := r.store.openSegment(ctx, r.meta, n)
	if err != nil {
		return nil, err
	}
	if got, want := s.BlockStart(s.Blocks()), r.meta.Segments[n].Rows; got != want {
		s.Close()
		return nil, fmt.Errorf("segment %s: %w: %d rows, want %d", FileName(r.meta.ID, n), column.ErrCorrupt, got, want)
	}
	return s, nil
}

// fill returns the slot's segment, which is s unless another got there first.
func (slot *segmentSlot) fill(s Segment) Segment {
	if !slot.segment.CompareAndSwap(nil, &s) {
		s.Close()
	}
	return *slot.segment.Load()
}

func (r *lazyRowset) Close() {
	for n := range r.slots {
		if s := r.slots[n].segment.Swap(nil); s != nil {
			(*s).Close()
		}
	}
}

// Verify reads all of a rowset and returns the first damage that it finds.
func Verify(r Rowset) error {
	for n := range r.Meta().Segments {
		if err := VerifySegment(r, n); err != nil {
			return err
		}
	}
	return nil
}

// VerifySegment is Verify for one segment.
func VerifySegment(r Rowset, n int) error {
	s, err := r.Segment(n)
	if err != nil {
		return err
	}
	return s.Verify()
}
