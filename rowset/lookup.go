package rowset

import (
	"slices"
	"sync"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/segment"
)

// lookup finds the live rows of a unique table by key, for one goroutine.
type lookup struct {
	finder segment.Finder
	wanted column.Mask
	hits   []segment.Hit
	scan   reader // Of keys, for segments with no usable index.
	reader reader

	found []found
	rows  []uint32
	keys  []uint32
}

// found is the live rows that one segment holds for some of the keys.
type found struct {
	Part
	rows, keys []uint32 // Both ascend.
}

var lookupPool = sync.Pool{New: func() any { return new(lookup) }}

func (l *lookup) release() {
	l.scan.release()
	l.reader.release()
	clear(l.found)
	lookupPool.Put(l)
}

// find looks for keys, which ascend strictly, from the newest segment back, until
// each has met its one live row. That may be a delete marker.
func (l *lookup) find(schema *column.Schema, views []View, keys []*column.Vector) ([]found, error) {
	left := keys[0].Len()
	l.finder.Reset(keys)
	l.wanted, l.found = l.wanted.Fill(left), l.found[:0]
	l.rows, l.keys = slices.Grow(l.rows[:0], left), slices.Grow(l.keys[:0], left)
	for i := len(views) - 1; i >= 0 && left > 0; i-- {
		v := views[i]
		for n := len(v.Rowset.Meta().Segments) - 1; n >= 0 && left > 0; n-- {
			p := Part{i, n, v.Rowset, v.Deletes.Of(n)}
			if err := l.findIn(schema, p, keys); err != nil {
				return nil, err
			}
			before := len(l.rows)
			for _, hit := range l.hits {
				if p.Skip == nil || !p.Skip.Contains(hit.Row) {
					l.rows, l.keys = append(l.rows, hit.Row), append(l.keys, hit.Key)
					l.wanted.Remove(int(hit.Key))
					left--
				}
			}
			if len(l.rows) > before {
				l.found = append(l.found, found{p, l.rows[before:], l.keys[before:]})
			}
		}
	}
	return l.found, nil
}

// findIn sets l.hits to the wanted keys that a segment holds.
func (l *lookup) findIn(schema *column.Schema, p Part, keys []*column.Vector) error {
	s, err := p.Rowset.Segment(p.Segment)
	if err != nil {
		return err
	}
	l.hits = l.hits[:0]
	if r := keyed(s, schema); r != nil {
		l.hits, err = l.finder.Find(l.hits, r, l.wanted)
		return err
	}
	// The segment is from Doris or has other key columns: until compaction rewrites it, read its keys.
	l.scan.project(schema.Columns, firstPositions(schema.Keys))
	if err := l.scan.open(p); err != nil {
		return err
	}
	stored, key, n := make([]*column.Vector, len(keys)), 0, keys[0].Len()
	for block := 0; block < s.Blocks() && key < n; block++ {
		l.scan.seek(block)
		for col := range stored {
			if stored[col], err = l.scan.Read(col, nil); err != nil {
				return err
			}
		}
		for row, rows := 0, l.scan.Rows(); row < rows && key < n; {
			c := column.CompareRows(stored, row, keys, key)
			if c == 0 && l.wanted.Has(key) {
				l.hits = append(l.hits, segment.Hit{Key: uint32(key), Row: uint32(l.scan.start + row)})
			}
			if c <= 0 { // A file of Doris's may hold a key twice.
				row++
			} else {
				key++
			}
		}
	}
	return nil
}

// isMarker reports whether a row is a delete marker.
func (p Part) isMarker(row uint32) bool {
	markers := p.Rowset.Meta().Markers.Of(p.Segment)
	return markers != nil && markers.Contains(row)
}

// Get appends to dst the listed columns of the row of a unique tablet that has
// the given key, one value for each key column, and reports whether there is one.
func Get(schema *column.Schema, views []View, key []column.Value, columns []int, dst *column.Batch) (bool, error) {
	keys := make([]*column.Vector, len(key))
	for i, x := range key {
		keys[i] = column.VectorOf(schema.Columns[i].Type, x)
	}
	l := lookupPool.Get().(*lookup)
	defer l.release()
	found, err := l.find(schema, views, keys)
	if len(found) == 0 || found[0].isMarker(found[0].rows[0]) {
		return false, err
	}
	if hasRecords(schema, found[0].Part, columns) {
		err = l.appendRecord(dst, schema, found[0], columns)
	} else {
		l.reader.project(schema.Columns, columns)
		err = l.reader.appendRows(dst, found[0].Part, found[0].rows)
	}
	return err == nil, err
}
