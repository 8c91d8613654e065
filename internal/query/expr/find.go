package expr

import (
	"math"
	"math/bits"
	"slices"

	"github.com/doric-db/doric/column"
)

// itemFinder returns, for list i of the first argument, the row of its first child that equals the second argument, or -1.
type itemFinder func(f *frame) func(i int) int

// bindFinder returns the finder for a call's second argument. A constant is sought among all of a batch's items at once.
func bindFinder(s *site) itemFinder {
	wanted := s.args[1]
	if wanted.Form != ConstantForm || wanted.IsNull() || wanted.Type.Kind.IsNested() {
		return func(f *frame) func(int) int { return func(i int) int { return find(f.args[0], f.args[1], i) } }
	}
	isWanted := column.OneOf(wanted.Value.Value(0))
	return func(f *frame) func(int) int {
		list, used := f.args[0], column.Span{Start: math.MaxUint32}
		for _, span := range list.Spans {
			used = column.Span{Start: min(used.Start, span.Start), End: max(used.End, span.End)}
		}
		used.Start = min(used.Start, used.End)
		f.found = f.found.Fill(used.Len())
		isWanted.Apply(list.Children[0].Slice(int(used.Start), int(used.End)), f.found)
		return func(i int) int {
			for at, end := list.Spans[i].Start-used.Start, list.Spans[i].End-used.Start; at < end; at = (at | 63) + 1 {
				if word := f.found[at/64] >> (at % 64); word != 0 {
					if at += uint32(bits.TrailingZeros64(word)); at < end {
						return int(used.Start + at)
					}
					break
				}
			}
			return -1
		}
	}
}

// find returns the row of a list's first child, among those of list i, that equals value i, or -1.
func find(list, value *column.Vector, i int) int {
	items, span := list.Children[0], list.Spans[i]
	if len(items.Ints) > 0 && len(items.Nulls) == 0 && !value.IsNull(i) {
		if at := slices.Index(items.Ints[span.Start:span.End], value.Ints[i]); at >= 0 {
			return int(span.Start) + at
		}
		return -1
	}
	for item := int(span.Start); item < int(span.End); item++ {
		if column.Compare(items, item, value, i) == 0 {
			return item
		}
	}
	return -1
}
