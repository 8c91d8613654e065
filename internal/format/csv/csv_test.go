package csv

import (
	"bytes"
	stdcsv "encoding/csv"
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

var rfc4180 = Options{Separator: ",", Enclose: '"'}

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
		for options.PieceBytes = range len(text) + 2 {
			got, err := dump(iotest.OneByteReader(strings.NewReader(text)), options)
			if err != nil {
				got = []string{"fatal: " + err.Error()}
			}
			if !slices.EqualFunc(got, want, strings.HasPrefix) {
				t.Fatalf("%q in pieces of %d:\n got %q\nwant %q", text, options.PieceBytes, got, want)
			}
		}
	}
	f(Options{}, "")
	f(Options{}, "a,b\t\"c\"\n\\N\t\nnull\t x ", `1: "a,b" "\"c\""`, `2: NULL ""`, `3: "null" " x "`)
	f(Options{}, "\ufeffa\tb\r\n\r\n\n  \nc\t\\N\r\n", `1: "a" "b"`, `5: "c" NULL`)
	f(Options{Fields: 2}, "\\N\n1\t2\n1\t\\N\t3\n\xff\t2\n3\t4", "1: error: the row has 1 fields, not 2", `2: "1" "2"`,
		"3: error: the row has 3 fields", "4: error: the row is not valid UTF-8", `5: "3" "4"`)
	f(rfc4180, "\"x,y\",\"\"\"hi\"\"\"\r\n\"up\n\ndown\",\"\"\n\"\\N\",5\" nail\n", `1: "x,y" "\"hi\""`, `2: "up\n\ndown" ""`, `5: "\\N" "5\" nail"`)
	f(rfc4180, "a,b\n\"x\"y,z\nc,d", `1: "a" "b"`, "2: error: text follows the closing quote", `3: "c" "d"`)
	f(rfc4180, "a,b\nc,\"open\nd,e\n", "fatal: line 2: a quote is never closed")
	f(Options{Separator: ",", RefuseQuotes: true}, "a,b\"\nc,\"d\"\n", `fatal: line 2: a field starts with a double quote: set enclose:"`)
	f(Options{Separator: ",", Enclose: '"', Escape: '\\'}, `"6\" nail, \\",a\"b\c,\N`, `1: "6\" nail, \\" "a\"b\\c" NULL`)
	f(Options{Separator: ",", TrimQuotes: true}, `"a","",",b"`, `1: "a" "" "\"" "b\""`)
	f(Options{Separator: "||", LineEnd: "##", Enclose: '\''}, "a|b|||'c##'##'||d###||", `1: "a|b" "|'c"`, `2: "##" "d"`, `4: "#" ""`)
	f(Options{Separator: "\xa7"}, "é\xa7b\na§b", `1: "é" "b"`, "2: error: the row is not valid UTF-8")
	f(Options{Separator: ",", Enclose: '"', SkipSpaces: true}, "a,  \"b,\n\"\n \\N,", `1: "a" "b,\n"`, `3: NULL ""`)
	f(Options{HeaderRows: 1, Fields: 1}, "a\r1\r", "fatal: line 1: the lines do not end with")
	f(Options{SkipLines: 1, LineEnd: "\r\n"}, "a\n1\n", "fatal: the lines do not end with")
	f(Options{Separator: "|", LineEnd: "|\n"}, "a|b|\nc||\n", `1: "a" "b"`, `2: "c" ""`)
	f(Options{Separator: ",", Enclose: '"', SkipLines: 2, HeaderRows: 2}, "\"title\n\n\"a\nb\",c\nint,int\n1,2\n", `6: "1" "2"`)
	f(Options{Separator: ",", Enclose: '"', SkipEmptyRows: true}, ",\n1,\n , ,\r\n\"\",\"\"\n\"\"\"\",\n", `2: "1" ""`, `5: "\"" ""`)
}

func TestHeaderNamesTheFields(t *testing.T) {
	r, err := NewReader(strings.NewReader("\ufeff id ,,\"a,b\"\n"), Options{Separator: ",", Enclose: '"', HeaderRows: 1})
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, f := range r.Fields() {
		names = append(names, f.Name)
	}
	if want := []string{"id", "c2", "a,b"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}

func TestBrokenStreamIsAnError(t *testing.T) {
	source := io.MultiReader(strings.NewReader("1\t2\n3\t4"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := dump(source, Options{Fields: 2}); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestEndlessRowHitsTheLimit(t *testing.T) {
	if _, err := dump(endless{}, Options{Fields: 1}); err == nil || !strings.Contains(err.Error(), "line 1: the row is longer than") {
		t.Errorf("got %v", err)
	}
}

var dialects = []Options{
	rfc4180,
	{Separator: ",", Enclose: '"', Escape: '\\', SkipEmptyRows: true},
	{Separator: ",,", LineEnd: "\r\n", Enclose: '"', Escape: '\\'},
	{Separator: ",", TrimQuotes: true, SkipLines: 1, HeaderRows: 1},
	{Separator: ",", RefuseQuotes: true},
	{Separator: ",", Enclose: '"', SkipSpaces: true},
}

func randomText(random *rand.Rand, n int) string {
	parts := []string{",", ",", "\n", "\r\n", `"`, `"`, `\`, `\N`, "a", "é", " "}
	var text strings.Builder
	for range random.IntN(n) {
		text.WriteString(parts[random.IntN(len(parts))])
	}
	return text.String()
}

// FuzzRead checks that cuts change nothing, and that encoding/csv agrees wherever it accepts the text.
func FuzzRead(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		f.Add(randomText(random, 30), uint8(random.IntN(20)))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		for _, options := range dialects {
			options.Fields = 2
			whole, wholeErr := dump(strings.NewReader(text), options)
			options.PieceBytes = int(size) + 1
			cut, cutErr := dump(strings.NewReader(text), options)
			if fmt.Sprint(wholeErr) != fmt.Sprint(cutErr) || wholeErr == nil && !slices.Equal(whole, cut) {
				t.Fatalf("%+v:\nwhole %q, %v\n  cut %q, %v", options, whole, wholeErr, cut, cutErr)
			}
		}
		std := stdcsv.NewReader(strings.NewReader(text))
		std.FieldsPerRecord = 2
		records, err := std.ReadAll()
		if err != nil || !utf8.ValidString(text) || strings.ContainsAny(text, "\r\\\ufeff") {
			return
		}
		got, err := dump(strings.NewReader(text), rfc4180)
		if err != nil || !slices.EqualFunc(got, records, func(line string, r []string) bool { return strings.HasSuffix(line, fmt.Sprintf(": %q %q", r[0], r[1])) }) {
			t.Fatalf("got %q, %v; want %q", got, err, records)
		}
	})
}

func TestWrittenRowsReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, options := range []Options{rfc4180, {Separator: "aa", LineEnd: " ,", Enclose: '"'}} {
		for width := 1; width <= 3; width++ {
			b := column.NewBatch(slices.Repeat([]column.Type{column.Of(column.String)}, width))
			for b.Rows = 0; b.Rows < 2*column.BlockRows; b.Rows++ {
				for _, v := range b.Columns {
					v.AppendValue(column.Value{Null: random.IntN(9) == 0, Bytes: []byte(randomText(random, 4))})
				}
			}
			var file bytes.Buffer
			w, _ := NewWriter(&file, nil, options)
			if err := errors.Join(w.Write(b), w.Close()); err != nil {
				t.Fatal(err)
			}
			options.Fields, options.PieceBytes = width, 50_000
			r, _ := NewReader(&file, options)
			got := column.NewBatch(b.Types())
			err := errors.Join(r.Select(format.All(r)), format.Each(r, func(b *format.Batch, _ format.Decoder) error {
				got.AppendRange(&b.Batch, 0, b.Rows)
				return nil
			}))
			if err != nil || got.Rows != b.Rows {
				t.Fatalf("%+v: read %d rows of %d: %v", options, got.Rows, b.Rows, err)
			}
			for i, v := range b.Columns {
				for row := range b.Rows {
					if column.Compare(v, row, got.Columns[i], row) != 0 {
						t.Fatalf("%+v: row %d: got %q, want %q", options, row, got.Columns[i].Bytes(row), v.Bytes(row))
					}
				}
			}
		}
	}
}

func BenchmarkRead(b *testing.B) {
	var text []byte
	for i := range 100_000 {
		text = fmt.Appendf(text, "%d,2026-03-01 00:00:02,GET,\\N,https://example.com/item/%d,\"served, in %d ms\",%d,false\n", i*7919, i, i%977, i%31)
	}
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		r, _ := NewReader(bytes.NewReader(text), rfc4180)
		if err := errors.Join(r.Select(format.All(r)), format.Each(r, func(*format.Batch, format.Decoder) error { return nil })); err != nil {
			b.Fatal(err)
		}
	}
}
