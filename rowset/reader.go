package rowset

import (
	"slices"

	"github.com/doric-db/doric/column"
)

// reader reads the wanted columns of one segment after another, for one
// goroutine. The zero reader is ready for project.
type reader struct {
	projection
	noFill bool

	segment Segment
	blocks  BlockReader
	start   int // The first row of the current block.
	within  []uint32
}

func (r *reader) project(columns []column.Column, wanted []int) {
	r.segment = nil
	r.projection.project(columns, wanted)
}

func (r *reader) open(p Part) error {
	s, err := p.Rowset.Segment(p.Segment)
	if err == nil && s != r.segment {
		r.segment, r.blocks = s, s.Read(r.blocks, r.ids, !r.noFill)
		r.stored = r.blocks
		r.setTypes(s)
	}
	return err
}

// seek moves to a block of the open segment, and takes all its rows to be live.
func (r *reader) seek(block int) {
	r.blocks.Seek(block)
	r.start, r.live = r.segment.BlockStart(block), nil
}

func (r *reader) release() {
	if r.blocks != nil {
		r.blocks.Release()
	}
	r.segment, r.types = nil, nil
}

// visit moves to each block that holds some of the listed rows, which ascend
// strictly, and calls f with their numbers in the block, or nil for all of it.
func (r *reader) visit(p Part, rows []uint32, f func(rows []uint32) error) error {
	if err := r.open(p); err != nil {
		return err
	}
	for len(rows) > 0 {
		r.seek(r.segment.BlockOf(int(rows[0])))
		n, _ := slices.BinarySearch(rows, uint32(r.start+r.Rows()))
		var within []uint32
		if n < r.Rows() {
			r.within = column.Sized(r.within, n)
			for i, row := range rows[:n] {
				r.within[i] = row - uint32(r.start)
			}
			within = r.within
		}
		if err := f(within); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

// appendRows appends the listed rows, which ascend strictly, to dst.
func (r *reader) appendRows(dst *column.Batch, p Part, rows []uint32) error {
	dst.Rows += len(rows)
	return r.visit(p, rows, func(rows []uint32) error {
		for col, to := range dst.Columns {
			if err := r.appendColumn(to, col, rows); err != nil {
				return err
			}
		}
		return nil
	})
}

// appendColumn appends some rows of the current block to dst.
func (r *reader) appendColumn(dst *column.Vector, col int, rows []uint32) error {
	v, err := r.Read(col, rows)
	if err == nil {
		dst.AppendRange(v, 0, v.Len())
	}
	return err
}
