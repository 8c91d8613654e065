package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/rowset"
)

// Assignment gives the new values of an UPDATE.
type Assignment struct {
	// Columns are the positions in the schema of the value columns to set.
	Columns []int
	// NewValues returns a Values for one goroutine.
	NewValues func() (Values, error)
}

// Values returns a vector for each column that is set, in the column's type, for the listed rows of a selected block.
type Values = func(block column.Block, rows []uint32) ([]*column.Vector, error)

// Update changes the selected rows of a unique table and returns their number. No other
// write comes between its read and its commit, and it wins even if it lowers a sequence value.
func (t *Table) Update(ctx context.Context, selection Selection, set Assignment) (n int64, err error) {
	if err := t.throttle(ctx, t.current.Load().tablets); err != nil {
		return 0, err
	}
	err = t.change(ctx, func(d *edit) error {
		if err := d.next.expect(selection.Schema); err != nil {
			return err
		}
		u, err := d.newUpdate(set, &selection)
		if err != nil {
			return err
		}
		if n, err = d.deleteSelected(ctx, selection, u.rewrite); err != nil {
			return err
		}
		for _, s := range u.shares {
			d.appendRowset(d.mutable(s.tablet), rowset.View{Rowset: s.rowset})
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return n, nil
}

// update writes the new versions of rows. Keys do not change, so each row stays in its tablet, and none is looked up.
type update struct {
	*edit
	set     Assignment
	kept    []int // For each column of the schema, its number in a block, or -1 if it is set.
	options rowset.WriteOptions

	mu     sync.Mutex // Guards the edit's made too.
	shares []share
}

// newUpdate adds the columns that keep their values to the selection's.
func (d *edit) newUpdate(set Assignment, selection *Selection) (*update, error) {
	e, schema := d.table.engine, d.next.def.Schema
	if schema.Model != column.UniqueKeys {
		return nil, errors.New("only a UNIQUE KEY table can be updated")
	}
	u := &update{edit: d, set: set, options: e.writeOptions(d.next.def)}
	// Nobody else can spill these memtables, one on each core, whose buffers may be twice their rows.
	u.options.SegmentBytes = min(u.options.SegmentBytes, e.options.LoadMemory.Limit()/int64(2*cores()))
	selection.Columns = slices.Clone(selection.Columns)
	for position, c := range schema.Columns {
		switch {
		case !slices.Contains(set.Columns, position):
			u.kept, selection.Columns = append(u.kept, len(selection.Columns)), append(selection.Columns, position)
		case position < schema.Keys:
			return nil, fmt.Errorf("key column %s cannot be updated", c.Name)
		default:
			u.kept = append(u.kept, -1)
		}
	}
	return u, nil
}

// updater is one goroutine's part in an update.
type updater struct {
	*update
	values Values
	batch  column.Batch
	tablet uint64
	writer *rowset.Writer
	// The rows written in all, and since the last flush.
	written, held int
}

// An updater's first rows go through a small memtable again and again. Most updates end before
// they would fill a large one twice, and touching new memory costs more than encoding the rows.
const (
	earlyRows        = 64 * column.BlockRows
	earlySegmentRows = 8 * column.BlockRows
)

// rewrite writes the rows that a selector finds.
func (u *update) rewrite(ctx context.Context, s *selector) (err error) {
	w := &updater{update: u, batch: column.Batch{Columns: make([]*column.Vector, len(u.kept))}}
	defer w.abort()
	if w.values, err = u.set.NewValues(); err != nil {
		return err
	}
	if err := s.run(ctx, w.write); err != nil {
		return err
	}
	return w.finish()
}

func (u *updater) write(tablet uint64, block column.Block, rows []uint32) error {
	e := u.table.engine
	if tablet != u.tablet {
		if err := errors.Join(u.finish(), e.checkDisk()); err != nil {
			return err
		}
		u.mu.Lock()
		u.tablet, u.writer = tablet, e.rowsets.NewWriter(thinned(u.options, len(u.shares)), e.options.LoadMemory)
		u.mu.Unlock()
	}
	if err := u.read(block, rows); err != nil {
		return err
	}
	if u.written < earlyRows && u.held+len(rows) > earlySegmentRows {
		u.writer.Seal()
		if err := u.flush(); err != nil {
			return err
		}
	}
	u.written, u.held = u.written+len(rows), u.held+len(rows)
	if sealed, err := u.writer.Append(&u.batch, nil); !sealed || err != nil {
		return err
	}
	return u.flush()
}

func (u *updater) flush() error {
	if err := u.table.engine.checkDisk(); err != nil {
		return err
	}
	u.held = 0
	return u.writer.Flush()
}

// read sets the batch to the new versions of some rows.
func (u *updater) read(block column.Block, rows []uint32) error {
	values, err := u.values(block, rows)
	if err != nil {
		return err
	}
	for i, position := range u.set.Columns {
		if c := &u.options.Schema.Columns[position]; !c.Nullable && values[i].HasNulls() {
			return fmt.Errorf("column %s is NOT NULL, and cannot be set to NULL", c.Name)
		}
		u.batch.Columns[position] = values[i]
	}
	for position, col := range u.kept {
		if col >= 0 && err == nil {
			u.batch.Columns[position], err = block.Read(col, rows)
		}
	}
	u.batch.Rows = len(rows)
	return err
}

// finish ends the current tablet's rowset.
func (u *updater) finish() error {
	if u.writer == nil {
		return nil
	}
	r, err := u.writer.Finish()
	if u.writer, u.held = nil, 0; err != nil {
		return err
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.made, u.shares = append(u.made, r), append(u.shares, share{u.tablet, r})
	return nil
}

func (u *updater) abort() {
	if u.writer != nil {
		u.writer.Abort()
	}
}
