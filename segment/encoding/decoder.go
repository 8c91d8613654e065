package encoding

import (
	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// Decoder reads and filters pages for one goroutine, reusing its buffers. The zero Decoder is ready for use.
type Decoder struct {
	scratch
	err     error // The first thing found wrong during the present call.
	group   [anchorStride]int64
	allRows column.Vector
	rests   column.Vector // Front-coded strings without their starts.

	listed       column.Predicate
	listedValues column.Vector
	digitRange   digitRange
	digitTest    intTest // digitRange, in digits.
}

func (d *Decoder) fail(what string) {
	if d.err == nil {
		d.err = corrupt(what)
	}
}

// finish ends an exported call.
func (d *Decoder) finish() error {
	err := d.err
	d.err, d.used = nil, 0
	return err
}

// selection is the rows to read from a page, as values to decode and where they go.
type selection struct {
	rows    int
	count   int         // The rows that are not NULL.
	values  []uint32    // Their positions among the page's values, or nil for all.
	present column.Mask // Their places in the result, if count < rows.
}

func (d *Decoder) selectRows(p *Page, rows []uint32) selection {
	switch {
	case rows == nil && p.present == nil:
		return selection{rows: p.Rows(), count: p.Rows()}
	case rows == nil:
		return selection{rows: p.Rows(), count: p.count(), present: p.present.words}
	case p.present == nil:
		return selection{rows: len(rows), count: len(rows), values: rows}
	}
	values, present, count := take[uint32](&d.scratch, len(rows)), takeMask(&d.scratch, len(rows)), 0
	for w := range present {
		var word uint64
		for i, row := range rows[w*64 : min(w*64+64, len(rows))] {
			before, member := p.present.rank(int(row))
			values[count], count, word = uint32(before), count+member, word|uint64(member)<<(i&63)
		}
		present[w] = word
	}
	if values = values[:count]; count == p.count() {
		values = nil
	}
	return selection{len(rows), count, values, present}
}

// room returns dst sized for the selected rows, and where to decode their values before spread.
func room[T any](d *Decoder, dst []T, s *selection) (sized, values []T) {
	if dst = column.Sized(dst, s.rows); s.count == s.rows {
		return dst, dst
	}
	return dst, take[T](&d.scratch, s.count)
}

// spread moves values to their rows of dst, and zeroes the NULL ones.
func spread[L simd.Lane, T any](dst, values []T, s *selection) {
	if s.count < s.rows {
		clear(dst)
		simd.Scatter(simd.Reinterpret[L](dst), simd.Reinterpret[L](values), s.present)
	}
}

// Read resets v to the listed rows of p, which ascend, or to all if rows is nil. v may borrow from p.
// It leaves a list's or struct's children to the caller, and also the dictionary of codes and their check against it.
func (d *Decoder) Read(v *column.Vector, p *Page, rows []uint32) error {
	v.Reset()
	const dense = 4
	if p.present != nil && len(rows)*dense > p.Rows() && (p.form == IntForm || p.form == FloatForm || p.form == CodeForm) {
		return d.readDense(v, p, rows)
	}
	s := d.selectRows(p, rows)
	if s.count < s.rows {
		v.Nulls = column.Sized(v.Nulls, s.rows)
		simd.UnpackBools(v.Nulls, s.present, false)
	}
	switch p.form {
	case IntForm:
		var values []int64
		v.Ints, values = room(d, v.Ints, &s)
		pick(d, values, &p.values, s.values)
		spread[int64](v.Ints, values, &s)
	case CodeForm:
		var codes []uint32
		v.Codes, codes = room(d, v.Codes, &s)
		pick(d, codes, &p.values, s.values)
		spread[uint32](v.Codes, codes, &s)
	case FloatForm:
		var values []float64
		v.Floats, values = room(d, v.Floats, &s)
		d.pickFloats(values, p, s.values)
		spread[int64](v.Floats, values, &s)
	case TextForm, ListForm:
		var spans []column.Span
		v.Spans, spans = room(d, v.Spans, &s)
		switch {
		case p.form == ListForm:
			d.pickSpans(spans, p, s.values)
		case p.shared != nil:
			d.readFrontCoded(v, p, spans, s.values)
		default:
			d.readText(v, p, spans, s.values)
		}
		spread[int64](v.Spans, spans, &s)
	case WideForm:
		d.readWides(v, p, &s)
	case StructForm:
	}
	return d.finish()
}

// readDense reads every row and picks from them, which beats finding the value of each of many.
func (d *Decoder) readDense(v *column.Vector, p *Page, rows []uint32) error {
	all := &d.allRows
	err := d.Read(all, p, nil)
	switch p.form {
	case IntForm:
		v.Ints = column.AppendPicked(v.Ints, all.Ints, rows)
	case FloatForm:
		v.Floats = column.AppendPicked(v.Floats, all.Floats, rows)
	default:
		v.Codes = column.AppendPicked(v.Codes, all.Codes, rows)
	}
	if v.Nulls = column.AppendPicked(v.Nulls, all.Nulls, rows); !v.HasNulls() {
		v.Nulls = v.Nulls[:0]
	}
	return err
}

func (d *Decoder) readWides(v *column.Vector, p *Page, s *selection) {
	var halves [2][]int64
	for i, stored := range [...]*ints{&p.values, p.second} {
		half, values := room(d, take[int64](&d.scratch, s.rows), s)
		pick(d, values, stored, s.values)
		spread[int64](half, values, s)
		halves[i] = half
	}
	v.Wides = column.Sized(v.Wides, s.rows)
	for i, low := range halves[0] {
		v.Wides[i] = column.Int128{Lo: uint64(low), Hi: halves[1][i] ^ low>>63}
	}
}

// CanFilter reports whether Filter can test p's values in their encoded form.
func (p *Page) CanFilter(predicate *column.Predicate) bool {
	return p.form == IntForm || p.form == FloatForm && predicate.In == nil
}

// maxEqualities is the longest IN list that is tested one value at a time.
const maxEqualities = 6

// Filter removes from mask the rows that do not match. It needs CanFilter.
func (d *Decoder) Filter(p *Page, predicate *column.Predicate, mask column.Mask) error {
	matches := takeMask(&d.scratch, p.count())
	low, high := predicate.IntRange()
	switch {
	case p.form == FloatForm:
		low, high = predicate.FloatRange()
		d.matchFloats(matches, p, low, high)
	case predicate.In == nil:
		d.match(matches, &p.values, &intTest{low: low, high: high})
	case len(predicate.In) <= maxEqualities:
		clear(matches)
		for _, x := range predicate.In {
			d.matchAlso(matches, &p.values, max(low, x.Int), min(high, x.Int))
		}
	default:
		d.listed = *predicate
		d.listed.Negate = false
		d.match(matches, &p.values, &intTest{listed: &d.listed})
	}
	if predicate.Negate {
		invertMask(matches, p.count())
	}
	d.narrow(mask, p, matches, predicate.Nulls)
	return d.finish()
}

// CodeSet is the codes of a dictionary that match a predicate.
type CodeSet struct{ test intTest }

// NewCodeSet returns the set of the given codes, and keeps them.
func NewCodeSet(codes column.Mask) CodeSet { return CodeSet{codeTest(codes)} }

// Empty reports whether the set has no code.
func (s *CodeSet) Empty() bool { return s.test.low > s.test.high }

// FilterCodes keeps in mask only the rows whose code is in set, and the NULL ones if nulls is set.
func (d *Decoder) FilterCodes(p *Page, set *CodeSet, nulls bool, mask column.Mask) error {
	d.narrow(mask, p, d.matched(&p.values, &set.test), nulls)
	return d.finish()
}

// narrow keeps in mask the rows whose value has its bit in matches, and the NULL ones if nulls is set.
func (d *Decoder) narrow(mask column.Mask, p *Page, matches []uint64, nulls bool) {
	if p.present == nil {
		mask.And(matches)
		return
	}
	rows := takeMask(&d.scratch, p.Rows())
	simd.Deposit(rows, matches, p.present.words)
	if nulls {
		for i, present := range p.present.words {
			rows[i] |= ^present
		}
	}
	mask.And(rows)
}

// FilterNulls keeps in mask only the rows that are NULL, or only those that are not.
func (p *Page) FilterNulls(nulls bool, mask column.Mask) {
	switch {
	case p.present == nil && nulls:
		clear(mask)
	case p.present == nil:
	case nulls:
		mask.AndNot(p.present.words)
	default:
		mask.And(p.present.words)
	}
}
