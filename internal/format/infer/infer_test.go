package infer

import (
	"errors"
	"math/big"
	"strings"
	"testing"

	"github.com/doric-db/doric/column"
)

func nowhere() string { return "here" }

// read returns the type of the first of some columns, each given as values between bars, and its values as they would be stored.
func read(given Conventions, texts ...string) (column.Type, []string, error) {
	columns := make([]*Column, len(texts))
	for i, text := range texts {
		columns[i] = new(Column)
		for value := range strings.SplitSeq(text, "|") {
			columns[i].Add([]byte(value), nowhere)
		}
	}
	if err := Settle(columns, given); err != nil {
		return column.Type{}, nil, err
	}
	t, respell := columns[0].Type(), columns[0].Respeller()
	var stored []string
	for value := range strings.SplitSeq(texts[0], "|") {
		text := []byte(value)
		if respell != nil {
			text = respell(nil, text)
		}
		v, err := column.ParseValue(t, text, column.ConvertOptions{EmptyIsNull: true})
		if err != nil {
			return t, nil, err
		}
		stored = append(stored, string(column.AppendText(nil, v, 0)))
	}
	return t, stored, nil
}

func TestTypes(t *testing.T) {
	f := func(want string, texts ...string) {
		t.Helper()
		kind, stored, err := read(Conventions{}, texts...)
		if got := kind.String() + " " + strings.Join(stored, "|"); err != nil || got != want {
			t.Errorf("%q: got %s, %v; want %s", texts, got, err, want)
		}
	}
	f("bigint 1|-20|NULL|9223372036854775807", "1| -20 ||9223372036854775807")
	f("largeint 1|12345678901234567890", "1|12345678901234567890")
	f("text 10001|00501", "10001|00501")
	f("text +4712345678", "+4712345678")
	f("text 1|"+strings.Repeat("9", 40), "1|"+strings.Repeat("9", 40))
	f("double 1|0.097|1500|0.14358280700315548", "1|.097|1.5e3|0.14358280700315548")
	f("decimal(38,1) 0.5|9007199254740993.0", "0.5|9007199254740993")
	f("decimal(38,20) 0.12345678901234567891", "0.12345678901234567891")
	f("text 1.0e999", "1.0e999")
	f("text 12E34|1234|7e1", "12E34|1234|7e1")
	f("double 100000|0.5", "1E5|0.5")
	f("double 100000|0.01", "1E5|1e-2")
	f("text nan|inf", "nan|inf")
	f("text 1|n/a", "1|n/a")
	f("boolean 1|0", "TRUE|false")
	f("double 1234.5|-7", "1,234.50|−7")
	f("bigint 1234567|12", "1,234,567|12")
	f("double 1234.5|0.1", "1.234,5|0,10")
	f("double 1234.5", "1\u00a0234,5")
	f("bigint 12000|3", "12.000|3", "0,5")
	f("double 12|3", "12.000|3", "7")
	f("bigint 12000", "12,000", "1,234.5")
	f("double 1.234", "1,234", "0,5")
	f("text 10.0.0.1|192.168.100.200", "10.0.0.1|192.168.100.200")
	f("text 192.168.100.200", "192.168.100.200")
	f("text 555 123 456", "555 123 456")
	f("date 2024-01-31|2024-03-04", "2024-01-31|2024/3/4")
	f("date 2024-01-31|2024-04-03", "31/01/2024|03/04/2024")
	f("date 2024-03-04", "03/04/2024", "1/31/2024")
	f("date 2024-05-05", "5.5.2024")
	f("date 2000-01-01|2024-09-30|2024-03-04", "Jan 1 2000|30-Sept-2024|March 4, 2024")
	f("datetime 2024-01-31 00:05:00|2024-01-31 13:05:09", "1/31/2024 12:05 AM|1/31/2024 1:05:09 pm")
	f("datetime(2) 2024-01-31 00:00:00.00|2024-01-31 08:00:00.25", "2024-01-31|2024-01-31T10:00:00.25+02:00")
	f("text 2024-01-31 10:00:00.123456789", "2024-01-31 10:00:00.123456789")
	f("text 2023-02-30", "2023-02-30")
	f("text 31/01/24", "31/01/24")
	f("bigint 20240131", "20240131")
}

func TestAmbiguityIsAnErrorUntilSettled(t *testing.T) {
	f := func(cause error, given Conventions, want string, texts ...string) {
		t.Helper()
		if _, _, err := read(Conventions{}, texts...); !errors.Is(err, cause) {
			t.Errorf("%q: got %v, want %v", texts, err, cause)
		}
		if _, stored, err := read(given, texts...); err != nil || stored[0] != want {
			t.Errorf("%q under %v: got %q, %v; want %s", texts, given, stored, err, want)
		}
	}
	f(ErrDecimalMark, Conventions{Decimal: '.'}, "1234", "1,234|5")
	f(ErrDecimalMark, Conventions{Decimal: ','}, "1.234", "1,234|5")
	f(ErrDecimalMark, Conventions{Decimal: ','}, "1000", "1.000", "0,5", "0.5")
	f(ErrDateOrder, Conventions{DateOrder: DayFirst}, "2026-04-03", "03/04/2026")
	f(ErrDateOrder, Conventions{DateOrder: MonthFirst}, "2026-03-04", "03/04/2026", "31/1/2026", "1/31/2026")
}

func TestJSONTypes(t *testing.T) {
	for values, want := range map[string]string{
		`1|null`: "bigint", `1|2.5`: "double", `1e5`: "double", `"1"|"2"`: "text", `1|"x"`: "text", `true`: "boolean", `null`: "text",
		`"2024-01-31"`: "date", `"2024-01-31"|""`: "text", `[1,null]|[]`: "array<bigint>", `["a"]`: "array<text>",
		`[1,"a"]`: "json", `[[1]]`: "json", `{}|1`: "json", `[1]|1`: "json",
	} {
		var c Column
		for value := range strings.SplitSeq(values, "|") {
			c.AddJSON([]byte(value))
		}
		if got := c.Type().String(); got != want {
			t.Errorf("%s: got %s, want %s", values, got, want)
		}
	}
}

// FuzzNoDamage checks that every value fits the inferred type, and that a plain number keeps its exact value.
func FuzzNoDamage(f *testing.F) {
	for _, seed := range []string{"1|2.50", "1e22|123456789012345678", "1,234.5", "3/4/2024 1:05 PM|31/1/2024", "4.9e-324|0.1", "2024-01-31T10:00Z"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		kind, stored, err := read(Conventions{Decimal: '.', DateOrder: DayFirst}, text)
		if err != nil && kind.Kind != column.String {
			t.Fatalf("as %s: %v", kind, err)
		}
		for i, value := range strings.Split(text, "|") {
			if !kind.Kind.IsNumber() {
				break
			}
			if want, ok := new(big.Rat).SetString(value); ok {
				if got, _ := new(big.Rat).SetString(stored[i]); got == nil || got.Cmp(want) != 0 {
					t.Fatalf("%s became %s as %s", value, stored[i], kind)
				}
			}
		}
	})
}
