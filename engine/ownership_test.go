package engine

import (
	"errors"
	"log/slog"
	"os"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/filecache/objstore/s3test"
	"github.com/doric-db/doric/meta"
)

var soleOwner = map[string]string{"sole_owner": "true"}

func wantShared(t *testing.T, e *Engine, s3 *s3test.Server, objects []string) {
	t.Helper()
	if err := e.Sweep(); !errors.Is(err, errShared) || !e.Resources()[0].Shared {
		t.Fatalf("the prefix is not seen to be shared: %v", err)
	}
	if got := s3.Keys(); !slices.Equal(got, objects) {
		t.Fatalf("the bucket has %q\nwant %q", got, objects)
	}
}

func TestAnOldSnapshotOfTheDiskDeletesNothing(t *testing.T) {
	n, s3 := newNode(t, Options{Manual: true}), s3test.Start(t)
	attach(t, n.Engine, s3, n.create(pairs("t", column.DuplicateKeys, 1)))
	must(t, load(n.table("t"), TxnOptions{}, keys(0, 9, 1)))
	n.coolAll()
	old := &node{t: t, options: n.options, clock: n.clock}
	disk := n.disk.CrashClone(vfs.CrashCloneCfg{})
	must(t, load(n.table("t"), TxnOptions{}, keys(9, 12, 1)))
	n.coolAll()
	objects := s3.Keys()

	old.start(disk)
	defer old.Close()
	must(t, old.DropTable("db", "t"))
	wantShared(t, old.Engine, s3, objects)
	wantRows(t, n.table("t"), keys(0, 12, 1))

	must(t, errors.Join(n.Close(), old.AlterResource(background, "r", soleOwner), old.Sweep()))
	old.wantObjects(s3)
}

func TestNeitherACopyOfTheFilesNorItsOriginalDeletes(t *testing.T) {
	dir, copied, s3 := t.TempDir(), t.TempDir(), s3test.Start(t)
	options := Options{Manual: true, Logger: slog.New(slog.DiscardHandler), FloodLeftBytes: constant(int64(1))}
	e, err := Open(dir, options)
	must(t, errors.Join(err, e.CreateDatabase("db")))
	table, err := e.CreateTable("db", pairs("t", column.DuplicateKeys, 1))
	must(t, err)
	attach(t, e, s3, table)
	must(t, e.AlterPolicy("p", map[string]string{"cooldown_datetime": "2000-01-01 00:00:00"}))
	must(t, errors.Join(load(table, TxnOptions{}, keys(0, 9, 1)), e.Sweep(), e.Close(), os.CopyFS(copied, os.DirFS(dir))))
	objects := s3.Keys()
	if len(objects) != 1 {
		t.Fatalf("the bucket has %q", objects)
	}

	original, err := Open(dir, options)
	must(t, errors.Join(err, original.Sweep()))
	objects = append(objects, original.Resources()[0].Prefix+copyMark)
	e, err = Open(copied, options)
	must(t, err)
	wantShared(t, e, s3, objects)
	must(t, errors.Join(original.DropTable("db", "t"), original.Sweep(), original.Close()))
	table, err = e.Table("db", "t")
	must(t, err)
	wantRows(t, table, keys(0, 9, 1))
	must(t, errors.Join(e.DropTable("db", "t"), e.Sweep()))
	if got := s3.Keys(); !slices.Equal(got, objects) || !original.Resources()[0].Shared {
		t.Fatalf("the bucket has %q\nwant %q", got, objects)
	}
	must(t, errors.Join(e.AlterResource(background, "r", soleOwner), e.Close()))
	e, err = Open(copied, options)
	must(t, errors.Join(err, e.Sweep(), e.Close()))
	if left := s3.Keys(); len(left) > 0 {
		t.Fatalf("its sole owner left %q", left)
	}
}

func TestOnlyItsOwnerCanReadADataDirectory(t *testing.T) {
	parent := t.TempDir()
	must(t, os.Mkdir(parent+"/given", 0o755))
	for _, dir := range []string{"/new", "/given"} {
		e, err := Open(parent+dir, Options{Manual: true, Logger: slog.New(slog.DiscardHandler)})
		must(t, err)
		must(t, e.Close())
	}
	for _, dir := range []string{"/new", "/given/" + meta.Dir, "/given/" + SegmentDir} {
		if info, err := os.Stat(parent + dir); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("%s: %v, %v", dir, info.Mode(), err)
		}
	}
}
