package meta

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/doric-db/doric/rowset"
)

func mustOpen(t *testing.T, fs vfs.FS) *Store {
	t.Helper()
	s, err := Open("", Options{FS: fs, Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRefusals(t *testing.T) {
	fs := vfs.NewMem()
	if _, err := Open("", Options{FS: fs, MustExist: true}); !errors.Is(err, ErrNoStore) {
		t.Errorf("opening nothing: %v", err)
	}
	s := mustOpen(t, fs)
	b := s.NewBatch()
	b.setNumber([]byte{formatKey}, FormatVersion+1)
	must(t, errors.Join(b.Commit(nil), s.Close()))
	if _, err := Open("", Options{FS: fs}); !errors.Is(err, ErrNewerFormat) {
		t.Errorf("opening a newer format: %v", err)
	}
}

func TestIDsSurviveACrash(t *testing.T) {
	fs := vfs.NewCrashableMem()
	var last uint64
	for _, n := range []int{1, 3 * idsPerReservation, 7} {
		first, err := mustOpen(t, fs).IDs(n)
		if err != nil || first <= last {
			t.Fatalf("got ID %d after %d: %v", first, last, err)
		}
		last, fs = first+uint64(n)-1, fs.CrashClone(vfs.CrashCloneCfg{})
	}
}

func TestDeletesAreJoinedAndBounded(t *testing.T) {
	s := mustOpen(t, vfs.NewMem())
	m := rowset.Meta{ID: rowset.NewGenerator().Next(), Segments: []rowset.SegmentMeta{{Rows: 1000}, {Rows: 1000}}}
	b, slots := s.NewBatch(), 0
	b.PutRowset(Placement{Tablet: 7, First: 1, Last: 2}, &m)
	var all rowset.Deletes
	for row := range uint32(300) {
		var added rowset.Deletes
		added.Add(int(row%2), row)
		all = all.Union(added)
		slots = b.AddDeletes(m.ID, slots, added, all)
	}
	must(t, b.Commit(nil))
	got, err := s.Rowsets()
	must(t, err)
	if r := got[0]; r.Slots != slots || slots > maxSlots || !r.Deletes[0].Equals(all[0]) || !r.Deletes[1].Equals(all[1]) {
		t.Errorf("read %+v, want %d slots and %v", r, slots, all)
	}
	b = s.NewBatch()
	b.DeleteRowset(m.ID, slots)
	must(t, b.Commit(nil))
	if got, err := s.Rowsets(); len(got) > 0 || err != nil {
		t.Errorf("after deletion: %v, %v", got, err)
	}
}

func TestConcurrentCommitsShareSyncs(t *testing.T) {
	var syncs atomic.Int64
	s := mustOpen(t, errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSyncData || op.Kind == errorfs.OpFileSync {
			syncs.Add(1)
			time.Sleep(2 * time.Millisecond)
		}
		return nil
	})))
	syncs.Store(0)
	const commits = 64
	var wg sync.WaitGroup
	for i := range uint64(commits) {
		wg.Go(func() {
			b := s.NewBatch()
			b.PutVersion(i, 1)
			if err := b.Commit(nil); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if n := syncs.Load(); n == 0 || n > commits/2 {
		t.Errorf("%d commits took %d syncs", commits, n)
	}
}

// The disk fills at each write in turn, through log rotations and flushes. What was
// published is exactly what a crash then finds, and what was refused is not there.
func TestFullDiskAtEveryWrite(t *testing.T) {
	const commits = 6
	value := bytes.Repeat([]byte("doric"), 20_000) // Pebble's first memtable holds two.
	for failAt := int64(1); ; failAt++ {
		mem := vfs.NewCrashableMem()
		var left atomic.Int64
		left.Store(1 << 40)
		s := mustOpen(t, errorfs.Wrap(mem, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && op.Kind != errorfs.OpMkdirAll && left.Add(-1) <= 0 {
				return syscall.ENOSPC
			}
			return nil
		})))
		left.Store(failAt)
		published := map[string]bool{}
		put := func(b *Batch, name string) error {
			b.PutRecords(Record{"r", name, value})
			return b.Commit(func() { published[name] = true })
		}
		stale := s.NewBatch()
		for i := range commits {
			if err := put(s.NewBatch(), fmt.Sprint(i)); err != nil && !errors.Is(err, syscall.ENOSPC) {
				t.Fatal(err)
			}
			if i == commits/2 {
				must(t, s.db.Flush())
			}
		}
		if s.Err() == nil {
			if left.Load() > 0 {
				return
			}
			continue
		}
		if s.Reopen() == nil {
			t.Fatal("reopened for writing on a full disk")
		}
		if records, err := s.Records("r"); err != nil || len(records) < len(published) {
			t.Fatalf("write %d: read %d of %d records from a full disk: %v", failAt, len(records), len(published), err)
		}
		left.Store(1 << 40)
		must(t, s.Reopen())
		if err := put(stale, "stale"); !errors.Is(err, ErrReadOnly) {
			t.Fatalf("a batch from before the failure: %v", err)
		}
		must(t, put(s.NewBatch(), "last"))
		after := mustOpen(t, mem.CrashClone(vfs.CrashCloneCfg{}))
		records, err := after.Records("r")
		must(t, err)
		for _, r := range records {
			if !published[r.Name] {
				t.Fatalf("write %d: record %s is stored but was not published", failAt, r.Name)
			}
		}
		if len(records) != len(published) {
			t.Fatalf("write %d: %d records are stored but %d were published", failAt, len(records), len(published))
		}
		must(t, errors.Join(s.Close(), after.Close()))
	}
}
