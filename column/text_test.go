package column_test

import (
	"bytes"
	"encoding/json"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/columntest"
)

var (
	intType  = column.Of(column.Int)
	textType = column.Of(column.String)
	pairType = column.StructOf(column.Field{Name: "id", Type: intType}, column.Field{Name: "at", Type: column.DateTimeOf(0)})
)

// convertText converts one value, spelled as text, from one type to another. A failure gives "!" and its message.
func convertText(t *testing.T, text string, from, to column.Type, options column.ConvertOptions) string {
	t.Helper()
	src, err := column.ParseValue(from, []byte(text), column.ConvertOptions{})
	if err != nil {
		t.Fatal(err)
	}
	converter, err := column.NewConverter(from, to, options)
	if err != nil {
		return "!" + err.Error()
	}
	out, failures := converter.Convert(src)
	if err := out.Check(); err != nil {
		t.Fatalf("%s to %s: %v", text, to, err)
	}
	if len(failures) > 0 {
		return "!" + failures[0].Err.Error()
	}
	return columntest.Texts(out)[0]
}

func checkResult(t *testing.T, text string, to column.Type, got, want string) {
	t.Helper()
	if cause, fails := strings.CutPrefix(want, "!"); got != want && (!fails || !strings.HasPrefix(got, "!") || !strings.Contains(got, cause)) {
		t.Errorf("%s as %s: got %s, want %s", text, to, got, want)
	}
}

func TestParse(t *testing.T) {
	f := func(to column.Type, pairs ...string) {
		t.Helper()
		for pair := range slices.Chunk(pairs, 2) {
			checkResult(t, pair[0], to, convertText(t, pair[0], textType, to, column.ConvertOptions{}), pair[1])
		}
	}
	f(column.Of(column.TinyInt), "-128", "-128", " +7 ", "7", "1.0", "1", "1e2", "100", "128", "!range", "1.5", "!fraction", "", "!valid", "-", "!valid", "1x", "!valid")
	f(column.Of(column.BigInt), "-9223372036854775808", "-9223372036854775808", "9223372036854775808", "!range", "9999999999999999999", "!range")
	f(column.Of(column.LargeInt), column.MinInt128.String(), column.MinInt128.String(), column.MinInt128.String()[1:], "!range", "0e999999999999", "0")
	f(column.DecimalOf(5, 2), "1.005", "1.01", "-0.004", "0.00", "5.", "5.00", ".5", "0.50", "-125e-3", "-0.13", "999.995", "!range", "1.2.3", "!valid", "1e", "!valid")
	f(column.Of(column.Double), "0.1", "0.1", "-0.0", "-0", "1e21", "1e+21", "nan", "NaN", "-inf", "-Infinity", "1e999", "!range", "0x1p2", "!valid", "1_0", "!valid")
	f(column.Of(column.Float), "0.1", "0.1", "16777217", "16777216", "1e39", "!range")
	f(column.Of(column.Boolean), "TRUE", "1", "f", "0", "2", "!valid")
	f(column.Of(column.Date), "2024/2/9", "2024-02-09", "20240229", "2024-02-29", "2024-02-29 00:00:00", "2024-02-29",
		"2024-02-29 01:00:00", "!time of day", "1900-02-29", "!valid", "0000-00-00", "!valid", "03/04/2026", "!valid")
	f(column.DateTimeOf(3), "2023-12-31 23:59:59.9996", "2024-01-01 00:00:00.000", "1969-12-31 23:59:59.12349", "1969-12-31 23:59:59.123",
		"2024-01-01T08:00:00+08:00", "2024-01-01 00:00:00.000", "2024-07-01 12:00 Europe/Oslo", "2024-07-01 10:00:00.000",
		"2024-01-01 9:05", "2024-01-01 09:05:00.000", "2024-01-01 10:00:00 CST", "!valid", "2024-01-01 10:00.5", "!valid", "9999-12-31 23:59:59.9996", "!range")
	f(column.VarcharOf(3), "abc", "abc", "abcd", "!too long")
	f(column.Of(column.JSON), ` {"a": [1, 2]} `, `{"a":[1,2]}`, "{a}", "!valid")
	f(column.ArrayOf(column.ArrayOf(intType)), "[ [], null, [null,1] ]", "[[], null, [null, 1]]", "[1]", "!expected [", "[[1],]", "!a value", "[[1]]x", "!the end", "[[1,oops]]", "!oops")
	f(column.ArrayOf(textType), `['a,b', it's, "\u00e9\ud83d\ude00", "null"]`, `["a,b", "it's", "é😀", "null"]`, `["a]`, "!closing quote")
	f(column.MapOf(textType, textType), `{a:{"x":1}, null:b:c}`, `{"a":"{\"x\":1}", null:"b:c"}`, `{"x"}`, "!expected :")
	f(pairType, `{1, 2024-01-01 10:00:00}`, `{"id":1, "at":"2024-01-01 10:00:00"}`, `{AT:null, id:2}`, `{"id":2, "at":null}`, `{1}`, "!missing", `{id:1,id:2}`, "!too many", `{no:1}`, "!no field")
}

func TestConvert(t *testing.T) {
	f := func(options column.ConvertOptions, from column.Type, text string, to column.Type, want string) {
		t.Helper()
		checkResult(t, text, to, convertText(t, text, from, to, options), want)
	}
	load, cast := column.ConvertOptions{}, column.ConvertOptions{Cast: true}
	double, jsonType := column.Of(column.Double), column.Of(column.JSON)
	f(load, double, "1.005", column.DecimalOf(5, 2), "1.01")
	f(load, double, "-1.5", intType, "!fraction")
	f(cast, double, "-1.5", intType, "-1")
	f(cast, double, "NaN", intType, "!range")
	f(load, double, "1e20", column.Of(column.LargeInt), "100000000000000000000")
	f(load, double, "1e300", column.Of(column.Float), "!range")
	f(load, column.DecimalOf(9, 3), "-8.675", column.DecimalOf(5, 2), "-8.68")
	f(load, column.DecimalOf(38, 3), "0.1", double, "0.1")
	f(load, intType, "1000", column.DecimalOf(5, 2), "!range")
	f(load, intType, "2", column.Of(column.Boolean), "!range")
	f(cast, intType, "2", column.Of(column.Boolean), "1")
	f(load, intType, "20240229", column.Of(column.Date), "2024-02-29")
	f(cast, column.DateTimeOf(3), "1969-12-31 10:00:00.5", column.Of(column.Date), "1969-12-31")
	f(load, column.DateTimeOf(3), "1969-12-31 10:00:00.5", column.DateTimeOf(0), "1969-12-31 10:00:01")
	f(cast, column.DateTimeOf(3), "1969-12-31 10:00:00.5", column.Of(column.BigInt), "19691231100000")
	f(column.ConvertOptions{CutText: true}, textType, "aéé", column.VarcharOf(4), "aé")
	f(column.ConvertOptions{EmptyIsNull: true}, textType, "", intType, "NULL")
	f(load, column.Of(column.Varbinary), "\xff", textType, "!UTF-8")
	f(load, jsonType, `"5"`, intType, "5")
	f(load, jsonType, `{"other":[1],"id":3}`, pairType, `{"id":3, "at":null}`)
	f(load, column.MapOf(intType, column.Of(column.Boolean)), "{1:true}", jsonType, `{"1":true}`)
	f(load, column.ArrayOf(textType), `["1","x"]`, column.ArrayOf(intType), `!"x"`)
	f(load, column.StructOf(column.Field{Name: "ID", Type: textType}), `{7}`, pairType, `{"id":7, "at":null}`)
	f(load, column.ArrayOf(intType), "[]", intType, "!cannot convert array<int> to int")
}

func TestPrintThenParseGivesTheSameValue(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		v := columntest.Random(r, columntest.RandomType(r, 3), 20)
		for i, text := range columntest.Texts(v) {
			if v.IsNull(i) {
				continue
			}
			back, err := column.ParseValue(v.Type, []byte(text), column.ConvertOptions{})
			if err != nil || column.Compare(v, i, back, 0) != 0 {
				t.Fatalf("%s as %s: %v", text, v.Type, err)
			}
		}
	}
}

func TestEveryConversionIsWellFormed(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 3000 {
		depth := r.IntN(3)
		from, to := columntest.RandomType(r, depth), columntest.RandomType(r, depth)
		converter, err := column.NewConverter(from, to, column.ConvertOptions{Cast: r.IntN(2) == 0})
		if err != nil {
			continue
		}
		for _, src := range []*column.Vector{columntest.Random(r, from, 20), columntest.CodedParts(columntest.Random(r, from, 20))} {
			before := columntest.Texts(src)
			out, failures := converter.Convert(src)
			if err := out.Check(); err != nil || out.Len() != src.Len() || !slices.Equal(before, columntest.Texts(src)) {
				t.Fatalf("%s to %s: %d rows, %v", from, to, out.Len(), err)
			}
			for i := range before {
				failed := slices.ContainsFunc(failures, func(f column.Failure) bool { return f.Row == i })
				if out.IsNull(i) != (failed || src.IsNull(i)) {
					t.Fatalf("%s to %s: %s gave %s", from, to, before[i], columntest.Texts(out)[i])
				}
			}
		}
	}
}

func TestCalendarAgreesWithTheLibrary(t *testing.T) {
	for days := int64(column.MinDate); days <= column.MaxDate; days += 3 {
		want := time.Unix(days*86400, 0).UTC()
		year, month, day := column.Civil(days)
		if year != want.Year() || month != int(want.Month()) || day != want.Day() || column.Days(year, month, day) != days ||
			day == 1 && column.DaysInMonth(year, month) != want.AddDate(0, 1, -1).Day() {
			t.Fatalf("day %d: got %d-%d-%d, want %s", days, year, month, day, want)
		}
	}
}

func FuzzDecimalAgreesWithBig(f *testing.F) {
	for _, seed := range []string{"1.005", "-999.995", "7e-9", "12345678901234567890.123456789", "0.00000000000000000009"} {
		f.Add(seed, uint8(5), uint8(2))
		f.Add(seed, uint8(37), uint8(18))
	}
	f.Fuzz(func(t *testing.T, text string, precision, scale uint8) {
		p := int(precision)%column.MaxPrecision + 1
		to := column.DecimalOf(p, int(scale)%(p+1))
		got, err := column.ParseValue(to, []byte(text), column.ConvertOptions{})
		if _, exponent, _ := strings.Cut(strings.ToLower(text), "e"); strings.Trim(text, "0123456789.eE+-") != "" || len(exponent) > 3 {
			return // big.Rat has spellings of its own, and is slow on huge exponents.
		}
		exact, valid := new(big.Rat).SetString(text)
		if !valid || strings.ContainsAny(text, "/_xXbBoOpP") {
			if err == nil {
				t.Fatalf("%q was accepted", text)
			}
			return
		}
		want, _ := new(big.Int).SetString(strings.Replace(exact.FloatString(int(to.Scale)), ".", "", 1), 10)
		if fits := want.CmpAbs(column.Pow10(p).Big()) < 0; fits != (err == nil) || fits && got.Exact(0).Big().Cmp(want) != 0 {
			t.Fatalf("%q as %s: got %v, %v; want %s", text, to, got, err, want)
		}
	})
}

func FuzzParseLeavesAWellFormedVector(f *testing.F) {
	for seed, text := range []string{`[[1,2],[3]]`, `{"a":[1,{b:2}]}`, "2024-01-01T00:00:00.5+01", `{a:"\ud83d", b:[}`} {
		f.Add(uint64(seed), text)
	}
	f.Fuzz(func(t *testing.T, seed uint64, text string) {
		to := columntest.RandomType(rand.New(rand.NewPCG(seed, 0)), 3)
		converter, _ := column.NewConverter(column.Of(column.Varbinary), to, column.ConvertOptions{})
		value := column.Value{Bytes: []byte(text)}
		out, _ := converter.Convert(column.VectorOf(column.Of(column.Varbinary), value, value))
		if err := out.Check(); err != nil || column.Compare(out, 0, out, 1) != 0 {
			t.Fatalf("%q as %s: %v", text, to, err)
		}
	})
}

func FuzzConvertLeavesAWellFormedVector(f *testing.F) {
	for seed := range uint64(200) {
		f.Add(seed, seed%2 == 0)
	}
	f.Fuzz(func(t *testing.T, seed uint64, cast bool) {
		r := rand.New(rand.NewPCG(seed, 0))
		src, to := columntest.Random(r, columntest.RandomType(r, r.IntN(3)), 40), columntest.RandomType(r, r.IntN(3))
		options := column.ConvertOptions{Cast: cast, CutText: cast}
		together, err := column.NewConverter(src.Type, to, options)
		if err != nil {
			return
		}
		alone, _ := column.NewConverter(src.Type, to, options)
		out, failures := together.Convert(src)
		if err := out.Check(); err != nil {
			t.Fatalf("%s to %s: %v", src.Type, to, err)
		}
		for i := range src.Len() {
			row, failed := alone.Convert(src.Slice(i, i+1).Clone())
			listed := slices.ContainsFunc(failures, func(f column.Failure) bool { return f.Row == i })
			if column.Compare(out, i, row, 0) != 0 || listed != (len(failed) > 0) {
				t.Fatalf("%s as %s is %s, but alone %s", column.AppendText(nil, src, i), to, column.AppendText(nil, out, i), column.AppendText(nil, row, 0))
			}
		}
	})
}

func FuzzJSONAgreesWithLibrary(f *testing.F) {
	for _, text := range []string{` {"a" : [1, -0.5e+3, "x\n \u00e9"], "b":null} `, `[1,]`, `01`, `"a`, `tru`, ``, `1 2`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), `\ud`) || len(text) > column.MaxJSONDepth {
			return // The library takes half a surrogate pair, and deeper nesting.
		}
		var want bytes.Buffer
		valid := json.Compact(&want, []byte(text)) == nil && utf8.ValidString(text)
		converter, _ := column.NewConverter(column.Of(column.Varbinary), column.Of(column.JSON), column.ConvertOptions{})
		value := column.Value{Bytes: []byte(text)}
		out, _ := converter.Convert(column.VectorOf(column.Of(column.Varbinary), value, value))
		for i := range 2 {
			if out.IsNull(i) == valid || valid && string(out.Bytes(i)) != want.String() {
				t.Fatalf("%q gives %s, want %q", text, column.AppendText(nil, out, i), &want)
			}
		}
	})
}
