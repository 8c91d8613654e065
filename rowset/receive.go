package rowset

import (
	"fmt"
	"io"

	"github.com/doric-db/doric/column"
)

// Check returns an error unless a description, which may come from another node, and deletes fit together.
func (m *Meta) Check(deletes Deletes) error {
	valid := (m.Format == InlineFormat) == (len(m.Inline) > 0) && (m.Format != InlineFormat || len(m.Segments) == 1)
	for _, set := range []Deletes{deletes, m.Markers} {
		for n, rows := range set {
			valid = valid && (cardinality(rows) == 0 || n < len(m.Segments) && int(rows.Maximum()) < m.Segments[n].Rows)
		}
	}
	if !valid {
		return fmt.Errorf("description of rowset %s: %w", m.ID, column.ErrCorrupt)
	}
	return nil
}

// Blank returns a rowset like the one described, under a new ID, whose files are still
// to be made by Receive or Share. They are durable after SyncDir. Remove undoes it all.
func (s *Store) Blank(like *Meta) Rowset {
	return s.Open(&Meta{
		ID: s.IDs.Next(), Format: like.Format, SchemaVersion: like.SchemaVersion, Overlapping: like.Overlapping,
		Segments: like.Segments, Markers: like.Markers, Inline: like.Inline,
	})
}

// Receive makes a segment's file of what fill writes.
func (s *Store) Receive(r Rowset, n int, fill func(io.Writer) error) error {
	return s.writeFile(r.Meta().ID, n, fill)
}

// Share gives a segment the file of the same segment of another rowset.
func (s *Store) Share(r Rowset, n int, from ID) error {
	return s.fs.Link(s.Path(FileName(from, n)), s.Path(FileName(r.Meta().ID, n)))
}
