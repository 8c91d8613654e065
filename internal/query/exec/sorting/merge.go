package sorting

import (
	"cmp"
	"slices"
	"sort"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/memory"
)

// A range has at least this many pieces, and at least one for each run, since it reads part of one from each.
const leastRangePieces = 32

// position is the first row of a piece. Rows whose keys tie are ordered by run, and then by row.
type position struct{ run, piece int }

// whole reports whether there is one run, in memory and in its final order.
func (r *Runs) whole() bool {
	return len(r.runs) == 1 && r.runs[0].rows != nil && len(r.runKeys().Columns) == len(r.Keys.Columns)
}

// Cut ends the writing, and returns the number of ranges.
func (r *Runs) Cut() int {
	var pieces []position
	for i, run := range r.runs {
		for piece := range run.firsts[0].Len() {
			pieces = append(pieces, position{i, piece})
		}
	}
	if r.whole() || len(r.runs) == 0 {
		return len(r.runs)
	}
	slices.SortFunc(pieces, func(a, b position) int {
		byKey := r.runKeys().Compare(r.runs[a.run].firsts, a.piece, r.runs[b.run].firsts, b.piece)
		return cmp.Or(byKey, a.run-b.run, a.piece-b.piece)
	})
	step := max(leastRangePieces, len(r.runs))
	for at := step; at < len(pieces); at += step {
		r.cuts = append(r.cuts, pieces[at])
	}
	return len(r.cuts) + 1
}

// Merger merges ranges for one goroutine.
type Merger struct {
	runs      *Runs
	account   memory.Account
	rows, out *column.Batch
	sorter    column.Sorter
	buffer    []uint64
}

// NewMerger returns a merger, which must be closed.
func (r *Runs) NewMerger() *Merger {
	account := memory.Account{Budget: r.Budget, Purpose: "a sort"}
	return &Merger{runs: r, account: account, rows: column.NewBatch(r.Types), out: column.NewBatch(r.Types)}
}

// before counts those of n rows of a run that come before a cut, which is in another run.
func (r *Runs) before(cut position, run int, keys []*column.Vector, n int) int {
	return sort.Search(n, func(i int) bool {
		return cmp.Or(r.Keys.Compare(keys, i, r.runs[cut.run].firsts, cut.piece), run-cut.run) > 0
	})
}

// within returns which of n rows of a run lie in a range. They are all its rows, or a piece's, or the first of each piece.
func (r *Runs) within(index, run int, keys []*column.Vector, n int, own func(piece int) int) (lo, hi int) {
	find := func(cut position) int {
		if r.Together > 0 {
			return sort.Search(n, func(i int) bool { return r.runKeys().Compare(keys, i, r.runs[cut.run].firsts, cut.piece) >= 0 })
		}
		if cut.run == run {
			return min(n, max(0, own(cut.piece)))
		}
		return r.before(cut, run, keys, n)
	}
	if hi = n; index > 0 {
		lo = find(r.cuts[index-1])
	}
	if index < len(r.cuts) {
		hi = find(r.cuts[index])
	}
	return lo, hi
}

// Merge passes the rows of a range to emit in order, in batches that are lent.
func (m *Merger) Merge(index int, emit func(*column.Batch) error) error {
	r := m.runs
	if r.whole() {
		return emit(r.runs[0].rows)
	}
	m.rows.Reset()
	for i := range r.runs {
		if err := m.gather(index, i); err != nil {
			return err
		}
		if err := m.account.Grow(m.rows.Size() + sorterBytes*m.rows.Rows); err != nil {
			return err
		}
	}
	for rows := range slices.Chunk(m.sorter.Sort(r.Keys.Of(m.rows), r.Keys.Orders), column.BlockRows) {
		m.out.Gather(m.rows, rows)
		if err := emit(m.out); err != nil {
			return err
		}
	}
	return nil
}

// gather copies the rows that a run has in a range.
func (m *Merger) gather(index, i int) error {
	r, run := m.runs, m.runs.runs[i]
	add := func(b *column.Batch, firstPiece int) {
		lo, hi := r.within(index, i, r.Keys.Of(b), b.Rows, func(piece int) int { return (piece - firstPiece) * run.pieceRows })
		memory.AppendBatch(m.rows, b, lo, hi)
	}
	if run.rows != nil {
		add(run.rows, 0)
		return nil
	}
	lo, hi := r.within(index, i, run.firsts, len(run.extents), func(piece int) int { return piece })
	for piece := max(0, lo-1); piece < hi; piece++ {
		b, err := r.File.Read(run.extents[piece], r.Types, &m.buffer)
		if err != nil {
			return err
		}
		add(b, piece)
	}
	return nil
}

// Close gives up the merger's memory.
func (m *Merger) Close() {
	m.account.Close()
	memory.Free(m.out.Columns...)
	memory.Free(m.rows.Columns...)
	memory.Put(&m.buffer)
}
