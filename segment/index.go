package segment

import (
	"sync/atomic"
	"unsafe"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/segment/encoding"
)

// A column is stored as one stream of pages, and a nested one as a stream for each
// part of its type, parents first. A column index describes one chunk of one column:
//
//	for each stream: form | symbols, for text | entries, for codes | offset of its first page
//	                 the size of each dictionary page
//	                 for each block: size | rows, unless it is the first stream
//	for each block:  zone map
//	bloom filter
type columnIndex struct {
	root    stream
	streams int
	stats   []column.Stats
	bloom   storedBloom
}

type storedIndex struct {
	at     extent
	cached slot[columnIndex]
}

// dictionaryPageEntries is how many entries each page of a dictionary holds, but for the last.
const dictionaryPageEntries = 8192

type stream struct {
	form   encoding.Form
	number int // Its place among the column's streams.
	typ    *column.Type
	// The pages of the dictionary, then those of the blocks, lie end to end.
	pages           []storedPage
	dictionaryPages int

	entries    int
	dictionary slot[column.Dictionary]
	lookups    atomic.Int64 // Entries read one by one since the dictionary was last decoded.

	symbols  *simd.SymbolTable
	children []stream
}

type storedPage struct {
	cached slot[encoding.Page]
	at     extent
	rows   int32

	scans atomic.Int32 // Times that all of the page's coded text was decoded.
	text  slot[column.Vector]
}

func (r *Reader) storedIndex(chunk, position int) *storedIndex {
	return &r.indexes[chunk*len(r.columns)+position]
}

func (r *Reader) loadIndex(chunk, position int, t *tenancy) (*columnIndex, error) {
	stored := r.storedIndex(chunk, position)
	if index := stored.cached.get(); index != nil {
		return index, nil
	}
	body, memory, err := r.readPage(stored.at)
	if err != nil {
		return nil, err
	}
	first, end := r.ChunkBlocks(chunk)
	if end-first > len(body) {
		return nil, r.corruptAt(stored.at.offset, "a column index has too few blocks")
	}
	index, typ := &columnIndex{stats: make([]column.Stats, end-first)}, &r.columns[position].typ
	p := indexParser{Input: encoding.NewInput(body), r: r, chunk: chunk, index: index}
	p.parseStream(&index.root, typ)
	for block := range index.stats {
		parseStats(&p.Input, &index.stats[block], r.rowsIn(chunk, block), typ.Layout())
	}
	index.bloom.at = r.parseExtent(&p.Input)
	if err := p.Finish(); err != nil {
		return nil, r.errorAt(stored.at.offset, err)
	}
	memory += p.memory + int(unsafe.Sizeof(*index)) + len(index.stats)*int(unsafe.Sizeof(column.Stats{}))
	return keep(t, &stored.cached, index, memory), nil
}

type indexParser struct {
	encoding.Input
	r      *Reader
	chunk  int
	index  *columnIndex
	memory int
}

func (p *indexParser) parseStream(s *stream, typ *column.Type) {
	s.typ, s.number, s.form = typ, p.index.streams, encoding.Form(p.Count(int(encoding.CodeForm)))
	p.index.streams++
	isText := typ.Layout() == column.BytesLayout
	if s.form != encoding.Form(typ.Layout()) && (s.form != encoding.CodeForm || !isText) {
		p.Fail("a stream does not suit its type")
		return
	}
	if isText {
		if s.symbols = encoding.ParseSymbols(&p.Input); s.symbols != nil {
			p.memory += int(unsafe.Sizeof(*s.symbols))
		}
	}
	if s.form == encoding.CodeForm {
		if s.entries = p.Count(min(encoding.MaxPageRows, p.Remaining()*dictionaryPageEntries)); s.entries == 0 {
			p.Fail("a dictionary is empty")
		}
		s.dictionaryPages = (s.entries + dictionaryPageEntries - 1) / dictionaryPageEntries
	}
	s.pages = make([]storedPage, s.dictionaryPages+len(p.index.stats))
	p.memory += int(unsafe.Sizeof(*s)) + len(s.pages)*int(unsafe.Sizeof(storedPage{}))
	offset := int64(p.Count(int(p.r.size)))
	for i := range s.pages {
		page := &s.pages[i]
		page.at = extent{offset, int64(p.Count(int(p.r.size - offset)))}
		switch offset = page.at.end(); {
		case i < s.dictionaryPages:
			page.rows = int32(min(dictionaryPageEntries, s.entries-i*dictionaryPageEntries))
		case s.number == 0:
			page.rows = int32(p.r.rowsIn(p.chunk, i-s.dictionaryPages))
		default:
			page.rows = int32(p.Count(encoding.MaxPageRows))
		}
	}
	s.children = make([]stream, len(typ.Fields))
	for i := range s.children {
		p.parseStream(&s.children[i], &typ.Fields[i].Type)
	}
}

// blockPage returns the number of the page that holds a block, counting blocks from the chunk's first.
func (s *stream) blockPage(block int) int { return s.dictionaryPages + block }

// loadPages reads pages first to end-1 of a stream with one request, and appends them to dst.
// It reports damage only to the first, and stops before any other that is damaged.
func (r *Reader) loadPages(dst []*encoding.Page, s *stream, first, end int, t *tenancy, buffer *[]byte) ([]*encoding.Page, error) {
	start, together := s.pages[first].at.offset, r.file != nil && end > first+1
	if together {
		*buffer = column.Sized(*buffer, int(s.pages[end-1].at.end()-start))
		if err := r.readAt(*buffer, start); err != nil {
			return dst, err
		}
	}
	for i := first; i < end; i++ {
		var (
			stored []byte
			page   *encoding.Page
			err    error
		)
		if at := s.pages[i].at; together { // A copy lets each page be evicted alone.
			stored = copyWithSlack((*buffer)[at.offset-start:][:at.size])
		} else if stored, err = r.fetch(at); err != nil {
			return dst, err
		}
		if page, err = r.parsePage(stored, s, i, t); err != nil && i == first {
			return dst, err
		} else if err != nil {
			break
		}
		dst = append(dst, page)
	}
	return dst, nil
}

func copyWithSlack(b []byte) []byte {
	padded := make([]byte, len(b)+encoding.Slack)
	copy(padded, b)
	return padded[:len(b)]
}

func (r *Reader) parsePage(stored []byte, s *stream, number int, t *tenancy) (*encoding.Page, error) {
	p, form := &s.pages[number], s.form
	if number < s.dictionaryPages {
		form = encoding.TextForm
	}
	body, memory, err := r.openPage(stored, p.at.offset)
	if err != nil {
		return nil, err
	}
	page := new(encoding.Page)
	if err := page.Parse(body, form, int(p.rows), s.symbols); err != nil {
		return nil, r.errorAt(p.at.offset, err)
	}
	if number < s.dictionaryPages && page.HasNulls() {
		return nil, r.corruptAt(p.at.offset, "a dictionary holds NULL")
	}
	return keep(t, &p.cached, page, memory+page.Memory()), nil
}
