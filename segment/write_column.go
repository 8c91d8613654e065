package segment

import (
	"fmt"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/segment/encoding"
)

// columnWriter writes one chunk of one column at a time.
type columnWriter struct {
	out     *output
	encoder encoding.Encoder
	symbols map[streamName]*encoding.Symbols // The last learnt for each stream.

	// The column being written.
	name     streamName
	sorted   bool
	total    *column.Stats
	index    []byte // Its streams so far.
	zoneMaps []byte

	levels []*streamRows // By depth of nesting.
	block  column.Vector // The values of one block.
	stats  column.Stats  // Theirs.
	flags  []bool
	nulls  column.Mask
	hashes []uint64
	text   textWriter
}

type streamName struct {
	column *column.Column // By address, since symbols are bits of text and must not pass to another table.
	number int
}

// streamRows is the rows that a stream takes from a vector, cut into blocks.
type streamRows struct {
	depth  int
	blocks []blockRows
	values []uint32 // The rows that are not NULL.

	valueBuffer   []uint32
	presentBuffer []uint64
	elements      []uint32 // What a list passes on to its parts.
	elementBounds []int
}

type blockRows struct {
	rows    int
	present column.Mask // nil if no row is NULL.
	lo, hi  int         // Its part of streamRows.values.
}

// write writes the listed rows of v, whose blocks start at bounds, adds them to total, and returns their index.
func (w *columnWriter) write(c *column.Column, sorted bool, v *column.Vector, order []uint32, bounds []int, total *column.Stats) (extent, error) {
	w.name, w.sorted, w.total = streamName{c, -1}, sorted, total
	w.index, w.zoneMaps = w.index[:0], w.zoneMaps[:0]
	start := w.out.size()
	if err := w.writeStream(v, order, bounds, 0); err != nil {
		return extent{}, err
	}
	filter := w.writeBloom(v, c.Bloom, int(w.out.size()-start))
	return w.out.endPage(filter.append(append(append(w.out.beginPage(), w.index...), w.zoneMaps...))), nil
}

func (w *columnWriter) writeStream(v *column.Vector, order []uint32, bounds []int, depth int) error {
	w.name.number++
	w.encoder.StartColumn()
	s, layout := w.split(v, order, bounds, depth), v.Type.Layout()
	if layout == column.BytesLayout {
		return w.writeText(v, s)
	}
	w.index = encoding.AppendCount(append(w.index, byte(layout)), int(w.out.size()))
	b := &w.block
	w.writeBlocks(s, layout, func(dst []byte, lo, hi int, stats *column.Stats) []byte {
		switch rows := s.values[lo:hi]; layout {
		case column.IntLayout:
			b.Ints = column.AppendPicked(b.Ints[:0], v.Ints, rows)
			boundInts(stats, b.Ints)
			return w.encoder.AppendInts(dst, b.Ints)
		case column.WideLayout:
			b.Wides = column.AppendPicked(b.Wides[:0], v.Wides, rows)
			boundWides(stats, b.Wides)
			return w.encoder.AppendWides(dst, b.Wides)
		case column.FloatLayout:
			b.Floats = column.AppendPicked(b.Floats[:0], v.Floats, rows)
			boundFloats(stats, b.Floats)
			return w.encoder.AppendFloats(dst, b.Floats, v.Type.Kind == column.Float)
		case column.ListLayout:
			b.Spans = column.AppendPicked(b.Spans[:0], v.Spans, rows)
			return w.encoder.AppendLists(dst, b.Spans)
		default:
			return dst
		}
	})
	if layout == column.ListLayout {
		if err := s.listElements(v); err != nil {
			return err
		}
		order, bounds = s.elements, s.elementBounds
	}
	for _, child := range v.Children {
		if err := w.writeStream(child, order, bounds, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// split cuts the listed rows of v into blocks, and sets the NULL ones aside.
func (w *columnWriter) split(v *column.Vector, order []uint32, bounds []int, depth int) *streamRows {
	if depth == len(w.levels) {
		w.levels = append(w.levels, &streamRows{depth: depth})
	}
	s := w.levels[depth]
	s.blocks, s.values = s.blocks[:0], order
	if len(v.Nulls) > 0 {
		s.valueBuffer = column.Sized(s.valueBuffer, len(order))
		s.presentBuffer = column.Sized(s.presentBuffer, len(order)/64+len(bounds))
		s.values = s.valueBuffer[:0]
	}
	free := s.presentBuffer
	for i, end := range bounds[1:] {
		rows := order[bounds[i]:end]
		b := blockRows{rows: len(rows), lo: bounds[i], hi: end}
		if len(v.Nulls) > 0 {
			words := ceilDiv(len(rows), 64)
			b.present, free = column.Mask(free[:words]).Fill(len(rows)), free[words:]
			w.flags, w.nulls = column.AppendPicked(w.flags[:0], v.Nulls, rows), column.Sized(w.nulls, words)
			simd.PackBools(w.nulls, w.flags)
			b.present.AndNot(w.nulls)
			b.lo = len(s.values)
			b.hi = b.lo + len(simd.Compress(s.valueBuffer[b.lo:], rows, b.present))
			s.values = s.valueBuffer[:b.hi]
		}
		s.blocks = append(s.blocks, b)
	}
	return s
}

// listElements lists the elements of the stream's lists, block by block.
func (s *streamRows) listElements(v *column.Vector) error {
	s.elements, s.elementBounds = s.elements[:0], append(s.elementBounds[:0], 0)
	for _, b := range s.blocks {
		start := len(s.elements)
		for _, row := range s.values[b.lo:b.hi] {
			span := v.Spans[row]
			if len(s.elements)-start+span.Len() > encoding.MaxPageRows {
				return fmt.Errorf("%d rows hold more than %d elements", b.rows, encoding.MaxPageRows)
			}
			for element := span.Start; element < span.End; element++ {
				s.elements = append(s.elements, element)
			}
		}
		s.elementBounds = append(s.elementBounds, len(s.elements))
	}
	return nil
}

// writeBlocks writes a page for each block. values appends part of s.values to it, and bounds them in stats.
func (w *columnWriter) writeBlocks(s *streamRows, layout column.Layout, values func(dst []byte, lo, hi int, stats *column.Stats) []byte) {
	for _, b := range s.blocks {
		w.stats = column.Stats{Rows: b.rows, Nulls: b.rows - (b.hi - b.lo)}
		at := w.out.endPage(values(encoding.AppendPresence(w.out.beginPage(), b.present, b.rows), b.lo, b.hi, &w.stats))
		if w.index = encoding.AppendCount(w.index, int(at.size)); s.depth > 0 {
			w.index = encoding.AppendCount(w.index, b.rows)
			continue
		}
		w.zoneMaps = appendStats(w.zoneMaps, &w.stats, layout)
		mergeStats(w.total, &w.stats)
	}
}

// writeBloom writes a filter for the column just written, in size bytes, if asked to or if
// the column looks like identifiers: many, long, in no order, and if text, all of one length.
func (w *columnWriter) writeBloom(v *column.Vector, asked bool, size int) extent {
	layout, rows := v.Type.Layout(), w.levels[0].values
	count, bits := len(rows), askedBloomBits
	if layout == column.BytesLayout {
		count = len(w.text.spans)
	}
	if !asked {
		bits = automaticBloomBits
		if w.sorted || w.encoder.Light || layout == column.FloatLayout || count < minAutomaticValues || size < minAutomaticGain*bloomSize(count, bits) {
			return extent{}
		}
	}
	switch layout {
	case column.ListLayout, column.StructLayout:
		return extent{}
	case column.BytesLayout:
		t := &w.text
		differs := func(s column.Span) bool { return s.Len() != t.spans[0].Len() }
		if !asked && slices.ContainsFunc(t.spans[:32], differs) {
			return extent{}
		}
		w.hashes = column.Sized(w.hashes, count)
		for i, s := range t.spans {
			w.hashes[i] = column.HashBytes(t.data[s.Start:s.End])
		}
	default:
		w.hashes = hashListed(w.hashes, v, rows)
	}
	return w.out.writeBloom(w.hashes, bits)
}

// hashListed resizes dst to the hash of each listed row of v.
func hashListed(dst []uint64, v *column.Vector, rows []uint32) []uint64 {
	dst = column.Sized(dst, len(rows))
	if v.Type.Layout() == column.IntLayout && len(v.Nulls) == 0 {
		for i, row := range rows {
			dst[i] = column.HashInt(v.Ints[row])
		}
		return dst
	}
	for i, row := range rows {
		dst[i] = v.Hash(int(row))
	}
	return dst
}
