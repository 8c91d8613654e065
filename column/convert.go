package column

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// ConvertOptions adjusts a conversion. The zero value is what a strict load does:
// a value is kept as given, rounded to the type's last digit, or refused.
type ConvertOptions struct {
	// Zone is what text with an offset or zone is converted to. Nil is UTC.
	Zone *time.Location
	// Cast allows what an explicit CAST asks for: a number loses its fraction in
	// an integer, a time loses its time of day in a DATE, and any number but 0 is true.
	Cast bool
	// EmptyIsNull makes empty text NULL in a type that is not text.
	EmptyIsNull bool
	// CutText shortens text that is too long, at a character's start.
	CutText bool
}

// Failure is a row that did not convert. Err names the value, the type and the cause.
type Failure struct {
	Row int
	Err error
}

// Converter turns vectors of one type into another, for loads, CAST and old
// schemas alike. It serves one goroutine.
type Converter struct {
	parser
	from, to Type
	convert  func(src *Vector) *Vector

	out      *Vector // Holds converted rows.
	view     Vector  // Or src's own rows, under the new type.
	uncoded  Vector
	text     []byte
	failures []Failure
}

// NewConverter returns an error if no value of from can become a to.
func NewConverter(from, to Type, options ConvertOptions) (*Converter, error) {
	c, err := newPartConverter(from, to, options)
	if err == nil && to.hasMap() {
		convert := c.convert
		c.convert = func(src *Vector) *Vector { return convert(src).WithoutRepeatedKeys() }
	}
	return c, err
}

// newPartConverter leaves repeated keys to the converter of the whole value.
func newPartConverter(from, to Type, options ConvertOptions) (*Converter, error) {
	c := &Converter{parser: parser{ConvertOptions: options, fromJSON: from.Kind == JSON}, from: from, to: to, out: NewVector(to)}
	if c.convert = c.choose(); c.convert == nil {
		return nil, fmt.Errorf("cannot convert %s to %s", from, to)
	}
	return c, nil
}

// Convert returns src's rows in the new type, with each failed row NULL and
// listed in order. Both results last until the next call, and no longer than src.
func (c *Converter) Convert(src *Vector) (*Vector, []Failure) {
	c.failures = c.failures[:0]
	return c.convert(src), c.failures
}

func (c *Converter) choose() func(src *Vector) *Vector {
	from, to := c.from.Kind, c.to.Kind
	isBytes := func(k Kind) bool { return k.IsText() || k == Varbinary }
	isNumber := func(k Kind) bool { return k == Boolean || k.IsNumber() }
	switch {
	case c.from.Equal(c.to) && c.to.Length == 0 && isBytes(to):
		return onlyIfLarge(c.bytesConversion())
	case c.from.Equal(c.to) && c.to.Length == 0:
		return func(src *Vector) *Vector { return src }
	case from == Null:
		return c.allNull
	case to == Null:
		return nil
	case isBytes(from) && isBytes(to):
		return c.bytesConversion()
	case isBytes(from):
		return c.parseConversion()
	case from == JSON:
		return c.jsonConversion()
	case to == JSON:
		return c.byRow(c.printJSON)
	case isNumber(from) && isNumber(to):
		return c.numberConversion()
	case from.IsTime() && to.IsTime():
		return c.timeConversion()
	case from.IsTime() && to.IsNumber() && c.Cast:
		return c.byRow(c.timeAsDigits)
	case isBytes(to) && c.to.Length == 0 && !from.IsNested():
		return c.printScalars
	case isBytes(to), from.IsInteger() && to.IsTime():
		return c.byRow(c.throughText)
	case from.IsNested() && from == to:
		return c.nestedConversion()
	default:
		return nil
	}
}

func conversionError(text []byte, to Type, cause error) error {
	return fmt.Errorf("cannot convert %s to %s: %w", Quote(text), to, cause)
}

func (c *Converter) fail(src *Vector, row int, cause error) {
	c.text = AppendText(c.text[:0], src, row)
	c.failures = append(c.failures, Failure{row, conversionError(c.text, c.to, cause)})
}

// retyped returns src's rows as they are.
func (c *Converter) retyped(src *Vector) *Vector {
	c.view = *src
	c.view.Type = c.to
	return &c.view
}

// begin sizes the output for a conversion that fills it in place, NULL where src is.
func (c *Converter) begin(src *Vector) *Vector {
	c.out.Resize(src.Len())
	c.out.Nulls = append(c.out.Nulls, src.Nulls...)
	return c.out
}

// mapRows fills dst, a slice of the output, with f of each value of src that is not NULL.
func mapRows[S, D any](c *Converter, src *Vector, values []S, dst []D, f func(S) (D, error)) *Vector {
	var zero D
	dst = dst[:len(values)]
	for i, x := range values {
		if src.IsNull(i) {
			dst[i] = zero
			continue
		}
		var err error
		if dst[i], err = f(x); err != nil {
			c.fail(src, i, err)
			c.out.SetNull(i)
		}
	}
	return c.out
}

// byRow makes a conversion of a function that appends one row to the output, or fails and appends none.
func (c *Converter) byRow(appendRow func(src *Vector, i int) error) func(src *Vector) *Vector {
	return func(src *Vector) *Vector {
		c.out.Reset()
		for i := range src.Len() {
			if src.IsNull(i) {
				c.out.AppendNull()
			} else if err := appendRow(src, i); err != nil {
				c.fail(src, i, err)
				c.out.AppendNull()
			}
		}
		return c.out
	}
}

func (c *Converter) allNull(src *Vector) *Vector {
	c.out.Reset()
	for range src.Len() {
		c.out.AppendNull()
	}
	return c.out
}

func (c *Converter) throughText(src *Vector, i int) error {
	c.text = AppendText(c.text[:0], src, i)
	return c.appendText(c.out, c.text)
}

// printScalars is throughText for values whose text is sure to fit.
func (c *Converter) printScalars(src *Vector) *Vector {
	out := c.begin(src)
	for i := range out.Spans {
		start := len(out.Data)
		if !src.IsNull(i) {
			out.Data = AppendText(out.Data, src, i)
		}
		out.Spans[i] = Span{uint32(start), uint32(len(out.Data))}
	}
	return out
}

func (c *Converter) printJSON(src *Vector, i int) error {
	start := len(c.out.Data)
	c.out.Data = AppendJSON(c.out.Data, src, i)
	c.out.EndBytes(start)
	return nil
}

// nestedConversion converts part by part. A row fails if any of its parts does.
func (c *Converter) nestedConversion() func(src *Vector) *Vector {
	sources := c.matchFields()
	if sources == nil {
		return nil
	}
	parts := make([]*Converter, len(sources))
	for i, source := range sources {
		from := Of(Null)
		if source >= 0 {
			from = c.from.Fields[source].Type
		}
		var err error
		if parts[i], err = newPartConverter(from, c.to.Fields[i].Type, c.ConvertOptions); err != nil {
			return nil
		}
	}
	children := make([]*Vector, len(parts))
	return func(src *Vector) *Vector {
		var failed []Failure
		for i, part := range parts {
			var failures []Failure
			children[i], failures = part.Convert(src.Children[max(sources[i], 0)])
			failed = append(failed, failures...)
		}
		out := c.retyped(src)
		out.Children = children
		if len(failed) == 0 {
			return out
		}
		return c.failParents(src, out.Clone(), failed)
	}
}

// matchFields returns, for each new part, its position among the old ones or -1.
// Struct fields match by name if any do, and else by position.
func (c *Converter) matchFields() []int {
	sources := make([]int, len(c.to.Fields))
	for i, f := range c.to.Fields {
		sources[i] = FieldIndex(c.from.Fields, f.Name)
	}
	if c.to.Kind == Struct && slices.Max(sources) >= 0 {
		return sources
	}
	if len(c.from.Fields) != len(sources) {
		return nil
	}
	for i := range sources {
		sources[i] = i
	}
	return sources
}

func (c *Converter) failParents(src, out *Vector, failed []Failure) *Vector {
	slices.SortStableFunc(failed, func(a, b Failure) int { return cmp.Compare(a.Row, b.Row) })
	for i := range src.Len() {
		parts := Span{uint32(i), uint32(i + 1)}
		if src.Type.Kind != Struct {
			parts = src.Spans[i]
		}
		at, _ := slices.BinarySearchFunc(failed, int(parts.Start), func(f Failure, row int) int { return cmp.Compare(f.Row, row) })
		if at < len(failed) && failed[at].Row < int(parts.End) {
			c.failures = append(c.failures, Failure{i, failed[at].Err})
			out.SetNull(i)
		}
	}
	return out
}
