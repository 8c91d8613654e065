package sql

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
)

// sketch prints a tree without its positions and zero fields.
func sketch(v reflect.Value) string {
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return sketch(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, sketch(v.Index(i)))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case reflect.Struct:
		switch x := v.Interface().(type) {
		case Literal:
			return [...]string{"NULL", "b", "", "d", "f", "'", "x"}[x.Kind] + x.Text
		case Name:
			return strings.Join(x.Parts, ".")
		case SelectItem:
			return strings.TrimSuffix(sketch(v.Field(0))+"@"+x.Alias, "@")
		case TableName:
			return x.String()
		}
		for field, value := range v.Fields() {
			if field.Name == "Type" {
				parts = append(parts, fmt.Sprint(value))
			} else if value.Kind() == reflect.Bool && value.Bool() {
				parts = append(parts, field.Name)
			} else if field.Name != "Pos" && !value.IsZero() {
				parts = append(parts, sketch(value))
			}
		}
		return v.Type().Name() + "(" + strings.Join(parts, " ") + ")"
	default:
		return fmt.Sprint(v)
	}
}

// examples returns the statements of testdata, each with its tree or error.
func examples(t testing.TB) (pairs [][2]string) {
	data, err := os.ReadFile("testdata/statements.txt")
	if err != nil {
		t.Fatal(err)
	}
	for record := range strings.SplitSeq(strings.TrimSpace(string(data)), "\n\n") {
		text, want, _ := strings.Cut(record, "\n=> ")
		pairs = append(pairs, [2]string{text, want})
	}
	return pairs
}

func outcome(text string) string {
	s, err := Parse(text)
	if err != nil {
		return err.Error()
	}
	return sketch(reflect.ValueOf(s))
}

func TestStatements(t *testing.T) {
	for _, e := range examples(t) {
		if got := outcome(e[0]); got != e[1] {
			t.Errorf("%s\n got %s\nwant %s", e[0], got, e[1])
		}
	}
}

func TestLimits(t *testing.T) {
	r := strings.Repeat
	for want, texts := range map[string][]string{
		"nested more than": {
			"SELECT " + r("(", 1e6), "SELECT 1" + r("+1", 1e6), "SELECT " + r("NOT ", 1e6), "SELECT a" + r("[1]", 1e6),
			"SELECT a" + r(".b", 1e6), r("(", 1e6), "SELECT 1 FROM " + r("(", 1e6), "SELECT 1 FROM t" + r(",t", 1e6),
			"SELECT 1" + r(" UNION SELECT 1", 1e5), "SELECT CAST(1 AS " + r("ARRAY<", 1e6),
			"SELECT " + r("(", 100) + "1" + r(r("+1", 100)+")", 100),
		},
		"parameters": {"SELECT f(?" + r(",?", MaxParams) + ")"},
		"the limit":  {r(" ", MaxLength+1)},
		"a name of":  {"SELECT " + r("a", MaxNameLength+1)},
	} {
		for _, text := range texts {
			if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.40s: got %v, want %q", text, err, want)
			}
		}
	}
	if _, err := ParseExpr("a=1" + r(" OR a=1", 1e5)); err != nil {
		t.Errorf("a long OR is not nesting: %v", err)
	}
}

func TestSplit(t *testing.T) {
	f := func(text, wantFirst, wantRest string, wantEnded bool) {
		t.Helper()
		if first, rest, ended := Split(text); first != wantFirst || rest != wantRest || ended != wantEnded {
			t.Errorf("Split(%q) = %q, %q, %v", text, first, rest, ended)
		}
	}
	f("a; b; c", "a", " b; c", true)
	f("a ';' `;` /*;*/ -- ;\n; -- end", "a ';' `;` /*;*/ -- ;\n", "", true)
	f("a '; b", "a '; b", "", false)
}

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		`SELECT 'plain'`:                        `SELECT 'plain'`,
		`CREATE USER u IDENTIFIED BY 'hunter2'`: `CREATE USER u IDENTIFIED BY '***'`,
		`CREATE USER u IDENTIFIED BY hunter2`:   `CREATE USER u IDENTIFIED BY '***'`,
		`("password" = 1234, "tls" = true)`:     `('***' = '***', '***' = true)`,
		`(url = "https://host/a?sig=hunter2")`:  `(url = '***')`,
		`s3("s3.secret_key" = "cut short`:       `s3('***' = '***'`,
	} {
		if got := Redact(text); got != want {
			t.Errorf("Redact(%q) = %q", text, got)
		}
	}
}

func TestParseColumns(t *testing.T) {
	columns, err := ParseColumns("id, `a b`, order, day = to_date(raw)")
	const want = "[Assignment(id) Assignment(a b) Assignment(order) Assignment(day Call(to_date [raw]))]"
	if got := sketch(reflect.ValueOf(columns)); err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, e := range examples(f) {
		f.Add(e[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse(text); err != nil {
			if e, ok := errors.AsType[*Error](err); !ok || e.Line == 0 {
				t.Errorf("no position in %v", err)
			}
		}
		if x, err := ParseExpr(QuoteString(text)); err != nil || x.(*Literal).Text != text {
			t.Errorf("quoted %q parses as %v, %v", text, x, err)
		}
		Split(Redact(text))
	})
}

func BenchmarkParseInsert(b *testing.B) {
	text := "INSERT INTO t VALUES " + strings.Repeat("(1234567, -12.50, 'some text', NULL, '2026-03-01 10:00:00'), ", 1e4) + "(1,2,3,4,5)"
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, err := Parse(text); err != nil {
			b.Fatal(err)
		}
	}
}
