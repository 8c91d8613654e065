package simd

import "testing"

func FuzzReadNumbers(f *testing.F) {
	f.Add([]byte("-12.5.-.5--7/:9219999999999999999922000000000000000000000000000000000001.25e3"))
	f.Fuzz(func(t *testing.T, text []byte) {
		data := append([]byte("0123456789.-0123456789.-0123456.7"), text...)
		var spans []span
		for start := 33; start <= len(data); start++ {
			for end := start; end <= min(start+MaxPlainBytes+2, len(data)); end++ {
				spans = append(spans, span{uint32(start), uint32(end)})
			}
		}
		digits, forms := make([]int64, len(spans)), make([]Form, len(spans))
		ReadNumbers(digits, forms, data, spans)
		for i, s := range spans {
			if x, form := ReadNumber(data[s.Start:s.End]); x != digits[i] || form != forms[i] {
				t.Fatalf("%q: got %d, %#x; want %d, %#x", data[s.Start:s.End], digits[i], forms[i], x, form)
			}
		}
	})
}
