// Package meta keeps everything durable that is not a segment, in Pebble.
//
// It is the one commit point: a Batch takes effect wholly or not at all, and what
// the store does not name does not exist. No other package knows its keys.
//
// When a write to Pebble's files fails, the store serves reads only. The batches
// then in flight are in doubt: a crash may keep or lose each, and Reopen completes them.
package meta

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/filecache/durable"
)

const (
	// Dir is the store's place within a data directory.
	Dir = "pebble"
	// FormatVersion is the newest storage format that this build reads, and the one it writes.
	FormatVersion = 1

	// memtableBytes lets most inline rowsets be compacted away before Pebble would flush them.
	memtableBytes = 16 << 20
	cacheBytes    = 16 << 20
	// idsPerReservation spreads the cost of a sync over many IDs.
	idsPerReservation = 10_000
)

var (
	// ErrReadOnly means that nothing was written, because an earlier write failed.
	ErrReadOnly = errors.New("the metadata store is read-only until its disk takes writes again")
	// ErrInDoubt means that a commit may or may not have happened.
	ErrInDoubt = errors.New("the outcome of the commit is unknown")
	// ErrNewerFormat means that a later version of Doric wrote the store.
	ErrNewerFormat = errors.New("the data directory has a newer format")
	// ErrNoStore means that a store that was not to be created does not exist.
	ErrNoStore = errors.New("there is no metadata store")

	errClosed = errors.New("the metadata store is closed")
)

// Options configures a Store.
type Options struct {
	FS     vfs.FS
	Logger *slog.Logger
	// MustExist refuses to create a store. ReadOnly does too, and changes no file.
	MustExist, ReadOnly bool
}

// Store is an open metadata store, safe for concurrent use.
type Store struct {
	dir     string
	options Options

	reopening sync.Mutex
	mu        sync.RWMutex // Shared by every use of db.
	db        *pebble.DB   // Nil when closed.
	guard     *guardFS
	// epoch rises when writes stop and when they resume, so it is odd while they are refused.
	epoch atomic.Uint64

	doubtMu sync.Mutex
	inDoubt []*Batch

	idMu            sync.Mutex
	nextID, idLimit uint64

	reads, writes, readTime, writeTime atomic.Int64
}

// Open opens or creates the store of a data directory. If the store exists but
// its disk takes no writes, Open succeeds and Err says so.
func Open(dataDir string, options Options) (*Store, error) {
	if options.FS == nil {
		options.FS = vfs.Default
	}
	if options.Logger == nil {
		options.Logger = slog.Default()
	}
	s := &Store{dir: options.FS.PathJoin(dataDir, Dir), options: options}
	var err error
	if !options.MustExist && !options.ReadOnly {
		err = durable.MkdirAll(options.FS, s.dir) // Pebble would let everybody read it.
	}
	if err == nil {
		err = s.open()
	}
	if err == nil {
		err = s.readHeader()
	}
	if err != nil {
		_ = s.Close()
		return nil, fmt.Errorf("%s: %w", s.dir, err)
	}
	s.options.MustExist = true
	if s.guard.failure() != nil {
		s.epoch.Store(1)
	}
	return s, nil
}

func (s *Store) open() (err error) {
	o := s.options
	s.guard = newGuardFS(o.FS, s.dir)
	if err := s.guard.witnesses.check(); err != nil {
		return err
	}
	options := &pebble.Options{
		FS: s.guard, Logger: pebbleLogger{o.Logger},
		ErrorIfNotExists: o.MustExist || o.ReadOnly, ReadOnly: o.ReadOnly,
		FormatMajorVersion: pebble.FormatTableFormatV6, // Named, so that only a new FormatVersion changes it.
		MemTableSize:       memtableBytes, CacheSize: cacheBytes,
		MaxOpenFiles: 1, // Pebble's least, since descriptors are budgeted.
		EventListener: &pebble.EventListener{
			// The default ends the process. The read that found the damage returns it as an error.
			DataCorruption: func(info pebble.DataCorruptionInfo) {
				o.Logger.Error("metadata is damaged", "file", info.Path, "error", info.Details)
			},
		},
	}
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10) // Most labels that are looked up are new.
	// Nearly all the bytes are inline rowsets and bitmaps, which are encoded already.
	options.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	s.db, err = pebble.Open(s.dir, options)
	if options.ErrorIfNotExists && (errors.Is(err, pebble.ErrDBDoesNotExist) || errors.Is(err, fs.ErrNotExist) && !exists(o.FS, s.dir)) {
		return ErrNoStore
	}
	return err
}

func exists(fsys vfs.FS, name string) bool {
	_, err := fsys.Stat(name)
	return err == nil
}

// readHeader checks the format version, or sets it in a new store.
func (s *Store) readHeader() error {
	version, err := s.number([]byte{formatKey})
	switch {
	case err != nil:
		return err
	case version > FormatVersion:
		return fmt.Errorf("%w: it is %d and this build reads up to %d; run a newer doric", ErrNewerFormat, version, FormatVersion)
	case version == 0 && (s.options.MustExist || s.options.ReadOnly):
		return ErrNoStore
	case version == 0:
		b := s.NewBatch()
		b.setNumber([]byte{formatKey}, FormatVersion)
		if err := b.Commit(nil); err != nil {
			return err
		}
	}
	s.idLimit, err = s.number([]byte{nextIDKey})
	s.nextID = max(s.idLimit, 1)
	return err
}

// Err returns nil while the store takes writes.
func (s *Store) Err() error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.errLocked()
}

func (s *Store) errLocked() error {
	switch cause := s.guard.failure(); {
	case s.db == nil:
		return errClosed
	case cause != nil:
		return fmt.Errorf("%w: %w", ErrReadOnly, cause)
	case s.epoch.Load()%2 == 1:
		return ErrReadOnly
	}
	return nil
}

// Reopen tries to take writes again after a failure. It never syncs a failed file a
// second time: Pebble starts afresh from what it can read, and the batches in doubt
// are written anew and published.
func (s *Store) Reopen() error {
	s.reopening.Lock()
	defer s.reopening.Unlock()
	if s.Err() == nil {
		return nil
	}
	completed, err := s.reopen()
	if err != nil {
		return err
	}
	for _, b := range completed {
		b.publish()
	}
	s.epoch.Add(1)
	return nil
}

func (s *Store) reopen() ([]*Batch, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.epoch.Or(1)
	_ = s.closeLocked() // It has failed already.
	if err := s.open(); err != nil {
		return nil, err
	}
	for _, b := range s.inDoubt {
		if err := s.apply(b, pebble.Sync); err != nil {
			return nil, err
		}
	}
	if err := s.guard.failure(); err != nil {
		return nil, err
	}
	completed := s.inDoubt
	s.inDoubt = nil
	return completed, nil
}

// Close closes the store.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closeLocked()
}

func (s *Store) closeLocked() error {
	if s.db == nil {
		return nil
	}
	err := s.db.Close()
	if s.db = nil; s.guard.failure() == nil {
		s.guard.witnesses.close()
	}
	return err
}

// IDs returns the first of n consecutive IDs that have never been returned before, crash or no crash.
func (s *Store) IDs(n int) (uint64, error) {
	s.idMu.Lock()
	defer s.idMu.Unlock()
	end := s.nextID + uint64(n)
	if end > s.idLimit {
		b := s.NewBatch()
		b.setNumber([]byte{nextIDKey}, end+idsPerReservation)
		if err := b.Commit(nil); errors.Is(err, ErrInDoubt) {
			return 0, errors.Join(ErrReadOnly, s.Err()) // The caller's own work is in no doubt.
		} else if err != nil {
			return 0, err
		}
		s.idLimit = end + idsPerReservation
	}
	first := s.nextID
	s.nextID = end
	return first, nil
}

// read runs f on the open database.
func (s *Store) read(f func(db *pebble.DB) error) error {
	defer count(&s.reads, &s.readTime, time.Now())
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.db == nil {
		return errClosed
	}
	err := f(s.db)
	if damage := pebble.ExtractDataCorruptionInfo(err); damage != nil {
		return fmt.Errorf("%s: %w: %w", damage.Path, column.ErrCorrupt, damage.Details)
	}
	return err
}

func count(requests, total *atomic.Int64, start time.Time) {
	requests.Add(1)
	total.Add(int64(time.Since(start)))
}

// get returns a copy of a key's value, or nil.
func (s *Store) get(key []byte) (value []byte, err error) {
	err = s.read(func(db *pebble.DB) error {
		stored, closer, err := db.Get(key)
		if errors.Is(err, pebble.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		value = append([]byte{}, stored...)
		return closer.Close()
	})
	return value, err
}

// number returns 0 for an absent key.
func (s *Store) number(key []byte) (uint64, error) {
	value, err := s.get(key)
	if value == nil {
		return 0, err
	}
	return decodeNumber(key, value)
}

func decodeNumber(key, value []byte) (uint64, error) {
	if len(value) != 8 {
		return 0, corrupt(key)
	}
	return binary.BigEndian.Uint64(value), nil
}

func corrupt(key []byte) error { return fmt.Errorf("metadata key %q: %w", key, column.ErrCorrupt) }

// errStop ends a scan early.
var errStop = errors.New("stop")

// scan lends visit each key that starts with prefix, and its value. visit must not use the store.
func (s *Store) scan(prefix []byte, visit func(key, value []byte) error) error {
	return s.scanFrom(prefix, prefix, visit)
}

func (s *Store) scanFrom(prefix, first []byte, visit func(key, value []byte) error) error {
	return s.read(func(db *pebble.DB) error {
		it, err := db.NewIter(&pebble.IterOptions{LowerBound: first, UpperBound: prefixEnd(prefix)})
		if err != nil {
			return err
		}
		for it.First(); it.Valid() && err == nil; it.Next() {
			var value []byte
			if value, err = it.ValueAndErr(); err == nil {
				err = visit(it.Key(), value)
			}
		}
		if errors.Is(err, errStop) {
			err = nil
		}
		return errors.Join(err, it.Close())
	})
}

// Verify reads every key, which checks the checksum of every block that holds one.
func (s *Store) Verify() error {
	return s.scan(nil, func(_, _ []byte) error { return nil })
}

// Stats counts the requests made of a Store.
type Stats struct {
	Reads, Writes       int64
	ReadTime, WriteTime time.Duration
}

// Stats returns the current figures.
func (s *Store) Stats() Stats {
	return Stats{s.reads.Load(), s.writes.Load(), time.Duration(s.readTime.Load()), time.Duration(s.writeTime.Load())}
}

type pebbleLogger struct{ log *slog.Logger }

func (l pebbleLogger) Infof(format string, args ...any) {
	if l.log.Enabled(context.Background(), slog.LevelDebug) {
		l.log.Debug("pebble: " + fmt.Sprintf(format, args...))
	}
}

func (l pebbleLogger) Errorf(format string, args ...any) {
	l.log.Error("pebble: " + fmt.Sprintf(format, args...))
}

// Fatalf is left with Pebble's own broken invariants, since guardFS hides failed writes from it.
func (pebbleLogger) Fatalf(format string, args ...any) {
	panic("pebble: " + fmt.Sprintf(format, args...))
}
