package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/doric-db/doric/meta"
	"github.com/doric-db/doric/rowset"
)

// Choice is a table to export. Partitions, if not empty, are the only ones taken.
type Choice struct {
	Table      *Table
	Partitions []string
}

// Export is an Image whose files stay readable until Release, whatever becomes of its tables.
type Export struct {
	Image
	engine    *Engine
	snapshots []*Snapshot
	rowsets   map[rowset.ID]*rowset.Meta
}

// Export pins tables of one database, all as they were at one moment. It holds up no writer.
func (e *Engine) Export(ctx context.Context, database string, choices []Choice) (_ *Export, err error) {
	x := &Export{engine: e, snapshots: make([]*Snapshot, len(choices)), rowsets: map[rowset.ID]*rowset.Meta{}}
	defer func() {
		if err != nil {
			x.Release()
		}
	}()
	// Once a whole pass finds every snapshot still current, they were all current when it began.
	for settled := false; !settled; {
		settled = true
		for i, c := range choices {
			if old := x.snapshots[i]; old != nil && old.state == c.Table.current.Load() {
				continue
			} else if old != nil {
				old.Release()
			}
			if x.snapshots[i], err = c.Table.Snapshot(); err != nil || ctx.Err() != nil {
				return nil, errors.Join(err, context.Cause(ctx))
			}
			settled = len(choices) == 1
		}
	}
	x.Image = Image{Format: meta.FormatVersion, Database: database, Taken: e.options.Now().UTC()}
	for i, c := range choices {
		if err := x.add(x.snapshots[i].state, c.Partitions); err != nil {
			return nil, fmt.Errorf("table %s: %w", x.snapshots[i].state.def.Name, err)
		}
	}
	return x, nil
}

func (x *Export) add(s *state, partitions []string) error {
	chosen, err := s.def.Choose(partitions)
	if err != nil {
		return err
	}
	t := TableImage{Name: s.def.Name, Identity: fmt.Sprintf("%d@%d", s.def.ID, s.def.Created.UnixNano())}
	if t.Definition, err = json.Marshal(s.def); err != nil {
		return err
	}
	for _, p := range s.def.Partitions {
		if chosen != nil && !chosen[p.ID] {
			t.Partial = true
			continue
		}
		text, err := json.Marshal(p)
		t.Partitions = append(t.Partitions, text)
		for _, tb := range s.partition(p) {
			err = errors.Join(err, tb.damage, x.addRowsets(&t, tb))
		}
		if err != nil {
			return err
		}
	}
	x.Tables = append(x.Tables, t)
	return nil
}

func (x *Export) addRowsets(t *TableImage, tb *tablet) (err error) {
	for i, v := range tb.views {
		r := RowsetImage{Tablet: tb.id, Version: tb.spans[i].last, meta: v.Rowset.Meta(), deletes: v.Deletes}
		if r.Meta, err = r.meta.AppendBinary(nil); err != nil {
			return err
		}
		if r.Deletes, err = r.deletes.AppendBinary(nil); err != nil {
			return err
		}
		t.Rowsets, x.rowsets[r.meta.ID] = append(t.Rowsets, r), r.meta
	}
	return nil
}

// File returns the bytes of one of the image's Files.
func (x *Export) File(ctx context.Context, name string) (*io.SectionReader, error) {
	id, n, ok := rowset.ParseFileName(name)
	m := x.rowsets[id]
	if !ok || m == nil || m.Format == rowset.InlineFormat || n >= len(m.Segments) {
		return nil, fmt.Errorf("the exported tables have no file %q", name)
	}
	return io.NewSectionReader(x.engine.rowsets.Bytes(ctx, m, n), 0, m.Segments[n].Bytes), nil
}

// Verify checks every checksum of one of the image's Files.
func (x *Export) Verify(ctx context.Context, name string) error {
	if _, err := x.File(ctx, name); err != nil {
		return err
	}
	id, n, _ := rowset.ParseFileName(name)
	r := x.engine.rowsets.Open(x.rowsets[id])
	defer r.Close()
	return rowset.VerifySegment(rowset.Within(ctx, []rowset.View{{Rowset: r}})[0].Rowset, n)
}

// Release unpins the tables. Later calls do nothing.
func (x *Export) Release() {
	for _, s := range x.snapshots {
		if s != nil {
			s.Release()
		}
	}
}
