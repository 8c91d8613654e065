package exec

import (
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/aggregate"
	"github.com/doric-db/doric/internal/query/exec/group"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/memory"
	"github.com/doric-db/doric/internal/query/plan"
)

// grouping is one GROUP BY of a node's input. The node's own serves its lane of
// all rows. Each distinct lane has another, by the node's keys and the lane's
// arguments, whose groups then become that lane's rows.
type grouping struct {
	exchange   *group.Exchange
	lane       int
	keys, args []*expr.Expr
}

// aggregate passes on the groups for which having is true.
func (q *query) aggregate(n *plan.Aggregate, having []*expr.Expr, d demand, out blockSink) error {
	program := aggregate.Compile(n.Calls)
	shared := group.NewShared(q.Memory, q.Workers)
	defer shared.Close()
	exchange := group.NewExchange(plan.TypesOf(n.Keys), program, &q.spill, shared)
	defer exchange.Close()
	groupings, reads := make([]grouping, len(program.Lanes)), slices.Clone(n.Keys)
	for i, lane := range program.Lanes {
		groupings[i], reads = grouping{exchange, i, n.Keys, lane.Args}, append(reads, lane.Args...)
		if lane.Distinct {
			keys := slices.Concat(n.Keys, lane.Args)
			groupings[i] = grouping{exchange: group.NewExchange(plan.TypesOf(keys), lane.Tally(), &q.spill, shared), keys: keys}
			groupings[i].exchange.Regrouped, exchange.Regrouped = len(n.Keys), len(n.Keys)
			defer groupings[i].exchange.Close()
		}
	}
	err := q.runBlocks(n.Input, d.through(n.Input, n.Keys, reads...).inAnyOrder(), func(w *worker) func(*selection) error {
		return newFeeder(w, groupings).add
	})
	shared.Freeze()
	for i, lane := range program.Lanes {
		if err != nil || !lane.Distinct {
			continue
		}
		types := plan.TypesOf(groupings[i].keys)
		if lane.Tallied {
			types = append(types, column.Of(column.BigInt))
		}
		columns := columnsOf(types)
		own := []grouping{{exchange, i, columns[:len(n.Keys)], columns[len(n.Keys):]}}
		err = q.merge(n, groupings[i].exchange, types, nil, nil, func(w *worker) func(*selection) error { return newFeeder(w, own).add })
		groupings[i].exchange.Close()
	}
	if err != nil {
		return err
	}
	return q.merge(n, exchange, n.Types(), having, d.filters, out)
}

func workerTable(w *worker, exchange *group.Exchange, lane int) *group.Table {
	table := exchange.NewTable(lane)
	w.onMorselEnd(table.Unbind)
	w.onEnd(table.Flush)
	w.onClose(table.Close)
	return table
}

// merge passes on the finished groups of an exchange that pass some conjuncts and filters.
func (q *query) merge(n plan.Node, exchange *group.Exchange, types []column.Type, conjuncts []*expr.Expr, filters []runtimeFilter, out blockSink) error {
	return q.parallel(n, exchange.Tasks(), func(w *worker) func(int) error {
		merger := exchange.NewMerger(types)
		w.onClose(merger.Close)
		f, s, emit := newFilter(conjuncts, filters), newSelection(w, len(types)), out(w)
		return func(task int) error {
			err := merger.Merge(task)
			for err == nil && merger.Next() {
				if err = s.narrow(merger, f); err == nil && s.batch.Rows > 0 {
					err = emit(s)
				}
			}
			return err
		}
	})
}

// feeder adds blocks to one worker's tables. Where a block's statistics show that
// it is all one group, it reads only the arguments that they do not summarise.
type feeder struct {
	feeds []feed
}

type feed struct {
	table      *group.Table
	keys, args []*operand
	vectors    []*column.Vector
	stats      []column.Stats
}

// operand is a key or an argument, which is evaluated at most once for a block.
type operand struct {
	expr      *expr.Expr
	columns   []int
	evaluator *expr.Evaluator
	narrow    bool // All that take it can do without widening it.
	value     *column.Vector
	constant  *column.Vector
}

func newFeeder(w *worker, groupings []grouping) *feeder {
	var known []*operand
	operands := func(exprs []*expr.Expr, takesNarrow func(i int) bool) (list []*operand) {
		for i, e := range exprs {
			at := slices.IndexFunc(known, func(o *operand) bool { return o.expr.Equal(e) && !e.Volatile() })
			if at < 0 {
				at, known = len(known), append(known, &operand{expr: e, columns: expr.Columns(e), evaluator: expr.NewEvaluator(e), narrow: true})
			}
			known[at].narrow = known[at].narrow && takesNarrow(i)
			list = append(list, known[at])
		}
		return list
	}
	f := new(feeder)
	for _, g := range groupings {
		table := workerTable(w, g.exchange, g.lane)
		f.feeds = append(f.feeds, feed{
			table: table, keys: operands(g.keys, func(int) bool { return false }), args: operands(g.args, table.TakesNarrow),
			vectors: make([]*column.Vector, len(g.keys)+len(g.args)), stats: make([]column.Stats, len(g.args)),
		})
	}
	return f
}

func (f *feeder) add(s *selection) error {
	for _, feed := range f.feeds {
		for _, o := range feed.keys {
			o.value = nil
		}
		for _, o := range feed.args {
			o.value = nil
		}
	}
	for i := range f.feeds {
		if err := f.feeds[i].add(s); err != nil {
			return err
		}
	}
	return nil
}

func (f *feed) add(s *selection) (err error) {
	keys, args := f.vectors[:len(f.keys)], f.vectors[len(f.keys):]
	oneGroup := true
	for i := 0; i < len(keys) && oneGroup; i++ {
		keys[i] = f.keys[i].onlyValue(s.block)
		oneGroup = keys[i] != nil
	}
	for i := 0; i < len(keys) && !oneGroup; i++ {
		if keys[i], err = f.keys[i].eval(s); err != nil {
			return err
		}
	}
	for i, o := range f.args {
		if args[i] = nil; oneGroup && o.expr.Form == expr.ColumnForm {
			if enough, err := f.summarize(s, i); err != nil {
				return err
			} else if enough {
				continue
			}
		}
		if args[i], err = o.eval(s); err != nil {
			return err
		}
	}
	return f.table.Add(keys, args, f.stats, s.batch.Rows)
}

// summarize sets the statistics of an argument's selected rows, if they can stand in for its values.
// Where few rows of the block are left out, it reads those, and takes them from the block's counts and sum.
func (f *feed) summarize(s *selection, arg int) (bool, error) {
	c, stats := f.args[arg].expr.Column, &f.stats[arg]
	if *stats = s.block.Stats(c); s.whole() {
		return f.table.Summarizes(arg, stats), nil
	}
	stats.Tight = false
	if 2*s.batch.Rows < s.block.Rows() || s.batch.Columns[c] != nil || !f.table.Summarizes(arg, stats) {
		return false, nil
	}
	others, err := s.block.Read(c, s.others())
	if err != nil {
		return false, err
	}
	low, high := simd.SumInts(others.Ints)
	stats.Sum, _ = stats.Sum.Sub(column.Int128{Lo: low, Hi: high})
	stats.Rows, stats.Nulls = s.batch.Rows, stats.Nulls-memory.CountTrue(others.Nulls)
	return true, nil
}

func (o *operand) eval(s *selection) (_ *column.Vector, err error) {
	if o.value != nil {
		return o.value, nil
	}
	if err = s.read(o.columns...); err != nil {
		return nil, err
	}
	if o.narrow {
		o.value, err = o.evaluator.EvalNarrow(&s.batch)
	} else {
		o.value, err = o.evaluator.Eval(&s.batch)
	}
	return o.value, err
}

// onlyValue returns, as one row, the value of a column that statistics show to have no other; or nil.
func (o *operand) onlyValue(block column.Block) *column.Vector {
	if o.expr.Form != expr.ColumnForm {
		return nil
	}
	s := block.Stats(o.expr.Column)
	if !s.Counted || s.Nulls > 0 || !s.Bounded || s.Min.Compare(s.Max) != 0 {
		return nil
	}
	if o.constant == nil {
		o.constant = column.NewVector(o.expr.Type)
	}
	o.constant.Reset()
	o.constant.AppendValue(s.Min)
	return o.constant
}
