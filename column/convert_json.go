package column

import (
	"fmt"
	"unicode/utf8"
)

// appendCompactJSON appends text if it is a JSON document.
func (p *parser) appendCompactJSON(v *Vector, text []byte) error {
	p.scanner.Reset(text)
	if err := p.checkJSON(0, true); err != nil {
		return err
	}
	start := len(v.Data)
	v.Data = AppendCompactJSON(v.Data, text)
	v.EndBytes(start)
	return nil
}

// checkJSON checks the document from an offset to the end of the scanner's data.
func (p *parser) checkJSON(start int, checkUTF8 bool) error {
	switch s := &p.scanner; {
	case len(s.Data)-start > MaxValueBytes:
		return ErrTooLong
	case s.Document(start) == JSONFailed:
		return fmt.Errorf("%w: %w", ErrSyntax, s.Err)
	case checkUTF8 && !utf8.Valid(s.Data[start:]):
		return errNotUTF8
	}
	return nil
}

// parseJSON copies the texts, and checks and compacts each where it then lies.
func (c *Converter) parseJSON(src *Vector) *Vector {
	out, s := c.out, &c.scanner
	out.Reset()
	out.AppendRange(src, 0, src.Len())
	s.Reset(out.Data)
	for i, span := range out.Spans {
		if span.Len() == 0 && (c.EmptyIsNull || src.IsNull(i)) {
			out.SetNull(i)
			continue
		}
		s.Data, s.Spaced = out.Data[:span.End], false
		if err := c.checkJSON(int(span.Start), c.from.Kind == Varbinary); err != nil {
			c.fail(src, i, err)
			out.SetNull(i)
		} else if s.Spaced {
			out.Spans[i].End = uint32(len(AppendCompactJSON(out.Data[:span.Start], s.Data[span.Start:])))
		}
	}
	return out
}

// jsonConversion reads null as NULL, a string as its contents, and anything else as it is spelled.
func (c *Converter) jsonConversion() func(src *Vector) *Vector {
	if c.to.Kind.IsNested() {
		return c.byRow(func(src *Vector, i int) (err error) {
			switch document := src.Bytes(i); {
			case isJSONNull(document):
				c.out.AppendNull()
			case document[0] == '"':
				_, err = c.appendElement(c.out, document, false)
			default:
				err = c.appendText(c.out, document)
			}
			return err
		})
	}
	contents := NewVector(Of(String))
	fromText, _ := NewConverter(contents.Type, c.to, c.ConvertOptions) // Text converts to any type.
	return func(src *Vector) *Vector {
		contents.Reset()
		contents.AppendRange(src, 0, src.Len())
		unquoteJSON(contents)
		out, failures := fromText.Convert(contents)
		c.failures = append(c.failures, failures...)
		return out
	}
}

func isJSONNull(document []byte) bool { return len(document) == 0 || string(document) == "null" }

// unquoteJSON replaces each JSON string by its contents, which are never longer, and null by NULL.
func unquoteJSON(v *Vector) {
	for i, span := range v.Spans {
		switch document := v.Data[span.Start:span.End]; {
		case isJSONNull(document):
			v.SetNull(i)
		case document[0] == '"' && len(document) > 1:
			v.Spans[i].End = uint32(len(AppendUnescaped(v.Data[:span.Start], document[1:len(document)-1])))
		}
	}
}
