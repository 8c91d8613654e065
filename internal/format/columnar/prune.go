package columnar

import (
	"math"
	"sync/atomic"

	"github.com/doric-db/doric/column"
)

// Hint is a condition that lets a scan skip rows.
type Hint struct {
	Field     FieldIndex
	Predicate *column.Predicate
	// Lift is nil if the predicate's values compare with the field's as they are.
	// Otherwise it converts a bound, keeping order, or reports that it cannot.
	Lift func(column.Value) (column.Value, bool)
}

// Excludes reports whether no row that s describes can match.
func (h Hint) Excludes(s Summary) bool {
	if s.HidesNaN && h.Predicate.Matches(column.Value{Float: math.NaN()}) {
		return false
	}
	if h.Lift != nil && s.Stats.Bounded {
		low, lowFits := h.Lift(s.Stats.Min)
		high, highFits := h.Lift(s.Stats.Max)
		if !lowFits || !highFits {
			return false
		}
		s.Stats.Min, s.Stats.Max, s.Stats.Tight = low, high, false
	}
	return h.Predicate.Judge(&s.Stats) == column.Never
}

// Counters says what the cursors that share it have skipped.
type Counters struct {
	Groups         atomic.Int64 // Considered.
	GroupsSkipped  atomic.Int64 // By statistics or by a bloom filter.
	GroupsFiltered atomic.Int64 // By a bloom filter.
	PagesSkipped   atomic.Int64 // Pages or row index entries of the columns that have a hint.
	RowsSkipped    atomic.Int64
}

// prune returns the rows of a group that may match every hint, trying the cheapest evidence first.
func prune(file File, group int, hints []Hint, counters *Counters) ([]Range, error) {
	for _, h := range hints {
		if h.Excludes(file.Summary(group, h.Field)) {
			return nil, nil
		}
	}
	for _, h := range hints {
		points, listed := h.Predicate.Points()
		if !listed || h.Predicate.Nulls || h.Lift != nil {
			continue
		}
		if held, err := file.MayHold(group, h.Field, points); err != nil {
			return nil, err
		} else if !held {
			counters.GroupsFiltered.Add(1)
			return nil, nil
		}
	}
	kept := []Range{{0, file.Groups()[group]}}
	for _, h := range hints {
		pages, err := file.Pages(group, h.Field)
		if err != nil {
			return nil, err
		}
		var dropped []Range
		for _, page := range pages {
			if h.Excludes(page) {
				dropped = append(dropped, page.Rows)
			}
		}
		counters.PagesSkipped.Add(int64(len(dropped)))
		kept = subtract(kept, dropped)
	}
	return kept, nil
}

// subtract returns the rows of kept that are not in dropped. Both ascend.
func subtract(kept, dropped []Range) []Range {
	var rest []Range
	for _, r := range kept {
		for len(dropped) > 0 && dropped[0].Start < r.End {
			d := dropped[0]
			if d.Start > r.Start {
				rest = append(rest, Range{r.Start, d.Start})
			}
			if r.Start = max(r.Start, d.End); d.End > r.End {
				break
			}
			dropped = dropped[1:]
		}
		if r.Start < r.End {
			rest = append(rest, r)
		}
	}
	return rest
}
