package json

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/text/texttest"
)

// ab wants a as text and b as JSON.
var ab = []column.Field{{Name: "a", Type: column.Of(column.Int)}, {Name: "b", Type: column.Of(column.JSON)}}

func dump(source io.Reader, options Options) ([]string, error) {
	r, err := NewReader(source, options)
	if err != nil {
		return nil, err
	}
	return texttest.Dump(r)
}

func TestRead(t *testing.T) {
	f := func(options Options, text string, want ...string) {
		t.Helper()
		for options.PieceBytes = range min(len(text)+2, 100) {
			got, err := dump(iotest.OneByteReader(strings.NewReader(text)), options)
			if err != nil {
				got = []string{"fatal: " + err.Error()}
			}
			if !slices.EqualFunc(got, want, strings.HasPrefix) {
				t.Fatalf("%s in pieces of %d:\n got %q\nwant %q", text, options.PieceBytes, got, want)
			}
		}
	}
	lines, array := Options{ByLine: true, Fields: ab}, Options{StripArray: true, Fields: ab}
	f(lines, "")
	f(lines, "\ufeff"+`{"a":12345678901234567890.10e+2,"b":"x\n"}`+"\r\n\n"+`{"b": [1, {"c": null}], "z":{"a":9}, "a":"\u00e9\ud83d\ude00"}`,
		`1: "12345678901234567890.10e+2" "\"x\\n\""`, `3: "é😀" "[1,{\"c\":null}]"`)
	f(lines, `{"a":null}`+"\n"+`{"a":  true}`+"\n"+`{"b":null,"b":1}`, "1: NULL ABSENT", `2: "true" ABSENT`, `3: ABSENT "1"`)
	f(lines, `{"A":1}`+"\n"+`{"a":1,"A":2}`+"\n"+`{"A":2,"a":1}`, `1: "1"`, `2: "1"`, `3: "1"`)
	f(lines, "{\"a\":01}\n{\"a\":\"cut\n{\"a\":1} x\n{\"a\":\"\\ud83d\"}\n{\"z\":1}\n[1]\n{\"a\":\"\xff\"}\n{\"a\":1,}\n{\"a\":2}",
		"1: error: invalid JSON: expected a value", "2: error: invalid JSON: it ends", "3: error: invalid JSON: expected the end",
		"4: error: invalid JSON: a \\u escape", "5: error: no key", "6: error: the row is an array", "7: error: the row is not valid UTF-8",
		"8: error: invalid JSON: expected a key", `9: "2"`)
	f(lines, `{"z":`+strings.Repeat("[", 600), "1: error: the JSON is nested more than")
	f(Options{ByLine: true, LineEnd: "1|", Fields: ab}, `{"a":2}1|{"a":21|{"a":"1|{"a":3}`, `1: "2"`, "2: error", "3: error", `4: "3"`)
	f(Options{Fields: ab}, "{\"a\":1}\n{\n{\"a\":2}", `1: "1"`, "2: error", `3: "2"`)
	f(Options{Fields: ab}, "{\n\"a\":1\n}{\"a\":2}", `1: "1"`, `3: "2"`)
	f(array, "[\n{\"a\":\"}]\\\"\"},\n\n{\"a\":2},\n7\n] []\n[{\"a\":3}]", `2: "}]\""`, `4: "2"`, "5: error: the row is not", `7: "3"`)
	f(array, `[{"a":1},{"a":2}`, "fatal: invalid JSON: the input ends inside")
	f(array, `[`, "fatal: ")
	f(array, "[{\"a\":1},\n]", "fatal: line 2: invalid JSON: expected a value")
	f(Options{Fields: ab, Root: "$.d", StripArray: true}, "{\"d\":[{\"a\":1},\n{\"a\":2}],\"a\":9}\n{}\n{\"d\":[]}", `1: "1"`, `2: "2"`, "3: error: the document has nothing")
	f(Options{Fields: ab, Root: "$.d[0]", ByLine: true}, `{"d":[{"a":1},{"a":2}]}`, `1: "1" ABSENT`)
	f(Options{Paths: []string{"$.o.x", `$."a b"[1]`, "$.o", "$.o.x", "$."}}, `{"o": {"x":"y"},"a b":[1,2]}`+"\n"+`{"o":{},"a b":[1]}`,
		`1: "y" "2" "{\"x\":\"y\"}" "y" "{\"o\":{\"x\":\"y\"},\"a b\":[1,2]}"`, `2: ABSENT ABSENT "{}" ABSENT`)
	f(Options{Paths: []string{"$.a[*]"}}, "", `fatal: JSON path "$.a[*]"`)
	f(Options{}, `{"x":1,"X":2}`, `1: "1" "2"`)
}

func randomJSON(random *rand.Rand, depth int) string {
	scalars := []string{"0", "-1.5e3", "null", "true", `""`, `"a\"\\"`, `"\u00e9 ]}"`, `"` + strings.Repeat("long", 20) + `"`}
	kind := random.IntN(3)
	if depth > 0 && (kind == 0 || depth > 2) {
		return scalars[random.IntN(len(scalars))]
	}
	items := make([]string, random.IntN(4))
	for i := range items {
		if items[i] = strings.Repeat(" ", random.IntN(4)/3) + randomJSON(random, depth+1); depth == 0 || kind == 1 {
			items[i] = fmt.Sprintf(`"%c":%s`, 'a'+random.IntN(3), items[i])
		}
	}
	if depth == 0 || kind == 1 {
		return "{" + strings.Join(items, ",") + "}"
	}
	return "[" + strings.Join(items, ",") + "]"
}

// FuzzRead checks that cuts change nothing, and that encoding/json agrees on each line.
func FuzzRead(f *testing.F) {
	random := rand.New(rand.NewPCG(7, 8))
	for i := range 400 {
		text := []byte(randomJSON(random, 0) + "\n" + randomJSON(random, 0) + "\n" + randomJSON(random, 0))
		if i%4 == 0 {
			text = fmt.Appendf(nil, "[%s]", bytes.ReplaceAll(text, []byte("\n"), []byte(",\n")))
		}
		if i%3 == 0 {
			text[random.IntN(len(text))] = `"\,:{}[]0e.-`[random.IntN(12)]
		}
		f.Add(string(text), uint8(random.IntN(40)))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		for _, options := range []Options{{ByLine: true}, {}, {StripArray: true}, {StripArray: true, Root: "$.a"}, {Paths: []string{"$.a[1]", "$.b.c"}}} {
			options.Fields = ab
			whole, wholeErr := dump(strings.NewReader(text), options)
			options.PieceBytes = int(size) + 1
			cut, cutErr := dump(strings.NewReader(text), options)
			if (wholeErr == nil) != (cutErr == nil) || wholeErr == nil && !slices.Equal(texttest.Unordered(whole), texttest.Unordered(cut)) {
				t.Fatalf("%+v:\nwhole %q, %v\n  cut %q, %v", options, whole, wholeErr, cut, cutErr)
			}
		}
		if strings.Contains(strings.ToLower(text), `\ud`) || strings.ContainsAny(text, "AB\ufeff") || strings.Contains(text, `\u004`) || len(text) > column.MaxJSONDepth {
			return
		}
		got, err := dump(strings.NewReader(text), Options{ByLine: true, Fields: ab})
		var want []string
		for i, line := range strings.Split(text, "\n") {
			if strings.Trim(line, " \t\r") != "" {
				want = append(want, fmt.Sprintf("%d: %s", i+1, expect(line)))
			}
		}
		if err != nil || !slices.EqualFunc(got, want, strings.HasPrefix) {
			t.Fatalf("got %q, %v\nwant %q", got, err, want)
		}
	})
}

// expect returns the dump of a line's fields ab, by way of encoding/json.
func expect(line string) string {
	var object map[string]stdjson.RawMessage
	if stdjson.Unmarshal([]byte(line), &object) != nil || !utf8.ValidString(line) || object["a"] == nil && object["b"] == nil {
		return "error"
	}
	var cells []string
	for _, key := range []string{"a", "b"} {
		var compact bytes.Buffer
		_ = stdjson.Compact(&compact, object[key])
		switch text := compact.String(); text {
		case "":
			cells = append(cells, "ABSENT")
		case "null":
			cells = append(cells, "NULL")
		default:
			if key == "a" {
				_ = stdjson.Unmarshal(object[key], &text)
			}
			cells = append(cells, fmt.Sprintf("%q", text))
		}
	}
	return strings.Join(cells, " ")
}

func TestWrite(t *testing.T) {
	var out strings.Builder
	w := NewWriter(&out, []column.Field{{Name: "n"}, {Name: `"s"`}})
	err := w.Write(&column.Batch{Rows: 2, Columns: []*column.Vector{
		column.VectorOf(column.Of(column.Int), column.Value{Int: 7}, column.Value{Null: true}),
		column.VectorOf(column.Of(column.String), column.Value{Bytes: []byte("a\n")}, column.Value{}),
	}})
	if want := `{"n":7,"\"s\"":"a\n"}` + "\n" + `{"n":null,"\"s\"":""}` + "\n"; errors.Join(err, w.Close()) != nil || out.String() != want {
		t.Errorf("got %s, %v", &out, err)
	}
}

func BenchmarkRead(b *testing.B) {
	var text []byte
	for i := range 100_000 {
		text = fmt.Appendf(text, `{"id":%d,"time":"2026-03-01 00:00:02","city":null,"url":"https://example.com/item/%d","ms":%d.5,"bot":false}`+"\n", i*7919, i, i%977)
	}
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		r, _ := NewReader(bytes.NewReader(text), Options{})
		if err := errors.Join(r.Select(format.All(r)), format.Each(r, func(*format.Batch, format.Decoder) error { return nil })); err != nil {
			b.Fatal(err)
		}
	}
}
