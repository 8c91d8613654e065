// Package blockcache keeps blocks of remote files on local disks.
//
// The cache is disposable. Its files are never synced and are checked on every
// read, so one that is damaged, cut or missing is fetched again; and a failure to
// store a block fails no read. Remote files never change, so no block goes stale.
package blockcache

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math/bits"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/panjf2000/ants/v2"

	"github.com/doric-db/doric/filecache"
)

// Dir is a directory and the most bytes to keep in it, as file_cache_path gives them.
type Dir struct {
	Path  string `json:"path"`
	Limit int64  `json:"total_size"`
}

// Options configures a Cache.
type Options struct {
	FS vfs.FS
	// Files holds the handles of blocks, within the same limit as those of segments. It must be over FS.
	Files *filecache.Cache
	Dirs  []Dir
	// BlockBytes is the unit of fetching and keeping: 1 MiB.
	BlockBytes int64
	// Workers is how many folders are listed at once at the start: 8, which keeps several disks busy.
	Workers int
	Logger  *slog.Logger
}

// Cache is safe for concurrent use.
type Cache struct {
	Options
	dirs   []*directory
	total  int64 // Of the limits.
	loaded chan struct{}

	ctx       context.Context
	cancel    context.CancelFunc
	readAhead chan struct{} // A token for each background fetch.
	work      sync.WaitGroup

	mu       sync.Mutex
	fetching map[blockID]*fetch
}

// Open returns at once. The blocks already on disk serve reads while they are still being listed.
func Open(o Options) (*Cache, error) {
	o.BlockBytes, o.Workers, o.Logger = cmp.Or(o.BlockBytes, 1<<20), cmp.Or(o.Workers, 8), cmp.Or(o.Logger, slog.Default())
	c := &Cache{Options: o, loaded: make(chan struct{}), readAhead: make(chan struct{}, 32), fetching: map[blockID]*fetch{}}
	for _, dir := range o.Dirs {
		c.dirs, c.total = append(c.dirs, newDirectory(c, dir)), c.total+dir.Limit
	}
	if c.total <= 0 {
		return nil, errors.New("the file cache needs a directory with room in it")
	}
	pool, err := ants.NewPool(o.Workers)
	if err != nil {
		return nil, err
	}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.work.Go(func() { c.load(pool) })
	return c, nil
}

func (c *Cache) load(pool *ants.Pool) {
	defer pool.Release()
	var folders sync.WaitGroup
	found := make([][]string, len(c.dirs))
	for i, d := range c.dirs {
		found[i], _ = c.FS.List(d.Path) // It is made with its first block.
	}
	for k := 0; k < folderCount && c.ctx.Err() == nil; k++ {
		for i, d := range c.dirs {
			if len(found[i]) > 0 {
				folders.Add(1)
				_ = pool.Submit(func() { defer folders.Done(); d.loadFolder(byte(k)) }) // It fails only after Release.
			}
		}
	}
	folders.Wait()
	close(c.loaded)
}

// Loaded is closed once every block on disk has been listed.
func (c *Cache) Loaded() <-chan struct{} { return c.loaded }

func (c *Cache) loading() bool {
	select {
	case <-c.loaded:
		return false
	default:
		return true
	}
}

// Close cancels the fetches under way and waits for the background work. No read may start after it.
func (c *Cache) Close() {
	c.cancel()
	c.work.Wait()
}

// home returns the directory of a block. Each gets a share in proportion to its limit.
func (c *Cache) home(id blockID) *directory {
	point, _ := bits.Mul64(id.hash(), uint64(c.total))
	for _, d := range c.dirs {
		if point < uint64(d.Limit) {
			return d
		}
		point -= uint64(d.Limit)
	}
	panic("blockcache: a point beyond the limits")
}

// Stats describes one directory. Hits and misses count blocks.
type Stats struct {
	Dir
	Bytes, Blocks, Handles           int64
	Hits, Misses, Evictions, Damaged int64
}

// Stats describes each directory.
func (c *Cache) Stats() []Stats {
	all := make([]Stats, len(c.dirs))
	for i, d := range c.dirs {
		d.mu.Lock()
		all[i] = d.stats
		all[i].Dir, all[i].Bytes, all[i].Blocks = d.Dir, d.trial.bytes+d.hot.bytes, int64(len(d.entries))
		d.mu.Unlock()
		all[i].Handles = c.Files.HandlesUnder(d.Path)
	}
	return all
}
