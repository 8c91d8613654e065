package json

import (
	"bytes"
	stdjson "encoding/json"
	"strings"

	"github.com/doric-db/doric/column"
)

// maxMembers bounds what a decoder remembers about one object, whose keys may all differ.
const maxMembers = 2 * column.MaxColumns

// member is the text before a value of an object: a brace or comma, the key and the colon.
// Rows mostly repeat their keys in order, so the text that came next last time is compared
// first, which checks its syntax and finds its field at once.
type member struct {
	text string
	next *member
	node *node // Nil if the value is not wanted.
	// field is the one text field that takes the value, or -1 if it is not that simple.
	field int
	loose bool // The key matched only in another letter case.
}

// object is what a decoder remembers about the object at one node.
type object struct {
	start   member
	members map[string]*member
}

// walk passes the value at an offset, and stores the fields whose paths lead to or through it.
func (d *decoder) walk(at int, n *node, depth int) int {
	s := &d.scanner
	var end int
	switch c := s.peek(at); {
	case depth >= maxDepth:
		return s.fail(at, errTooDeep)
	case c == '{' && (n.keys != nil || n == d.reader.row):
		end = d.walkObject(at, n, depth)
		s.spaced = true // Perhaps: remembered text is not looked at.
	case c == '[' && n.items != nil:
		end = d.walkArray(at, n, depth)
		s.spaced = true
	default:
		s.spaced, s.escaped = false, false
		end = s.skip(at, depth)
	}
	if end != failed {
		for _, field := range n.fields {
			d.store(field, at, end)
		}
	}
	return end
}

func (d *decoder) walkArray(at int, n *node, depth int) int {
	for i := 0; at != failed; i++ {
		var closed bool
		if at, closed = d.scanner.punctuation(at, i == 0, ']'); closed {
			break
		}
		if item := n.items[i]; item != nil {
			at = d.walk(at, item, depth+1)
		} else {
			at = d.scanner.skip(at, depth+1)
		}
	}
	return at
}

func (d *decoder) walkObject(at int, n *node, depth int) int {
	s, o := &d.scanner, &d.objects[n.id]
	for last := &o.start; at != failed; {
		m := last.next
		if m == nil || !s.has(at, m.text) {
			if m, at = d.findMember(at, n, last == &o.start); m == nil {
				break
			}
			last.next = m
		} else if at += len(m.text); s.peek(at) <= ' ' {
			at = s.space(at)
		}
		last = m
		switch {
		case m.field >= 0:
			at = d.plainValue(at, m, depth+1)
		case m.node == nil, m.loose && d.stored[m.node.fields[0]] == d.stamp:
			at = s.skip(at, depth+1)
		default:
			at = d.walk(at, m.node, depth+1)
		}
	}
	return at
}

// plainValue is walk for the commonest values of a field: a string without escapes, and a number.
func (d *decoder) plainValue(at int, m *member, depth int) int {
	s := &d.scanner
	var span column.Span
	var end int
	switch c := s.peek(at); {
	case d.stored[m.field] == d.stamp:
		return d.walk(at, m.node, depth)
	case c == '"':
		if end = nextBit(s.stops, at+1); s.peek(end) != '"' {
			return d.walk(at, m.node, depth)
		}
		span, end = column.Span{Start: uint32(at + 1), End: uint32(end)}, end+1
	case c <= '9':
		end = s.number(at)
		span = column.Span{Start: uint32(at), End: uint32(end)}
	case s.has(at, "null"):
		d.SetNull(m.field)
		end = at + len("null")
	default:
		return d.walk(at, m.node, depth)
	}
	d.Cells[m.field*d.Stride+d.Rows] = span
	d.stored[m.field] = d.stamp
	d.found++
	return end
}

// findMember passes the text before the next value. It returns nil at the object's end or on failure.
func (d *decoder) findMember(start int, n *node, first bool) (*member, int) {
	s, o := &d.scanner, &d.objects[n.id]
	at, closed := s.punctuation(start, first, '}')
	if closed {
		return nil, at
	}
	written, at := s.key(at)
	if at == failed {
		return nil, failed
	}
	if m := o.members[string(s.data[start:at])]; m != nil {
		return m, at
	}
	key := string(column.AppendUnescaped(nil, written))
	m := &member{text: string(s.data[start:at]), node: n.keys[key], field: -1}
	if m.node == nil {
		m.node = n.folded[strings.ToLower(key)]
		m.loose = m.node != nil
	}
	switch to := n.keys[key]; {
	case to == nil && n == d.reader.row && d.reader.Unknown != nil:
		d.reader.Unknown(key)
	case to != nil && len(to.fields) == 1 && to.fields[0] != rootField && d.reader.isText(to.fields[0]):
		m.field = to.fields[0]
	}
	if o.members == nil || len(o.members) == maxMembers {
		o.start.next, o.members = nil, map[string]*member{}
	}
	o.members[m.text] = m
	return m, at
}

// store makes a field the value that has just been passed. Of repeated keys the last wins.
func (d *decoder) store(field, start, end int) {
	s := &d.scanner
	if field == rootField {
		d.rootAt = start
		return
	}
	if d.stored[field] == d.stamp {
		d.ClearNull(field)
	} else {
		d.stored[field] = d.stamp
		d.found++
	}
	switch c, text := s.data[start], d.reader.isText(field); {
	case c == 'n':
		d.SetNull(field)
		return
	case c == '"' && text && s.escaped:
		value := s.data[start+1 : end-1]
		start, d.Data = len(d.Data), column.AppendUnescaped(d.Data, value)
		end = len(d.Data)
	case c == '"' && text:
		start, end = start+1, end-1
	case (c == '{' || c == '[') && s.spaced:
		buffer := bytes.NewBuffer(d.Data)
		_ = stdjson.Compact(buffer, s.data[start:end]) // It has been checked.
		start, d.Data = len(d.Data), buffer.Bytes()
		end = len(d.Data)
	}
	d.Cells[field*d.Stride+d.Rows] = column.Span{Start: uint32(start), End: uint32(end)}
}
