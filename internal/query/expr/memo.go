package expr

import (
	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// memo remembers an expression's value for the entries of one column's dictionary.
type memo struct {
	column     int
	dictionary uint64
	// results holds the value for NULL and then those of the entries seen. Text is coded.
	results *column.Vector
	// places holds each entry's row of results, or 0 while it has none.
	places   []uint32
	complete int         // The first so many entries all have a place.
	truths   column.Mask // For a condition, those of them that are true.
	matches  column.Mask
	anyNull  bool // Some entry's result is NULL.
	asked    int  // Rows asked for under this dictionary.
	// onlyInUse is set once an entry has raised an error, which it must not unless a row uses it.
	onlyInUse bool
	interner  *column.Interner

	entries column.Batch
	picked  *column.Vector
	codes   []uint32
	out     *column.Vector
}

const (
	// A cheap expression runs straight through a dictionary that has no more
	// entries than this for each row asked for: that beats looking for the ones in use.
	entriesPerRowToComputeAll = 16
	// Past this, clearing the places would cost more than computing every row.
	entriesPerRowToGiveUp = 512
	// Text results share one dictionary from input to input until it has this
	// many bytes, so that what is grouped by them finds the same codes again.
	mostSharedBytes = 1 << 20
)

// newMemo returns nil unless e is a call whose value depends on one text column alone.
func newMemo(e *Expr) *memo {
	var only *Expr
	unfit := e.Any(func(part *Expr) bool {
		if part.Form == ColumnForm && only == nil {
			only = part
		}
		return part.Form == ColumnForm && part.Column != only.Column || part.Form == CallForm && part.volatile
	})
	trivial := e.relabels || e.test != nil && isNullTest(e.test)
	if unfit || only == nil || only.Type.Layout() != column.BytesLayout || trivial {
		return nil
	}
	return &memo{column: only.Column}
}

// learn computes what the batch needs, and reports whether the memo can answer for it.
func (m *memo) learn(ev *Evaluator, in *column.Batch) bool {
	v := in.Columns[m.column]
	if v.Dict == nil {
		return false
	}
	size := v.Dict.Values.Len()
	if v.Dict.ID != m.dictionary && (size > in.Rows*entriesPerRowToGiveUp || !m.restart(ev, v)) {
		return false
	}
	m.places = append(m.places, make([]uint32, size-len(m.places))...)
	m.asked += in.Rows
	var ok bool
	if cheap := ev.cost < costOfParsing; cheap && !m.onlyInUse && size <= m.asked*entriesPerRowToComputeAll {
		ok = m.learnAll(ev, v.Dict.Values)
	} else {
		ok = m.learnInUse(ev, v)
	}
	if !ok {
		m.dictionary, m.onlyInUse = 0, true
	}
	return ok
}

func (m *memo) restart(ev *Evaluator, v *column.Vector) bool {
	t := ev.expr.Type
	if m.results == nil {
		m.results, m.out, m.picked = column.NewVector(t), column.NewVector(t), column.NewVector(v.Type)
		m.entries.Columns = make([]*column.Vector, m.column+1)
	}
	if t.Layout() == column.BytesLayout && (m.interner == nil || m.interner.Size() > mostSharedBytes) {
		m.interner = new(column.Interner)
	}
	m.results.Reset()
	m.dictionary, m.places, m.truths, m.complete, m.asked = 0, m.places[:0], m.truths[:0], 0, 0
	m.picked.Reset()
	m.picked.AppendNull()
	if !m.add(ev, m.picked) {
		return false
	}
	m.dictionary, m.anyNull = v.Dict.ID, false
	return true
}

func (m *memo) learnAll(ev *Evaluator, values *column.Vector) bool {
	for m.complete < len(m.places) {
		lo := m.complete &^ 63
		hi := min(lo+ev.mostRows, len(m.places))
		first := m.results.Len()
		entries := values.Slice(lo, hi)
		if entries.Type = m.picked.Type; !m.add(ev, entries) {
			return false
		}
		for i := range m.places[lo:hi] {
			m.places[lo+i] = uint32(first + i)
		}
		if ev.expr.Type.Kind == column.Boolean {
			m.truths = append(m.truths, make(column.Mask, (hi+63)/64-len(m.truths))...)
			simd.MatchInts(m.truths[lo/64:], m.results.Ints[first:], 1, 1)
		}
		m.complete = hi
	}
	return true
}

func (m *memo) learnInUse(ev *Evaluator, v *column.Vector) bool {
	if m.complete == len(m.places) {
		return true
	}
	missing, next := m.codes[:0], uint32(m.results.Len())
	places := m.places
	for i, code := range v.Codes {
		if places[code] == 0 && !v.IsNull(i) {
			places[code], missing = next+uint32(len(missing)), append(missing, code)
		}
	}
	if m.codes = missing; len(missing) == 0 {
		return true
	}
	m.picked.Gather(v.Dict.Values, missing)
	return m.add(ev, m.picked)
}

// add appends the results for some values of the column.
func (m *memo) add(ev *Evaluator, values *column.Vector) bool {
	m.entries.Rows, m.entries.Columns[m.column] = values.Len(), values
	v, err := ev.compute(&m.entries)
	if err != nil {
		return false
	}
	results := m.results
	if m.anyNull = m.anyNull || v.HasNulls(); m.interner == nil {
		results.AppendRange(v, 0, v.Len())
		return true
	}
	if len(v.Nulls)+len(results.Nulls) > 0 {
		results.Nulls = append(results.Nulls, make([]bool, len(results.Codes)-len(results.Nulls)+v.Len())...)
		copy(results.Nulls[len(results.Codes):], v.Nulls)
	}
	results.Codes = m.interner.AppendCodes(results.Codes, v, nil)
	results.Dict = m.interner.Dictionary()
	return m.interner.Size() < maxBatchBytes
}

// values returns the result for each row of a batch that has been learnt.
func (m *memo) values(in *column.Batch) *column.Vector {
	v := in.Columns[m.column]
	m.codes = column.AppendPicked(m.codes[:0], m.places, v.Codes)
	results := *m.results
	if v.HasNulls() {
		codes := m.codes[:len(v.Nulls)]
		for i, null := range v.Nulls {
			codes[i] &= uint32(bit(null) - 1)
		}
	} else if !m.anyNull {
		results.Nulls = nil
	}
	m.out.Gather(&results, m.codes)
	return m.out
}

// narrow removes from mask the rows of a learnt batch that are not true.
func (m *memo) narrow(in *column.Batch, mask column.Mask) {
	v := in.Columns[m.column]
	if m.complete < len(m.places) || len(v.Nulls) > 0 && m.results.Ints[0] != 0 {
		isTrue.Apply(m.values(in), mask)
		return
	}
	if len(v.Nulls) > 0 {
		isNotNull.Apply(v, mask)
	}
	m.matches = column.Sized(m.matches, len(mask))
	simd.MatchSet(m.matches, v.Codes, m.truths)
	mask.And(m.matches)
}
