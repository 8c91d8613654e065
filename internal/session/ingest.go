package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/load"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session/ddl"
)

// IfExists says what an ingestion does with a table that exists.
type IfExists uint8

// The choices.
const (
	AppendIfExists IfExists = iota
	FailIfExists
	ReplaceIfExists
)

// Ingestion is typed rows that a client sends to a table, matched to its columns by name.
type Ingestion struct {
	Table           sql.TableName
	CreateIfMissing bool
	IfExists        IfExists
	// Spec's Columns, ID and Env are filled in.
	Spec load.Spec
	// Open returns the rows. Reading them must stop when ctx ends.
	Open func(ctx context.Context) (format.Reader, error)
}

// Ingest loads the rows as one statement.
func (s *Session) Ingest(ctx context.Context, in Ingestion) (Result, error) {
	x := &statement{text: "INGEST INTO " + in.Table.String(), tree: &sql.Insert{}}
	return s.run(ctx, x, func(x *statement) error {
		if err := x.permit(0); err != nil {
			return err
		}
		x.limitTime(x.values.InsertTimeout)
		reading, interrupt := context.WithCancel(x.ctx)
		defer interrupt()
		reader, err := in.Open(reading)
		if err != nil {
			return err
		}
		defer reader.Close()
		rows := load.Input{Reader: reader, Matching: load.ByHeader, Interrupt: interrupt}
		switch table, err := x.storedTable(in.Table); {
		case errors.Is(err, engine.ErrNoTable) && in.CreateIfMissing:
			_, err = x.ingestIntoNew(x.Engine.CreateTable, in.Table.Name, in, rows)
			return err
		case err != nil:
			return err
		case in.IfExists == FailIfExists:
			return fmt.Errorf("%w: %s", engine.ErrTableExists, in.Table)
		case in.IfExists == ReplaceIfExists:
			return x.ingestInstead(in, rows)
		default:
			return x.ingestInto(table, in.Spec, rows)
		}
	})
}

func (x *statement) ingestInto(table *engine.Table, spec load.Spec, rows load.Input) error {
	spec.ID, spec.Env = x.id.String(), &x.env
	if spec.Partial {
		spec.Columns = assignmentsOf(rows.Reader.Fields())
	}
	l, err := x.Loader.Begin(table, spec)
	if err != nil {
		return err
	}
	defer l.Abort(nil)
	if err = l.Read(x.ctx, rows); err == nil {
		err = l.Commit(x.ctx)
	}
	if err != nil {
		l.Abort(err)
		return err
	}
	x.result.Affected = l.Result().Loaded
	return nil
}

func assignmentsOf(fields []column.Field) (columns []sql.Assignment) {
	for _, f := range fields {
		columns = append(columns, sql.Assignment{Column: f.Name})
	}
	return columns
}

// ingestIntoNew creates a table for the rows, and drops it again if it cannot be filled.
func (x *statement) ingestIntoNew(create creator, name string, in Ingestion, rows load.Input) (*engine.Table, error) {
	database, err := x.storedDatabase(in.Table.Database)
	if err != nil {
		return nil, err
	}
	definition, err := ddl.DefineAs(&sql.CreateTable{Table: sql.TableName{Name: name}}, rows.Reader.Fields())
	if err != nil {
		return nil, err
	}
	return x.createFilled(create, database, definition, func(table *engine.Table) error { return x.ingestInto(table, in.Spec, rows) })
}

// ingestInstead fills another table first, and swaps it in with one commit, so the name always has the old rows or the new.
func (x *statement) ingestInstead(in Ingestion, rows load.Input) error {
	table, err := x.ingestIntoNew(x.Engine.CreateStandIn, fmt.Sprintf("replacement_%016x", x.id[0]), in, rows)
	if err != nil {
		return err
	}
	if err := table.Replace(in.Table.Name); err != nil {
		return fmt.Errorf("the table %s could not take the place of %s; rename it before the next start to keep its rows: %w", table.Definition().Name, in.Table.Name, err)
	}
	return nil
}
