// Package routine loads Kafka topics into tables for as long as the node runs.
//
// Each message is loaded exactly once: a job's offsets are written in the same
// commit as its rows, and are the only place that it ever resumes from. Nothing is
// skipped in silence. A job that meets more bad rows than it may drop, or finds
// that Kafka no longer has its next message, pauses before committing and says why.
package routine

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"time"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/meta"
)

// State is a job's state, by Doris's name for it.
type State string

// The states. Stopped and Cancelled are final.
const (
	// Waiting is how a Running job is shown until it has reached Kafka. It is never stored.
	Waiting   State = "NEED_SCHEDULE"
	Running   State = "RUNNING"
	Paused    State = "PAUSED"
	Stopped   State = "STOPPED"
	Cancelled State = "CANCELLED"
)

// Final reports whether a job in this state will never run again.
func (s State) Final() bool { return s == Stopped || s == Cancelled }

// Job is what a job was asked to do, and whether it is to run. Its maps are never changed.
type Job struct {
	ID       int64  `json:"id"`
	Database string `json:"database"`
	Name     string `json:"name"`
	// TableID follows the table through RENAME; Table is its name when the job was made.
	TableID    uint64          `json:"table_id"`
	Table      string          `json:"table"`
	Clauses    sql.LoadClauses `json:"clauses"`
	Properties sql.Properties  `json:"properties"`
	// Kafka holds secrets, except in a Status.
	Kafka   sql.Properties `json:"kafka"`
	User    string         `json:"user"`
	Comment string         `json:"comment,omitempty"`

	State   State     `json:"state"`
	Reason  string    `json:"reason,omitempty"`
	Created time.Time `json:"created"`
	Changed time.Time `json:"changed"` // When it entered its state.
}

// Progress is what a job has committed.
type Progress struct {
	// Next holds the offset of each partition's first message that is not yet loaded.
	Next map[int32]int64 `json:"next"`
	// TopicID says which topic of its name the offsets belong to. It is empty if the brokers give none.
	TopicID string `json:"topic_id,omitempty"`
	// Batches counts the commits.
	Batches    int64 `json:"batches"`
	Bytes      int64 `json:"bytes"`
	Loaded     int64 `json:"loaded"`
	Errors     int64 `json:"errors"`
	Unselected int64 `json:"unselected"`
	Coerced    int64 `json:"coerced"`
	// WindowRows and WindowErrors count the recent rows, which the limits on errors apply to.
	WindowRows   int64 `json:"window_rows"`
	WindowErrors int64 `json:"window_errors"`
	// LastError describes a row that was dropped.
	LastError string `json:"last_error,omitempty"`
}

// isOf reports whether the offsets may be those of the topic with an ID.
func (p Progress) isOf(topicID string) bool {
	return p.TopicID == topicID || p.TopicID == "" || topicID == ""
}

func (p Progress) clone() Progress {
	p.Next = maps.Clone(p.Next)
	return p
}

const (
	jobKind      = "routine_job"
	progressKind = "routine_progress"
)

func record[T Job | Progress](kind string, id int64, value T) meta.Record {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("routine: %v", err)) // Neither type has a part that can fail.
	}
	return meta.Record{Kind: kind, Name: strconv.FormatInt(id, 10), Value: encoded}
}

func (j Job) record() meta.Record { return record(jobKind, j.ID, j) }

func (p Progress) record(job int64) meta.Record { return record(progressKind, job, p) }

func readProgress(e *engine.Engine, job int64) (p Progress, _ error) {
	value, err := e.Record(progressKind, strconv.FormatInt(job, 10))
	if err == nil {
		err = json.Unmarshal(value, &p)
	}
	return p, err
}
