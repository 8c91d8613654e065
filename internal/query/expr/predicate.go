package expr

import (
	"math"
	"slices"

	"github.com/doric-db/doric/column"
)

// Split sorts the conjuncts of a filter. A row passes if it matches all of exact
// and all of rest. Any row that passes also matches all of hints, which thus may prune.
func Split(conjuncts []*Expr) (exact []column.ColumnPredicate, rest []*Expr, hints []column.ColumnPredicate) {
	ranges := map[int]int{} // Where exact has the range of a column.
	for _, e := range conjuncts {
		if p, ok := Predicate(e); ok {
			isRange := !p.Negate && p.In == nil
			if i, found := ranges[p.Column]; found && isRange && !exact[i].Negate {
				intersect(&exact[i].Predicate, &p.Predicate)
			} else if exact = append(exact, p); isRange {
				ranges[p.Column] = len(exact) - 1
			}
			continue
		}
		rest = append(rest, e)
		if e.Form == CallForm && e.hint != nil && e.Args[0].Form == ColumnForm {
			hints = append(hints, column.ColumnPredicate{Column: e.Args[0].Column, Predicate: *e.hint})
		}
	}
	return exact, rest, hints
}

// Predicate returns the predicate that matches exactly the rows for which a condition is true, if there is one.
func Predicate(e *Expr) (column.ColumnPredicate, bool) {
	switch {
	case e.Form == ColumnForm:
		return column.ColumnPredicate{Column: e.Column, Predicate: isTrue}, true
	case e.IsCall("or"):
		return unionOfPoints(e.Args)
	case e.Form != CallForm || e.test == nil:
		return column.ColumnPredicate{}, false
	}
	p, x := *e.test, e.Args[0]
	for x.Form == CallForm && x.firstAtLeast != nil && p.In == nil {
		p, x = preimage(p, x.firstAtLeast), x.Args[0]
	}
	return column.ColumnPredicate{Column: x.Column, Predicate: p}, x.Form == ColumnForm
}

// preimage turns a range of a function's results into the range of arguments that give them.
func preimage(p column.Predicate, firstAtLeast func(int64) int64) column.Predicate {
	low, high := p.IntRange()
	if low > high {
		return column.Predicate{Negate: !p.Negate, Nulls: p.Nulls}
	}
	if p.Low.Set {
		p.Low = column.Bound{Value: column.Value{Int: firstAtLeast(low)}, Set: true}
	}
	if p.High = (column.Bound{}); high < math.MaxInt64 {
		p.High = column.Bound{Value: column.Value{Int: firstAtLeast(high+1) - 1}, Set: true}
	}
	if p.Low.Set && p.High.Set && p.Low.Value.Int > p.High.Value.Int {
		return column.Predicate{Negate: !p.Negate, Nulls: p.Nulls}
	}
	return p
}

// unionOfPoints joins alternatives that each list values of the same column.
func unionOfPoints(alternatives []*Expr) (union column.ColumnPredicate, ok bool) {
	var values []column.Value
	nulls := false
	for i, e := range alternatives {
		p, ok := Predicate(e)
		points, listed := p.Points()
		if !ok || !listed || i > 0 && p.Column != union.Column {
			return union, false
		}
		union.Column, nulls = p.Column, nulls || p.Nulls
		values = append(values, slices.DeleteFunc(slices.Clone(points), func(x column.Value) bool { return !p.Matches(x) })...)
	}
	union.Predicate = column.OneOf(values...)
	union.Nulls = nulls
	return union, true
}

// intersect narrows the range q to what it shares with the range p.
func intersect(q, p *column.Predicate) {
	q.Low, q.High, q.Nulls = tighter(q.Low, p.Low, 1), tighter(q.High, p.High, -1), q.Nulls && p.Nulls
	if q.Low.Set && q.High.Set {
		if c := q.Low.Value.Compare(q.High.Value); c > 0 || c == 0 && (q.Low.Open || q.High.Open) {
			*q = column.Predicate{Negate: true, Nulls: q.Nulls}
		}
	}
}

// tighter returns the bound that lies further inward, which is up for direction 1 and down for -1.
func tighter(a, b column.Bound, direction int) column.Bound {
	if !a.Set || !b.Set {
		if a.Set {
			return a
		}
		return b
	}
	if c := a.Value.Compare(b.Value) * direction; c > 0 || c == 0 && a.Open {
		return a
	}
	return b
}
