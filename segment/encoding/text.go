package encoding

import (
	"math"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// Strings are joined, and cut apart again by n+1 offsets into the joined text.
//
//	flags | if front-coded: the size of all the text, and how much each string shares
//	      | offsets | the size of the joined text
//	      | the joined text, or if coded: where each frame's codes start and the last ends | length | codes
//
// Symbols ignore where strings end, so whole pages decode without looking at the offsets.

// MaxPageText is the most text in one page or one dictionary.
const MaxPageText = math.MaxInt32

// The flags of a page of text.
const (
	symbolCoded = 1 << iota
	frontCoded
)

const badOffsets = "offsets are out of order"

// AppendText appends the values of a TextForm page. symbols may be nil.
func (e *Encoder) AppendText(dst, data []byte, spans []column.Span, symbols *Symbols) []byte {
	defer e.release(e.used)
	flags := len(dst)
	if dst = append(dst, 0); symbols != nil && symbols.frontCoded {
		dst[flags] |= frontCoded
		dst = AppendCount(dst, TextSize(spans))
		var shared []int64
		shared, spans = e.cutStarts(data, spans)
		dst = e.appendInts(dst, shared, onlyPatched)
	}
	offsets := e.offsetsOf(spans)
	size := int(offsets[len(spans)])
	dst = AppendCount(e.appendInts(dst, offsets, offsetChoices), size)
	e.text = column.Sized(e.text, size+column.CopySlack)
	simd.Join(e.text, 0, data, append(take[column.Span](&e.scratch, len(spans))[:0], spans...))
	clear(e.text[size:])
	text := e.text[:size]
	if symbols != nil {
		e.codes, e.frames = e.finderFor(symbols).Encode(e.codes[:0], append(e.frames[:0], 0), text)
		if len(e.codes) < size-size/8 {
			dst[flags] |= symbolCoded
			return AppendCounted(e.appendInts(dst, e.frames, 0), e.codes)
		}
	}
	return append(dst, text...)
}

// TextSize returns the total length of spans.
func TextSize(spans []column.Span) (size int) {
	for _, s := range spans {
		size += s.Len()
	}
	return size
}

// offsetsOf returns, in scratch, where each span would start if they were joined, and where the last would end.
func (e *Encoder) offsetsOf(spans []column.Span) []int64 {
	offsets, end := take[int64](&e.scratch, len(spans)+1), int64(0)
	offsets[0] = 0
	for i, s := range spans {
		end += int64(s.Len())
		offsets[i+1] = end
	}
	return offsets
}

func (p *Page) parseText(in *Input, n int, table *simd.SymbolTable) {
	flags := in.Count(symbolCoded | frontCoded)
	if flags&frontCoded != 0 {
		p.size, p.shared = in.Count(MaxPageText), parseInts(in, n, 0)
	}
	p.values.parse(in, n+1, 0)
	if p.extent = in.Count(MaxPageText); p.shared == nil {
		p.size = p.extent
	} else if p.size > frontGroup*p.extent {
		in.Fail("front-coded text is too short for its size")
	}
	if flags&symbolCoded == 0 {
		p.text = in.Bytes(p.extent)
		return
	}
	p.second, p.symbols = parseInts(in, (p.extent+simd.FrameBytes-1)/simd.FrameBytes+1, 0), table
	if p.text = in.Counted(); table == nil || p.extent > 8*len(p.text) {
		in.Fail("coded text has no symbols or too few codes")
	}
}

// pickSpans fills dst from a page's offsets.
func (d *Decoder) pickSpans(dst []column.Span, p *Page, rows []uint32) {
	defer d.release(d.used)
	s := &p.values
	if rows != nil && len(rows)*randomCost[s.encoding] <= s.len() {
		end := int64(0)
		for i, row := range rows {
			start, previous := end, end
			if i == 0 || row != rows[i-1]+1 {
				start = d.at(s, int(row))
			}
			if s.encoding == delta {
				end = start + d.at(s.inner, int(row)+1)
			} else {
				end = d.at(s, int(row)+1)
			}
			if start < previous || end < start || end > int64(p.extent) {
				d.fail(badOffsets)
			}
			dst[i] = column.Span{Start: uint32(start), End: uint32(end)}
		}
		return
	}
	all, offsets := dst, decoded[int64](d, s)
	if rows != nil {
		all = take[column.Span](&d.scratch, len(offsets)-1)
	}
	start, signs := offsets[0], offsets[0]
	for i, end := range offsets[1:][:len(all)] {
		all[i] = column.Span{Start: uint32(start), End: uint32(end)}
		start, signs = end, signs|end|(end-start)
	}
	if signs < 0 || start > int64(p.extent) {
		d.fail(badOffsets)
	}
	if rows != nil {
		column.AppendPicked(dst[:0], all, rows)
	}
}

// readText gives v the stored text of the listed values, or of all if rows is nil, and fills spans.
func (d *Decoder) readText(v *column.Vector, p *Page, spans []column.Span, rows []uint32) {
	const frame = simd.FrameBytes
	d.pickSpans(spans, p, rows)
	switch {
	case d.err != nil || len(spans) == 0:
	case p.symbols == nil:
		v.Borrow(p.text)
	case rows == nil:
		v.Data = d.appendFrames(v.Data, p, 0, p.extent)
	default:
		// Decode each stretch of neighbouring frames in one go, and no further than its last string.
		for len(spans) > 0 {
			first, n := int(spans[0].Start)/frame, 1
			for n < len(spans) && spans[n].Start/frame <= spans[n-1].End/frame {
				n++
			}
			shift := uint32(len(v.Data) - first*frame)
			v.Data = d.appendFrames(v.Data, p, first, int(spans[n-1].End))
			for i := range n {
				spans[i].Start += shift
				spans[i].End += shift
			}
			spans = spans[n:]
		}
	}
}

// appendFrames appends the page's text from the start of frame first to offset end.
func (d *Decoder) appendFrames(dst []byte, p *Page, first, end int) []byte {
	left := end - first*simd.FrameBytes
	at := len(dst)
	dst = slices.Grow(dst, left+simd.DecodeRoom)[:at+left]
	from := d.at(p.second, first)
	for frame := first; left > 0; frame++ {
		to, want := d.at(p.second, frame+1), min(left, simd.FrameBytes)
		room := (*[simd.DecodeRoom]byte)(dst[at : at+simd.DecodeRoom])
		if from < 0 || to < from || to > int64(len(p.text)) || p.symbols.DecodeFrame(room, p.text[from:to], want) < want {
			d.fail("a frame of coded text is cut short")
			break
		}
		from, at, left = to, at+want, left-want
	}
	return dst
}
