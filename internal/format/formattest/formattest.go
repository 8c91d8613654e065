// Package formattest holds Parquet, ORC and Arrow files that pyarrow wrote, and the checks that
// the readers of all three must pass.
package formattest

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
)

//go:embed testdata
var testdata embed.FS

// Open opens a file of some format.
type Open func(data []byte) (format.Reader, error)

// Fixture returns the bytes of a file in testdata.
func Fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := testdata.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Fixtures returns the files whose names match a pattern.
func Fixtures(t testing.TB, pattern string) (files [][]byte) {
	t.Helper()
	names, _ := fs.Glob(testdata, "testdata/"+pattern)
	if len(names) == 0 {
		t.Fatalf("no fixture matches %s", pattern)
	}
	for _, name := range names {
		files = append(files, Fixture(t, path.Base(name)))
	}
	return files
}

// Public returns a file from the test sets of apache/parquet-testing and apache/orc, or skips the test.
func Public(t testing.TB, name string) []byte {
	t.Helper()
	folder := os.Getenv("DORIC_SHARED")
	if folder == "" {
		t.Skip("DORIC_SHARED is not set")
	}
	data, err := os.ReadFile(filepath.Join(folder, "formats", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// each visits the batches of every field of a file.
func each(open Open, data []byte, hints []column.ColumnPredicate, visit func(*format.Batch) error) ([]column.Field, error) {
	r, err := open(data)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	selection := format.All(r)
	if len(selection.Fields) > 0 {
		selection.Hints = hints
	}
	if err := r.Select(selection); err != nil {
		return nil, err
	}
	return r.Fields(), format.Each(r, func(b *format.Batch, _ format.Decoder) error { return visit(b) })
}

// ReadAll returns every row of a file.
func ReadAll(t testing.TB, open Open, data []byte) *column.Batch {
	t.Helper()
	var all *column.Batch
	fields, err := each(open, data, nil, func(b *format.Batch) error {
		if all == nil {
			all = column.NewBatch(b.Types())
		}
		all.AppendRange(&b.Batch, 0, b.Rows)
		return checkBatch(&b.Batch)
	})
	if err != nil {
		t.Fatal(err)
	}
	if all == nil {
		all = &column.Batch{Columns: column.NewVector(column.StructOf(fields...)).Children}
	}
	return all
}

var errMalformed = errors.New("the reader gave a malformed batch")

func checkBatch(b *column.Batch) error {
	for _, v := range b.Columns {
		if err := withoutLateTimes(v).Check(); err != nil || v.Len() != b.Rows {
			return errors.Join(fmt.Errorf("%w: %d rows of %d", errMalformed, v.Len(), b.Rows), err)
		}
	}
	return nil
}

// withoutLateTimes hides the times after 9999 that a reader may give.
func withoutLateTimes(v *column.Vector) *column.Vector {
	view := *v
	view.Ints, view.Children = slices.Clone(v.Ints), nil
	for i, x := range v.Ints {
		if v.Type.Kind == column.DateTime && x > column.MaxDateTime && !v.IsNull(i) {
			view.Ints[i] = 0
		}
	}
	for _, child := range v.Children {
		view.Children = append(view.Children, withoutLateTimes(child))
	}
	return &view
}

// Spell appends row i in a form that owes nothing to Doric's printer, as make.py does.
func Spell(dst []byte, v *column.Vector, i int) []byte {
	switch layout := v.Type.Layout(); {
	case v.IsNull(i):
		return append(dst, 'N')
	case layout == column.IntLayout:
		return strconv.AppendInt(dst, v.Ints[i], 10)
	case layout == column.WideLayout:
		return v.Wides[i].Big().Append(dst, 10)
	case layout == column.FloatLayout && math.IsNaN(v.Floats[i]):
		return append(dst, "nan"...)
	case layout == column.FloatLayout:
		return fmt.Appendf(dst, "%016x", math.Float64bits(v.Floats[i]))
	case layout == column.BytesLayout:
		return hex.AppendEncode(append(dst, 'x'), v.Bytes(i))
	case layout == column.StructLayout:
		return spellParts(dst, v, i)
	}
	dst = append(dst, '[')
	for at := int(v.Spans[i].Start); at < int(v.Spans[i].End); at++ {
		if v.Type.Kind == column.Map {
			dst = append(spellParts(dst, v, at), ',')
		} else {
			dst = append(Spell(dst, v.Children[0], at), ',')
		}
	}
	return append(bytes.TrimSuffix(dst, []byte(",")), ']')
}

func spellParts(dst []byte, v *column.Vector, i int) []byte {
	dst = append(dst, '{')
	for _, child := range v.Children {
		dst = append(Spell(dst, child, i), ',')
	}
	return append(dst[:len(dst)-1], '}')
}

// CheckValues reads each file whose name has a suffix, of our own and of the public ones, and
// compares every column with what pyarrow read.
func CheckValues(t *testing.T, suffix string, open Open) {
	for list, load := range map[string]func(testing.TB, string) []byte{"fixtures.txt": Fixture, "public.txt": Public} {
		for line := range strings.Lines(string(Fixture(t, list))) {
			want := strings.Fields(line)
			if !strings.HasPrefix(path.Ext(want[0]), suffix) {
				continue
			}
			t.Run(want[0], func(t *testing.T) {
				b := ReadAll(t, open, load(t, want[0]))
				if strconv.Itoa(b.Rows) != want[1] || len(b.Columns) != len(want[2:]) {
					t.Fatalf("%d rows of %d columns, want %s of %d", b.Rows, len(b.Columns), want[1], len(want[2:]))
				}
				var text []byte
				for c, v := range b.Columns {
					text = text[:0]
					for i := range b.Rows {
						text = append(Spell(text, v, i), '\n')
					}
					if sum := sha256.Sum256(text); hex.EncodeToString(sum[:4]) != want[2+c] {
						t.Errorf("column %d, a %s, differs from pyarrow's: %.200q", c, v.Type, text)
					}
				}
			})
		}
	}
}
