package engine

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/filecache/durable"
	"github.com/doric-db/doric/meta"
	"github.com/doric-db/doric/rowset"
)

// The parts of a data directory, besides meta.Dir.
const (
	// SegmentDir holds every rowset's files.
	SegmentDir = "segments"
	// LockFile is what Lock locks.
	LockFile = "LOCK"
	// UpgradeDir is where an upgrade stages the metadata, until it renames it to meta.Dir.
	UpgradeDir = "upgrade.tmp"
)

// Lock takes a data directory's one lock.
func Lock(fsys vfs.FS, dir string) (io.Closer, error) {
	lock, err := fsys.Lock(fsys.PathJoin(dir, LockFile))
	if err != nil {
		return nil, fmt.Errorf("cannot lock it; is another doric using it? (%w)", err)
	}
	return lock, nil
}

// CreateDirs durably creates a data directory and its SegmentDir.
func CreateDirs(fsys vfs.FS, dir string) error {
	return durable.MkdirAll(fsys, fsys.PathJoin(dir, SegmentDir))
}

func exists(fsys vfs.FS, path string) bool {
	_, err := fsys.Stat(path)
	return err == nil
}

func (e *Engine) segmentDir() string { return e.options.FS.PathJoin(e.dir, SegmentDir) }

func (e *Engine) openDirectory(readOnly bool) (err error) {
	fsys := e.options.FS
	switch known := exists(fsys, fsys.PathJoin(e.dir, meta.Dir)); {
	case !known && isDorisRoot(fsys, e.dir):
		return fmt.Errorf("%w; run: doric upgrade --data %s", ErrNeedsUpgrade, e.dir)
	case readOnly && !known:
		return meta.ErrNoStore
	case !readOnly:
		if err := CreateDirs(fsys, e.dir); err != nil {
			return err
		}
	}
	if e.lock, err = Lock(fsys, e.dir); err != nil {
		return err
	}
	files, err := e.segmentFiles()
	if err != nil {
		return err
	}
	e.meta, err = meta.Open(e.dir, meta.Options{FS: fsys, Logger: e.log, MustExist: len(files) > 0, ReadOnly: readOnly})
	if errors.Is(err, meta.ErrNoStore) && len(files) > 0 {
		return fmt.Errorf("it has %d segment files but %w; restore %s/ from a backup, or move %s/ away", len(files), meta.ErrNoStore, meta.Dir, SegmentDir)
	}
	return err
}

// segmentFiles lists the files that are named as only Doric names them.
func (e *Engine) segmentFiles() ([]string, error) {
	names, err := e.options.FS.List(e.segmentDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return slices.DeleteFunc(names, func(name string) bool {
		_, _, ours := rowset.ParseFileName(name)
		return !ours
	}), err
}

// isDorisRoot looks for a RocksDB store in meta/, a tablet in data/{shard}/{tablet}/, or an unfinished upgrade.
func isDorisRoot(fsys vfs.FS, dir string) bool {
	return exists(fsys, fsys.PathJoin(dir, "meta", "CURRENT")) || hasNumbered(fsys, fsys.PathJoin(dir, "data"), 2) ||
		exists(fsys, fsys.PathJoin(dir, UpgradeDir))
}

func hasNumbered(fsys vfs.FS, dir string, depth int) bool {
	if depth == 0 {
		return true
	}
	names, _ := fsys.List(dir) // What cannot be listed is not a tablet's directory.
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := strconv.ParseUint(name, 10, 64)
		return err == nil && hasNumbered(fsys, fsys.PathJoin(dir, name), depth-1)
	})
}

// diskWatch remembers the disk's free space for a moment, since every small load asks.
type diskWatch struct {
	mu    sync.Mutex
	asked time.Time
	usage vfs.DiskUsage
}

const diskWatchInterval = 20 * time.Millisecond

// diskUsage is zero if the file system cannot say.
func (e *Engine) diskUsage() vfs.DiskUsage {
	d := &e.disk
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Since(d.asked) > diskWatchInterval {
		d.usage, _ = e.options.FS.GetDiskUsage(e.dir)
		d.asked = time.Now()
	}
	return d.usage
}

// checkDisk stops writes before the disk is full, so that deletes and drops can still commit.
func (e *Engine) checkDisk() error {
	u := e.diskUsage()
	if u.TotalBytes == 0 || u.AvailBytes >= uint64(e.options.FloodLeftBytes()) ||
		(u.TotalBytes-u.AvailBytes)*100 < u.TotalBytes*uint64(e.options.FloodPercent()) {
		return nil
	}
	return fmt.Errorf("%w: %s has %d MiB free; see storage_flood_stage_usage_percent", ErrDiskFull, e.dir, u.AvailBytes>>20)
}
