package exec

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/exec/sorting"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/memory"
	"github.com/doric-db/doric/internal/query/plan"
)

// A longer top-N is a whole sort, which can spill.
const mostTopRows = 1 << 16

// contest is one top-N. Its workers share the best threshold that any has reached.
type contest struct {
	query *query
	keys  sorting.Keys
	types []column.Type
	limit int

	threshold atomic.Pointer[column.Predicate]
	mu        sync.Mutex
	bar       []*column.Vector // The first key of the row that threshold comes from.
	winners   *sorting.Top
	account   memory.Account
}

func (q *query) newContest(keys sorting.Keys, types []column.Type, limit int) *contest {
	c := &contest{query: q, keys: keys, types: types, limit: limit, winners: sorting.NewTop(keys, types, limit)}
	c.account = memory.Account{Budget: q.Memory, Purpose: "a top-N"}
	return c
}

// filters returns the threshold as a filter on key, if that is a column.
func (c *contest) filters(key *expr.Expr) []runtimeFilter {
	if key.Form != expr.ColumnForm {
		return nil
	}
	return []runtimeFilter{{column: key.Column, label: "top-N threshold", predicate: &c.threshold}}
}

func (c *contest) raise(top *sorting.Top) {
	threshold, bar := top.Threshold()
	c.mu.Lock()
	defer c.mu.Unlock()
	if first := (sorting.Keys{Orders: c.keys.Orders[:1]}); c.bar == nil || first.Compare(bar, 0, c.bar, 0) < 0 {
		c.bar = bar
		c.threshold.Store(threshold)
	}
}

// enter is the sink of the rows that compete.
func (c *contest) enter(w *worker) push {
	top, account := sorting.NewTop(c.keys, c.types, c.limit), memory.Account{Budget: c.query.Memory, Purpose: c.account.Purpose}
	w.onClose(top.Free)
	w.onClose(account.Close)
	w.onEnd(func() error {
		best := top.Sorted()
		c.mu.Lock()
		defer c.mu.Unlock()
		var all []uint32
		c.winners.Add(best, memory.Iota(&all, best.Rows))
		return c.account.Grow(c.winners.Size())
	})
	return func(b *column.Batch) error {
		rows := top.Contenders(c.keys.Of(b), c.threshold.Load())
		if len(rows) == 0 {
			return nil
		}
		if top.Add(b, rows) {
			c.raise(top)
		}
		return account.Grow(top.Size())
	}
}

// result returns the winners after the first skip.
func (c *contest) result(sort *plan.Sort, skip int) *column.Batch {
	best := c.winners.Sorted()
	if p := c.query.profile; p != nil {
		p.nodes[sort].rows.Add(int64(best.Rows))
	}
	return best.Slice(min(skip, best.Rows), best.Rows)
}

func (q *query) topN(n *plan.Limit, sort *plan.Sort, d demand, out sink) error {
	if scan, columns := storedScan(sort.Input); scan != nil {
		return q.topNOfScan(n, sort, scan, columns, d, out)
	}
	row := newSortedRow(sort.Keys, columnsOf(sort.Types()), d)
	c := q.newContest(row.keys, plan.TypesOf(row.exprs), int(n.Offset+n.Count))
	defer c.account.Close()
	below := d.through(sort.Input, nil, row.exprs...)
	below.filters = c.filters(sort.Keys[0].Expr)
	if err := q.run(sort.Input, below.inAnyOrder(), projected(row.exprs, c.enter)); err != nil {
		return err
	}
	return q.serially(n, projected(row.outputs, out), func(emit push) error {
		return pushAll(c.result(sort, int(n.Offset)), emit)
	})
}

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
	order, err := q.fetch(scan, source, c.result(sort, int(n.Offset)).Columns[len(row.exprs)], winners, &c.account)
	if err != nil {
		return err
	}
	for i, v := range winners.Columns {
		winners.Columns[i] = memory.Picked(v, order)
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

// fetch appends the rows at some places to the columns that into has, and returns which row each place became.
func (q *query) fetch(scan *plan.Scan, source column.Source, places *column.Vector, into *column.Batch, account *memory.Account) ([]uint32, error) {
	var morsels [][]uint32 // The positions in places of each morsel's rows, in stored order.
	sorted := new(column.Sorter).Sort([]*column.Vector{places}, nil)
	for len(sorted) > 0 {
		n := sameAbove(places.Ints, sorted, placeRowBits+placeBlockBits)
		morsels, sorted = append(morsels, sorted[:n]), sorted[n:]
	}
	var mu sync.Mutex
	order := make([]uint32, places.Len())
	return order, q.parallel(scan, len(morsels), func(w *worker) func(int) error {
		cursor := source.NewCursor(q.ctx)
		w.onClose(cursor.Close)
		s := &selection{batch: column.Batch{Columns: make([]*column.Vector, len(into.Columns))}}
		return func(i int) (err error) {
			wanted := morsels[i]
			err = cursor.Seek(int(places.Ints[wanted[0]] >> (placeRowBits + placeBlockBits)))
			for ordinal := int64(0); err == nil && len(wanted) > 0; ordinal++ {
				if s.block, err = cursor.Next(); err != nil || places.Ints[wanted[0]]>>placeRowBits%(1<<placeBlockBits) != ordinal {
					continue
				}
				n := sameAbove(places.Ints, wanted, placeRowBits)
				s.listed, s.batch.Rows = s.listed[:0], n
				for _, at := range wanted[:n] {
					s.listed = append(s.listed, uint32(places.Ints[at]%(1<<placeRowBits)))
				}
				for c, v := range into.Columns {
					if s.batch.Columns[c] = nil; v != nil && err == nil {
						err = s.read(c)
					}
				}
				if err != nil {
					break
				}
				mu.Lock()
				for k, at := range wanted[:n] {
					order[at] = uint32(into.Rows + k)
				}
				memory.AppendBatch(into, &s.batch, 0, n)
				err = account.Grow(2 * memory.Size(into.Columns...))
				mu.Unlock()
				wanted = wanted[n:]
			}
			return err
		}
	})
}

// sameAbove counts the first of the listed places that agree in all but their low bits.
func sameAbove(places []int64, listed []uint32, bits int) int {
	n := 1
	for n < len(listed) && places[listed[n]]>>bits == places[listed[0]]>>bits {
		n++
	}
	return n
}
