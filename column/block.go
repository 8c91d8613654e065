package column

import (
	"context"
	"errors"
)

// ErrCorrupt means that stored bytes are wrong, so rereading this copy will not help.
var ErrCorrupt = errors.New("corrupt data")

// Source is rows to scan: a table's snapshot, or some files. It is cut into
// morsels that workers read at the same time. A morsel's blocks share their
// dictionaries, and reading the morsels in order gives the rows in stored order.
type Source interface {
	Morsels() int
	// NewCursor returns a cursor for one goroutine, which reuses its buffers from morsel to morsel.
	NewCursor(ctx context.Context) Cursor
}

// Cursor steps through the blocks of one morsel at a time.
type Cursor interface {
	// Seek moves to just before the first block of a morsel.
	Seek(morsel int) error
	// Next returns the next block, valid until the following call, or nil at the morsel's end.
	Next() (Block, error)
	Close()
}

// Block is at most BlockRows rows, whose columns are decoded only when asked for.
// Columns are numbered as in the list that the Source was opened with.
type Block interface {
	Rows() int
	// Live returns the rows that are not deleted, or nil if that is all of them.
	// The caller must not change it.
	Live() Mask
	// Stats describes every row of a column, the deleted ones included. It reads no page.
	Stats(column int) Stats
	// Filter removes from mask the rows that do not match, by the cheapest means:
	// statistics, a bloom filter, the dictionary, or the encoded page.
	Filter(column int, p *Predicate, mask Mask) error
	// Read returns the listed rows, which ascend, or every row if rows is nil. The
	// vector may be coded. It is valid until this column is next read or filtered.
	Read(column int, rows []uint32) (*Vector, error)
}

// BatchBlock presents rows that are already decoded as a Block.
type BatchBlock struct {
	Batch    *Batch
	gathered []*Vector
}

// Rows implements Block.
func (b *BatchBlock) Rows() int { return b.Batch.Rows }

// Live implements Block.
func (*BatchBlock) Live() Mask { return nil }

// Stats implements Block.
func (*BatchBlock) Stats(int) Stats { return Stats{} }

// Filter implements Block.
func (b *BatchBlock) Filter(column int, p *Predicate, mask Mask) error {
	p.Apply(b.Batch.Columns[column], mask)
	return nil
}

// Read implements Block.
func (b *BatchBlock) Read(column int, rows []uint32) (*Vector, error) {
	v := b.Batch.Columns[column]
	if rows == nil {
		return v, nil
	}
	if b.gathered == nil {
		b.gathered = NewBatch(b.Batch.Types()).Columns
	}
	b.gathered[column].Gather(v, rows)
	return b.gathered[column], nil
}
