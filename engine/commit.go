package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/meta"
	"github.com/doric-db/doric/rowset"
)

// request asks for a transaction to be committed or prepared.
type request struct {
	txn     *Txn
	to      TxnState
	records []meta.Record

	err  error
	done chan struct{}
}

// commitQueue holds the requests that wait for a table's lock. Whoever gets the lock
// serves them all with one edit, so the longer a commit takes the more share the next.
type commitQueue struct {
	mu      sync.Mutex
	waiting []*request
}

func (q *commitQueue) add(r *request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, r)
}

func (q *commitQueue) take() []*request {
	q.mu.Lock()
	defer q.mu.Unlock()
	group := q.waiting
	q.waiting = nil
	return group
}

// withdraw reports false if it is too late.
func (q *commitQueue) withdraw(r *request) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	before := len(q.waiting)
	q.waiting = slices.DeleteFunc(q.waiting, func(other *request) bool { return other == r })
	return len(q.waiting) < before
}

func (t *Table) submit(ctx context.Context, r *request) error {
	if err := t.engine.enter(); err != nil {
		return err
	}
	defer t.engine.work.Done()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	r.done = make(chan struct{})
	t.queue.add(r)
	select {
	case <-r.done:
	case t.lock <- struct{}{}:
		t.serve(t.queue.take())
		t.release()
	case <-ctx.Done():
		if t.queue.withdraw(r) {
			return context.Cause(ctx)
		}
		<-r.done
	}
	return r.err
}

// serve commits a group of requests in order. One that cannot be applied fails alone.
func (t *Table) serve(group []*request) {
	if len(group) == 0 {
		return
	}
	d := t.newEdit(t.engine.meta.NewBatch())
	var small []*request // Those just seen that will share rowsets.
	applied := 0
	apply := func(requests []*request) {
		err := t.engine.contain(func() error { return d.apply(requests) })
		for _, r := range requests {
			if r.err = err; err == nil {
				applied++
			}
		}
	}
	for _, r := range group {
		if r.err = d.admits(r); r.err != nil {
			continue
		}
		if len(small) > 0 && (!r.txn.holding || r.txn.options.Schema != small[0].txn.options.Schema) {
			apply(small)
			small = nil
		}
		if r.txn.holding {
			small = append(small, r)
		} else {
			apply([]*request{r})
		}
	}
	if len(small) > 0 {
		apply(small)
	}
	var err error
	if applied > 0 {
		err = d.commit()
		t.engine.counters.groups.Add(1)
	}
	for _, r := range group {
		r.err = cmp.Or(r.err, err)
		close(r.done)
	}
}

var errPartitionGone = errors.New("a partition that the load wrote to has been dropped or truncated")

// admits checks that the tablets that a request has rows for can still take them.
func (d *edit) admits(r *request) error {
	if err := d.next.gone(); err != nil {
		return err
	}
	prepared := r.txn.describe().State == Prepared
	for id := range r.txn.tablets {
		switch tb := d.next.tablet(id); {
		case tb == nil && !prepared: // A prepared transaction must commit, so its rows go the way of their partition.
			return errPartitionGone
		case tb != nil && tb.damage != nil:
			return tb.damage
		}
	}
	return nil
}

// arrival is a rowset on its way into a tablet, and the rows that it defeats.
type arrival struct {
	tablet *tablet
	// write makes the rowset if the transaction has not done so.
	write func(*rowset.Writer) error
	rowset.View
	losers []rowset.Deletes
}

// apply adds to the edit one request, or several small ones, wholly or not at all.
func (d *edit) apply(requests []*request) error {
	first := requests[0]
	x, prepared := first.txn, first.txn.describe().State == Prepared
	if first.to == Prepared {
		d.prepare(x)
		d.move(x, Prepared, "")
		return nil
	}
	options, workers := d.table.engine.writeOptions(d.next.def), cores()
	var arrivals []arrival
	if x.holding {
		// Small loads come from many clients, which keep the other cores busy.
		arrivals, options.Schema, workers = d.pool(requests), x.options.Schema, 1
	} else {
		arrivals = d.arrivalsOf(x)
	}
	if err := d.resolve(arrivals, options, workers); err != nil {
		return err
	}
	for _, s := range x.shares {
		if len(x.info.Partial) > 0 || d.next.tablet(s.tablet) == nil {
			d.dropShare(s, prepared)
		}
	}
	for _, a := range arrivals {
		tb := d.mutable(a.tablet.id)
		for view, rows := range a.losers {
			d.deleteRows(tb, view, rows)
		}
		d.appendRowset(tb, a.View)
	}
	for _, r := range requests {
		d.batch.PutRecords(r.records...)
		d.move(r.txn, Visible, "")
	}
	return nil
}

// pool gives each tablet one rowset for the rows of all the small transactions.
// Appending them in order leaves what committing them one by one would.
func (d *edit) pool(requests []*request) []arrival {
	var pieces []piece
	for _, r := range requests {
		pieces = append(pieces, r.txn.pieces...)
	}
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Compare(a.tablet, b.tablet) })
	var arrivals []arrival
	for len(pieces) > 0 {
		n := 1
		for n < len(pieces) && pieces[n].tablet == pieces[0].tablet {
			n++
		}
		same := pieces[:n]
		pieces = pieces[n:]
		arrivals = append(arrivals, arrival{tablet: d.next.tablet(same[0].tablet), write: func(w *rowset.Writer) error {
			for _, p := range same {
				if _, err := w.Append(p.batch, p.rows); err != nil {
					return err
				}
			}
			return nil
		}})
	}
	return arrivals
}

// arrivalsOf returns a transaction's rowsets. Those of a partial update are completed from the rows that are live now.
func (d *edit) arrivalsOf(x *Txn) []arrival {
	given := &column.Schema{}
	for _, id := range x.info.Partial {
		given.Columns = append(given.Columns, column.Column{ID: id})
	}
	var arrivals []arrival
	for _, s := range x.shares {
		a := arrival{tablet: d.next.tablet(s.tablet)}
		switch {
		case a.tablet == nil:
			continue
		case len(x.info.Partial) == 0:
			a.Rowset = s.rowset
		default:
			patch := rowset.Patch{Rowset: s.rowset, Schema: given, MustExist: x.info.MustExist, Now: x.info.Began}
			a.write = func(w *rowset.Writer) error { return rowset.Complete(d.table.ctx, w, patch, a.tablet.views) }
		}
		arrivals = append(arrivals, a)
	}
	return arrivals
}

// resolve writes the rowsets that are still to be made, and in a unique table finds the losers. It changes no tablet.
func (d *edit) resolve(arrivals []arrival, options rowset.WriteOptions, workers int) error {
	e, schema := d.table.engine, d.next.def.Schema
	err := e.each(len(arrivals), workers, func(i int) (err error) {
		a := &arrivals[i]
		if a.write != nil {
			w := e.rowsets.NewWriter(thinned(options, i), e.options.LoadMemory)
			defer w.Abort()
			if err = a.write(w); err == nil {
				a.Rowset, err = w.Finish()
			}
		}
		if err == nil && schema.Model == column.UniqueKeys {
			a.Deletes, a.losers, err = rowset.Resolve(d.table.ctx, schema, a.View, a.tablet.views)
		}
		if err != nil && !errors.Is(err, rowset.ErrAbsentKey) {
			return fmt.Errorf("tablet %d: %w", a.tablet.id, err)
		}
		return err
	})
	for _, a := range arrivals {
		switch {
		case a.write == nil || a.Rowset == nil:
		case err != nil:
			e.discard(a.Rowset)
		default:
			d.made = append(d.made, a.Rowset)
		}
	}
	return err
}
