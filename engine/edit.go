package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/meta"
	"github.com/doric-db/doric/rowset"
)

// edit is a table's next state together with the batch that makes it durable. Every
// change to a table is one, made under the table's lock.
type edit struct {
	table *Table
	batch *meta.Batch
	next  *state

	changed []*tablet
	added   []rowset.Rowset // Now visible.
	removed []retiree
	// made holds the rowsets that nobody else would remove if the edit failed.
	made []rowset.Rowset
	// then runs once the state is published.
	then []func()
}

// newEdit needs a batch that was made before anything was read.
func (t *Table) newEdit(batch *meta.Batch) *edit {
	next := *t.current.Load()
	next.number++
	next.tablets = slices.Clone(next.tablets)
	return &edit{table: t, batch: batch, next: &next}
}

// errUnchanged ends a change that has found nothing to do.
var errUnchanged = errors.New("nothing to change")

// change locks a table that still exists, lets f edit it, and commits that.
func (t *Table) change(ctx context.Context, f func(d *edit) error) error {
	if err := t.engine.enter(); err != nil {
		return err
	}
	defer t.engine.work.Done()
	if err := t.acquire(ctx); err != nil {
		return err
	}
	defer t.release()
	d := t.newEdit(t.engine.meta.NewBatch())
	err := d.next.gone()
	if err == nil {
		err = f(d)
	}
	if err == nil {
		return d.commit()
	}
	d.table.engine.discard(d.made...)
	if errors.Is(err, errUnchanged) {
		return nil
	}
	return err
}

func (d *edit) commit() error {
	err := d.batch.Commit(d.publish)
	if err != nil && !errors.Is(err, meta.ErrInDoubt) {
		d.table.engine.discard(d.made...)
	}
	return err
}

// publish brings memory into step with the committed batch.
func (d *edit) publish() {
	e, inline := d.table.engine, 0
	for _, r := range d.added {
		e.garbage.keep(r)
		e.rowsets.IDs.Release(r.Meta().ID)
		inline += len(r.Meta().Inline)
	}
	for _, r := range d.removed {
		inline -= len(r.rowset.Meta().Inline)
	}
	e.inlineBytes.Add(int64(inline))
	d.table.current.Store(d.next)
	e.garbage.retire(d.removed)
	e.compactor.notice(d.changed)
	for _, f := range d.then {
		f()
	}
}

// mutable returns the edit's own copy of a tablet that exists.
func (d *edit) mutable(id uint64) *tablet {
	at, _ := d.next.position(id)
	tb := d.next.tablets[at]
	if tb.edited != d.next.number {
		tb = &tablet{upkeep: tb.upkeep, views: withRoom(tb.views), spans: withRoom(tb.spans), edited: d.next.number}
		d.next.tablets[at], d.changed = tb, append(d.changed, tb)
	}
	return tb
}

// withRoom copies s with room for one more, which is what most edits add.
func withRoom[T any](s []T) []T { return append(make([]T, 0, len(s)+1), s...) }

// appendRowset makes a rowset the tablet's next version.
func (d *edit) appendRowset(tb *tablet, v rowset.View) {
	version := tb.version() + 1
	d.insertRowset(tb, len(tb.views), v, version, version)
	d.batch.PutVersion(tb.id, version)
}

// replaceRowsets puts one rowset in the place of those from first to end-1, and gives it their versions.
func (d *edit) replaceRowsets(tb *tablet, first, end int, v rowset.View) {
	whole := span{first: tb.spans[first].first, last: tb.spans[end-1].last}
	for _, s := range tb.spans[first:end] {
		whole.written = max(whole.written, s.written)
	}
	d.retire(tb, first, end)
	tb.views, tb.spans = slices.Delete(tb.views, first, end), slices.Delete(tb.spans, first, end)
	d.place(tb, first, v, whole)
}

// insertRowset adds a rowset of new rows.
func (d *edit) insertRowset(tb *tablet, at int, v rowset.View, first, last uint64) {
	d.place(tb, at, v, span{first: first, last: last, written: d.table.engine.options.Now().Unix()})
}

func (d *edit) place(tb *tablet, at int, v rowset.View, s span) {
	s.since = d.next.number
	d.batch.PutRowset(meta.Placement{Tablet: tb.id, First: s.first, Last: s.last, Written: s.written}, v.Rowset.Meta())
	tb.views = slices.Insert(tb.views, at, rowset.View{Rowset: v.Rowset})
	tb.spans = slices.Insert(tb.spans, at, s)
	d.added = append(d.added, v.Rowset)
	d.deleteRows(tb, at, v.Deletes)
}

// deleteRows adds to the deleted rows of one of a tablet's rowsets.
func (d *edit) deleteRows(tb *tablet, at int, rows rowset.Deletes) {
	d.setDeletes(tb, at, rows, tb.views[at].Deletes.Union(rows))
}

// setDeletes is deleteRows for a caller that has joined the added rows with the earlier ones already.
func (d *edit) setDeletes(tb *tablet, at int, added, all rowset.Deletes) {
	if len(added) == 0 {
		return
	}
	v, s := &tb.views[at], &tb.spans[at]
	v.Deletes, s.slots = all, d.batch.AddDeletes(v.Rowset.Meta().ID, s.slots, added, all)
}

func (d *edit) retire(tb *tablet, first, end int) {
	for i := first; i < end; i++ {
		r := tb.views[i].Rowset
		d.batch.DeleteRowset(r.Meta().ID, tb.spans[i].slots)
		d.removed = append(d.removed, retiree{r, d.table, tb.spans[i].since, d.next.number})
	}
}

// redefine gives the table another definition, and drops the tablets that it lacks.
func (d *edit) redefine(def *catalog.Table) {
	if def.Save(d.batch, d.next.def); def.Name != d.next.def.Name {
		d.batch.PutRecords(d.table.standInRecord(nil))
	}
	old := d.next.tablets
	d.next.def, d.next.tablets = def, d.table.tabletsFor(def, d.next)
	for _, tb := range old {
		if d.next.tablet(tb.id) == nil {
			d.dropTablet(tb)
		}
	}
}

func (d *edit) dropTablet(tb *tablet) {
	d.retire(tb, 0, len(tb.views))
	d.batch.PutVersion(tb.id, 0)
}

func (d *edit) dropTable() {
	for _, x := range d.table.prepared() {
		d.abortPrepared(x, reasonDropped)
	}
	for _, tb := range d.next.tablets {
		d.dropTablet(tb)
	}
	for _, p := range d.next.def.Partitions {
		d.batch.DeletePartition(d.table.id, p.ID)
	}
	d.batch.DeleteTable(d.table.id)
	d.batch.PutRecords(d.table.standInRecord(nil))
	d.next.tablets, d.next.dropped = nil, true
}
