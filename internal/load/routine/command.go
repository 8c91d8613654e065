package routine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/doric-db/doric/internal/query/sql"
)

// Create starts a job, of which the caller fills in the parts up to Comment but for ID and TableID.
// It asks Kafka where the job starts, so every message that is sent after it returns is loaded.
func (m *Manager) Create(ctx context.Context, job Job) error {
	table, err := m.Engine.Table(job.Database, job.Table)
	if err != nil {
		return err
	}
	job.TableID = table.Definition().ID
	start, err := m.try(ctx, job, job.Kafka[partitionsKey], job.Kafka[offsetsKey])
	if err != nil {
		return err
	}
	m.commands.Lock()
	defer m.commands.Unlock()
	if len(m.live(job.Database, job.Name)) > 0 {
		return fmt.Errorf("routine load job %s already exists", job.Name)
	}
	if len(m.matching(func(j Job) bool { return !j.State.Final() })) >= MaxJobs {
		return fmt.Errorf("a node runs at most %d routine load jobs", MaxJobs)
	}
	job = job.entering(Running, "")
	job.Created, job.ID = job.Changed, job.Changed.UnixMicro()
	for _, other := range m.matching(func(j Job) bool { return j.ID >= job.ID }) {
		job.ID = other.ID + 1 // The clock has gone back.
	}
	e := &entry{stop: func() {}}
	if err := cmp.Or(m.forgetEnded(), m.store(e, job, start.record(job.ID))); err != nil {
		return err
	}
	m.update(func() { m.jobs = append(m.jobs, e) })
	m.start(e)
	return nil
}

// try checks a job against its table and against Kafka, and resolves offsets as topic.resolve does.
func (m *Manager) try(ctx context.Context, job Job, partitions, offsets string) (*Progress, error) {
	s, err := job.settings()
	if err != nil {
		return nil, err
	}
	table, err := m.Engine.TableByID(job.TableID)
	if err != nil {
		return nil, err
	}
	l, err := m.Loader.Begin(table, s.load)
	if err != nil {
		return nil, err
	}
	defer l.Abort(nil)
	if err = l.ReadStream(ctx, strings.NewReader(""), s.input); err == nil {
		err = l.Commit(ctx)
	}
	if err != nil {
		return nil, err
	}
	client, err := job.newClient(m.Files)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return job.topic(client).resolve(ctx, partitions, offsets, job.Kafka[defaultOffsetsKey], s.load.Env.Zone)
}

// Alter changes what a statement names in a paused job. Offsets move the job in the listed
// partitions, and another topic starts it afresh. So do any offsets, if its topic has been made anew.
func (m *Manager) Alter(ctx context.Context, database string, s *sql.RoutineLoad) error {
	m.commands.Lock()
	defer m.commands.Unlock()
	found := m.live(database, s.Job.Name)
	if len(found) == 0 {
		return fmt.Errorf("%w %s", ErrNoJob, s.Job.Name)
	}
	e, old := found[0], m.jobOf(found[0])
	if old.State != Paused {
		return fmt.Errorf("routine load job %s must be paused first", old.Name)
	}
	job := old
	job.Clauses, job.Properties, job.Kafka = overlaidClauses(old.Clauses, s.LoadClauses), overlaid(old.Properties, s.Properties), overlaid(old.Kafka, s.Kafka)
	partitions, offsets, afresh := s.Kafka[partitionsKey], s.Kafka[offsetsKey], job.Kafka[topicKey] != old.Kafka[topicKey]
	if !afresh && partitions != "" && offsets == "" {
		return fmt.Errorf("%s needs %s, to say where to move to", partitionsKey, offsetsKey)
	}
	moved, err := m.try(ctx, job, partitions, offsets)
	if err != nil {
		return err
	}
	progress, err := readProgress(m.Engine, job.ID)
	if err != nil {
		return err
	}
	progress.WindowRows, progress.WindowErrors = 0, 0 // The limits may have changed.
	afresh = afresh || !progress.isOf(moved.TopicID) && offsets+s.Kafka[defaultOffsetsKey] != ""
	if job.Kafka[partitionsKey] = old.Kafka[partitionsKey]; afresh {
		job.Kafka[partitionsKey], progress.Next, progress.TopicID = partitions, moved.Next, moved.TopicID
	} else if offsets != "" {
		maps.Copy(progress.Next, moved.Next)
	}
	return m.store(e, job, progress.record(job.ID))
}

func overlaid(old, changes sql.Properties) sql.Properties {
	all := sql.Properties{}
	maps.Copy(all, old)
	maps.Copy(all, changes)
	return all
}

func overlaidClauses(old, c sql.LoadClauses) sql.LoadClauses {
	if c.Partitions == nil {
		c.Partitions = old.Partitions
	}
	return sql.LoadClauses{
		MergeType: old.MergeType, Partitions: c.Partitions,
		ColumnSeparator: cmp.Or(c.ColumnSeparator, old.ColumnSeparator), LineDelimiter: cmp.Or(c.LineDelimiter, old.LineDelimiter),
		Columns: cmp.Or(c.Columns, old.Columns), Set: cmp.Or(c.Set, old.Set), PrecedingFilter: cmp.Or(c.PrecedingFilter, old.PrecedingFilter),
		Where: cmp.Or(c.Where, old.Where), DeleteOn: cmp.Or(c.DeleteOn, old.DeleteOn), Sequence: cmp.Or(c.Sequence, old.Sequence),
	}
}

// Move puts a job in a state: the one with a name, or all of a database's if that is empty.
// When it returns, a job that is not to run has made its last commit.
func (m *Manager) Move(database, name string, to State, reason string) error {
	m.commands.Lock()
	defer m.commands.Unlock()
	found := m.live(database, name)
	if name != "" && len(found) == 0 {
		return fmt.Errorf("%w %s", ErrNoJob, name)
	}
	for _, e := range found {
		if err := m.move(e, to, reason); err != nil {
			return err
		}
	}
	return nil
}

func (m *Manager) move(e *entry, to State, reason string) error {
	e.stop()
	defer m.start(e)
	job := m.jobOf(e)
	if job.State == to || job.State.Final() { // Its worker may have just put it there.
		return nil
	}
	return m.store(e, job.entering(to, reason))
}
