package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/rowset"
)

// Selection picks the rows for a DELETE or UPDATE.
type Selection struct {
	Scan
	// Schema is what the statement was planned for. If that is out of date the result is ErrSchemaChanged.
	Schema *column.Schema
	// Match removes from mask the rows to leave alone; nil takes every row. One goroutine calls it.
	Match func(block column.Block, mask column.Mask) error
}

// Delete removes the selected rows and returns their number. It writes bitmaps and no
// rows. On an aggregate table Columns may list only keys, and each stored part of a row counts.
func (t *Table) Delete(ctx context.Context, selection Selection) (n int64, err error) {
	err = t.change(ctx, func(d *edit) error {
		if err := d.next.expect(selection.Schema); err != nil {
			return err
		}
		schema := d.next.def.Schema
		for _, position := range selection.Columns {
			if schema.Model == column.AggregateKeys && position >= schema.Keys {
				return fmt.Errorf("delete predicate on value column only supports Unique table with merge-on-write enabled "+
					"and Duplicate table, but %s is a value column of an aggregate table", schema.Columns[position].Name)
			}
		}
		d.then = append(d.then, func() { t.engine.counters.deletes.Add(1) })
		n, err = d.deleteSelected(ctx, selection, nil)
		return err
	})
	if err != nil {
		return 0, err
	}
	return n, nil
}

// deleteSelected marks the selected rows, and shows visit, if it is not nil, each block that has some, tablet by tablet.
func (d *edit) deleteSelected(ctx context.Context, selection Selection, visit func(tablet uint64, block column.Block, rows []uint32) error) (n int64, err error) {
	tablets, _, err := d.next.prune(selection.Scan)
	if err != nil {
		return 0, err
	}
	scan := rowset.Scan{Schema: d.next.def.Schema, Columns: selection.Columns, Hints: selection.Hints, Unfolded: true}
	source, err := rowset.NewSource(scan, viewsOf(ctx, tablets))
	if err != nil {
		return 0, err
	}
	doomed := make([][]rowset.Deletes, len(tablets))
	var mask column.Mask
	var rows []uint32
	err = eachBlock(ctx, source, func(block column.Block) error {
		if mask = mask.Fill(block.Rows()); block.Live() != nil {
			mask.And(block.Live())
		}
		if selection.Match != nil {
			if err := selection.Match(block, mask); err != nil {
				return err
			}
		}
		if rows = mask.AppendRows(rows[:0]); len(rows) == 0 {
			return nil
		}
		at := rowset.Locate(block)
		if visit != nil {
			if err := visit(tablets[at.Tablet].id, block, rows); err != nil {
				return err
			}
		}
		if doomed[at.Tablet] == nil {
			doomed[at.Tablet] = make([]rowset.Deletes, len(tablets[at.Tablet].views))
		}
		for i := range rows {
			rows[i] += at.FirstRow
		}
		doomed[at.Tablet][at.View].Add(at.Segment, rows...)
		n += int64(len(rows))
		return nil
	})
	if err != nil {
		return 0, err
	}
	if n == 0 {
		return 0, errUnchanged
	}
	for i, views := range doomed {
		for view, rows := range views {
			d.deleteRows(d.mutable(tablets[i].id), view, rows)
		}
	}
	return n, nil
}

func eachBlock(ctx context.Context, source column.Source, visit func(column.Block) error) error {
	cursor := source.NewCursor(ctx)
	defer cursor.Close()
	for morsel := range source.Morsels() {
		err := cursor.Seek(morsel)
		for err == nil {
			var block column.Block
			if block, err = cursor.Next(); block == nil {
				break
			}
			err = visit(block)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Assignment gives the new values of an UPDATE.
type Assignment struct {
	// Columns are the positions in the schema of the value columns to set.
	Columns []int
	// Values returns a vector for each, in the column's type, for the listed rows of a selected block.
	Values func(block column.Block, rows []uint32) ([]*column.Vector, error)
}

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
		u, err := d.newUpdater(set, &selection)
		if err != nil {
			return err
		}
		defer u.abort()
		if n, err = d.deleteSelected(ctx, selection, u.rewrite); err == nil {
			err = u.finish()
		}
		if err != nil {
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

// updater writes the new versions of rows. Keys do not change, so each stays in its tablet.
type updater struct {
	*edit
	set   Assignment
	kept  []int // For each column of the schema, its number in a block, or -1 if it is set.
	batch column.Batch

	tablet uint64
	writer *rowset.Writer
	shares []share
}

// newUpdater adds the columns that keep their values to the selection's.
func (d *edit) newUpdater(set Assignment, selection *Selection) (*updater, error) {
	schema := d.next.def.Schema
	if schema.Model != column.UniqueKeys {
		return nil, errors.New("only a UNIQUE KEY table can be updated")
	}
	u := &updater{edit: d, set: set, batch: column.Batch{Columns: make([]*column.Vector, len(schema.Columns))}}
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

func (u *updater) rewrite(tablet uint64, block column.Block, rows []uint32) error {
	e, def := u.table.engine, u.next.def
	if tablet != u.tablet {
		if err := errors.Join(u.finish(), e.checkDisk()); err != nil {
			return err
		}
		u.tablet, u.writer = tablet, e.rowsets.NewWriter(thinned(e.writeOptions(def), len(u.shares)), e.options.LoadMemory)
	}
	values, err := u.set.Values(block, rows)
	if err != nil {
		return err
	}
	for i, position := range u.set.Columns {
		if c := &def.Schema.Columns[position]; !c.Nullable && values[i].HasNulls() {
			return fmt.Errorf("column %s is NOT NULL and cannot be set to NULL", c.Name)
		}
		u.batch.Columns[position] = values[i]
	}
	for position, col := range u.kept {
		if col >= 0 && err == nil {
			u.batch.Columns[position], err = block.Read(col, rows)
		}
	}
	if err != nil {
		return err
	}
	u.batch.Rows = len(rows)
	if sealed, err := u.writer.Append(&u.batch, nil); !sealed || err != nil {
		return err
	}
	if err := e.checkDisk(); err != nil {
		return err
	}
	return u.writer.Flush()
}

// finish ends the current tablet's rowset.
func (u *updater) finish() error {
	if u.writer == nil {
		return nil
	}
	r, err := u.writer.Finish()
	if u.writer = nil; err == nil {
		u.made, u.shares = append(u.made, r), append(u.shares, share{u.tablet, r})
	}
	return err
}

func (u *updater) abort() {
	if u.writer != nil {
		u.writer.Abort()
	}
}
