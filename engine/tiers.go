package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/filecache/blockcache"
	"github.com/doric-db/doric/filecache/objstore"
	"github.com/doric-db/doric/rowset"
)

// CacheDir is the file cache's default place within a data directory.
const CacheDir = "file_cache"

// relistInterval catches an object that a request which had timed out went on to write.
const relistInterval = time.Hour

// tiers holds what cooled rowsets need. Engine.ddl is held to change its maps.
type tiers struct {
	blocks  *blockcache.Cache // Nil while checking, which must read the objects themselves.
	traffic objstore.Counters

	mu       sync.RWMutex
	remotes  map[uint64]*remote
	policies map[string]*Policy

	sweeping sync.Mutex
}

func (t *tiers) update(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
}

// openTiers sends no request, and does not wait for the cache's blocks to be listed.
func (e *Engine) openTiers(readOnly bool) error {
	t := &e.tiers
	t.remotes, t.policies = map[uint64]*remote{}, map[string]*Policy{}
	err := eachRecord(e, resourceRecord, func(r Resource) error {
		opened, err := e.openRemote(r, new(ownership))
		if err == nil {
			t.remotes[r.ID] = opened
		}
		return err
	})
	if err == nil {
		err = eachRecord(e, claimRecord, func(c claim) error {
			if r := t.remotes[c.Resource]; r != nil {
				r.owner.claim = c
			}
			return nil
		})
	}
	if err == nil {
		err = eachRecord(e, policyRecord, func(p Policy) error { t.policies[p.Name] = &p; return nil })
	}
	if err != nil || readOnly {
		return err
	}
	options := e.options.FileCache
	options.FS, options.Files, options.Logger = e.options.FS, e.files, e.log
	if len(options.Dirs) == 0 {
		const share, unknownDisk = 10, 10 << 30
		options.Dirs = []blockcache.Dir{{Path: options.FS.PathJoin(e.dir, CacheDir), Limit: cmp.Or(int64(e.diskUsage().TotalBytes/share), unknownDisk)}}
	}
	t.blocks, err = blockcache.Open(options)
	return err
}

func eachRecord[T any](e *Engine, kind string, visit func(T) error) error {
	records, err := e.meta.Records(kind)
	for i := 0; i < len(records) && err == nil; i++ {
		var value T
		if json.Unmarshal(records[i].Value, &value) != nil {
			return fmt.Errorf("%s %s: %w", kind, records[i].Name, column.ErrCorrupt)
		}
		err = visit(value)
	}
	return err
}

func (t *tiers) close() {
	if t.blocks != nil {
		t.blocks.Close()
	}
	for _, r := range t.allRemotes() {
		r.bucket.Close()
	}
}

// whileWanted returns what bounds a group commit's waits for remote storage: it ends when every caller has given up.
func (e *Engine) whileWanted(group []*request) (_ context.Context, done func()) {
	if !e.HasResources() {
		return e.ctx, func() {}
	}
	wanted, cancel := context.WithCancelCause(e.ctx)
	go func() {
		for _, r := range group {
			select {
			case <-r.ctx.Done():
			case <-wanted.Done():
				return
			}
		}
		cancel(context.Cause(group[0].ctx))
	}()
	return wanted, func() { cancel(nil) }
}

// remoteFile returns the bytes of a cooled segment. When ctx ends its reads do, though not the fetches that others may share.
func (e *Engine) remoteFile(ctx context.Context, resource uint64, name string, size int64) io.ReaderAt {
	fetch := func(_ context.Context, p []byte, offset int64) error {
		r, err := e.tiers.remote(resource) // Anew each time, since its keys may change.
		if err != nil {
			return err
		}
		if err := r.bucket.ReadAt(e.ctx, objstore.Object{Key: r.Prefix + name}, p, offset); err != nil {
			return fmt.Errorf("resource %s: %w", r.Name, err)
		}
		return nil
	}
	if e.tiers.blocks != nil {
		return e.tiers.blocks.File(ctx, name, size, fetch)
	}
	return wholeFile(sync.OnceValues(func() ([]byte, error) {
		data := make([]byte, size)
		return data, fetch(e.ctx, data, 0)
	}))
}

// wholeFile fetches all of a file at its first read.
type wholeFile func() ([]byte, error)

func (f wholeFile) ReadAt(p []byte, offset int64) (int, error) {
	data, err := f()
	if err != nil {
		return 0, err
	}
	return bytes.NewReader(data).ReadAt(p, offset)
}

// uploadSegment claims a segment's rowset, and then writes it.
func (e *Engine) uploadSegment(ctx context.Context, resource uint64, name string, write func(io.Writer) error) error {
	r, err := e.tiers.remote(resource)
	if err == nil {
		err = e.extendClaim(r, false, r.rowsetOf(name))
	}
	if err != nil {
		return err
	}
	return r.upload(ctx, name, write)
}

// upload makes an object of what write writes.
func (r *remote) upload(ctx context.Context, name string, write func(io.Writer) error) error {
	upload := r.bucket.Create(ctx, r.Prefix+name)
	defer upload.Abort()
	if err := write(upload); err != nil {
		return err
	}
	return upload.Close()
}

// collectRemotes deletes the objects that are no longer needed.
func (e *Engine) collectRemotes() (err error) {
	for _, r := range e.tiers.allRemotes() {
		if failure := e.collectRemote(e.ctx, r); failure != nil {
			err = errors.Join(err, fmt.Errorf("resource %s: %w", r.Name, failure))
		}
	}
	return err
}

// collectRemote looks for orphans first, since that listing is what shows a prefix to be shared.
func (e *Engine) collectRemote(ctx context.Context, r *remote) (err error) {
	e.tiers.sweeping.Lock()
	defer e.tiers.sweeping.Unlock()
	if now := e.options.Now(); e.trustsMetadata() && now.Sub(time.Unix(r.swept.Load(), 0)) >= relistInterval {
		r.swept.Store(now.Unix()) // First, so that an orphan made meanwhile brings another listing.
		if err = e.deleteOrphans(ctx, r); err != nil && !errors.Is(err, errShared) {
			r.swept.Store(0)
		}
	}
	if !r.owner.listed.Load() {
		return err
	}
	unread := e.garbage.unreadIn(r.ID)
	if len(unread) == 0 {
		return err
	}
	if failure := e.exchangeMarks(ctx, r); failure != nil {
		return errors.Join(err, failure)
	}
	shared := e.shared(r)
	return errors.Join(err, e.each(len(unread), maxOpenWrites, func(i int) error {
		m := unread[i].Meta()
		for n := 0; n < len(m.Segments) && !shared; n++ { // What stays becomes an orphan.
			if err := r.bucket.Delete(ctx, r.Prefix+rowset.FileName(m.ID, n)); err != nil {
				return err
			}
		}
		_ = e.rowsets.Remove(unread[i]) // It has no local file to fail on.
		e.garbage.forget(m.ID)
		return nil
	}))
}

// isUnreferenced reports whether a key names a segment in the resource's prefix that nothing here refers to.
func (e *Engine) isUnreferenced(r *remote, key string) bool {
	name, within := strings.CutPrefix(key, r.Prefix)
	return within && e.unreferenced(name)
}

func (e *Engine) unreferencedObjects(ctx context.Context, r *remote) (keys []string, _ error) {
	for object, err := range r.bucket.List(ctx, r.Prefix, false) {
		if err != nil {
			return nil, err
		}
		if e.isUnreferenced(r, object.Key) {
			keys = append(keys, object.Key)
		}
	}
	return keys, nil
}

func (e *Engine) deleteOrphans(ctx context.Context, r *remote) error {
	keys, err := e.unreferencedObjects(ctx, r)
	if err == nil {
		err = e.exchangeMarks(ctx, r)
	}
	if err != nil {
		return err
	}
	r.owner.strangers.Store(slices.ContainsFunc(keys, func(key string) bool { return !r.claims(r.rowsetOf(key)) }))
	if r.owner.listed.Store(true); e.shared(r) {
		return errShared
	}
	for _, key := range keys {
		if err := r.bucket.Delete(ctx, key); err != nil {
			return err
		}
	}
	return r.bucket.AbortUploads(ctx, r.Prefix, func(key string) bool { return e.isUnreferenced(r, key) && r.claims(r.rowsetOf(key)) })
}

// expectOrphans has the next sweep list a resource, where a write has been given up.
func (e *Engine) expectOrphans(resource uint64) {
	if r, err := e.tiers.remote(resource); err == nil {
		r.swept.Store(0)
	}
}
