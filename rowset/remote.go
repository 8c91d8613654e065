package rowset

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/doric-db/doric/column"
)

const (
	// parallelOpens is how many remote footers are fetched at once.
	parallelOpens = 16
	// Every readAheadStep morsels, a scan starts to fetch the remote columns of twice as many.
	readAheadStep = 4
)

// unopenedRemote reports whether asking for a part's segment would wait for remote storage.
func (p Part) unopenedRemote() bool {
	r, lazy := p.Rowset.(*lazyRowset)
	return lazy && r.meta.Remote != 0 && r.slots[p.Segment].segment.Load() == nil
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
