package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine/catalog"
)

// Sender routes rows to the writers that a transaction's senders share.
type Sender struct {
	txn    *Txn
	closed bool

	columns []*column.Vector
	places  []int32 // Each row's partition, and then its slot.
	hashes  []uint64
	// A slot is a bucket of a partition that the current batch has rows for.
	firstSlot []int32 // By partition, plus one; 0 if it has none.
	slots     []slot
	order     []uint32
	pieces    []piece
}

type slot struct {
	tablet    uint64
	rows, end int
}

// piece is the rows of a batch that belong to one tablet; nil means all of them.
type piece struct {
	tablet uint64
	batch  *column.Batch
	rows   []uint32
}

// Rejected is a row of a batch that was not written.
type Rejected struct {
	Row int
	Err error
}

// Report holds the counters of a transaction's writers.
type Report struct {
	Rows    int64 // Before rows with equal keys are merged.
	Bytes   int64 // As stored; for a load that is small enough to share a rowset, as held in memory.
	Tablets int
}

// NewSender returns a sender for one goroutine. Make them all before closing any.
func (x *Txn) NewSender() *Sender {
	x.senders.Add(1)
	return &Sender{txn: x}
}

// Close ends the sender's part. The last to close flushes the writers and gets their report; the others get nil.
func (s *Sender) Close(ctx context.Context) (*Report, error) {
	x := s.txn
	if s.closed {
		return nil, errSenderClosed
	}
	if s.closed = true; x.senders.Add(-1) > 0 {
		return nil, nil
	}
	if err := x.finish(ctx); err != nil {
		return nil, err
	}
	return x.report(), nil
}

var errSenderClosed = errors.New("the sender is closed")

// Write copies a batch, whose vectors have the types of Txn.Columns and may be coded. It
// skips and returns the rows that belong to no partition. An error dooms the transaction.
func (s *Sender) Write(ctx context.Context, batch *column.Batch) (rejected []Rejected, err error) {
	x := s.txn
	switch {
	case x.ctx.Err() != nil:
		return nil, context.Cause(x.ctx)
	case s.closed:
		return nil, errSenderClosed
	case batch.Rows == 0:
		return nil, nil
	}
	if rejected, err = s.route(ctx, batch); err == nil {
		x.rows.Add(int64(batch.Rows - len(rejected)))
		err = x.take(ctx, batch, s.pieces)
	}
	if err != nil {
		x.cancel(err)
	}
	return rejected, err
}

// route sets s.pieces. It uses the partitions that exist now, not those at Begin.
func (s *Sender) route(ctx context.Context, batch *column.Batch) ([]Rejected, error) {
	x, def := s.txn, s.txn.table.Definition()
	s.pieces = s.pieces[:0]
	var rejected []Rejected
	if def.Partitioning.Kind != catalog.Unpartitioned {
		var err error
		if def, rejected, err = s.locate(ctx, def, batch); err != nil {
			return nil, err
		}
	} else if p := def.Partitions[0]; p.Buckets == 1 || len(x.bucketColumns) == 0 {
		s.pieces = append(s.pieces, piece{p.Tablet(int(x.randomTurn() % uint64(p.Buckets))), batch, nil})
		return nil, nil
	} else {
		s.places = column.Sized(s.places, batch.Rows)
		clear(s.places)
	}
	s.assignSlots(def, batch)
	s.gather(batch)
	return rejected, nil
}

func (s *Sender) pick(batch *column.Batch, positions []int) []*column.Vector {
	s.columns = s.columns[:0]
	for _, position := range positions {
		s.columns = append(s.columns, batch.Columns[position])
	}
	return s.columns
}

// locate sets s.places to positions among the partitions of the definition that it returns, making automatic ones first.
func (s *Sender) locate(ctx context.Context, def *catalog.Table, batch *column.Batch) (*catalog.Table, []Rejected, error) {
	x, columns := s.txn, s.pick(batch, s.txn.partitionColumns)
	s.places = def.Locate(s.places, columns)
	if def.Partitioning.Auto && x.allowed == nil && slices.Contains(s.places, -1) {
		cover := catalog.Cover{Columns: columns}
		for row, place := range s.places {
			if place < 0 {
				cover.Rows = append(cover.Rows, uint32(row))
			}
		}
		var err error
		if def, err = x.table.repartition(ctx, cover); err != nil {
			return nil, nil, fmt.Errorf("making a partition: %w", settled(err))
		}
		s.places = def.Locate(s.places, columns)
	}
	var rejected []Rejected
	for row, place := range s.places {
		if place < 0 || x.allowed != nil && !x.allowed[def.Partitions[place].ID] {
			s.places[row], rejected = -1, append(rejected, Rejected{row, def.NoPartition(columns, row)})
		}
	}
	return def, rejected, nil
}

// assignSlots turns each row's partition into its slot, and counts the rows of each.
func (s *Sender) assignSlots(def *catalog.Table, batch *column.Batch) {
	x := s.txn
	random, turn := len(x.bucketColumns) == 0, x.randomTurn()
	if !random {
		s.hashes = column.HashRows(s.hashes, s.pick(batch, x.bucketColumns))
	}
	s.slots, s.firstSlot = s.slots[:0], column.Sized(s.firstSlot, len(def.Partitions))
	clear(s.firstSlot)
	for row, place := range s.places {
		if place < 0 {
			continue
		}
		p := def.Partitions[place]
		if s.firstSlot[place] == 0 {
			s.firstSlot[place] = int32(len(s.slots) + 1)
			for bucket := range p.Buckets {
				s.slots = append(s.slots, slot{tablet: p.Tablet(bucket)})
			}
		}
		at := int(s.firstSlot[place] - 1)
		if random {
			at += int(turn % uint64(p.Buckets))
		} else {
			at += p.Bucket(s.hashes[row])
		}
		s.places[row] = int32(at)
		s.slots[at].rows++
	}
}

// gather lists the rows of each slot, in order.
func (s *Sender) gather(batch *column.Batch) {
	s.order = column.Sized(s.order, batch.Rows)
	start := 0
	for i := range s.slots {
		sl := &s.slots[i]
		if sl.end = start; sl.rows > 0 {
			s.pieces = append(s.pieces, piece{sl.tablet, batch, s.order[start : start+sl.rows]})
		}
		start += sl.rows
	}
	for row, at := range s.places {
		if at >= 0 {
			s.order[s.slots[at].end] = uint32(row)
			s.slots[at].end++
		}
	}
}
