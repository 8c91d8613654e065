package node_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/formattest"
	"github.com/doric-db/doric/internal/format/parquet"
	"github.com/doric-db/doric/internal/node/nodetest"
)

func startWithFiles(t *testing.T, files map[string][]byte) *nodetest.Node {
	folder := t.TempDir()
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(folder, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return nodetest.Start(t, "user_files_secure_path="+folder)
}

func TestFilesAnswerAsTablesDoAndSkipPages(t *testing.T) {
	files := map[string][]byte{"indexed.parquet": formattest.Fixture(t, "indexed.parquet"), "indexed.orc": formattest.Fixture(t, "indexed.orc")}
	n := startWithFiles(t, files)
	n.Exec(`CREATE TABLE t AS SELECT * FROM local("file_path" = "indexed.parquet")`)
	const filter = " WHERE day BETWEEN '1969-12-25' AND '1970-01-05' AND i64 IS NOT NULL ORDER BY narrow, wide, nanos, i64, i32"
	want := n.Query("SELECT * FROM t" + filter)
	for name, data := range files {
		query := `SELECT * FROM local("file_path" = "` + name + `")` + filter
		n.Expect(query, want)
		if plan := n.Query("EXPLAIN ANALYZE " + query); want == "" || !regexp.MustCompile(`pages skipped\W+[1-9]`).MatchString(plan) {
			t.Error(plan)
		}
		n.Exec("TRUNCATE TABLE t")
		n.Load("t", string(data), "format", filepath.Ext(name)[1:])
		n.Expect("SELECT * FROM t"+filter, want)
	}
}

func TestTimeAfter9999IsShownButNotStored(t *testing.T) {
	var file bytes.Buffer
	late := column.VectorOf(column.DateTimeOf(6), column.Value{Int: column.MaxDateTime + 1})
	w, err := parquet.NewWriter(&file, []column.Field{{Name: "at", Type: late.Type}}, "")
	if err != nil || w.Write(&column.Batch{Rows: 1, Columns: []*column.Vector{late}}) != nil || w.Close() != nil {
		t.Fatal("cannot write the file", err)
	}
	n := startWithFiles(t, map[string][]byte{"late.parquet": file.Bytes()})
	const query = `SELECT * FROM local("file_path" = "late.parquet")`
	n.Expect(query, "10000-01-01 00:00:00.000000")
	n.Exec("CREATE TABLE t (at DATETIME(6))")
	if _, err := n.TryQuery("INSERT INTO t " + query); err == nil || !strings.Contains(err.Error(), "10000-01-01") {
		t.Error(err)
	}
	if reply := n.Load("t", file.String(), "format", "parquet"); !strings.Contains(reply.Message, "10000-01-01") {
		t.Error(reply)
	}
	n.Expect("SELECT count(*) FROM t", "0")
}
