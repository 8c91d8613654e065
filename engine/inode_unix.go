//go:build unix

package engine

import (
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// inodeOf returns 0 if the file system cannot say.
func inodeOf(fsys vfs.FS, path string) uint64 {
	if info, err := fsys.Stat(path); err == nil {
		if stat, ok := info.Sys().(*syscall.Stat_t); ok {
			return stat.Ino
		}
	}
	return 0
}
