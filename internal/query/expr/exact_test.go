package expr

import (
	"errors"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/columntest"
)

func randomExact(r *rand.Rand) *column.Vector {
	t := column.Of(column.TinyInt + column.Kind(r.IntN(5)))
	if precision := 1 + r.IntN(column.MaxPrecision); r.IntN(2) == 0 {
		t = column.DecimalOf(precision, r.IntN(precision+1))
	}
	for {
		if v := columntest.Random(r, t, 1); !v.IsNull(0) {
			return v
		}
	}
}

func asRatio(v *column.Vector) *big.Rat { return ratio(v.Exact(0), int(v.Type.Scale)) }

func evalWithConstant(t *testing.T, op string, x, y *column.Vector) (*Expr, *column.Vector, error) {
	t.Helper()
	e, err := new(Env).Call(op, Column(0, x.Type, "x"), Constant(y))
	if err != nil {
		t.Fatal(err)
	}
	got, err := NewEvaluator(e).Eval(&column.Batch{Rows: 1, Columns: []*column.Vector{x}})
	return e, got, err
}

func TestExactArithmeticIsRightOrOverflows(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 1000 * *rounds {
		x, y, op := randomExact(r), randomExact(r), []string{"+", "-", "*", "/", "div", "%"}[r.IntN(6)]
		e, got, err := evalWithConstant(t, op, x, y)
		a, b, want := asRatio(x), asRatio(y), new(big.Rat)
		if e.Type.Kind == column.Double || b.Sign() == 0 {
			continue
		}
		quotient := new(big.Rat).Quo(a, b)
		whole := new(big.Rat).SetInt(new(big.Int).Quo(quotient.Num(), quotient.Denom()))
		want.SetString(map[string]*big.Rat{
			"+": new(big.Rat).Add(a, b), "-": new(big.Rat).Sub(a, b), "*": new(big.Rat).Mul(a, b), "/": quotient,
			"div": whole, "%": new(big.Rat).Sub(a, new(big.Rat).Mul(whole, b)),
		}[op].FloatString(int(e.Type.Scale)))
		low, high := e.Type.ExactRange()
		fits := want.Cmp(ratio(low, int(e.Type.Scale))) >= 0 && want.Cmp(ratio(high, int(e.Type.Scale))) <= 0
		if fits && (err != nil || asRatio(got).Cmp(want) != 0) || !fits && !errors.Is(err, ErrOverflow) {
			t.Fatalf("%s (%s) for x = %s (%s): got %v, %v, want %s", e, e.Type, columntest.Texts(x), x.Type, got, err, want.FloatString(int(e.Type.Scale)))
		}
	}
}

func TestRoundingAgreesWithRationals(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 300 * *rounds {
		x := randomExact(r)
		kept := r.IntN(int(x.Type.Scale) + 1)
		want, _ := new(big.Rat).SetString(asRatio(x).FloatString(kept))
		if e, got, err := evalWithConstant(t, "round", x, Int(int64(kept)).Value); err != nil || asRatio(got).Cmp(want) != 0 || got.Check() != nil {
			t.Fatalf("%s for x = %s: got %v, %v", e, columntest.Texts(x), got, err)
		}
	}
}

func TestConstantsAreComparedAsWritten(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 300 * *rounds {
		x, y := randomExact(r), randomExact(r)
		if near := column.DecimalOf(column.MaxPrecision, min(int(x.Type.Scale)+2, column.MaxPrecision)); r.IntN(2) == 0 {
			if unscaled, fits := x.Exact(0).Rescale(int(x.Type.Scale), int(near.Scale)); fits && unscaled.FitsDigits(37) {
				y = column.VectorOf(near, column.Value{Wide: unscaled.AddInt(r.Int64N(3) - 1)})
			}
		}
		c := asRatio(x).Cmp(asRatio(y))
		for op, want := range map[string]bool{"=": c == 0, "<>": c != 0, "<": c < 0, "<=": c <= 0, ">": c > 0, ">=": c >= 0, "<=>": c == 0, "in": c == 0} {
			e, got, err := evalWithConstant(t, op, x, y)
			if _, isPredicate := Predicate(e); err != nil || got.Ints[0] != bit(want) || !isPredicate && e.Form != ConstantForm {
				t.Fatalf("%s %s %s, bound as %s: got %v, %v", columntest.Texts(x), op, columntest.Texts(y), e, got, err)
			}
		}
	}
}
