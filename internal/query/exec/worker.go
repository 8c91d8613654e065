package exec

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/doric-db/doric/internal/query/plan"
)

const (
	// A pipeline of so few morsels for its workers starts on the caller's goroutine alone, and gets
	// helpers only once it has outlasted what waking them costs.
	fewMorsels = 2
	helpAfter  = 50 * time.Microsecond
)

// errAbandoned stops a worker after another has failed.
var errAbandoned = errors.New("another worker failed")

// team is the workers that run one pipeline.
type team struct {
	query   *query
	source  plan.Node
	morsels int
	// start prepares a worker, and returns what it does with each morsel.
	start func(*worker) func(morsel int) error

	claimed atomic.Int64
	helpers sync.WaitGroup
	failed  atomic.Bool

	mu    sync.Mutex
	err   error
	turns turns
}

// worker is one goroutine's part in a pipeline. Operators hang their hooks on it as the pipeline is built.
type worker struct {
	*team
	morsel int
	// helpAt is when to start the other workers, if that is still to be done.
	helpAt time.Time
	clock  clock

	afterMorsel, atEnd []func() error
	closers            []func()
}

// parallel runs a pipeline whose source has some morsels, which are claimed in order.
func (q *query) parallel(source plan.Node, morsels int, start func(*worker) func(morsel int) error) error {
	if morsels == 0 {
		return nil
	}
	t := &team{query: q, source: source, morsels: morsels, start: start}
	t.turns.changed.L = &t.mu
	first := &worker{team: t}
	if morsels > fewMorsels+q.Workers {
		t.startHelpers()
	} else if morsels > 1 {
		first.helpAt = time.Now().Add(helpAfter)
	}
	first.work()
	t.helpers.Wait()
	t.turns.release(q)
	return t.err
}

// serially runs a pipeline of one morsel, whose rows produce pushes.
func (q *query) serially(source plan.Node, out sink, produce func(push) error) error {
	return q.parallel(source, 1, func(w *worker) func(int) error {
		emit := out(w)
		return func(int) error { return produce(emit) }
	})
}

func (t *team) startHelpers() {
	for range min(t.query.Workers-1, t.morsels-max(1, int(t.claimed.Load()))) {
		t.helpers.Go((&worker{team: t}).work)
	}
}

// guard turns a panic into an error, so that a bug ends one query and not the daemon.
func guard(run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a query panicked", "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return run()
}

func (w *worker) work() {
	w.fail(guard(w.takeMorsels))
	for _, closer := range slices.Backward(w.closers) {
		w.fail(guard(func() error { closer(); return nil }))
	}
}

func (w *worker) takeMorsels() error {
	w.clock.start(w.query.profile, w.source)
	defer w.clock.enter(nil)
	process := w.start(w)
	for {
		if w.morsel = int(w.claimed.Add(1) - 1); w.morsel >= w.morsels {
			return runHooks(w.atEnd)
		}
		if err := w.check(); err != nil {
			return err
		}
		if err := process(w.morsel); err != nil {
			return err
		}
		if err := runHooks(w.afterMorsel); err != nil {
			return err
		}
	}
}

func runHooks(hooks []func() error) error {
	for _, hook := range hooks {
		if err := hook(); err != nil {
			return err
		}
	}
	return nil
}

func (t *team) fail(err error) {
	if err == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.err == nil {
		t.err = err
	}
	t.failed.Store(true)
	t.turns.changed.Broadcast()
}

// check returns an error if the worker should stop. Every loop over blocks calls it.
func (w *worker) check() error {
	if w.failed.Load() {
		return errAbandoned
	}
	if !w.helpAt.IsZero() && time.Now().After(w.helpAt) {
		w.callHelpers()
	}
	if w.query.ctx.Err() != nil {
		return context.Cause(w.query.ctx)
	}
	return nil
}

// callHelpers starts the other workers, unless that has been done.
func (w *worker) callHelpers() {
	if !w.helpAt.IsZero() {
		w.helpAt = time.Time{}
		w.startHelpers()
	}
}

// onMorselEnd adds a hook that runs after each morsel.
func (w *worker) onMorselEnd(hook func() error) {
	w.afterMorsel = append(w.afterMorsel, w.clock.charged(hook))
}

// onEnd adds a hook that runs after the worker's last morsel, unless something has failed.
func (w *worker) onEnd(hook func() error) { w.atEnd = append(w.atEnd, w.clock.charged(hook)) }

// onClose adds a hook that runs when the worker stops, for any reason.
func (w *worker) onClose(hook func()) { w.closers = append(w.closers, hook) }
