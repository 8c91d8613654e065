package expr

import (
	"bytes"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/jsonpath"
)

// pathWalker finds what paths lead to in a batch of documents. Text that is not known to
// be JSON is checked in the same pass.
type pathWalker struct {
	scanner column.JSONScanner
	// documents is a copy of some rows of all from first on, in which they lie end to end.
	all       *column.Vector
	documents column.Vector
	first     int
	valid     bool // They are JSON, so nothing past what is found need be read.
	paths     []parsedPath
	found     []column.Span
	blocked   bool // The walk has met a value that a step cannot enter, as the next document's may be.
	key       []byte
}

type parsedPath struct {
	text     []byte
	steps    []jsonpath.Step
	constant bool
	several  bool // It may lead to more than one value.
	shape    shape
}

// stopped is the offset after a walk that has no need to go on.
const stopped = column.JSONFailed - 1

func (w *pathWalker) reset(documents *column.Vector) {
	w.all, w.first, w.valid = documents, 0, documents.Type.Kind == column.JSON
	w.documents.Type = documents.Type
	w.documents.Reset()
}

// load copies as many documents from the first on as stay in the cache. Rows may share their text, so all could be far more.
func (w *pathWalker) load(first int) {
	const mostBytes = 128 << 10
	end, spans := first, w.all.Spans
	for size := 0; end < len(spans) && size < mostBytes; end++ {
		size += spans[end].Len()
	}
	w.first = first
	w.documents.Reset()
	w.documents.AppendRange(w.all, first, end)
	w.scanner.Reset(w.documents.Data)
}

// find sets found to what lies at the end of a path in document i, or to nothing if that is not JSON.
func (w *pathWalker) find(i int, path *parsedPath) {
	if i-w.first >= len(w.documents.Spans) {
		w.load(i)
	}
	s, document := &w.scanner, w.documents.Spans[i-w.first]
	s.Data, s.Spaced = w.documents.Data[:document.End], false
	start, shape := int(document.Start), &path.shape
	if shape.known {
		if w.found, shape.known = shape.follow(w.found[:0], s, start); shape.known {
			return
		}
	}
	w.found, w.blocked, shape.values = w.found[:0], false, shape.values[:0]
	switch end := w.walk(s.Space(start), path, 0); {
	case end == column.JSONFailed || end != stopped && s.Space(end) != len(s.Data):
		w.found = w.found[:0]
	case !w.blocked:
		shape.keep(s.Data, start, end)
	}
}

// pass passes a value whole.
func (w *pathWalker) pass(at int, path *parsedPath, depth int, found bool) int {
	end := w.scanner.Skip(at, depth)
	place := column.Span{Start: uint32(at), End: uint32(end)}
	if path.shape.values = append(path.shape.values, passedValue{place: place, depth: depth, found: found}); found {
		w.found = append(w.found, place)
	}
	return end
}

// walk passes the value that so many steps of the path have led to. Of repeated keys the first counts.
func (w *pathWalker) walk(at int, path *parsedPath, depth int) int {
	s := &w.scanner
	if depth == len(path.steps) {
		end := w.pass(at, path, depth, true)
		if w.valid && !path.several && end >= 0 {
			return stopped
		}
		return end
	}
	step, opener := &path.steps[depth], byte('{')
	if step.InArray {
		opener = '['
	}
	if s.Peek(at) != opener || depth >= column.MaxJSONDepth {
		w.blocked = true
		return s.Skip(at, depth)
	}
	for index, sought := 0, true; at >= 0; index++ {
		var closed bool
		if at, closed = s.Punctuation(at, index == 0, opener+('}'-'{')); closed {
			break
		}
		matches := index == step.Index
		if !step.InArray {
			var key []byte
			s.Escaped = false
			if key, at = s.Key(at); at < 0 {
				break
			}
			if s.Escaped {
				w.key = column.AppendUnescaped(w.key[:0], key)
				key = w.key
			}
			matches = string(key) == step.Key
		}
		if step.Every || sought && matches {
			at, sought = w.walk(at, path, depth+1), false
		} else {
			at = w.pass(at, path, depth+1, false)
		}
	}
	return at
}

func (w *pathWalker) appendValue(dst []byte, value column.Span) []byte {
	if w.scanner.Spaced {
		return column.AppendCompactJSON(dst, w.documents.Data[value.Start:value.End])
	}
	return appendSpan(dst, w.documents.Data, value)
}

// parse reads a path, unless it is the one that was read last.
func (p *parsedPath) parse(text []byte) (err error) {
	if len(p.text) > 0 && bytes.Equal(text, p.text) {
		return nil
	}
	p.text, p.several, p.shape.known = p.text[:0], false, false
	if p.steps, err = jsonpath.Parse(string(text)); err != nil {
		return err
	}
	for _, step := range p.steps {
		p.several = p.several || step.Every
	}
	p.text = append(p.text, text...)
	return nil
}

func bindJSONExtract(s *site) *Expr {
	if !s.args[0].Type.Kind.IsText() {
		s.json(0)
	}
	s.coerce(s.args[0].Type, text)
	paths := make([]parsedPath, len(s.args)-1)
	for i, path := range s.args[1:] {
		if paths[i].constant = path.Form == ConstantForm && !path.IsNull(); paths[i].constant {
			s.keep(nil, paths[i].parse(path.Value.Bytes(0)))
		}
	}
	return s.build(jsonType, implementation{cost: costOfParsing, start: func() kernel {
		return (&pathWalker{paths: slices.Clone(paths)}).extract
	}})
}

func (w *pathWalker) extract(f *frame) {
	w.reset(f.args[0])
	f.texts(func(dst []byte, i int) []byte {
		start, several := len(dst), len(w.paths) > 1
		for k := range w.paths {
			path := &w.paths[k]
			if !path.constant {
				f.fail(i, path.parse(f.args[k+1].Bytes(i)))
			}
			w.find(i, path)
			several = several || path.several
			for _, value := range w.found {
				if several {
					dst = append(dst, ',')
				}
				dst = w.appendValue(dst, value)
			}
		}
		if len(dst) == start {
			f.setNull(i)
		} else if several {
			dst[start] = '['
			dst = append(dst, ']')
		}
		return dst
	})
}

// bindJSONElement binds json['key'] or json[n], which counts from 1 as other subscripts do. JSON's null is NULL.
func bindJSONElement(s *site) *Expr {
	inArray := isNumeric(s.args[1].Type.Kind)
	if inArray {
		s.coerce(jsonType, bigint)
	} else {
		s.coerce(jsonType, text)
	}
	return s.build(jsonType, implementation{cost: costOfParsing, start: func() kernel {
		return (&pathWalker{paths: []parsedPath{{steps: []jsonpath.Step{{InArray: inArray}}}}}).element
	}})
}

func (w *pathWalker) element(f *frame) {
	w.reset(f.args[0])
	step, shape := &w.paths[0].steps[0], &w.paths[0].shape
	f.texts(func(dst []byte, i int) []byte {
		if step.InArray && step.Index != int(f.args[1].Ints[i]-1) {
			step.Index, shape.known = int(f.args[1].Ints[i]-1), false
		} else if !step.InArray && string(f.args[1].Bytes(i)) != step.Key {
			step.Key, shape.known = string(f.args[1].Bytes(i)), false
		}
		if w.find(i, &w.paths[0]); len(w.found) == 0 || w.documents.Data[w.found[0].Start] == 'n' {
			f.setNull(i)
			return dst
		}
		return w.appendValue(dst, w.found[0])
	})
}
