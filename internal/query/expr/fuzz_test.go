package expr_test

import (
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
