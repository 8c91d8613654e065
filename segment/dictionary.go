package segment

import (
	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/segment/encoding"
)

// lookupCost is about how many entries are decoded together in the time that it takes to look one up.
const lookupCost = 8

// resolveCodes completes the codes that have been read into a stream's vector. It decodes the dictionary for a scan,
// or once looking entries up has cost as much as decoding would; until then it gives the vector its own text.
func (c *Cursor) resolveCodes(s *stream, sc *streamCursor, scan bool) (err error) {
	v := &sc.vector
	if int(simd.MaxCode(v.Codes)) >= s.entries {
		return c.reader.corruptAt(s.pages[s.blockPage(c.block)].at.offset, "a code is outside its dictionary")
	}
	if scan || sc.hasDictionary(s) || s.lookups.Add(int64(len(v.Codes)))*lookupCost > int64(s.entries) {
		v.Dict, err = c.dictionary(s, sc)
		return err
	}
	for i, code := range v.Codes {
		start := uint32(len(v.Data))
		if !v.IsNull(i) {
			c.entryRow[0] = code % dictionaryPageEntries
			number := int(code / dictionaryPageEntries)
			page, err := c.page(s, &sc.entries, number, s.dictionaryPages, len(v.Codes) > 1)
			if err != nil {
				return err
			}
			if err := c.decoder.Read(&c.entry, page, c.entryRow[:]); err != nil {
				return c.reader.errorAt(s.pages[number].at.offset, err)
			}
			v.Data = append(v.Data, c.entry.Bytes(0)...)
		}
		v.Spans = append(v.Spans, column.Span{Start: start, End: uint32(len(v.Data))})
	}
	v.Codes = v.Codes[:0]
	return nil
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
		if err := c.decoder.Read(&c.entry, page, nil); err != nil {
			return nil, c.reader.errorAt(s.pages[i].at.offset, err)
		}
		shift := uint32(len(values.Data))
		values.Data = append(values.Data, c.entry.Data...)
		for _, span := range c.entry.Spans {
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
