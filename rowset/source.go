package rowset

import (
	"context"
	"runtime"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/segment"
)

// Scan says what to read.
type Scan struct {
	Schema  *column.Schema
	Columns []int // Positions in the schema. Blocks number their columns by this list.
	// Hints let segments and blocks be skipped. The caller still filters the blocks.
	Hints []column.ColumnPredicate
	// Unfolded gives an aggregate table's rows as they are stored, so that Locate works.
	Unfolded bool
}

// Place says where a block lies.
type Place struct {
	Tablet, View, Segment int // Positions in the lists given to NewSource, and in the rowset.
	FirstRow              uint32
}

// Locate returns the place of a block from a Source that does not fold.
func Locate(b column.Block) Place {
	c := b.(*cursor)
	return Place{c.stretch.tablet, c.stretch.View, c.stretch.Segment, uint32(c.start)}
}

// Source is a column.Source over the live rows of some tablets.
type Source struct {
	scan    Scan
	morsels []morsel
	remote  bool // Some of the rowsets are.
}

// A morsel is some stretches to read as they are, or else a range of keys to fold.
type morsel struct {
	stretches []stretch
	fold      *foldRange
}

// stretch is the blocks of a segment that start at rows first to end-1.
type stretch struct {
	Part
	tablet, first, end int
}

const (
	// minMorselRows is enough rows to repay the cost of scheduling them.
	minMorselRows = 4 * column.BlockRows
	// rowsPerOpen is about how many rows can be scanned in the time it takes to turn to another segment.
	rowsPerOpen = 512
)

// NewSource plans a scan of tablets, each a list of views with the oldest first.
func NewSource(scan Scan, tablets [][]View) (*Source, error) {
	s := &Source{scan: scan}
	folding := scan.Schema.Model == column.AggregateKeys && !scan.Unfolded
	keyHints := scan.keyHints()
	parts, total := make([][]Part, len(tablets)), 0
	for t, views := range tablets {
		var err error
		if parts[t] = Parts(views, false); folding {
			// A partial value says nothing of the folded one, so only keys can prune.
			parts[t], err = prune(parts[t], scan.Schema, keyHints, nil)
		} else {
			parts[t], err = prune(parts[t], scan.Schema, scan.Hints, scan.Columns)
		}
		if err != nil {
			return nil, err
		}
		for _, p := range parts[t] {
			total += p.Meta().Rows
			s.remote = s.remote || p.Rowset.Meta().Remote != 0
		}
	}
	// Cutting a segment repeats the work done on its dictionaries, so cut only to keep every core busy.
	size := min(max(total/(2*runtime.GOMAXPROCS(0)), minMorselRows), segment.ChunkRows)
	weight := size // Of the last morsel.
	for t := range tablets {
		if folding && len(parts[t]) > 0 && !chained(parts[t][0], parts[t][len(parts[t])-1]) {
			ranges, err := planFold(scan.Schema, parts[t], keyHints, size)
			if err != nil {
				return nil, err
			}
			for _, r := range ranges {
				s.morsels = append(s.morsels, morsel{fold: r})
			}
			weight = size
			continue
		}
		for _, p := range parts[t] {
			rows := p.Meta().Rows
			for i, n := 0, max(1, (rows+size/2)/size); i < n; i++ {
				if weight += rows/n + rowsPerOpen; weight > size {
					s.morsels, weight = append(s.morsels, morsel{}), rows/n+rowsPerOpen
				}
				last := &s.morsels[len(s.morsels)-1]
				last.stretches = append(last.stretches, stretch{p, t, rows * i / n, rows * (i + 1) / n})
			}
		}
	}
	return s, nil
}

// keyHints returns the hints on key columns, numbered by position in the schema.
func (s *Scan) keyHints() (hints []column.ColumnPredicate) {
	for _, h := range s.Hints {
		if h.Column = s.Columns[h.Column]; h.Column < s.Schema.Keys {
			hints = append(hints, h)
		}
	}
	return hints
}

// prune drops the segments that cannot match. Hints number their columns by positions, or by the schema if that is nil.
func prune(parts []Part, schema *column.Schema, hints []column.ColumnPredicate, positions []int) ([]Part, error) {
	if len(hints) == 0 {
		return parts, nil
	}
	if slices.ContainsFunc(parts, Part.unopenedRemote) {
		if err := openRemote(parts); err != nil {
			return nil, err
		}
	}
	kept := parts[:0]
nextPart:
	for _, p := range parts {
		s, err := p.Rowset.Segment(p.Segment)
		if err != nil {
			return nil, err
		}
		for i := range hints {
			position := hints[i].Column
			if positions != nil {
				position = positions[position]
			}
			c := &schema.Columns[position]
			if t, ok := s.Type(c.ID); ok && keepsValues(&t, &c.Type) {
				if stats := s.Stats(c.ID); hints[i].Judge(&stats) == column.Never {
					continue nextPart
				}
			}
		}
		kept = append(kept, p)
	}
	return kept, nil
}

// Morsels implements column.Source.
func (s *Source) Morsels() int { return len(s.morsels) }

// NewCursor implements column.Source.
func (s *Source) NewCursor(ctx context.Context) column.Cursor { return newCursor(ctx, s) }
