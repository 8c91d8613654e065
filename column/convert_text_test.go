package column

import "testing"

func TestTextPastTheLimitDoesNotConvertToItsOwnType(t *testing.T) {
	text := Of(String)
	v := NewVector(text)
	v.Data, v.Spans = make([]byte, MaxValueBytes+1), []Span{{0, MaxValueBytes}, {0, MaxValueBytes + 1}}
	c, _ := NewConverter(text, text, ConvertOptions{})
	if _, failures := c.Convert(v); len(failures) != 1 || failures[0].Row != 1 {
		t.Errorf("got %v, want only row 1 to fail", failures)
	}
}
