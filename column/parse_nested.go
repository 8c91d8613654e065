package column

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Nested text is [a, b] for an array, {k:v, ...} for a map, and {name:v, ...} or
// {v, ...} for a struct. An element may be bare or in either kind of quote, where
// JSON's escapes apply; a bare null is NULL. JSON is thus a special case.
//
// Each function takes text that starts at its subject and returns what follows.
// Recursion follows the type, so the input cannot deepen it.

var errNoField = errors.New("no key of the object matches a field of the struct")

// appendNested appends a whole array, map or struct, or nothing if there is an error.
func (p *parser) appendNested(v *Vector, text []byte) error {
	rows := v.Len()
	rest, err := p.appendFrame(v, skipSpace(text))
	if err == nil && len(skipSpace(rest)) > 0 {
		err = expected("the end", rest)
	}
	if err != nil {
		v.rewind(rows)
	}
	return err
}

// rewind drops the rows from n on, and their elements, of a vector that was built by appending.
func (v *Vector) rewind(n int) {
	v.Truncate(n)
	if v.Type.Layout() == ListLayout && n > 0 {
		n = int(v.Spans[n-1].End)
	}
	for _, c := range v.Children {
		c.rewind(n)
	}
}

func expected(what string, rest []byte) error {
	if len(rest) == 0 {
		return fmt.Errorf("%w: expected %s at the end", ErrSyntax, what)
	}
	return fmt.Errorf("%w: expected %s at %s", ErrSyntax, what, Quote(rest))
}

func skipSpace(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0]-'\t' <= '\r'-'\t') {
		text = text[1:]
	}
	return text
}

// cutByte skips c and the space around it, if c comes next.
func cutByte(text []byte, c byte) ([]byte, bool) {
	if text = skipSpace(text); len(text) > 0 && text[0] == c {
		return skipSpace(text[1:]), true
	}
	return text, false
}

func (p *parser) appendFrame(v *Vector, text []byte) (rest []byte, err error) {
	brackets := "{}"
	if v.Type.Kind == Array {
		brackets = "[]"
	}
	text, ok := cutByte(text, brackets[0])
	if !ok {
		return nil, expected(brackets[:1], text)
	}
	start := v.Children[0].Len()
	text, closed := cutByte(text, brackets[1])
	empty := closed
	for position := 0; !closed; position++ {
		switch v.Type.Kind {
		case Array:
			text, err = p.appendElement(v.Children[0], text, false)
		case Map:
			text, err = p.appendEntry(v, text)
		default:
			text, err = p.appendField(v, start, position, text)
		}
		if err != nil {
			return nil, err
		}
		if text, closed = cutByte(text, brackets[1]); !closed {
			if text, ok = cutByte(text, ','); !ok {
				return nil, expected(", or "+brackets[1:], text)
			}
		}
	}
	if v.Type.Kind == Struct {
		return text, p.endStruct(v, start, empty)
	}
	v.EndList(start)
	return text, nil
}

func (p *parser) appendEntry(v *Vector, text []byte) ([]byte, error) {
	text, err := p.appendElement(v.Children[0], text, true)
	if err != nil {
		return nil, err
	}
	text, ok := cutByte(text, ':')
	if !ok {
		return nil, expected(":", text)
	}
	return p.appendElement(v.Children[1], text, false)
}

// appendField appends one named or bare field to the given row of a struct.
func (p *parser) appendField(v *Vector, row, position int, text []byte) ([]byte, error) {
	if position < len(v.Children) && v.Children[position].Len() == row {
		if value, ok := cutName(text, v.Type.Fields[position].Name); ok {
			return p.appendElement(v.Children[position], value, false)
		}
	}
	item, rest, err := cutItem(text, true)
	if err != nil {
		return nil, err
	}
	if value, named := cutByte(rest, ':'); named {
		name := p.unquote(item)
		switch field := FieldIndex(v.Type.Fields, string(name)); {
		case field >= 0:
			position, text = field, value
		case p.fromJSON:
			_, rest, err = cutItem(value, false)
			return rest, err
		case len(name) == 0 || name[0]-'0' > 9: // Else a bare time of day, with its colons.
			return nil, fmt.Errorf("%w: no field is named %s", ErrSyntax, Quote(name))
		}
	}
	if position >= len(v.Children) || v.Children[position].Len() > row {
		return nil, fmt.Errorf("%w: a field too many at %s", ErrSyntax, Quote(text))
	}
	return p.appendElement(v.Children[position], text, false)
}

// cutName skips a name in double quotes and its colon, if they come next, spelled in the plainest way.
func cutName(text []byte, name string) ([]byte, bool) {
	n := len(name)
	if plainString(text) != n+2 || len(text) < n+3 || text[n+2] != ':' || string(text[1:n+1]) != name {
		return nil, false
	}
	return skipSpace(text[n+3:]), true
}

// plainString returns the length of the string that text starts with, if that is ASCII in double quotes with no escape, or else 0.
func plainString(text []byte) int {
	if len(text) == 0 || text[0] != '"' {
		return 0
	}
	for i := 1; i < len(text); i++ {
		if c := text[i]; c == '"' {
			return i + 1
		} else if c == '\\' || c >= utf8.RuneSelf {
			break
		}
	}
	return 0
}

// plainNumber returns the length of the digits, points and minus signs that text starts with, if the item ends with them, or else 0.
func plainNumber(text []byte) int {
	for i, c := range text {
		if c == ',' || c == ']' || c == '}' {
			return i
		} else if c-'0' > 9 && c != '.' && c != '-' {
			break
		}
	}
	return 0
}

func (p *parser) endStruct(v *Vector, row int, empty bool) error {
	if !empty && !p.Cast && !slices.ContainsFunc(v.Children, func(c *Vector) bool { return c.Len() > row }) {
		return errNoField
	}
	for i, c := range v.Children {
		if c.Len() > row {
			continue
		}
		if !p.fromJSON {
			return fmt.Errorf("%w: field %s is missing", ErrSyntax, v.Type.Fields[i].Name)
		}
		c.AppendNull()
	}
	v.EndStruct()
	return nil
}

// appendElement appends a value in a nested position. A bare key ends at a colon.
func (p *parser) appendElement(v *Vector, text []byte, key bool) ([]byte, error) {
	if v.Type.Kind.IsText() { // Most elements are of two plain kinds.
		if n := plainString(text); n > 0 && n-2 <= v.Type.MaxBytes() {
			v.AppendBytes(text[1 : n-1])
			return text[n:], nil
		}
	} else if n := plainNumber(text); n > 0 && v.Type.Kind.IsNumber() && p.appendText(v, text[:n]) == nil {
		return text[n:], nil
	}
	nested := v.Type.Kind.IsNested()
	if nested && len(text) > 0 && (text[0] == '[' || text[0] == '{') {
		return p.appendFrame(v, text)
	}
	item, rest, err := cutItem(text, key)
	switch {
	case err != nil:
		return nil, err
	case len(item) == 0:
		return nil, expected("a value", text)
	case len(item) == 4 && bytes.EqualFold(item, []byte("null")):
		v.AppendNull()
		return rest, nil
	case nested:
		item = bytes.Clone(p.unquote(item)) // Its own elements need the scratch buffer.
	case v.Type.Kind != JSON:
		item = p.unquote(item)
	}
	if err := p.appendText(v, item); err != nil {
		if len(rest) == 0 {
			return nil, err
		}
		return nil, fmt.Errorf("element %s: %w", Quote(item), err)
	}
	return rest, nil
}

// cutItem returns the quoted, bracketed or bare item that text starts with.
func cutItem(text []byte, key bool) (item, rest []byte, err error) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case (c == '"' || c == '\'') && (i == 0 || depth > 0):
			for i++; i < len(text) && text[i] != c; i++ {
				if text[i] == '\\' {
					i++
				}
			}
			if i >= len(text) {
				return nil, nil, expected("a closing quote", nil)
			}
			if depth == 0 {
				return text[:i+1], text[i+1:], nil
			}
		case c == '\\':
			i++
		case c == '[' || c == '{':
			depth++
		case depth > 0 && (c == ']' || c == '}'):
			depth--
		case depth == 0 && (c == ',' || c == ']' || c == '}' || c == ':' && key):
			return bytes.TrimSpace(text[:i]), text[i:], nil
		}
	}
	return bytes.TrimSpace(text), nil, nil
}

// unquote returns the contents of an item from cutItem, valid until the next call.
func (p *parser) unquote(item []byte) []byte {
	if len(item) >= 2 && (item[0] == '"' || item[0] == '\'') {
		item = item[1 : len(item)-1]
	}
	if bytes.IndexByte(item, '\\') < 0 {
		return item
	}
	p.unescaped = AppendUnescaped(p.unescaped[:0], item)
	return p.unescaped
}

// AppendUnescaped appends the contents of a JSON string with its escapes
// resolved. A backslash that starts none of JSON's escapes protects the next byte.
func AppendUnescaped(dst, text []byte) []byte {
	for {
		at := bytes.IndexByte(text, '\\')
		if at < 0 || at == len(text)-1 {
			return append(dst, text...)
		}
		rest := text[at+1:]
		if dst, text = append(dst, text[:at]...), rest[1:]; rest[0] == '"' {
			dst = append(dst, '"')
		} else if r, ok := codeUnit(rest); ok {
			if text = rest[5:]; utf16.IsSurrogate(r) && len(text) > 0 && text[0] == '\\' {
				if low, ok := codeUnit(text[1:]); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
					r, text = utf16.DecodeRune(r, low), text[6:]
				}
			}
			dst = utf8.AppendRune(dst, r)
		} else if i := strings.IndexByte("bfnrt", rest[0]); i >= 0 {
			dst = append(dst, "\b\f\n\r\t"[i])
		} else {
			dst = append(dst, rest[0])
		}
	}
}

// codeUnit reads uXXXX.
func codeUnit(text []byte) (rune, bool) {
	if len(text) < 5 || text[0] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(text[1:5]), 16, 16)
	return rune(unit), err == nil
}
