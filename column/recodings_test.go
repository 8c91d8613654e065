package column

import (
	"strconv"
	"testing"
)

func TestDictionariesThatTakeTurnsAreLookedUpOnce(t *testing.T) {
	var inputs []*Vector
	for i := range 5 {
		values := NewVector(Of(String))
		values.AppendString(strconv.Itoa(i))
		values.AppendString("shared")
		inputs = append(inputs, &Vector{Type: values.Type, Dict: NewDictionary(values), Codes: []uint32{1, 0, 0}, Nulls: []bool{false, false, true}})
	}
	var in Interner
	for round := range 8 {
		if round == 4 {
			in.Reset()
			in.Intern([]byte("shifts every code"))
		}
		for i, v := range inputs {
			codes, values := in.AppendCodes(nil, v, []uint32{1, 2, 0}), in.Dictionary().Values
			if string(values.Bytes(int(codes[0]))) != strconv.Itoa(i) || codes[1] != 0 || string(values.Bytes(int(codes[2]))) != "shared" {
				t.Fatalf("round %d, input %d: codes %v", round, i, codes)
			}
		}
	}
	if len(in.recodings.kept) != len(inputs) {
		t.Errorf("%d dictionaries are kept", len(in.recodings.kept))
	}
}
