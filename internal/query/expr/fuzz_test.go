package expr_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/expr"
)

func evaluateOnTexts(name string, texts ...string) (*column.Vector, error) {
	var args []*expr.Expr
	for _, text := range texts {
		args = append(args, expr.Text(text))
	}
	e, err := new(expr.Env).Call(name, args...)
	if err != nil {
		return nil, err
	}
	return expr.Evaluate(e)
}

func FuzzPathInTextAgreesWithPathInJSON(f *testing.F) {
	f.Add(` {"a" : [1, {"b": "]"}], "a": 2}`, "$.a[*].b")
	f.Add(`[[1], [2] `, "$[0][0]")
	f.Fuzz(func(t *testing.T, document, path string) {
		got, err := evaluateOnTexts("json_extract", document, path)
		if err != nil || !utf8.ValidString(document) {
			return
		}
		parsed, _ := evaluateOnTexts("json_parse_error_to_null", document)
		want, err := new(expr.Env).Call("json_extract", expr.Constant(parsed), expr.Text(path))
		if err != nil || column.Compare(got, 0, want.Value, 0) != 0 {
			t.Fatalf("%q at %q is %s, want %s: %v", document, path, column.AppendText(nil, got, 0), want, err)
		}
	})
}

func FuzzTimeFormatsGiveWellFormedValues(f *testing.F) {
	f.Add("1st March 2024 09:05:07.25 PM", "%D %M %Y %h:%i:%s.%f %p")
	f.Add("2024366", "%Y%j")
	f.Fuzz(func(t *testing.T, text, format string) {
		for _, name := range []string{"try_str_to_date", "date_format"} {
			if v, err := evaluateOnTexts(name, text, format); err == nil && v.Check() != nil {
				t.Fatalf("%s(%q, %q): %v", name, text, format, v.Check())
			}
		}
	})
}

func FuzzPathInManyDocumentsAgreesWithEachAlone(f *testing.F) {
	for seed := range uint64(100) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		r := rand.New(rand.NewPCG(seed, 0))
		pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
		documents := column.NewVector(column.Of(column.String))
		for frame := ""; documents.Len() < 300; {
			if frame == "" || r.IntN(8) == 0 {
				frame = pick(`{"a":{"b":@,"c":@},"d":@}`, `{"a":@,"a":@}`, ` { "d" : @ , "a" : [ @, @ ] } `, `[{"b":@},@]`, `{"a":{"b":@}}@`, `@`)
			}
			document := frame
			for strings.Contains(document, "@") {
				document = strings.Replace(document, "@", pick("1", "-2.5", `"x}"`, "null", `{"b": [3]}`, "[4,5]", "1", "22", "", "01", " 6", `7,"b":8`), 1)
			}
			documents.AppendString(document)
		}
		env, input := new(expr.Env), expr.Column(0, documents.Type, "")
		if r.IntN(2) == 0 {
			input, _ = env.Call("json_parse_error_to_null", input)
		}
		path := pick("$", "$.a", "$.a.b", "$.a.b[0]", "$.a[1]", "$.*", "$[*].b", "$.a.*", "$.z")
		e, _ := env.Call("json_extract", input, expr.Text(path))
		got, err := expr.NewEvaluator(e).Eval(&column.Batch{Rows: documents.Len(), Columns: []*column.Vector{documents}})
		if err != nil {
			t.Fatal(err)
		}
		for i := range documents.Len() {
			if want, _ := evaluateOnTexts("json_extract", string(documents.Bytes(i)), path); column.Compare(got, i, want, 0) != 0 {
				t.Fatalf("%q at %s is %s, but alone %s", documents.Bytes(i), path, column.AppendText(nil, got, i), column.AppendText(nil, want, 0))
			}
		}
	})
}
