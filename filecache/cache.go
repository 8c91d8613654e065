// Package filecache turns a file's name into its bytes.
//
// Readers hold names, not descriptors. A descriptor is borrowed for one read, so
// however many files are in use, the idle descriptors stay within a fixed share
// of the process's limit, and none outlives its file.
package filecache

import (
	"container/list"
	"io"
	"math"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Options configures a Cache.
type Options struct {
	FS vfs.FS // Defaults to the operating system's.
	// MaxHandles is the setting file_cache_max_file_reader_cache_size. It is
	// lowered to a third of the open-file limit, and 0 turns caching off.
	MaxHandles func() int64
}

// Stats describes a Cache.
type Stats struct {
	Handles, Capacity       int64
	Hits, Misses, Evictions int64
}

// Cache keeps the most recently read files open. It is safe for concurrent use.
type Cache struct {
	fs         vfs.FS
	maxHandles func() int64
	share      int64 // Of the open-file limit.

	mu      sync.Mutex
	handles map[string]*handle
	recent  list.List // Of *handle, the newest first.
	stats   Stats
}

// handle is an open file. The cache holds one reference while it lists the
// handle, each read holds another, and whoever drops the last closes the file.
type handle struct {
	name  string
	place *list.Element
	refs  int

	open sync.Once
	file vfs.File
	err  error
}

// New returns an empty cache.
func New(o Options) *Cache {
	if o.FS == nil {
		o.FS = vfs.Default
	}
	if o.MaxHandles == nil {
		o.MaxHandles = func() int64 { return math.MaxInt64 }
	}
	limit, _ := OpenFileLimit()
	return &Cache{fs: o.FS, maxHandles: o.MaxHandles, share: limit / 3, handles: map[string]*handle{}}
}

// File returns a reader of the named file. It opens nothing and needs no closing.
func (c *Cache) File(name string) io.ReaderAt { return &file{c, name} }

type file struct {
	cache *Cache
	name  string
}

func (f *file) ReadAt(p []byte, off int64) (int, error) {
	c := f.cache
	h := c.acquire(f.name)
	defer c.release(h)
	if h.open.Do(func() { h.file, h.err = c.fs.Open(h.name) }); h.err != nil {
		return 0, h.err
	}
	return h.file.ReadAt(p, off)
}

func (c *Cache) capacity() int64 { return max(0, min(c.maxHandles(), c.share)) }

func (c *Cache) acquire(name string) *handle {
	capacity := c.capacity()
	c.mu.Lock()
	defer c.mu.Unlock()
	h := c.handles[name]
	if h != nil {
		c.stats.Hits++
		c.recent.MoveToFront(h.place)
	} else {
		c.stats.Misses++
		h = &handle{name: name, refs: 1}
		c.handles[name], h.place = h, c.recent.PushFront(h)
	}
	h.refs++
	for int64(len(c.handles)) > capacity {
		c.stats.Evictions++
		c.unlistLocked(c.recent.Back().Value.(*handle))
	}
	return h
}

func (c *Cache) release(h *handle) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if h.err != nil && h.place != nil {
		c.unlistLocked(h) // So that the next read tries again.
	}
	h.unrefLocked()
}

func (c *Cache) unlistLocked(h *handle) {
	delete(c.handles, h.name)
	c.recent.Remove(h.place)
	h.place = nil
	h.unrefLocked()
}

func (h *handle) unrefLocked() {
	if h.refs--; h.refs == 0 && h.err == nil {
		_ = h.file.Close() // Nothing was written, so nothing can be lost.
	}
}

// Remove deletes the named file. Its handle closes as soon as no read is using it.
func (c *Cache) Remove(name string) error {
	// With the handle still open the unlink is quick, and no later read can reopen the file.
	err := c.fs.Remove(name)
	c.mu.Lock()
	h := c.handles[name]
	if h == nil {
		c.mu.Unlock()
		return err
	}
	h.refs++
	c.unlistLocked(h)
	h.refs--
	last := h.refs == 0
	c.mu.Unlock()
	if last { // This close frees the file's blocks, which is too slow to do under the lock.
		_ = h.file.Close()
	}
	return err
}

// Close closes every handle that no read is using, and the others as their reads end.
func (c *Cache) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, h := range c.handles {
		c.unlistLocked(h)
	}
}

// Stats returns the current figures.
func (c *Cache) Stats() Stats {
	capacity := c.capacity()
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.stats
	s.Handles, s.Capacity = int64(len(c.handles)), capacity
	return s
}
