package engine

import (
	"context"
	"slices"

	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/meta"
)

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
