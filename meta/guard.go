package meta

import (
	"io"
	"strings"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// guardFS keeps failed writes from Pebble, which would end the process or
// panic with its locks held. At the first failure the disk is left as it is, as if
// the power had gone, and Pebble carries on in memory until the Store closes it.
type guardFS struct {
	vfs.FS
	memory *vfs.MemFS // Holds the files made after the failure.
	failed atomic.Pointer[error]

	witnesses witnesses
}

func newGuardFS(disk vfs.FS, dir string) *guardFS {
	return &guardFS{FS: disk, memory: vfs.NewMem(), witnesses: witnesses{fs: disk, dir: dir}}
}

func (g *guardFS) failure() error {
	if err := g.failed.Load(); err != nil {
		return *err
	}
	return nil
}

// change runs a change to the disk unless one has failed, and returns the first failure.
func (g *guardFS) change(op func() error) error {
	if g.failure() == nil {
		err := op()
		if err == nil {
			return nil
		}
		g.failed.CompareAndSwap(nil, &err)
	}
	return g.failure()
}

func (g *guardFS) create(name string, onDisk func() (vfs.File, error)) (file vfs.File, err error) {
	base := g.PathBase(name)
	if isManifest(base) {
		_ = g.change(func() error { return g.witnesses.forget(base) }) // The next change reports it.
	}
	if g.change(func() error { file, err = onDisk(); return err }) == nil {
		guarded := &guardFile{File: file, guard: g, table: strings.HasSuffix(name, ".sst")}
		if isManifest(base) || isLog(base) {
			guarded.written = &prefix{file: base}
		}
		return guarded, nil
	}
	if err := g.memory.MkdirAll(g.PathDir(name), 0o755); err != nil {
		return nil, err
	}
	return g.memory.Create(name, vfs.WriteCategoryUnspecified)
}

func (g *guardFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return g.create(name, func() (vfs.File, error) { return g.FS.Create(name, category) })
}

func (g *guardFS) ReuseForWrite(from, to string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return g.create(to, func() (vfs.File, error) { return g.FS.ReuseForWrite(from, to, category) })
}

// holder returns the file system that has the newest file of that name.
func (g *guardFS) holder(name string) vfs.FS {
	if g.failure() != nil {
		if info, err := g.memory.Stat(name); err == nil && !info.IsDir() {
			return g.memory
		}
	}
	return g.FS
}

func (g *guardFS) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	// Pebble only compares its last options with the present ones, which FormatVersion fixes. Damage there need not stop a start.
	if strings.HasPrefix(g.PathBase(name), "OPTIONS-") {
		return vfs.NewMemFile(nil), nil
	}
	return g.holder(name).Open(name, options...)
}

func (g *guardFS) Stat(name string) (vfs.FileInfo, error) { return g.holder(name).Stat(name) }

func (g *guardFS) OpenDir(name string) (vfs.File, error) {
	dir, err := g.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return &guardFile{File: dir, guard: g}, nil
}

func (g *guardFS) Rename(from, to string) error {
	if g.change(func() error { return g.FS.Rename(from, to) }) != nil {
		_ = g.memory.Rename(from, to) // It may be on the disk, where it must stay.
	}
	return nil
}

// Remove may fail as it likes: Pebble only logs that.
func (g *guardFS) Remove(name string) error {
	if g.failure() != nil {
		_ = g.memory.Remove(name) // As for Rename.
		return nil
	}
	return g.FS.Remove(name)
}

// Lock does nothing. The owner of the data directory locks the whole of it.
func (*guardFS) Lock(string) (io.Closer, error) { return io.NopCloser(nil), nil }

func (g *guardFS) Unwrap() vfs.FS { return g.FS }

// guardFile is a file that was opened on the disk for writing.
type guardFile struct {
	vfs.File
	guard *guardFS
	// A table is read back, so it must not seem whole when it is not. Pebble copes
	// with a failure to write one, by writing another.
	table bool
	// written is set for a file that gets witnesses. Pebble never writes and syncs one at once.
	written *prefix
}

func (f *guardFile) change(op func() error) error {
	if err := f.guard.change(op); f.table {
		return err
	}
	return nil
}

func (f *guardFile) Write(p []byte) (int, error) {
	if f.written != nil {
		_, _ = f.written.Write(p)
	}
	if err := f.change(func() error { _, err := f.File.Write(p); return err }); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (f *guardFile) Sync() error     { return f.sync(f.File.Sync) }
func (f *guardFile) SyncData() error { return f.sync(f.File.SyncData) }

func (f *guardFile) sync(op func() error) error {
	err := f.change(op)
	if f.written != nil && f.guard.failure() == nil {
		f.guard.witnesses.synced(*f.written)
	}
	return err
}

func (f *guardFile) SyncTo(length int64) (full bool, err error) {
	err = f.change(func() (err error) { full, err = f.File.SyncTo(length); return err })
	return full, err
}

// Preallocate is only advice. If the space is not there, the write that needs it will say so.
func (f *guardFile) Preallocate(offset, length int64) error {
	if f.guard.failure() == nil {
		_ = f.File.Preallocate(offset, length)
	}
	return nil
}

func (f *guardFile) Close() error {
	err := f.File.Close()
	return f.change(func() error { return err })
}
