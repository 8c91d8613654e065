package pattern

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/doric-db/doric/column"
)

func randomText(r *rand.Rand, most int, parts ...string) string {
	var text strings.Builder
	for range r.IntN(most + 1) {
		text.WriteString(parts[r.IntN(len(parts))])
	}
	return text.String()
}

// randomRows returns rows that lie in one buffer: in order or shuffled, and perhaps with gaps.
func randomRows(r *rand.Rand) *column.Vector {
	v := column.NewVector(column.Of(column.String))
	for range 80 {
		v.AppendString(randomText(r, 9, "a", "a", "b", "ab", "é", "%", "_", "\n", " ", "B"))
	}
	if r.IntN(4) == 0 {
		r.Shuffle(len(v.Spans), func(i, j int) { v.Spans[i], v.Spans[j] = v.Spans[j], v.Spans[i] })
	}
	switch r.IntN(3) {
	case 0:
		v.Spans[r.IntN(len(v.Spans))] = column.Span{}
	case 1: // Substrings leave text between the rows.
		for i := range v.Spans {
			if r.IntN(2) == 0 {
				v.Spans[i].Start = v.Spans[i].End
			}
		}
	}
	return v
}

func checkNarrow(t *testing.T, source string, narrow func(*column.Vector, column.Mask), want *regexp.Regexp, v *column.Vector) {
	t.Helper()
	mask := column.Mask{}.Fill(v.Len())
	mask.Remove(0)
	narrow(v, mask)
	for i := range v.Len() {
		if mask.Has(i) != (i > 0 && want.Match(v.Bytes(i))) {
			t.Fatalf("%q on row %d, %q: got %v", source, i, v.Bytes(i), mask.Has(i))
		}
	}
}

func fuzzSeeds(f *testing.F, check func(t *testing.T, r *rand.Rand)) {
	f.Add(uint64(1))
	f.Fuzz(func(t *testing.T, seed uint64) {
		r := rand.New(rand.NewPCG(seed, 0))
		for range 1500 {
			check(t, r)
		}
	})
}

func FuzzLikeAgreesWithRegexp(f *testing.F) {
	translation := strings.NewReplacer(`\%`, "%", `\_`, "_", "%", ".*", "_", ".")
	fuzzSeeds(f, func(t *testing.T, r *rand.Rand) {
		source := randomText(r, 6, "a", "b", "ab", "é", "%", "%", "%", "_", `\%`, `\_`)
		want := regexp.MustCompile("(?s)^" + translation.Replace(source) + "$")
		checkNarrow(t, source, NewLike([]byte(source), '\\').Narrow, want, randomRows(r))
	})
}

func FuzzRegexpAgreesWithLibrary(f *testing.F) {
	fuzzSeeds(f, func(t *testing.T, r *rand.Rand) {
		source := randomText(r, 7, "a", "b", "ab", "é", ".", "*", "+", "?", "|", "(a|b)", "(a*)", "(", ")", "()", "[^a]", "^", "$", `\b`, "(?i)", "{2}", "{0}", `\w`, "(?m)")
		want, wantErr := regexp.Compile("(?s)" + source)
		got, err := NewRegexp([]byte(source))
		if err != nil || wantErr != nil {
			if err == nil {
				t.Fatalf("%q compiled", source)
			}
			return
		}
		v := randomRows(r)
		checkNarrow(t, source, got.Narrow, want, v)
		for i := range 20 {
			text := v.Bytes(i)
			var all [][]int
			got.FindAll(text, func(captures []int) { all = append(all, slices.Clone(captures)) })
			if !slices.Equal(got.Find(text), want.FindSubmatchIndex(text)) || !slices.EqualFunc(all, want.FindAllSubmatchIndex(text, -1), slices.Equal) {
				t.Fatalf("%q in %q: got %v, want %v", source, text, all, want.FindAllSubmatchIndex(text, -1))
			}
		}
	})
}

func TestExponentialPatternFinishes(t *testing.T) {
	r, err := NewRegexp([]byte("^(a+)+$"))
	if err != nil {
		t.Fatal(err)
	}
	if text := strings.Repeat("a", 5000); r.Match([]byte(text+"b")) || !r.Match([]byte(text)) {
		t.Error("wrong answer")
	}
}

func TestAutomatonOutgrowsItsTable(t *testing.T) {
	r, source := rand.New(rand.NewPCG(1, 1)), `a[ab]{20}\pL$`
	got, err := NewRegexp([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	want := regexp.MustCompile(source)
	for range 300 {
		if text := []byte(randomText(r, 60, "a", "b")); got.Match(text) != want.Match(text) || got.automaton.size > 2*mostTableBytes {
			t.Fatalf("%q, with a table of %d bytes", text, got.automaton.size)
		}
	}
}
