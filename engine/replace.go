package engine

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/meta"
)

// standInKind is the kind of the records that mark, by table ID, the stand-ins that have not been renamed.
const standInKind = "stand_in"

func (t *Table) standInRecord(value []byte) meta.Record {
	return meta.Record{Kind: standInKind, Name: strconv.FormatUint(t.id, 10), Value: value}
}

// CreateStandIn is CreateTable for a table that is to Replace another. The next start drops it unless it has been renamed by then.
func (e *Engine) CreateStandIn(database string, definition catalog.Definition) (*Table, error) {
	return e.createTable(database, definition, true)
}

// dropStandIns drops the stand-ins that a crash has left.
func (e *Engine) dropStandIns() error {
	records, err := e.meta.Records(standInKind)
	for _, r := range records {
		id, _ := strconv.ParseUint(r.Name, 10, 64)
		if t, _ := e.TableByID(id); t != nil && e.trustsMetadata() {
			def := t.Definition()
			e.log.Warn("dropping the table of an unfinished replacement", "table", def.Database+"."+def.Name)
			err = errors.Join(err, e.DropTable(def.Database, def.Name))
		}
	}
	return err
}

// Replace renames the table, and in the same commit drops the table that had the name, if one did.
func (t *Table) Replace(name string) error {
	e := t.engine
	find := func() ([]*Table, error) {
		if old, _ := e.Table(t.Definition().Database, name); old != nil {
			return []*Table{t, old}, nil
		}
		return []*Table{t}, nil
	}
	defer e.abortDropped()
	return e.changeNames(context.Background(), find, func(batch *meta.Batch, tables []*Table) error {
		d := t.newEdit(batch)
		if err := d.next.gone(); err != nil {
			return err
		}
		before := d.next.def
		def, err := before.Alter(e.catalogEnv(), catalog.RenameTable{To: name})
		if err != nil {
			return err
		}
		replaced := slices.DeleteFunc(slices.Clone(tables), func(other *Table) bool { return other == t })
		return e.drop(batch, replaced, func() { d.redefine(def) }, func() {
			d.publish() // It changes no tablet, so it takes no lock that could wait for Engine.mu.
			delete(t.database.tables, before.Name)
			t.database.tables[name] = t
		})
	})
}
