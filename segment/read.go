package segment

import (
	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/segment/encoding"
)

// Read implements column.Block. The parts of a nested vector are never coded.
func (c *Cursor) Read(col int, rows []uint32) (*column.Vector, error) {
	if len(rows) == 1 && len(c.ids) >= minPrefetched && c.prefetcher.row != int(rows[0]) {
		c.prefetcher.prefetch(c, int(rows[0]))
	}
	cc, err := c.column(col)
	if err != nil {
		return nil, err
	}
	return c.readStream(cc, &cc.index.root, rows, false)
}

// ReadPart implements column.PartReader. It touches no page of the other fields, nor of
// the structs on the way, since the fields of a NULL struct are NULL themselves.
func (c *Cursor) ReadPart(col int, path []int, rows []uint32) (*column.Vector, error) {
	cc, err := c.column(col)
	if err != nil {
		return nil, err
	}
	s := &cc.index.root
	for _, field := range path {
		s = &s.children[field]
		if err := c.checkPart(s, c.rows); err != nil {
			return nil, err
		}
	}
	return c.readStream(cc, s, rows, true)
}

// checkPart checks that a part of a nested column has as many rows in the present block as its parent says.
func (c *Cursor) checkPart(s *stream, rows int) error {
	if at := &s.pages[s.blockPage(c.block)]; int(at.rows) != rows {
		return c.reader.corruptAt(at.at.offset, "%d parts of nested values, want %d", at.rows, rows)
	}
	return nil
}

func (c *Cursor) readStream(cc *columnCursor, s *stream, rows []uint32, codedParts bool) (*column.Vector, error) {
	sc, stored := cc.cursorOf(s), &s.pages[s.blockPage(c.block)]
	if len(rows) == int(stored.rows) {
		rows = nil
	}
	v := &sc.vector
	v.Type = *s.typ
	if s.form == encoding.TextForm {
		if text := stored.text.get(); text != nil {
			c.hits++
			return pickRows(v, text, rows), nil
		}
	}
	const dense = 16 // Reading one row in so many touches most frames of coded text, and most cache lines.
	scan := rows == nil || len(rows)*dense > int(stored.rows)
	page, err := c.blockPage(s, sc, scan)
	if err != nil {
		return nil, err
	}
	// Text that is scanned again and again is worth keeping decoded, while there is room.
	if scan && page.HasCodedText() && !c.NoFill && c.reader.tenancy.cache.hasRoom() && stored.scans.Add(1) > 1 {
		text := &column.Vector{Type: v.Type}
		if err := c.decoder.Read(text, page, nil); err != nil {
			return nil, c.failed(s, err)
		}
		stored.scans.Store(0)
		return pickRows(v, keep(c.filling(), &stored.text, text, text.Size()+vectorSize), rows), nil
	}
	if err := c.decoder.Read(v, page, rows); err != nil {
		return nil, c.failed(s, err)
	}
	switch s.form {
	case encoding.CodeForm:
		return v, c.resolveCodes(s, sc, scan)
	case encoding.ListForm, encoding.StructForm:
		return c.readParts(cc, s, page, rows, codedParts)
	default:
		return v, nil
	}
}

// pickRows returns all of src if rows is nil, and otherwise the listed rows in v.
func pickRows(v, src *column.Vector, rows []uint32) *column.Vector {
	if rows == nil {
		return src
	}
	v.Gather(src, rows)
	return v
}

// nestedParts is the buffers of a list's or a struct's stream.
type nestedParts struct {
	whole    column.Vector // Borrows everything, so it is never Reset.
	uncoded  []column.Vector
	elements []uint32
}

func (p *nestedParts) forget() {
	clear(p.whole.Children)
	for i := range p.uncoded {
		p.uncoded[i].Reset()
	}
}

// readParts completes the list or struct that has been read into its stream's vector.
func (c *Cursor) readParts(cc *columnCursor, s *stream, page *encoding.Page, rows []uint32, coded bool) (*column.Vector, error) {
	sc := cc.cursorOf(s)
	if sc.parts == nil {
		sc.parts = &nestedParts{elements: []uint32{}}
	}
	parts, v, partRows := sc.parts, &sc.vector, page.Rows()
	if s.form == encoding.ListForm {
		if partRows = page.Extent(); rows != nil {
			parts.elements = joinSpans(parts.elements[:0], v.Spans)
			rows = parts.elements
		}
	}
	parts.uncoded = column.Sized(parts.uncoded, len(s.children))
	parts.whole = column.Vector{Type: v.Type, Nulls: v.Nulls, Spans: v.Spans, Children: parts.whole.Children[:0]}
	for i := range s.children {
		child := &s.children[i]
		if err := c.checkPart(child, partRows); err != nil {
			return nil, err
		}
		part, err := c.readStream(cc, child, rows, coded)
		if err != nil {
			return nil, err
		}
		if !coded {
			part = part.Uncoded(&parts.uncoded[i])
		}
		parts.whole.Children = append(parts.whole.Children, part)
	}
	return &parts.whole, nil
}

// joinSpans appends the rows that spans cover to elements, and points the spans there instead.
func joinSpans(elements []uint32, spans []column.Span) []uint32 {
	for i, s := range spans {
		start := uint32(len(elements))
		for row := s.Start; row < s.End; row++ {
			elements = append(elements, row)
		}
		spans[i] = column.Span{Start: start, End: uint32(len(elements))}
	}
	return elements
}
