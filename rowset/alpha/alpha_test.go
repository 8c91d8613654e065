package alpha

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/columntest"
	"github.com/doric-db/doric/rowset/alpha/alphatest"
)

// everyType returns random rows in a column of each type, and of text with a dictionary.
func everyType(r *rand.Rand, rows int) (columns []alphatest.Column) {
	for i, name := range append(slices.Sorted(maps.Keys(types)), "DECIMAL", "DECIMALV2", "CHAR", "VARCHAR") {
		t, _ := TypeOf(name)
		few, v := columntest.Random(r, t, 300), column.NewVector(t)
		for range rows {
			x := few.Value(r.IntN(few.Len()))
			switch name {
			case "UNSIGNED_TINYINT", "UNSIGNED_SMALLINT", "UNSIGNED_INT":
				x.Int &= map[column.Kind]int64{column.SmallInt: math.MaxUint8, column.Int: math.MaxUint16, column.BigInt: math.MaxUint32}[t.Kind]
			case "UNSIGNED_BIGINT":
				x.Wide.Hi = 0
			case "DECIMAL", "DECIMALV2":
				_, x.Wide = x.Wide.QuoRem(column.Pow10(27))
			case "CHAR":
				x.Bytes = bytes.TrimRight(x.Bytes, "\x00")
			}
			v.AppendValue(x)
		}
		columns = append(columns, alphatest.Column{UniqueID: int64(3 * i), Type: name, Dictionary: i > len(types)+1, Values: v})
		if name == "CHAR" {
			columns[i].Length = 50
		}
	}
	return columns
}

func open(file []byte) (*Segment, error) {
	return Open(bytes.NewReader(file), int64(len(file)), "test")
}

func TestEveryTypeReadsBackInAnyOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for compression, chunkSize := range map[alphatest.Compression]int{alphatest.None: 77, alphatest.LZO: 200, alphatest.LZ4: 10240} {
		columns := everyType(r, 2*column.BlockRows+55)
		s, err := open(alphatest.Segment(columns, compression, chunkSize))
		if err != nil {
			t.Fatal(err)
		}
		var cursor Cursor
		for _, c := range columns {
			cursor.Bind(s, []column.ID{ColumnID(c.UniqueID)})
			for _, block := range []int{2, 0, 1} {
				cursor.Seek(block)
				got, err := cursor.Read(0, nil)
				if err != nil {
					t.Fatal(err)
				}
				if want := c.Values.Slice(s.BlockStart(block), s.BlockStart(block+1)); !slices.Equal(columntest.Texts(got), columntest.Texts(want)) {
					t.Errorf("compression %d: block %d of %s differs", compression, block, c.Type)
				}
				if err := got.Check(); err != nil {
					t.Errorf("%s: %v", c.Type, err)
				}
			}
		}
		if err := s.Verify(); err != nil {
			t.Error(err)
		}
	}
}

func TestLZOInstructions(t *testing.T) {
	long := strings.Repeat("x", 280)
	for block, want := range map[string]string{
		"\x02ab\x61\x00":                     "ababab",                   // A short copy.
		"\x02ab\x01\x00c\x00\x00d":           "ababacccc" + "d",          // Copies of three, each with its literal.
		"\x01a\x21\x81\x00bc":                "aaaaabc",                  // A copy with two literals.
		"\x01a\x20\x00\x02\x01\x00":          strings.Repeat("a", 1+291), // A long copy.
		"\x00\xf8" + long + "\x01y":          long + "y",                 // Long runs are not followed by a copy.
		"\x00\xf9" + long + long[:232]:       long + long[:232],          // A run of 512.
		"\x00\x00" + long[:32] + "\x00\x00y": long[:35] + "y",
	} {
		block += "\x21\x00\x00"
		if got, err := decompressLZO([]byte("!"), []byte(block), len(want)); err != nil || string(got) != "!"+want {
			t.Errorf("%q gave %q, %v", block, got, err)
		}
		for n := range len(block) {
			if _, err := decompressLZO(nil, []byte(block[:n]), len(want)); err == nil {
				t.Errorf("%q was accepted", block[:n])
			}
		}
		if _, err := decompressLZO(nil, []byte(block), len(want)-1); err == nil {
			t.Errorf("%q went past its limit", block)
		}
	}
}

func checkDamage(t *testing.T, file []byte) {
	s, err := open(file)
	if err == nil {
		err = s.Verify()
	}
	if err != nil && !errors.Is(err, column.ErrCorrupt) {
		t.Fatal(err)
	}
}

func TestDamageIsAnErrorAtWorst(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, compression := range []alphatest.Compression{alphatest.LZO, alphatest.LZ4} {
		file := alphatest.Segment(everyType(r, 8), compression, 100)
		for i := range file {
			damaged := slices.Clone(file)
			damaged[i] ^= 1 << r.IntN(8)
			checkDamage(t, damaged)
			if _, err := open(file[:i]); !errors.Is(err, column.ErrCorrupt) {
				t.Fatalf("a file cut to %d bytes gave %v", i, err)
			}
		}
	}
}

// FuzzSegment frames its input itself, so that no checksum stands in its way.
func FuzzSegment(f *testing.F) {
	file := alphatest.Segment(everyType(rand.New(rand.NewPCG(5, 6)), 8), alphatest.LZO, 100)
	framed, _ := readFrame(bytes.NewReader(file), int64(len(file)), dataExtraSize)
	f.Add(framed.message, file[framed.body:])
	f.Fuzz(func(t *testing.T, message, body []byte) {
		checkDamage(t, alphatest.Frame(dataExtraSize, message, body, 0))
	})
}
