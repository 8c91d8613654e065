package segment

import (
	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/segment/encoding"
)

// minPrefetched is the fewest columns for which reading one row of one suggests a lookup of the whole row.
const minPrefetched = 8

// rowPrefetcher starts to load what reading one row of many columns will need. Such a read is mostly
// cache misses, each found from the one before; taking all columns through each step together overlaps them.
type rowPrefetcher struct {
	row     int // The row of the present block that was last prefetched, or -1.
	streams []*stream
	pages   []*encoding.Page
	entries []prefetchedEntry
}

type prefetchedEntry struct {
	page       *encoding.Page
	dictionary *column.Vector
	code       int
}

// minPrefetchedEntries is the size from which a dictionary is unlikely to be in the processor's cache.
const minPrefetchedEntries = 256

func (p *rowPrefetcher) prefetch(c *Cursor, row int) {
	r, streams, pages, entries := c.reader, p.streams[:0], p.pages[:0], p.entries[:0]
	for _, id := range c.ids {
		if position := r.position(id); position >= 0 {
			if index := r.storedIndex(c.chunk, position).cached.get(); index != nil {
				streams = append(streams, &index.root)
				simd.Prefetch(&index.root)
			}
		}
	}
	for _, s := range streams {
		simd.Prefetch(&s.pages[s.blockPage(c.block)])
	}
	for _, s := range streams {
		page := s.pages[s.blockPage(c.block)].cached.value.Load()
		if page == nil {
			continue
		}
		page.Prefetch()
		pages = append(pages, page)
		if dictionary := s.dictionary.value.Load(); dictionary != nil && s.entries >= minPrefetchedEntries {
			entries = append(entries, prefetchedEntry{page: page, dictionary: dictionary.Values})
		}
	}
	encoding.PrefetchRow(pages, row)
	for i := range entries {
		e := &entries[i]
		e.code = min(c.decoder.GuessCode(e.page, row), len(e.dictionary.Spans)-1)
		simd.Prefetch(&e.dictionary.Spans[e.code])
	}
	for _, e := range entries {
		if s := e.dictionary.Spans[e.code]; s.Len() > 0 {
			simd.Prefetch(&e.dictionary.Data[s.Start])
		}
	}
	clear(streams)
	clear(pages)
	clear(entries)
	*p = rowPrefetcher{row, streams, pages, entries}
}
