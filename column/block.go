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

// EachBlock visits the blocks of a source's morsels first to end-1.
func EachBlock(ctx context.Context, source Source, first, end int, visit func(Block) error) error {
	cursor := source.NewCursor(ctx)
	defer cursor.Close()
	for morsel := first; morsel < end; morsel++ {
		err := cursor.Seek(morsel)
		for err == nil {
			var block Block
			if block, err = cursor.Next(); block == nil {
				break
			}
			err = visit(block)
		}
		if err != nil {
			return err
		}
	}
	return nil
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

// PartReader is a Block that can read some of a nested column without the rest.
type PartReader interface {
	// ReadPart is Read for the field that path leads to through structs, or for the whole column
	// if path is empty. Text may be coded at any depth of the result, where Read codes only the top.
	// The result is valid until the column is next filtered, or read at other rows.
	ReadPart(column int, path []int, rows []uint32) (*Vector, error)
}

// ReadPart reads a part of any block, by reading the whole column if it must.
func ReadPart(b Block, column int, path []int, rows []uint32) (*Vector, error) {
	if parts, can := b.(PartReader); can {
		return parts.ReadPart(column, path, rows)
	}
	v, err := b.Read(column, rows)
	if err != nil {
		return nil, err
	}
	return v.Part(path), nil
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
