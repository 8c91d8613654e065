//go:build unix

package filecache

import (
	"math"
	"syscall"
)

func openFileLimit() int64 {
	limit := syscall.Rlimit{Cur: 256} // The lowest default of any Unix, should the call fail.
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)
	return int64(min(limit.Cur, math.MaxInt32))
}
