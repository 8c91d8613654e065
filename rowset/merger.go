package rowset

import (
	"slices"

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
// stream's is the lesser). All keys up to that bound are taken and radix-sorted together, which costs less per row than a heap and
// nothing where only one stream has any.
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
	group        int  // The first of starts that is not yet in a window.
	continued    bool // The step's first key is the last one of the step before.
	lastKey      *column.Batch

	window Window
	keys   *column.Batch
	owners []uint32
	sorter column.Sorter
	mask   column.Mask
	listed []uint32
}

// Window is consecutive rows of a merge. In a unique or aggregate table it holds all rows of each of its keys.
type Window struct {
	Takes []Take
	// The rows are numbered through the takes, one after another.
	groups
}

// Take is the rows that one segment gives to a window.
type Take struct {
	Part
	Rows []uint32 // Ascending.
}

// Rows returns the number of rows that the window has once those with equal keys are merged.
func (w *Window) Rows() int { return w.len() }

// Targets resizes dst to the merged row that each row of the takes, one after another, goes into.
func (w *Window) Targets(dst []uint32) []uint32 {
	dst = column.Sized(dst, len(w.order))
	for i := range w.len() {
		for _, row := range w.rows(i) {
			dst[row] = uint32(i)
		}
	}
	return dst
}

// NewMerger returns a merger for one goroutine. What it reads is cached only if fill is set.
func NewMerger(schema *column.Schema, fill bool) *Merger {
	keys := firstPositions(schema.Keys)
	m := &Merger{schema: schema, keys: column.NewBatch(typesAt(schema.Columns, keys))}
	m.lastKey, m.reader.noFill = column.NewBatch(m.keys.Types()), !fill
	m.reader.project(schema.Columns, keys)
	return m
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
	widths := make([]int64, 0, 16)
	for bytes := int64(0); ; m.group++ {
		if m.group+1 >= len(m.starts) {
			if err := m.step(); err != nil {
				return nil, err
			}
			if len(m.from) == 0 {
				break
			}
		}
		if m.group > 0 || !m.continued {
			if len(w.starts) == maxRows || bytes >= maxBytes {
				break
			}
			w.starts = append(w.starts, uint32(len(w.order)))
		}
		for _, from := range m.from[m.starts[m.group]:m.starts[m.group+1]] {
			s := m.streams[from]
			if s.take < 0 {
				s.take, widths = w.addTake(s.part), append(widths, int64(s.part.Meta().Width))
			}
			take := &w.Takes[s.take]
			take.Rows, w.order = append(take.Rows, s.rows[s.used]), append(w.order, uint32(s.take))
			s.used++
			bytes += widths[s.take]
		}
	}
	if len(w.order) == 0 {
		m.reader.release()
		return nil, nil
	}
	w.starts = append(w.starts, uint32(len(w.order)))
	w.numberRows()
	return w, nil
}

func (w *Window) addTake(p Part) int {
	n := len(w.Takes)
	w.Takes = slices.Grow(w.Takes, 1)[:n+1]
	w.Takes[n] = Take{p, w.Takes[n].Rows[:0]}
	return n
}

// numberRows replaces each entry of order, so far the number of a take, by that of its row.
func (w *Window) numberRows() {
	next := make([]uint32, len(w.Takes))
	for i := 1; i < len(next); i++ {
		next[i] = next[i-1] + uint32(len(w.Takes[i-1].Rows))
	}
	for i, take := range w.order {
		w.order[i] = next[take]
		next[take]++
	}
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
	older := true
	for i, s := range m.streams {
		end := len(s.rows)
		if s == bound {
			older = false
		} else if bound != nil {
			end = s.search(bound.keys.Columns, len(bound.rows)-1, older)
		}
		m.keys.AppendRange(s.keys, s.used, end)
		for range end - s.used {
			m.owners = append(m.owners, uint32(i))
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
		m.starts = ascending(m.starts, n+1)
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
