package bulk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/load"
	"github.com/doric-db/doric/meta"
)

const (
	maxAttempts = 3
	retryPause  = 500 * time.Millisecond
	badRowsKept = 5
)

// job is one LOAD LABEL that has not ended.
type job struct {
	manager *Manager
	table   *engine.Table
	sources []*source
	ctx     context.Context
	cancel  context.CancelCauseFunc
	done    chan struct{}

	mu      sync.Mutex // Guards the writing of the rest, and their reading by others.
	base    Report
	attempt *attempt
}

// attempt is one try at a job. It has a transaction, an ID and counts of its own, so once
// it has been aborted no late work of it can reach the table or the job's report.
type attempt struct {
	*load.Load
	id    string
	files atomic.Int64
	read  atomic.Int64 // In parts of a file.
	bytes atomic.Int64
}

const partsOfFile = 1 << 20

// begin starts the next attempt, which holds the label.
func (j *job) begin() error {
	first := j.sources[0]
	spec := first.spec
	spec.ID = uuid.NewString()
	spec.Timeout += time.Minute // The job's own time runs out first, and says so.
	constants, _ := first.constants("")
	spec.Columns = slices.Concat(constants, spec.Columns)
	l, err := j.manager.Loader.Begin(j.table, spec)
	if err != nil {
		return err
	}
	for _, s := range j.sources {
		constants, _ := s.constants("")
		if err := l.Check(s.spec, constants); err != nil {
			l.Abort(err)
			return err
		}
	}
	j.update(func() { j.attempt, j.base.Attempt = &attempt{Load: l, id: spec.ID}, j.base.Attempt+1 })
	return nil
}

func (j *job) update(change func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change()
}

func (j *job) report() Report {
	j.mu.Lock()
	r, a := j.base, j.attempt
	j.mu.Unlock()
	counts := a.Result()
	r.LoadID, r.Txn = a.id, a.TxnID()
	r.Files, r.FilesRead, r.Bytes = int(a.files.Load()), float64(a.read.Load())/partsOfFile, a.bytes.Load()
	r.Loaded, r.Filtered, r.Unselected, r.Coerced = counts.Loaded, counts.Filtered, counts.Unselected, counts.Coerced
	for _, row := range counts.Samples[:min(len(counts.Samples), badRowsKept)] {
		r.BadRows = append(r.BadRows, row.Error())
	}
	return r
}

var errTimeout = errors.New("the load ran out of time; see its property timeout")

func (j *job) run() {
	defer close(j.done)
	defer j.cancel(nil)
	ctx, cancel := context.WithDeadlineCause(j.ctx, j.base.Created.Add(j.base.Timeout), errTimeout)
	defer cancel()
	ended, err := j.runAttempts(ctx)
	inDoubt := errors.Is(err, meta.ErrInDoubt) // The stored report then tells the truth after a restart.
	if err != nil && !inDoubt {
		err = cmp.Or(context.Cause(ctx), err)
	}
	j.attempt.Abort(err)
	j.update(func() {
		if j.base.State, j.base.Ended = Finished, ended; err != nil {
			j.base.State, j.base.Ended, j.base.Error = Cancelled, time.Now(), explain(err)
		}
	})
	r := j.report()
	j.manager.retire(r, err == nil || inDoubt)
	j.manager.Logger.Info("bulk load ended", "load", r.LoadID, "label", r.Label, "state", r.State, "rows", r.Loaded, "error", err)
}

// explain starts with the kind of failure, as Doris names it.
func explain(err error) string {
	kind := "LOAD_RUN_FAIL"
	_, isQuality := errors.AsType[*load.FilterError](err)
	switch {
	case errors.Is(err, errUserCancel):
		kind = "USER_CANCEL"
	case errors.Is(err, errTimeout):
		kind = "TIMEOUT"
	case errors.Is(err, errNoFiles):
		kind = "ETL_RUN_FAIL"
	case isQuality:
		kind = "ETL_QUALITY_UNSATISFIED"
	}
	return fmt.Sprintf("type:%s; msg:%v", kind, err)
}

// runAttempts returns when the job committed.
func (j *job) runAttempts(ctx context.Context) (time.Time, error) {
	select {
	case j.manager.slots <- struct{}{}:
		defer func() { <-j.manager.slots }()
	case <-ctx.Done():
		return time.Time{}, ctx.Err()
	}
	j.update(func() { j.base.State, j.base.Started = Loading, time.Now() })
	for {
		ended, err := j.runAttempt(ctx)
		if err == nil || ctx.Err() != nil || !mayPass(err) || j.base.Attempt == maxAttempts {
			return ended, err
		}
		j.attempt.Abort(err)
		j.manager.Logger.Warn("bulk load will be tried again", "load", j.attempt.id, "label", j.base.Label, "error", err)
		if err := j.begin(); err != nil {
			return time.Time{}, err
		}
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
		}
	}
}

func mayPass(err error) bool {
	_, isStorage := errors.AsType[storageError](err)
	return isStorage || errors.Is(err, engine.ErrSchemaChanged) || errors.Is(err, engine.ErrWriterTimeout)
}

func (j *job) runAttempt(ctx context.Context) (time.Time, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	aborted := j.attempt.Context()
	stopWatching := context.AfterFunc(aborted, func() { cancel(context.Cause(aborted)) })
	err := j.guarded(func() error { return j.readFiles(ctx) })
	if stopWatching(); err != nil || ctx.Err() != nil {
		return time.Time{}, cmp.Or(context.Cause(ctx), err)
	}
	final := j.report()
	final.State, final.Ended = Finished, time.Now()
	return final.Ended, j.attempt.Commit(ctx, final.record())
}

// guarded lets a panic fail the job alone.
func (j *job) guarded(work func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			j.manager.Logger.Error("bulk load panicked", "load", j.attempt.id, "panic", p, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", p)
		}
	}()
	return work()
}
