package column

import "github.com/doric-db/doric/column/simd"

// parseConversion reads text, a column at a time.
func (c *Converter) parseConversion() func(src *Vector) *Vector {
	switch layout := c.to.Layout(); {
	case layout == IntLayout && c.to.Kind.IsNumber():
		return c.parseNarrowRows()
	case layout == IntLayout:
		parse := c.intParser(&c.to)
		return func(src *Vector) *Vector { return parseRows(c, src, c.begin(src).Ints, parse) }
	case layout == WideLayout:
		parse := func(text []byte) (Int128, error) { return parseWide(text, &c.to) }
		return func(src *Vector) *Vector { return parseRows(c, src, c.begin(src).Wides, parse) }
	case layout == FloatLayout:
		return c.parseFloatRows()
	case c.to.Kind == JSON:
		return c.parseJSON
	default:
		return c.byRow(func(src *Vector, i int) error { return c.appendText(c.out, src.Bytes(i)) })
	}
}

func (c *Converter) parseNarrowRows() func(src *Vector) *Vector {
	n, parse := narrowOf(&c.to), c.intParser(&c.to)
	var forms []simd.Form
	return func(src *Vector) *Vector {
		src = src.Uncoded(&c.uncoded)
		dst := c.begin(src).Ints
		forms = Sized(forms, len(dst))
		simd.ReadNumbers(dst, forms, src.Data, src.Spans)
		for i, form := range forms[:len(dst)] {
			var ok bool
			if dst[i], ok = n.value(dst[i], form); !ok && !src.IsNull(i) {
				dst[i] = parseRow(c, src, i, parse)
			}
		}
		return c.out
	}
}

func (c *Converter) parseFloatRows() func(src *Vector) *Vector {
	parse := func(text []byte) (float64, error) { return parseFloat(text, c.to.Kind) }
	var digits []int64
	var forms []simd.Form
	return func(src *Vector) *Vector {
		src = src.Uncoded(&c.uncoded)
		dst := c.begin(src).Floats
		digits, forms = Sized(digits, len(dst)), Sized(forms, len(dst))
		simd.ReadNumbers(digits, forms, src.Data, src.Spans)
		for i, form := range forms {
			if form == simd.FormNotPlain {
				dst[i] = parseRow(c, src, i, parse)
			} else {
				dst[i] = plainFloat(digits[i], form, c.to.Kind)
			}
		}
		return c.out
	}
}

func parseRows[T any](c *Converter, src *Vector, dst []T, parse func([]byte) (T, error)) *Vector {
	src = src.Uncoded(&c.uncoded)
	for i := range dst {
		dst[i] = parseRow(c, src, i, parse)
	}
	return c.out
}

// parseRow returns the value of a row that is not coded, or zero if it is NULL in the output.
func parseRow[T any](c *Converter, src *Vector, i int, parse func([]byte) (T, error)) (zero T) {
	s := src.Spans[i]
	if s.Start == s.End && src.IsNull(i) {
		return zero
	}
	if s.Start != s.End || !c.EmptyIsNull {
		x, err := parse(src.Data[s.Start:s.End])
		if err == nil {
			return x
		}
		c.fail(src, i, err)
	}
	c.out.SetNull(i)
	return zero
}

// bytesConversion checks lengths, and that bytes which become text are UTF-8. It copies no text.
func (c *Converter) bytesConversion() func(src *Vector) *Vector {
	checkUTF8 := c.from.Kind == Varbinary && c.to.Kind != Varbinary
	var fitting struct { // The leading entries of this dictionary are known to fit.
		dictionary uint64
		entries    int
	}
	return func(src *Vector) *Vector {
		if src.Dict != nil && !checkUTF8 {
			if fitting.dictionary != src.Dict.ID {
				fitting.dictionary, fitting.entries = src.Dict.ID, 0
			}
			if spans := src.Dict.Values.Spans; longest(spans[fitting.entries:]) <= c.to.MaxBytes() {
				fitting.entries = len(spans)
				return c.retyped(src)
			}
		}
		src = src.Uncoded(&c.uncoded)
		if !checkUTF8 && longest(src.Spans) <= c.to.MaxBytes() {
			return c.retyped(src)
		}
		c.begin(src).Borrow(src.Data)
		return mapRows(c, src, src.Spans, c.out.Spans, func(s Span) (Span, error) {
			n, err := c.fitBytes(src.Data[s.Start:s.End], &c.to, checkUTF8)
			return Span{s.Start, s.Start + uint32(n)}, err
		})
	}
}

// onlyIfLarge spares the check to a vector whose bytes are too few to hold a value past the limit.
func onlyIfLarge(check func(src *Vector) *Vector) func(src *Vector) *Vector {
	return func(src *Vector) *Vector {
		if len(src.Data) > MaxValueBytes || src.Dict != nil && len(src.Dict.Values.Data) > MaxValueBytes {
			return check(src)
		}
		return src
	}
}

func longest(spans []Span) int {
	var n uint32
	for _, s := range spans {
		n = max(n, s.End-s.Start)
	}
	return int(n)
}
