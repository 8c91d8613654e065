package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/meta"
	"github.com/doric-db/doric/rowset"
)

// Import says what one table of an Image becomes.
type Import struct {
	Table *TableImage
	Name  string
	// Partitions, if not empty, are the only ones taken.
	Partitions []string
	// Follow makes a copy that later imports bring up to date, as long as it is not changed here.
	Follow bool
	// Replace takes the place of a table of that name, whatever it holds.
	Replace bool
}

// Fetch writes to w the bytes of one of an Image's Files. It may be called from several goroutines.
type Fetch func(ctx context.Context, name string, size int64, w io.Writer) error

// importWorkers keeps a few files on their way at once.
const importWorkers = 4

// newcomer is an import under way.
type newcomer struct {
	Import
	old     *Snapshot // Of the table that it replaces, which keeps its files for sharing.
	origin  origin    // Of that table.
	def     *catalog.Table
	tablets map[uint64]uint64
	rowsets []rowset.Rowset // For each of the image's; nil in a partition that is left out.
}

// importedSegment is a segment to fetch and verify, or to share with a rowset that is here already.
type importedSegment struct {
	rowset rowset.Rowset
	n      int
	source string // Its file in the image; empty if it is inline.
	shared *rowset.ID
}

// Import adds tables to a database, all or none. Every table, tablet and rowset gets a new ID, so a
// copy can sit beside its original. Each file is verified, and one that a replaced table has already is not fetched.
func (e *Engine) Import(ctx context.Context, database string, imports []Import, fetch Fetch) (moved Transfer, err error) {
	if err := e.enter(); err != nil {
		return moved, err
	}
	defer e.work.Done()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(e.ctx, func() { cancel(ErrClosed) })()
	var newcomers []*newcomer
	defer func() {
		for _, n := range newcomers {
			if n.old != nil {
				n.old.Release()
			}
			if err != nil && !errors.Is(err, meta.ErrInDoubt) {
				e.discard(slices.DeleteFunc(n.rowsets, func(r rowset.Rowset) bool { return r == nil })...)
			}
		}
	}()
	var segments []importedSegment
	names := map[string]bool{}
	for _, in := range imports {
		if names[in.Name] {
			return moved, fmt.Errorf("two tables would be named %s", in.Name)
		}
		n := &newcomer{Import: in}
		names[in.Name], newcomers = true, append(newcomers, n)
		if err := e.adopt(n, database); err != nil {
			return moved, err
		}
		segments = n.plan(e.rowsets, segments, &moved)
	}
	err = e.each(len(segments), importWorkers, func(i int) error { return e.bring(ctx, segments[i], fetch) })
	if err == nil {
		err = e.rowsets.SyncDir()
	}
	if err == nil {
		err = e.welcome(ctx, database, newcomers)
	}
	return moved, err
}

// adopt finds out early whether the name can be had, and makes the definition.
func (e *Engine) adopt(n *newcomer, database string) error {
	t, err := e.Table(database, n.Name)
	switch {
	case errors.Is(err, ErrNoTable):
		return n.define(e, database, nil)
	case err != nil:
		return err
	case !n.Replace && !n.Follow:
		return e.checkFree(database, n.Name)
	case n.Table.Partial || len(n.Partitions) > 0:
		return fmt.Errorf("some partitions cannot replace the whole table %s; take them under another name", n.Name)
	}
	if n.old, err = t.Snapshot(); err != nil {
		return err
	}
	if n.origin, err = e.originOf(t); err != nil {
		return err
	}
	if err := n.mayReplace(n.old.state); err != nil {
		return err
	}
	return n.define(e, database, n.old.state.def)
}

func (n *newcomer) mayReplace(s *state) error {
	if n.Replace {
		return nil
	}
	return n.origin.check(s, n.Table.Identity)
}

func (n *newcomer) define(e *Engine, database string, old *catalog.Table) (err error) {
	stored := meta.Table{Definition: n.Table.Definition}
	for _, p := range n.Table.Partitions {
		stored.Partitions = append(stored.Partitions, p)
	}
	adoption := catalog.Adoption{Database: database, Name: n.Name, Partitions: n.Partitions, Following: n.Follow, Old: old}
	n.def, n.tablets, err = catalog.Adopt(stored, adoption, e.catalogEnv())
	return err
}

// plan makes the blank rowsets and appends their segments.
func (n *newcomer) plan(store *rowset.Store, segments []importedSegment, moved *Transfer) []importedSegment {
	var held map[rowset.ID]rowset.ID
	if n.old != nil {
		held = n.origin.held(n.old.state)
	}
	moved.Tables++
	n.rowsets = make([]rowset.Rowset, len(n.Table.Rowsets))
	for i, r := range n.Table.Rowsets {
		if _, taken := n.tablets[r.Tablet]; !taken {
			continue
		}
		n.rowsets[i] = store.Blank(r.meta)
		if r.meta.Format == rowset.InlineFormat {
			segments = append(segments, importedSegment{rowset: n.rowsets[i]})
			moved.CountInline(int64(len(r.meta.Inline)))
		}
		for k, name := range r.files() {
			s := importedSegment{rowset: n.rowsets[i], n: k, source: name}
			if id, ok := held[r.meta.ID]; ok {
				s.shared = &id
			}
			segments = append(segments, s)
			moved.Count(r.meta.Segments[k].Bytes, s.shared == nil)
		}
	}
	return segments
}

func (e *Engine) bring(ctx context.Context, s importedSegment, fetch Fetch) (err error) {
	size := s.rowset.Meta().Segments[s.n].Bytes
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case s.shared != nil:
		return e.rowsets.Share(s.rowset, s.n, *s.shared)
	case s.source != "":
		if err = e.checkDisk(); err == nil {
			err = e.rowsets.Receive(s.rowset, s.n, func(w io.Writer) error { return fetch(ctx, s.source, size, w) })
		}
	}
	if err == nil {
		err = rowset.VerifySegment(s.rowset, s.n)
	}
	if err != nil && s.source != "" {
		return fmt.Errorf("file %s: %w", s.source, err)
	}
	return err
}

// welcome commits the tables in one batch.
func (e *Engine) welcome(ctx context.Context, database string, newcomers []*newcomer) error {
	running := e.txns.list()
	replaced := func() (tables []*Table, _ error) {
		for _, n := range newcomers {
			if n.old != nil {
				tables = append(tables, n.old.table)
			}
		}
		return tables, nil
	}
	err := e.changeNames(ctx, replaced, func(batch *meta.Batch, _ []*Table) error { return e.commitImports(batch, database, newcomers) })
	if err != nil {
		return err
	}
	for _, x := range running {
		if slices.ContainsFunc(newcomers, func(n *newcomer) bool { return n.old != nil && n.old.table == x.table }) {
			x.Abort("the table was replaced")
		}
	}
	return nil
}

func (e *Engine) commitImports(batch *meta.Batch, database string, newcomers []*newcomer) error {
	db, err := e.database(database)
	if err != nil {
		return err
	}
	if err := e.forgetOrigins(batch); err != nil {
		return err
	}
	var edits []*edit
	for _, n := range newcomers {
		var d *edit
		if n.old == nil {
			d, err = e.newTable(db, n.def).newEdit(batch), e.checkFree(database, n.Name)
			n.def.Save(batch, nil)
			d.then = append(d.then, func() { e.register(d.table) })
		} else {
			d = n.old.table.newEdit(batch)
			err = n.replace(d)
		}
		if err == nil {
			err = n.fill(d)
		}
		if err != nil {
			return err
		}
		edits = append(edits, d)
	}
	return batch.Commit(func() {
		for _, d := range edits {
			d.publish()
		}
	})
}

// replace swaps the table's tablets for new ones, as TRUNCATE does, so its readers never miss it.
func (n *newcomer) replace(d *edit) error {
	if err := d.next.expect(n.old.state.def.Schema); err != nil {
		return err
	}
	if d.next.def.Name != n.Name {
		return fmt.Errorf("table %s was renamed meanwhile", n.Name)
	}
	if err := n.mayReplace(d.next); err != nil {
		return err
	}
	d.redefine(n.def)
	return d.checkPreparedKept()
}

// fill puts the rowsets in their tablets, and records where they came from.
func (n *newcomer) fill(d *edit) error {
	o := origin{n.Table.Identity, n.def.Schema.Version, map[uint64]uint64{}, map[rowset.ID]rowset.ID{}, 0}
	for i, r := range n.Table.Rowsets {
		if n.rowsets[i] == nil {
			continue
		}
		tb := d.mutable(n.tablets[r.Tablet])
		d.insertRowset(tb, len(tb.views), rowset.View{Rowset: n.rowsets[i], Deletes: r.deletes}, tb.version()+1, r.Version)
		o.Versions[tb.id], o.Rowsets[n.rowsets[i].Meta().ID] = r.Version, r.meta.ID
		o.Rows += r.meta.Rows() - r.deletes.Count()
	}
	for tablet, version := range o.Versions {
		d.batch.PutVersion(tablet, version)
	}
	return o.save(d.batch, d.table)
}
