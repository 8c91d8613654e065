// Package durable makes the names in directories outlast a power loss.
package durable

import (
	"errors"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// SyncDir makes durable what has been created, renamed or removed in a directory.
func SyncDir(fsys vfs.FS, dir string) error {
	opened, err := fsys.OpenDir(dir)
	if err != nil {
		return err
	}
	return errors.Join(opened.Sync(), opened.Close())
}

// MkdirAll makes a directory and the parents that it lacks, for their owner alone: they will hold rows, keys and password hashes.
func MkdirAll(fsys vfs.FS, dir string) error {
	existing := dir
	for _, err := fsys.Stat(existing); err != nil && fsys.PathDir(existing) != existing; _, err = fsys.Stat(existing) {
		existing = fsys.PathDir(existing)
	}
	if existing == dir {
		return nil
	}
	err := fsys.MkdirAll(dir, 0o700)
	for made := dir; made != existing && err == nil; {
		made = fsys.PathDir(made)
		err = SyncDir(fsys, made)
	}
	return err
}
