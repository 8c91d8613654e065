package exec

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/memory"
	"github.com/doric-db/doric/internal/query/plan"
)

// selection is the rows of a block that passed a filter. Their columns are read only when asked for.
type selection struct {
	block column.Block
	// morsel and ordinal say where a scan found the block.
	morsel, ordinal  int
	mask, inverse    column.Mask
	listed, unlisted []uint32 // The rows of each; empty until needed.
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
	s.listed, s.unlisted = s.listed[:0], s.unlisted[:0]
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

// others lists the rows that are not selected.
func (s *selection) others() []uint32 {
	if len(s.unlisted) == 0 {
		s.inverse = s.inverse.Fill(s.block.Rows())
		s.inverse.AndNot(s.mask)
		s.unlisted = s.inverse.AppendRows(s.unlisted)
	}
	return s.unlisted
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
	fields, columns := n.Relation.Fields(), n.Columns
	var parts *partSource
	if slices.ContainsFunc(columns, func(c int) bool { return fields[c].Type.Kind.IsNested() }) {
		parts = newPartSource(n)
		columns, hints = parts.opened, parts.hints(hints)
	}
	source, err := n.Relation.Open(q.ctx, columns, hints)
	presented := source
	if parts != nil {
		parts.Source, presented = source, parts
	}
	return presented, func() {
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

func isStored(n *plan.Scan) bool {
	stored, can := n.Relation.(plan.Stored)
	return can && stored.Stored()
}

// progress is how far a morsel has been read.
type progress struct {
	claimed atomic.Int32 // Blocks.
	ended   atomic.Bool
}

// scanSource passes on each block in which some rows pass the scan's conjuncts and the filters.
//
// Where stepping over a block is cheap and order does not matter, a worker that finds no
// morsel left shares the blocks of those still being read. Each such turn counts as a morsel.
func (q *query) scanSource(n *plan.Scan, source column.Source, d demand, backwards bool, out blockSink) error {
	morsels, turns := make([]progress, source.Morsels()), 0
	if d.anyOrder && isStored(n) && len(morsels) > 0 {
		turns = q.Workers - 1
	}
	return q.parallel(n, len(morsels)+turns, func(w *worker) func(int) error {
		r := &scanner{worker: w, cursor: source.NewCursor(q.ctx), morsels: morsels}
		w.onClose(r.cursor.Close)
		r.filter, r.selection, r.emit = newFilter(n.Conjuncts, d.filters), newSelection(w, len(n.Columns)), out(w)
		if q.profile != nil {
			w.onClose(func() {
				q.profile.note(n, "considered", "%d blocks, %d rows", r.blocks, r.rows)
				r.filter.report(q.profile, n, n.ColumnName)
			})
		}
		return func(morsel int) error {
			switch {
			case morsel >= len(morsels):
				return r.share()
			case backwards:
				return r.read(len(morsels) - 1 - morsel)
			default:
				return r.read(morsel)
			}
		}
	})
}

// scanner is one worker's part in a scan.
type scanner struct {
	worker       *worker
	cursor       column.Cursor
	morsels      []progress
	filter       *Filter
	selection    *selection
	emit         func(*selection) error
	blocks, rows int64
}

func (r *scanner) share() error {
	for morsel := range r.morsels {
		if !r.morsels[morsel].ended.Load() {
			if err := r.read(morsel); err != nil {
				return err
			}
			if err := runHooks(r.worker.afterMorsel); err != nil {
				return err
			}
		}
	}
	return nil
}

// read passes on those blocks of a morsel that no other worker has claimed.
func (r *scanner) read(morsel int) error {
	s, p := r.selection, &r.morsels[morsel]
	if err := r.cursor.Seek(morsel); err != nil {
		return err
	}
	for s.morsel, s.ordinal = morsel, 0; ; s.ordinal++ {
		block, err := r.cursor.Next()
		if block == nil || err != nil {
			p.ended.Store(true)
			return err
		}
		if !p.claimed.CompareAndSwap(int32(s.ordinal), int32(s.ordinal+1)) {
			continue
		}
		r.blocks, r.rows = r.blocks+1, r.rows+int64(block.Rows())
		if err = s.narrow(block, r.filter); err == nil && s.batch.Rows > 0 {
			err = r.emit(s)
		}
		if err = cmp.Or(err, r.worker.check()); err != nil {
			return err
		}
	}
}

func (q *query) scan(n *plan.Scan, d demand, out sink) error {
	source, closeSource, err := q.open(n, d.filters)
	if err != nil {
		return err
	}
	defer closeSource()
	return q.scanSource(n, source, d, false, reading(d, len(n.Columns)-n.Hidden, out))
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
		return q.scanSource(n, source, d, false, func(w *worker) func(*selection) error {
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
