// Package json reads and writes rows as JSON: one on each line, or the elements of an array.
//
// Every byte that is read is checked against RFC 8259, whether or not it is wanted. A number is
// given as the text that was written, so it never passes through a float.
package json

import (
	"bytes"
	"cmp"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/text"
)

// Options says where the rows and their fields are.
type Options struct {
	// ByLine says that each line is a document, so that a bad one spoils only itself.
	// It is also assumed if the first line is a whole document.
	ByLine  bool
	LineEnd string
	// StripArray makes a row of each element of a document that is an array.
	StripArray bool
	// Root is a path that is applied to each document first.
	Root string

	// Fields names the keys to read, in any letter case; if there are none, they are the keys of
	// the first rows. A field that is wanted as JSON or a nested type is given as JSON. Any other
	// is text: the contents of a string, or else the value as it is spelled.
	Fields []column.Field
	// Paths, if there are any, locate the fields by position instead.
	Paths []string
	// Unknown, if set, is told of each key that is not exactly a field's name, at least once and by any decoder.
	Unknown func(key string)
	// PieceBytes overrides the size of a piece.
	PieceBytes int
}

// rootField stands for Options.Root among a node's fields.
const rootField = -1

type reader struct {
	Options
	cutter   *text.Cutter
	inArray  bool // The next piece starts after an element of a document.
	fields   []column.Field
	selected []int

	tree      tree
	root, row *node
}

// NewReader returns a reader of source. It may read the first rows.
func NewReader(source io.Reader, options Options) (format.Reader, error) {
	options.LineEnd = cmp.Or(options.LineEnd, "\n")
	r := &reader{Options: options, cutter: text.NewCutter(source, options.LineEnd, options.PieceBytes)}
	r.row = r.tree.newNode()
	if r.Root != "" {
		r.root = r.tree.newNode()
		if err := r.tree.addPath(r.root, r.Root, rootField); err != nil {
			return nil, err
		}
	}
	var err error
	if r.StripArray {
		r.ByLine = false
	} else if !r.ByLine {
		err = r.peek(r.cutter.WholeLines, r.detectLines)
	}
	if err == nil && len(r.Options.Fields)+len(r.Paths) == 0 {
		err = r.peek(r.wholeRows, r.findKeys)
	}
	if err != nil {
		return nil, err
	}
	return r, r.addFields()
}

// peek shows look the first piece that is not blank, and leaves it unread.
func (r *reader) peek(wholeRows func([]byte) int, look func(*decoder) error) error {
	d := r.newDecoder()
	defer d.Close()
	for len(bytes.TrimSpace(d.Data[:d.Size])) == 0 {
		if err := r.cutter.Cut(&d.Piece, wholeRows); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	err := look(d)
	r.cutter.Unread(&d.Piece, 0)
	r.inArray = false
	return err
}

func (r *reader) detectLines(d *decoder) error {
	line, _, _ := bytes.Cut(bytes.TrimSpace(d.Data), []byte(r.LineEnd))
	r.ByLine = stdjson.Valid(line)
	return nil
}

func (r *reader) findKeys(d *decoder) error {
	defer func(unknown func(string)) { r.Unknown = unknown }(r.Unknown)
	seen := map[string]bool{}
	r.Unknown = func(key string) {
		if !seen[key] && len(seen) <= column.MaxColumns {
			seen[key] = true
			r.Options.Fields = append(r.Options.Fields, column.Field{Name: key, Type: column.Of(column.String)})
		}
	}
	var first error
	err := format.EachOfPiece(d, func(b *format.Batch, _ format.Decoder) error {
		if first == nil && len(b.Rejected) > 0 {
			first = b.Rejected[0]
		}
		return nil
	})
	switch {
	case len(r.Options.Fields) > column.MaxColumns:
		return fmt.Errorf("the rows have more than %d keys", column.MaxColumns)
	case len(r.Options.Fields) == 0:
		return cmp.Or(err, first)
	default:
		return err
	}
}

func (r *reader) addFields() error {
	r.fields = slices.Clone(r.Options.Fields)
	if len(r.Options.Fields) == 0 {
		for i := range r.Paths {
			r.fields = append(r.fields, column.Field{Name: fmt.Sprintf("c%d", i+1)})
		}
	}
	if len(r.Paths) > 0 && len(r.Paths) != len(r.fields) {
		return fmt.Errorf("jsonpaths has %d paths for %d columns; name a column for each in columns", len(r.Paths), len(r.fields))
	}
	for i, f := range r.fields {
		r.fields[i].Type = column.Of(column.String)
		if f.Type.Kind == column.JSON || f.Type.Kind.IsNested() {
			r.fields[i].Type = column.Of(column.JSON)
		}
		if len(r.Paths) == 0 {
			r.tree.addKey(r.row, f.Name, i)
		} else if err := r.tree.addPath(r.row, r.Paths[i], i); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) isText(field int) bool { return r.fields[field].Type.Kind == column.String }

func (r *reader) Fields() []column.Field { return r.fields }

func (r *reader) Select(s format.Selection) error {
	r.selected = s.Fields
	return nil
}

func (*reader) Close() error { return nil }

// wholeRows only counts brackets. Where the text is not JSON its answer does not matter:
// the decoder of the piece that holds the fault fails the input.
func (r *reader) wholeRows(data []byte) int {
	if r.ByLine {
		return r.cutter.WholeLines(data)
	}
	end, depth, array := 0, 0, r.inArray
	if array {
		depth = 1
	}
	for at := 0; at < len(data); at++ {
		switch c := data[at]; {
		case c == '"':
			for at++; at < len(data) && data[at] != '"'; at++ {
				if data[at] == '\\' {
					at++
				}
			}
		case c|0x20 == '{':
			if depth++; depth == 1 {
				array = c == '[' && r.StripArray && r.root == nil
			}
		case c|0x20 == '}':
			if depth--; depth <= 0 || depth == 1 && array {
				end, r.inArray = at+1, depth == 1
			}
		}
	}
	return end
}
