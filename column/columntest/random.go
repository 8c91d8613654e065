// Package columntest makes vectors for tests, and prints them for comparing.
package columntest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/doric-db/doric/column"
)

// ScalarTypes has a type of every kind that is not nested, and both layouts of DECIMAL.
var ScalarTypes = []column.Type{
	column.Of(column.Boolean), column.Of(column.TinyInt), column.Of(column.SmallInt), column.Of(column.Int),
	column.Of(column.BigInt), column.Of(column.LargeInt), column.Of(column.Float), column.Of(column.Double),
	column.DecimalOf(9, 2), column.DecimalOf(18, 18), column.DecimalOf(38, 9), column.Of(column.Date),
	column.DateTimeOf(0), column.DateTimeOf(3), column.DateTimeOf(6), {Kind: column.Char, Length: 40},
	column.VarcharOf(100), column.Of(column.String), column.Of(column.Varbinary), column.Of(column.JSON),
}

// RandomType returns a type nested at most depth deep.
func RandomType(r *rand.Rand, depth int) column.Type {
	switch choice := r.IntN(6); {
	case depth == 0 || choice > 2:
		return ScalarTypes[r.IntN(len(ScalarTypes))]
	case choice == 0:
		return column.ArrayOf(RandomType(r, depth-1))
	case choice == 1:
		return column.MapOf(RandomType(r, 0), RandomType(r, depth-1))
	default:
		return column.StructOf(column.Field{Name: "a", Type: RandomType(r, depth-1)}, column.Field{Name: "b", Type: RandomType(r, depth-1)})
	}
}

// Random returns n rows rich in repeats and edge cases. Half of all vectors have NULLs.
func Random(r *rand.Rand, t column.Type, n int) *column.Vector {
	v, nulls := column.NewVector(t), r.IntN(2) == 0
	for i := range n {
		if i > 0 && r.IntN(4) == 0 {
			v.AppendRow(v, r.IntN(i))
		} else {
			appendRandom(r, v, nulls)
		}
	}
	return v.WithoutRepeatedKeys()
}

func appendRandom(r *rand.Rand, v *column.Vector, nulls bool) {
	switch kind := v.Type.Kind; {
	case nulls && r.IntN(5) == 0:
		v.AppendNull()
	case kind == column.Struct:
		for _, c := range v.Children {
			appendRandom(r, c, nulls)
		}
		v.EndStruct()
	case kind.IsNested():
		start := v.Children[0].Len()
		for range r.IntN(4) {
			for _, c := range v.Children {
				appendRandom(r, c, nulls)
			}
		}
		v.EndList(start)
	default:
		for { // Draws until the type admits the text.
			if one, err := column.ParseValue(v.Type, []byte(randomText(r, v.Type)), column.ConvertOptions{}); err == nil {
				v.AppendRow(one, 0)
				return
			}
		}
	}
}

func randomText(r *rand.Rand, t column.Type) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	switch kind := t.Kind; {
	case kind == column.Boolean:
		return pick("0", "1")
	case kind.IsFloat():
		return pick("NaN", "Infinity", "-Infinity", "0", "-0", "1.5", fmt.Sprint(r.NormFloat64()), fmt.Sprint(math.Float64frombits(r.Uint64())))
	case kind.IsNumber():
		x := column.Int128{Lo: r.Uint64(), Hi: int64(r.Uint64()) >> r.IntN(64)}
		if r.IntN(3) > 0 {
			x = column.Widen(int64(r.Uint64()) >> r.IntN(64))
		}
		usual := string(column.AppendDecimal(nil, x, int(t.Scale)))
		return pick(usual, usual, usual, pick("0", "-128", "127", "-9223372036854775808", "9223372036854775807", column.MinInt128.String()))
	case kind == column.Date:
		return pick("0000-01-01", "9999-12-31", string(column.AppendDate(nil, r.Int64N(30000)-5000)))
	case kind == column.DateTime:
		return pick("0000-01-01", "9999-12-31 23:59:59", string(column.AppendDateTime(nil, (r.Int64N(1<<51)-1<<49)>>r.IntN(30), 6)))
	case kind == column.JSON:
		return pick(`{"a":[1,"],"]}`, `"x\"y"`, `[]`, `true`, fmt.Sprint(r.IntN(100)))
	default:
		var text strings.Builder
		for range r.IntN(5) {
			text.WriteString(pick("a", "b", "\x00", "é", " ", `"`, `\`, ",", "]", "null", "sharedprefix"))
		}
		return text.String()
	}
}

// Coded returns the rows of a BytesLayout vector in coded form, and any other vector as it is.
func Coded(v *column.Vector) *column.Vector {
	if v.Type.Layout() != column.BytesLayout || v.Len() == 0 {
		return v
	}
	var interner column.Interner
	return &column.Vector{Type: v.Type, Nulls: v.Nulls, Codes: interner.AppendCodes(nil, v, nil), Dict: interner.Dictionary()}
}

// CodedParts is Coded at every depth, as a column.PartReader may give.
func CodedParts(v *column.Vector) *column.Vector {
	if len(v.Children) == 0 {
		return Coded(v)
	}
	coded := *v
	coded.Children = nil
	for _, child := range v.Children {
		coded.Children = append(coded.Children, CodedParts(child))
	}
	return &coded
}

// Texts prints each row.
func Texts(v *column.Vector) []string {
	texts := make([]string, v.Len())
	for i := range texts {
		texts[i] = string(column.AppendText(nil, v, i))
	}
	return texts
}
