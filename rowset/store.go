package rowset

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/filecache"
	"github.com/doric-db/doric/filecache/durable"
	"github.com/doric-db/doric/segment"
)

// Options configures a Store.
type Options struct {
	FS    vfs.FS           // Defaults to the operating system's.
	Dir   string           // Holds the files of every rowset. It must exist, durably.
	Files *filecache.Cache // Over the same FS. Defaults to a cache of the store's own.
	Pages *segment.Cache   // Nil caches no pages.
	// Remote returns the bytes of a segment that a resource holds. No read of them waits past the end of ctx.
	Remote func(ctx context.Context, resource uint64, name string, size int64) io.ReaderAt
}

// Store makes, opens and removes the rowsets of one directory. It is safe for concurrent use.
type Store struct {
	// IDs names new rowsets. An ID is in use from the start of writing until Abort,
	// Remove, or the caller's Release once the rowset is committed.
	IDs *Generator

	fs        vfs.FS
	dir       string
	files     *filecache.Cache
	pages     *segment.Cache
	remote    func(ctx context.Context, resource uint64, name string, size int64) io.ReaderAt
	memtables sync.Pool // Small ones only.
	merging   sync.Pool // The memtables of small merges, which follow each other closely under small loads.
}

// NewStore does no I/O.
func NewStore(o Options) *Store {
	if o.FS == nil {
		o.FS = vfs.Default
	}
	if o.Files == nil {
		o.Files = filecache.New(filecache.Options{FS: o.FS})
	}
	return &Store{IDs: NewGenerator(), fs: o.FS, dir: o.Dir, files: o.Files, pages: o.Pages, remote: o.Remote}
}

// Open returns the rowset that meta describes, and keeps meta. It does no I/O.
func (s *Store) Open(meta *Meta) Rowset {
	return &lazyRowset{meta: meta, store: s, slots: make([]segmentSlot, len(meta.Segments))}
}

// Path returns the path of one of Meta.Files.
func (s *Store) Path(name string) string { return s.fs.PathJoin(s.dir, name) }

// Remove closes a rowset that nobody reads, deletes its files and releases its ID. It may be repeated.
// Of a remote rowset it deletes only what is cached.
func (s *Store) Remove(r Rowset) error {
	r.Close()
	return s.remove(r.Meta())
}

func (s *Store) remove(meta *Meta) error {
	defer s.IDs.Release(meta.ID)
	for n := 0; meta.Remote != 0 && n < len(meta.Segments); n++ {
		if cached, ok := s.Bytes(context.Background(), meta, n).(segment.RemoteFile); ok {
			cached.Forget()
		}
	}
	var failures []error
	for _, name := range meta.Files() {
		if err := s.files.Remove(s.Path(name)); !errors.Is(err, fs.ErrNotExist) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// SyncDir makes the names of the store's files durable.
func (s *Store) SyncDir() error { return durable.SyncDir(s.fs, s.dir) }
