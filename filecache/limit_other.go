//go:build !unix

package filecache

// OpenFileLimit returns the most handles that Windows gives a process.
func OpenFileLimit() (soft, hard int64) { return 1 << 24, 1 << 24 }
