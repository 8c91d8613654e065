package columntest

import (
	"math/rand/v2"

	"github.com/doric-db/doric/column"
)

// RandomPredicate returns a predicate whose values mostly occur in v, which has a row.
func RandomPredicate(r *rand.Rand, v *column.Vector) *column.Predicate {
	p := column.Predicate{}
	if !v.Type.Kind.IsNested() {
		foreign := Random(r, v.Type, 8)
		value := func() column.Value {
			from := []*column.Vector{v, v, foreign}[r.IntN(3)]
			x := from.Value(r.IntN(from.Len()))
			x.Null = false
			return x
		}
		if r.IntN(2) == 0 {
			values := make([]column.Value, []int{1, 1, 3, 20}[r.IntN(4)])
			for i := range values {
				values[i] = value()
			}
			p = column.OneOf(values...)
		} else {
			for _, bound := range []*column.Bound{&p.Low, &p.High} {
				if r.IntN(3) > 0 {
					*bound = column.Bound{Value: value(), Set: true, Open: r.IntN(2) == 0}
				}
			}
		}
	}
	p.Negate, p.Nulls = r.IntN(3) == 0, r.IntN(3) == 0
	return &p
}
