package upgrade

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/filecache"
	"github.com/doric-db/doric/rowset/alpha"
	"github.com/doric-db/doric/rowset/alpha/alphatest"
	"github.com/doric-db/doric/rowset/rowsettest"
	"github.com/doric-db/doric/upgrade/rocks"
)

// TestRealTablet upgrades a tablet that Doris wrote. Another decoder gave the expected answers.
func TestRealTablet(t *testing.T) {
	shared := os.Getenv("DORIC_SHARED")
	if shared == "" {
		t.Skip("set DORIC_SHARED to the folder of public test files")
	}
	const tabletDir = "data/0/15007/368169781/"
	store := filepath.Join(shared, "legacy", "sample-meta")
	for _, kind := range headerKinds {
		r := &oldRoot{t: t, fs: vfs.Default, dir: t.TempDir()}
		r.check(os.CopyFS(r.dir, os.DirFS(filepath.Join(shared, "legacy", "sample"))))
		if kind != "json" {
			r.check(os.Remove(filepath.Join(r.dir, tabletDir, "olap_header.json")))
		}
		switch kind {
		case "store":
			r.check(os.CopyFS(filepath.Join(r.dir, oldStoreDir), os.DirFS(store)))
		case "hdr":
			headers, err := rocks.Read(vfs.Default, store, "meta", bytes.Clone)
			r.check(err)
			r.write(tabletDir+"15007.hdr", alphatest.Frame(4, headers["hdr_15007_368169781"], nil, 0))
		}
		report, err := r.upgrade(Options{})
		r.check(err)
		if got := report.Tablets[0]; len(report.Tablets) != 1 || got.Version != 4 || got.Rows != 9945 || len(got.Prepared) != 2 || got.Widened != nil {
			t.Fatalf("%s: %+v", kind, report)
		}
		r.expectClean()
		r.serve(func(s served) {
			checkSample(t, s.read(s.table(15007)))
			s.check(s.table(15007).Compact(t.Context()))
			s.check(s.Sweep())
		})
		r.serve(func(s served) { checkSample(t, s.read(s.table(15007))) })
	}
}

func checkSample(t *testing.T, rows *column.Batch) {
	var sums [5]int64
	var k9 float64
	for i := range rows.Rows {
		for col := range sums {
			sums[col] += rows.Columns[col].Ints[i]
		}
		k9 += rows.Columns[10].Floats[i]
	}
	if rows.Rows != 3315 || sums != [5]int64{-3315, 6647085, 0, 36504424530, 408152745} || math.Abs(k9-61056.64) > 0.01 {
		t.Fatalf("%d rows with the sums %v and %v", rows.Rows, sums, k9)
	}
	for row, want := range map[int]string{
		0:    "-128|1989|NULL|11011902|123.123|true|1989-03-21|1989-03-21 13:00:00|wangjing04|0.1|18.99",
		3314: "126|2012|NULL|11011892|123.123|false|1989-03-21|1989-03-21 14:00:00|wulin04|0.009|18.369",
	} {
		if got := rowsettest.Print(rows.Columns, row); !strings.HasPrefix(got, want) {
			t.Errorf("row %d is %s, want %s", row, got, want)
		}
	}
}

func FuzzHeader(f *testing.F) {
	r := newRoot(f)
	r.addScenarios(len(scenarios))
	for _, t := range r.tablets {
		f.Add(t.id, []byte(t.marshal()))
	}
	f.Fuzz(func(t *testing.T, id int64, data []byte) {
		h, err := parseHeader(alpha.NewMessage(data))
		planWith(t, r.fs, r.dir, id, h, err)
	})
}

func FuzzJSONHeader(f *testing.F) {
	r := newRoot(f)
	r.addScenarios(len(scenarios))
	for _, t := range r.tablets {
		h, _ := parseHeader(alpha.NewMessage([]byte(t.marshal())))
		data, err := json.Marshal(h)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(t.id, data)
	}
	f.Fuzz(func(t *testing.T, id int64, data []byte) {
		h, err := parseJSONHeader(data)
		planWith(t, r.fs, r.dir, id, h, err)
	})
}

// planWith plans a tablet of a root under another header.
func planWith(t *testing.T, fs vfs.FS, dir string, id int64, h *header, unread error) {
	root := &root{fs: fs, dir: dir, files: filecache.New(filecache.Options{FS: fs})}
	old := &tablet{root: root, tabletKey: tabletKey{id, 77}, dir: (&oldTablet{id: id}).path(""), name: TableName{"a", "b"}, header: h, err: unread}
	if err := old.plan(t.Context()); err == nil && old.report.Deleted > old.report.Rows {
		t.Fatalf("%+v", old.report)
	}
}
