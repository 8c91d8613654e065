package importer_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/client"
	"github.com/doric-db/doric/internal/format/parquet"
	"github.com/doric-db/doric/internal/importer"
	"github.com/doric-db/doric/internal/node/nodetest"
)

const (
	tidy = "id,name,day,amount,zip\n1,Zoë,2024-03-04,1234.5,00501\n2,\"a, \"\"b\"\"\",2024-11-25,-7.25,10001\n"
	rows = "1\tZoë\t2024-03-04\t1234.5\t00501\n2\ta, \"b\"\t2024-11-25\t-7.25\t10001"
)

type fixture struct {
	*testing.T
	node *nodetest.Node
}

func newFixture(t *testing.T) fixture { return fixture{t, nodetest.Start(t)} }

// load runs the command on test.t with the given standard input, and returns what it prints.
func (f fixture) load(stdin string, arguments ...string) (string, error) {
	f.Helper()
	var options importer.Options
	if _, err := kong.Must(&options).Parse(append([]string{"--table", "test.t"}, arguments...)); err != nil {
		f.Fatal(err)
	}
	node, _ := client.NewHTTP(f.node.HTTPAddr(), client.Login{User: "root"})
	var out strings.Builder
	err := importer.Run(f.Context(), node, &options, importer.Streams{In: strings.NewReader(stdin), Out: &out, Err: &out})
	return out.String(), err
}

// gives requires that a file gives the rows, both in a table made from it and in that table once it exists.
func (f fixture) gives(want, file string, flags ...string) {
	f.Helper()
	for range 2 {
		if out, err := f.load(file, append([]string{"-", "--create"}, flags...)...); err != nil {
			f.Errorf("%.80q: %v\n%s", file, err, out)
			break
		}
		f.node.Expect("SELECT * FROM t ORDER BY 1", want)
		f.node.Exec("TRUNCATE TABLE t")
	}
	f.node.Exec("DROP TABLE IF EXISTS t")
}

func (f fixture) refuses(want, file string, flags ...string) {
	f.Helper()
	before := f.node.Query("SHOW TABLES")
	if _, err := f.load(file, append([]string{"-"}, flags...)...); err == nil || !strings.Contains(err.Error(), want) {
		f.Errorf("%.80q: got %v, want %s", file, err, want)
	}
	f.node.Expect("SHOW TABLES", before)
}

// parquet returns a file of one value.
func (f fixture) parquet(name string, kind column.Kind, value column.Value) string {
	f.Helper()
	return f.parquetOf(name, column.VectorOf(column.Of(kind), value))
}

func (f fixture) parquetOf(name string, v *column.Vector) string {
	f.Helper()
	var packed strings.Builder
	w, _ := parquet.NewWriter(&packed, []column.Field{{Name: name, Type: v.Type}}, "")
	if err := errors.Join(w.Write(&column.Batch{Rows: v.Len(), Columns: []*column.Vector{v}}), w.Close()); err != nil {
		f.Fatal(err)
	}
	return packed.String()
}

func (f fixture) save(contents ...string) (names []string) {
	f.Helper()
	for i, content := range contents {
		names = append(names, filepath.Join(f.TempDir(), fmt.Sprint("file", i)))
		if err := os.WriteFile(names[i], []byte(content), 0o600); err != nil {
			f.Fatal(err)
		}
	}
	return names
}

func TestUntidyFilesGiveTheSameTable(t *testing.T) {
	f := newFixture(t)
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(tidy) }
	utf16, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(tidy)
	windows, _ := charmap.Windows1252.NewEncoder().String(tidy)
	packer, _ := zstd.NewWriter(nil)
	for _, file := range []string{
		tidy, utf16, string(packer.EncodeAll([]byte(utf16), nil)),
		"\ufeff" + replace("\n", "\r\n"),
		replace("\n", "\r"),
		replace(", ", ", ", ",", "\t"),
		replace(", ", ", ", ",", ", "),
		replace("\n", ",\n") + ",,,,,\n  \n",
		"Sales, 2024\n\nExported by me,,,,\n" + replace("id,name", " ID ,Name"),
		"sep=;\n" + replace(", ", ", ", ",", ";", "1234.5", "1.234,50", "-7.25", "−7,25", "2024-03-04", "04.03.2024", "2024-11-25", "25.11.2024"),
		replace("1234.5", `"1,234.5"`, "2024-03-04", "3/4/2024", "2024-11-25", `"Nov 25, 2024"`) + "\n",
		`[{"id":1,"name":"Zoë","day":"2024-03-04","amount":1234.5,"zip":"00501"},
		  {"zip":"10001","id":2,"name":"a, \"b\"","day":"2024-11-25","amount":-725e-2}]`,
	} {
		var flags []string
		if strings.Contains(file, "3/4/2024") {
			flags = []string{"--date-order", "mdy"}
		}
		f.gives(rows, file, flags...)
	}
	f.gives(rows, windows, "--encoding", "windows-1252")
	f.gives(rows, tidy+"Total,,,1227.25,\nend\n", "--skip-footer", "2")
	f.gives(rows, replace("id,name,day,amount,zip\n", ""))
	f.gives("1\tNULL\n2\t5", "a,b\n1,NA\n2,5", "--null", "NA")
	f.gives("1\t2.5", "a;b\n1;2,5\nbad", "--max-filter-ratio", "0.5")
	f.gives("x, y\t\nz\tw", "a, b\n\"x, y\",\nz, w")
	f.gives("1\t(X11; Linux)\t2\n3\t(Mac; OS)\t4", "1,(X11; Linux),2\n3,(Mac; OS),4")
	f.gives("1.5\t2.5\n3.5\t4.5", "1,5;2,5\n3,5;4,5")
	f.gives("a\t1,2,3,4\nb\t5,6,7,8", "name;list\na;1,2,3,4\nb;5,6,7,8")
	f.gives("NO\t1\t2", "country,2019,2020\nNO,1,2")
	f.gives("1\t2\t3", "a,A,\n1,2,3")
	f.gives("1\t2\t[\"x\"]\t{\"n\":1}", `{"a":1,"A":2,"my\ttags":["x"],"o":{"n": 1}}`)

	f.gives("1\tNULL\t \n2\t3\tx", "a,b,c\n1, , \n2,3,x")
	f.gives("1234\tx", "a;b\n1.234;x", "--decimal", "comma")
	f.gives("1.234\t0.5", "a;b\n1.234;0.5")
	long := strings.Repeat("x", 300_000)
	f.gives("1\t"+long+"\t3\n2\ty\t4", "1,"+long+",3\n2,y,4")

	f.refuses("--decimal", "a;b\n1.234;x", "--create")
	f.refuses("more than 4096 fields", strings.Repeat("a,", 5000), "--create")
	f.refuses(`at "Zo\xeb`, windows, "--create")
	f.refuses("--encoding", windows, "--create")
	f.refuses("--skip-footer 1", tidy+"Total,,,1227.25,\n", "--create")
	f.refuses(`line 2: column d: "03/04/2026" is ambiguous`, "d\n03/04/2026", "--create")
	f.refuses("--decimal", "a;b\nx;1,234", "--create")
	f.refuses("line 3: the row has 1 fields", "a,b\n1,2\n3\n4,5", "--create")
	f.refuses("empty", "", "--create")
	f.refuses("--create", tidy)
}

func TestLateRowsShapeTheTable(t *testing.T) {
	f := newFixture(t)
	const early = 50_000
	if _, err := f.load("a,b,c\n"+strings.Repeat("1234,1234,12\n", early)+"00501,12345678901234567890,0.5\n", "-", "--create"); err != nil {
		t.Fatal(err)
	}
	f.node.Expect("SELECT * FROM t WHERE c < 1", "00501\t12345678901234567890\t0.5")
	f.node.Exec("DROP TABLE t")
	if _, err := f.load(strings.Repeat(`{"a":12345}`+"\n", early)+`{"a":0,"late":true}`, "-", "--create"); err != nil {
		t.Fatal(err)
	}
	f.node.Expect("SELECT * FROM t WHERE a = 0", "0\t1")
}

func TestExistingTable(t *testing.T) {
	f := newFixture(t)
	f.node.Exec(`CREATE TABLE t (k INT, d DATE, s STRING DEFAULT "none") DUPLICATE KEY(k)`)
	f.refuses("--skip-unknown", "k,other\n1,2")
	f.refuses(`"late" is not a column`, strings.Repeat(`{"k":12345}`+"\n", 50_000)+`{"k":0,"late":true}`)
	f.refuses("--skip-unknown", `{"k":1,"":2}`)
	f.refuses("--null applies only to csv", `{"k":1,"s":"NA"}`, "--null", "NA")
	f.refuses("need --create", "k\n1", "--text", "k")
	f.refuses("has no unique key", "k\n1", "--create", "--unique-key", "k")
	f.refuses("field 1 has values but no name", f.parquet("", column.Int, column.Value{Int: 1}))
	f.refuses(`line 6: column k: cannot convert "x"`, "Title\n\nD;K\n31/1/2024;1\n;\n1/2/2024;x")
	if _, err := f.load("other,D,K\n2,31 Jan 2024,1", "-", "--skip-unknown"); err != nil {
		t.Fatal(err)
	}
	f.node.Expect("SELECT * FROM t", "1\t2024-01-31\tnone")
}

func TestSeveralFilesLoadOnceUnderALabel(t *testing.T) {
	f := newFixture(t)
	arguments := f.save("v,id\nold,1\nnew,1\n", f.parquet("id", column.BigInt, column.Value{Int: 2}))
	arguments = append(arguments, "--create", "--label", "L", "--unique-key", "id")
	_, first := f.load("", arguments...)
	out, second := f.load("", arguments...)
	if err := errors.Join(first, second); err != nil || strings.Count(out, "skipped") != 2 {
		t.Fatal(out, err)
	}
	f.node.Expect("SELECT * FROM t ORDER BY id", "1\tnew\n2\tNULL")
}

func TestColumnsRetypedBetweenFilesWidenButNeverRound(t *testing.T) {
	f := newFixture(t)
	small, large := f.parquet("n", column.Int, column.Value{Int: 1}), f.parquet("n", column.BigInt, column.Value{Int: 1<<53 + 1})
	f.refuses("create the table first", large, append(f.save("n\n0.5"), "--create")...)
	if _, err := f.load("", append(f.save(small, large), "--create")...); err != nil {
		t.Fatal(err)
	}
	f.node.Expect("SELECT * FROM t ORDER BY n", "1\n9007199254740993")
}

func TestBytesThatTheEncodingLacksAreRefused(t *testing.T) {
	f := newFixture(t)
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		whole, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String("k,v\n1,\ufffd\n2,😀")
		f.gives("1\t\ufffd\n2\t😀", whole)
		f.refuses("the text is not valid utf-16", whole[:len(whole)-1], "--create")
		f.refuses("line 3: the text is not valid utf-16", whole[:len(whole)-2], "--create")
	}
	f.refuses("line 2: the text is not valid shift_jis", "k,v\n1,\x81\n", "--create", "--encoding", "shift_jis")
	f.refuses("not valid UTF-8", "\ufeffk,v\n1,\xe9\n", "--create", "--encoding", "windows-1252")
}

func TestUnknownKeysOfAStructAreRefused(t *testing.T) {
	f := newFixture(t)
	f.node.Exec("CREATE TABLE t (k INT, p STRUCT<x:INT>, m MAP<STRING,ARRAY<STRUCT<x:INT>>>) DUPLICATE KEY(k)")
	const extra = `{"k":1,"p":{"X":1,"y":2}}`
	f.refuses(`line 2: column p: "y" is not a field of struct<x:int>`, `{"k":0,"p":{"x":1}}`+"\n"+extra)
	f.refuses(`"z" is not a field`, `{"m":{"a":[{"x":1},{"z":2}]}}`)
	f.refuses(`"y" is not a field`, `{"p":"{\"x\":1,\"y\":2}"}`)
	f.refuses("no key of the object matches", `{"k":1,"p":{"y":2}}`, "--skip-unknown")
	wider := column.StructOf(column.Field{Name: "x", Type: column.Of(column.Int)}, column.Field{Name: "y", Type: column.Of(column.Int)})
	f.refuses(`column p: "y" is not a field`, f.parquetOf("p", column.NewVector(wider)))
	if _, err := f.load(extra, "-", "--skip-unknown"); err != nil {
		t.Fatal(err)
	}
	f.node.Expect("SELECT k, p FROM t", "1\t"+`{"x":1}`)
}
