package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/meta"
)

// database is a namespace of tables and labels. Engine.mu guards tables.
type database struct {
	id     uint64
	tables map[string]*Table
}

func (e *Engine) database(name string) (*database, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return e.databaseLocked(name)
}

func (e *Engine) databaseLocked(name string) (*database, error) {
	if db := e.databases[name]; db != nil {
		return db, nil
	}
	return nil, fmt.Errorf("%w %s", ErrNoDatabase, name)
}

// CreateDatabase returns ErrDatabaseExists if it does. Names of databases and tables are case-sensitive.
func (e *Engine) CreateDatabase(name string) error {
	if err := catalog.CheckName("database", name); err != nil {
		return err
	}
	e.ddl.Lock()
	defer e.ddl.Unlock()
	batch := e.meta.NewBatch()
	if _, err := e.database(name); err == nil {
		return fmt.Errorf("%w: %s", ErrDatabaseExists, name)
	}
	id, err := e.meta.IDs(1)
	if err != nil {
		return err
	}
	batch.PutDatabase(name, id)
	return batch.Commit(func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.databases[name] = &database{id: id, tables: map[string]*Table{}}
	})
}

// DropDatabase drops a database with its tables and labels.
func (e *Engine) DropDatabase(name string) error {
	find := func() ([]*Table, error) { return e.Tables(name) }
	defer e.abortDropped()
	return e.changeNames(context.Background(), find, func(batch *meta.Batch, tables []*Table) error {
		db, _ := e.database(name) // It has just been found.
		return e.drop(batch, tables, func() { batch.DeleteDatabase(name, db.id) }, func() { delete(e.databases, name) })
	})
}

// DropTable drops a table and aborts its transactions. Open snapshots stay readable.
func (e *Engine) DropTable(database, name string) error {
	find := func() ([]*Table, error) {
		t, err := e.Table(database, name)
		if err != nil {
			return nil, err
		}
		return []*Table{t}, nil
	}
	defer e.abortDropped()
	return e.changeNames(context.Background(), find, func(batch *meta.Batch, tables []*Table) error {
		return e.drop(batch, tables, func() {}, func() {})
	})
}

const reasonDropped = "the table was dropped"

// drop drops locked tables in one batch. It calls last once their changes are in it, and forget with Engine.mu held.
func (e *Engine) drop(batch *meta.Batch, tables []*Table, last, forget func()) error {
	var edits []*edit
	for _, t := range tables {
		d := t.newEdit(batch)
		d.dropTable()
		edits = append(edits, d)
	}
	last()
	return batch.Commit(func() {
		for _, d := range edits {
			d.publish()
			d.table.stop(d.next.gone())
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		for _, t := range tables {
			delete(e.tables, t.id)
			delete(t.database.tables, t.Definition().Name)
		}
		forget()
	})
}

// abortDropped aborts the running transactions of dropped tables. The caller must hold no table's lock.
func (e *Engine) abortDropped() {
	for _, x := range e.txns.list() {
		if x.table.current.Load().dropped {
			x.Abort(reasonDropped)
		}
	}
}

// Databases returns the names of the databases, sorted.
func (e *Engine) Databases() []string {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return slices.Sorted(maps.Keys(e.databases))
}

// Tables returns a database's tables, sorted by name.
func (e *Engine) Tables(database string) ([]*Table, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	db, err := e.databaseLocked(database)
	if err != nil {
		return nil, err
	}
	var tables []*Table
	for _, name := range slices.Sorted(maps.Keys(db.tables)) {
		tables = append(tables, db.tables[name])
	}
	return tables, nil
}

func (e *Engine) allTables() []*Table {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return slices.Collect(maps.Values(e.tables))
}

// Table returns ErrNoDatabase or ErrNoTable if there is no such table.
func (e *Engine) Table(database, name string) (*Table, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	db, err := e.databaseLocked(database)
	if err != nil {
		return nil, err
	}
	if t := db.tables[name]; t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("%w %s.%s", ErrNoTable, database, name)
}

// TableByID returns ErrNoTable if there is no such table.
func (e *Engine) TableByID(id uint64) (*Table, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if t := e.tables[id]; t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("%w %d", ErrNoTable, id)
}

// checkFree returns ErrTableExists if a name is taken.
func (e *Engine) checkFree(database, name string) error {
	if _, err := e.Table(database, name); err == nil {
		return fmt.Errorf("%w: %s.%s", ErrTableExists, database, name)
	}
	return nil
}

// CreateTable returns ErrTableExists if the name is taken.
func (e *Engine) CreateTable(database string, definition catalog.Definition) (*Table, error) {
	return e.createTable(database, definition, false)
}

func (e *Engine) createTable(database string, definition catalog.Definition, standIn bool) (*Table, error) {
	e.ddl.Lock()
	defer e.ddl.Unlock()
	batch := e.meta.NewBatch()
	db, err := e.database(database)
	if err != nil {
		return nil, err
	}
	if err := e.checkFree(database, definition.Name); err != nil {
		return nil, err
	}
	def, err := catalog.New(database, definition, e.catalogEnv())
	if err == nil {
		err = e.checkPolicy(def)
	}
	if err != nil {
		return nil, err
	}
	def.Save(batch, nil)
	t := e.newTable(db, def)
	if standIn {
		batch.PutRecords(t.standInRecord([]byte{}))
	}
	if err := batch.Commit(func() { e.register(t) }); err != nil {
		return nil, err
	}
	return t, nil
}

func (e *Engine) catalogEnv() catalog.Env { return catalog.Env{Now: e.options.Now(), IDs: e.meta.IDs} }

func (e *Engine) register(t *Table) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.tables[t.id], t.database.tables[t.Definition().Name] = t, t
}
