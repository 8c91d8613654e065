package column

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/doric-db/doric/column/simd"
)

var errNotUTF8 = errors.New("it is not UTF-8")

// ParseValue reads text as a vector of one row.
func ParseValue(t Type, text []byte, options ConvertOptions) (*Vector, error) {
	v := NewVector(t)
	p := parser{ConvertOptions: options}
	if err := p.appendText(v, text); err != nil {
		return nil, conversionError(text, t, err)
	}
	return v.WithoutRepeatedKeys(), nil
}

// parser turns text into values of any type.
type parser struct {
	ConvertOptions
	fromJSON  bool // The text is JSON, whose objects may have more or fewer keys than a struct.
	scanner   JSONScanner
	unescaped []byte // The last quoted scalar that held an escape.
}

// appendText appends the value that text spells, or nothing if there is an error.
func (p *parser) appendText(v *Vector, text []byte) error {
	if len(text) == 0 && p.EmptyIsNull && !v.Type.Kind.IsText() && v.Type.Kind != Varbinary {
		v.AppendNull()
		return nil
	}
	switch v.Type.Layout() {
	case IntLayout:
		if v.Type.Kind.IsNumber() {
			x, err := narrowOf(&v.Type).parse(text, &v.Type)
			return appendIfValid(v.AppendInt, x, err)
		}
		x, err := p.intParser(&v.Type)(text)
		return appendIfValid(v.AppendInt, x, err)
	case WideLayout:
		x, err := parseWide(text, &v.Type)
		return appendIfValid(v.AppendWide, x, err)
	case FloatLayout:
		x, err := parseFloat(text, v.Type.Kind)
		return appendIfValid(v.AppendFloat, x, err)
	case BytesLayout:
		if v.Type.Kind == JSON {
			return p.appendCompactJSON(v, text)
		}
		n, err := p.fitBytes(text, &v.Type, true)
		return appendIfValid(v.AppendBytes, text[:n], err)
	default:
		return p.appendNested(v, text)
	}
}

func appendIfValid[T any](add func(T), x T, err error) error {
	if err == nil {
		add(x)
	}
	return err
}

// intParser returns the parser of a type of IntLayout.
func (p *parser) intParser(t *Type) func(text []byte) (int64, error) {
	switch t.Kind {
	case Null, Boolean:
		return parseBoolean
	case Date:
		return p.parseDate
	case DateTime:
		return func(text []byte) (int64, error) { return ParseDateTime(text, int(t.Scale), p.Zone) }
	default:
		n := narrowOf(t)
		return func(text []byte) (int64, error) { return n.parse(text, t) }
	}
}

func (n narrow) parse(text []byte, t *Type) (int64, error) {
	if x, ok := n.value(simd.ReadNumber(text)); ok {
		return x, nil
	}
	x, err := parseExact(text, *t)
	return int64(x.Lo), err
}

func (p *parser) parseDate(text []byte) (int64, error) {
	micros, err := ParseDateTime(text, MaxTimeScale, p.Zone)
	if err != nil {
		return 0, err
	}
	return dateOfTime(micros, p.Cast)
}

// fitBytes returns how much of text a CHAR, VARCHAR, STRING or VARBINARY keeps.
func (p *parser) fitBytes(text []byte, t *Type, checkUTF8 bool) (int, error) {
	if checkUTF8 && t.Kind != Varbinary && !utf8.Valid(text) {
		return 0, errNotUTF8
	}
	n := t.MaxBytes()
	if len(text) <= n {
		return len(text), nil
	}
	if !p.CutText {
		return 0, fmt.Errorf("%w: %d bytes", ErrTooLong, len(text))
	}
	for n > 0 && t.Kind != Varbinary && !utf8.RuneStart(text[n]) {
		n--
	}
	return n, nil
}
