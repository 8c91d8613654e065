package segment

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/segment/encoding"
)

// A segment ends with its footer page, that page's size in four bytes, and the magic. The footer is
//
//	version | rows per block | chunks | columns | rows
//	key columns | first key | last key | key index
//	for each column: ID | type | zone map
//	for each chunk:  rows | key filter | the index of each column
const (
	formatVersion = 1
	magic         = "DORC"
	trailerSize   = 8

	// MaxRows is the most rows in a segment.
	MaxRows = math.MaxInt32
)

func (w *Writer) writeFooter(keyIndex extent) {
	dst := w.out.beginPage()
	for _, n := range [...]int{formatVersion, w.options.BlockRows, w.chunks, len(w.columns), w.rows, w.options.Keys} {
		dst = encoding.AppendCount(dst, n)
	}
	dst = keyIndex.append(encoding.AppendCounted(encoding.AppendCounted(dst, w.keys.first), w.keys.last))
	for i := range w.columns {
		c := &w.columns[i]
		dst = appendStats(appendType(encoding.AppendCount(dst, int(c.ID)), &c.Type), &w.totals[i], c.Type.Layout())
	}
	at := w.out.endPage(append(dst, w.chunkList...))
	w.out.buffer = append(binary.LittleEndian.AppendUint32(w.out.buffer, uint32(at.size)), magic...)
}

func (r *Reader) readFooter() error {
	if r.size < trailerSize {
		return r.corruptAt(0, "a segment of %d bytes", r.size)
	}
	at := extent{r.size - trailerSize, trailerSize}
	trailer, err := r.fetch(at)
	if err != nil {
		return err
	}
	size := int64(binary.LittleEndian.Uint32(trailer))
	if string(trailer[4:]) != magic || size > at.offset {
		return r.corruptAt(at.offset, "the file does not end as a segment does")
	}
	at = extent{at.offset - size, size}
	body, _, err := r.readPage(at)
	if err != nil {
		return err
	}
	in := encoding.NewInput(body)
	if version := in.Uint(); version != formatVersion {
		return fmt.Errorf("segment %s has format version %d, and this release reads only version %d", r.name, version, formatVersion)
	}
	r.parseFooter(&in)
	return r.errorAt(at.offset, in.Finish())
}

func (r *Reader) parseFooter(in *encoding.Input) {
	r.blockRows = max(1, in.Count(column.BlockRows))
	r.chunks, r.columns = make([]chunk, in.Count(in.Remaining())+1), make([]storedColumn, in.Count(in.Remaining()))
	rows := in.Count(MaxRows)
	r.keys = in.Count(len(r.columns))
	r.firstKey, r.lastKey, r.keyIndex.at = in.Counted(), in.Counted(), r.parseExtent(in)
	r.ids = make([]column.ID, len(r.columns))
	for i := range r.columns {
		c := &r.columns[i]
		r.ids[i], c.typ = column.ID(in.Count(math.MaxUint32)), parseType(in, 1)
		if c.typ.Check() != nil {
			in.Fail("an impossible type")
		}
		parseStats(in, &c.stats, rows, c.typ.Layout())
	}
	ids := slices.Clone(r.ids)
	if slices.Sort(ids); len(slices.Compact(ids)) < len(ids) {
		in.Fail("two columns have one ID")
	}
	if r.Chunks()*len(r.columns) > in.Remaining() {
		in.Fail("too few column indexes")
		return
	}
	r.indexes = make([]storedIndex, r.Chunks()*len(r.columns))
	for i := range r.Chunks() {
		c, next, chunkRows := &r.chunks[i], &r.chunks[i+1], in.Count(ChunkRows)
		if chunkRows == 0 {
			in.Fail("an empty chunk")
		}
		next.firstRow, next.firstBlock = c.firstRow+chunkRows, c.firstBlock+(chunkRows+r.blockRows-1)/r.blockRows
		c.keyFilter.at = r.parseExtent(in)
		for position := range r.columns {
			r.storedIndex(i, position).at = r.parseExtent(in)
		}
	}
	if r.Rows() != rows {
		in.Fail("the chunks do not add up")
	}
}

func appendType(dst []byte, t *column.Type) []byte {
	dst = append(dst, byte(t.Kind), t.Precision, t.Scale)
	dst = encoding.AppendCount(encoding.AppendCount(dst, int(t.Length)), len(t.Fields))
	for i := range t.Fields {
		dst = appendType(encoding.AppendCounted(dst, []byte(t.Fields[i].Name)), &t.Fields[i].Type)
	}
	return dst
}

func parseType(in *encoding.Input, depth int) (t column.Type) {
	t.Kind, t.Precision = column.Kind(in.Count(int(column.Struct))), uint8(in.Count(column.MaxPrecision))
	t.Scale, t.Length = uint8(in.Count(column.MaxPrecision)), int32(in.Count(column.MaxValueBytes))
	fields := in.Count(in.Remaining())
	if depth > column.MaxNesting || fields > 0 && !t.Kind.IsNested() {
		in.Fail("an impossible type")
	}
	for ; fields > 0 && !in.Failed(); fields-- {
		t.Fields = append(t.Fields, column.Field{Name: string(in.Counted()), Type: parseType(in, depth+1)})
	}
	return t
}
