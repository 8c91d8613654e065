package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/doric-db/doric/compaction"
	"github.com/doric-db/doric/rowset"
)

// CompactionKind says how much of a tablet a compaction merges.
type CompactionKind string

// The kinds of compaction.
const (
	Cumulative CompactionKind = "cumulative" // The rowsets after the base.
	Base       CompactionKind = "base"       // Rowsets that include the base.
	Full       CompactionKind = "full"       // All, into files.
	Cooldown   CompactionKind = "cooldown"   // Those that the table's storage policy says are due, into its resource.
)

// merge is one compaction: a plan for a tablet in a pinned state.
type merge struct {
	state  *state
	tablet *tablet
	plan
	done chan struct{}
}

func (m *merge) inputs() []rowset.View { return m.tablet.views[m.first:m.end] }

// covers reports whether a rowset's versions are among those being merged.
func (m *merge) covers(s span) bool {
	return s.first >= m.tablet.spans[m.first].first && s.last <= m.tablet.spans[m.end-1].last
}

// Compact merges each tablet into one rowset in files, and returns when that is done.
func (t *Table) Compact(ctx context.Context) error {
	s := t.current.Load()
	if err := s.gone(); err != nil {
		return err
	}
	return t.engine.each(len(s.tablets), min(cores(), maxOpenWrites), func(i int) error {
		return t.engine.compactNow(ctx, s.tablets[i].upkeep, Full)
	})
}

// CompactTablet runs one compaction and returns when it is done.
func (e *Engine) CompactTablet(ctx context.Context, id uint64, kind CompactionKind) error {
	if kind != Cumulative && kind != Base && kind != Full {
		return fmt.Errorf("unknown kind of compaction %q", string(kind))
	}
	_, tb, err := e.findTablet(id)
	if err != nil {
		return err
	}
	return e.compactNow(ctx, tb.upkeep, kind)
}

// cool moves all the rowsets that are due.
func (e *Engine) cool() (err error) {
	for _, t := range e.allTables() {
		if s := t.current.Load(); s.def.Settings.StoragePolicy != "" {
			err = errors.Join(err, e.each(len(s.tablets), cores(), func(i int) error { return e.coolTablet(s.tablets[i].upkeep) }))
		}
	}
	return err
}

func (e *Engine) coolTablet(u *upkeep) error {
	for {
		m, err := e.compactor.claimAlone(e.ctx, u, Cooldown)
		if m == nil {
			return err
		}
		if err := e.compact(u.table.ctx, m, nil); err != nil && !errors.Is(err, ErrNoTable) {
			return err
		}
	}
}

func (e *Engine) compactNow(ctx context.Context, u *upkeep, kind CompactionKind) error {
	if err := e.enter(); err != nil {
		return err
	}
	defer e.work.Done()
	m, err := e.compactor.claimAlone(ctx, u, kind)
	if m == nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(u.table.ctx, func() { cancel(context.Cause(u.table.ctx)) })()
	return e.compact(ctx, m, nil)
}

// compact runs a claimed merge and gives up the claim.
func (e *Engine) compact(ctx context.Context, m *merge, yield func()) error {
	began := time.Now()
	err := e.contain(func() error { return e.runMerge(ctx, m, yield) })
	cancelled := err != nil && (ctx.Err() != nil || errors.Is(err, ErrClosed) || errors.Is(err, ErrNoTable))
	if err != nil {
		e.expectOrphans(m.remote)
	}
	e.compactor.finish(m, err, cancelled)
	e.releaseInline()
	switch {
	case err == nil:
		e.log.Debug("compacted", "tablet", m.tablet.id, "kind", m.kind, "rowsets", len(m.inputs()), "bytes", m.bytes, "elapsed", time.Since(began))
		return nil
	case !cancelled:
		e.log.Error("compaction failed", "tablet", m.tablet.id, "kind", m.kind, "error", err)
	}
	return fmt.Errorf("compacting tablet %d: %w", m.tablet.id, err)
}

func (e *Engine) runMerge(ctx context.Context, m *merge, yield func()) error {
	options := compaction.Options{WriteOptions: e.writeOptions(m.state.def), Yield: yield}
	if m.kind == Full || m.remote != 0 || e.inlineCrowded() {
		options.InlineBytes = 0
	}
	if options.Remote = m.remote; m.remote != 0 {
		options.Upload = func(name string, write func(io.Writer) error) error {
			return e.uploadSegment(ctx, m.remote, name, write)
		}
	}
	// It may use the room that loads leave, since it frees space, but not all of it.
	if err := e.checkDisk(); err != nil && m.remote == 0 && e.diskUsage().AvailBytes < 2*uint64(m.bytes) {
		return err
	}
	result, err := compaction.Merge(ctx, e.rowsets, rowset.Within(ctx, m.inputs()), options)
	if err != nil {
		return err
	}
	handed := false
	err = m.tablet.table.change(ctx, func(d *edit) error {
		d.made, handed = append(d.made, result.Rowset), true
		if d.next.tablet(m.tablet.id) == nil {
			return errUnchanged
		}
		tb := d.mutable(m.tablet.id)
		first := slices.IndexFunc(tb.spans, m.covers)
		end := first + len(m.inputs())
		// Rows deleted while the merge ran are in its output, and must be deleted there.
		late := make([]rowset.Deletes, end-first)
		for i, v := range tb.views[first:end] {
			if v.Deletes.Count() != m.inputs()[i].Deletes.Count() {
				late[i] = v.Deletes
			}
		}
		d.replaceRowsets(tb, first, end, rowset.View{Rowset: result.Rowset, Deletes: result.Carry(late)})
		return nil
	})
	if !handed {
		e.discard(result.Rowset)
	}
	return err
}
