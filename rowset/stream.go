package rowset

import (
	"sort"

	"github.com/doric-db/doric/column"
)

// keyFilter limits a merge to some keys.
type keyFilter struct {
	hints []column.ColumnPredicate
	// from and until are one key each, or nil for no limit. until itself is left out.
	from, until []*column.Vector
}

// stream is segments that follow each other in key order, with the keys of their next few rows.
type stream struct {
	parts   []Part // Those not yet read to the end.
	nextRow int    // Of parts[0].
	seeking bool   // Keys before the filter's from may lie ahead.

	liveness liveness
	part     Part // Where the buffered rows lie.
	rows     []uint32
	keys     *column.Batch
	used     int // Of the buffered rows.
	take     int // The part's place in the current window's takes, or -1.
}

// chained reports whether all keys of b, a later part than a, are known to follow a's.
func chained(a, b Part) bool { return a.View == b.View && !a.Rowset.Meta().Overlapping }

// search returns the first buffered row, not yet used, whose key is at least (or, if after, above) the given one.
func (s *stream) search(key []*column.Vector, row int, after bool) int {
	past := func(i int) bool {
		c := column.CompareRows(s.keys.Columns, s.used+i, key, row)
		return c > 0 || c == 0 && !after
	}
	if s.used == len(s.rows) || past(0) {
		return s.used
	}
	return s.used + sort.Search(len(s.rows)-s.used, past)
}

// refill buffers the next rows that pass the merger's filter, unless some are buffered already or none is left.
func (m *Merger) refill(s *stream) error {
	for s.used == len(s.rows) && len(s.parts) > 0 {
		if s.nextRow == 0 {
			s.part, s.take = s.parts[0], -1
		}
		if err := m.reader.open(s.part); err != nil {
			return err
		}
		if s.seeking && s.nextRow == 0 {
			if err := m.skipBlocks(s); err != nil {
				return err
			}
		}
		if err := m.readKeys(s); err != nil {
			return err
		}
		if s.nextRow == s.part.Meta().Rows {
			s.parts, s.nextRow = s.parts[1:], 0
		}
		if s.seeking {
			s.used = s.search(m.filter.from, 0, false)
			s.seeking = s.used == len(s.rows)
		}
		if m.filter.until != nil {
			if end := s.search(m.filter.until, 0, false); end < len(s.rows) {
				s.rows, s.parts = s.rows[:end], nil
			}
		}
	}
	return nil
}

// skipBlocks moves to the last block of the open segment that starts below the filter's from.
func (m *Merger) skipBlocks(s *stream) (err error) {
	segment := m.reader.segment
	block := sort.Search(segment.Blocks()-1, func(block int) bool {
		if s.keys.Reset(); err == nil {
			err = m.reader.appendRows(s.keys, s.part, []uint32{uint32(segment.BlockStart(block + 1))})
		}
		return err != nil || column.CompareRows(s.keys.Columns, 0, m.filter.from, 0) >= 0
	})
	s.nextRow = segment.BlockStart(block)
	return err
}

// readKeys buffers live rows of one block of the open segment, which may be none.
func (m *Merger) readKeys(s *stream) error {
	r := &m.reader
	r.seek(r.segment.BlockOf(s.nextRow))
	s.keys.Reset()
	first := uint32(s.nextRow - r.start)
	s.rows, s.used, s.nextRow = s.rows[:0], 0, r.start+r.Rows()
	if r.excluded(m.filter.hints) {
		return nil
	}
	m.mask = m.mask.Fill(r.Rows())
	if r.live = s.liveness.live(s.part, r.start, r.Rows()); r.live != nil {
		m.mask.And(r.live)
	}
	for i := range m.filter.hints {
		if err := r.Filter(m.filter.hints[i].Column, &m.filter.hints[i].Predicate, m.mask); err != nil {
			return err
		}
	}
	m.listed = m.mask.AppendRows(m.listed[:0])
	rows := m.listed[sort.Search(len(m.listed), func(i int) bool { return m.listed[i] >= first }):]
	if limit := max(bufferedKeys/len(m.streams), minStreamKeys); len(rows) > limit {
		rows, s.nextRow = rows[:limit], r.start+int(rows[limit])
	}
	if len(rows) == 0 {
		return nil
	}
	s.rows = column.Sized(s.rows, len(rows))
	for i, row := range rows {
		s.rows[i] = uint32(r.start) + row
	}
	if len(rows) == r.Rows() {
		rows = nil
	}
	for col, keys := range s.keys.Columns {
		if err := r.appendColumn(keys, col, rows); err != nil {
			return err
		}
	}
	return nil
}
