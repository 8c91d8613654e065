package session

import (
	"cmp"
	"encoding/json"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/load/routine"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session/listing"
)

func (x *statement) routineLoad(s *sql.RoutineLoad) error {
	database, err := x.existingDatabase(s.Job.Database)
	if err != nil {
		return err
	}
	if s.Alter {
		return x.Routines.Alter(x.ctx, database, s)
	}
	zone, _, err := x.values.Get("time_zone")
	if err != nil {
		return err
	}
	properties := sql.Properties{"timezone": zone}
	maps.Copy(properties, s.Properties)
	return x.Routines.Create(x.ctx, routine.Job{
		Database: database, Name: s.Job.Name, Table: s.Table, Clauses: s.LoadClauses,
		Properties: properties, Kafka: s.Kafka, User: x.user.Name, Comment: s.Comment,
	})
}

var routineStates = map[string]routine.State{"PAUSE": routine.Paused, "RESUME": routine.Running, "STOP": routine.Stopped}

func (x *statement) controlRoutineLoad(s *sql.ControlRoutineLoad) error {
	database, err := x.existingDatabase(s.Job.Database)
	if err != nil {
		return err
	}
	return x.Routines.Move(database, s.Job.Name, routineStates[s.Action], s.Action+" by user "+x.user.Name)
}

func (x *statement) showRoutineLoad(s *sql.Show) error {
	database, err := x.existingDatabase(s.Of.Database)
	if err != nil {
		return err
	}
	jobs, err := x.Routines.Jobs(database)
	if err != nil {
		return err
	}
	l := listing.New("routine load", `Id:int Name CreateTime:time PauseTime:time EndTime:time DbName TableName IsMultiTable State
		DataSourceType CurrentTaskNum:int JobProperties DataSourceProperties CustomProperties Statistic Progress Lag
		ReasonOfStateChanged ErrorLogUrls OtherMsg User Comment`)
	for _, job := range jobs {
		if (s.All || !job.State.Final()) && (s.Of.Name == "" || s.Of.Name == job.Name) {
			l.Add(routineLoadRow(job, x.env.Zone)...)
		}
	}
	if s.Like != nil { // It is about the name, which is not the first column.
		s = new(*s)
		s.Where, s.Like = both(like(&sql.Name{Parts: []string{"Name"}}, *s.Like), s.Where), nil
	}
	return x.sendShown(s, l)
}

func routineLoadRow(job routine.Status, zone *time.Location) []column.Value {
	text, paused, ended, tasks := listing.Text, listing.Null, listing.Null, 0
	if job.State == routine.Paused {
		paused = listing.Time(job.Changed, zone)
	} else if job.State.Final() {
		ended = listing.Time(job.Changed, zone)
	}
	if job.Loading {
		tasks = 1
	}
	properties, source, custom := maps.Clone(job.Properties), map[string]string{}, map[string]string{}
	for name, clause := range map[string]string{
		"columnToColumnExpr": job.Clauses.Columns, "precedingFilter": job.Clauses.PrecedingFilter, "whereExpr": job.Clauses.Where,
		"column_separator": job.Clauses.ColumnSeparator, "merge_type": job.Clauses.MergeType, "delete": job.Clauses.DeleteOn,
		"sequence_col": job.Clauses.Sequence, "partitions": strings.Join(job.Clauses.Partitions, ","),
	} {
		if clause != "" {
			properties[name] = clause
		}
	}
	source["brokerList"], source["topic"] = job.Kafka["kafka_broker_list"], job.Kafka["kafka_topic"]
	for key, value := range job.Kafka {
		if name, ok := strings.CutPrefix(key, routine.ClientPrefix); ok {
			custom[name] = value
		}
	}
	consumed := map[int32]string{}
	for partition, next := range job.Next {
		consumed[partition] = strconv.FormatInt(next-1, 10)
	}
	return []column.Value{
		listing.Int(job.ID), text(job.Name), listing.Time(job.Created, zone), paused, ended, text(job.Database), text(job.Table),
		text("false"), text(string(job.State)), text("KAFKA"), listing.Int(tasks), asJSON(properties), asJSON(source), asJSON(custom),
		asJSON(map[string]int64{
			"totalRows": job.Loaded + job.Errors + job.Unselected, "loadedRows": job.Loaded, "errorRows": job.Errors,
			"unselectedRows": job.Unselected, "coercedValues": job.Coerced, "receivedBytes": job.Bytes,
			"committedTaskNum": job.Batches, "abortedTaskNum": job.Aborted,
		}),
		asJSON(consumed), asJSON(job.Lag), text(job.Reason), text(""), text(cmp.Or(job.Trouble, job.LastError)), text(job.User), text(job.Comment),
	}
}

func asJSON[K int32 | string, V int64 | string](object map[K]V) column.Value {
	if len(object) == 0 {
		return listing.Text("{}")
	}
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(object) // Such a map cannot fail.
	return listing.Text(strings.TrimSpace(b.String()))
}
