package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/doric-db/doric/meta"
)

// changeNames calls f with the tables that find returns locked, and Engine.ddl too. It waits for the tables
// first, so that one which is busy holds up no other DDL, and starts again if find then returns others.
func (e *Engine) changeNames(ctx context.Context, find func() ([]*Table, error), f func(*meta.Batch, []*Table) error) error {
	byID := func() ([]*Table, error) {
		tables, err := find()
		slices.SortFunc(tables, func(a, b *Table) int { return cmp.Compare(a.id, b.id) })
		return slices.Compact(tables), err
	}
	attempt := func(tables []*Table) (stale bool, err error) {
		for _, t := range tables {
			if err := t.acquire(ctx); err != nil {
				return false, err
			}
			defer t.release()
		}
		e.ddl.Lock()
		defer e.ddl.Unlock()
		batch := e.meta.NewBatch()
		if now, err := byID(); err != nil || !slices.Equal(now, tables) {
			return err == nil, err
		}
		return false, f(batch, tables)
	}
	for {
		tables, err := byID()
		if err != nil {
			return err
		}
		if stale, err := attempt(tables); !stale {
			return err
		}
	}
}
