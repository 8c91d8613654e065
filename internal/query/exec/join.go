package exec

import (
	"slices"
	"sync/atomic"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/exec/join"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/memory"
	"github.com/doric-db/doric/internal/query/plan"
)

// joinRun is one run of a join.
type joinRun struct {
	*plan.Join
	table *join.Table
	// types lists the left columns and then the right ones, and produced says which the consumer reads.
	types     []column.Type
	leftWidth int
	produced  demand
	// matched marks the right rows that have had a match, for the kinds that produce by that.
	matched []uint64
}

func (j *joinRun) kindIs(kinds ...plan.JoinKind) bool { return slices.Contains(kinds, j.Kind) }

func (j *joinRun) rightOnly() bool { return j.kindIs(plan.RightSemiJoin, plan.RightAntiJoin) }

// divide returns what to ask of each side, apart from the keys.
func (j *joinRun) divide(d demand) (left, right demand) {
	first, width := j.leftWidth*memory.Bit(j.rightOnly()), len(j.Types())-memory.Bit(j.Kind == plan.MarkJoin)
	j.produced.columns = make([]bool, len(j.types))
	for i := range width {
		j.produced.columns[first+i] = d.needs(i)
	}
	// Dropping a row early must not leave a row of the other side, which is kept, without its match.
	for _, f := range d.filters {
		switch f.column += first; {
		case f.column >= first+width:
		case f.column < j.leftWidth && !j.kindIs(plan.RightJoin, plan.FullJoin):
			left.filters = append(left.filters, f)
		case f.column >= j.leftWidth && !j.kindIs(plan.LeftJoin, plan.FullJoin):
			f.column -= j.leftWidth
			right.filters = append(right.filters, f)
		}
	}
	read := j.produced.reading(len(j.types), j.Residual...).columns
	left.columns, right.columns = read[:j.leftWidth:j.leftWidth], read[j.leftWidth:]
	left.anyOrder = d.anyOrder
	return left, right.inAnyOrder()
}

func (q *query) join(n *plan.Join, d demand, out sink) error {
	leftTypes := n.Left.Types()
	j := &joinRun{Join: n, types: slices.Concat(leftTypes, n.Right.Types()), leftWidth: len(leftTypes)}
	left, right := j.divide(d)
	account := memory.Account{Budget: q.Memory, Purpose: "the right side of a join"}
	defer account.Close()
	builder, err := q.collect(j, right, &account)
	if err != nil {
		return err
	}
	j.table, err = builder.Table()
	defer j.table.Free()
	if err != nil || j.table.Rows == 0 && j.dropsUnmatched() || j.table.HasNullKey && j.Kind == plan.NotInJoin {
		return err
	}
	filters, err := q.indexTable(j)
	if err != nil {
		return err
	}
	left.filters = append(left.filters, filters...)
	if j.rightOnly() || j.kindIs(plan.RightJoin, plan.FullJoin) {
		j.matched = make([]uint64, (j.table.Rows+63)/64)
	}
	err = q.run(n.Left, left.reading(j.leftWidth, n.LeftKeys...), func(w *worker) push { return j.newProbe(w, out).push })
	if err != nil || j.matched == nil {
		return err
	}
	return q.pushRightRows(j, out)
}

// dropsUnmatched reports whether a left row that has no match has no effect.
func (j *joinRun) dropsUnmatched() bool {
	return j.rightOnly() || j.kindIs(plan.InnerJoin, plan.SemiJoin, plan.RightJoin)
}

// collect gathers the right side's columns, as far as d reads them, and then its keys.
func (q *query) collect(j *joinRun, d demand, account *memory.Account) (*join.Builder, error) {
	types := j.types[j.leftWidth:]
	exprs, _ := d.needed(columnsOf(types))
	rows := d.newBatch(types)
	rows.Columns = append(rows.Columns, column.NewBatch(plan.TypesOf(j.RightKeys)).Columns...)
	builder := join.NewBuilder(rows, len(j.RightKeys), account)
	into := projected(append(exprs, j.RightKeys...), func(*worker) push { return copying(builder.Add) })
	return builder, q.run(j.Right, d.reading(len(types), j.RightKeys...), into)
}

// indexTable indexes the table and, on other cores meanwhile, finds what it proves about the left rows that matter.
func (q *query) indexTable(j *joinRun) ([]runtimeFilter, error) {
	const rowsWorthHelp = 4 * column.BlockRows
	var keys []int
	for i, key := range j.LeftKeys {
		if j.dropsUnmatched() && key.Uncast().Form == expr.ColumnForm {
			keys = append(keys, i)
		}
	}
	filters := make([]runtimeFilter, len(keys))
	err := q.parallel(j.Join, 1+len(keys), func(w *worker) func(int) error {
		return func(task int) error {
			if j.table.Rows >= rowsWorthHelp {
				w.callHelpers()
			}
			if task == 0 {
				j.table.Index()
				return nil
			}
			p, sieve := j.table.Filter(keys[task-1])
			filters[task-1] = knownFilter(j.LeftKeys[keys[task-1]].Uncast().Column, "join keys", p, sieve)
			return nil
		}
	})
	return append(filters, j.residualFilters()...), err
}

func knownFilter(position int, label string, p *column.Predicate, sieve func(*column.Vector, column.Mask)) runtimeFilter {
	f := runtimeFilter{position, label, new(atomic.Pointer[column.Predicate]), sieve}
	f.predicate.Store(p)
	return f
}

// residualFilters returns what the residual says of the left rows that matter.
func (j *joinRun) residualFilters() (filters []runtimeFilter) {
	if !j.dropsUnmatched() || j.table.Rows != 1 {
		return nil
	}
	// Against a single row, as of a scalar subquery, the right columns are constants.
	for _, conjunct := range j.Residual {
		exact, _, hints := expr.Split([]*expr.Expr{substitute(conjunct, func(c int) *expr.Expr {
			if c < j.leftWidth {
				return nil
			}
			return expr.Constant(memory.Picked(j.table.Columns[c-j.leftWidth], []uint32{0}))
		})})
		for _, p := range slices.Concat(exact, hints) {
			filters = append(filters, knownFilter(p.Column, "join condition", &p.Predicate, nil))
		}
	}
	return filters
}

// pushRightRows produces the right rows that had a match, or those that had none, as the kind says.
func (q *query) pushRightRows(j *joinRun, out sink) error {
	wanted := column.Mask(j.matched)
	if j.Kind != plan.RightSemiJoin {
		wanted = column.Mask(nil).Fill(j.table.Rows)
		wanted.AndNot(j.matched)
	}
	const wordsPerBlock = column.BlockRows / 64
	return q.parallel(j.Join, (len(wanted)+wordsPerBlock-1)/wordsPerBlock, func(w *worker) func(int) error {
		b, emit := j.produced.newBatch(j.types), out(w)
		var rows []uint32
		return func(block int) error {
			rows = wanted[block*wordsPerBlock : min(len(wanted), (block+1)*wordsPerBlock)].AppendRows(rows[:0])
			for i := range rows {
				rows[i] += uint32(block * column.BlockRows)
			}
			if b.Rows = len(rows); b.Rows == 0 {
				return nil
			}
			gatherColumns(b.Columns[j.leftWidth:], j.table.Columns, rows)
			if j.rightOnly() {
				return emit(&column.Batch{Rows: b.Rows, Columns: b.Columns[j.leftWidth:]})
			}
			setNulls(b.Columns[:j.leftWidth], b.Rows)
			return emit(b)
		}
	})
}

// gatherColumns resets each column that is not nil to the listed rows of its source.
func gatherColumns(columns, sources []*column.Vector, rows []uint32) {
	for i, v := range columns {
		if v != nil {
			memory.Gather(v, sources[i], rows)
		}
	}
}

// setNulls resets each column that is not nil to n NULLs.
func setNulls(columns []*column.Vector, n int) {
	for _, v := range columns {
		if v != nil {
			v.Repeat(expr.Null(v.Type).Value, 0, n)
		}
	}
}
