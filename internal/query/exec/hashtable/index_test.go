package hashtable

import (
	"math/rand/v2"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/columntest"
)

func TestKeysThatShareADigestStayApart(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		const n = 120
		all := []*column.Vector{columntest.Random(r, columntest.RandomType(r, 1), n), columntest.Random(r, column.Of(column.Boolean), n)}
		digests := new(Digester).Digest(all, n)
		for i := range digests {
			digests[i] %= 7
		}
		known := []*column.Vector{all[0].Slice(0, n/2), all[1].Slice(0, n/2)}
		built, found := make([]uint32, n/2), make([]uint32, n)
		var index Index
		index.Build(built, known, digests[:n/2], true)
		index.Find(found, make([]uint32, n), all, digests)
		for i := range found {
			want := Missing
			for j, number := range built {
				if column.CompareRows(all, i, known, j) == 0 {
					want = number
				}
			}
			if found[i] != want || i < n/2 && (built[i] != want || column.CompareRows(all, i, known, int(index.First[want])) != 0) {
				t.Fatalf("row %d of %s is number %d, want %d", i, all[0].Type, found[i], want)
			}
		}
	}
}
