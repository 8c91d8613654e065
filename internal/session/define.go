package session

import (
	"errors"
	"fmt"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/query/plan"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session/ddl"
	"github.com/doric-db/doric/internal/session/system"
)

func (x *statement) createDatabase(s *sql.CreateDatabase) error {
	for name, value := range s.Properties {
		// Tools send these to give tables a default of one copy, which is all there is.
		if (name != "replication_num" || value != "1") && (name != "replication_allocation" || value != "tag.location.default: 1") {
			return fmt.Errorf("database property %q = %q is %w", name, value, sql.ErrUnsupported)
		}
	}
	err := fmt.Errorf("%w: %s", engine.ErrDatabaseExists, s.Name)
	if system.Database(s.Name) == "" {
		err = x.Engine.CreateDatabase(s.Name)
	}
	return excuse(err, s.IfNotExists, engine.ErrDatabaseExists)
}

func (x *statement) createTable(s *sql.CreateTable) error {
	database, err := x.storedDatabase(s.Table.Database)
	if err != nil {
		return err
	}
	switch {
	case s.As != nil:
		err = x.createTableAs(database, s)
	case s.Like != nil:
		err = x.createTableLike(database, s)
	default:
		_, err = x.Engine.CreateTable(database, ddl.Define(s))
	}
	return excuse(err, s.IfNotExists, engine.ErrTableExists)
}

func (x *statement) createTableLike(database string, s *sql.CreateTable) error {
	original, err := x.storedTable(*s.Like)
	if err != nil {
		return err
	}
	definition, err := ddl.DefineLike(s.Table.Name, original.Definition())
	if err == nil {
		_, err = x.Engine.CreateTable(database, definition)
	}
	return err
}

func (x *statement) createTableAs(database string, s *sql.CreateTable) error {
	if err := x.takeHints(s.As); err != nil {
		return err
	}
	x.limitTime(x.values.InsertTimeout)
	bound, err := plan.Bind(s.As, x, &x.env)
	if err != nil {
		return err
	}
	definition, err := ddl.DefineAs(s, bound.Fields)
	if err != nil {
		return err
	}
	_, err = x.createFilled(x.Engine.CreateTable, database, definition, func(table *engine.Table) error { return x.insertInto(table, &sql.Insert{}, bound) })
	return err
}

type creator = func(database string, definition catalog.Definition) (*engine.Table, error)

// createFilled drops the table again if it cannot be filled.
func (x *statement) createFilled(create creator, database string, definition catalog.Definition, fill func(*engine.Table) error) (*engine.Table, error) {
	table, err := create(database, definition)
	if err != nil {
		return nil, err
	}
	if err = fill(table); err != nil {
		if current, _ := x.Engine.Table(database, definition.Name); current == table {
			err = errors.Join(err, x.Engine.DropTable(database, definition.Name))
		}
	}
	return table, err
}

func (x *statement) alterTable(s *sql.AlterTable) error {
	table, err := x.storedTable(s.Table)
	if err != nil {
		return err
	}
	changes, err := ddl.Changes(table.Definition(), s.Changes)
	if err != nil || len(changes) == 0 {
		return err
	}
	return table.Alter(changes...)
}

func (x *statement) truncate(s *sql.Truncate) error {
	table, err := x.storedTable(s.Table)
	if err != nil {
		return err
	}
	return table.Alter(catalog.Truncate{Partitions: s.Partitions})
}

func (x *statement) compact(s *sql.Compact) error {
	table, err := x.storedTable(s.Table)
	if err != nil {
		return err
	}
	return table.Compact(x.ctx)
}

func (x *statement) define(s *sql.Define) error {
	switch s.Kind {
	case sql.FileObject:
		return x.createFile(s)
	case sql.RepositoryObject:
		return x.createRepository(s)
	case sql.ResourceObject:
		return x.defineResource(s)
	case sql.PolicyObject:
		return x.definePolicy(s)
	default:
		return x.unsupported()
	}
}

func (x *statement) drop(s *sql.Drop) error {
	switch s.Kind {
	case sql.TableObject:
		database, err := x.storedDatabase(s.Name.Database)
		if err != nil {
			return err
		}
		return excuse(x.Engine.DropTable(database, s.Name.Name), s.IfExists, engine.ErrNoTable, engine.ErrNoDatabase)
	case sql.DatabaseObject:
		database, err := x.storedDatabase(s.Name.Name)
		if err != nil {
			return err
		}
		return excuse(x.dropDatabase(database), s.IfExists, engine.ErrNoDatabase)
	case sql.FileObject:
		return x.dropFile(s)
	case sql.RepositoryObject:
		return x.dropRepository(s)
	case sql.ResourceObject:
		return excuse(x.Engine.DropResource(x.ctx, s.Name.Name), s.IfExists, engine.ErrNoResource)
	case sql.PolicyObject:
		return excuse(x.Engine.DropPolicy(s.Name.Name), s.IfExists, engine.ErrNoPolicy)
	case sql.UserObject:
		return excuse(x.Users.Drop(s.Name.Name), s.IfExists, auth.ErrNoUser)
	default:
		return x.unsupported()
	}
}
