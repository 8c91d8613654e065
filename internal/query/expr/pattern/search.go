// Package pattern matches text against LIKE patterns and regular expressions, a vector at a time.
//
// Every shortcut gives the answer of the plain method: a match never spans two
// rows, and a regular expression takes time linear in the text.
package pattern

import (
	"bytes"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// searcher finds the rows that contain some literals, as every match must.
type searcher struct {
	literals [][]byte
	found    column.Mask
}

// newSearcher keeps the literals that are likely to be the rarest.
func newSearcher(literals [][]byte) searcher {
	const most, shortestSecond = 2, 3
	slices.SortStableFunc(literals, func(a, b []byte) int { return len(b) - len(a) })
	n := 0
	for n < min(len(literals), most) && len(literals[n]) > n*(shortestSecond-1) {
		n++
	}
	return searcher{literals: literals[:n]}
}

// narrow removes from mask the rows of v, which is not coded, that lack a literal.
func (s *searcher) narrow(v *column.Vector, mask column.Mask) {
	if len(s.literals) == 0 {
		return
	}
	// Passing over so many bytes of the buffer takes as long as starting a search in one row.
	const bytesWorthOneSearch = 400
	lo, hi, ascending := extent(v.Spans)
	for i, literal := range s.literals {
		if ascending && hi-lo <= mask.Count()*bytesWorthOneSearch {
			s.searchBuffer(v, lo, hi, literal, mask)
		} else if i == 0 {
			mask.Keep(func(i int) bool { return bytes.Contains(v.Bytes(i), literal) })
		}
	}
}

func (s *searcher) searchBuffer(v *column.Vector, lo, hi int, literal []byte, mask column.Mask) {
	s.found = column.Sized(s.found, len(mask))
	clear(s.found)
	spans, row := v.Spans, 0
	for {
		i := simd.Index(v.Data[lo:hi], literal)
		if i < 0 {
			break
		}
		start, end := uint32(lo+i), uint32(lo+i+len(literal))
		for spans[row].End < end || spans[row].Len() == 0 {
			row++
		}
		if lo = int(spans[row].Start); spans[row].Start <= start {
			s.found.Add(row)
			lo = int(spans[row].End)
		}
	}
	mask.And(s.found)
}

// extent returns the bytes within which the spans lie, if those that are not empty ascend without overlapping.
func extent(spans []column.Span) (lo, hi int, ascending bool) {
	for len(spans) > 0 && spans[0].Len() == 0 {
		spans = spans[1:]
	}
	for len(spans) > 0 && spans[len(spans)-1].Len() == 0 {
		spans = spans[:len(spans)-1]
	}
	if len(spans) == 0 {
		return 0, 0, true
	}
	if simd.Ascending(spans) {
		return int(spans[0].Start), int(spans[len(spans)-1].End), true
	}
	var end uint32
	for _, span := range spans {
		if span.Start < end && span.Start != span.End {
			return 0, 0, false
		}
		if span.Start != span.End {
			end = span.End
		}
	}
	return int(spans[0].Start), int(end), true
}
