package json

import (
	"encoding/binary"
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
	// words and masks hold the start of text, to compare without a call.
	words, masks [memberWindow / 8]uint64
	next         *member
	node         *node // Nil if the value is not wanted.
	// field is the one text field that takes the value, or -1 if it is not that simple.
	field int
	loose bool // The key matched only in another letter case.
}

const memberWindow = 24

func newMember(text []byte) *member {
	m := &member{text: string(text), field: -1}
	for i, c := range text[:min(len(text), memberWindow)] {
		m.words[i/8] |= uint64(c) << (i % 8 * 8)
		m.masks[i/8] |= 0xff << (i % 8 * 8)
	}
	return m
}

// starts reports whether window starts with as much of the member's text as it can hold.
func (m *member) starts(window *[memberWindow]byte) bool {
	return (binary.LittleEndian.Uint64(window[:])^m.words[0])&m.masks[0]|
		(binary.LittleEndian.Uint64(window[8:])^m.words[1])&m.masks[1]|
		(binary.LittleEndian.Uint64(window[16:])^m.words[2])&m.masks[2] == 0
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
	switch c := s.Peek(at); {
	case depth >= column.MaxJSONDepth:
		return s.Fail(at, column.ErrJSONTooDeep)
	case c == '{' && (n.keys != nil || n == d.reader.row):
		end = d.walkObject(at, n, depth)
		s.Spaced = true // Perhaps: remembered text is not looked at.
	case c == '[' && n.items != nil:
		end = d.walkArray(at, n, depth)
		s.Spaced = true
	default:
		s.Spaced, s.Escaped = false, false
		end = s.Skip(at, depth)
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
		if at, closed = d.scanner.Punctuation(at, i == 0, ']'); closed {
			break
		}
		if item := n.items[i]; item != nil {
			at = d.walk(at, item, depth+1)
		} else {
			at = d.scanner.Skip(at, depth+1)
		}
	}
	return at
}

func (d *decoder) walkObject(at int, n *node, depth int) int {
	s, o := &d.scanner, &d.objects[n.id]
	for last := &o.start; at != failed; {
		last, at = d.plainMembers(last, at)
		m := last.next
		if m != nil && s.Has(at, m.text) {
			at = s.Space(at + len(m.text))
		} else if m, at = d.findMember(at, n, last == &o.start); m == nil {
			break
		}
		if last.next, last = m, m; m.node == nil || m.loose && d.stored[m.node.fields[0]] == d.stamp {
			at = s.Skip(at, depth+1)
		} else {
			at = d.walk(at, m.node, depth+1)
		}
	}
	return at
}

// plainMembers stores values for as long as their keys come as expected and they are of the
// commonest kinds. It returns the last member that it passed, and leaves the rest to its caller.
func (d *decoder) plainMembers(last *member, at int) (*member, int) {
	s := &d.scanner
	// Words are read past the end of the line, and the value's own end is checked instead.
	data := d.Data[:d.Size]
	for m := last.next; m != nil && m.field >= 0 && at+len(m.text)+memberWindow <= len(data); last, m = m, m.next {
		if !m.starts((*[memberWindow]byte)(data[at:])) || len(m.text) > memberWindow && !s.Has(at, m.text) || d.stored[m.field] == d.stamp {
			break
		}
		start := at + len(m.text)
		value := (*[8]byte)(data[start:])
		var end, next int
		switch c := value[0]; {
		case c == '"':
			start, end = start+1, s.StringStop(start+1)
			if next = end + 1; s.Peek(end) != '"' {
				return last, at
			}
		case c-'1' <= 8:
			if end = s.DigitsEnd(start); s.Peek(end) != ',' {
				end = s.Number(start)
			}
			next = end
		case c == '0', c == '-':
			end = s.Number(start)
			next = end
		case string(value[:4]) == "null" && start+4 <= len(s.Data):
			d.SetNull(m.field)
			end, next = start, start+4
		case string(value[:4]) == "true":
			end, next = start+4, start+4
		case string(value[:5]) == "false":
			end, next = start+5, start+5
		default:
			return last, at
		}
		if uint(next) > uint(len(s.Data)) {
			break
		}
		d.Cells[m.field*d.Stride+d.Rows] = column.Span{Start: uint32(start), End: uint32(end)}
		d.stored[m.field], at = d.stamp, next
		d.found++
	}
	return last, at
}

// findMember passes the text before the next value. It returns nil at the object's end or on failure.
func (d *decoder) findMember(start int, n *node, first bool) (*member, int) {
	s, o := &d.scanner, &d.objects[n.id]
	at, closed := s.Punctuation(start, first, '}')
	if closed {
		return nil, at
	}
	written, at := s.Key(at)
	if at == failed {
		return nil, failed
	}
	if m := o.members[string(s.Data[start:at])]; m != nil {
		return m, at
	}
	key := string(column.AppendUnescaped(nil, written))
	m := newMember(s.Data[start:at])
	if m.node = n.keys[key]; m.node == nil {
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
	switch c, text := s.Data[start], d.reader.isText(field); {
	case c == 'n':
		d.SetNull(field)
		return
	case c == '"' && text && s.Escaped:
		value := s.Data[start+1 : end-1]
		start, d.Data = len(d.Data), column.AppendUnescaped(d.Data, value)
		end = len(d.Data)
	case c == '"' && text:
		start, end = start+1, end-1
	case (c == '{' || c == '[') && s.Spaced:
		start, d.Data = len(d.Data), column.AppendCompactJSON(d.Data, s.Data[start:end])
		end = len(d.Data)
	}
	d.Cells[field*d.Stride+d.Rows] = column.Span{Start: uint32(start), End: uint32(end)}
}
