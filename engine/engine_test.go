package engine

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/meta"
)

func writeFile(t *testing.T, fs vfs.FS, path string) {
	t.Helper()
	must(t, fs.MkdirAll(fs.PathDir(path), 0o750))
	file, err := fs.Create(path, vfs.WriteCategoryUnspecified)
	must(t, err)
	must(t, file.Close())
}

func TestRefusedDirectories(t *testing.T) {
	n := newNode(t, Options{Manual: true, InlineBytes: -1})
	must(t, load(n.create(pairs("t", column.DuplicateKeys, 1)), TxnOptions{}, keys(0, 3, 0)))
	_, err := Open(testDir, n.optionsOn(n.disk))
	wantError(t, err, "another doric")
	_, err = Check(background, testDir, n.optionsOn(n.disk))
	wantError(t, err, "another doric")

	must(t, errors.Join(n.Close(), n.disk.RemoveAll(testDir+"/"+meta.Dir)))
	for range 2 {
		_, err = Open(testDir, n.optionsOn(n.disk))
		wantError(t, err, "1 segment files but there is no metadata store")
	}

	for _, path := range []string{"meta/CURRENT", "data/0/15007/368169781/15007.hdr", UpgradeDir + "/x"} {
		fs := vfs.NewMem()
		writeFile(t, fs, "old/"+path)
		_, err = Open("old", n.optionsOn(fs))
		wantError(t, err, "doric upgrade --data old")
		if names, _ := fs.List("old"); len(names) != 1 {
			t.Errorf("the old root now has %v", names)
		}
	}
}

// The first start is cut short at each write, by a power loss and by an error.
func TestInterruptedFirstStart(t *testing.T) {
	n := newNode(t, Options{Manual: true})
	for nth, writes := int64(1), new(atomic.Int64); writes.Swap(0) >= nth-1; nth++ {
		disk := vfs.NewCrashableMem()
		disks := []*vfs.MemFS{disk}
		e, err := Open(testDir, n.optionsOn(errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && writes.Add(1) == nth {
				disks = append(disks, disk.CrashClone(vfs.CrashCloneCfg{}))
				return syscall.EIO
			}
			return nil
		}))))
		if err == nil {
			must(t, e.Close())
		}
		for _, disk := range disks {
			e, err := Open(testDir, n.optionsOn(disk))
			must(t, err)
			must(t, errors.Join(e.CreateDatabase("db"), e.Close()))
		}
	}
}

func TestSpaceComesBack(t *testing.T) {
	n := newNode(t, Options{Manual: true, InlineBytes: -1})
	table := n.create(pairs("t", column.UniqueKeys, 2))
	writeFile(t, n.disk, n.rowsets.Path("notes_0.dat"))
	var oneCopy int64
	for v := range 7 {
		must(t, load(table, TxnOptions{}, keys(0, 3000, v)))
		if v == 0 {
			oneCopy = n.Stats().Bytes
		}
	}
	pinned, err := table.Snapshot()
	must(t, err)
	must(t, errors.Join(table.Compact(background), n.Sweep()))
	if s := n.Stats(); s.Bytes > oneCopy*11/10 || s.UnusedRowsets != 14 || s.Rows != 3000 {
		t.Fatalf("one copy is %d bytes: %+v", oneCopy, s)
	}
	must(t, load(table, TxnOptions{TwoPhase: true}, keys(0, 9, 0)))
	must(t, errors.Join(n.DropTable("db", "t"), n.Sweep()))
	if rows, err := readSnapshot(pinned); len(rows) != 3000 || err != nil || n.Stats().UnusedRowsets != 14 {
		t.Fatalf("the pinned snapshot reads %d rows, %v: %+v", len(rows), err, n.Stats())
	}
	pinned.Release()
	n.wantTidy()
	if names, _ := n.disk.List(n.segmentDir()); len(names) != 1 || names[0] != "notes_0.dat" {
		t.Fatalf("the files left are %v", names)
	}
	if _, err := table.Snapshot(); !errors.Is(err, ErrNoTable) {
		t.Fatal(err)
	}
	rowsets, _ := n.meta.Rowsets()
	versions, _ := n.meta.Versions()
	if tables, _ := n.meta.Tables(); len(rowsets)+len(versions)+len(tables) > 0 {
		t.Fatalf("the metadata still has %v, %v and %v", rowsets, versions, tables)
	}
}

func TestBackgroundWork(t *testing.T) {
	goroutines := runtime.NumGoroutine()
	n := newNode(t, Options{InlineBytes: -1, SweepInterval: constant(time.Millisecond)})
	d := pairs("t", column.DuplicateKeys, 1)
	d.Columns[0].Type, d.Partitioning = column.Of(column.Date), catalog.Partitioning{Kind: catalog.ByRange, Columns: []string{"k"}}
	for option, value := range map[string]string{"time_unit": "DAY", "start": "-1", "end": "1", "prefix": "p"} {
		d.Properties["dynamic_partition."+option] = value
	}
	table, today := n.create(d), []row{{"k": time.Now().UTC().Format(time.DateOnly)}}
	must(t, load(table, TxnOptions{}, today))
	x, err := begin(table, TxnOptions{Timeout: time.Hour}, today)
	must(t, err)
	n.clock.Add(int64(4 * 24 * time.Hour))
	eventually(t, "the load times out and the old partition's files go", func() bool {
		files, _ := n.segmentFiles()
		return len(files) == 0 && x.describe().Reason == ReasonTimeout
	})
	wantRows(t, table)
	must(t, n.Close())
	eventually(t, "the goroutines are gone", func() bool { return runtime.NumGoroutine() <= goroutines })
}

// smallDisk reports the free space that a test gives it.
type smallDisk struct {
	vfs.FS
	free atomic.Uint64
}

func (d *smallDisk) GetDiskUsage(string) (vfs.DiskUsage, error) {
	return vfs.DiskUsage{TotalBytes: 100 << 20, AvailBytes: d.free.Load()}, nil
}

func TestFullDisk(t *testing.T) {
	n := newNode(t, Options{Manual: true, InlineBytes: -1})
	must(t, load(n.create(pairs("t", column.UniqueKeys, 2)), TxnOptions{}, keys(0, 9, 1)))
	n.create(pairs("spare", column.UniqueKeys, 2))
	must(t, n.Close())
	disk := &smallDisk{FS: n.disk}
	disk.free.Store(5 << 20)
	var err error
	n.Engine, err = Open(testDir, n.optionsOn(disk))
	must(t, err)
	if err := load(n.table("t"), TxnOptions{}, keys(0, 9, 2)); !errors.Is(err, ErrDiskFull) {
		t.Fatal(err)
	}
	_, err = n.table("t").Delete(background, between(0, 5, 9))
	must(t, errors.Join(err, n.DropTable("db", "spare"), n.table("t").Compact(background)))
	disk.free.Store(50 << 20)
	eventually(t, "writes resume", func() bool { return load(n.table("t"), TxnOptions{}, keys(0, 1, 2)) == nil })

	// With no byte left it still starts, and serves reads.
	must(t, n.Close())
	n.onWrite(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileWrite {
			return syscall.ENOSPC
		}
		return nil
	})
	n.start(n.disk)
	wantRows(t, n.table("t"), keys(0, 1, 2), keys(1, 5, 1))
	wantError(t, n.CreateDatabase("more"), "no space left")
	n.onWrite(nil)
	n.wantTidy()
	must(t, n.CreateDatabase("more"))
}

func TestManyTabletsFewDescriptors(t *testing.T) {
	n := newNode(t, Options{Manual: true, InlineBytes: -1, OpenFiles: constant(20)})
	must(t, load(n.create(pairs("t", column.UniqueKeys, 1200)), TxnOptions{}, keys(0, 6000, 1)))
	n.crash()
	if s := n.Stats(); s.Files.Misses > 0 || s.Segments < 1100 {
		t.Fatalf("a start should read no segment: %+v", s)
	}
	wantRows(t, n.table("t"), keys(0, 6000, 1))
	if s := n.Stats(); s.OpenFiles > 20 {
		t.Fatalf("%d files are open", s.OpenFiles)
	}
	must(t, n.DropDatabase("db"))
	n.wantTidy()
}

func TestCheckFindsDamage(t *testing.T) {
	n := newNode(t, Options{Manual: true, InlineBytes: -1})
	table, other := n.create(pairs("t", column.UniqueKeys, 1)), n.create(pairs("other", column.UniqueKeys, 1))
	for i := range 4 {
		must(t, errors.Join(load(table, TxnOptions{}, keys(0, 50, i)), load(other, TxnOptions{}, keys(0, 5, i))))
	}
	var files []string
	tb := table.current.Load().tablets[0]
	for _, v := range tb.views {
		files = append(files, v.Rowset.Meta().Files()[0])
	}
	batch := n.meta.NewBatch()
	batch.DeleteRowset(tb.views[1].Rowset.Meta().ID, tb.spans[1].slots)
	must(t, errors.Join(batch.Commit(nil), n.Close(), n.disk.Remove(n.rowsets.Path(files[0]))))
	file, err := n.disk.OpenReadWrite(n.rowsets.Path(files[2]), vfs.WriteCategoryUnspecified)
	must(t, err)
	_, err = file.WriteAt([]byte("flip"), 9)
	must(t, errors.Join(err, file.Close()))

	before := n.disk.String()
	report, err := Check(background, testDir, n.optionsOn(n.disk))
	must(t, err)
	found := fmt.Sprint(report.Problems)
	if len(report.Problems) != 3 || !strings.Contains(found, "version 1 is followed by") || !strings.Contains(found, files[0]) ||
		!strings.Contains(found, files[2]) || fmt.Sprint(report.Orphans) != fmt.Sprint(files[1:2]) || n.disk.String() != before {
		t.Fatalf("%+v", report)
	}

	n.start(n.disk)
	if _, err := read(n.table("t")); !errors.Is(err, column.ErrCorrupt) {
		t.Fatal(err)
	}
	wantError(t, load(n.table("t"), TxnOptions{}, keys(0, 1, 0)), "is followed by")
	wantRows(t, n.table("other"), keys(0, 5, 3))
	must(t, n.Sweep())
	if !exists(n.disk, n.rowsets.Path(files[1])) {
		t.Error("a file that damaged metadata may have named was swept")
	}
}

func BenchmarkStartWithManyTablets(b *testing.B) {
	dir := b.TempDir()
	e, err := Open(dir, Options{})
	must(b, err)
	must(b, e.CreateDatabase("db"))
	table, err := e.CreateTable("db", pairs("t", column.UniqueKeys, 10_000))
	must(b, err)
	for v := range 3 {
		must(b, load(table, TxnOptions{}, keys(0, 100_000, v)))
	}
	for b.Loop() {
		must(b, e.Close())
		e, err = Open(dir, Options{})
		must(b, err)
	}
	must(b, e.Close())
}

func TestStartDoesNotWaitForDroppedData(t *testing.T) {
	restartAfterDropping := func(tablets int) (reads int64) {
		n := newNode(t, Options{Manual: true, InlineBytes: -1})
		must(t, load(n.create(pairs("t", column.UniqueKeys, tablets)), TxnOptions{}, keys(0, 10*tablets, 1)))
		must(t, n.DropTable("db", "t"))
		n.crash()
		reads = n.meta.Stats().Reads
		if names, err := n.segmentFiles(); len(names) < tablets*9/10 || err != nil || n.Stats().Files.Misses > 0 {
			t.Fatalf("a start should leave the files of %d tablets to the sweeper; %d are left, %v", tablets, len(names), err)
		}
		n.wantTidy()
		return reads
	}
	if few, many := restartAfterDropping(1), restartAfterDropping(200); few != many {
		t.Errorf("a start reads the metadata %d times after dropping one tablet, and %d after many", few, many)
	}
}
