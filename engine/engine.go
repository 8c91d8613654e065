// Package engine keeps tables: their tablets, transactions, snapshots and upkeep.
//
// A table's whole state is one immutable value. Readers pin it and take no other
// lock. A writer holds the table's lock, syncs its files, commits one metadata
// batch, and only then publishes the next state, so what a reader sees is durable
// and a load is all or nothing. A file is removed only when no state that is
// current or pinned, no prepared transaction and no writer refers to it.
package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/doric-db/doric/filecache"
	"github.com/doric-db/doric/meta"
	"github.com/doric-db/doric/rowset"
	"github.com/doric-db/doric/segment"
)

// Engine serves one data directory. It is safe for concurrent use.
type Engine struct {
	dir     string
	options Options
	log     *slog.Logger

	lock    io.Closer
	meta    *meta.Store
	files   *filecache.Cache
	pages   *segment.Cache
	rowsets *rowset.Store
	damaged bool // Some of the metadata was found wrong at the start.

	// ddl is held by whoever changes which names exist, and is taken after any table's lock.
	ddl       sync.Mutex
	mu        sync.RWMutex
	databases map[string]*database
	tables    map[uint64]*Table

	// recording is shared by the commits that write records, until they are published.
	recording sync.RWMutex

	txns      txnSet
	writers   writerSet
	garbage   garbage
	compactor compactor
	tiers     tiers
	disk      diskWatch
	counters  counters
	// inlineBytes is the size of the visible and the prepared inline rowsets, which are all held in memory.
	inlineBytes atomic.Int64

	ctx     context.Context
	stop    context.CancelCauseFunc
	closing sync.RWMutex
	work    sync.WaitGroup
}

// Open locks and opens a data directory, creating it if need be. It reads metadata only.
func Open(dir string, options Options) (*Engine, error) {
	options.setDefaults()
	e, problems, err := open(dir, options, false)
	if err != nil {
		return nil, err
	}
	e.damaged = len(problems) > 0
	for _, problem := range problems {
		e.log.Error("metadata is damaged", "error", problem)
	}
	if err := e.dropStandIns(); err != nil {
		e.log.Error("cannot drop the table of an unfinished replacement", "error", err)
	}
	if !options.Manual {
		e.keepHouse()
		e.work.Go(e.compactor.run)
	}
	return e, nil
}

// open also returns the damage that affects only some tablets.
func open(dir string, o Options, readOnly bool) (_ *Engine, problems []error, err error) {
	e := &Engine{dir: dir, options: o, log: o.Logger, databases: map[string]*database{}, tables: map[uint64]*Table{}}
	e.ctx, e.stop = context.WithCancelCause(context.Background())
	e.files = filecache.New(filecache.Options{FS: o.FS, MaxHandles: func() int64 { return int64(o.OpenFiles()) }})
	e.pages = segment.NewCache(func() int64 { return o.PageCacheBytes })
	e.rowsets = rowset.NewStore(rowset.Options{FS: o.FS, Dir: e.segmentDir(), Files: e.files, Pages: e.pages, Remote: e.remoteFile})
	e.txns.init()
	e.writers.init()
	e.garbage.init()
	err = e.compactor.init(e)
	if err == nil {
		err = e.openDirectory(readOnly)
	}
	if err == nil {
		err = e.openTiers(readOnly)
	}
	if err == nil {
		problems, err = e.restore()
	}
	if err != nil {
		_ = e.Close()
		return nil, nil, fmt.Errorf("data directory %s: %w", dir, err)
	}
	return e, problems, nil
}

// Close aborts running transactions, stops background work and unlocks the directory.
func (e *Engine) Close() error {
	e.closing.Lock()
	closed := e.ctx.Err() != nil
	e.stop(ErrClosed)
	e.closing.Unlock()
	if closed {
		return nil
	}
	for _, x := range e.txns.list() {
		x.Abort(ErrClosed.Error())
	}
	e.work.Wait()
	e.compactor.close()
	e.tiers.close()
	e.files.Close()
	var err error
	if e.meta != nil {
		err = e.meta.Close()
	}
	if e.lock != nil {
		err = errors.Join(err, e.lock.Close())
	}
	return err
}

// enter makes Close wait for a matching e.work.Done, unless it has begun already.
func (e *Engine) enter() error {
	e.closing.RLock()
	defer e.closing.RUnlock()
	if e.ctx.Err() != nil {
		return ErrClosed
	}
	e.work.Add(1)
	return nil
}

// each calls f for 0 to n-1 on up to workers goroutines, and stops starting calls at the first error.
func (e *Engine) each(n, workers int, f func(i int) error) error {
	var next atomic.Int64
	work := func() error {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			if err := e.contain(func() error { return f(i) }); err != nil {
				next.Store(int64(n))
				return err
			}
		}
		return nil
	}
	var others errgroup.Group
	for range min(n, workers) - 1 {
		others.Go(work)
	}
	err := work()
	if other := others.Wait(); err == nil {
		err = other
	}
	return err
}

func cores() int { return runtime.GOMAXPROCS(0) }
