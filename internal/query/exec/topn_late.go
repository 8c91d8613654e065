package exec

import (
	"slices"
	"sync"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/memory"
	"github.com/doric-db/doric/internal/query/plan"
)

// storedScan returns the scan that a node is, or only projects, if its rows can be
// read again; and the node's columns in terms of the scan's.
func storedScan(node plan.Node) (*plan.Scan, []*expr.Expr) {
	switch n := node.(type) {
	case *plan.Scan:
		if isStored(n) {
			return n, columnsOf(n.Types())
		}
	case *plan.Project:
		if scan, columns := storedScan(n.Input); scan != nil && !slices.ContainsFunc(n.Exprs, (*expr.Expr).Volatile) {
			exprs := make([]*expr.Expr, len(n.Exprs))
			for i, e := range n.Exprs {
				exprs[i] = substitute(e, func(c int) *expr.Expr { return columns[c] })
			}
			return scan, exprs
		}
	}
	return nil, nil
}

// substitute replaces each column of e for which with returns an expression.
func substitute(e *expr.Expr, with func(column int) *expr.Expr) *expr.Expr {
	return e.Replace(func(part *expr.Expr) *expr.Expr {
		if part.Form != expr.ColumnForm {
			return nil
		}
		return with(part.Column)
	})
}

// A row's place is its morsel, the ordinal of its block in that, and its number in the block.
const (
	placeRowBits   = 13
	placeBlockBits = 24
	_              = uint(1<<placeRowBits - column.BlockRows)
)

// topNOfScan lets only the keys and places of rows compete, and then reads the other columns of the winners.
func (q *query) topNOfScan(n *plan.Limit, sort *plan.Sort, scan *plan.Scan, columns []*expr.Expr, d demand, out sink) error {
	keys := slices.Clone(sort.Keys)
	for i, key := range keys {
		keys[i].Expr = substitute(key.Expr, func(c int) *expr.Expr { return columns[c] })
	}
	row := newSortedRow(keys, nil, d)
	c := q.newContest(row.keys, append(plan.TypesOf(row.exprs), column.Of(column.BigInt)), int(n.Offset+n.Count))
	defer c.account.Close()
	source, closeSource, err := q.open(scan, nil)
	if err != nil {
		return err
	}
	defer closeSource()
	// Later rows tend to have greater keys, and the sooner the threshold is high, the more it skips.
	err = q.scanSource(scan, source, demand{filters: c.filters(keys[0].Expr), anyOrder: true}, keys[0].Descending, func(w *worker) func(*selection) error {
		return watched(w, scan, func(w *worker) func(*selection) error { return placed(w, row.exprs, c.enter(w)) }, selectedRows)
	})
	if err != nil {
		return err
	}
	sparse, list := d.needed(columns)
	winners := demand{}.through(scan, nil, list...).newBatch(scan.Types())
	f := &fetcher{places: c.result(sort, int(n.Offset)).Columns[len(row.exprs)].Ints, rows: winners, account: &c.account}
	if err := f.run(q, scan, source); err != nil {
		return err
	}
	for i, v := range winners.Columns {
		winners.Columns[i] = memory.Picked(v, f.order)
		memory.Free(v)
	}
	defer memory.Free(winners.Columns...)
	return q.serially(n, projected(sparse, out), func(emit push) error { return pushAll(winners, emit) })
}

// placed returns what pushes some expressions of the selected rows, and then their places.
func placed(w *worker, exprs []*expr.Expr, emit push) func(*selection) error {
	reads, p := expr.Columns(exprs...), newProjector(append(slices.Clip(exprs), nil))
	places := column.NewVector(column.Of(column.BigInt))
	p.out.Columns[len(exprs)] = places
	w.onClose(func() { memory.Free(places) })
	return func(s *selection) error {
		if err := s.read(reads...); err != nil {
			return err
		}
		b, err := p.eval(&s.batch)
		if err != nil {
			return err
		}
		first, rows := int64(s.morsel<<placeBlockBits|s.ordinal)<<placeRowBits, s.rows()
		for i := range memory.Sized(&places.Ints, b.Rows) {
			if places.Ints[i] = first + int64(i); rows != nil {
				places.Ints[i] = first + int64(rows[i])
			}
		}
		return emit(b)
	}
}

// fetcher reads the rows at some places.
type fetcher struct {
	places  []int64
	mu      sync.Mutex
	rows    *column.Batch // Only the columns that are not nil are read.
	order   []uint32      // Which of rows each place became.
	account *memory.Account
}

func (f *fetcher) run(q *query, scan *plan.Scan, source column.Source) error {
	f.order = make([]uint32, len(f.places))
	sorted := new(column.Sorter).Sort([]*column.Vector{{Type: column.Of(column.BigInt), Ints: f.places}}, nil)
	morsels := f.split(sorted, placeRowBits+placeBlockBits)
	return q.parallel(scan, len(morsels), func(w *worker) func(int) error {
		cursor := source.NewCursor(q.ctx)
		w.onClose(cursor.Close)
		return func(i int) error { return f.readMorsel(cursor, morsels[i]) }
	})
}

// split cuts a sorted list of positions in places wherever the places differ in more than their low bits.
func (f *fetcher) split(listed []uint32, bits int) (parts [][]uint32) {
	for start, end := 0, 1; start < len(listed); end++ {
		if end == len(listed) || f.places[listed[end]]>>bits != f.places[listed[start]]>>bits {
			parts, start = append(parts, listed[start:end]), end
		}
	}
	return parts
}

func (f *fetcher) readMorsel(cursor column.Cursor, wanted []uint32) error {
	err := cursor.Seek(int(f.places[wanted[0]] >> (placeRowBits + placeBlockBits)))
	for blocks, ordinal := f.split(wanted, placeRowBits), int64(0); err == nil && len(blocks) > 0; ordinal++ {
		var block column.Block
		if block, err = cursor.Next(); err == nil && f.places[blocks[0][0]]>>placeRowBits%(1<<placeBlockBits) == ordinal {
			err, blocks = f.readBlock(block, blocks[0]), blocks[1:]
		}
	}
	return err
}

func (f *fetcher) readBlock(block column.Block, wanted []uint32) (err error) {
	rows := make([]uint32, len(wanted))
	for i, at := range wanted {
		rows[i] = uint32(f.places[at] % (1 << placeRowBits))
	}
	read := &column.Batch{Rows: len(rows), Columns: make([]*column.Vector, len(f.rows.Columns))}
	for c, v := range f.rows.Columns {
		if v != nil {
			if read.Columns[c], err = block.Read(c, rows); err != nil {
				return err
			}
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, at := range wanted {
		f.order[at] = uint32(f.rows.Rows + i)
	}
	return copying(func(b *column.Batch) error {
		memory.AppendBatch(f.rows, b, 0, b.Rows)
		return f.account.Grow(2 * memory.Size(f.rows.Columns...)) // They are copied once more, into order.
	})(read)
}
