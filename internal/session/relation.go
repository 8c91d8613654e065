package session

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/query/plan"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session/system"
)

// storedDatabase returns the database that a name means, which must be able to hold tables.
func (x *statement) storedDatabase(written string) (string, error) {
	switch database := cmp.Or(written, x.database); {
	case database == "":
		return "", system.ErrNoDatabaseSelected
	case system.Database(database) != "":
		return "", fmt.Errorf("%w: database %s is read-only", auth.ErrForbidden, database)
	default:
		return database, nil
	}
}

// existingDatabase is storedDatabase for a statement that names no table to prove that it exists.
func (x *statement) existingDatabase(written string) (string, error) {
	database, err := x.storedDatabase(written)
	if err == nil {
		_, err = x.Engine.Tables(database)
	}
	return database, err
}

func (x *statement) storedTable(name sql.TableName) (*engine.Table, error) {
	database, err := x.storedDatabase(name.Database)
	if err != nil {
		return nil, err
	}
	return x.Engine.Table(database, name.Name)
}

// Table implements plan.Catalog. A table that is named twice is read at one version.
func (x *statement) Table(t *sql.Table) (plan.Relation, error) {
	if database := cmp.Or(t.Database, x.database); system.Database(database) != "" {
		return x.view().Table(database, t.Name)
	}
	table, err := x.storedTable(t.TableName)
	if err != nil {
		return nil, err
	}
	snapshot := x.snapshots[table]
	if snapshot == nil {
		if snapshot, err = table.Snapshot(); err != nil {
			return nil, err
		}
		if x.snapshots == nil {
			x.snapshots = map[*engine.Table]*engine.Snapshot{}
		}
		x.snapshots[table], x.cleanups = snapshot, append(x.cleanups, snapshot.Release)
	}
	return &tableRelation{snapshot, t, fieldsOf(snapshot.Definition().Schema.Columns)}, nil
}

func fieldsOf(columns []column.Column) []column.Field {
	fields := make([]column.Field, len(columns))
	for i, c := range columns {
		fields[i] = column.Field{Name: c.Name, Type: c.Type}
	}
	return fields
}

func originOf(t *catalog.Table, position int) Origin {
	c := &t.Schema.Columns[position]
	return Origin{
		Database: t.Database, Table: t.Name, Column: c.Name,
		NotNull: !c.Nullable, Key: t.Schema.Model == column.UniqueKeys && position < t.Schema.Keys,
	}
}

// tableRelation is a table's snapshot as the planner sees it.
type tableRelation struct {
	snapshot *engine.Snapshot
	written  *sql.Table
	fields   []column.Field
}

func (r *tableRelation) Name() string {
	t := r.snapshot.Definition()
	return t.Database + "." + t.Name
}

func (r *tableRelation) Fields() []column.Field { return r.fields }
func (r *tableRelation) VisibleFields() int     { return len(r.snapshot.Definition().Schema.Visible()) }
func (r *tableRelation) EstimatedRows() int64   { return r.snapshot.Rows() }

// Stored is false for an aggregate table, whose blocks are folded afresh at each visit.
func (r *tableRelation) Stored() bool {
	return r.snapshot.Definition().Schema.Model != column.AggregateKeys
}

func (r *tableRelation) Open(ctx context.Context, columns []int, hints []column.ColumnPredicate) (column.Source, error) {
	source, err := r.snapshot.Source(ctx, engine.Scan{Columns: columns, Hints: hints, Partitions: r.written.Partitions, Tablets: r.written.Tablets})
	if err != nil {
		return nil, err
	}
	return tableSource{source}, nil
}

type tableSource struct{ *engine.Source }

// Counters implements plan.Counting.
func (s tableSource) Counters() iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		_ = yield("partitions", int64(s.Partitions)) && yield("tablets", int64(s.Tablets))
	}
}
