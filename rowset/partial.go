package rowset

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/doric-db/doric/column"
)

// ErrAbsentKey means that a partial update met a key that it cannot insert.
var ErrAbsentKey = errors.New("partial update of an absent key")

// Patch is the rows of a partial update of one tablet.
type Patch struct {
	// Rowset was written under Schema, which has the table's keys and some of its other columns.
	Rowset Rowset
	Schema *column.Schema
	// MustExist refuses an absent key, which is otherwise inserted with defaults.
	MustExist bool
	// Now is what CURRENT_TIMESTAMP and CURRENT_DATE stand for, in its own zone.
	Now time.Time
}

// completer fills in the columns that a patch lacks.
type completer struct {
	Patch
	table          *column.Schema
	given, missing []int // Positions in the table's schema.
	required       *column.Column
	// held has the missing columns: first their defaults, then the rows found for the current keys.
	held, defaults *column.Batch
}

// Complete appends a patch's rows to w, taking the columns that they lack from
// the live rows of the tablet. The caller finishes w, and resolves its rowset against the same views.
func Complete(ctx context.Context, w *Writer, patch Patch, tablet []View) error {
	c, err := newCompleter(patch, w.builder.Schema)
	if err != nil {
		return err
	}
	l := lookupPool.Get().(*lookup)
	defer l.release()
	l.reader.project(c.table.Columns, c.missing)
	// Under the table's schema, in case that has changed; the patch's says whether it has sequence values.
	schema := *c.table
	if patch.Schema.IndexOf(schema.Sequence) < 0 {
		schema.Sequence = 0
	}
	s := newSurvivors(&schema, []View{{Rowset: patch.Rowset}}, c.given)
	defer s.merger.Release()
	filled := column.NewBatch(c.held.Types())
	for {
		if more, err := s.next(ctx); !more {
			return err
		}
		for lo := 0; lo < s.batch.Rows; lo += column.BlockRows {
			rows, err := c.complete(l, tablet, s.batch.Slice(lo, min(lo+column.BlockRows, s.batch.Rows)), filled)
			if err == nil {
				_, err = w.Append(rows, nil)
			}
			if err == nil {
				err = w.Flush()
			}
			if err != nil {
				return err
			}
		}
	}
}

func newCompleter(patch Patch, table *column.Schema) (*completer, error) {
	c := &completer{Patch: patch, table: table, defaults: &column.Batch{Rows: 1}}
	for i, col := range table.Columns {
		if patch.Schema.IndexOf(col.ID) >= 0 || i < table.Keys {
			c.given = append(c.given, i)
			continue
		}
		if col.DefaultNow {
			const layout = "2006-01-02 15:04:05.000000"
			now := patch.Now.Format(time.DateOnly)
			if col.Type.Kind != column.Date {
				now = patch.Now.Format(strings.TrimSuffix(layout[:len(time.DateTime)+1+int(col.Type.Scale)], "."))
			}
			col.Default = &now
		}
		if col.Default == nil && !col.Nullable && !col.Hidden && c.required == nil {
			c.required = &table.Columns[i]
		}
		value, err := defaultValue(&col)
		if err != nil {
			return nil, err
		}
		c.missing, c.defaults.Columns = append(c.missing, i), append(c.defaults.Columns, value)
	}
	c.held = column.NewBatch(c.defaults.Types())
	return c, nil
}

// complete returns whole rows for some rows of the patch, using filled for the missing columns.
func (c *completer) complete(l *lookup, tablet []View, given, filled *column.Batch) (*column.Batch, error) {
	found, err := l.find(c.table, tablet, given.Columns[:c.table.Keys])
	if err != nil {
		return nil, err
	}
	c.held.Reset()
	c.held.AppendRange(c.defaults, 0, 1)
	// A delete marker gives no values, except its sequence, so that the new row is not older than it.
	values, sequences := make([]uint32, given.Rows), make([]uint32, given.Rows)
	for _, f := range found {
		for i, key := range f.keys {
			if sequences[key] = uint32(c.held.Rows + i); !f.isMarker(f.rows[i]) {
				values[key] = sequences[key]
			}
		}
		if err := l.reader.appendRows(c.held, f.Part, f.rows); err != nil {
			return nil, err
		}
	}
	whole := &column.Batch{Rows: given.Rows, Columns: make([]*column.Vector, len(c.table.Columns))}
	for col, position := range c.given {
		whole.Columns[position] = given.Columns[col]
	}
	for col, position := range c.missing {
		rows := values
		if c.table.Columns[position].ID == c.table.Sequence {
			rows = sequences
		}
		filled.Columns[col].Gather(c.held.Columns[col], rows)
		whole.Columns[position] = filled.Columns[col]
	}
	return whole, c.checkAbsent(whole, values)
}

// checkAbsent fails on the first row that has no live row to fill from and can neither be inserted nor deletes its key.
func (c *completer) checkAbsent(whole *column.Batch, values []uint32) error {
	if !c.MustExist && c.required == nil {
		return nil
	}
	signs := deleteSigns(c.table, whole)
	for row, from := range values {
		if from != 0 || signs != nil && signs[row] != 0 {
			continue
		}
		var key []byte
		for _, v := range whole.Columns[:c.table.Keys] {
			key = column.AppendText(append(key, ", "...), v, row)
		}
		if c.MustExist {
			return fmt.Errorf("%w %s, which strict_mode refuses", ErrAbsentKey, column.Quote(key[2:]))
		}
		return fmt.Errorf("%w %s: column %s is NOT NULL and has no default", ErrAbsentKey, column.Quote(key[2:]), c.required.Name)
	}
	return nil
}
