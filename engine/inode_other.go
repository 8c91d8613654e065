//go:build !unix

package engine

import "github.com/cockroachdb/pebble/v2/vfs"

func inodeOf(vfs.FS, string) uint64 { return 0 }
