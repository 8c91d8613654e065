package jsonpath

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// FuzzParse spells the steps of a path again, and expects the same steps of that.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"$", "$.", `$.a."b c"[0]`, "$['a'].*[*]", `$["a"].[1]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, path string) {
		steps, err := Parse(path)
		if err != nil || slices.ContainsFunc(steps, func(s Step) bool { return s.Every || strings.Contains(s.Key, `"`) }) {
			return
		}
		spelled := []byte("$")
		for _, s := range steps {
			if s.InArray {
				spelled = fmt.Appendf(spelled, "[%d]", s.Index)
			} else {
				spelled = fmt.Appendf(spelled, `."%s"`, s.Key)
			}
		}
		if again, err := Parse(string(spelled)); err != nil || !slices.Equal(again, steps) {
			t.Fatalf("%s gives %v, but %s gives %v, %v", path, steps, spelled, again, err)
		}
	})
}
