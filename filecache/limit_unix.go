//go:build unix

package filecache

import (
	"math"
	"syscall"
)

// OpenFileLimit returns how many descriptors the process may open, and the most that this can be raised to.
func OpenFileLimit() (soft, hard int64) {
	limit := syscall.Rlimit{Cur: 256} // The lowest default of any Unix, should the call fail.
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)
	return int64(min(limit.Cur, math.MaxInt32)), int64(min(limit.Max, math.MaxInt32))
}
