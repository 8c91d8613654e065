package bulk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/doric-db/doric/filecache/objstore"
	"github.com/doric-db/doric/internal/format/fileset"
	"github.com/doric-db/doric/internal/format/input"
	"github.com/doric-db/doric/internal/load"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/sql"
)

const defaultTimeout = 4 * time.Hour

// source is one DATA INFILE, checked.
type source struct {
	spec        load.Spec
	properties  map[string]string // Those of the format.
	pathColumns []string
	paths       []place
}

// place is a pattern in S3 or, if it has no bucket, in the server's folder.
type place struct {
	s3      objstore.Config
	pattern string
}

// Submit checks a statement, takes its label and starts its job. The job is recorded when it returns.
func (m *Manager) Submit(statement *sql.Load, database, user string, env expr.Env) error {
	first := &statement.Sources[0]
	table, err := m.Engine.Table(database, first.Table)
	if err != nil {
		return err
	}
	j := &job{manager: m, table: table, done: make(chan struct{})}
	for i := range statement.Sources {
		s := &statement.Sources[i]
		if s.Table != first.Table || !slices.Equal(s.Partitions, first.Partitions) {
			return fmt.Errorf("a load whose sources name different tables or partitions is %w: run one for each", sql.ErrUnsupported)
		}
		planned, err := m.plan(statement, s, env)
		if err != nil {
			return err
		}
		j.sources = append(j.sources, planned)
	}
	spec := &j.sources[0].spec
	j.base = Report{
		Database: database, Table: table.Definition().Name, Label: statement.Label.Name, User: user, Comment: statement.Comment,
		State: Pending, Timeout: spec.Timeout, MaxFilterRatio: spec.MaxFilterRatio, Created: time.Now(),
	}
	if err := j.begin(); err != nil {
		return err
	}
	j.base.ID = j.attempt.TxnID()
	j.ctx, j.cancel = context.WithCancelCause(m.ctx)
	if err := m.admit(j); err != nil {
		j.cancel(err)
		j.attempt.Abort(err)
		return err
	}
	return nil
}

func (m *Manager) plan(statement *sql.Load, s *sql.LoadSource, env expr.Env) (_ *source, err error) {
	planned := &source{pathColumns: s.PathColumns}
	if planned.spec, err = specOf(s.LoadClauses, statement.Properties, env); err != nil {
		return nil, err
	}
	planned.spec.Label = statement.Label.Name
	if planned.properties, err = formatOf(s); err != nil {
		return nil, err
	}
	for _, path := range s.Paths {
		p, err := m.locate(statement, path)
		if err != nil {
			return nil, err
		}
		planned.paths = append(planned.paths, p)
	}
	return planned, nil
}

// tuningHints are Doris's, and change no result.
var tuningHints = []string{"exec_mem_limit", "load_parallelism", "send_batch_parallelism", "load_to_single_tablet", "priority"}

func specOf(clauses sql.LoadClauses, properties map[string]string, env expr.Env) (load.Spec, error) {
	unknown := maps.Clone(properties)
	property := func(name string) string {
		delete(unknown, name)
		return properties[name]
	}
	spec, err := load.SpecFrom(clauses, property)
	if err != nil {
		return spec, err
	}
	spec.Timeout = defaultTimeout
	if seconds := property("timeout"); seconds != "" {
		hasUnit := strings.Trim(seconds, "0123456789.") != "" // 5m would be read as 5ms.
		if spec.Timeout, err = time.ParseDuration(seconds + "s"); err != nil || hasUnit || spec.Timeout <= 0 {
			return spec, fmt.Errorf("timeout must be a number of seconds, not %q", seconds)
		}
	}
	if property("timezone") == "" {
		spec.Env = &expr.Env{Zone: env.Zone, Now: env.Now}
	}
	for _, name := range tuningHints {
		delete(unknown, name)
	}
	return spec, fileset.RefuseAny(unknown)
}

func formatOf(s *sql.LoadSource) (map[string]string, error) {
	properties := map[string]string{
		"format": s.Format, "compress_type": s.Compression, "column_separator": s.ColumnSeparator, "line_delimiter": s.LineDelimiter,
	}
	maps.Copy(properties, s.Properties)
	if _, err := input.ParseSpec(func(name string) string { return properties[name] }); err != nil {
		return nil, err
	}
	return properties, fileset.CheckFormat(properties)
}

func (m *Manager) locate(statement *sql.Load, path string) (place, error) {
	backend, isLocal := statement.Backend, !strings.Contains(path, "://") || strings.HasPrefix(path, "file://")
	switch {
	case backend != "" && backend != "s3" && backend != "broker" && backend != "local":
		return place{}, fmt.Errorf("LOAD .. WITH %s is %w", strings.ToUpper(backend), sql.ErrUnsupported)
	case isLocal && backend == "s3", !isLocal && cmp.Or(backend, "local") == "local":
		return place{}, errors.New("a path that starts with s3:// needs WITH S3, and no other path may have it")
	case isLocal:
		name, err := m.Folder.Name(path)
		return place{pattern: name}, cmp.Or(err, fileset.RefuseAny(statement.BackendProperties))
	}
	at, others, err := fileset.ParseS3(path, statement.BackendProperties)
	return place{at.Config, at.Name}, cmp.Or(err, fileset.RefuseAny(others))
}

// constants returns the values that a file's folders give the source's COLUMNS FROM PATH. Without a name they are NULL.
func (s *source) constants(name string) (values []sql.Assignment, _ error) {
	for _, key := range s.pathColumns {
		p, found := fileset.PartitionOf(name, key)
		value := &sql.Literal{Kind: sql.StringLiteral, Text: p.Value}
		if !found && name != "" {
			return nil, fmt.Errorf("it is in no folder named %s=..., which COLUMNS FROM PATH asks for", key)
		} else if !found || p.IsNull {
			value.Kind = sql.NullLiteral
		}
		values = append(values, sql.Assignment{Column: key, Value: value})
	}
	return values, nil
}
