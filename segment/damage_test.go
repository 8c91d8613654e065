package segment

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/columntest"
)

// smallSegment has every kind of page.
func smallSegment(t testing.TB) (data []byte, b *column.Batch) {
	r := rand.New(rand.NewPCG(1, 7))
	keys, text := column.NewVector(column.Of(column.Int)), column.NewVector(column.Of(column.String))
	for i := range 24 {
		keys.AppendInt(int64(i * i))
		text.AppendString(strings.Repeat("word", i%3*40))
	}
	nested := column.ArrayOf(column.StructOf(column.Field{Name: "x", Type: column.Of(column.Double)}))
	b = &column.Batch{Rows: keys.Len(), Columns: []*column.Vector{keys, columntest.Coded(text), columntest.Random(r, nested, keys.Len())}}
	columns, _ := columnsOf(b)
	columns[1].Bloom = true
	return write(t, new(Writer), columns, b, nil, WriterOptions{Keys: 1, Unique: true, Zstd: true, BlockRows: 8, ChunkRows: 16}), b
}

func openAndVerify(data []byte) error {
	r, err := openFile(data, nil)
	if err != nil {
		return err
	}
	return r.Verify()
}

func wantCorrupt(t *testing.T, what string, at int, err error) {
	t.Helper()
	if !errors.Is(err, column.ErrCorrupt) || !strings.Contains(err.Error(), "test.dat") {
		t.Fatalf("%s at %d: the error is %v, want ErrCorrupt naming the file", what, at, err)
	}
}

func TestEveryFlipAndCutIsCaught(t *testing.T) {
	data, _ := smallSegment(t)
	for at := range data {
		flipped := slices.Clone(data)
		flipped[at] ^= 1 << (at % 8)
		wantCorrupt(t, "flip", at, openAndVerify(flipped))
		wantCorrupt(t, "cut", at, openAndVerify(data[:at]))
		wantCorrupt(t, "lost byte", at, openAndVerify(slices.Delete(flipped, at, at+1)))
		_, err := Open(bytes.NewReader(data[:at]), int64(len(data)), "test.dat", nil)
		wantCorrupt(t, "short file", at, err)
	}
}

func TestDamageSparesOtherBlocks(t *testing.T) {
	data, b := smallSegment(t)
	r := must(openFile(data, nil))
	data[must(r.loadIndex(0, 0, nil)).root.pages[1].at.offset+pageHeaderSize]++
	var c Cursor
	c.Bind(r, r.ids)
	c.Seek(0)
	sameRows(t, must(c.Read(0, nil)), b.Columns[0].Slice(0, 8))
	c.Seek(1)
	_, err := c.Read(0, nil)
	wantCorrupt(t, "block", 1, err)
}

// pagesOf finds each page by trying where its checksum holds.
func pagesOf(data []byte) (pages []extent) {
	for start, end := 0, pageHeaderSize; end <= len(data)-trailerSize; end++ {
		if checksum(data[start:end], int64(start)) == binary.LittleEndian.Uint32(data[start:]) {
			pages = append(pages, extent{int64(start), int64(end - start)})
			start, end = end, end+pageHeaderSize-1
		}
	}
	return pages
}

func reseal(data []byte, pages []extent) {
	for _, at := range pages {
		page := data[at.offset:at.end()]
		binary.LittleEndian.PutUint32(page, checksum(page, at.offset))
	}
}

func TestNewerVersionIsRefusedByName(t *testing.T) {
	data, _ := smallSegment(t)
	pages := pagesOf(data)
	data[pages[len(pages)-1].offset+pageHeaderSize]++
	reseal(data, pages)
	if err := openAndVerify(data); err == nil || errors.Is(err, column.ErrCorrupt) || !strings.Contains(err.Error(), "version 2") {
		t.Fatalf("the error is %v", err)
	}
}

// Wrong bytes under a right checksum may give wrong rows, but only well-formed ones.
func FuzzWrongStructure(f *testing.F) {
	whole, b := smallSegment(f)
	pages := pagesOf(whole)
	for at := range whole {
		f.Add(uint16(at), []byte{1 << (at % 3 * 3)})
	}
	for at := int(pages[len(pages)-1].offset); at < len(whole); at++ {
		f.Add(uint16(at), []byte{3}) // Makes a column's ID that of its neighbour.
		f.Add(uint16(at), []byte{1})
	}
	f.Fuzz(func(t *testing.T, at uint16, changes []byte) {
		data := slices.Clone(whole)
		for i, change := range changes {
			data[(int(at)+i)%len(data)] ^= change
		}
		reseal(data, pages)
		r, err := OpenBytes(data, "test.dat", nil)
		if err != nil {
			return
		}
		var finder Finder
		finder.Reset(b.Columns[:1])
		_, _ = finder.Find(nil, r, nil)
		_ = r.eachPiece(func(c *Cursor, _ int, _ *columnCursor) error {
			_ = c.Filter(0, &column.Predicate{Negate: true, Nulls: true}, column.Mask{}.Fill(c.Rows()))
			for _, rows := range [][]uint32{{0}, nil} {
				if v, err := c.Read(0, rows); err == nil && len(columntest.Texts(v)) != max(len(rows), c.Rows()*(1-len(rows))) {
					t.Fatalf("%d rows for %v of %d", v.Len(), rows, c.Rows())
				}
			}
			return nil
		})
	})
}

type failingFile struct{ err error }

func (f failingFile) ReadAt([]byte, int64) (int, error) { return 0, f.err }

func (f failingFile) Write([]byte) (int, error) { return 0, f.err }

func TestFailuresOfTheFileAreNotCorruption(t *testing.T) {
	if _, err := Open(failingFile{iotest.ErrTimeout}, 100, "test.dat", nil); !errors.Is(err, iotest.ErrTimeout) || errors.Is(err, column.ErrCorrupt) {
		t.Errorf("Open: %v", err)
	}
	_, b := smallSegment(t)
	columns, _ := columnsOf(b)
	var w Writer
	w.Reset(failingFile{io.ErrShortWrite}, columns, WriterOptions{})
	if err := errors.Join(w.Write(b, nil), w.Finish()); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("Finish: %v", err)
	}
	var file bytes.Buffer
	w.Reset(&file, columns, WriterOptions{})
	b.Columns[2] = b.Columns[0]
	failed := w.Write(b, nil)
	if failed == nil || !errors.Is(w.Finish(), failed) || file.Len() > 0 {
		t.Errorf("a failed chunk gave %v and left %d bytes", failed, file.Len())
	}
}
