package engine

import (
	"context"
	"fmt"
	"sync"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/rowset"
)

// CheckReport is the outcome of Check.
type CheckReport struct {
	Tables, Tablets, Rowsets, Files int
	Rows, Bytes                     int64
	// Problems lists the damage found.
	Problems []error
	// Orphans lists the files that nothing refers to, which the next start removes.
	Orphans []string
}

// Check verifies every checksum, version chain and file reference of a directory that is not being served. It changes nothing.
// It fetches every cooled segment whole, and does not use the file cache.
func Check(ctx context.Context, dir string, options Options) (*CheckReport, error) {
	options.Manual = true
	options.setDefaults()
	e, problems, err := open(dir, options, true)
	if err != nil {
		return nil, err
	}
	defer e.Close()
	report := &CheckReport{Problems: problems}
	if err := e.meta.Verify(); err != nil {
		report.Problems = append(report.Problems, fmt.Errorf("metadata: %w", err))
	}
	type item struct {
		owner string
		rowset.View
	}
	var items []item
	for _, t := range e.allTables() {
		s := t.current.Load()
		report.Tables++
		report.Tablets += len(s.tablets)
		report.Rows += liveRows(s.tablets)
		for _, tb := range s.tablets {
			for _, v := range tb.views {
				items = append(items, item{fmt.Sprintf("table %s.%s, tablet %d", s.def.Database, s.def.Name, tb.id), v})
			}
		}
	}
	for _, x := range e.txns.list() {
		for _, s := range x.shares {
			items = append(items, item{fmt.Sprintf("prepared transaction %d", x.ID()), rowset.View{Rowset: s.rowset}})
		}
	}
	var mu sync.Mutex
	err = e.each(len(items), cores(), func(i int) error {
		problem, m := e.contain(func() error { return e.checkRowset(items[i].View) }), items[i].Rowset.Meta()
		mu.Lock()
		defer mu.Unlock()
		report.Rowsets++
		if m.Format != rowset.InlineFormat {
			report.Files += len(m.Segments)
		}
		report.Bytes += m.Bytes()
		if problem != nil {
			report.Problems = append(report.Problems, fmt.Errorf("%s: %w", items[i].owner, problem))
		}
		return context.Cause(ctx)
	})
	if err != nil {
		return nil, err
	}
	report.Orphans, err = e.orphans()
	return report, err
}

func (e *Engine) checkRowset(v rowset.View) error {
	defer v.Rowset.Close()
	m := v.Rowset.Meta()
	for n, name := range m.Files() {
		info, err := e.options.FS.Stat(e.rowsets.Path(name))
		if err != nil {
			return err
		}
		if info.Size() != m.Segments[n].Bytes {
			return fmt.Errorf("segment %s: %w: %d bytes, want %d", name, column.ErrCorrupt, info.Size(), m.Segments[n].Bytes)
		}
	}
	for n, rows := range v.Deletes {
		if rows != nil && !rows.IsEmpty() && (n >= len(m.Segments) || int(rows.Maximum()) >= m.Segments[n].Rows) {
			return fmt.Errorf("rowset %s: %w: a deleted row of segment %d does not exist", m.ID, column.ErrCorrupt, n)
		}
	}
	return rowset.Verify(v.Rowset)
}
