package segment

import (
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/segment/encoding"
)

// filterMemo is what one predicate has found out about one chunk of a column.
type filterMemo struct {
	predicate *column.Predicate
	none      bool // No value matches, though NULL may.
	hasCodes  bool
	codes     encoding.CodeSet
	entries   column.Mask // The buffer behind codes.
}

// maxFilterMemos is more than the predicates on a column in most queries. One that keeps changing reuses the last.
const maxFilterMemos = 8

// Filter implements column.Block.
func (c *Cursor) Filter(col int, p *column.Predicate, mask column.Mask) error {
	cc, err := c.column(col)
	if err != nil {
		return err
	}
	stats := &cc.index.stats[c.block]
	switch p.Judge(stats) {
	case column.Always:
		return nil
	case column.Never:
		clear(mask)
		return nil
	case column.Maybe:
	}
	s := &cc.index.root
	if !p.Low.Set && !p.High.Set && p.In == nil { // Only being NULL matters, or Judge would have decided.
		return c.filterNulls(cc, p.Nulls, mask)
	}
	memo, err := c.memoFor(cc, p)
	if err == nil && s.form == encoding.CodeForm && !memo.none && !memo.hasCodes {
		err = c.filterDictionary(cc, memo, mask.Count())
	}
	switch {
	case err != nil:
		return err
	case memo.none && p.Nulls && stats.Nulls > 0:
		return c.filterNulls(cc, true, mask)
	case memo.none:
		clear(mask)
		return nil
	case s.form != encoding.IntForm && s.form != encoding.FloatForm && !memo.hasCodes:
		return c.filterDecoded(cc, p, mask)
	}
	page, err := c.blockPage(s, &cc.root, true)
	switch {
	case err != nil:
		return err
	case memo.hasCodes:
		return c.failed(s, c.decoder.FilterCodes(page, &memo.codes, p.Nulls, mask))
	case page.CanFilter(p):
		return c.failed(s, c.decoder.Filter(page, p, mask))
	default:
		return c.filterDecoded(cc, p, mask)
	}
}

func (c *Cursor) filterNulls(cc *columnCursor, nulls bool, mask column.Mask) error {
	page, err := c.blockPage(&cc.index.root, &cc.root, true)
	if err == nil {
		page.FilterNulls(nulls, mask)
	}
	return err
}

// memoFor returns the memo of a predicate. A new one starts with the verdict of the bloom filter.
func (c *Cursor) memoFor(cc *columnCursor, p *column.Predicate) (*filterMemo, error) {
	for i := range cc.filters {
		if cc.filters[i].predicate == p {
			return &cc.filters[i], nil
		}
	}
	none := false
	if points, listed := p.Points(); listed && cc.index.bloom.at.size > 0 {
		filter, err := c.reader.loadBloom(&cc.index.bloom, c.filling())
		if err != nil {
			return nil, err
		}
		none = !filter.mayHoldAny(points, cc.index.root.typ.Layout())
	}
	if n := len(cc.filters); n < maxFilterMemos {
		cc.filters = slices.Grow(cc.filters, 1)[:n+1]
	}
	memo := &cc.filters[len(cc.filters)-1]
	*memo = filterMemo{predicate: p, none: none, entries: memo.entries}
	return memo, nil
}

// filterDictionary tests each entry of the chunk's dictionary, unless the rest of the chunk
// looks like having fewer rows to test than that, going by the candidates in this block.
func (c *Cursor) filterDictionary(cc *columnCursor, memo *filterMemo, candidates int) error {
	s := &cc.index.root
	if candidates*(len(cc.index.stats)-c.block) < s.entries/2 {
		return nil
	}
	dictionary, err := c.dictionary(s, &cc.root)
	if err != nil {
		return err
	}
	memo.entries = memo.entries.Fill(s.entries)
	memo.predicate.Apply(dictionary.Values, memo.entries)
	memo.codes, memo.hasCodes = encoding.NewCodeSet(memo.entries), true
	memo.none = memo.codes.Empty()
	return nil
}

// filterDecoded reads the candidates and tests their values.
func (c *Cursor) filterDecoded(cc *columnCursor, p *column.Predicate, mask column.Mask) error {
	var rows []uint32
	switch candidates := mask.Count(); {
	case candidates == 0:
		return nil
	case candidates < c.rows/4:
		c.picked = mask.AppendRows(c.picked[:0])
		rows = c.picked
	}
	v, err := c.readStream(cc, &cc.index.root, rows, false)
	if err != nil {
		return err
	}
	if rows == nil {
		p.Apply(v, mask)
		return nil
	}
	c.matches = c.matches.Fill(len(rows))
	p.Apply(v, c.matches)
	for i, row := range rows {
		if !c.matches.Has(i) {
			mask.Remove(int(row))
		}
	}
	return nil
}
