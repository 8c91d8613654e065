package group

import (
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/aggregate"
	"github.com/doric-db/doric/internal/query/exec/hashtable"
	"github.com/doric-db/doric/internal/query/memory"
)

// Merger finishes an exchange's groups for one goroutine. It presents them as a
// column.Block, of the keys and then the results, so that keys are read only if wanted.
type Merger struct {
	exchange *Exchange
	account  memory.Account
	// Every lane's partial groups, one lane after another. Each key is in texts or in
	// keys, and nil in the other. After the keys come their digests.
	keys     []*column.Vector
	texts    []*texts
	partials []*column.Batch
	states   []*aggregate.State
	results  []*column.Vector

	groups, lo, hi int // The block is groups lo to hi-1.
	blockRows      int
	read           []*column.Vector
	digester       hashtable.Digester
	index          hashtable.Index
	ids, rows      []uint32
	buffer         []uint64
}

// NewMerger returns a merger whose groups have the given types. It must be closed.
func (x *Exchange) NewMerger(types []column.Type) *Merger {
	m := &Merger{exchange: x, account: memory.Account{Budget: x.budget, Purpose: "a group"}, texts: make([]*texts, len(x.keyTypes))}
	m.read, m.results = column.NewBatch(types).Columns, column.NewBatch(types[len(x.keyTypes):]).Columns
	m.keys = column.NewBatch(x.lanes[0].types[:len(x.keyTypes)+1]).Columns
	for i, t := range x.keyTypes {
		if t.Layout() == column.BytesLayout {
			m.texts[i], m.keys[i] = &texts{own: m.keys[i], shared: x.shared.frozen}, nil
		}
	}
	for _, lane := range x.program.Lanes {
		m.partials, m.states = append(m.partials, column.NewBatch(lane.StateTypes)), append(m.states, lane.NewState())
	}
	return m
}

// Merge finishes the groups of one task, for Next to step through.
func (m *Merger) Merge(task int) error {
	x := m.exchange
	rows, err := m.gather(task*partitions/x.Tasks(), (task+1)*partitions/x.Tasks())
	if err != nil {
		return err
	}
	ids := memory.Sized(&m.ids, rows)
	if m.groups, m.hi = m.number(ids), 0; m.groups == 0 {
		return nil
	}
	for i, partial := range m.partials {
		m.states[i].Free()
		m.states[i].Resize(m.groups)
		m.states[i].Merge(ids[:partial.Rows], completed(partial.Columns, partial.Rows))
		ids = ids[partial.Rows:]
	}
	return x.program.Finish(m.results, m.states)
}

// number gives each partial group the number of its whole one, and counts those.
func (m *Merger) number(ids []uint32) int {
	keys := m.keys[:len(m.texts)]
	if len(keys) == 0 {
		clear(ids)
		return 1
	}
	if !m.exchange.keepDigests {
		m.index.Build(ids, keys, m.digester.Digest(keys, len(ids)), !hashtable.Exact(keys))
		return len(m.index.First)
	}
	digests := simd.Reinterpret[uint64](m.keys[len(keys)].Ints)
	m.index.Build(ids, slices.DeleteFunc(slices.Clone(keys), func(v *column.Vector) bool { return v == nil }), digests, true)
	if slices.ContainsFunc(m.texts, func(t *texts) bool { return t != nil && !t.agree(m.index.Repeats, ids, m.index.First) }) {
		// Two texts have one digest, so the index must see them.
		keys = slices.Clone(keys)
		for i, t := range m.texts {
			if t != nil {
				keys[i] = column.NewVector(t.own.Type)
				t.gather(keys[i], memory.Iota(&m.rows, len(ids)))
			}
		}
		m.index.Build(ids, keys, digests, true)
	}
	return len(m.index.First)
}

// gather brings together the partial groups of partitions lo to hi-1, and counts them.
func (m *Merger) gather(lo, hi int) (rows int, err error) {
	for i, v := range m.keys {
		if v != nil {
			v.Reset()
		} else {
			m.texts[i].reset()
		}
	}
	for i, lane := range m.exchange.lanes {
		partial := m.partials[i]
		partial.Reset()
		add := func(b *column.Batch, start, end int, lasts bool) error {
			if start == end {
				return nil
			}
			for k, t := range m.texts {
				if t != nil {
					t.add(b.Columns[k], start, end, lasts)
				}
			}
			appendPart(m.keys, rows, b.Columns[:len(m.keys)], start, end)
			appendPart(partial.Columns, partial.Rows, b.Columns[len(m.keys):], start, end)
			rows, partial.Rows = rows+end-start, partial.Rows+end-start
			return m.account.Grow(m.size() + hashtable.SizeFor(rows))
		}
		for _, extents := range lane.spilled {
			for _, extent := range extents[lo:hi] {
				if extent.Rows == 0 {
					continue
				}
				b, err := m.exchange.file.Read(extent, lane.types, &m.buffer)
				if err == nil {
					err = add(b, 0, b.Rows, false)
				}
				if err != nil {
					return 0, err
				}
			}
		}
		for _, c := range lane.held {
			if err := add(&c.Batch, int(c.starts[lo]), int(c.starts[hi]), true); err != nil {
				return 0, err
			}
		}
	}
	return rows, nil
}

func (m *Merger) size() int {
	size := memory.Size(m.keys...)
	for _, t := range m.texts {
		if t != nil {
			size += t.own.Size() + 8*cap(t.refs)
		}
	}
	for _, partial := range m.partials {
		size += 3 * partial.Size() // The merged states, and then the results, may be as large.
	}
	return size
}

// Next moves to the next block of groups, and reports whether there is one.
func (m *Merger) Next() bool {
	// The first blocks are small, so that a top-N has a threshold before most keys are read.
	m.blockRows = min(column.BlockRows, 2*m.blockRows+512)
	m.lo, m.hi = m.hi, min(m.hi+m.blockRows, m.groups)
	return m.lo < m.hi
}

// Rows implements column.Block.
func (m *Merger) Rows() int { return m.hi - m.lo }

// Live implements column.Block.
func (*Merger) Live() column.Mask { return nil }

// Stats implements column.Block. It knows only when a key has no NULL.
func (m *Merger) Stats(c int) column.Stats {
	if c >= len(m.texts) || m.keys[c] != nil && len(m.keys[c].Nulls) > 0 || m.keys[c] == nil && m.texts[c].hasNull {
		return column.Stats{}
	}
	return column.Stats{Counted: true, Rows: m.Rows()}
}

// Filter implements column.Block.
func (m *Merger) Filter(c int, p *column.Predicate, mask column.Mask) error {
	v, err := m.Read(c, nil)
	p.Apply(v, mask)
	return err
}

// Read implements column.Block.
func (m *Merger) Read(c int, rows []uint32) (*column.Vector, error) {
	out := m.read[c]
	if c >= len(m.texts) {
		v := m.results[c-len(m.texts)].Slice(m.lo, m.hi)
		if rows == nil {
			return v, nil
		}
		return memory.Gather(out, v, rows), nil
	}
	firsts := m.index.First[m.lo:m.hi]
	if rows != nil {
		firsts = column.AppendPicked(memory.Sized(&m.rows, len(rows))[:0], firsts, rows)
	}
	if m.texts[c] == nil {
		return memory.Gather(out, m.keys[c], firsts), nil
	}
	m.texts[c].gather(out, firsts)
	return out, nil
}

// Close gives up the merger's memory.
func (m *Merger) Close() {
	m.account.Close()
	memory.Free(slices.Concat(m.read, m.results, m.keys)...)
	for _, t := range m.texts {
		if t != nil {
			t.free()
		}
	}
	for i, partial := range m.partials {
		memory.Free(partial.Columns...)
		m.states[i].Free()
	}
	m.digester.Free()
	m.index.Free()
	memory.Put(&m.ids)
	memory.Put(&m.rows)
	memory.Put(&m.buffer)
}
