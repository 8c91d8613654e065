package column

import (
	"math"
	"slices"
)

// Predicate is a condition on one column that indexes and encoded pages can test.
// Its values are in the column's own type. It is never changed once in use.
//
// A value matches if it lies within the bounds and, when In is not nil, is one
// of In; Negate reverses that. The zero Predicate is thus IS NOT NULL, and
// {Negate: true, Nulls: true} is IS NULL. Only those two apply to nested types.
type Predicate struct {
	Low, High Bound
	In        []Value // Ascending and distinct.
	Negate    bool
	Nulls     bool // Whether NULL matches. Negate does not affect it.

	set *valueSet
}

// Bound is one end of a range. The zero Bound is no limit.
type Bound struct {
	Value Value
	Set   bool
	Open  bool // Value itself is outside the range.
}

// ColumnPredicate is a Predicate on the column at a position of a scan's column list.
type ColumnPredicate struct {
	Column int
	Predicate
}

// OneOf returns the predicate that matches exactly the given values, none NULL.
func OneOf(values ...Value) Predicate {
	in := append([]Value{}, values...)
	slices.SortFunc(in, Value.Compare)
	in = slices.CompactFunc(in, func(x, y Value) bool { return x.Compare(y) == 0 })
	if len(in) == 0 {
		return Predicate{Negate: true}
	}
	p := Predicate{Low: Bound{Value: in[0], Set: true}, High: Bound{Value: in[len(in)-1], Set: true}}
	if len(in) > 1 {
		p.In = in
	}
	if len(in) >= minHashed {
		p.set = &valueSet{values: in}
	}
	return p
}

// Points returns the only values other than NULL that can match, if the
// predicate lists them: what a bloom filter or a choice of bucket needs.
func (p *Predicate) Points() ([]Value, bool) {
	switch {
	case p.Negate:
		return nil, !p.Low.Set && !p.High.Set && p.In == nil
	case p.In != nil:
		return p.In, true
	case p.Low.Set && p.High.Set && p.Low.Value.Compare(p.High.Value) == 0:
		return []Value{p.Low.Value}, true
	default:
		return nil, false
	}
}

// IntRange returns the bounds of an IntLayout predicate, both inclusive.
// low > high means that no value lies between them.
func (p *Predicate) IntRange() (low, high int64) {
	low, high = math.MinInt64, math.MaxInt64
	if p.Low.Set {
		low = p.Low.Value.Int
	}
	if p.High.Set {
		high = p.High.Value.Int
	}
	if p.Low.Open && low == math.MaxInt64 || p.High.Open && high == math.MinInt64 {
		return 1, 0
	}
	if p.Low.Open {
		low++
	}
	if p.High.Open {
		high--
	}
	return low, high
}

func (p *Predicate) aboveLow(x Value) bool {
	if !p.Low.Set {
		return true
	}
	c := x.Compare(p.Low.Value)
	return c > 0 || c == 0 && !p.Low.Open
}

func (p *Predicate) belowHigh(x Value) bool {
	if !p.High.Set {
		return true
	}
	c := x.Compare(p.High.Value)
	return c < 0 || c == 0 && !p.High.Open
}

// Matches tests one value.
func (p *Predicate) Matches(x Value) bool {
	if x.Null {
		return p.Nulls
	}
	inside := p.aboveLow(x) && p.belowHigh(x)
	if inside && p.In != nil {
		_, inside = slices.BinarySearchFunc(p.In, x, Value.Compare)
	}
	return inside != p.Negate
}

// Stats describes some rows of a column. The zero Stats says nothing.
type Stats struct {
	// Rows and Nulls are exact when Counted.
	Counted     bool
	Rows, Nulls int
	// When Bounded, every value but NULL lies between Min and Max in the order
	// of Value.Compare, NaN included. When Tight, both are values of some row.
	Bounded, Tight bool
	Min, Max       Value
	// When Summed, Sum is the total of an IntLayout column.
	Summed bool
	Sum    Int128
}

// Verdict says how many of some rows match a predicate.
type Verdict uint8

// The verdicts. Maybe is always right.
const (
	Maybe Verdict = iota
	Never
	Always
)

// Judge says what s proves about the rows that it describes.
func (p *Predicate) Judge(s *Stats) Verdict {
	onNulls := Never
	if p.Nulls {
		onNulls = Always
	}
	if s.Counted && s.Nulls == s.Rows {
		return onNulls
	}
	onValues := p.judgeValues(s)
	if p.Negate && onValues != Maybe {
		onValues = Never + Always - onValues
	}
	if s.Counted && s.Nulls == 0 || onValues == onNulls {
		return onValues
	}
	return Maybe
}

// judgeValues leaves NULLs and Negate to its caller.
func (p *Predicate) judgeValues(s *Stats) Verdict {
	if !p.Low.Set && !p.High.Set && p.In == nil {
		return Always
	}
	if !s.Bounded {
		return Maybe
	}
	if !p.aboveLow(s.Max) || !p.belowHigh(s.Min) {
		return Never
	}
	if p.In != nil {
		i, _ := slices.BinarySearchFunc(p.In, s.Min, Value.Compare)
		if i == len(p.In) || p.In[i].Compare(s.Max) > 0 {
			return Never
		}
		if s.Min.Compare(s.Max) != 0 {
			return Maybe
		}
	}
	if p.aboveLow(s.Min) && p.belowHigh(s.Max) {
		return Always
	}
	return Maybe
}
