// Package bulk loads files from S3 or the server's own folder in the background: LOAD LABEL.
//
// A job's rows and its report commit in one batch, so a job is FINISHED exactly when its rows are
// visible. One that a crash interrupts is CANCELLED, with no row left behind and its label free.
// Neither keys nor progress are ever stored.
package bulk

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/filecache/objstore"
	"github.com/doric-db/doric/internal/format/fileset"
	"github.com/doric-db/doric/internal/load"
	"github.com/doric-db/doric/meta"
)

// Options configures a Manager. Engine, Loader and Objects are required.
type Options struct {
	Engine  *engine.Engine
	Loader  *load.Loader
	Objects *objstore.Counters
	// Folder is the only place that local files may come from.
	Folder  fileset.Folder
	TempDir string
	// Keep is how long a report is kept (label_keep_max_second): 3 days.
	Keep   func() time.Duration
	Logger *slog.Logger
}

// Limits on jobs.
const (
	maxRunning = 4
	maxWaiting = 1000
	maxReports = 10_000
)

// State is how far a job has come.
type State string

// The states.
const (
	Pending   State = "PENDING"
	Loading   State = "LOADING"
	Finished  State = "FINISHED"
	Cancelled State = "CANCELLED"
)

// Ended reports whether the state is final.
func (s State) Ended() bool { return s == Finished || s == Cancelled }

// Report describes a job.
type Report struct {
	ID       uint64 `json:"id"`
	Database string `json:"database"`
	Table    string `json:"table"`
	Label    string `json:"label"`
	User     string `json:"user"`
	Comment  string `json:"comment,omitempty"`
	State    State  `json:"state"`
	// Error starts with Doris's kind of failure: "type:KIND; msg:TEXT".
	Error string `json:"error,omitempty"`

	Timeout        time.Duration `json:"timeout"`
	MaxFilterRatio float64       `json:"max_filter_ratio"`
	Created        time.Time     `json:"created"`
	Started        time.Time     `json:"started,omitzero"`
	Ended          time.Time     `json:"ended,omitzero"`

	// The rest describes the last attempt. LoadID is also its query ID.
	Attempt    int      `json:"attempt"`
	LoadID     string   `json:"load_id"`
	Txn        uint64   `json:"txn"`
	Files      int      `json:"files"`
	FilesRead  float64  `json:"files_read"` // A file that is being read counts in part.
	Bytes      int64    `json:"bytes"`
	Loaded     int64    `json:"loaded"`
	Filtered   int64    `json:"filtered"`
	Unselected int64    `json:"unselected"`
	Coerced    int64    `json:"coerced"`
	BadRows    []string `json:"bad_rows,omitempty"`
}

const recordKind = "bulk_load"

func (r *Report) record() meta.Record {
	value, _ := json.Marshal(r) // Its floats are finite, and nothing else can fail.
	return meta.Record{Kind: recordKind, Name: strconv.FormatUint(r.ID, 10), Value: value}
}

// Manager runs the jobs of a node.
type Manager struct {
	Options
	ctx     context.Context
	stop    context.CancelCauseFunc
	slots   chan struct{}
	workers sync.WaitGroup

	mu     sync.Mutex
	active map[uint64]*job
	ended  []Report // Oldest first.
}

var errRestarted = errors.New("the node stopped before the load committed; run it again, under the same label if you like")

// Open reads the reports of earlier jobs.
func Open(options Options) (*Manager, error) {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	if options.Keep == nil {
		options.Keep = func() time.Duration { return 72 * time.Hour }
	}
	m := &Manager{Options: options, slots: make(chan struct{}, maxRunning), active: map[uint64]*job{}}
	records, err := m.Engine.Records(recordKind)
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		var r Report
		if err := json.Unmarshal(record.Value, &r); err != nil {
			return nil, fmt.Errorf("the report of bulk load %s: %w", record.Name, err)
		}
		if !r.State.Ended() { // That record says as much already, so a full disk cannot stop the start.
			r.State, r.Error, r.Ended = Cancelled, explain(errRestarted), r.Created
		}
		m.ended = append(m.ended, r)
	}
	slices.SortFunc(m.ended, func(a, b Report) int { return a.Ended.Compare(b.Ended) })
	m.ctx, m.stop = context.WithCancelCause(context.Background())
	return m, nil
}

// Close cancels the jobs and waits for them.
func (m *Manager) Close() error {
	m.mu.Lock()
	m.stop(errRestarted)
	m.mu.Unlock()
	m.workers.Wait()
	return nil
}

// Reports describes the jobs of a database, or of all if it is empty, by ID.
func (m *Manager) Reports(database string) []Report {
	m.mu.Lock()
	reports, active := slices.Clone(m.ended), slices.Collect(maps.Values(m.active))
	m.mu.Unlock()
	for _, j := range active {
		reports = append(reports, j.report())
	}
	reports = slices.DeleteFunc(reports, func(r Report) bool { return database != "" && r.Database != database })
	slices.SortFunc(reports, func(a, b Report) int { return cmp.Compare(a.ID, b.ID) })
	return reports
}

var errUserCancel = errors.New("user cancel")

// Cancel stops a job, and reports whether it did: the job may have ended, or committed, first.
func (m *Manager) Cancel(ctx context.Context, id uint64) (bool, error) {
	m.mu.Lock()
	j := m.active[id]
	m.mu.Unlock()
	if j == nil {
		return false, nil
	}
	j.cancel(errUserCancel)
	select {
	case <-j.done:
		return j.report().State == Cancelled, nil
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
}

// admit starts a job whose first attempt has begun.
func (m *Manager) admit(j *job) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ctx.Err() != nil {
		return context.Cause(m.ctx)
	}
	if len(m.active) >= maxWaiting {
		return fmt.Errorf("%d bulk loads have yet to finish: wait for some", maxWaiting)
	}
	record := j.base.record()
	if err := m.Engine.PutRecords(record); err != nil {
		return err
	}
	m.active[j.base.ID] = j
	m.workers.Go(j.run)
	return nil
}

// retire moves a job to the reports, and deletes those that are too old or too many.
func (m *Manager) retire(r Report, stored bool) {
	var records []meta.Record
	if !stored {
		records = append(records, r.record())
	}
	m.mu.Lock()
	delete(m.active, r.ID)
	m.ended = append(m.ended, r)
	for len(m.ended) > maxReports || len(m.ended) > 1 && time.Since(m.ended[0].Ended) > m.Keep() {
		records, m.ended = append(records, meta.Record{Kind: recordKind, Name: m.ended[0].record().Name}), m.ended[1:]
	}
	m.mu.Unlock()
	if len(records) == 0 {
		return
	}
	if err := m.Engine.PutRecords(records...); err != nil {
		m.Logger.Warn("cannot store the report of a bulk load", "label", r.Label, "error", err)
	}
}

// Stats holds the gauges.
type Stats struct{ Pending, Loading int64 }

// Stats returns the gauges.
func (m *Manager) Stats() Stats {
	m.mu.Lock()
	defer m.mu.Unlock()
	loading := min(len(m.slots), len(m.active))
	return Stats{Pending: int64(len(m.active) - loading), Loading: int64(loading)}
}
