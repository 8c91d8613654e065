package group

import (
	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/aggregate"
	"github.com/doric-db/doric/internal/query/exec/hashtable"
	"github.com/doric-db/doric/internal/query/memory"
)

// Merger finishes an exchange's groups for one goroutine.
type Merger struct {
	exchange *Exchange
	account  memory.Account
	keys     []*column.Vector // Those of every lane's partial groups, one lane after another, and their digests.
	partials []*column.Batch  // The states of each lane's partial groups.
	states   []*aggregate.State
	out      *column.Batch

	digester hashtable.Digester
	index    hashtable.Index
	ids      []uint32
	buffer   []uint64
}

// NewMerger returns a merger whose groups have the given types: the keys', then the calls'. It must be closed.
func (x *Exchange) NewMerger(types []column.Type) *Merger {
	m := &Merger{exchange: x, out: column.NewBatch(types), account: memory.Account{Budget: x.budget, Purpose: "a group"}}
	m.keys = column.NewBatch(x.lanes[0].types[:len(x.keyTypes)+1]).Columns
	for _, lane := range x.program.Lanes {
		m.partials, m.states = append(m.partials, column.NewBatch(lane.StateTypes)), append(m.states, lane.NewState())
	}
	return m
}

// Merge returns the groups of one task, valid until the next call.
func (m *Merger) Merge(task int) (*column.Batch, error) {
	x := m.exchange
	lo, hi := task*partitions/x.Tasks(), (task+1)*partitions/x.Tasks()
	rows, err := m.gather(lo, hi)
	if err != nil {
		return nil, err
	}
	keys, ids := m.keys[:len(x.keyTypes)], memory.Sized(&m.ids, rows)
	if len(keys) == 0 {
		clear(ids)
		m.out.Rows = 1
	} else {
		digests := memory.View[uint64](m.keys[len(keys)].Ints)
		if !x.keepDigests {
			digests = m.digester.Digest(keys, rows)
		}
		m.index.Build(ids, keys, digests)
		m.out.Rows = len(m.index.First)
	}
	if m.out.Rows == 0 {
		return m.out, nil
	}
	for i, v := range keys {
		memory.Gather(m.out.Columns[i], v, m.index.First)
	}
	for i, partial := range m.partials {
		m.states[i].Free()
		m.states[i].Resize(m.out.Rows)
		m.states[i].Merge(ids[:partial.Rows], completed(partial.Columns, partial.Rows))
		ids = ids[partial.Rows:]
	}
	return m.out, x.program.Finish(m.out.Columns[len(keys):], m.states)
}

// gather copies together the partial groups of partitions lo to hi-1, and counts them.
func (m *Merger) gather(lo, hi int) (rows int, err error) {
	for _, v := range m.keys {
		v.Reset()
	}
	size := 0
	for i, lane := range m.exchange.lanes {
		partial := m.partials[i]
		partial.Reset()
		add := func(b *column.Batch, start, end int) error {
			appendPart(m.keys, rows, b.Columns[:len(m.keys)], start, end)
			appendPart(partial.Columns, partial.Rows, b.Columns[len(m.keys):], start, end)
			rows, partial.Rows = rows+end-start, partial.Rows+end-start
			// The merged states, and then the results, may be as large as the partial ones.
			return m.account.Grow(memory.Size(m.keys...) + 3*(size+partial.Size()) + hashtable.SizeFor(rows))
		}
		for _, extents := range lane.spilled {
			for _, extent := range extents[lo:hi] {
				if extent.Rows == 0 {
					continue
				}
				b, err := m.exchange.file.Read(extent, lane.types, &m.buffer)
				if err == nil {
					err = add(b, 0, b.Rows)
				}
				if err != nil {
					return 0, err
				}
			}
		}
		for _, c := range lane.held {
			if err := add(&c.Batch, int(c.starts[lo]), int(c.starts[hi])); err != nil {
				return 0, err
			}
		}
		size += partial.Size()
	}
	return rows, nil
}

// Close gives up the merger's memory.
func (m *Merger) Close() {
	m.account.Close()
	memory.Free(m.out.Columns...)
	memory.Free(m.keys...)
	for i, partial := range m.partials {
		memory.Free(partial.Columns...)
		m.states[i].Free()
	}
	m.digester.Free()
	m.index.Free()
	memory.Put(&m.ids)
	memory.Put(&m.buffer)
}
