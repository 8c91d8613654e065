package rowset

import "github.com/doric-db/doric/column"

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
	if sequence == nil {
		return choose(dst, g, func(_, _ int) bool { return true })
	}
	return choose(dst, g, func(newer, older int) bool { return column.Compare(sequence, newer, sequence, older) >= 0 })
}

func choose(dst []uint32, g groups, beats func(newer, older int) bool) []uint32 {
	dst = column.Sized(dst, g.len())
	for i := range dst {
		rows := g.rows(i)
		best := rows[0]
		for _, row := range rows[1:] {
			if beats(int(row), int(best)) {
				best = row
			}
		}
		dst[i] = best
	}
	return dst
}

// folder folds the groups of one column after another.
type folder struct{ chosen []uint32 }

// fold sets dst to one value for each group of src, whose text it shares.
func (f *folder) fold(dst, src *column.Vector, how column.Aggregation, g groups) {
	extreme := func(sign int) func(newer, older int) bool {
		return func(newer, older int) bool {
			return !src.IsNull(newer) && (src.IsNull(older) || sign*column.Compare(src, newer, src, older) > 0)
		}
	}
	switch how {
	case column.Sum:
		sumGroups(dst, src, g)
		return
	case column.Min:
		f.chosen = choose(f.chosen, g, extreme(-1))
	case LegacyMin:
		f.chosen = choose(f.chosen, g, func(newer, older int) bool { return column.Compare(src, newer, src, older) < 0 })
	case column.Max:
		f.chosen = choose(f.chosen, g, extreme(1))
	case column.ReplaceIfNotNull:
		f.chosen = choose(f.chosen, g, func(newer, _ int) bool { return !src.IsNull(newer) })
	default:
		f.chosen = winners(f.chosen, nil, g)
	}
	dst.Gather(src, f.chosen)
}
