package engine

import (
	"errors"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Even DROP must write to the metadata store. So once a disk runs low, a file
// holds some of it back, to be given up when the store finds no room.
const (
	reserveFile = "reserve"
	// reserveBytes covers the memtables that Pebble writes out as it reopens. A small disk gives an eighth.
	reserveBytes = 64 << 20
	lowDiskBytes = 4 << 30
)

// keepStoreWritable reopens a failed metadata store, or else looks after its reserve.
func (e *Engine) keepStoreWritable() error {
	fsys, usage := e.options.FS, e.diskUsage()
	path, size := fsys.PathJoin(e.dir, reserveFile), min(reserveBytes, usage.TotalBytes/8)
	_, err := fsys.Stat(path)
	switch held := err == nil; {
	case held && (e.meta.Err() != nil || usage.AvailBytes > 2*lowDiskBytes):
		err = fsys.Remove(path)
	case !held && e.meta.Err() == nil && usage.AvailBytes < lowDiskBytes && usage.AvailBytes > 2*size:
		err = allocate(fsys, path, int(size))
	default:
		err = nil
	}
	return errors.Join(err, e.meta.Reopen())
}

// allocate writes the bytes, since not every system can claim space in another way.
func allocate(fsys vfs.FS, path string, size int) error {
	file, err := fsys.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	zeros := make([]byte, 1<<20)
	for ; size > 0 && err == nil; size -= len(zeros) {
		_, err = file.Write(zeros[:min(size, len(zeros))])
	}
	return errors.Join(err, file.Close())
}
