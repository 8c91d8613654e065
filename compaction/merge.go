package compaction

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/doric-db/doric/rowset"
)

// Options says how to merge.
type Options struct {
	rowset.WriteOptions
	// Yield, if set, is called every few milliseconds, and may block to make way for queries.
	Yield func()
}

// Result is a finished merge. If it is not published, its rowset must be removed from the store.
type Result struct {
	// Rowset is durable, has no deleted row, and has no segment if no row is left.
	Rowset rowset.Rowset
	Mapping
	Linked int // Segments that were given a second name and not rewritten.
}

// Merge writes one rowset with the live rows of consecutive views of a tablet, oldest first.
// On failure or cancellation it leaves nothing behind.
func Merge(ctx context.Context, store *rowset.Store, inputs []rowset.View, o Options) (*Result, error) {
	m := merge{ctx: ctx, Options: o, out: store.NewRewriter(o.WriteOptions), merger: rowset.NewMerger(o.Schema, false)}
	defer m.merger.Release()
	done := false
	defer func() {
		if !done {
			m.out.Abort()
		}
	}()
	// A marker with a sequence value must go on turning older writes away. Any other has done its work.
	groups, err := m.plan(rowset.Parts(inputs, o.Schema.Sequence != 0))
	if err != nil {
		return nil, err
	}
	for _, g := range groups {
		if g.link {
			err = m.link(g.parts[0])
		} else {
			err = m.rewrite(g.parts, len(groups) == 1)
		}
		if err != nil {
			return nil, err
		}
	}
	if m.result.Rowset, err = m.out.Finish(); err != nil {
		return nil, err
	}
	done = true
	result := m.result
	return &result, nil
}

type merge struct {
	Options
	ctx      context.Context
	out      *rowset.Rewriter
	merger   *rowset.Merger
	segments int // Written or linked so far.
	result   Result
}

// group is segments whose keys lie apart from those of all others.
type group struct {
	parts []rowset.Part
	link  bool
}

// plan cuts the parts, in key order, around those that can be kept as they are.
func (m *merge) plan(parts []rowset.Part) ([]group, error) {
	if !slices.ContainsFunc(parts, m.worthKeeping) {
		return []group{{parts: parts}}, nil
	}
	type ranged struct {
		rowset.Part
		first, last []byte
	}
	sorted := make([]ranged, len(parts))
	for i, p := range parts {
		first, last, err := rowset.KeyRange(m.Schema, p)
		if err != nil {
			return nil, err
		}
		sorted[i] = ranged{p, first, last}
	}
	slices.SortStableFunc(sorted, func(a, b ranged) int { return bytes.Compare(a.first, b.first) })
	var groups []group
	var reach []byte // The greatest key so far.
	for i, p := range sorted {
		link := m.worthKeeping(p.Part) &&
			(i == 0 || rowset.Precedes(m.Schema.Model, reach, p.first)) &&
			(i == len(sorted)-1 || rowset.Precedes(m.Schema.Model, p.last, sorted[i+1].first))
		if link || len(groups) == 0 || groups[len(groups)-1].link {
			groups = append(groups, group{link: link})
		}
		last := &groups[len(groups)-1]
		if last.parts = append(last.parts, p.Part); bytes.Compare(p.last, reach) > 0 {
			reach = p.last
		}
	}
	for _, g := range groups {
		slices.SortFunc(g.parts, func(a, b rowset.Part) int { return cmp.Or(a.View-b.View, a.Segment-b.Segment) })
	}
	return groups, nil
}

// worthKeeping reports whether a segment is a current, whole file of at least half the usual size.
func (m *merge) worthKeeping(p rowset.Part) bool {
	meta, segment := p.Rowset.Meta(), p.Meta()
	rows, size := m.out.Limits()
	return meta.Format == rowset.SegmentFormat && meta.SchemaVersion == m.Schema.Version && p.Rows() == segment.Rows &&
		(2*segment.Rows >= rows || 2*int64(segment.Rows)*int64(segment.Width) >= size)
}

func (m *merge) link(p rowset.Part) error {
	m.result.addLink(p, m.segments)
	m.result.Linked++
	m.segments++
	if err := m.pause(); err != nil {
		return err
	}
	return m.out.Link(p)
}

func (m *merge) rewrite(parts []rowset.Part, only bool) error {
	left := 0
	for _, p := range parts {
		left += p.Rows()
	}
	var targets []uint32
	for m.merger.Reset(parts); ; m.segments++ {
		w, err := m.merger.Next(m.out.Limits())
		if w == nil {
			return err
		}
		targets = w.Targets(targets)
		m.result.addWindow(w, targets, m.segments)
		left -= len(targets)
		if err := m.out.Write(w, only && m.segments == 0 && left == 0, m.pause); err != nil {
			return err
		}
	}
}

func (m *merge) pause() error {
	if m.Yield != nil {
		m.Yield()
	}
	return context.Cause(m.ctx)
}
