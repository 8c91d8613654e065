package rowset

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/doric-db/doric/column"
)

const (
	// parallelOpens is how many remote footers are fetched at once.
	parallelOpens = 16
	// Every readAheadStep morsels, a scan starts to fetch the remote columns of twice as many.
	readAheadStep = 4
)

// Within returns views that stop waiting for remote storage when ctx ends. They are only for reading.
func Within(ctx context.Context, views []View) []View {
	bound := views
	for i, v := range views {
		if r, lazy := v.Rowset.(*lazyRowset); lazy && r.meta.Remote != 0 && r.meta.Format != AlphaFormat {
			if &bound[0] == &views[0] {
				bound = slices.Clone(views)
			}
			bound[i].Rowset = &boundRowset{r, ctx, make([]atomic.Pointer[Segment], len(r.slots))}
		}
	}
	return bound
}

// boundRowset is one reader's handle on a remote rowset. Footers and pages are still shared with all others.
type boundRowset struct {
	*lazyRowset
	ctx   context.Context
	bound []atomic.Pointer[Segment]
}

func (r *boundRowset) Segment(n int) (Segment, error) {
	if s := r.bound[n].Load(); s != nil {
		return *s, nil
	}
	// It opens without the slot's lock, whose holder could not be interrupted. The file cache joins the requests.
	if slot := &r.slots[n]; slot.segment.Load() == nil {
		s, err := r.open(r.ctx, n)
		if err != nil {
			return nil, err
		}
		slot.fill(r.through(context.Background(), s, n))
	}
	r.bound[n].CompareAndSwap(nil, new(r.through(r.ctx, *r.slots[n].segment.Load(), n)))
	return *r.bound[n].Load(), nil
}

func (r *boundRowset) through(ctx context.Context, s Segment, n int) Segment {
	return nativeSegment{s.(nativeSegment).Through(r.store.Bytes(ctx, r.meta, n))}
}

// contextOf returns what ends the waits of a rowset's reader.
func contextOf(r Rowset) context.Context {
	if bound, is := r.(*boundRowset); is {
		return bound.ctx
	}
	return context.Background()
}

// unopenedRemote reports whether asking for a part's segment would wait for remote storage.
func (p Part) unopenedRemote() bool {
	r, remote := p.Rowset.(*boundRowset)
	return remote && r.slots[p.Segment].segment.Load() == nil
}

// openRemote opens the remote segments among parts together, so that their requests overlap.
func openRemote(parts []Part) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(parallelOpens)
	for _, p := range parts {
		if p.unopenedRemote() && failed.Err() == nil {
			group.Go(func() error {
				_, err := p.Rowset.Segment(p.Segment)
				return err
			})
		}
	}
	return group.Wait()
}

// readAhead starts to fetch what the scan will want of the remote segments from a morsel on.
func (s *Source) readAhead(first int) error {
	if !s.remote || first%readAheadStep != 0 {
		return nil
	}
	var parts []Part
	for _, m := range s.morsels[first:min(first+2*readAheadStep, len(s.morsels))] {
		for _, st := range m.stretches {
			parts = append(parts, st.Part)
		}
		if m.fold != nil && first == 0 && parts == nil {
			parts = append(parts, m.fold.parts...)
		}
	}
	if err := openRemote(parts); err != nil {
		return err
	}
	ids := make([]column.ID, len(s.scan.Columns))
	for i, position := range s.scan.Columns {
		ids[i] = s.scan.Schema.Columns[position].ID
	}
	for _, p := range parts {
		if p.Rowset.Meta().Remote == 0 {
			continue
		}
		opened, err := p.Rowset.Segment(p.Segment)
		if err != nil {
			return err
		}
		if native, ok := opened.(nativeSegment); ok {
			native.ReadAhead(ids)
		}
	}
	return nil
}
