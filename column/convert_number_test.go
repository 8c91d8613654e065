package column_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/columntest"
)

func TestNumbersBecomeDecimalsAsTheirTextDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	decimal := func() column.Type {
		precision := 1 + r.IntN(column.MaxPrecision)
		return column.DecimalOf(precision, r.IntN(min(precision, 1+r.IntN(38))+1))
	}
	convert := func(v *column.Vector, to column.Type) *column.Vector {
		c, err := column.NewConverter(v.Type, to, column.ConvertOptions{})
		if err != nil {
			t.Fatal(err)
		}
		converted, _ := c.Convert(v)
		return converted
	}
	for range 20000 {
		from, to := []column.Type{decimal(), column.Of(column.BigInt), column.Of(column.Double), column.Of(column.Float)}[r.IntN(4)], decimal()
		v := columntest.Random(r, from, 1+r.IntN(3))
		if from.Kind.IsFloat() && r.IntN(2) == 0 { // A half of the last digit.
			half := float64(r.Int64()>>r.IntN(63)*10+5) / math.Pow10(int(to.Scale)+1)
			v = convert(column.VectorOf(column.Of(column.Double), column.Value{Float: half}), from)
		}
		got, want := convert(v, to), convert(convert(v, column.Of(column.String)), to)
		if err := got.Check(); err != nil || !slices.Equal(columntest.Texts(got), columntest.Texts(want)) {
			t.Fatalf("%s %s as %s: got %s (%v), want %s", from, columntest.Texts(v), to, columntest.Texts(got), err, columntest.Texts(want))
		}
	}
}
