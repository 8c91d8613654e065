package column

import "slices"

// hasMap reports whether t is or holds a MAP.
func (t Type) hasMap() bool {
	return t.Kind == Map || slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.hasMap() })
}

// WithoutRepeatedKeys returns v with only the last entry for each key, in every map at any depth.
// That is v itself if no key repeats, and else shares what it can with v.
func (v *Vector) WithoutRepeatedKeys() *Vector {
	out := v
	for i, child := range v.Children {
		if kept := child.WithoutRepeatedKeys(); kept != child {
			out = new(*out)
			out.Children = slices.Clone(out.Children)
			out.Children[i] = kept
		}
	}
	if v.Type.Kind != Map {
		return out
	}
	keys := out.Children[0]
	var entries []uint32
	repeats := slices.ContainsFunc(v.Spans, func(s Span) bool {
		entries = appendLastEntries(entries[:0], keys, s)
		return len(entries) < s.Len()
	})
	if !repeats {
		return out
	}
	kept := NewVector(v.Type)
	kept.Nulls, entries = slices.Clone(v.Nulls), entries[:0]
	for _, s := range v.Spans {
		start := len(entries)
		entries = appendLastEntries(entries, keys, s)
		kept.Spans = append(kept.Spans, Span{uint32(start), uint32(len(entries))})
	}
	for i, child := range kept.Children {
		child.AppendRows(out.Children[i], entries)
	}
	return kept
}

// appendLastEntries appends, in order, the rows of one map whose key no later row has.
func appendLastEntries(dst []uint32, keys *Vector, entries Span) []uint32 {
	const mostPaired = 8 // Comparing every pair of so few beats sorting them.
	if entries.Len() <= mostPaired {
		for row := entries.Start; row < entries.End; row++ {
			later := row + 1
			for later < entries.End && !sameKey(keys, row, later) {
				later++
			}
			if later == entries.End {
				dst = append(dst, row)
			}
		}
		return dst
	}
	start := len(dst)
	for row := entries.End; row > entries.Start; row-- {
		dst = append(dst, row-1)
	}
	slices.SortStableFunc(dst[start:], func(a, b uint32) int { return Compare(keys, int(a), keys, int(b)) })
	last := slices.CompactFunc(dst[start:], func(a, b uint32) bool { return sameKey(keys, a, b) })
	slices.Sort(last)
	return dst[:start+len(last)]
}

func sameKey(keys *Vector, a, b uint32) bool {
	if len(keys.Spans) > 0 && keys.Spans[a].Len() != keys.Spans[b].Len() {
		return false
	}
	return Compare(keys, int(a), keys, int(b)) == 0
}
