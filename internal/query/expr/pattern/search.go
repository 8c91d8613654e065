// Package pattern matches text against LIKE patterns and regular expressions, a vector at a time.
//
// Every shortcut gives the answer of the plain method: a match never spans two
// rows, and a regular expression takes time linear in the text.
package pattern

import (
	"bytes"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// searcher finds the rows that contain a literal, which every match must.
type searcher struct {
	literal []byte
	found   column.Mask
}

// narrow removes from mask the rows of v, which is not coded, that lack the literal.
func (s *searcher) narrow(v *column.Vector, mask column.Mask) {
	if len(s.literal) == 0 {
		return
	}
	// One pass over the whole buffer is as fast as a search in each of about a tenth of the rows.
	const bytesWorthOneSearch = 400
	lo, hi, ascending := extent(v.Spans)
	if !ascending || hi-lo > mask.Count()*bytesWorthOneSearch {
		mask.Keep(func(i int) bool { return bytes.Contains(v.Bytes(i), s.literal) })
		return
	}
	s.found = column.Sized(s.found, len(mask))
	clear(s.found)
	spans, row := v.Spans, 0
	for {
		i := simd.Index(v.Data[lo:hi], s.literal)
		if i < 0 {
			break
		}
		start, end := uint32(lo+i), uint32(lo+i+len(s.literal))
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
	if len(spans) == 0 {
		return 0, 0, true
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
