package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/meta"
	"github.com/doric-db/doric/rowset"
)

// restore builds the engine's memory from the metadata. It opens no segment.
func (e *Engine) restore() (problems []error, err error) {
	tablets, err := e.restoreCatalog()
	if err != nil {
		return nil, err
	}
	prepared, err := e.meta.PreparedTxns()
	if err != nil {
		return nil, err
	}
	for _, info := range prepared {
		t := e.tables[info.Table]
		if t == nil {
			return nil, fmt.Errorf("%w: prepared transaction %d has no table", column.ErrCorrupt, info.ID)
		}
		e.txns.addLocked(t.newTxn(*info, true))
	}
	stored, err := e.meta.Rowsets()
	if err != nil {
		return nil, err
	}
	slices.SortFunc(stored, func(a, b *meta.Rowset) int { return cmp.Compare(a.First, b.First) })
	for _, r := range stored {
		m := r.Meta // A copy, so that the bitmaps of today are not kept for good.
		opened := e.rowsets.Open(&m)
		e.garbage.keep(opened)
		e.inlineBytes.Add(int64(len(m.Inline)))
		if x := e.txns.byID[r.Txn]; x != nil {
			x.shares = append(x.shares, share{r.Tablet, opened})
		} else if tb := tablets[r.Tablet]; tb != nil && r.Txn == 0 {
			tb.views = append(tb.views, rowset.View{Rowset: opened, Deletes: r.Deletes})
			tb.spans = append(tb.spans, span{first: r.First, last: r.Last, slots: r.Slots, written: r.Written})
		} else {
			problems = append(problems, fmt.Errorf("rowset %s: %w: its tablet %d or transaction %d does not exist", m.ID, column.ErrCorrupt, r.Tablet, r.Txn))
		}
	}
	versions, err := e.meta.Versions()
	if err != nil {
		return nil, err
	}
	var used []*tablet
	for id, tb := range tablets {
		if tb.damage = tb.checkVersions(versions[id]); tb.damage != nil {
			problems = append(problems, tb.damage)
		} else if len(tb.views) > 0 {
			used = append(used, tb)
		}
	}
	e.compactor.notice(used)
	return problems, nil
}

// restoreCatalog returns every tablet, empty.
func (e *Engine) restoreCatalog() (map[uint64]*tablet, error) {
	databases, err := e.meta.Databases()
	if err != nil {
		return nil, err
	}
	for name, id := range databases {
		e.databases[name] = &database{id: id, tables: map[string]*Table{}}
	}
	tables, err := e.meta.Tables()
	if err != nil {
		return nil, err
	}
	tablets := map[uint64]*tablet{}
	for _, stored := range tables {
		def, err := catalog.Load(stored)
		if err != nil {
			return nil, err
		}
		db := e.databases[def.Database]
		if db == nil {
			return nil, fmt.Errorf("%w: table %s has no database %s", column.ErrCorrupt, def.Name, def.Database)
		}
		t := e.newTable(db, def)
		e.register(t)
		for _, tb := range t.current.Load().tablets {
			tablets[tb.id] = tb
		}
	}
	return tablets, nil
}

// checkVersions returns an error unless the rowsets cover 1 to version with no gap and no overlap.
func (tb *tablet) checkVersions(version uint64) error {
	next := uint64(1)
	for _, s := range tb.spans {
		if s.first != next || s.last < s.first {
			return fmt.Errorf("tablet %d: %w: version %d is followed by a rowset of versions %d to %d", tb.id, column.ErrCorrupt, next-1, s.first, s.last)
		}
		next = s.last + 1
	}
	if next-1 != version {
		return fmt.Errorf("tablet %d: %w: it is at version %d but its rowsets end at %d", tb.id, column.ErrCorrupt, version, next-1)
	}
	return nil
}
