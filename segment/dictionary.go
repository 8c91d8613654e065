package segment

import (
	"math/bits"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/segment/encoding"
)

// lookupCost is about how many entries are decoded together in the time that it takes to look one up.
const lookupCost = 8

// resolveCodes completes the codes that have been read into a stream's vector: with the dictionary, or else with their text.
func (c *Cursor) resolveCodes(s *stream, sc *streamCursor, scan bool) (err error) {
	v := &sc.vector
	if int(simd.MaxCode(v.Codes)) >= s.entries {
		return c.reader.corruptAt(s.pages[s.blockPage(c.block)].at.offset, "a code is outside its dictionary")
	}
	if sc.hasDictionary(s) || c.worthDecoding(s, len(v.Codes), scan) {
		v.Dict, err = c.dictionary(s, sc)
		return err
	}
	return c.lookUpEntries(s, sc)
}

// worthDecoding reports whether to decode all of a dictionary for so many rows.
func (c *Cursor) worthDecoding(s *stream, rows int, scan bool) bool {
	if c.NoFill { // A merge returns to a chunk many times, for a few blocks each, and would decode it every time.
		return s.entries <= 2*rows
	}
	return scan || s.lookups.Add(int64(rows))*lookupCost > int64(s.entries)
}

// entryLookup is the buffers of lookUpEntries.
type entryLookup struct {
	used  column.Mask
	codes []uint32      // The members of used.
	ranks []uint32      // For each word of used, the members before it.
	spans []column.Span // The text of each member.
	text  column.Vector // Entries of one page.
}

// lookUpEntries replaces the codes in a stream's vector by their text, and decodes only the entries that they use.
func (c *Cursor) lookUpEntries(s *stream, sc *streamCursor) error {
	v, l := &sc.vector, &c.lookup
	l.used = column.Sized(l.used, ceilDiv(s.entries, 64))
	clear(l.used)
	for i, code := range v.Codes {
		if !v.IsNull(i) {
			l.used.Add(int(code))
		}
	}
	l.codes, l.spans = l.used.AppendRows(l.codes[:0]), l.spans[:0]
	l.ranks = column.Sized(l.ranks, len(l.used))
	for i := len(l.codes) - 1; i >= 0; i-- {
		l.ranks[l.codes[i]/64] = uint32(i)
	}
	for rest := l.codes; len(rest) > 0; {
		number, n := rest[0]/dictionaryPageEntries, 0
		for ; n < len(rest) && rest[n]/dictionaryPageEntries == number; n++ {
			rest[n] %= dictionaryPageEntries
		}
		page, err := c.dictionaryPage(s, sc, int(number))
		if err != nil {
			return err
		}
		if err := c.decoder.Read(&l.text, page, rest[:n]); err != nil {
			return c.reader.errorAt(s.pages[number].at.offset, err)
		}
		at := len(v.Data)
		v.Data = slices.Grow(v.Data, encoding.TextSize(l.text.Spans)+column.CopySlack)
		simd.Join(v.Data[:cap(v.Data)], at, l.text.Data, l.text.Spans)
		v.Data = v.Data[:l.text.Spans[n-1].End]
		l.spans, rest = append(l.spans, l.text.Spans...), rest[n:]
	}
	v.Spans = column.Sized(v.Spans, len(v.Codes))
	for i, code := range v.Codes {
		if v.IsNull(i) {
			v.Spans[i] = column.Span{}
		} else {
			v.Spans[i] = l.spans[int(l.ranks[code/64])+bits.OnesCount64(l.used[code/64]&(1<<(code%64)-1))]
		}
	}
	v.Codes = v.Codes[:0]
	return nil
}

// dictionaryPage returns a page of a dictionary, and holds on to it until the chunk changes if the cache may not.
func (c *Cursor) dictionaryPage(s *stream, sc *streamCursor, number int) (*encoding.Page, error) {
	if missing := number + 1 - len(sc.entries); missing > 0 {
		sc.entries = append(sc.entries, make([]window, missing)...)
	}
	return c.page(s, &sc.entries[number], number, number+1, false)
}

// hasDictionary reports whether a stream's dictionary is at hand, and if so holds on to it until the chunk changes.
func (sc *streamCursor) hasDictionary(s *stream) bool {
	if sc.dictionary == nil {
		sc.dictionary = s.dictionary.get()
	}
	return sc.dictionary != nil
}

// dictionary returns a stream's dictionary, decoded.
func (c *Cursor) dictionary(s *stream, sc *streamCursor) (*column.Dictionary, error) {
	if sc.hasDictionary(s) {
		return sc.dictionary, nil
	}
	// The pages stay out of the cache, since their text goes in.
	pages, size := make([]*encoding.Page, 0, s.dictionaryPages), 0
	for len(pages) < s.dictionaryPages {
		first := len(pages)
		if page := s.pages[first].cached.get(); page != nil {
			pages = append(pages, page)
			continue
		}
		end := first + 1
		for end < s.dictionaryPages && s.pages[end].at.end()-s.pages[first].at.offset <= 2*maxReadAhead {
			end++
		}
		var err error
		if pages, err = c.reader.loadPages(pages, s, first, end, nil, &c.buffer); err != nil {
			return nil, err
		}
		c.misses += int64(len(pages) - first)
	}
	for _, page := range pages {
		size += page.Extent()
	}
	if size > encoding.MaxPageText {
		return nil, c.reader.corruptAt(s.pages[0].at.offset, "a dictionary of %d bytes", size)
	}
	values := &column.Vector{Type: *s.typ, Spans: make([]column.Span, 0, s.entries), Data: make([]byte, 0, size+encoding.Slack)}
	for i, page := range pages {
		if err := c.decoder.Read(&c.lookup.text, page, nil); err != nil {
			return nil, c.reader.errorAt(s.pages[i].at.offset, err)
		}
		shift := uint32(len(values.Data))
		values.Data = append(values.Data, c.lookup.text.Data...)
		for _, span := range c.lookup.text.Spans {
			values.Spans = append(values.Spans, column.Span{Start: span.Start + shift, End: span.End + shift})
		}
	}
	s.lookups.Store(0)
	decoded := column.NewDictionary(values)
	decoded.Lasting = true
	sc.dictionary = keep(c.filling(), &s.dictionary, decoded, values.Size()+vectorSize)
	return sc.dictionary, nil
}

// vectorSize is about what a vector takes apart from its buffers.
const vectorSize = 256
