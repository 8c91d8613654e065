package blockcache

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// directory holds blocks within a limit. A new block is on trial, and becomes hot
// only when some of its bytes are read a second time. Blocks on trial leave first,
// so one large scan cannot flush the hot ones.
type directory struct {
	Dir
	cache *Cache

	mu         sync.Mutex
	entries    map[blockID]*entry
	trial, hot queue
	stats      Stats
	failing    bool // The last block could not be stored, and the log has said so.
}

// hotShare leaves a fifth of the limit for blocks to prove themselves in.
const hotShare = 0.8

type entry struct {
	id           blockID
	marks        uint64 // Of 64 evenly spaced bytes, those that have been read.
	lastOffset   int64  // Of the last read, plus one.
	queue        *queue
	older, newer *entry
}

// queue is a ring of entries through its own head.
type queue struct {
	head  entry
	bytes int64
}

func (q *queue) push(e *entry) {
	e.queue, e.older, e.newer = q, q.head.older, &q.head
	e.older.newer, q.head.older = e, e
	q.bytes += e.id.storedBytes()
}

func (q *queue) oldest() *entry { return q.head.newer }

func (e *entry) unlink() {
	e.older.newer, e.newer.older = e.newer, e.older
	e.queue.bytes -= e.id.storedBytes()
}

// reread notes a read within the block, and reports whether it repeats an earlier one.
func (e *entry) reread(offset, n int64) bool {
	step := (e.id.length() + 63) / 64
	first, end := (offset+step-1)/step, (offset+n+step-1)/step
	marks := (uint64(1)<<(end-first) - 1) << first
	repeats := e.marks&marks != 0 || e.lastOffset == offset+1
	e.marks, e.lastOffset = e.marks|marks, offset+1
	return repeats
}

func newDirectory(c *Cache, dir Dir) *directory {
	d := &directory{Dir: dir, cache: c, entries: map[blockID]*entry{}}
	for _, q := range []*queue{&d.trial, &d.hot} {
		q.head.older, q.head.newer = &q.head, &q.head
	}
	return d
}

func (d *directory) folderPath(folder byte) string {
	return d.cache.FS.PathJoin(d.Path, hex.EncodeToString([]byte{folder}))
}

func (d *directory) path(id blockID) string {
	return d.cache.FS.PathJoin(d.folderPath(id.folder()), id.name())
}

// loadFolder leaves alone whatever is not named as a block is.
func (d *directory) loadFolder(folder byte) {
	names, _ := d.cache.FS.List(d.folderPath(folder))
	ids := make([]blockID, 0, len(names))
	for _, name := range names {
		if id, ok := parseBlockID(name); ok && id.folder() == folder {
			ids = append(ids, id)
		}
	}
	d.admit(ids...)
}

// admit lists blocks that are on disk, and makes room for them.
func (d *directory) admit(ids ...blockID) {
	var evicted []blockID
	d.mu.Lock()
	for _, id := range ids {
		if d.entries[id] == nil {
			e := &entry{id: id}
			d.entries[id] = e
			d.trial.push(e)
		}
		for d.trial.bytes+d.hot.bytes > d.Limit { // The hot ones alone always fit.
			e := d.trial.oldest()
			e.unlink()
			delete(d.entries, e.id)
			evicted = append(evicted, e.id)
		}
	}
	d.stats.Evictions += int64(len(evicted))
	d.mu.Unlock()
	for _, id := range evicted {
		_ = d.cache.Files.Remove(d.path(id))
	}
}

func (d *directory) has(id blockID) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.entries[id] != nil
}

// read fills p from an offset within a block, and reports whether it could.
func (d *directory) read(id blockID, p []byte, offset int64) bool {
	listed := d.has(id)
	if !listed && !d.cache.loading() {
		return false
	}
	err := id.read(d.cache.Files.File(d.path(id)), p, offset)
	switch {
	case err == nil && !listed:
		d.admit(id)
	case err != nil && listed && d.forget(id) && !errors.Is(err, fs.ErrNotExist):
		d.mu.Lock()
		d.stats.Damaged++
		d.mu.Unlock()
	}
	return err == nil
}

// use records that a reader got some bytes of a block, from the disk or by a fetch.
func (d *directory) use(id blockID, offset, n int64, hit bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if hit {
		d.stats.Hits++
	} else {
		d.stats.Misses++
	}
	e := d.entries[id]
	if e == nil || !e.reread(offset, n) && e.queue == &d.trial {
		return
	}
	e.unlink()
	for d.hot.push(e); float64(d.hot.bytes) > hotShare*float64(d.Limit); {
		e = d.hot.oldest()
		e.unlink()
		d.trial.push(e)
	}
}

// forget removes a block, and reports whether it was listed.
func (d *directory) forget(id blockID) bool {
	d.mu.Lock()
	e := d.entries[id]
	if e != nil {
		e.unlink()
		delete(d.entries, id)
	}
	d.mu.Unlock()
	_ = d.cache.Files.Remove(d.path(id))
	return e != nil
}

func (d *directory) store(id blockID, data []byte) {
	err := d.writeFile(id, data)
	if err == nil {
		d.admit(id)
	} else {
		d.forget(id)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err != nil && !d.failing {
		d.cache.Logger.Warn("the file cache cannot store blocks", "path", d.Path, "error", err)
	}
	d.failing = err != nil
}

func (d *directory) writeFile(id blockID, data []byte) error {
	_ = d.cache.Files.Remove(d.path(id)) // A handle on an earlier, damaged copy must not outlive it.
	if err := d.cache.FS.MkdirAll(d.folderPath(id.folder()), 0o700); err != nil {
		return err
	}
	file, err := d.cache.FS.Create(d.path(id), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	return errors.Join(id.write(file, data), file.Close())
}
