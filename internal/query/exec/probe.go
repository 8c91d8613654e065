package exec

import (
	"slices"
	"sync/atomic"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/exec/join"
	"github.com/doric-db/doric/internal/query/memory"
	"github.com/doric-db/doric/internal/query/plan"
)

// probe joins one worker's left rows.
type probe struct {
	*joinRun
	worker *worker
	emit   push
	keys   *projector
	prober *join.Prober

	residual *Filter
	pairs    batchBlock // The columns that the residual reads.
	passed   column.Mask

	in          *column.Batch
	hit         column.Mask   // The rows of in that have a match.
	gathered    *column.Batch // Buffers for the columns of out.
	out         column.Batch
	mark        *column.Vector
	rows        []uint32
	left, right []uint32
}

func (j *joinRun) newProbe(w *worker, out sink) *probe {
	p := &probe{joinRun: j, worker: w, emit: out(w), keys: newProjector(j.LeftKeys), prober: j.table.NewProber()}
	p.gathered, p.mark = j.produced.newBatch(j.types), column.NewVector(column.Of(column.Boolean))
	p.pairs.Batch = demand{columns: make([]bool, len(j.types))}.reading(len(j.types), j.Residual...).newBatch(j.types)
	if len(j.Residual) > 0 {
		p.residual = NewFilter(j.Residual)
	}
	w.onClose(func() {
		p.prober.Free()
		p.pairs.free()
		memory.Free(slices.Concat(p.gathered.Columns, p.pairs.Batch.Columns)...)
	})
	return p
}

func (p *probe) push(in *column.Batch) error {
	keys, err := p.keys.eval(in)
	if err != nil {
		return err
	}
	found := p.prober.Find(keys.Columns, in.Rows)
	p.in, p.hit = in, column.Sized(p.hit, (in.Rows+63)/64)
	clear(p.hit)
	switch {
	case p.Kind <= plan.FullJoin || p.residual != nil && p.rightOnly():
		err = p.prober.Pairs(found, nil, p.pair)
	case p.residual != nil:
		err = p.prober.Pairs(found, func(row uint32) bool { return p.hit.Has(int(row)) }, p.pair)
	case p.rightOnly():
		// The rows of one key are marked together, so once is enough.
		for _, row := range found {
			if !p.isMatched(p.prober.FirstMatch(row)) && err == nil {
				p.rows = append(p.rows[:0], row)
				err = p.prober.Pairs(p.rows, nil, p.pair)
			}
		}
	case p.Kind == plan.SemiJoin:
		return p.pushLeft(found)
	default:
		p.markLeft(found)
	}
	if err != nil || p.kindIs(plan.InnerJoin, plan.RightJoin) || p.rightOnly() {
		return err
	}
	return p.pushByHits(keys.Columns)
}

func (p *probe) isMatched(row uint32) bool {
	return atomic.LoadUint64(&p.matched[row/64])>>(row%64)&1 != 0
}

func (p *probe) markLeft(rows []uint32) {
	for _, row := range rows {
		p.hit.Add(int(row))
	}
}

// pair takes rows whose keys are equal.
func (p *probe) pair(left, right []uint32) error {
	if p.residual != nil {
		b := p.pairs.Batch
		b.Rows, p.passed = len(left), p.passed.Fill(len(left))
		gatherColumns(b.Columns[:p.leftWidth], p.in.Columns, left)
		gatherColumns(b.Columns[p.leftWidth:], p.table.Columns, right)
		if err := p.residual.Narrow(&p.pairs, p.passed); err != nil {
			return err
		}
		p.left, p.right = column.Sized(p.left, len(left)), column.Sized(p.right, len(left))
		left, right = simd.Compress(p.left, left, p.passed), simd.Compress(p.right, right, p.passed)
	}
	if !p.dropsUnmatched() || p.Kind == plan.SemiJoin {
		p.markLeft(left)
	}
	for i := 0; i < len(right) && p.matched != nil; i++ {
		if row := right[i]; !p.isMatched(row) {
			atomic.OrUint64(&p.matched[row/64], 1<<(row%64))
		}
	}
	if err := p.worker.check(); err != nil || p.Kind > plan.FullJoin {
		return err
	}
	return p.pushPairs(left, p.table.Unique(), right)
}

// pushByHits produces what depends on which left rows have had a match.
func (p *probe) pushByHits(keys []*column.Vector) error {
	if p.Kind == plan.MarkJoin {
		return p.pushMarks(keys)
	}
	wanted := p.hit
	if p.Kind != plan.SemiJoin {
		p.passed = p.passed.Fill(p.in.Rows)
		wanted = p.passed
		wanted.AndNot(p.hit)
	}
	if p.Kind == plan.NotInJoin && p.table.Rows > 0 {
		new(column.Predicate).Apply(keys[0], wanted)
	}
	if p.rows = wanted.AppendRows(p.rows[:0]); p.Kind > plan.FullJoin {
		return p.pushLeft(p.rows)
	}
	return p.pushPairs(p.rows, true, nil)
}

func (p *probe) pushMarks(keys []*column.Vector) error {
	p.mark.Resize(p.in.Rows)
	for i := range p.mark.Ints {
		p.mark.Ints[i] = int64(memory.Bit(p.hit.Has(i)))
		if !p.hit.Has(i) && p.table.Rows > 0 && (p.table.HasNullKey || len(keys) > 0 && keys[0].IsNull(i)) {
			p.mark.SetNull(i)
		}
	}
	p.out.Rows, p.out.Columns = p.in.Rows, append(append(p.out.Columns[:0], p.in.Columns...), p.mark)
	return p.emit(&p.out)
}

// pickLeft starts out with the listed left rows, which are distinct if so said.
func (p *probe) pickLeft(rows []uint32, distinct bool) {
	columns := p.in.Columns
	if !distinct || len(rows) < p.in.Rows {
		columns = p.gathered.Columns[:p.leftWidth]
		gatherColumns(columns, p.in.Columns, rows)
	}
	p.out.Rows, p.out.Columns = len(rows), append(p.out.Columns[:0], columns...)
}

func (p *probe) pushLeft(rows []uint32) error {
	if len(rows) == 0 {
		return nil
	}
	p.pickLeft(rows, true)
	return p.emit(&p.out)
}

// pushPairs produces left rows beside right ones, or beside NULLs if right is nil.
func (p *probe) pushPairs(left []uint32, distinct bool, right []uint32) error {
	if len(left) == 0 {
		return nil
	}
	p.pickLeft(left, distinct)
	if right == nil {
		setNulls(p.gathered.Columns[p.leftWidth:], len(left))
	} else {
		gatherColumns(p.gathered.Columns[p.leftWidth:], p.table.Columns, right)
	}
	p.out.Columns = append(p.out.Columns, p.gathered.Columns[p.leftWidth:]...)
	return p.emit(&p.out)
}
