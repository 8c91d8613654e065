// Package upgrade turns the storage root of a Doris 0.10 backend into a Doric data directory, offline.
//
// At every moment a root is whole in one layout or the other. All of it is verified
// before anything changes. The old files then gain second names, the metadata is
// built in a staging directory, and one rename commits it. Only after that do
// the old names go. Running it again finishes whatever a crash left undone.
package upgrade

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/panjf2000/ants/v2"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/filecache"
)

// Options configures Run. The zero value upgrades, with default names.
type Options struct {
	FS vfs.FS
	// DryRun verifies and plans, and writes nothing.
	DryRun bool
	// Names gives tablets other names than legacy.tablet_{id}. It may list those of other nodes too.
	Names map[int64]TableName
	// Progress, if set, is called as each tablet of a root passes a phase, one call at a time.
	Progress func(dir string, phase Phase, done, total int)
}

// Phase is a pass over the tablets of a root.
type Phase string

// The phases, in order.
const (
	Verifying Phase = "verifying"
	Linking   Phase = "linking"
	Cleaning  Phase = "cleaning"
)

// State is how a root was found.
type State uint8

// The states.
const (
	Old       State = iota // It has the old layout, and perhaps the leavings of a run that never committed.
	Committed              // It is upgraded, but old names remain.
	Upgraded
)

// Report says what was done to a root, or in a dry run what would be.
type Report struct {
	Dir     string
	Found   State
	Tablets []TabletReport
	// Unlisted counts the tablet directories that the RocksDB store does not know, which are only kept aside.
	Unlisted int
}

// TabletReport says what a tablet becomes.
type TabletReport struct {
	ID             int64
	Name           TableName
	Version        int64
	Rowsets, Files int
	// Rows counts those stored in visible rowsets, Deleted included.
	Rows, Deleted, Bytes int64
	Prepared             []string        // The labels of its pending loads.
	Widened              []column.Column // Those whose stored values go beyond what they declared.
	// Rewritten says that its rows are folded into new files, to keep the NULLs that Doris's MIN gave.
	Rewritten bool
}

// maxFailures is how many failing tablets an error lists.
const maxFailures = 20

// root is one storage root being upgraded.
type root struct {
	*Options
	fs      vfs.FS
	dir     string
	files   *filecache.Cache
	pool    *ants.Pool
	locks   map[string]io.Closer
	tablets []*tablet
	report  Report
}

// Run upgrades each root into a data directory of its own. If any has a tablet that cannot be upgraded, none is changed.
func Run(ctx context.Context, dirs []string, o Options) ([]Report, error) {
	if o.FS == nil {
		o.FS = vfs.Default
	}
	pool, err := ants.NewPool(2 * runtime.GOMAXPROCS(0)) // Half of the time goes in waiting for the disk.
	if err != nil {
		return nil, err
	}
	defer pool.Release()
	var roots []*root
	for _, dir := range dirs {
		r := &root{Options: &o, fs: o.FS, dir: dir, pool: pool, locks: map[string]io.Closer{}, report: Report{Dir: dir}}
		r.files = filecache.New(filecache.Options{FS: o.FS, MaxHandles: func() int64 { return 256 }})
		defer r.close()
		if err := r.plan(ctx); err != nil {
			return nil, fmt.Errorf("%s: %w", dir, err)
		}
		roots = append(roots, r)
	}
	var reports []Report
	for _, r := range roots {
		if !o.DryRun {
			if err := r.apply(ctx); err != nil {
				return reports, fmt.Errorf("%s: %w", r.dir, err)
			}
		}
		reports = append(reports, r.report)
	}
	return reports, nil
}

func (r *root) close() {
	r.files.Close()
	for _, lock := range r.locks {
		_ = lock.Close() // The lock ends with the process in any case.
	}
}

func (r *root) plan(ctx context.Context) (err error) {
	defer r.files.Close()
	if _, err := r.fs.Stat(r.dir); err != nil {
		return err
	}
	if r.report.Found, err = r.state(); err != nil || r.report.Found == Upgraded {
		return err
	}
	if err := r.lockExisting(); err != nil || r.report.Found == Committed {
		return err
	}
	if r.tablets, err = r.discover(); err != nil {
		return err
	}
	if len(r.tablets) == 0 {
		return errors.New("it holds no tablet of Doris 0.10; give a storage_root_path, which has data/ and meta/ in it")
	}
	if err := nameTablets(r.tablets, r.Names); err != nil {
		return err
	}
	err = r.each(ctx, Verifying, len(r.tablets), func(i int) error {
		if err := r.tablets[i].plan(ctx); err != nil {
			return fmt.Errorf("tablet %d: %w", r.tablets[i].id, err)
		}
		return nil
	})
	for _, t := range r.tablets {
		r.report.Tablets = append(r.report.Tablets, t.report)
	}
	return err
}

// each runs work for 0 to n-1 on the pool, and returns the first few failures.
func (r *root) each(ctx context.Context, phase Phase, n int, work func(i int) error) error {
	var running sync.WaitGroup
	var reporting sync.Mutex
	var failed atomic.Int64
	failures, done := make([]error, n), 0
	for i := 0; i < n && ctx.Err() == nil && failed.Load() < maxFailures; i++ {
		failures[i] = errors.New("a worker failed") // Stands if it panics, which the pool only logs.
		running.Add(1)
		err := r.pool.Submit(func() {
			defer running.Done()
			if failures[i] = work(i); failures[i] != nil {
				failed.Add(1)
			}
			reporting.Lock()
			defer reporting.Unlock()
			if done++; r.Progress != nil {
				r.Progress(r.dir, phase, done, n)
			}
		})
		if err != nil {
			running.Done()
		}
	}
	running.Wait()
	return cmp.Or(context.Cause(ctx), errors.Join(slices.DeleteFunc(failures, func(err error) bool { return err == nil })...))
}
