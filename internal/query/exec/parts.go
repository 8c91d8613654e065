package exec

import (
	"context"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/plan"
)

// partSource presents the columns of a scan that reads nested ones. Each is a part of a
// column of the source below, in which text may be coded at any depth.
type partSource struct {
	column.Source
	scan *plan.Scan
	// opened lists the relation's fields once each, and places says which of them each column is in.
	opened, places []int
	alone          []bool // The column is a whole field, and no other is in that.
}

func newPartSource(n *plan.Scan) *partSource {
	s := &partSource{scan: n, alone: make([]bool, len(n.Columns))}
	for c, field := range n.Columns {
		if first := slices.Index(n.Columns, field); first < c {
			s.places, s.alone[first] = append(s.places, s.places[first]), false
		} else {
			s.places, s.opened, s.alone[c] = append(s.places, len(s.opened)), append(s.opened, field), n.Path(c) == nil
		}
	}
	return s
}

// hints returns those of a scan's hints that the source below can use.
func (s *partSource) hints(all []column.ColumnPredicate) (hints []column.ColumnPredicate) {
	for _, h := range all {
		if s.scan.Path(h.Column) == nil {
			h.Column = s.places[h.Column]
			hints = append(hints, h)
		}
	}
	return hints
}

func (s *partSource) NewCursor(ctx context.Context) column.Cursor {
	return &partCursor{Cursor: s.Source.NewCursor(ctx), source: s}
}

// partCursor is also the block that it has moved to.
type partCursor struct {
	column.Cursor
	column.Block
	source *partSource
}

func (p *partCursor) Next() (_ column.Block, err error) {
	if p.Block, err = p.Cursor.Next(); p.Block == nil || err != nil {
		return nil, err
	}
	return p, nil
}

// Stats says nothing of a field that several columns are in, so that none is read at other rows than the rest.
func (p *partCursor) Stats(c int) column.Stats {
	if !p.source.alone[c] {
		return column.Stats{}
	}
	return p.Block.Stats(p.source.places[c])
}

func (p *partCursor) Filter(c int, predicate *column.Predicate, mask column.Mask) error {
	if p.source.scan.Path(c) == nil {
		return p.Block.Filter(p.source.places[c], predicate, mask)
	}
	v, err := p.Read(c, nil)
	if err == nil {
		predicate.Apply(v, mask)
	}
	return err
}

func (p *partCursor) Read(c int, rows []uint32) (*column.Vector, error) {
	return column.ReadPart(p.Block, p.source.places[c], p.source.scan.Path(c), rows)
}

// uncodingParts returns emit, for a consumer that takes coded text only at the top of a column.
func uncodingParts(emit push) push {
	var out column.Batch
	return func(b *column.Batch) error {
		out.Rows, out.Columns = b.Rows, append(out.Columns[:0], b.Columns...)
		for i, v := range out.Columns {
			if v != nil && len(v.Children) > 0 {
				out.Columns[i] = uncoded(v)
			}
		}
		return emit(&out)
	}
}

// uncoded returns a view of v in which no text is coded.
func uncoded(v *column.Vector) *column.Vector {
	if len(v.Children) == 0 {
		return v.Uncoded(new(column.Vector))
	}
	view := *v
	view.Children = make([]*column.Vector, len(v.Children))
	for i, child := range v.Children {
		view.Children[i] = uncoded(child)
	}
	return &view
}
