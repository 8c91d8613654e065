package encoding

import (
	"unsafe"

	"github.com/doric-db/doric/column/simd"
)

// Form says what the values of a page are. The numbers are stored on disk.
type Form uint8

// The forms. The first six hold the column.Layout of the same number.
const (
	IntForm Form = iota
	WideForm
	FloatForm
	TextForm
	ListForm
	StructForm // It has NULLs and no values.
	CodeForm   // Text, as codes into a dictionary kept elsewhere.
)

// MaxPageRows bounds the rows of a page. Only the elements of lists can be more than a block's.
const MaxPageRows = 1 << 28

// Slack is the spare capacity after a page's bytes that lets it be read at full speed.
const Slack = simd.PackedSlack

// Page is one parsed page, which points into the bytes it was parsed from. It never changes.
//
//	rows that are not NULL | their values, as the Form says
type Page struct {
	form     Form
	decimals decimals
	rows     int32
	present  *rowSet // nil if no row is NULL.
	values   ints    // Integers, low halves, floats, codes or offsets.

	second     *ints // High halves, exceptional floats, or where frames start.
	exceptions *rowSet
	extent     int   // What the offsets cut up: bytes of text, or elements.
	size       int   // The same, with the starts that front coding left out.
	shared     *ints // How much of its start each front-coded string shares.
	text       []byte
	symbols    *simd.SymbolTable // nil if text is not coded.
}

// Parse sets p to the page of the given rows in data. Only coded text needs symbols.
func (p *Page) Parse(data []byte, form Form, rows int, symbols *simd.SymbolTable) error {
	in := NewInput(data)
	*p = Page{form: form, rows: int32(rows)}
	n := in.Count(rows)
	if n < rows {
		p.present = new(rowSet)
		p.present.parse(&in, n, rows)
	}
	switch form {
	case IntForm, CodeForm:
		p.values.parse(&in, n, 0)
	case WideForm:
		p.values.parse(&in, n, 0)
		p.second = parseInts(&in, n, 0)
	case FloatForm:
		p.parseFloats(&in, n)
	case TextForm:
		p.parseText(&in, n, symbols)
	case ListForm:
		p.values.parse(&in, n+1, 0)
		p.extent = in.Count(MaxPageRows)
		p.size = p.extent
	case StructForm:
	}
	return in.Finish()
}

// Rows returns the number of rows, NULL ones included.
func (p *Page) Rows() int { return int(p.rows) }

// Extent returns the bytes of a page's text, or the number of its lists' elements.
func (p *Page) Extent() int { return p.size }

// HasNulls reports whether any row is NULL.
func (p *Page) HasNulls() bool { return p.present != nil }

// HasCodedText reports whether reading the page's text means decoding it.
func (p *Page) HasCodedText() bool { return p.symbols != nil || p.shared != nil }

// count returns the number of values.
func (p *Page) count() int {
	if p.present == nil {
		return p.Rows()
	}
	return p.present.count
}

// Memory returns the bytes that p takes apart from those it was parsed from.
func (p *Page) Memory() int {
	n := int(unsafe.Sizeof(*p)-unsafe.Sizeof(p.values)) + p.values.memory() + p.second.memory() + p.shared.memory()
	for _, s := range [...]*rowSet{p.present, p.exceptions} {
		if s != nil {
			n += s.memory()
		}
	}
	return n
}

// Encodings names the page's encodings, outermost first.
func (p *Page) Encodings() string {
	var name string
	switch {
	case p.form == StructForm:
		name = "struct"
	case p.form == ListForm:
		name = "offsets>" + p.values.String()
	case p.form == CodeForm:
		name = "codes>" + p.values.String()
	case p.symbols != nil:
		name = "fsst"
	case p.form == TextForm:
		name = "text"
	case p.decimals.encoding != floatBits:
		name = "alp>" + p.values.String()
	default:
		name = p.values.String()
	}
	if p.shared != nil {
		name = "front>" + name
	}
	if p.HasNulls() {
		return "nulls>" + name
	}
	return name
}
