package meta

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// Batch is changes that take effect together. It keeps its first error for Commit.
//
// Make it before reading the state that it is based on. Commit refuses it if a
// batch in doubt may have changed that state since.
type Batch struct {
	store *Store
	epoch uint64
	*buffers
	err     error
	publish func()
}

// buffers holds changes apart from any database, so that they can be applied again after Reopen.
type buffers struct {
	changes pebble.Batch
	value   []byte
}

var bufferPool = sync.Pool{New: func() any { return new(buffers) }}

// NewBatch returns an empty batch.
func (s *Store) NewBatch() *Batch {
	return &Batch{store: s, epoch: s.epoch.Load(), buffers: bufferPool.Get().(*buffers)}
}

func (b *Batch) note(err error) {
	if b.err == nil {
		b.err = err
	}
}

func (b *Batch) set(key, value []byte) { b.note(b.changes.Set(key, value, nil)) }
func (b *Batch) delete(key []byte)     { b.note(b.changes.Delete(key, nil)) }

func (b *Batch) deletePrefix(prefix []byte) {
	b.note(b.changes.DeleteRange(prefix, prefixEnd(prefix), nil))
}

func (b *Batch) setNumber(key []byte, n uint64) { b.set(key, appendNumbers(b.value[:0], n)) }

func (b *Batch) setJSON(key []byte, value any) {
	data, err := json.Marshal(value)
	b.note(err)
	b.set(key, data)
}

// Commit makes the batch durable, sharing the sync with concurrent commits, and
// then calls publish, if that is not nil, to bring memory into step. After
// ErrInDoubt, publish is called by the Reopen that succeeds. After any other error nothing happened.
func (b *Batch) Commit(publish func()) error { return b.commit(pebble.Sync, publish) }

// CommitUnsynced is Commit for changes that a crash may lose, along with nothing that was synced.
func (b *Batch) CommitUnsynced(publish func()) error { return b.commit(pebble.NoSync, publish) }

func (b *Batch) commit(sync *pebble.WriteOptions, publish func()) error {
	if b.publish = publish; publish == nil {
		b.publish = func() {}
	}
	if err := b.store.write(b, sync); err != nil {
		return err
	}
	b.changes.Reset()
	bufferPool.Put(b.buffers)
	b.buffers = nil
	b.publish()
	return nil
}

func (s *Store) write(b *Batch, sync *pebble.WriteOptions) error {
	defer count(&s.writes, &s.writeTime, time.Now())
	s.mu.RLock()
	defer s.mu.RUnlock()
	if err := errors.Join(b.err, s.errLocked()); err != nil {
		return err
	}
	if b.epoch != s.epoch.Load() {
		return ErrReadOnly
	}
	err := s.apply(b, sync)
	if cause := s.guard.failure(); err == nil && cause != nil {
		s.doubtMu.Lock()
		defer s.doubtMu.Unlock()
		s.inDoubt = append(s.inDoubt, b)
		return fmt.Errorf("%w: writing metadata: %w", ErrInDoubt, cause)
	}
	return err
}

func (s *Store) apply(b *Batch, sync *pebble.WriteOptions) error {
	batch := s.db.NewBatch()
	defer batch.Close()
	if err := batch.Apply(&b.changes, nil); err != nil {
		return err
	}
	return batch.Commit(sync)
}
