package column_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/columntest"
)

func TestApplyAgreesWithMatches(t *testing.T) {
	for seed := range uint64(1500) {
		r := rand.New(rand.NewPCG(seed, 1))
		v := columntest.Random(r, columntest.RandomType(r, 0), 1+r.IntN([]int{100, 2500}[seed%10/9]))
		if seed%2 == 0 {
			v = columntest.Coded(v)
		}
		p, mask := columntest.RandomPredicate(r, v), column.Mask{}.Fill(v.Len())
		mask.Keep(func(int) bool { return r.IntN(5) > 0 })
		want := slices.Clone(mask)
		want.Keep(func(row int) bool { return p.Matches(v.Value(row)) })
		if p.Apply(v, mask); !slices.Equal(mask, want) {
			t.Fatalf("seed %d, %s, %+v:\n got %x\nwant %x", seed, v.Type, *p, mask, want)
		}
	}
}
