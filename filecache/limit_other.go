//go:build !unix

package filecache

// openFileLimit is the most handles that Windows gives a process.
func openFileLimit() int64 { return 1 << 24 }
