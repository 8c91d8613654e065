package exec

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/memory"
	"github.com/doric-db/doric/internal/query/plan"
)

// runtimeFilter is a condition on one column that is learnt as the query runs:
// a join's keys, or the value that a row must beat to enter a top-N.
type runtimeFilter struct {
	column int
	label  string
	// predicate holds nil until it is known, and may then only tighten.
	predicate *atomic.Pointer[column.Predicate]
	// sieve, if not nil, removes from a mask more of the rows that cannot match.
	sieve func(*column.Vector, column.Mask)
}

const (
	// Each measurement of a step fades by this much at the next, so that the order follows the data.
	fade = 0.9
	// A sieve that keeps most rows costs more than it saves, and sits out this many blocks.
	sieveRest = 31
)

// Filter narrows blocks to the rows for which some conjuncts are true, for one
// goroutine. It tries first the conjuncts that have dropped rows most cheaply.
type Filter struct {
	steps  []*step
	hints  []column.ColumnPredicate
	todo   []*step
	rows   []uint32
	passed column.Mask
}

// step is one conjunct: a predicate, an expression or a sieve.
type step struct {
	column    int
	predicate *column.Predicate
	evaluator *expr.Evaluator
	runtime   *runtimeFilter
	sieving   bool
	resting   int
	conjunct  *expr.Expr

	nanos, work, tested, dropped float64 // All fading.
	skipped, rowsIn, rowsOut     int64
}

// NewFilter returns the filter of some conjuncts, which read a block's columns by position.
func NewFilter(conjuncts []*expr.Expr) *Filter { return newFilter(conjuncts, nil) }

func newFilter(conjuncts []*expr.Expr, runtime []runtimeFilter) *Filter {
	f := new(Filter)
	exact, rest, hints := expr.Split(conjuncts)
	for i := range runtime {
		f.steps = append(f.steps, &step{column: runtime[i].column, runtime: &runtime[i]})
	}
	for i := range exact {
		f.steps = append(f.steps, &step{column: exact[i].Column, predicate: &exact[i].Predicate})
	}
	for i := range runtime {
		if runtime[i].sieve != nil {
			f.steps = append(f.steps, &step{column: runtime[i].column, runtime: &runtime[i], sieving: true})
		}
	}
	slices.SortStableFunc(rest, func(a, b *expr.Expr) int { return cmp.Compare(a.Cost(), b.Cost()) })
	for _, e := range rest {
		f.steps = append(f.steps, &step{evaluator: expr.NewEvaluator(e), conjunct: e})
	}
	f.hints = hints
	return f
}

// Narrow removes from mask the rows for which a conjunct is false or NULL. A
// conjunct's error is returned only if a row that passes the others raises it.
func (f *Filter) Narrow(block column.Block, mask column.Mask) error {
	if !f.judge(block) {
		clear(mask)
		return nil
	}
	return f.apply(block, mask)
}

// judge lists the steps that statistics do not settle, and reports whether any row may pass.
func (f *Filter) judge(block column.Block) bool {
	f.todo = f.todo[:0]
	for _, s := range f.steps {
		if s.runtime != nil && !s.sieving {
			if s.predicate = s.runtime.predicate.Load(); s.predicate == nil {
				continue
			}
		}
		verdict := column.Maybe
		if s.predicate != nil {
			stats := block.Stats(s.column)
			verdict = s.predicate.Judge(&stats)
		}
		switch {
		case verdict == column.Never:
			s.skipped++
			return false
		case s.resting > 0:
			s.resting--
		case verdict == column.Maybe:
			f.todo = append(f.todo, s)
		}
	}
	for i := range f.hints {
		if stats := block.Stats(f.hints[i].Column); f.hints[i].Judge(&stats) == column.Never {
			return false
		}
	}
	return true
}

// apply runs the steps that judge listed.
func (f *Filter) apply(block column.Block, mask column.Mask) error {
	if len(f.todo) == 0 {
		return nil
	}
	compete := len(f.todo) > 1
	if compete && !slices.ContainsFunc(f.todo, func(s *step) bool { return s.tested == 0 }) {
		slices.SortStableFunc(f.todo, func(a, b *step) int { return cmp.Compare(a.price(), b.price()) })
	}
	var start time.Time
	if compete {
		start = time.Now()
	}
	for todo, rows := f.todo, mask.Count(); len(todo) > 0 && rows > 0; {
		failed, before := todo[:0], rows
		var failure error
		for _, s := range todo {
			if err := f.run(s, block, mask, rows); err != nil {
				if s.evaluator == nil {
					return err
				}
				failed, failure = append(failed, s), cmp.Or(failure, err)
			}
			left := mask.Count()
			if compete {
				spent := time.Since(start)
				s.nanos, start = fade*s.nanos+float64(spent), start.Add(spent)
			}
			if s.record(block.Rows(), rows, left); left == 0 {
				return nil
			}
			rows = left
		}
		if todo = failed; failure != nil && rows == before {
			return failure
		}
	}
	return nil
}

// price is what the step spends on each row that it drops.
func (s *step) price() float64 { return s.nanos / s.work * s.tested / (s.dropped + 1) }

func (s *step) record(blockRows, in, out int) {
	work := in
	if s.predicate != nil {
		work = blockRows // An encoded page is tested whole, however few rows are left.
	}
	s.work, s.tested, s.dropped = fade*s.work+float64(work), fade*s.tested+float64(in), fade*s.dropped+float64(in-out)
	s.rowsIn, s.rowsOut = s.rowsIn+int64(in), s.rowsOut+int64(out)
	if s.sieving && 2*s.dropped < s.tested {
		s.resting = sieveRest
	}
}

func (f *Filter) run(s *step, block column.Block, mask column.Mask, rows int) error {
	switch {
	case s.predicate != nil:
		return block.Filter(s.column, s.predicate, mask)
	case s.evaluator != nil:
		return s.evaluator.NarrowBlock(block, mask)
	case 4*rows > block.Rows():
		v, err := block.Read(s.column, nil)
		if err == nil {
			s.runtime.sieve(v, mask)
		}
		return err
	}
	f.rows, f.passed = mask.AppendRows(f.rows[:0]), f.passed.Fill(rows)
	v, err := block.Read(s.column, f.rows)
	if err == nil {
		s.runtime.sieve(v, f.passed)
		f.passed = append(f.passed, 0, 0)
		simd.Deposit(mask, f.passed, mask)
	}
	return err
}

// report adds what each step did to a node's profile. name gives a column's name.
func (f *Filter) report(p *profile, node plan.Node, name func(column int) string) {
	for _, s := range f.steps {
		var label string
		switch {
		case s.conjunct != nil:
			label = s.conjunct.String()
		case s.sieving:
			label = "set of " + s.runtime.label + " on " + name(s.column)
		case s.runtime != nil:
			label = s.runtime.label + " on " + name(s.column)
		default:
			label = name(s.column)
		}
		p.note(node, "filter "+label, "skipped %d blocks, tested %d rows, dropped %d", s.skipped, s.rowsIn, s.rowsIn-s.rowsOut)
	}
}

// batchBlock is a column.BatchBlock whose unread columns may be nil.
type batchBlock struct {
	column.BatchBlock
	gathered []*column.Vector
}

func (b *batchBlock) Read(c int, rows []uint32) (*column.Vector, error) {
	v := b.Batch.Columns[c]
	if rows == nil {
		return v, nil
	}
	if b.gathered == nil {
		b.gathered = make([]*column.Vector, len(b.Batch.Columns))
	}
	if b.gathered[c] == nil {
		b.gathered[c] = column.NewVector(v.Type)
	}
	return memory.Gather(b.gathered[c], v, rows), nil
}

func (b *batchBlock) free() { memory.Free(b.gathered...) }

func (q *query) filter(n *plan.Filter, d demand, out sink) error {
	width := len(n.Types())
	if groups, having := n.Input.(*plan.Aggregate); having {
		return q.aggregate(groups, n.Conjuncts, d, func(w *worker) func(*selection) error {
			return watched(w, groups, reading(d, width, out), selectedRows)
		})
	}
	return q.run(n.Input, d.reading(width, n.Conjuncts...), func(w *worker) push {
		f, block, s, emit := NewFilter(n.Conjuncts), new(batchBlock), newSelection(w, width), reading(d, width, out)(w)
		w.onClose(block.free)
		return func(b *column.Batch) error {
			block.Batch = b
			if err := s.narrow(block, f); err != nil || s.batch.Rows == 0 {
				return err
			}
			return emit(s)
		}
	})
}
