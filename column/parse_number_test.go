package column

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

// TestPlainNumbersInBulk holds the short ways of reading a column to strconv and to parseExact.
func TestPlainNumbersInBulk(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	texts := NewVector(Of(String))
	for i := range 60_000 {
		x := random.Uint64() >> random.IntN(64)
		if i%3 == 0 {
			x = (x>>(64-54)|1)<<random.IntN(9) + uint64(random.IntN(3)) - 1 // About halfway between two doubles.
		}
		digits := fmt.Sprintf("%0*d", random.IntN(24), x)
		if point := random.IntN(2 * len(digits)); point < len(digits) {
			digits = digits[:point] + "." + digits[point:]
		}
		texts.AppendString([]string{"", "-"}[i%2] + digits)
	}
	for _, to := range []Type{Of(Float), Of(Double), Of(TinyInt), Of(BigInt), Of(LargeInt), DecimalOf(18, 18), DecimalOf(9, 2), DecimalOf(19, 4)} {
		c, _ := NewConverter(texts.Type, to, ConvertOptions{})
		got, _ := c.Convert(texts)
		for i := range texts.Len() {
			text, x := texts.Bytes(i), got.Value(i)
			if to.Kind.IsFloat() {
				want, _ := strconv.ParseFloat(string(text), 32<<(to.Kind-Float))
				if math.Float64bits(x.Float) != math.Float64bits(want) {
					t.Fatalf("%s as %s: got %v, want %v", text, to, x.Float, want)
				}
				continue
			}
			if to.Layout() == IntLayout {
				x.Wide = Widen(x.Int)
			}
			if want, err := parseExact(text, to); x.Null != (err != nil) || x.Wide != want {
				t.Fatalf("%s as %s: got %+v, want %v, %v", text, to, x, want, err)
			}
		}
	}
}
