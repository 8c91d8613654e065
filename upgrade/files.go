package upgrade

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/rowset"
	"github.com/doric-db/doric/rowset/alpha"
)

// oldRowset is a delta, published or pending, as the rowset that it will become. It reads the files under their old names.
type oldRowset struct {
	meta        rowset.Meta
	first, last int64    // Versions.
	txn         int64    // Or the transaction that it waits for.
	stems       []string // Of each segment, within the tablet's directory.
	deletes     rowset.Deletes

	open []rowset.Segment // While the tablet is being examined.
}

func (r *oldRowset) Meta() *rowset.Meta                    { return &r.meta }
func (r *oldRowset) Segment(n int) (rowset.Segment, error) { return r.open[n], nil }
func (r *oldRowset) Close()                                { r.open = nil }

func views(rowsets []*oldRowset) []rowset.View {
	views := make([]rowset.View, len(rowsets))
	for i, r := range rowsets {
		views[i] = rowset.View{Rowset: r, Deletes: r.deletes}
	}
	return views
}

// listFiles notes the names in the tablet's directory and in those of its deltas.
func (t *tablet) listFiles() error {
	t.files = map[string]bool{}
	if t.dir == "" {
		return nil
	}
	names, err := t.root.list(t.dir)
	for _, name := range names {
		if t.files[name] = true; err == nil && (name == pendingDir || name == incrementalDir) {
			var inner []string
			inner, err = t.root.list(t.dir, name)
			for _, file := range inner {
				t.files[name+"/"+file] = true
			}
		}
	}
	return err
}

// stem returns the name of a segment's files without their suffix, and whether there are any.
func (t *tablet) stem(g group, prefix string, segment int64) (string, bool) {
	stems := g.stems(prefix, segment)
	at := slices.IndexFunc(stems, func(stem string) bool { return t.files[stem+".dat"] })
	return stems[max(at, 0)], at >= 0
}

// retire notes the files of some groups as having no use once the upgrade is committed.
func (t *tablet) retire(prefix string, groups []group) {
	for _, g := range groups {
		for segment := range min(g.Segments, int64(len(t.files))) {
			if stem, found := t.stem(g, prefix, segment); found {
				t.retired = append(t.retired, stem)
			}
		}
	}
}

// examine opens and verifies the files of some groups.
func (t *tablet) examine(ctx context.Context, prefix string, groups []group) (*oldRowset, error) {
	// Even one group may repeat a key, after a schema change that dropped a key column.
	r := &oldRowset{meta: rowset.Meta{Format: rowset.AlphaFormat, SchemaVersion: t.schema.Version, Overlapping: true}}
	for _, g := range slices.SortedStableFunc(slices.Values(groups), func(a, b group) int { return cmp.Compare(a.ID, b.ID) }) {
		before := r.meta.Rows()
		for segment := int64(0); segment < g.Segments && g.hasFiles(); segment++ {
			stem, found := t.stem(g, prefix, segment)
			if !found {
				return nil, fmt.Errorf("its file %s.dat is missing", stem)
			}
			if err := t.examineSegment(ctx, r, stem); err != nil {
				return nil, err
			}
		}
		if rows := r.meta.Rows() - before; g.hasFiles() && g.Rows != nil && rows != *g.Rows {
			return nil, fmt.Errorf("the files %s_* of group %d: %w: %d rows, and the header says %d", prefix, g.ID, column.ErrCorrupt, rows, *g.Rows)
		}
	}
	return r, nil
}

func (t *tablet) examineSegment(ctx context.Context, r *oldRowset, stem string) error {
	data, err := t.root.readFile(t.dir, stem+".idx")
	if err != nil {
		return err
	}
	deletes, err := alpha.ReadIndex(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return fmt.Errorf("%s.idx: %w", stem, err)
	}
	path := t.root.path(t.dir, stem+".dat")
	info, err := t.root.fs.Stat(path)
	if err != nil {
		return err
	}
	s, err := alpha.Open(t.root.files.File(path), info.Size(), stem+".dat")
	if err != nil {
		return err
	}
	if err := s.VerifyChecksum(); err != nil || s.Rows() == 0 {
		return err
	}
	width, err := t.examineRows(ctx, s)
	if err != nil {
		return fmt.Errorf("%s.dat: %w", stem, err)
	}
	if deletes && t.schema.Model == column.UniqueKeys {
		all := roaring.New()
		all.AddRange(0, uint64(s.Rows()))
		r.meta.Markers = append(append(r.meta.Markers, make(rowset.Deletes, len(r.open)-len(r.meta.Markers))...), all)
	}
	r.meta.Segments = append(r.meta.Segments, rowset.SegmentMeta{Rows: s.Rows(), Bytes: info.Size(), Width: width})
	r.stems, r.open = append(r.stems, stem), append(r.open, rowset.AlphaSegment{Segment: s})
	t.lastColumn = max(t.lastColumn, s.LastColumn())
	return nil
}

// examineRows decodes every value, checks that the keys ascend, and returns the mean bytes of a row.
func (t *tablet) examineRows(ctx context.Context, s *alpha.Segment) (width int, err error) {
	var ids []column.ID
	var columns []*column.Column
	keys := 0
	for i := range t.schema.Columns {
		c := &t.schema.Columns[i]
		want, _ := alpha.TypeOf(t.header.Columns[i].Type)
		switch got, present := s.Type(c.ID); {
		case !present && c.Default == nil && !c.Nullable:
			return 0, fmt.Errorf("it lacks column %s, which is NOT NULL and has no default", c.Name)
		case !present:
			continue
		case !got.Equal(want):
			return 0, fmt.Errorf("%w: its column %s is not of type %s", column.ErrCorrupt, c.Name, t.header.Columns[i].Type)
		case i < t.schema.Keys:
			keys++
		}
		ids, columns = append(ids, c.ID), append(columns, c)
	}
	cursor := cursorPool.Get().(*alpha.Cursor)
	defer cursorPool.Put(cursor)
	cursor.Bind(s, ids)
	vectors, size := make([]*column.Vector, len(ids)), 0
	var lastKey []byte
	for block := range s.Blocks() {
		cursor.Seek(block)
		for col, c := range columns {
			if vectors[col], err = cursor.Read(col, nil); cmp.Or(err, ctx.Err()) != nil {
				return 0, cmp.Or(err, context.Cause(ctx))
			}
			widen(c, vectors[col])
			size += 16*cursor.Rows() + len(vectors[col].Data)
		}
		ordered := bytes.Compare(lastKey, column.AppendRowKey(nil, vectors[:keys], 0)) <= 0
		for row := 1; row < cursor.Rows() && ordered; row++ {
			ordered = column.CompareRows(vectors[:keys], row-1, vectors, row) <= 0
		}
		if !ordered {
			return 0, fmt.Errorf("%w: its keys are out of order after row %d", column.ErrCorrupt, s.BlockStart(block))
		}
		lastKey = column.AppendRowKey(lastKey[:0], vectors[:keys], cursor.Rows()-1)
	}
	return min(size/s.Rows()+1, column.MaxValueBytes), nil
}

var cursorPool = sync.Pool{New: func() any { return new(alpha.Cursor) }}
