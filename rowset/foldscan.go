package rowset

import (
	"slices"

	"github.com/doric-db/doric/column"
)

// foldBytes bounds the rows that are folded into one block.
const foldBytes = 16 << 20

// foldRange is the keys of one tablet of an aggregate table from one key up to another.
type foldRange struct {
	parts []Part
	keyFilter
}

// planFold cuts a tablet into ranges of about size rows, by sampling the keys of its segments.
func planFold(schema *column.Schema, parts []Part, hints []column.ColumnPredicate, size int) ([]*foldRange, error) {
	const samplesPerRange = 4
	var r reader
	defer r.release()
	r.project(schema.Columns, firstPositions(schema.Keys))
	samples := column.NewBatch(schema.Types()[:schema.Keys])
	for _, p := range parts {
		var rows []uint32
		for row := size / samplesPerRange; row < p.Meta().Rows; row += size / samplesPerRange {
			rows = append(rows, uint32(row))
		}
		if err := r.appendRows(samples, p, rows); err != nil {
			return nil, err
		}
	}
	ranges := []*foldRange{{parts, keyFilter{hints: hints}}}
	order := new(column.Sorter).Sort(samples.Columns, nil)
	for i := samplesPerRange - 1; i < len(order); i += samplesPerRange {
		bound := samples.Slice(int(order[i]), int(order[i])+1).Columns
		ranges[len(ranges)-1].until = bound
		ranges = append(ranges, &foldRange{parts, keyFilter{hints: hints, from: bound}})
	}
	return ranges, nil
}

// foldCursor merges the keys of a range, and folds a column of a block only when it is asked for.
type foldCursor struct {
	merger *Merger
	block  foldedBlock
	narrow projection // From partial sums to the columns' own types.
}

// foldedBlock is one window of a merge, folded, in the types that segments hold.
type foldedBlock struct {
	reader reader
	window *Window
	folds  folds
	firsts []uint32

	staged *column.Batch
	folded column.BatchBlock
	ready  []bool
}

func newFoldCursor(scan *Scan) *foldCursor {
	c := &foldCursor{merger: NewMerger(scan.Schema, true)}
	stored := storedColumns(scan.Schema)
	types := typesAt(stored, scan.Columns)
	c.block = foldedBlock{staged: column.NewBatch(types), ready: make([]bool, len(types))}
	c.block.folded.Batch = column.NewBatch(types)
	c.block.reader.project(stored, scan.Columns)
	c.narrow.project(scan.Schema.Columns, scan.Columns)
	c.narrow.setTypes(&c.block)
	c.narrow.stored = &c.block
	return c
}

func typesAt(columns []column.Column, positions []int) []column.Type {
	types := make([]column.Type, len(positions))
	for i, position := range positions {
		types[i] = columns[position].Type
	}
	return types
}

func (c *foldCursor) seek(r *foldRange) {
	c.merger.Reset(r.parts)
	c.merger.limit(r.keyFilter)
}

func (c *foldCursor) next() (column.Block, error) {
	w, err := c.merger.Next(column.BlockRows, foldBytes)
	if w == nil {
		return nil, err
	}
	c.block.window, c.block.folded.Batch.Rows = w, w.Rows()
	c.block.firsts = c.block.folds.set(w.groups, c.block.firsts)
	clear(c.block.ready)
	return &c.narrow, nil
}

func (b *foldedBlock) Type(id column.ID) (column.Type, bool) {
	return b.staged.Columns[slices.Index(b.reader.ids, id)].Type, true
}

func (b *foldedBlock) Rows() int            { return b.folded.Rows() }
func (*foldedBlock) Live() column.Mask      { return nil }
func (*foldedBlock) Stats(int) column.Stats { return column.Stats{} }

func (b *foldedBlock) Filter(col int, p *column.Predicate, mask column.Mask) error {
	if err := b.fold(col); err != nil {
		return err
	}
	return b.folded.Filter(col, p, mask)
}

func (b *foldedBlock) Read(col int, rows []uint32) (*column.Vector, error) {
	if err := b.fold(col); err != nil {
		return nil, err
	}
	return b.folded.Read(col, rows)
}

func (b *foldedBlock) fold(col int) error {
	if b.ready[col] {
		return nil
	}
	r, staged := &b.reader, b.staged.Columns[col]
	staged.Reset()
	for _, take := range b.window.Takes {
		err := r.visit(take.Part, take.Rows, func(rows []uint32) error { return r.appendColumn(staged, col, rows) })
		if err != nil {
			return err
		}
	}
	b.folds.apply(staged, r.columns[r.wanted[col]].Aggregation)
	b.folded.Batch.Columns[col].Gather(staged, b.firsts)
	b.ready[col] = true
	return nil
}
