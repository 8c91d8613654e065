package encoding

import "github.com/doric-db/doric/column/simd"

// Prefetch starts to load the fields that reading any row of p uses.
func (p *Page) Prefetch() {
	simd.Prefetch(p)
	simd.Prefetch(&p.values.inner)
}

// GuessCode returns the code of a row of a CodeForm page, or any number from 0 up if it is NULL or damaged.
func (d *Decoder) GuessCode(p *Page, row int) int {
	member := 1
	if p.present != nil {
		row, member = p.present.rank(row)
	}
	if member == 0 {
		return 0
	}
	code := d.at(&p.values, row)
	d.err = nil
	return max(0, int(code))
}

// PrefetchRow starts to load what reading one row of each page will need.
func PrefetchRow(pages []*Page, row int) {
	for _, p := range pages {
		if p.present != nil {
			p.present.prefetch(row)
		} else {
			p.prefetchValue(row)
		}
	}
	for _, p := range pages {
		if p.present != nil {
			if before, member := p.present.rank(row); member != 0 {
				p.prefetchValue(before)
			}
		}
	}
}

func (p *Page) prefetchValue(i int) {
	p.values.prefetch(i)
	if p.form != TextForm || len(p.text) == 0 {
		return
	}
	// Guess where the text lies, as if all strings were of one length.
	const cacheLine, reach = 64, 384
	guess := len(p.text) * i / p.count()
	for at := max(0, guess-reach); at < min(len(p.text), guess+reach); at += cacheLine {
		simd.Prefetch(&p.text[at])
	}
	if p.symbols != nil {
		p.second.prefetch(p.second.len() * i / p.count())
	}
}

func (s *rowSet) prefetch(i int) {
	simd.Prefetch(&s.words[i>>6])
	simd.Prefetch(&s.ranks[i>>6])
}

func (s *ints) prefetch(i int) {
	if s.encoding != packed && s.rows.words != nil {
		s.rows.prefetch(i)
	}
	switch {
	case s.width > 0:
		simd.Prefetch(&s.bits[i*int(s.width)/8])
	case s.encoding == dictionary:
		s.inner.prefetch(i)
	case s.encoding == delta:
		s.table.prefetch(i / anchorStride)
		s.inner.prefetch(i &^ (anchorStride - 1))
		s.inner.prefetch(i)
	}
}
