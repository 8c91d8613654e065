// Package load is the one path by which rows enter a table, whatever their source:
//
//	read > derive and convert > select > check NOT NULL > the engine's senders
//
// Every row that is read is accounted for: it is loaded, unselected or filtered as bad. A value is
// stored as given or rounded by its type's rule, unless the load asked to be lenient, and then it
// is counted. A load commits whole or not at all, in memory that does not grow with its input.
package load

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/doric-db/doric/column/budget"
	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/meta"
)

// Options configures a Loader.
type Options struct {
	// Workers is the most goroutines that read one input. It defaults to one more than GOMAXPROCS,
	// so that no core idles while a worker waits for a sync.
	Workers int
	// ReadMemory is what the readers of files draw unusually large pages and batches from.
	ReadMemory *budget.Budget
	Logger     *slog.Logger
}

// Loader starts loads and counts them.
type Loader struct {
	options                            Options
	running, committed, failed         atomic.Int64
	rows, filteredRows, bytes, elapsed atomic.Int64
}

// New returns a loader.
func New(options Options) *Loader {
	options.Workers = cmp.Or(options.Workers, runtime.GOMAXPROCS(0)+1)
	options.Logger = cmp.Or(options.Logger, slog.Default())
	return &Loader{options: options}
}

// Stats describes the loads of every source.
type Stats struct {
	Running, Committed, Failed int64
	// Rows and Bytes are what committed loads wrote, and FilteredRows what they dropped as bad.
	Rows, Bytes, FilteredRows int64
	// Time is the total of the loads that have ended.
	Time time.Duration
}

// Stats returns the gauges and counters.
func (ld *Loader) Stats() Stats {
	return Stats{
		Running: ld.running.Load(), Committed: ld.committed.Load(), Failed: ld.failed.Load(),
		Rows: ld.rows.Load(), Bytes: ld.bytes.Load(), FilteredRows: ld.filteredRows.Load(), Time: time.Duration(ld.elapsed.Load()),
	}
}

// Load is one transaction on one table. Any number of inputs may be read into it, and writers
// may write to it; where the order of rows matters, one must finish before the next begins.
// After an error from any of them the load can only be aborted.
type Load struct {
	loader *Loader
	table  *engine.Table
	spec   Spec
	layout *layout
	txn    *engine.Txn
	began  time.Time
	ended  atomic.Bool
	tally  tally

	mu      sync.Mutex
	senders []*engine.Sender
	idle    []*engine.Sender // Those whose input has ended.
	writing []*mapper        // Those of its Writers.
}

// Begin starts a load, which the caller must end with Commit or Abort. A label in use gives an *engine.LabelError.
func (ld *Loader) Begin(table *engine.Table, spec Spec) (*Load, error) {
	if err := spec.check(); err != nil {
		return nil, err
	}
	l := &Load{loader: ld, table: table, spec: spec, began: time.Now()}
	if spec.Env == nil {
		l.spec.Env = &expr.Env{Zone: time.UTC, Now: l.began}
	}
	if spec.ID == "" {
		l.spec.ID = uuid.NewString()
	}
	err := l.begin()
	for errors.Is(err, engine.ErrSchemaChanged) {
		err = l.begin()
	}
	if err != nil {
		return nil, err
	}
	ld.running.Add(1)
	return l, nil
}

func (l *Load) begin() (err error) {
	spec, schema := &l.spec, l.table.Definition().Schema
	if l.layout, err = newLayout(spec, schema); err != nil {
		return err
	}
	options := engine.TxnOptions{
		Label: spec.Label, LoadID: spec.ID, Timeout: spec.Timeout, TwoPhase: spec.TwoPhase, Streaming: spec.Streaming,
		Schema: schema, Partitions: spec.Partitions, Zone: spec.Env.Zone,
	}
	if spec.Partial {
		options.Partial, options.MustExist = l.layout.positions, spec.MustExist
	}
	l.txn, err = l.table.Begin(options)
	return err
}

// TxnID returns the ID of the load's transaction.
func (l *Load) TxnID() uint64 { return l.txn.ID() }

// Label returns the load's label, or its ID if it has none.
func (l *Load) Label() string { return l.txn.Label() }

// Context is cancelled when the load is aborted, by whomever, or times out.
func (l *Load) Context() context.Context { return l.txn.Context() }

// takeSender returns a sender for the caller's sole use.
func (l *Load) takeSender() *engine.Sender {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n := len(l.idle); n > 0 {
		s := l.idle[n-1]
		l.idle = l.idle[:n-1]
		return s
	}
	s := l.txn.NewSender()
	l.senders = append(l.senders, s)
	return s
}

func (l *Load) returnSender(s *engine.Sender) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.idle = append(l.idle, s)
}

// Commit makes the rows durable and visible, together with the records, unless too many rows were
// bad. A two-phase load is only prepared, and takes no records. On failure the load is aborted.
func (l *Load) Commit(ctx context.Context, records ...meta.Record) error {
	bytes, err := l.flush(ctx)
	switch {
	case err != nil:
	case l.spec.TwoPhase:
		err = l.txn.Prepare(ctx)
	default:
		err = l.txn.Commit(ctx, records...)
	}
	if err != nil {
		l.Abort(err)
		return err
	}
	if result, ld := l.Result(), l.loader; l.end(slog.LevelDebug, "load committed", nil) {
		for _, m := range l.writing {
			m.release()
		}
		ld.committed.Add(1)
		ld.rows.Add(result.Loaded)
		ld.filteredRows.Add(result.Filtered)
		ld.bytes.Add(bytes)
	}
	return nil
}

// flush closes the senders, all at once since each may have rows of its own to write.
func (l *Load) flush(ctx context.Context) (bytes int64, err error) {
	if err := l.tally.check(l.spec.MaxFilterRatio); err != nil {
		return 0, err
	}
	closeSender := func(s *engine.Sender) error {
		report, err := s.Close(ctx)
		if report != nil {
			bytes = report.Bytes
		}
		return err
	}
	if len(l.senders) == 0 {
		l.takeSender()
	}
	var others errgroup.Group
	for _, s := range l.senders[1:] {
		others.Go(func() error { return closeSender(s) })
	}
	err = closeSender(l.senders[0])
	err = cmp.Or(others.Wait(), err)
	return bytes, err
}

// Abort discards the load and frees its label. It does nothing once the load has ended, so it
// may be deferred. cause may be nil.
func (l *Load) Abort(cause error) {
	if cause == nil {
		cause = context.Canceled
	}
	if l.end(slog.LevelInfo, "load failed", cause) {
		l.txn.Abort(cause.Error())
		l.loader.failed.Add(1)
	}
}

// end reports whether the load was still running.
func (l *Load) end(level slog.Level, message string, cause error) bool {
	if l.ended.Swap(true) {
		return false
	}
	ld, elapsed := l.loader, time.Since(l.began)
	ld.running.Add(-1)
	ld.elapsed.Add(int64(elapsed))
	if elapsed > time.Second {
		level = slog.LevelInfo // Small loads come too often to be listed.
	}
	if logger, ctx := ld.options.Logger, context.Background(); logger.Enabled(ctx, level) {
		table, result := l.table.Definition(), l.Result()
		if cause != nil {
			logger = logger.With("error", cause)
		}
		logger.Log(ctx, level, message, "load", l.spec.ID, "label", l.Label(), "txn", l.TxnID(),
			"table", table.Database+"."+table.Name, "rows", result.Loaded, "filtered", result.Filtered, "elapsed", elapsed)
	}
	return true
}

// Result returns the counts so far.
func (l *Load) Result() Result { return l.tally.result() }
