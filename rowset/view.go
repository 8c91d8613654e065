package rowset

import (
	"github.com/RoaringBitmap/roaring/v2"

	"github.com/doric-db/doric/column"
)

// View is a rowset as of some version of its tablet.
type View struct {
	Rowset  Rowset
	Deletes Deletes
}

// LiveRows returns the number of rows that are neither deleted nor delete markers, before any folding.
func (v View) LiveRows() int64 {
	meta := v.Rowset.Meta()
	return meta.Rows() - v.Deletes.Union(meta.Markers).Count()
}

// Part is one segment of a list of views.
type Part struct {
	View, Segment int
	Rowset        Rowset
	Skip          *roaring.Bitmap // The rows to leave out, or nil.
}

// Meta returns what is known of the segment.
func (p Part) Meta() SegmentMeta { return p.Rowset.Meta().Segments[p.Segment] }

// Rows returns the number of rows that are not skipped.
func (p Part) Rows() int { return p.Meta().Rows - cardinality(p.Skip) }

// Parts lists, in order, the segments that have a row left once deleted rows are
// skipped, and delete markers too unless keepMarkers is set.
func Parts(views []View, keepMarkers bool) []Part {
	parts := make([]Part, 0, len(views))
	for i, v := range views {
		meta, skip := v.Rowset.Meta(), v.Deletes
		if !keepMarkers {
			skip = skip.Union(meta.Markers)
		}
		for n := range meta.Segments {
			if p := (Part{i, n, v.Rowset, skip.Of(n)}); p.Rows() > 0 {
				parts = append(parts, p)
			}
		}
	}
	return parts
}

// liveness turns the skipped rows of a segment into a mask for each of its blocks.
type liveness struct {
	of      *roaring.Bitmap
	skipped []uint64 // A bit for each row of the segment, and a word to spare.
	mask    column.Mask
}

// live returns which of the n rows from start on are not skipped, or nil if all are.
func (l *liveness) live(p Part, start, n int) column.Mask {
	if p.Skip == nil {
		return nil
	}
	if words := p.Meta().Rows/64 + 2; l.of != p.Skip || len(l.skipped) < words {
		l.of, l.skipped = p.Skip, column.Sized(l.skipped, max(words, int(p.Skip.DenseSize())))
		clear(l.skipped)
		p.Skip.WriteDenseTo(l.skipped)
	}
	l.mask = l.mask.Fill(n)
	skipped, shift := l.skipped[start/64:], uint(start%64)
	var removed uint64
	for i, word := range l.mask {
		dead := word & (skipped[i]>>shift | skipped[i+1]<<(64-shift))
		l.mask[i], removed = word^dead, removed|dead
	}
	if removed == 0 {
		return nil
	}
	return l.mask
}
