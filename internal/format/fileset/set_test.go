package fileset

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/formattest"
	"github.com/doric-db/doric/internal/format/parquet"
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func folderOf(t *testing.T, files map[string]string) Folder {
	dir := t.TempDir()
	for name, data := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(data), 0o600))
	}
	return Folder(dir)
}

// parquetOf returns a file of rows that are spelled as structs.
func parquetOf(t *testing.T, fields []column.Field, rows ...string) string {
	v := column.NewVector(column.StructOf(fields...))
	for _, row := range rows {
		v.AppendRow(must(column.ParseValue(v.Type, []byte(row), column.ConvertOptions{})), 0)
	}
	var out strings.Builder
	w := must(parquet.NewWriter(&out, fields, ""))
	check(t, w.Write(&column.Batch{Rows: len(rows), Columns: v.Children}))
	check(t, w.Close())
	return out.String()
}

func field(name string, kind column.Kind) column.Field {
	return column.Field{Name: name, Type: column.Of(kind)}
}

func local(t *testing.T, folder Folder, pattern string, pairs ...string) (*Set, error) {
	properties := map[string]string{"file_path": pattern}
	for pair := range slices.Chunk(pairs, 2) {
		properties[pair[0]] = pair[1]
	}
	return Local(t.Context(), folder, Options{Properties: properties})
}

// scan returns the rows that match every hint. It seeks each pair of morsels the later first, as two workers may.
func scan(t *testing.T, s *Set, hints ...column.ColumnPredicate) (*column.Batch, map[string]int64, error) {
	var columns []int
	var types []column.Type
	for i, f := range s.Fields() {
		columns, types = append(columns, i), append(types, f.Type)
	}
	source := must(s.Open(t.Context(), columns, hints)).(*Source)
	defer source.Close()
	all := column.NewBatch(types)
	cursors := [2]column.Cursor{source.NewCursor(t.Context()), source.NewCursor(t.Context())}
	defer cursors[0].Close()
	defer cursors[1].Close()
	for first := 0; first < source.Morsels(); first += 2 {
		active := cursors[:min(2, source.Morsels()-first)]
		for i, c := range slices.Backward(active) {
			if err := c.Seek(first + i); err != nil {
				return nil, nil, err
			}
		}
		for _, c := range active {
			if err := drain(t, c, hints, all); err != nil {
				return nil, nil, err
			}
		}
	}
	return all, maps.Collect(source.Counters()), nil
}

func drain(t *testing.T, c column.Cursor, hints []column.ColumnPredicate, all *column.Batch) error {
	for {
		b, err := c.Next()
		if b == nil {
			return err
		}
		mask := column.Mask{}.Fill(b.Rows())
		for _, h := range hints {
			stats := b.Stats(h.Column)
			if verdict := h.Judge(&stats); verdict == column.Never {
				clear(mask)
			} else if verdict == column.Maybe {
				if err := b.Filter(h.Column, &h.Predicate, mask); err != nil {
					return err
				}
			}
		}
		rows := mask.AppendRows([]uint32{})
		for i := 0; i < len(all.Columns) && len(rows) > 0; i++ {
			v, err := b.Read(i, rows)
			if err != nil {
				return err
			}
			check(t, v.Check())
			all.Columns[i].AppendRange(v, 0, len(rows))
		}
		all.Rows += len(rows)
	}
}

func wantRows(t *testing.T, s *Set, hints []column.ColumnPredicate, want ...string) map[string]int64 {
	t.Helper()
	b, counters, err := scan(t, s, hints...)
	check(t, err)
	var got []string
	for i := range b.Rows {
		var line []byte
		for _, v := range b.Columns {
			line = append(column.AppendText(line, v, i), '|')
		}
		got = append(got, string(line[:len(line)-1]))
	}
	if !slices.Equal(got, want) {
		t.Errorf("\n got %q\nwant %q", got, want)
	}
	return counters
}

func equals(c int, x column.Value) []column.ColumnPredicate {
	return []column.ColumnPredicate{{Column: c, Predicate: column.OneOf(x)}}
}

func TestColumnsChangeBetweenFiles(t *testing.T) {
	point := func(fields ...column.Field) column.Field {
		return column.Field{Name: "p", Type: column.StructOf(fields...)}
	}
	folder := folderOf(t, map[string]string{
		"a.parquet": parquetOf(t, []column.Field{point(field("x", column.Int)), field("n", column.Int), field("code", column.Int), field("old", column.Date)},
			"{{1}, 1, 9, 2020-01-01}", "{null, 2, 100, null}"),
		"b.parquet": parquetOf(t, []column.Field{field("CODE", column.String), {Name: "n", Type: column.DecimalOf(5, 2)}, point(field("y", column.String), field("x", column.BigInt))},
			"{abc, 3.50, {z, 5000000000}}"),
		"c.parquet": parquetOf(t, []column.Field{field("n", column.TinyInt)}),
	})
	s := must(local(t, folder, "*.parquet"))
	if got := column.StructOf(s.Fields()...).String(); got != "struct<p:struct<x:bigint,y:text>,n:decimal(12,2),code:text,old:date>" {
		t.Error(got)
	}
	rows := []string{`{"x":1, "y":null}|1.00|9|2020-01-01`, "NULL|2.00|100|NULL", `{"x":5000000000, "y":"z"}|3.50|abc|NULL`}
	wantRows(t, s, nil, rows...)
	// As text, 9 lies outside the first file's bounds of 9 to 100.
	wantRows(t, s, equals(2, column.Value{Bytes: []byte("9")}), rows[0])
	if c := wantRows(t, s, equals(1, column.Value{Int: 350}), rows[2]); c["row groups skipped"] != 1 {
		t.Errorf("integers that become decimals keep their order: %v", c)
	}
	if c := wantRows(t, s, equals(3, column.Value{Int: column.Days(2020, 1, 1)}), rows[0]); c["files skipped"] != 2 {
		t.Errorf("files that lack the column cannot match: %v", c)
	}
}

func TestNumbersBesideADoubleAreNeverRounded(t *testing.T) {
	of := func(own, other column.Type, value string) *Set {
		return must(local(t, folderOf(t, map[string]string{
			"a.parquet": parquetOf(t, []column.Field{{Name: "n", Type: own}}, "{"+value+"}"),
			"b.parquet": parquetOf(t, []column.Field{{Name: "n", Type: other}}),
		}), "*"))
	}
	big, double, decimal := column.Of(column.BigInt), column.Of(column.Double), column.DecimalOf(30, 20)
	wantRows(t, of(big, double, "9007199254740991"), nil, "9007199254740991")
	wantRows(t, of(decimal, double, "0.1"), nil, "0.1")
	refused := func(s *Set, hints ...column.ColumnPredicate) {
		t.Helper()
		if _, _, err := scan(t, s, hints...); err == nil || !strings.Contains(err.Error(), "would round") {
			t.Errorf("%s: %v", s.Fields()[0].Type, err)
		}
	}
	refused(of(big, double, "9007199254740993"))
	refused(of(big, double, "9223372036854775807"))
	refused(of(decimal, double, "0.12345678901234567891"))
	refused(of(column.ArrayOf(column.StructOf(field("x", column.BigInt))), column.ArrayOf(column.StructOf(field("X", column.Float))), "[{-9007199254740993}]"))
	// Rounded bounds must not hide the row.
	above := column.Predicate{Low: column.Bound{Value: column.Value{Float: 1 << 53}, Set: true, Open: true}}
	refused(of(big, double, "9007199254740993"), column.ColumnPredicate{Predicate: above})
}

func TestRandomFiltersOverMixedFormats(t *testing.T) {
	files := map[string]string{}
	for _, name := range []string{"indexed.parquet", "indexed.orc", "encodings.parquet", "empty.parquet", "types.arrow"} {
		files[name] = string(formattest.Fixture(t, name))
	}
	files["retyped.parquet"] = parquetOf(t, []column.Field{field("i16", column.Double), field("i32", column.String), {Name: "day", Type: column.DateTimeOf(0)}, field("f32", column.Double)})
	s := must(local(t, folderOf(t, files), "*"))
	all, _, err := scan(t, s)
	check(t, err)
	r := rand.New(rand.NewPCG(1, 0))
	var pagesSkipped int64
	for range 40 {
		c := r.IntN(17)
		hints := []column.ColumnPredicate{{Column: c, Predicate: formattest.RandomPredicate(r, all.Columns[c])}}
		want := column.NewBatch(all.Types())
		formattest.Matching(want, all, hints)
		got, counters, err := scan(t, s, hints...)
		check(t, err)
		formattest.CheckSame(t, got, want)
		pagesSkipped += counters["pages skipped"]
	}
	if pagesSkipped == 0 {
		t.Error("no page was skipped")
	}
}

func TestFolders(t *testing.T) {
	folder := folderOf(t, map[string]string{
		"t/day=1/city=S%C3%A3o%2FP/0.json":               `{"a":1}`,
		"t/day=2/city=__HIVE_DEFAULT_PARTITION__/0.json": `{"b":[2]}`,
		"t/day=2/_SUCCESS":                               "",
	})
	s := must(local(t, folder, "t/**", "path_partition_keys", "city"))
	if s.VisibleFields() != 3 || s.Fields()[3].Name != "day" {
		t.Errorf("%d of %v are visible", s.VisibleFields(), s.Fields())
	}
	wantRows(t, s, nil, "1|NULL|São/P|1", "NULL|[2]|NULL|2")
	if c := wantRows(t, s, equals(3, column.Value{Bytes: []byte("2")}), "NULL|[2]|NULL|2"); c["files skipped"] != 1 {
		t.Error(c)
	}
}

func TestGlob(t *testing.T) {
	folder := folderOf(t, map[string]string{"a/08.csv": "", "a/09.csv": "", "a/10.csv": "", "a/b/c/x.csv": "", "a/.08.crc": "", "z.csv": ""})
	check(t, os.Symlink("..", filepath.Join(string(folder), "a/b/loop")))
	for pattern, want := range map[string]string{
		"a/*":             "a/08.csv a/09.csv a/10.csv",
		"a/{09..10}.csv":  "a/09.csv a/10.csv",
		"{a/?[0-8],z}.c*": "a/08.csv a/10.csv z.csv",
		"**/[xz].csv":     "a/b/c/x.csv z.csv",
		"*/*/loop/10.csv": "a/b/loop/10.csv",
		"a/.*":            "a/.08.crc",
		"none/*":          "",
	} {
		if got := strings.Join(must(Glob(t.Context(), folder, pattern)), " "); got != want {
			t.Errorf("%s: %s", pattern, got)
		}
	}
}

func TestTextKeepsItsOrderAcrossMorsels(t *testing.T) {
	var plain, zipped bytes.Buffer
	var want []string
	for i := range 12_000 {
		want = append(want, fmt.Sprintf("%d|%0150d", i, 0))
		fmt.Fprintln(&plain, want[i])
	}
	w := gzip.NewWriter(&zipped)
	must(w.Write(plain.Bytes()))
	check(t, w.Close())
	folder := folderOf(t, map[string]string{"a.csv": plain.String(), "b.csv.gz": zipped.String()})
	wantRows(t, must(local(t, folder, "*", "column_separator", "|")), nil, slices.Concat(want, want)...)
}

func TestRefusals(t *testing.T) {
	outside := folderOf(t, map[string]string{"other.csv": "1\n"})
	folder := folderOf(t, map[string]string{"d/ok.csv": "1\n", "ragged.csv": "1\n2\t3\n", "cut.parquet": "PAR1 and no more", "x.bin": ""})
	check(t, os.Symlink(string(outside), filepath.Join(string(folder), "out")))
	check(t, os.Symlink(filepath.Join("..", filepath.Base(string(outside)), "other.csv"), filepath.Join(string(folder), "link.csv")))
	for _, c := range [][]string{
		{"must lie under", "../x.csv"},
		{"must lie under", string(outside) + "/other.csv"},
		{"escapes", "link.csv"},
		{"escapes", "out/other.csv"},
		{"escapes", "out/*"},
		{"escapes", "{..,..}/other.csv"},
		{"no file matches", "*.orc"},
		{"no such file", "none.orc"},
		{"is a folder", "d", "format", "csv"},
		{"give the property format", "x.bin"},
		{`"cut.parquet": parquet: not a Parquet file`, "cut.parquet"},
		{`"ragged.csv": line 2`, "ragged.csv"},
		{`property "colour"`, "d/ok.csv", "colour", "red"},
		{"no folder named day=", "d/ok.csv", "path_partition_keys", "day"},
		{"alternatives", "{1..999}{1..999}"},
	} {
		s, err := local(t, folder, c[1], c[2:]...)
		if err == nil {
			_, _, err = scan(t, s)
		}
		if err == nil || !strings.Contains(err.Error(), c[0]) {
			t.Errorf("%q: %v", c[1:], err)
		}
	}
	if _, err := local(t, "", "d/ok.csv"); err == nil || !strings.Contains(err.Error(), "user_files_secure_path") {
		t.Error(err)
	}
	wantRows(t, must(local(t, folder, string(folder)+"/d/ok.csv", "backend_id", "1")), nil, "1")

	s := must(local(t, folder, "d/ok.csv"))
	check(t, os.WriteFile(filepath.Join(string(folder), "d/ok.csv"), []byte("1\t2\n"), 0o600))
	if _, _, err := scan(t, s); err == nil || !strings.Contains(err.Error(), "changed") {
		t.Error(err)
	}
}

func TestExport(t *testing.T) {
	fields := []column.Field{field("n", column.Int), field("s", column.String)}
	batch := &column.Batch{Rows: 2, Columns: []*column.Vector{
		column.VectorOf(fields[0].Type, column.Value{Int: 1}, column.Value{Null: true}),
		column.VectorOf(fields[1].Type, column.Value{Bytes: []byte("a\tb")}, column.Value{Bytes: []byte(`\N`)}),
	}}
	for _, name := range []string{"parquet", "csv_with_names", "json"} {
		folder := folderOf(t, nil)
		export := func() *Export {
			e := must(NewExport(t.Context(), folder, "out/r_", name, map[string]string{"max_file_size": "1B"}, fields))
			check(t, e.Write(batch))
			check(t, e.Write(batch))
			return e
		}
		check(t, export().Abort())
		e := export()
		result := must(e.Commit())
		check(t, e.Abort())
		s := must(local(t, folder, "out/*", "format", name, "enclose", `"`))
		var size int64
		for _, m := range s.members {
			size += m.size
		}
		if result.Files != 2 || result.Rows != 4 || result.Bytes != size || len(must(Glob(t.Context(), folder, "out/r_"+result.Pattern))) != 2 {
			t.Errorf("%s: %+v", name, result)
		}
		wantRows(t, s, nil, "1|a\tb", `NULL|\N`, "1|a\tb", `NULL|\N`)
	}
}

func TestExportKeepsItsOrderAcrossParts(t *testing.T) {
	fields := []column.Field{field("n", column.Int)}
	for _, name := range []string{"parquet", "csv"} {
		folder := folderOf(t, nil)
		e := must(NewExport(t.Context(), folder, "r_", name, nil, fields))
		var want []string
		for b := column.NewBatch([]column.Type{fields[0].Type}); len(want) < 4*parquet.GroupRows; b.Reset() {
			for ; b.Rows < 5000; b.Rows++ {
				b.Columns[0].AppendInt(int64(len(want)))
				want = append(want, strconv.Itoa(len(want)))
			}
			check(t, e.Write(b))
		}
		must(e.Commit())
		wantRows(t, must(local(t, folder, "*")), nil, want...)
	}
}

func TestLateJSONKeysAreColumns(t *testing.T) {
	const early = 50_000
	folder := folderOf(t, map[string]string{"a.json": strings.Repeat(`{"a":12345}`+"\n", early) + `{"late":7}`})
	wantRows(t, must(local(t, folder, "*")), nil, append(slices.Repeat([]string{"12345|NULL"}, early), "NULL|7")...)
}

func TestJSONIsNotWrittenOfBytesThatAreNotText(t *testing.T) {
	fields := []column.Field{field("b", column.Varbinary)}
	e := must(NewExport(t.Context(), folderOf(t, nil), "r_", "json", nil, fields))
	err := e.Write(&column.Batch{Rows: 1, Columns: []*column.Vector{column.VectorOf(fields[0].Type, column.Value{Bytes: []byte{0xff}})}})
	if err == nil {
		_, err = e.Commit()
	}
	if err == nil || !strings.Contains(err.Error(), "hex()") {
		t.Error(err)
	}
	check(t, e.Abort())
}
