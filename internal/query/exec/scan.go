package exec

import (
	"cmp"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/memory"
	"github.com/doric-db/doric/internal/query/plan"
)

// selection is the rows of a block that passed a filter. Their columns are read only when asked for.
type selection struct {
	block column.Block
	// morsel and ordinal say where a scan found the block.
	morsel, ordinal int
	mask            column.Mask
	listed          []uint32 // The rows of mask; empty until needed.
	// batch counts the rows, and holds the columns read so far.
	batch column.Batch
}

func newSelection(w *worker, width int) *selection {
	s := &selection{batch: column.Batch{Columns: make([]*column.Vector, width)}}
	w.onClose(func() { memory.Put(&s.listed) })
	return s
}

// narrow selects the live rows of a block that pass a filter.
func (s *selection) narrow(block column.Block, f *Filter) error {
	if s.block, s.batch.Rows = block, 0; !f.judge(block) {
		return nil
	}
	clear(s.batch.Columns)
	s.listed = s.listed[:0]
	live := block.Live()
	if live == nil && len(f.todo) == 0 {
		s.batch.Rows = block.Rows()
		return nil
	}
	if s.mask = s.mask.Fill(block.Rows()); live != nil {
		s.mask.And(live)
	}
	err := f.apply(block, s.mask)
	s.batch.Rows = s.mask.Count()
	return err
}

// whole reports whether every row of the block is selected, so that its statistics describe the selection.
func (s *selection) whole() bool { return s.batch.Rows == s.block.Rows() }

// rows lists the selected rows, or returns nil if that is all of them.
func (s *selection) rows() []uint32 {
	if s.whole() {
		return nil
	}
	if len(s.listed) == 0 {
		s.listed = s.mask.AppendRows(memory.Sized(&s.listed, s.batch.Rows)[:0])
	}
	return s.listed
}

// read adds columns to the batch.
func (s *selection) read(columns ...int) (err error) {
	for _, c := range columns {
		if s.batch.Columns[c] == nil {
			if s.batch.Columns[c], err = s.block.Read(c, s.rows()); err != nil {
				return err
			}
		}
	}
	return nil
}

// blockSink is a sink that chooses which columns to read from each block.
type blockSink = func(*worker) func(*selection) error

// open opens a scan's source, and returns the function that closes it.
func (q *query) open(n *plan.Scan, filters []runtimeFilter) (column.Source, func(), error) {
	exact, _, hints := expr.Split(n.Conjuncts)
	hints = slices.Concat(exact, hints)
	for _, f := range filters {
		if p := f.predicate.Load(); p != nil {
			hints = append(hints, column.ColumnPredicate{Column: f.column, Predicate: *p})
		}
	}
	source, err := n.Relation.Open(q.ctx, n.Columns, hints)
	return source, func() {
		if counting, can := source.(plan.Counting); can && q.profile != nil {
			for name, count := range counting.Counters() {
				q.profile.note(n, name, "%d", count)
			}
		}
		if closer, can := source.(interface{ Close() }); can {
			closer.Close()
		}
	}, err
}

// scanSource passes on each block in which some rows pass the scan's conjuncts and filters.
func (q *query) scanSource(n *plan.Scan, source column.Source, filters []runtimeFilter, backwards bool, out blockSink) error {
	return q.parallel(n, source.Morsels(), func(w *worker) func(int) error {
		cursor := source.NewCursor(q.ctx)
		w.onClose(cursor.Close)
		f, s, emit := newFilter(n.Conjuncts, filters), newSelection(w, len(n.Columns)), out(w)
		var blocks, rows int64
		if q.profile != nil {
			w.onClose(func() {
				q.profile.note(n, "considered", "%d blocks, %d rows", blocks, rows)
				f.report(q.profile, n, func(c int) string { return n.Relation.Fields()[n.Columns[c]].Name })
			})
		}
		return func(morsel int) error {
			if s.morsel = morsel; backwards {
				s.morsel = w.morsels - 1 - morsel
			}
			if err := cursor.Seek(s.morsel); err != nil {
				return err
			}
			for s.ordinal = 0; ; s.ordinal++ {
				block, err := cursor.Next()
				if block == nil || err != nil {
					return err
				}
				blocks, rows = blocks+1, rows+int64(block.Rows())
				if err = s.narrow(block, f); err == nil && s.batch.Rows > 0 {
					err = emit(s)
				}
				if err = cmp.Or(err, w.check()); err != nil {
					return err
				}
			}
		}
	})
}

func (q *query) scan(n *plan.Scan, d demand, out sink) error {
	source, closeSource, err := q.open(n, d.filters)
	if err != nil {
		return err
	}
	defer closeSource()
	return q.scanSource(n, source, d.filters, false, reading(d, len(n.Columns)-n.Hidden, out))
}

// reading returns the sink that reads those of a block's first columns that are needed, and pushes them into out.
func reading(d demand, width int, out sink) blockSink {
	return func(w *worker) func(*selection) error {
		emit, b := out(w), new(column.Batch)
		return func(s *selection) error {
			for c := range width {
				if !d.needs(c) {
					continue
				}
				if err := s.read(c); err != nil {
					return err
				}
			}
			b.Rows, b.Columns = s.batch.Rows, s.batch.Columns[:width:width]
			return emit(b)
		}
	}
}

func selectedRows(s *selection) int { return s.batch.Rows }

// runBlocks is run for a consumer that can save a scan the reading of columns.
func (q *query) runBlocks(node plan.Node, d demand, out blockSink) error {
	if n, direct := node.(*plan.Scan); direct {
		source, closeSource, err := q.open(n, d.filters)
		if err != nil {
			return err
		}
		defer closeSource()
		return q.scanSource(n, source, d.filters, false, func(w *worker) func(*selection) error {
			return watched(w, n, out, selectedRows)
		})
	}
	return q.run(node, d, func(w *worker) push {
		block := new(batchBlock)
		s, emit := &selection{block: block}, out(w)
		return func(b *column.Batch) error {
			block.Batch, s.batch = b, *b
			return emit(s)
		}
	})
}
