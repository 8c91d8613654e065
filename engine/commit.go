package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/rowset"
)

// serve commits a group of requests in order. One that cannot be applied fails alone.
func (t *Table) serve(group []*request) {
	wanted, done := t.engine.whileWanted(group)
	defer done()
	d := t.newEdit(t.engine.meta.NewBatch())
	var small []*request // Those just seen that will share rowsets.
	applied := 0
	apply := func(requests []*request) {
		err := t.engine.contain(func() error { return d.apply(wanted, requests) })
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
		if slices.ContainsFunc(group, func(r *request) bool { return len(r.records) > 0 }) {
			t.engine.recording.RLock()
			defer t.engine.recording.RUnlock()
		}
		err = d.commit()
		t.engine.counters.groups.Add(1)
	}
	for _, r := range group {
		r.err = cmp.Or(r.err, err)
	}
}

var errPartitionGone = errors.New("a partition that the load wrote to has been dropped or truncated")

// admits checks that the tablets that a request has rows for can still take them.
func (d *edit) admits(r *request) error {
	if err := d.next.gone(); err != nil {
		return err
	}
	for id := range r.txn.tablets {
		switch tb := d.next.tablet(id); {
		case tb == nil:
			return errPartitionGone
		case tb.damage != nil:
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
	// For each of the tablet's views: the rows that lose, and those together with its earlier deletes.
	losers, deleted []rowset.Deletes
}

const (
	// A rowset that small loads share stays inline up to mostPooled times the usual size.
	mostPooled = 4
	// parallelBytes is the size of load that repays waking another core.
	parallelBytes = 16 << 10
)

// apply adds to the edit one request, or several small ones, wholly or not at all.
func (d *edit) apply(wanted context.Context, requests []*request) error {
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
		arrivals, options.Schema = d.pool(requests), x.options.Schema
		options.InlineBytes *= int64(min(1+len(requests), mostPooled))
		if len(requests) == 1 && x.heldBytes < parallelBytes {
			workers = 1
		}
	} else {
		arrivals = d.arrivalsOf(wanted, x)
	}
	if err := d.resolve(wanted, arrivals, options, workers); err != nil {
		return err
	}
	for _, s := range x.shares {
		if len(x.info.Partial) > 0 {
			d.dropShare(s, prepared)
		}
	}
	for _, a := range arrivals {
		tb := d.mutable(a.tablet.id)
		for view, rows := range a.losers {
			d.setDeletes(tb, view, rows, a.deleted[view])
		}
		d.appendRowset(tb, a.View)
	}
	for _, r := range requests {
		d.batch.PutRecords(r.records...)
		d.then = append(d.then, r.txn.recycle)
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
func (d *edit) arrivalsOf(wanted context.Context, x *Txn) []arrival {
	given := &column.Schema{}
	for _, id := range x.info.Partial {
		given.Columns = append(given.Columns, column.Column{ID: id})
	}
	var arrivals []arrival
	for _, s := range x.shares {
		a := arrival{tablet: d.next.tablet(s.tablet)}
		if len(x.info.Partial) == 0 {
			a.Rowset = s.rowset
		} else {
			patch := rowset.Patch{Rowset: s.rowset, Schema: given, MustExist: x.info.MustExist, Now: x.info.Began}
			a.write = func(w *rowset.Writer) error {
				return rowset.Complete(d.table.ctx, w, patch, rowset.Within(wanted, a.tablet.views))
			}
		}
		arrivals = append(arrivals, a)
	}
	return arrivals
}

// resolve writes the rowsets that are still to be made, and in a unique table finds the losers. It changes no tablet.
func (d *edit) resolve(wanted context.Context, arrivals []arrival, options rowset.WriteOptions, workers int) error {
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
			a.Deletes, a.losers, err = rowset.Resolve(d.table.ctx, schema, a.View, rowset.Within(wanted, a.tablet.views))
			for view, rows := range a.losers {
				a.deleted = append(a.deleted, a.tablet.views[view].Deletes.Union(rows))
			}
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
