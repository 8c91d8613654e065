package rowset

import (
	"slices"
	"sync"

	"github.com/doric-db/doric/column"
)

const (
	// bufferedKeys is shared among a merge's streams, so its memory does not grow with their number.
	bufferedKeys  = 1 << 20
	minStreamKeys = 64
)

// Merger puts the rows of many segments in key order. It reads only keys, and
// says which rows go where; the other columns are then fetched in bulk.
//
// It works in steps. Each stream buffers some keys, and the least of their last
// keys is a bound below which nothing more can come (of equal keys, the older
// stream's is the lesser). All keys up to that bound are taken and radix-sorted
// together, which costs less per row than a heap and nothing where only one stream has any.
//
// Rows of one segment keep their order whatever their keys are. So a duplicate
// table that lost a key column, and with it its order, merges without harm.
type Merger struct {
	schema  *column.Schema
	filter  keyFilter
	reader  reader
	streams []*stream

	// The current step: the stream that gives each row, and where the key changes.
	from, starts []uint32
	widest       int64 // The greatest mean width of a row among those streams.
	group        int   // The first of starts that is not yet in a window.
	continued    bool  // The step's first key is the last one of the step before.
	lastKey      *column.Batch

	window Window
	keys   *column.Batch
	owners []uint32
	counts []uint32 // By stream.
	sorter column.Sorter
	mask   column.Mask
	listed []uint32
}

var mergerPool sync.Pool

// NewMerger returns a merger for one goroutine. What it reads is cached only if fill is set.
func NewMerger(schema *column.Schema, fill bool) *Merger {
	keys := firstPositions(schema.Keys)
	types := typesAt(schema.Columns, keys)
	m, _ := mergerPool.Get().(*Merger)
	if m == nil || !slices.EqualFunc(m.keys.Types(), types, column.Type.Equal) {
		m = &Merger{keys: column.NewBatch(types), lastKey: column.NewBatch(types)}
	}
	m.schema, m.reader.noFill = schema, !fill
	m.reader.project(schema.Columns, keys)
	return m
}

// Release ends the use of a merger and its last window, and keeps modest buffers for another.
func (m *Merger) Release() {
	m.reader.release()
	size := m.keys.Size()
	for _, s := range m.streams[:cap(m.streams)] {
		if s != nil {
			s.parts, s.part, s.liveness.of = nil, Part{}, nil
			size += s.keys.Size()
		}
	}
	for i := range m.window.Takes[:cap(m.window.Takes)] {
		m.window.Takes[:i+1][i].Part = Part{}
	}
	if size+4*cap(m.window.order) <= maxPooledBytes {
		mergerPool.Put(m)
	}
}

// Reset starts a merge of parts, which are in the order that Parts gave them.
func (m *Merger) Reset(parts []Part) {
	m.lastKey.Reset()
	spare := m.streams[:cap(m.streams)]
	m.streams, m.starts, m.group, m.filter = m.streams[:0], m.starts[:0], 0, keyFilter{}
	for len(parts) > 0 {
		n := 1
		for n < len(parts) && chained(parts[0], parts[n]) {
			n++
		}
		var s *stream
		if i := len(m.streams); i < len(spare) && spare[i] != nil {
			s = spare[i]
		} else {
			s = &stream{keys: column.NewBatch(m.keys.Types())}
		}
		s.parts, s.nextRow, s.rows, s.used, s.seeking = parts[:n], 0, s.rows[:0], 0, false
		m.streams, parts = append(m.streams, s), parts[n:]
	}
}

// limit narrows a merge that has just been reset.
func (m *Merger) limit(filter keyFilter) {
	m.filter = filter
	for _, s := range m.streams {
		s.seeking = filter.from != nil
	}
}

// Next returns the next window, valid until the following call, or nil at the end.
// It has at most maxRows rows after merging, and about maxBytes before.
func (m *Merger) Next(maxRows int, maxBytes int64) (*Window, error) {
	w := &m.window
	w.Takes, w.order, w.starts = w.Takes[:0], w.order[:0], w.starts[:0]
	for _, s := range m.streams {
		s.take = -1
	}
	for bytes := int64(0); ; {
		if m.group+1 >= len(m.starts) {
			if err := m.step(); err != nil {
				return nil, err
			}
			if len(m.from) == 0 {
				break
			}
		}
		if m.group == 0 && m.continued {
			bytes += m.pass(1)
			continue
		}
		if len(w.starts) == maxRows || bytes >= maxBytes {
			break
		}
		// Take the groups that surely fit, but no fewer rows than repay a look at every stream.
		const leastShare = 16
		starts := m.starts[m.group : len(m.starts)-1]
		fit, _ := slices.BinarySearch(starts, starts[0]+uint32(min(max(maxBytes-bytes, maxBytes/leastShare)/m.widest, int64(len(m.from)))))
		n, shift, before := max(1, min(fit, maxRows-len(w.starts))), uint32(len(w.order))-starts[0], len(w.starts)
		w.starts = append(w.starts, starts[:n]...)
		for i := before; i < len(w.starts); i++ {
			w.starts[i] += shift
		}
		bytes += m.pass(n)
	}
	if len(w.order) == 0 {
		m.reader.release()
		return nil, nil
	}
	w.starts = append(w.starts, uint32(len(w.order)))
	w.numberRows()
	return w, nil
}

// pass moves the rows of the step's next groups to the window, and returns about their size.
func (m *Merger) pass(groups int) (bytes int64) {
	w, from := &m.window, m.from[m.starts[m.group]:m.starts[m.group+groups]]
	m.group += groups
	counts := column.Sized(m.counts, len(m.streams))
	clear(counts)
	if len(counts) == 1 {
		counts[0] = uint32(len(from))
	} else {
		for _, stream := range from {
			counts[stream]++
		}
	}
	for i, n := range counts {
		if n == 0 {
			continue
		}
		s := m.streams[i]
		if s.take < 0 {
			s.take = w.addTake(s.part)
		}
		take := &w.Takes[s.take]
		take.Rows, s.used = append(take.Rows, s.rows[s.used:][:n]...), s.used+int(n)
		bytes += int64(n) * int64(s.part.Meta().Width)
		counts[i] = uint32(s.take) // From here on it says where the stream's rows went.
	}
	w.order, m.counts = column.AppendPicked(w.order, counts, from), counts
	return bytes
}

// step orders the next rows, which are none only at the end.
func (m *Merger) step() error {
	var bound *stream
	for _, s := range m.streams {
		if err := m.refill(s); err != nil {
			return err
		}
		if len(s.parts) > 0 && (bound == nil || column.CompareRows(s.keys.Columns, len(s.rows)-1, bound.keys.Columns, len(bound.rows)-1) < 0) {
			bound = s
		}
	}
	m.keys.Reset()
	m.owners, m.from, m.starts, m.group = m.owners[:0], m.from[:0], m.starts[:0], 0
	m.widest = 1
	older := true
	for i, s := range m.streams {
		end := len(s.rows)
		if s == bound {
			older = false
		} else if bound != nil {
			end = s.search(bound.keys.Columns, len(bound.rows)-1, older)
		}
		if end == s.used {
			continue
		}
		m.keys.AppendRange(s.keys, s.used, end)
		before := len(m.owners)
		m.owners, m.widest = slices.Grow(m.owners, end-s.used)[:before+end-s.used], max(m.widest, int64(s.part.Meta().Width))
		for row := range m.owners[before:] {
			m.owners[before+row] = uint32(i)
		}
	}
	n := len(m.owners)
	if n == 0 {
		return nil
	}
	var order []uint32
	if m.owners[0] == m.owners[n-1] || m.schema.Keys == 0 {
		m.listed = ascending(m.listed, n)
		order = m.listed
	} else {
		order = m.sorter.Sort(m.keys.Columns, nil)
	}
	m.from = column.AppendPicked(m.from, m.owners, order)
	if m.schema.Model == column.DuplicateKeys {
		m.starts, m.continued = ascending(m.starts, n+1), false
		return nil
	}
	m.starts = groupStarts(m.starts, m.keys.Columns, order)
	m.continued = m.lastKey.Rows > 0 && column.CompareRows(m.lastKey.Columns, 0, m.keys.Columns, int(order[0])) == 0
	m.lastKey.Reset()
	m.lastKey.AppendRows(m.keys, order[n-1:])
	return nil
}

// ascending resizes dst to the numbers 0 to n-1.
func ascending(dst []uint32, n int) []uint32 {
	dst = column.Sized(dst, n)
	for i := range dst {
		dst[i] = uint32(i)
	}
	return dst
}
