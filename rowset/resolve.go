package rowset

import (
	"context"

	"github.com/doric-db/doric/column"
)

// A new rowset's keys are looked up this many at a time, or in this many bytes of rows.
const (
	resolveRows  = 8 * column.BlockRows
	resolveBytes = 32 << 20
)

// survivors steps through rowsets of a unique table in key order, and gives the row that wins each key.
type survivors struct {
	merger   *Merger
	reader   reader
	sequence int // Among the reader's columns, or -1.

	window *Window
	staged *column.Batch // The rows of the window's takes.
	chosen []uint32      // The winners among them.
	batch  *column.Batch // The winners, in key order.
}

// newSurvivors reads the listed columns, which start with the keys and include any sequence column.
func newSurvivors(schema *column.Schema, views []View, columns []int) *survivors {
	types := typesAt(schema.Columns, columns)
	s := &survivors{merger: NewMerger(schema, true), sequence: -1, staged: column.NewBatch(types), batch: column.NewBatch(types)}
	s.merger.Reset(Parts(views, true))
	s.reader.project(schema.Columns, columns)
	for col, id := range s.reader.ids {
		if id == schema.Sequence {
			s.sequence = col
		}
	}
	return s
}

// next reports false at the end.
func (s *survivors) next(ctx context.Context) (more bool, err error) {
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	if s.window, err = s.merger.Next(resolveRows, resolveBytes); s.window == nil {
		return false, err
	}
	s.staged.Reset()
	for _, take := range s.window.Takes {
		if err := s.reader.appendRows(s.staged, take.Part, take.Rows); err != nil {
			return false, err
		}
	}
	var sequence *column.Vector
	if s.sequence >= 0 {
		sequence = s.staged.Columns[s.sequence]
	}
	s.chosen = winners(s.chosen, sequence, s.window.groups)
	s.batch.Gather(s.staged, s.chosen)
	return true, nil
}

// Resolve says which rows of a unique tablet lose their keys when a rowset is
// added after the older ones: its own rows, and those of each older view. The
// greater sequence value wins, and on a tie or with no sequence column the later
// row. Rows that are deleted already take no part and are not listed.
func Resolve(ctx context.Context, schema *column.Schema, added View, older []View) (own Deletes, others []Deletes, err error) {
	others = make([]Deletes, len(older))
	if len(older) == 0 && !added.Rowset.Meta().Overlapping {
		return nil, others, nil
	}
	l := lookupPool.Get().(*lookup)
	defer l.release()
	columns := firstPositions(schema.Keys)
	var held *column.Batch // The sequence values of older rows.
	if i := schema.IndexOf(schema.Sequence); i >= 0 {
		columns = append(columns, i)
		l.reader.project(schema.Columns, columns[schema.Keys:])
		held = column.NewBatch([]column.Type{schema.Columns[i].Type})
	}
	s := newSurvivors(schema, []View{added}, columns)
	defer s.merger.Release()
	owns := make([]Deletes, 1)
	var lost column.Mask
	for {
		if more, err := s.next(ctx); !more {
			return owns[0], others, err
		}
		lost = s.losers(lost)
		found, err := l.find(schema, older, s.batch.Columns[:schema.Keys])
		if err != nil {
			return nil, nil, err
		}
		for _, f := range found {
			beaten := f.rows
			if held != nil {
				held.Reset()
				if err := l.reader.appendRows(held, f.Part, f.rows); err != nil {
					return nil, nil, err
				}
				beaten = beaten[:0]
				for i, key := range f.keys {
					if column.Compare(s.batch.Columns[s.sequence], int(key), held.Columns[0], i) >= 0 {
						beaten = append(beaten, f.rows[i])
					} else {
						lost.Add(int(s.chosen[key]))
					}
				}
			}
			others[f.View].Add(f.Segment, beaten...)
		}
		s.window.addTo(owns, lost)
	}
}

// Superseded returns, for each of a unique tablet's views that were never resolved
// and have no sequence column, the live rows whose key a later row has too.
func Superseded(ctx context.Context, schema *column.Schema, views []View) ([]Deletes, error) {
	s, deletes := newSurvivors(schema, views, firstPositions(schema.Keys)), make([]Deletes, len(views))
	defer s.merger.Release()
	for {
		if more, err := s.next(ctx); !more {
			return deletes, err
		}
		s.window.addTo(deletes, s.losers(nil))
	}
}

// losers returns the window's rows that do not win their keys, in the buffer of mask.
func (s *survivors) losers(mask column.Mask) column.Mask {
	mask = mask.Fill(s.staged.Rows)
	for _, row := range s.chosen {
		mask.Remove(int(row))
	}
	return mask
}

// addTo adds the window's rows that are in mask to the deletes of the views that they come from.
func (w *Window) addTo(deletes []Deletes, mask column.Mask) {
	listed, first := mask.AppendRows(nil), uint32(0)
	for _, take := range w.Takes {
		n, end := 0, first+uint32(len(take.Rows))
		for ; n < len(listed) && listed[n] < end; n++ {
			listed[n] = take.Rows[listed[n]-first]
		}
		deletes[take.View].Add(take.Segment, listed[:n]...)
		listed, first = listed[n:], end
	}
}
