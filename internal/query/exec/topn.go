package exec

import (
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
		c.winners.Add(best)
		return c.account.Grow(c.winners.Size())
	})
	contenders := column.NewBatch(c.types)
	w.onClose(func() { memory.Free(contenders.Columns...) })
	add := copying(func(b *column.Batch) error {
		if top.Add(b) {
			c.raise(top)
		}
		return account.Grow(top.Size())
	})
	return func(b *column.Batch) error {
		rows := top.Contenders(c.keys.Of(b), c.threshold.Load())
		if contenders.Rows = len(rows); len(rows) == 0 {
			return nil
		}
		gatherColumns(contenders.Columns, b.Columns, rows)
		return add(contenders)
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
