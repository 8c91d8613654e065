package column

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestInternerAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	var in Interner
	want := map[string]uint32{}
	for round := range 200 {
		if round%50 == 0 {
			in.Reset()
			clear(want)
		}
		v := VectorOf(Of(String), Value{})
		for range random.IntN(700) {
			x := random.IntN(1 << random.IntN(14))
			v.AppendValue(Value{Null: round%2 == 1 && random.IntN(3) == 0, Bytes: fmt.Appendf(nil, "%*d", x%150, x)})
		}
		rows := Mask(nil).Fill(v.Len()).AppendRows(nil)
		if round%3 == 0 {
			v = &Vector{Type: v.Type, Nulls: v.Nulls, Codes: rows, Dict: NewDictionary(&Vector{Spans: v.Spans, Data: v.Data})}
		}
		var listed []uint32
		if round%5 < 2 {
			rows = append(rows[:1:1], rows[len(rows)/2:]...)
			listed = rows
		}
		for i, code := range in.AppendCodes([]uint32{7}, v, listed)[1:] {
			row := int(rows[i])
			text := string(v.Bytes(row))
			if _, known := want[text]; !known && !v.IsNull(row) {
				want[text] = uint32(len(want))
			}
			if v.IsNull(row) && code != 0 || !v.IsNull(row) && (code != want[text] || in.Intern([]byte(text)) != code) {
				t.Fatalf("round %d: %q has code %d, want %d", round, text, code, want[text])
			}
		}
	}
}
