package streamload

import (
	"bytes"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/internal/format/parquet"
	"github.com/doric-db/doric/internal/load/loadtest"
)

func gzipped(text string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func parquetFile(t *testing.T) string {
	var out bytes.Buffer
	long := column.Of(column.BigInt)
	w, err := parquet.NewWriter(&out, []column.Field{{Name: "extra", Type: long}, {Name: "K", Type: long}}, "")
	if err != nil {
		t.Fatal(err)
	}
	b := &column.Batch{Rows: 1, Columns: []*column.Vector{column.VectorOf(long, column.Value{Int: 9}), column.VectorOf(long, column.Value{Int: 1})}}
	if err := errors.Join(w.Write(b), w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestFormatsAndMapping(t *testing.T) {
	x := newFixture(t, loadtest.Definition(column.DuplicateKeys), Options{})
	f := func(want, body string, headers ...string) {
		t.Helper()
		x.loads(body, headers...)
		x.holds(want)
		if _, err := x.table.Delete(t.Context(), engine.Selection{}); err != nil {
			t.Fatal(err)
		}
	}
	f("", "")
	f("", "", "format:csv_with_names", "compress_type:gz")
	f("", "", "format:json")
	f("", "", "format:arrow")
	f("1||NULL 2|NULL|3", "1\t\t\n2\t\\N\t3")
	f("1|a,b|2", "title\x02x\x021\x01'a,b'\x012\x02", `column_separator:\x01`, `line_delimiter:\x02`, "enclose:'", "skip_lines:2")
	f(`1|"a"|2`, `1,"a",2`, "column_separator:,", "enclose:none")
	f("1|none|2", "N;K\nint;int\n2;1", "format:CSV_WITH_NAMES_AND_TYPES", "column_separator:;")
	f("2|none|1", "k\tn\n1\t2", "format:csv_with_names", "columns:n,k")
	f("1|a|2", gzipped("1\ta\t2"), "Content-Encoding:gzip")
	f("1|none|9", "4\t1\n5\t2", "columns:raw, `k`, twice=raw*2, n=twice+1", "where:k < 2 and raw = '4'")
	f("1|none|NULL 2|NULL|3", `{"K":1}`+"\n"+`{"k":2,"s":null,"n":"3"}`, "format:json")
	f("1|x|NULL", `{"rows":[{"id":1,"o":{"v":["x"]}}]}`, "format:json", "json_root:$.rows", "strip_outer_array:true", `jsonpaths:["$.id","$.o.v[0]"]`, "columns:k,s")
	f("1|none|NULL", parquetFile(t), "format:parquet")
	f("1|none|10", gzipped(parquetFile(t)), "format:parquet", "compress_type:GZ", "columns:k,extra,s,n=extra+1")
	f("1|none|18", "1\t2026-01-01 10:00:00Z", "columns:k,t,n=hour(cast(t as datetime))", "timezone:Asia/Shanghai")
}

func TestRefusals(t *testing.T) {
	f := newFixture(t, loadtest.Definition(column.DuplicateKeys), Options{MaxBytes: func() int64 { return 1 << 20 }})
	const row = "1\ta\t1\n"
	f.fails(`line 2: column n: cannot convert "x7" to int`, row+"2\tb\tx7")
	f.fails("line 1: column s:", "1\ttoo long\t1")
	f.fails("line 1: column k: it is NOT NULL", "\ta\t1")
	f.fails("line 2: column n:", "1\t1\n2\t9223372036854775807", "columns:k,x,n=cast(x as bigint)+k")
	f.fails("enclose:none", `1,"a",1`, "column_separator:,", "max_filter_ratio:1")
	f.fails(`the header names "m"`, "k\tm\n1\t1", "format:csv_with_names")
	f.fails("unknown data format, format=xml", row, "format:xml")
	f.fails("column k is NOT NULL and has no default", "a", "columns:s")
	f.fails("columns derives m", "1", "columns:k,m=1")
	f.fails("listed twice", row, "columns:k,K")
	f.fails("nope", row, "where:nope > 1")
	f.fails("UNIQUE KEY", row, "merge_type:DELETE")
	f.fails("jsonpaths has 1 paths for 3 columns", "{}", "format:json", `jsonpaths:["$.k"]`)
	f.fails("reading gz data", gzipped(row)[:20], "compress_type:gz")
	f.fails("body exceed max size", strings.Repeat(row, 200_000))
	f.fails("when decompressed", gzipped(strings.Repeat("\n", 11<<20)), "compress_type:gz")
	for _, header := range []string{
		"strict_mode:yes", "max_filter_ratio:2", "max_filter_ratio:NaN", "timeout:0", "timezone:Mars/Base", "enclose:ab", `column_separator:\x1`,
		"skip_lines:-1", "merge_type:UPSERT", "group_commit:on", "temporary_partitions:p", "hidden_columns:k", "json_root:$.a", "columns:k,,",
	} {
		name, _, _ := strings.Cut(header, ":")
		f.fails(name, row, header)
	}
}

func TestToleratedRowsAreCounted(t *testing.T) {
	definition := loadtest.Definition(column.DuplicateKeys)
	definition.Partitioning = catalog.Partitioning{Kind: catalog.ByRange, Columns: []string{"k"}}
	definition.Partitions = []catalog.PartitionSpec{{Name: "p", High: []catalog.Literal{{Text: "10"}}}}
	f := newFixture(t, definition, Options{})
	const body = "0\tskip\t0\n1\tabcdéf\tx\nx\ta\t1\n2\n10\ta\t1\n3\tfine\t3\n"
	f.fails("too many filtered rows (4 of 5 read): line 2", body, "max_filter_ratio:0.79", "where:k > 0")
	r := f.loads(body, "max_filter_ratio:0.6", "strict_mode:false", "where:k > 0")
	if r.NumberTotalRows != 6 || r.NumberLoadedRows != 2 || r.NumberFilteredRows != 3 || r.NumberUnselectedRows != 1 || r.LoadBytes != int64(len(body)) {
		t.Errorf("got %+v", r)
	}
	if f.holds("1|abcd|NULL 3|fine|3"); r.NumberCoercedValues != 2 {
		t.Errorf("%d values were coerced", r.NumberCoercedValues)
	}
	log := f.do(http.MethodGet, r.ErrorURL, nil)
	f.contains(log, "Reason: line 3: column k: cannot convert \"x\" to int: not a valid value. src line: [x\ta\t1]; \nReason: line 4: ")
	f.contains(log, "src line: [10\ta\t1]; \n")
}

func TestUniqueTable(t *testing.T) {
	definition := loadtest.Definition(column.UniqueKeys)
	definition.Columns[2].Nullable = false
	f := newFixture(t, definition, Options{})
	f.loads("1\ta\t1\n2\tb\t2\n3\tc\t3\n4\td\t4\n5\te\t5")
	f.loads("1", "merge_type:DELETE", "columns:k")
	f.loads("2\t\t\td\n3\tnew\t30\tu", "merge_type:MERGE", "columns:k,s,n,op", "delete:op='d'")
	f.loads(`{"k":4,"__DORIS_DELETE_SIGN__":1}`+"\n"+`{"k":6,"n":6}`, "format:json", "hidden_columns:__DORIS_DELETE_SIGN__")
	f.loads("50\t5\n70\t7", "partial_columns:true", "columns:n,k")
	f.holds("3|new|30 5|e|50 6|none|6 7|none|70")
	f.fails("", "8\t8", "unique_key_update_mode:UPDATE_FIXED_COLUMNS", "columns:k,n", "strict_mode:true")
	f.fails("k is missing", "8", "partial_columns:true", "columns:n")
	f.fails("column n: it is NOT NULL", "8\t\t\tu", "merge_type:MERGE", "columns:k,s,n,op", "delete:op='d'")
}

func TestHiddenSequence(t *testing.T) {
	definition := loadtest.Definition(column.UniqueKeys)
	definition.Properties = map[string]string{"function_column.sequence_type": "int"}
	f := newFixture(t, definition, Options{})
	f.fails("function_column.sequence_col", "1\ta\t1")
	f.loads("1\tnew\t9\n1\told\t2", "function_column.sequence_col:n")
	f.loads("1\tolder\t0\t8", "hidden_columns:__DORIS_SEQUENCE_COL__")
	f.holds("1|new|9")
}
