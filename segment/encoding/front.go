package encoding

import (
	"encoding/binary"
	"math/bits"

	"github.com/doric-db/doric/column"
)

// Front coding stores, for each string, how many bytes it shares with the start
// of the one before, and only the rest of its text. It suits sorted keys and paths.
const (
	frontGroup = 16 // Every so many strings, one shares nothing, so that a random read can start there.
	// minShared is the average that repays storing the counts. A symbol covers a shorter start as cheaply.
	minShared = 12
)

// sharedStart returns how many bytes string i shares with the one before.
func sharedStart(data []byte, spans []column.Span, i int) int {
	if i%frontGroup == 0 {
		return 0
	}
	a, b, limit := data[spans[i-1].Start:], data[spans[i].Start:], min(spans[i-1].Len(), spans[i].Len())
	n := 0
	for ; n < limit && n+8 <= min(len(a), len(b)); n += 8 {
		if differ := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); differ != 0 {
			return min(limit, n+bits.TrailingZeros64(differ)/8)
		}
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return min(limit, n)
}

// sharesStarts reports whether front coding pays for the given strings.
func sharesStarts(data []byte, spans []column.Span) bool {
	const samples = 127
	shared := 0
	for i := range samples {
		shared += sharedStart(data, spans, (i*len(spans)/samples+i)%len(spans))
	}
	return shared >= minShared*samples
}

// cutStarts returns, in scratch, how much each string shares and what is left of it.
func (e *Encoder) cutStarts(data []byte, spans []column.Span) (shared []int64, rests []column.Span) {
	shared, rests = take[int64](&e.scratch, len(spans)), take[column.Span](&e.scratch, len(spans))
	for i, s := range spans {
		n := sharedStart(data, spans, i)
		shared[i], rests[i] = int64(n), column.Span{Start: s.Start + uint32(n), End: s.End}
	}
	return shared, rests
}

// readFrontCoded gives v the text of the listed values, or of all if rows is nil, and fills spans.
func (d *Decoder) readFrontCoded(v *column.Vector, p *Page, spans []column.Span, rows []uint32) {
	needed, count := rows, p.shared.len()
	if rows != nil {
		needed = take[uint32](&d.scratch, min(count, frontGroup*len(rows)))[:0]
		next := uint32(0)
		for _, row := range rows {
			for next = max(next, row-row%frontGroup); next <= row; next++ {
				needed = append(needed, next)
			}
		}
		count = len(needed)
	}
	shared, strings := take[uint32](&d.scratch, count), take[column.Span](&d.scratch, count)
	pick(d, shared, p.shared, needed)
	d.rests.Reset()
	d.readText(&d.rests, p, strings, needed)

	size, previous := 0, 0
	for i, rest := range strings {
		if int(shared[i]) > previous {
			d.fail("a string shares more than the one before has")
		}
		previous = int(shared[i]) + rest.Len()
		size += previous
	}
	if size > p.size {
		d.fail("a page has more text than it says")
	}
	if d.err != nil {
		return
	}
	out, before, at := column.Sized(v.Data, size+column.CopySlack), 0, 0
	for i, rest := range strings {
		n := int(shared[i])
		copyLoosely(out[at:], out[before:], n)
		copyLoosely(out[at+n:], d.rests.Data[rest.Start:], rest.Len())
		before, at = at, at+n+rest.Len()
		strings[i] = column.Span{Start: uint32(before), End: uint32(at)}
	}
	v.Data = out[:size]
	d.rests.Reset()
	if rows == nil {
		copy(spans, strings)
	}
	found := 0
	for i, row := range rows {
		for needed[found] != row {
			found++
		}
		spans[i] = strings[found]
	}
}

// copyLoosely copies at least n bytes. dst must have room for column.CopySlack.
func copyLoosely(dst, src []byte, n int) {
	if n > column.CopySlack || len(src) < column.CopySlack {
		copy(dst, src[:n])
		return
	}
	piece := [column.CopySlack]byte(src)
	*(*[column.CopySlack]byte)(dst) = piece
}
