package engine

import (
	"context"
	"fmt"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/rowset"
)

// Selection picks the rows for a DELETE or UPDATE.
type Selection struct {
	Scan
	// Schema is what the statement was planned for. If that is out of date the result is ErrSchemaChanged.
	Schema *column.Schema
	// NewMatch returns a Match for one goroutine. Nil takes every row.
	NewMatch func() Match
}

// Match removes from mask the rows to leave alone.
type Match = func(block column.Block, mask column.Mask) error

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
		n, err = d.deleteSelected(ctx, selection, func(ctx context.Context, s *selector) error { return s.run(ctx, nil) })
		return err
	})
	if err != nil {
		return 0, err
	}
	return n, nil
}

// selector finds the selected rows in consecutive morsels of a scan, on one goroutine.
type selector struct {
	Selection
	tablets    []*tablet
	source     column.Source
	first, end int

	found [][]rowset.Deletes // By tablet, then view.
	rows  int64
}

// deleteSelected marks the selected rows. It shares the scan among the cores, and calls run with each one's selector.
func (d *edit) deleteSelected(ctx context.Context, selection Selection, run func(context.Context, *selector) error) (n int64, err error) {
	d.table.engine.counters.mutations.Add(1)
	defer d.table.engine.counters.mutations.Add(-1)
	tablets, _, err := d.next.prune(selection.Scan)
	if err != nil {
		return 0, err
	}
	scan := rowset.Scan{Schema: d.next.def.Schema, Columns: selection.Columns, Hints: selection.Hints, Unfolded: true}
	source, err := rowset.NewSource(scan, viewsOf(ctx, tablets))
	if err != nil {
		return 0, err
	}
	// Consecutive morsels give an UPDATE its rows in key order, and few rowsets for each tablet.
	selectors := make([]selector, min(source.Morsels(), cores()))
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	err = d.table.engine.each(len(selectors), len(selectors), func(i int) error {
		selectors[i] = selector{
			Selection: selection, tablets: tablets, source: source, found: make([][]rowset.Deletes, len(tablets)),
			first: source.Morsels() * i / len(selectors), end: source.Morsels() * (i + 1) / len(selectors),
		}
		err := run(ctx, &selectors[i])
		if err != nil {
			cancel(err)
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	for _, s := range selectors {
		n += s.rows
	}
	if n == 0 {
		return 0, errUnchanged
	}
	for i, tb := range tablets {
		for view := range tb.views {
			var rows rowset.Deletes
			for _, s := range selectors {
				if s.found[i] != nil {
					rows = rows.Union(s.found[i][view])
				}
			}
			if len(rows) > 0 {
				d.deleteRows(d.mutable(tb.id), view, rows)
			}
		}
	}
	return n, nil
}

// run shows visit, if it is not nil, each block that has selected rows, tablet by tablet.
func (s *selector) run(ctx context.Context, visit func(tablet uint64, block column.Block, rows []uint32) error) error {
	match := func(column.Block, column.Mask) error { return nil }
	if s.NewMatch != nil {
		match = s.NewMatch()
	}
	var mask column.Mask
	var rows []uint32
	return column.EachBlock(ctx, s.source, s.first, s.end, func(block column.Block) error {
		if mask = mask.Fill(block.Rows()); block.Live() != nil {
			mask.And(block.Live())
		}
		if err := match(block, mask); err != nil {
			return err
		}
		if rows = mask.AppendRows(rows[:0]); len(rows) == 0 {
			return nil
		}
		at := rowset.Locate(block)
		if visit != nil {
			if err := visit(s.tablets[at.Tablet].id, block, rows); err != nil {
				return err
			}
		}
		if s.found[at.Tablet] == nil {
			s.found[at.Tablet] = make([]rowset.Deletes, len(s.tablets[at.Tablet].views))
		}
		for i := range rows {
			rows[i] += at.FirstRow
		}
		s.found[at.Tablet][at.View].Add(at.Segment, rows...)
		s.rows += int64(len(rows))
		return nil
	})
}
