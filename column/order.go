package column

import (
	"bytes"
	"cmp"
	"math"
)

// FloatRank maps floats to integers that order, and are equal, exactly as the
// floats do in SQL: -0.0 is 0, and every NaN is one value above infinity.
func FloatRank(x float64) int64 {
	if math.IsNaN(x) {
		return math.MaxInt64
	}
	b := int64(math.Float64bits(x))
	sign := b >> 63
	return (b&math.MaxInt64 ^ sign) - sign
}

// CompareFloats orders floats as FloatRank does.
func CompareFloats(x, y float64) int { return cmp.Compare(FloatRank(x), FloatRank(y)) }

func compareNulls(x, y bool) int { return int(bit(y)) - int(bit(x)) }

// Compare orders row i of a against row j of b, which has the same layout.
// Nested values compare part by part.
func Compare(a *Vector, i int, b *Vector, j int) int {
	if x, y := a.IsNull(i), b.IsNull(j); x || y {
		return compareNulls(x, y)
	}
	switch a.Type.Layout() {
	case IntLayout:
		return cmp.Compare(a.Ints[i], b.Ints[j])
	case WideLayout:
		return a.Wides[i].Compare(b.Wides[j])
	case FloatLayout:
		return CompareFloats(a.Floats[i], b.Floats[j])
	case BytesLayout:
		return bytes.Compare(a.Bytes(i), b.Bytes(j))
	case ListLayout:
		x, y := a.Spans[i], b.Spans[j]
		for k := range min(x.Len(), y.Len()) {
			if c := CompareRows(a.Children, int(x.Start)+k, b.Children, int(y.Start)+k); c != 0 {
				return c
			}
		}
		return cmp.Compare(x.Len(), y.Len())
	default:
		return CompareRows(a.Children, i, b.Children, j)
	}
}

// CompareRows orders row i of the columns a against row j of the columns b.
func CompareRows(a []*Vector, i int, b []*Vector, j int) int {
	for k, v := range a {
		if c := Compare(v, i, b[k], j); c != 0 {
			return c
		}
	}
	return 0
}
