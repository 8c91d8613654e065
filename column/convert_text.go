package column

// parseConversion reads text, a column at a time.
func (c *Converter) parseConversion() func(src *Vector) *Vector {
	switch c.to.Layout() {
	case IntLayout:
		parse := c.intParser(&c.to)
		return func(src *Vector) *Vector { return parseRows(c, src, c.begin(src).Ints, parse) }
	case WideLayout:
		parse := func(text []byte) (Int128, error) { return parseExact(text, c.to) }
		return func(src *Vector) *Vector { return parseRows(c, src, c.begin(src).Wides, parse) }
	case FloatLayout:
		parse := func(text []byte) (float64, error) { return parseFloat(text, c.to.Kind) }
		return func(src *Vector) *Vector { return parseRows(c, src, c.begin(src).Floats, parse) }
	default:
		return c.byRow(func(src *Vector, i int) error { return c.appendText(c.out, src.Bytes(i)) })
	}
}

func parseRows[T any](c *Converter, src *Vector, dst []T, parse func([]byte) (T, error)) *Vector {
	var zero T
	src = src.Uncoded(&c.uncoded)
	data := src.Data
	dst = dst[:len(src.Spans)]
	for i, s := range src.Spans {
		if s.Start == s.End && src.IsNull(i) {
			dst[i] = zero
			continue
		}
		var err error
		if dst[i], err = parse(data[s.Start:s.End]); err != nil {
			if s.Start != s.End || !c.EmptyIsNull {
				c.fail(src, i, err)
			}
			c.out.SetNull(i)
		}
	}
	return c.out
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

func longest(spans []Span) int {
	var n uint32
	for _, s := range spans {
		n = max(n, s.End-s.Start)
	}
	return int(n)
}
