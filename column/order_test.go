package column_test

import (
	"bytes"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/columntest"
)

func TestKeysAndHashesAgreeWithOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 300 {
		columns := []*column.Vector{columntest.Random(r, columntest.RandomType(r, 2), 24), columntest.CodedParts(columntest.Random(r, columntest.RandomType(r, 0), 24))}
		hashes := column.HashRows(nil, columns)
		for i := range 24 {
			for j := range i {
				order := column.CompareRows(columns, i, columns, j)
				if bytes.Compare(column.AppendRowKey(nil, columns, i), column.AppendRowKey(nil, columns, j)) != order || order == 0 && hashes[i] != hashes[j] {
					t.Fatalf("%s, %s: rows %d and %d", columns[0].Type, columns[1].Type, i, j)
				}
			}
		}
	}
}

func TestSorterAgreesWithKeys(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	var sorter column.Sorter
	for range 300 {
		n := []int{0, 1, 20, 20, 200, 200, 1200, 5000}[r.IntN(8)]
		var columns []*column.Vector
		var orders []column.Order
		keys, want := make([][]byte, n), make([]uint32, n)
		for range 1 + r.IntN(3) {
			v, order := columntest.Random(r, columntest.RandomType(r, r.IntN(2)), n), column.Order{Descending: r.IntN(2) == 0, NullsLast: r.IntN(2) == 0}
			if r.IntN(2) == 0 {
				v = columntest.CodedParts(v)
			}
			columns, orders = append(columns, v), append(orders, order)
			for i := range keys {
				keys[i], want[i] = column.AppendKey(keys[i], v, i, order), uint32(i)
			}
		}
		slices.SortStableFunc(want, func(a, b uint32) int { return bytes.Compare(keys[a], keys[b]) })
		if !slices.Equal(sorter.Sort(columns, orders), want) {
			t.Fatalf("%d rows of %v in order %v", n, (&column.Batch{Columns: columns}).Types(), orders)
		}
	}
}

func TestPredicatesAgreeWithStatsAndRows(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for range 3000 {
		v := columntest.CodedParts(columntest.Random(r, columntest.RandomType(r, 0), 1+r.IntN(1<<r.IntN(8))))
		bound := func() column.Bound {
			x := v.Value(r.IntN(v.Len()))
			if x.Null || r.IntN(4) == 0 {
				return column.Bound{}
			}
			return column.Bound{Value: x, Set: true, Open: r.IntN(2) == 0}
		}
		p := column.Predicate{Low: bound(), High: bound()}
		if r.IntN(3) == 0 {
			p = column.OneOf(p.Low.Value, p.High.Value)
		}
		p.Negate, p.Nulls = r.IntN(2) == 0, r.IntN(2) == 0
		mask := column.Mask(nil).Fill(v.Len())
		p.Apply(v, mask)
		stats := column.ComputeStats(v)
		verdict := p.Judge(&stats)
		for i := range v.Len() {
			if want := p.Matches(v.Value(i)); mask.Has(i) != want || verdict == column.Never && want || verdict == column.Always && !want {
				t.Fatalf("%+v on %s row %d of %v: verdict %d", p, v.Type, i, columntest.Texts(v), verdict)
			}
		}
	}
}

func TestCopiesKeepValues(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	for range 300 {
		src := columntest.CodedParts(columntest.Random(r, columntest.RandomType(r, 2), 30))
		texts := columntest.Texts(src)
		check := func(name string, v *column.Vector, want ...string) {
			if err := v.Check(); err != nil || !slices.Equal(columntest.Texts(v), want) {
				t.Fatalf("%s of %s: got %v, want %v: %v", name, src.Type, columntest.Texts(v), want, err)
			}
		}
		v := column.NewVector(src.Type)
		v.Gather(src, []uint32{9, 2, 9})
		check("Gather", v, texts[9], texts[2], texts[9])
		check("Uncoded", v.Uncoded(new(column.Vector)), texts[9], texts[2], texts[9])
		v.Repeat(src, 4, 2)
		check("Repeat", v, texts[4], texts[4])
		v.Reset()
		v.AppendRange(src.Slice(5, 20), 1, 3)
		v.AppendNull()
		v.AppendRows(src, []uint32{0})
		check("Append", v, texts[6], texts[7], "NULL", texts[0])
		check("the source", src, texts...)
	}
}

func TestInt128AgreesWithBig(t *testing.T) {
	v := columntest.Random(rand.New(rand.NewPCG(7, 7)), column.Of(column.LargeInt), 150)
	for _, x := range append(v.Wides, column.MaxInt128) {
		for _, y := range append(v.Wides, column.Widen(-1)) {
			check := func(name string, want *big.Int) func(column.Int128, bool) {
				return func(got column.Int128, fits bool) {
					if _, wantFits := column.Int128FromBig(want); fits != wantFits || fits && got.String() != want.String() {
						t.Fatalf("%s %s %s: got %s, %t; want %s", x, name, y, got, fits, want)
					}
				}
			}
			check("+", new(big.Int).Add(x.Big(), y.Big()))(x.Add(y))
			check("-", new(big.Int).Sub(x.Big(), y.Big()))(x.Sub(y))
			check("*", new(big.Int).Mul(x.Big(), y.Big()))(x.Mul(y))
			if y.Sign() != 0 && (x != column.MinInt128 || y != column.Widen(-1)) {
				rounded, _ := new(big.Int).SetString(new(big.Rat).SetFrac(x.Big(), y.Big()).FloatString(0), 10)
				check("/", rounded)(x.QuoRound(y), true)
			}
		}
	}
}
