package expr

import "github.com/doric-db/doric/column"

// shape is a walk of one document: the values that it passed whole, and the keys and punctuation
// between them. Documents mostly repeat their keys, and one with the same text between its
// values would be walked the same way, so comparing that text both checks it and follows the path.
type shape struct {
	values []passedValue
	text   []byte // What came before each value, and then after the last.
	// ends is false if the walk stopped at its last value.
	known, ends bool
	// unused counts the shapes in a row that fitted no other document, and resting the walks before the next is kept.
	unused, resting int
}

type passedValue struct {
	place   column.Span // In the document that was walked.
	textEnd int
	depth   int
	found   bool
}

// keep makes the shape that of the walk from start to end which listed its values.
func (sh *shape) keep(data []byte, start, end int) {
	const mostUnused, rest = 4, 64
	if sh.resting > 0 {
		sh.resting--
		return
	}
	if sh.unused++; sh.unused > mostUnused {
		sh.unused, sh.resting = 0, rest
	}
	sh.text, sh.known, sh.ends = sh.text[:0], true, end != stopped
	for i := range sh.values {
		value := &sh.values[i]
		sh.text = append(sh.text, data[start:value.place.Start]...)
		value.textEnd, start = len(sh.text), int(value.place.End)
	}
	if sh.ends {
		sh.text = append(sh.text, data[start:]...)
	}
}

// follow appends what a walk from an offset would find, and reports whether the document has the shape.
func (sh *shape) follow(found []column.Span, s *column.JSONScanner, at int) ([]column.Span, bool) {
	compared := 0
	for i := range sh.values {
		value := &sh.values[i]
		start := at + value.textEnd - compared
		if start > len(s.Data) || string(s.Data[at:start]) != string(sh.text[compared:value.textEnd]) {
			return found, false
		}
		if at, compared = s.Skip(start, value.depth), value.textEnd; at == column.JSONFailed {
			return found, false
		}
		if value.found {
			found = append(found, column.Span{Start: uint32(start), End: uint32(at)})
		}
	}
	if sh.ends && string(s.Data[at:]) != string(sh.text[compared:]) {
		return found, false
	}
	sh.unused = 0
	return found, true
}
