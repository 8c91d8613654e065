package expr

import (
	"fmt"
	"slices"

	"github.com/doric-db/doric/column"
)

func arrayFunctions() []function {
	return []function{
		{"array", "[x, ...]", "`[x, ...]`.", func(s *site) *Expr {
			return s.nested(column.ArrayOf(s.unify(s.every(0, 1)...)), interleave)
		}},
		{"array_range sequence", "start[, end[, step]]", "The integers from `start` up to but without `end`; with one argument, from 0 up to it.", bindRange},
		{"element_at", "x, key", "`x[key]`: an array's item from 1, or from the end if negative; a map's value; a struct's field; a JSON member or item. NULL if there is none.", bindElement},
		{"size array_size cardinality map_size array_length", "x", "The number of items or entries.", func(s *site) *Expr {
			if s.args[0].Type.Kind != column.Map {
				s.array(0)
			}
			return s.build(bigint, implementation{run: func(f *frame) {
				f.ints(func(i int) int64 { return int64(f.args[0].Spans[i].Len()) })
			}})
		}},
		{"array_position", "array, x", "Where `x`, which may be NULL, first is, or 0.", bindPosition},
		{"array_contains", "array, x", "Whether `x`, which may be NULL, is an item.", func(s *site) *Expr {
			return s.call(">", s.call("array_position", s.args...), Int(0))
		}},
		{"array_join", "array, separator[, null]", "The items as text. A NULL is left out, or written as `null`.", bindJoin},
		{"array_min", "array", "The least item that is not NULL.", bindExtremeItem(-1)},
		{"array_max", "array", "The greatest item.", bindExtremeItem(1)},
		{"array_sum", "array", "The sum of the items that are not NULL; NULL if there is none.", bindItemSum},
		{"array_avg", "array", "Their mean, as a DOUBLE.", func(s *site) *Expr {
			present := s.call("size", s.call("array_remove_null", s.args...))
			return s.call("/", s.call("array_sum", s.cast(s.args[0], column.ArrayOf(double))), present)
		}},
		{"array_slice", "array, start[, length]", "Items from `start`, which counts from 1, or from the end if negative.", bindSlice},
		{"array_sort", "array", "The items in ascending order, NULL first.", rearrange(sortItems(1))},
		{"array_reverse_sort", "array", "The items in descending order.", rearrange(sortItems(-1))},
		{"array_distinct", "array", "The first of each set of equal items.", rearrange(distinctItems)},
		{"array_compact", "array", "The items without consecutive repeats.", rearrange(func(f *frame, _ int, items []uint32) []uint32 {
			return slices.CompactFunc(items, func(a, b uint32) bool { return compareItems(f.args[0], a, b) == 0 })
		})},
		{"array_remove_null", "array", "The items that are not NULL.", rearrange(func(f *frame, _ int, items []uint32) []uint32 {
			return slices.DeleteFunc(items, func(item uint32) bool { return f.args[0].Children[0].IsNull(int(item)) })
		})},
		{"array_remove", "array, x", "The items other than `x`.", func(s *site) *Expr {
			s.itemAndValue()
			return rearrange(func(f *frame, i int, items []uint32) []uint32 {
				return slices.DeleteFunc(items, func(item uint32) bool { return column.Compare(f.args[0].Children[0], int(item), f.args[1], i) == 0 })
			})(s)
		}},
		{"array_concat", "array, ...", "The items of each array in turn.", func(s *site) *Expr {
			return s.build(s.arrays(), implementation{cost: costOfCall, run: func(f *frame) {
				f.lists(func(items *column.Vector, i int) {
					for _, arg := range f.args {
						items.AppendRange(arg.Children[0], int(arg.Spans[i].Start), int(arg.Spans[i].End))
					}
				})
			}})
		}},
		{"array_pushback array_append", "array, x", "The array with `x` at its end.", func(s *site) *Expr {
			return s.call("array_concat", s.args[0], s.call("array", s.args[1]))
		}},
		{"array_pushfront", "array, x", "The array with `x` at its start.", func(s *site) *Expr {
			return s.call("array_concat", s.call("array", s.args[1]), s.args[0])
		}},
		{"array_union", "a, b, ...", "The distinct items of all.", func(s *site) *Expr { return s.call("array_distinct", s.call("array_concat", s.args...)) }},
		{"array_intersect", "a, b", "The distinct items of `a` that are in `b`.", bindItemsIn(true)},
		{"array_except", "a, b", "The distinct items of `a` that are not in `b`.", bindItemsIn(false)},
		{"arrays_overlap", "a, b", "Whether an item is in both.", func(s *site) *Expr {
			return s.call(">", s.call("size", s.call("array_intersect", s.args...)), Int(0))
		}},
	}
}

// maxBatchItems bounds the array items that one call makes for one batch.
const maxBatchItems = 1 << 25

func (f *frame) itemsFit(i int, items int64) bool {
	if items > maxBatchItems || len(f.out.Children[0].Data) > maxBatchBytes {
		f.fail(i, fmt.Errorf("the results for %d rows have more than the limit of %d items or %d bytes", f.rows, maxBatchItems, maxBatchBytes))
	}
	return f.err == nil
}

// lists fills a result of arrays, each of the items that row appends.
func (f *frame) lists(row func(items *column.Vector, i int)) {
	f.appends(func(out *column.Vector, i int) {
		start := out.Children[0].Len()
		row(out.Children[0], i)
		out.EndList(start)
		f.itemsFit(i, int64(out.Children[0].Len()))
	})
}

// array makes sure that argument i is an array, and returns the type of its items.
func (s *site) array(i int) column.Type {
	switch arg := s.args[i]; arg.Type.Kind {
	case column.Array:
		return arg.Type.Fields[0].Type
	case column.Null:
	default:
		s.fail("%s is %s, not an array", arg, arg.Type)
	}
	s.args[i] = Null(column.ArrayOf(column.Type{}))
	return column.Type{}
}

// arrays casts all arguments to one type of array, and returns it.
func (s *site) arrays() column.Type {
	for i := range s.args {
		s.array(i)
	}
	return s.unify(s.every(0, 1)...)
}

// itemAndValue casts an array's items and the second argument to the type in which they compare.
func (s *site) itemAndValue() {
	item := s.array(0)
	if heldAlike(s.args[1].Type, item) || item.Kind.IsText() && s.args[1].Type.Kind.IsText() {
		return
	}
	t, err := ComparisonType(item, s.args[1].Type)
	s.keep(nil, err)
	s.coerce(column.ArrayOf(t), t)
}

func bindRange(s *site) *Expr {
	if len(s.args) == 1 {
		s.args = []*Expr{Int(0), s.args[0]}
	}
	s.defaults(2, Int(1))
	return fixed(column.ArrayOf(bigint), func(f *frame) {
		f.lists(func(items *column.Vector, i int) {
			start, end, step := f.args[0].Ints[i], f.args[1].Ints[i], f.args[2].Ints[i]
			if step <= 0 {
				f.setNull(i)
			} else if n := int64(min(uint64(end-start-1)/uint64(step), maxBatchItems)) + 1; start < end && f.itemsFit(i, int64(items.Len())+n) {
				for k := range n {
					items.AppendInt(start + k*step)
				}
			}
		})
	}, bigint)(s)
}

func bindPosition(s *site) *Expr {
	s.itemAndValue()
	finder := bindFinder(s)
	return s.build(bigint, implementation{seesNulls: true, cost: costOfCall, run: func(f *frame) {
		list, find := f.args[0], finder(f)
		f.addNulls(list)
		f.ints(func(i int) int64 { return int64(max(0, find(i)+1-int(list.Spans[i].Start))) })
	}})
}

func bindJoin(s *site) *Expr {
	if !s.array(0).Kind.IsText() {
		s.args[0] = s.cast(s.args[0], column.ArrayOf(text))
	}
	return fixed(text, func(f *frame) {
		list := f.args[0]
		f.texts(func(dst []byte, i int) []byte {
			start, items := len(dst), list.Children[0]
			var separator []byte
			for item := int(list.Spans[i].Start); item < int(list.Spans[i].End) && len(dst)-start <= column.MaxValueBytes; item++ {
				switch {
				case !items.IsNull(item):
					dst = append(append(dst, separator...), items.Bytes(item)...)
				case len(f.args) > 2:
					dst = append(append(dst, separator...), f.args[2].Bytes(i)...)
				default:
					continue
				}
				separator = f.args[1].Bytes(i)
			}
			return dst
		})
	}, s.args[0].Type, text)(s)
}

// pick fills the result with one row of from for each row, or with NULL where choose returns -1.
func (f *frame) pick(from *column.Vector, choose func(i int) int) {
	f.picks = column.Sized(f.picks, f.rows)
	for i := range f.picks {
		row := -1
		if !f.isNull(i) {
			row = choose(i)
		}
		if f.picks[i] = uint32(max(row, 0)); row < 0 {
			f.setNull(i)
		}
	}
	if from.Len() > 0 && !from.Type.Kind.IsNested() {
		f.out.Gather(from, f.picks)
		return
	}
	// A nested value may be large, so none is copied to stand in for a NULL.
	f.out.Reset()
	start := 0
	for i, null := range f.nulls {
		if null {
			f.out.AppendRows(from, f.picks[start:i])
			f.out.AppendNull()
			start = i + 1
		}
	}
	f.out.AppendRows(from, f.picks[start:])
}

func bindExtremeItem(sign int) binder {
	return func(s *site) *Expr {
		return s.build(s.array(0), implementation{cost: costOfCall, run: func(f *frame) {
			items := f.args[0].Children[0]
			f.pick(items, func(i int) int {
				best, span := -1, f.args[0].Spans[i]
				for item := int(span.Start); item < int(span.End); item++ {
					if !items.IsNull(item) && (best < 0 || column.Compare(items, item, items, best)*sign > 0) {
						best = item
					}
				}
				return best
			})
		}})
	}
}

func bindItemSum(s *site) *Expr {
	t := s.array(0)
	switch {
	case t.Kind == column.Decimal:
		t = column.DecimalOf(column.MaxPrecision, int(t.Scale))
	case isWhole(t.Kind):
		t = column.Of(max(t.Kind, column.BigInt))
	default:
		t = double
		s.coerce(column.ArrayOf(t))
	}
	return s.build(t, implementation{cost: costOfCall, run: func(f *frame) {
		list, items := f.args[0], f.args[0].Children[0]
		for i, span := range list.Spans {
			if span.Len() == 0 || len(items.Nulls) > 0 && !slices.Contains(items.Nulls[span.Start:span.End], false) {
				f.setNull(i)
			}
		}
		if t.Kind == column.Double {
			f.out.Resize(f.rows)
			eachRow(f, f.out.Floats, func(i int) (sum float64) {
				for _, x := range items.Floats[list.Spans[i].Start:list.Spans[i].End] {
					sum += x
				}
				return sum
			})
			return
		}
		low, high := t.ExactRange()
		f.exacts(func(i int) (sum column.Int128) {
			fits := true
			for item := list.Spans[i].Start; item < list.Spans[i].End && fits; item++ {
				sum, fits = sum.Add(items.Exact(int(item)))
			}
			if !fits || sum.Compare(low) < 0 || sum.Compare(high) > 0 {
				f.overflow(i)
			}
			return sum
		})
	}})
}

// rearrange binds a function whose result is some of an array's items. choose
// gets the rows of those of array i, and returns the ones to keep, in place.
func rearrange(choose func(f *frame, i int, items []uint32) []uint32) binder {
	return func(s *site) *Expr {
		s.array(0)
		return s.build(s.args[0].Type, implementation{cost: 4 * costOfCall, run: func(f *frame) {
			list := f.args[0]
			f.lists(func(items *column.Vector, i int) {
				f.picks = appendItems(f.picks[:0], list.Spans[i])
				items.AppendRows(list.Children[0], choose(f, i, f.picks))
			})
		}})
	}
}

func appendItems(dst []uint32, span column.Span) []uint32 {
	for item := span.Start; item < span.End; item++ {
		dst = append(dst, item)
	}
	return dst
}

func compareItems(list *column.Vector, a, b uint32) int {
	return column.Compare(list.Children[0], int(a), list.Children[0], int(b))
}

func sortItems(sign int) func(*frame, int, []uint32) []uint32 {
	return func(f *frame, _ int, items []uint32) []uint32 {
		slices.SortStableFunc(items, func(a, b uint32) int { return compareItems(f.args[0], a, b) * sign })
		return items
	}
}

func distinctItems(f *frame, i int, items []uint32) []uint32 {
	items = slices.CompactFunc(sortItems(1)(f, i, items), func(a, b uint32) bool { return compareItems(f.args[0], a, b) == 0 })
	slices.Sort(items)
	return items
}

func bindSlice(s *site) *Expr {
	s.array(0)
	s.defaults(2, Int(maxBatchItems))
	s.coerce(s.args[0].Type, bigint)
	return rearrange(func(f *frame, i int, items []uint32) []uint32 {
		n, start, length := int64(len(items)), f.args[1].Ints[i], f.args[2].Ints[i]
		if start < 0 {
			start += n + 1
		}
		if start < 1 || start > n {
			return nil
		}
		return items[start-1:][:max(0, min(length, n-start+1))]
	})(s)
}

func bindItemsIn(wanted bool) binder {
	return func(s *site) *Expr {
		s.arrays()
		return rearrange(func(f *frame, i int, items []uint32) []uint32 {
			own, other := f.args[0], f.args[1]
			f.picks = appendItems(f.picks, other.Spans[i])
			sorted := f.picks[len(items):]
			slices.SortFunc(sorted, func(a, b uint32) int { return compareItems(other, a, b) })
			return slices.DeleteFunc(distinctItems(f, i, items), func(item uint32) bool {
				_, found := slices.BinarySearchFunc(sorted, item, func(a, b uint32) int {
					return column.Compare(other.Children[0], int(a), own.Children[0], int(b))
				})
				return found != wanted
			})
		})(s)
	}
}
