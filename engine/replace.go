package engine

import (
	"context"

	"github.com/doric-db/doric/engine/catalog"
)

// Replace renames the table, and in the same commit drops the table that had the name, if one did.
func (t *Table) Replace(name string) error {
	e := t.engine
	e.ddl.Lock()
	defer e.ddl.Unlock()
	batch := e.meta.NewBatch()
	_ = t.acquire(context.Background()) // It is never cancelled.
	defer t.release()
	d := t.newEdit(batch)
	if err := d.next.gone(); err != nil {
		return err
	}
	before := d.next.def
	def, err := before.Alter(e.catalogEnv(), catalog.RenameTable{To: name})
	if err != nil {
		return err
	}
	var replaced []*Table
	if old, _ := e.Table(def.Database, name); old != nil && old != t {
		replaced = append(replaced, old)
	}
	return e.drop(batch, replaced, func() { d.redefine(def) }, func() {
		d.publish() // It changes no tablet, so it takes no lock that could wait for Engine.mu.
		delete(t.database.tables, before.Name)
		t.database.tables[name] = t
	})
}
