package routine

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
	"sync/atomic"
	"time"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/load"
	"github.com/doric-db/doric/internal/load/smallfile"
	"github.com/doric-db/doric/meta"
)

// Limits on jobs.
const (
	MaxJobs = 1000
	// keepEnded is how long a job that has ended is still listed.
	keepEnded = 72 * time.Hour
)

// ErrNoJob means that no job of some name is running or paused.
var ErrNoJob = errors.New("unknown routine load job")

// Options configures a Manager. Only Logger may be left out.
type Options struct {
	Engine *engine.Engine
	Loader *load.Loader
	Files  *smallfile.Store
	Logger *slog.Logger
}

// Manager runs the jobs of a node.
type Manager struct {
	Options
	tasks, messages atomic.Int64

	// commands is held through each statement that changes a job, and through Close. No worker takes it.
	commands sync.Mutex
	closed   bool

	mu   sync.Mutex // Guards jobs and what they hold.
	jobs []*entry   // Oldest first.
}

// entry is a job and what is known of it only while the node runs.
type entry struct {
	Job
	// stop ends the job's worker, and waits for it. Only a command uses it.
	stop      func()
	connected bool
	loading   bool
	ends      map[int32]int64
	trouble   string // Why the worker is retrying.
	aborted   int64
}

// Open resumes the jobs that were running.
func Open(options Options) (*Manager, error) {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	m := &Manager{Options: options}
	records, err := m.Engine.Records(jobKind)
	if err != nil {
		return nil, err
	}
	for _, r := range records {
		e := &entry{stop: func() {}}
		if err := json.Unmarshal(r.Value, &e.Job); err != nil {
			return nil, fmt.Errorf("routine load job %s: %w", r.Name, err)
		}
		m.jobs = append(m.jobs, e)
	}
	slices.SortFunc(m.jobs, func(a, b *entry) int { return cmp.Compare(a.ID, b.ID) })
	for _, e := range m.jobs {
		m.start(e)
	}
	return m, nil
}

// Close stops the workers. The jobs keep their states.
func (m *Manager) Close() error {
	m.commands.Lock()
	defer m.commands.Unlock()
	m.closed = true
	for _, e := range m.matching(func(Job) bool { return true }) {
		e.stop()
	}
	return nil
}

func (m *Manager) matching(match func(Job) bool) []*entry {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.jobs), func(e *entry) bool { return !match(e.Job) })
}

// live returns the jobs of a database that have not ended: the one with a name, or all if that is empty.
func (m *Manager) live(database, name string) []*entry {
	return m.matching(func(j Job) bool { return j.Database == database && (name == "" || j.Name == name) && !j.State.Final() })
}

func (m *Manager) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func (m *Manager) jobOf(e *entry) (j Job) {
	m.update(func() { j = e.Job })
	return j
}

// start gives a job that has no worker one, if it should run.
func (m *Manager) start(e *entry) {
	job := m.jobOf(e)
	if job.State != Running || m.closed {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { (&worker{Manager: m, entry: e, job: job}).run(ctx) })
	e.stop = func() {
		cancel()
		running.Wait()
	}
}

// store makes a change to a job durable, and then visible.
func (m *Manager) store(e *entry, job Job, others ...meta.Record) error {
	if err := m.Engine.PutRecords(append(others, job.record())...); err != nil {
		return err
	}
	m.update(func() { e.Job, e.trouble = job, "" })
	return nil
}

func (j Job) entering(state State, reason string) Job {
	j.State, j.Reason, j.Changed = state, reason, time.Now()
	return j
}

// forgetEnded removes the jobs that ended long ago, and the oldest others that ended if there are too many.
func (m *Manager) forgetEnded() error {
	ended := m.matching(func(j Job) bool { return j.State.Final() })
	for i, e := range ended {
		if time.Since(e.Changed) < keepEnded && len(ended)-i <= MaxJobs {
			continue
		}
		name := strconv.FormatInt(e.ID, 10)
		if err := m.Engine.PutRecords(meta.Record{Kind: jobKind, Name: name}, meta.Record{Kind: progressKind, Name: name}); err != nil {
			return err
		}
		m.update(func() { m.jobs = slices.DeleteFunc(m.jobs, func(other *entry) bool { return other == e }) })
	}
	return nil
}

// Status is a job as SHOW ROUTINE LOAD describes it. It holds no secret.
type Status struct {
	Job
	Progress
	// Lag holds how many offsets each partition is behind, as of Kafka's last word.
	Lag     map[int32]int64
	Loading bool
	Aborted int64 // Batches, since the node started.
	Trouble string
}

// Jobs describes the jobs of a database, oldest first.
func (m *Manager) Jobs(database string) (all []Status, err error) {
	for _, e := range m.matching(func(j Job) bool { return j.Database == database }) {
		var s Status
		m.update(func() {
			s = Status{Job: e.Job, Lag: maps.Clone(e.ends), Loading: e.loading, Aborted: e.aborted, Trouble: e.trouble}
			if s.State == Running && !e.connected {
				s.State = Waiting
			}
		})
		if s.Progress, err = readProgress(m.Engine, s.ID); err != nil {
			return nil, err
		}
		for partition, end := range s.Lag {
			if next, consumed := s.Next[partition]; consumed {
				s.Lag[partition] = max(0, end-next)
			} else {
				delete(s.Lag, partition)
			}
		}
		if s.Kafka = maps.Clone(s.Kafka); s.Kafka[passwordKey] != "" {
			s.Kafka[passwordKey] = "******"
		}
		all = append(all, s)
	}
	return all, nil
}

// Stats holds the gauges and counters of routine loads.
type Stats struct {
	// Tasks counts the jobs that have a consumer, and Paused those that wait for RESUME.
	Tasks, Paused int64
	// Messages have been committed.
	Messages int64
}

// Stats returns the gauges and counters.
func (m *Manager) Stats() Stats {
	paused := m.matching(func(j Job) bool { return j.State == Paused })
	return Stats{Tasks: m.tasks.Load(), Paused: int64(len(paused)), Messages: m.messages.Load()}
}
