package rowset

import (
	"bytes"
	"math/bits"
	"sync"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// Interning a text column is given up once, after trialRows rows, over
// maxDistinctPercent of its values are distinct: no dictionary would then be stored.
const (
	trialRows          = 4 * column.BlockRows
	maxDistinctPercent = 90
	// A smaller memtable with at least minTrialRows rows says whether interning pays in the next small one.
	minTrialRows = 64
)

// memtable holds the rows of one segment in the order that they came. Text is
// interned on the way in, so that it is held once, and sorting moves only codes.
type memtable struct {
	schema    *column.Schema
	columns   []column.Column // As stored.
	batch     *column.Batch
	interners []*column.Interner // Nil for a column that is held as it is.
	deferred  []bool             // The column is held as it is until it has trialRows rows.
}

func newMemtable(schema *column.Schema) *memtable {
	columns := storedColumns(schema)
	m := &memtable{
		schema:    schema,
		columns:   columns,
		batch:     column.NewBatch(typesAt(columns, firstPositions(len(columns)))),
		interners: make([]*column.Interner, len(columns)),
		deferred:  make([]bool, len(columns)),
	}
	for i, c := range columns {
		if c.Type.Layout() == column.BytesLayout {
			m.interners[i] = new(column.Interner)
		}
	}
	return m
}

// pooledMemtable returns an empty memtable, from the pool if the next one there was made for the same schema.
func pooledMemtable(pool *sync.Pool, schema *column.Schema) *memtable {
	if m, ok := pool.Get().(*memtable); ok && m.schema == schema {
		return m
	}
	return newMemtable(schema)
}

// reset empties m, and keeps its buffers and what it has learnt about interning.
func (m *memtable) reset() {
	for col, in := range m.interners {
		if in == nil {
			continue
		}
		if v := m.batch.Columns[col]; v.Len() >= minTrialRows && v.Len() < trialRows && in.Len()*3 > v.Len() {
			m.deferred[col] = true
		}
		in.Reset()
	}
	m.batch.Reset()
}

// append copies the listed rows of a batch, or all if rows is nil.
func (m *memtable) append(batch *column.Batch, rows []uint32) {
	for col, src := range batch.Columns {
		m.appendColumn(col, src, rows)
	}
	m.batch.Rows = m.batch.Columns[0].Len()
}

func (m *memtable) appendColumn(col int, src *column.Vector, rows []uint32) {
	v, in := m.batch.Columns[col], m.interners[col]
	before, n := v.Len(), len(rows)
	if rows == nil {
		n = src.Len()
	}
	if m.deferred[col] && before+n >= trialRows {
		v.Codes = in.AppendCodes(v.Codes[:0], v, nil)
		v.Spans, v.Data, m.deferred[col] = nil, nil, false
	}
	if in == nil || m.deferred[col] {
		reserve(v, n)
		if rows == nil {
			v.AppendRange(src, 0, n)
		} else {
			v.AppendRows(src, rows)
		}
		return
	}
	v.Codes = in.AppendCodes(doubled(v.Codes, n), src, rows)
	v.Dict = in.Dictionary()
	switch {
	case len(src.Nulls) == 0 && len(v.Nulls) > 0:
		v.Nulls = append(v.Nulls, make([]bool, n)...)
	case len(src.Nulls) > 0 && rows == nil:
		v.Nulls = append(append(v.Nulls, make([]bool, before-len(v.Nulls))...), src.Nulls...)
	case len(src.Nulls) > 0:
		v.Nulls = column.AppendPicked(append(v.Nulls, make([]bool, before-len(v.Nulls))...), src.Nulls, rows)
	}
	// Counting takes a pass over the rows, so it is done only each time that they double.
	if bits.Len(uint(before)) == bits.Len(uint(v.Len())) || v.Len() < trialRows {
		return
	}
	if present := countPresent(v); present >= trialRows/2 && in.Len()*100 > present*maxDistinctPercent {
		plain := v.Uncoded(new(column.Vector))
		m.batch.Columns[col] = &column.Vector{Type: v.Type, Nulls: plain.Nulls, Spans: plain.Spans, Data: v.Dict.Values.Data}
		m.interners[col] = nil
	}
}

// expect makes room in a column that is still empty for all of its n rows.
func (m *memtable) expect(col, n int) {
	m.deferred[col] = m.deferred[col] && n < trialRows
	if v := m.batch.Columns[col]; m.interners[col] == nil || m.deferred[col] {
		reserve(v, n)
	} else {
		v.Codes = doubled(v.Codes, n)
	}
}

// countPresent returns the number of rows that are not NULL.
func countPresent(v *column.Vector) int {
	return v.Len() - bytes.Count(simd.Reinterpret[byte](v.Nulls), []byte{1})
}

// reserve makes room for n more rows, and for their text or elements if they are like those so far.
func reserve(v *column.Vector, n int) {
	switch v.Type.Layout() {
	case column.IntLayout:
		v.Ints = doubled(v.Ints, n)
	case column.WideLayout:
		v.Wides = doubled(v.Wides, n)
	case column.FloatLayout:
		v.Floats = doubled(v.Floats, n)
	case column.BytesLayout:
		v.Data = doubled(v.Data, min(len(v.Data), len(v.Data)/max(len(v.Spans), 1)*n))
		v.Spans = doubled(v.Spans, n)
	case column.ListLayout:
		elements := min(v.Children[0].Len(), (v.Children[0].Len()/max(len(v.Spans), 1)+1)*n)
		v.Spans, n = doubled(v.Spans, n), elements
	}
	for _, child := range v.Children {
		reserve(child, n)
	}
}

// doubled grows s to a power of two if it lacks room for n more. append's own
// steps of a quarter would copy a memtable five times over.
func doubled[T any](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return append(make([]T, 0, 1<<bits.Len(uint(len(s)+n-1))), s...)
}

// size returns the bytes that m's buffers take.
func (m *memtable) size() int64 {
	n := m.batch.Size()
	for _, in := range m.interners {
		if in != nil {
			n += in.Size()
		}
	}
	return int64(n)
}

// usedBytes returns the bytes that a batch's rows take, their dictionaries included.
func usedBytes(columns []*column.Vector) (n int64) {
	for _, v := range columns {
		n += int64(len(v.Nulls)+len(v.Data)+4*len(v.Codes)+8*(len(v.Ints)+len(v.Floats)+len(v.Spans))+16*len(v.Wides)) + usedBytes(v.Children)
		if v.Dict != nil {
			n += usedBytes([]*column.Vector{v.Dict.Values})
		}
	}
	return n
}
