package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/doric-db/doric/engine/catalog"
)

// Alter applies all the changes or none. TRUNCATE and RENAME are changes too. It rewrites
// no data. A running load that has written to a partition that goes away fails at its commit,
// and a prepared one makes Alter fail.
func (t *Table) Alter(changes ...catalog.Change) error {
	e := t.engine
	unlock := func() {}
	defer func() { unlock() }()
	return t.change(context.Background(), func(d *edit) error {
		if includes[catalog.RenameTable](changes) || includes[catalog.SetProperties](changes) {
			e.ddl.Lock()
			unlock = e.ddl.Unlock
		}
		old := d.next.def
		def, err := old.Alter(t.catalogEnv(), changes...)
		if err == nil {
			err = e.checkPolicy(def)
		}
		if err != nil {
			return err
		}
		if def.Name != old.Name {
			if err := e.checkFree(def.Database, def.Name); err != nil {
				return err
			}
			d.then = append(d.then, func() {
				e.mu.Lock()
				defer e.mu.Unlock()
				delete(t.database.tables, old.Name)
				t.database.tables[def.Name] = t
			})
		}
		d.redefine(def)
		d.then = append(d.then, func() { e.counters.alters.Add(1) })
		return d.checkPreparedKept()
	})
}

func includes[C catalog.Change](changes []catalog.Change) bool {
	return slices.ContainsFunc(changes, func(c catalog.Change) bool { _, ok := c.(C); return ok })
}

// checkPreparedKept refuses to take away tablets whose rows a prepared transaction has promised to commit.
func (d *edit) checkPreparedKept() error {
	for _, x := range d.table.prepared() {
		if slices.ContainsFunc(x.shares, func(s share) bool { return d.next.tablet(s.tablet) == nil }) {
			return fmt.Errorf("transaction [%d] with label [%s] is prepared on this table; commit or abort it first", x.ID(), x.Label())
		}
	}
	return nil
}

// catalogEnv is the engine's, for altering a table that is locked.
func (t *Table) catalogEnv() catalog.Env {
	env := t.engine.catalogEnv()
	env.Promised = map[uint64]bool{}
	for _, x := range t.prepared() {
		for _, s := range x.shares {
			env.Promised[s.tablet] = true
		}
	}
	return env
}

// repartition applies a change that at most adds and drops partitions, and returns the result.
func (t *Table) repartition(ctx context.Context, change catalog.Change) (def *catalog.Table, err error) {
	err = t.change(ctx, func(d *edit) (err error) {
		if def, err = d.next.def.Alter(t.catalogEnv(), change); err != nil {
			return err
		}
		if slices.Equal(def.Partitions, d.next.def.Partitions) {
			return errUnchanged
		}
		d.redefine(def)
		return nil
	})
	return def, err
}
