package upgrade

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/engine/catalog"
)

func newRoot(t testing.TB) *oldRoot { return &oldRoot{t: t, fs: vfs.NewCrashableMem(), dir: "/root"} }

func (r *oldRoot) upgrade(o Options) (Report, error) {
	o.FS = r.fs
	reports, err := Run(r.t.Context(), []string{r.dir}, o)
	if err != nil {
		return Report{}, err
	}
	return reports[0], nil
}

// Each of these adds a tablet and returns its rows as Doris would read them.
var scenarios = []func(r *oldRoot, id int64) string{
	func(r *oldRoot, id int64) string { // Overlapping versions: only the shortest path is read.
		t := r.tablet(id, "DUP_KEYS", "k INT 4", "v VARCHAR 12 NONE")
		t.delta(2, 2, "1|stale")
		t.delta(3, 3, "2|stale")
		t.delta(2, 3, "NULL|n 1|a / 2|b 3|c", "1|a 4|d")
		t.deleteWhere(4, "k>>1", "k<=3")
		t.delta(5, 5, "2|again")
		return "NULL|n 1|a 1|a 2|again 4|d"
	},
	func(r *oldRoot, id int64) string { // Later groups and versions win, and a load can delete.
		t := r.tablet(id, "UNIQUE_KEYS", "k CHAR 4", "v INT 4 REPLACE")
		t.delta(2, 2, "a|1 b|1 c|1 d|1 e|1", "b|2 c|2")
		t.delta(3, 3, "- a|0 d|0 z|0")
		t.deleteWhere(4, "k = e")
		t.delta(5, 5, "c|NULL d|5")
		t.pending(900, "b|9 y|9")
		return "b|2 c|NULL d|5"
	},
	func(r *oldRoot, id int64) string { // Linked schema changes drop a key and a value, and add two values.
		t := r.tablet(id, "AGG_KEYS", "k INT 4", "gone INT 4", "s BIGINT 8 SUM", "last INT 4 REPLACE", "hi DATE 3 MAX", "old INT 4 MAX")
		t.delta(2, 2, "1|1|10|1|2019-01-01|5 1|2|20|2|NULL|5 / 1|3|30|3|2018-01-01|5 2|1|NULL|4|NULL|5")
		t.Columns = []headerColumn{t.Columns[0], t.Columns[2], t.Columns[3], t.Columns[4]}
		t.addColumn("added INT 4 MAX").Default = new("7")
		t.addColumn("blank INT 4 REPLACE").Default = new("null")
		t.delta(3, 3, "2|5|NULL|2020-02-29|9|1")
		return "1|60|3|2019-01-01|7|NULL 2|5|NULL|2020-02-29|9|1"
	},
	func(r *oldRoot, id int64) string { // Doris's MIN is NULL if either side is.
		t := r.tablet(id, "AGG_KEYS", "k INT 4", "lo INT 4 MIN", "s DECIMAL 12 SUM")
		t.delta(2, 2, "1|5|0.5 2|NULL|1 3|4|1")
		t.delta(3, 3, "1|NULL|0.25 2|6|1 3|3|-2.125")
		return "1|NULL|0.750 2|NULL|2.000 3|3|-1.125"
	},
	func(r *oldRoot, id int64) string { // Every type.
		t := r.tablet(id, "DUP_KEYS", "a TINYINT 1", "b SMALLINT 2", "c INT 4", "d BIGINT 8", "e LARGEINT 16", "f DECIMAL 12",
			"g DATE 3", "h DATETIME 8", "i CHAR 3", "j VARCHAR 5", "k FLOAT 4 NONE", "l DOUBLE 8 NONE", "m UNSIGNED_TINYINT 1 NONE", "n UNSIGNED_BIGINT 8 NONE")
		t.Columns[2].Bloom = true
		nulls := strings.Repeat("NULL|", 13) + "NULL"
		row := "-128|-32768|-2147483648|-9223372036854775808|" + column.MinInt128.String() +
			"|-999999.001|0000-01-01|9999-12-31T23:59:59|é|abc|1.5|-0.1|255|18446744073709551615"
		t.delta(2, 2, nulls+" "+row)
		return nulls + " " + strings.Replace(row, "T", " ", 1)
	},
	func(r *oldRoot, id int64) string { // Values beyond what their columns declare.
		t := r.tablet(id, "UNIQUE_KEYS", "k DECIMAL 12", "v VARCHAR 4 REPLACE", "w VARCHAR 9 REPLACE")
		t.Columns[1].Nullable = false
		t.delta(2, 2, "1.0001|toolong|\xff 1.0002|NULL|x")
		return "1.000100000|toolong|\xff 1.000200000|NULL|x"
	},
	func(r *oldRoot, id int64) string { // A header from before segment groups.
		t := r.tablet(id, "DUP_KEYS", "k INT 4")
		d := delta{End: 7, Hash: 3}
		t.Deltas, t.Versions = nil, []fileVersion{{d, t.group(d.prefix(id), -1, "1 / 2")}}
		return "1 2"
	},
}

func (r *oldRoot) addScenarios(n int) (want []string) {
	for id, scenario := range scenarios[:n] {
		want = append(want, scenario(r, int64(id)))
	}
	return want
}

func (s served) expectAll(want []string) {
	s.t.Helper()
	for id, rows := range want {
		s.expect(int64(id), rows)
	}
}

func TestUpgradedTabletsAnswerAsBeforeAndTakeWrites(t *testing.T) {
	for _, kind := range headerKinds {
		t.Run(kind, func(t *testing.T) {
			r := newRoot(t)
			want := r.addScenarios(len(scenarios))
			r.finish(kind)
			before := tree(t, r.fs, r.dir)
			if _, err := engine.Open(r.dir, r.engineOptions()); !errors.Is(err, engine.ErrNeedsUpgrade) {
				t.Fatalf("serving the old layout gave %v", err)
			}
			plan, err := r.upgrade(Options{DryRun: true})
			if r.check(err); !maps.Equal(before, tree(t, r.fs, r.dir)) {
				t.Fatal("a dry run changed the root")
			}
			report, err := r.upgrade(Options{})
			if r.check(err); fmt.Sprint(plan) != fmt.Sprint(report) || !report.Tablets[3].Rewritten || report.Tablets[2].Rewritten || len(report.Tablets[5].Widened) != 3 {
				t.Fatalf("planned %+v\nand did %+v", plan, report)
			}
			r.expectClean()
			r.serve(func(s served) {
				s.expectAll(want)
				_, err := s.CommitPrepared(t.Context(), engine.TxnRef{Database: DefaultDatabase, Label: report.Tablets[1].Prepared[0]})
				s.check(err)
				s.load(1, "a|7|0", "d|7|0")
				s.check(s.table(2).Alter(catalog.AddColumn{Column: column.Column{Name: "z", Type: column.Of(column.Int), Nullable: true, Aggregation: column.Max}}))
				s.load(2, "1|1|8|NULL|1|2|NULL")
			})
			want[1], want[2] = "a|7 b|9 c|NULL d|7 y|9", "1|61|8|2019-01-01|7|2|NULL 2|5|NULL|2020-02-29|9|1|NULL"
			r.serve(func(s served) {
				s.expectAll(want)
				for id := range want {
					s.check(s.table(int64(id)).Compact(t.Context()))
				}
				s.check(s.Sweep())
			})
			r.serve(func(s served) { s.expectAll(want) })
		})
	}
}

// expectClean checks that no old name is left, and that another run does nothing.
func (r *oldRoot) expectClean() {
	r.t.Helper()
	files := tree(r.t, r.fs, r.dir)
	for name := range files {
		if strings.HasSuffix(name, ".idx") || strings.Contains(name, stagingDir) || strings.HasSuffix(name, ".dat") && !strings.Contains(name, engine.SegmentDir) {
			r.t.Fatalf("%s is left", name)
		}
	}
	if report, err := r.upgrade(Options{}); err != nil || report.Found != Upgraded || !maps.Equal(files, tree(r.t, r.fs, r.dir)) {
		r.t.Fatalf("another run gave %+v, %v", report, err)
	}
}

func TestDeleteConditions(t *testing.T) {
	for term, want := range map[string]string{
		"k=2": "NULL 1 3", "k*=2": "NULL 1 3", "k!=2": "NULL 2", "k<<2": "NULL 2 3", "k <= 2": "NULL 3", "k>>2": "NULL 1 2",
		"k>=2": "NULL 1", "k IS NULL": "1 2 3", "k is not null": "NULL", "k=": "NULL 1 2 3", "k>>2 longer than the column": "NULL 1 2",
	} {
		r := newRoot(t)
		tablet := r.tablet(1, "DUP_KEYS", "k VARCHAR 3")
		tablet.delta(2, 2, "NULL 1 2 3")
		tablet.deleteWhere(3, term)
		tablet.Conditions = append(tablet.Conditions, condition{4, []string{"k IS NOT NULL"}}) // Of a version to come.
		r.finish("hdr")
		_, err := r.upgrade(Options{})
		r.check(err)
		r.serve(func(s served) { s.expect(1, want) })
	}
}

func TestBadTabletStopsTheUpgradeBeforeAnyChange(t *testing.T) {
	const stem = "9_2_2_9172793704282665912_0_0"
	for cause, spoil := range map[string]func(*oldTablet){
		"version 3 is missing":      func(t *oldTablet) { t.delta(4, 4, "1|1") },
		stem + ".dat is missing":    func(t *oldTablet) { t.check(t.fs.Remove(t.dir + "/" + t.path(stem+".dat"))) },
		stem + ".idx: corrupt":      func(t *oldTablet) { t.write(t.path(stem+".idx"), []byte("x")) },
		stem + ".dat: corrupt":      func(t *oldTablet) { t.write(t.path(stem+".dat"), make([]byte, 99)) },
		"out of order":              func(t *oldTablet) { t.delta(3, 3, "2|1 1|1") },
		"the header says 5":         func(t *oldTablet) { *t.Deltas[1].Groups[0].Rows = 5 },
		"type HLL is unsupported":   func(t *oldTablet) { t.addColumn("h HLL 16387 HLL_UNION") },
		"is not of type BIGINT":     func(t *oldTablet) { t.Columns[1].Type = "BIGINT" },
		"row format":                func(t *oldTablet) { t.FileType = "OLAP_DATA_FILE" },
		"NOT NULL and has no":       func(t *oldTablet) { t.addColumn("n INT 4 MAX").Nullable = false },
		"names no column":           func(t *oldTablet) { t.deleteWhere(3, "nope=1") },
		"DELETE that is not publis": func(t *oldTablet) { t.Pending = []pendingLoad{{Txn: 5, Condition: &condition{}}} },
	} {
		good := newRoot(t)
		good.addScenarios(1)
		good.finish("store")
		bad := &oldRoot{t: t, fs: good.fs, dir: "/other"}
		tablet := bad.tablet(9, "AGG_KEYS", "k INT 4", "v INT 4 SUM")
		tablet.delta(2, 2, "1|1")
		spoil(tablet)
		bad.finish("store")
		before := tree(t, good.fs, "/")
		_, err := Run(t.Context(), []string{good.dir, bad.dir}, Options{FS: good.fs})
		if err == nil || !strings.Contains(err.Error(), "/other: tablet 9: ") || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %q, got %v", cause, err)
		}
		if !maps.Equal(before, tree(t, good.fs, "/")) {
			t.Errorf("%s: the disks were changed", cause)
		}
	}
}

func TestNames(t *testing.T) {
	for _, text := range []string{"x a.b", "1 a", "1 a.b c", "1 .b", "1 a.b\n1 a.c"} {
		if _, err := ReadNames(strings.NewReader(text)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
	r := newRoot(t)
	r.addScenarios(2)
	r.finish("json")
	if _, err := r.upgrade(Options{Names: map[int64]TableName{0: {DefaultDatabase, "tablet_1"}}}); err == nil {
		t.Error("two tablets took one name")
	}
	names, err := ReadNames(strings.NewReader("# Shop\n\n0\tshop.orders # First bucket\n99 other.node\n"))
	r.check(err)
	_, err = r.upgrade(Options{Names: names})
	r.check(err)
	r.serve(func(s served) {
		_, err := s.Table("shop", "orders")
		s.check(err)
		s.table(1)
	})
}

// lockedLinks keeps links and crashes apart. MemFS.Link takes its read lock twice, and deadlocks if CrashClone comes between.
type lockedLinks struct {
	vfs.FS
	mu *sync.Mutex
}

func (l lockedLinks) Link(from, to string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.FS.Link(from, to)
}

// TestCrashAtEveryFileOperation cuts the power before each change that one run makes, keeping none,
// some or all of what was not synced.
func TestCrashAtEveryFileOperation(t *testing.T) {
	r := newRoot(t)
	want := r.addScenarios(4)
	r.finish("store")
	disk, old := r.fs.(*vfs.MemFS), tree(t, r.fs, "/")
	var mu sync.Mutex
	var crashes []*vfs.MemFS
	random := rand.New(rand.NewPCG(1, 1))
	r.fs = errorfs.Wrap(lockedLinks{disk, &mu}, errorfs.InjectorFunc(func(op errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		for _, kept := range []int{0, 50, 100} {
			if op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
				crashes = append(crashes, disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: kept, RNG: random}))
			}
		}
		return nil
	}))
	_, err := r.upgrade(Options{})
	r.check(err)
	committed := 0
	for i, crashed := range crashes {
		r.fs = crashed
		if _, err := crashed.Stat("/root/pebble"); err == nil {
			committed++
			r.serve(func(s served) { s.expectAll(want) })
		} else {
			files := tree(t, crashed, "/")
			maps.DeleteFunc(files, func(name, _ string) bool { _, was := old[name]; return !was })
			if _, err := engine.Open(r.dir, r.engineOptions()); !maps.Equal(files, old) || !errors.Is(err, engine.ErrNeedsUpgrade) {
				t.Fatalf("crash %d left neither layout whole; serving gave %v", i, err)
			}
		}
		if _, err := r.upgrade(Options{}); err != nil {
			t.Fatalf("after crash %d: %v", i, err)
		}
		r.expectClean()
		r.serve(func(s served) { s.expectAll(want) })
	}
	if t.Logf("%d crashes, %d of them after the commit", len(crashes), committed); committed == 0 || committed == len(crashes) {
		t.Fail()
	}
}
