package rowset

import (
	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// LegacyMin is MIN as Doris 0.10 folds it: NULL if either side is. No table has
// it; it lets an upgrade settle old rows as they were last seen.
const LegacyMin column.Aggregation = 255

// groups is rows in key order, cut where the key changes. Within a group the oldest row comes first.
type groups struct {
	order  []uint32
	starts []uint32 // Into order, ending with its length.
}

func (g groups) len() int            { return len(g.starts) - 1 }
func (g groups) rows(i int) []uint32 { return g.order[g.starts[i]:g.starts[i+1]] }

// groupStarts resizes dst to the starts of the groups of equal keys that order lists.
func groupStarts(dst []uint32, keys []*column.Vector, order []uint32) []uint32 {
	// Each entry first says whether its row differs from the one before, a column at a time.
	dst = column.Sized(dst, len(order)+1)
	clear(dst)
	dst[0], dst[len(order)] = 1, 1
	for _, v := range keys {
		if v.Type.Layout() == column.IntLayout && len(v.Nulls) == 0 {
			for i := 1; i < len(order); i++ {
				if v.Ints[order[i-1]] != v.Ints[order[i]] {
					dst[i] = 1
				}
			}
			continue
		}
		for i := 1; i < len(order); i++ {
			if dst[i] == 0 && column.Compare(v, int(order[i-1]), v, int(order[i])) != 0 {
				dst[i] = 1
			}
		}
	}
	n := uint32(0)
	for i, differs := range dst {
		dst[n] = uint32(i)
		n += differs
	}
	return dst[:n]
}

// winners resizes dst to the row of each group that a unique table keeps: the
// last of those with the greatest sequence value, or the last if sequence is nil.
func winners(dst []uint32, sequence *column.Vector, g groups) []uint32 {
	dst = column.Sized(dst, g.len())
	for i := range dst {
		rows := g.rows(i)
		best := rows[0]
		for _, row := range rows[1:] {
			if sequence == nil || column.Compare(sequence, int(row), sequence, int(best)) >= 0 {
				best = row
			}
		}
		dst[i] = best
	}
	return dst
}

// folds lists rows, each with the older row of the same key that it goes into. Those of one key are listed oldest first.
type folds struct{ from, into []uint32 }

// set makes f fold each group into its first row, and resizes firsts to those rows.
func (f *folds) set(g groups, firsts []uint32) []uint32 {
	firsts, f.from, f.into = column.Sized(firsts, g.len()), f.from[:0], f.into[:0]
	for i := range firsts {
		rows := g.rows(i)
		firsts[i] = rows[0]
		for _, row := range rows[1:] {
			f.from, f.into = append(f.from, row), append(f.into, rows[0])
		}
	}
	return firsts
}

// apply folds the rows of a column in place. A sum must be in its partialType.
func (f *folds) apply(v *column.Vector, how column.Aggregation) {
	plain := v.Type.Layout() == column.IntLayout && len(v.Nulls) == 0
	switch ints := v.Ints; {
	case how == column.Sum:
		f.sum(v)
	case how == column.Min && plain:
		for i, to := range f.into {
			simd.Prefetch(&ints[ahead(f.into, i)])
			ints[to] = min(ints[to], ints[f.from[i]])
		}
	case how == column.Max && plain:
		for i, to := range f.into {
			simd.Prefetch(&ints[ahead(f.into, i)])
			ints[to] = max(ints[to], ints[f.from[i]])
		}
	default:
		for i, to := range f.into {
			if replaces(how, v, int(f.from[i]), int(to)) {
				overwrite(v, to, f.from[i])
			}
		}
	}
}

// replaces reports whether a newer row's value takes the place of an older one's.
func replaces(how column.Aggregation, v *column.Vector, newer, older int) bool {
	switch how {
	case column.Min:
		return !v.IsNull(newer) && (v.IsNull(older) || column.Compare(v, newer, v, older) < 0)
	case LegacyMin:
		return column.Compare(v, newer, v, older) < 0
	case column.Max:
		return column.Compare(v, newer, v, older) > 0
	case column.ReplaceIfNotNull:
		return !v.IsNull(newer)
	default:
		return true
	}
}

// overwrite gives one row of v the value of another, whose text and elements it then shares.
func overwrite(v *column.Vector, to, from uint32) {
	if len(v.Nulls) > 0 {
		v.Nulls[to] = v.Nulls[from]
	}
	switch layout := v.Type.Layout(); {
	case layout == column.IntLayout:
		v.Ints[to] = v.Ints[from]
	case layout == column.WideLayout:
		v.Wides[to] = v.Wides[from]
	case layout == column.FloatLayout:
		v.Floats[to] = v.Floats[from]
	case layout == column.StructLayout:
		for _, field := range v.Children {
			overwrite(field, to, from)
		}
	case v.Dict != nil:
		v.Codes[to] = v.Codes[from]
	default:
		v.Spans[to] = v.Spans[from]
	}
}

// ahead returns the place that a loop, now at places[i], should start to fetch from memory.
func ahead(places []uint32, i int) uint32 {
	const distance = 48
	return places[min(i+distance, len(places)-1)]
}
