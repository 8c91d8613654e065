package parquet

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/s2"

	"github.com/doric-db/doric/column"
)

var writtenCodecs = map[string]compress.Compression{
	"":             compress.Codecs.Snappy,
	"snappy":       compress.Codecs.Snappy,
	"gzip":         compress.Codecs.Gzip,
	"brotli":       compress.Codecs.Brotli,
	"zstd":         compress.Codecs.Zstd,
	"lz4":          compress.Codecs.Lz4Raw,
	"plain":        compress.Codecs.Uncompressed,
	"uncompressed": compress.Codecs.Uncompressed,
}

// Encoding is how some fields are written. It never changes, so its groups can be encoded at the same time.
type Encoding struct {
	*outputSchema
	compression compress.Compression
	codec       compress.Codec
}

// NewEncoding gives fields the types of Arrow output. compression names a codec; the default is Snappy.
func NewEncoding(fields []column.Field, compression string) (*Encoding, error) {
	kind, known := writtenCodecs[strings.ToLower(compression)]
	if !known {
		return nil, fmt.Errorf("unknown Parquet compression %q: use snappy, zstd, gzip, brotli, lz4 or plain", compression)
	}
	codec, err := compress.GetCodec(kind)
	return &Encoding{newOutputSchema(fields), kind, codec}, err
}

func (e *Encoding) compress(dst, src []byte) []byte {
	if e.compression == compress.Codecs.Snappy {
		return s2.EncodeSnappy(dst, src) // Arrow's codec takes a slower level.
	}
	return e.codec.Encode(dst[:0], src)
}

// Writer joins groups into one file, with statistics, page indexes and checksums.
type Writer struct {
	*Encoding
	out    io.Writer
	size   int64
	groups []outputGroup
}

type outputGroup struct {
	rows   int64
	chunks []outputChunk
}

// NewWriter returns the writer of one file.
func (e *Encoding) NewWriter(out io.Writer) *Writer { return &Writer{Encoding: e, out: out} }

// NewWriter is NewEncoding and its NewWriter.
func NewWriter(out io.Writer, fields []column.Field, compression string) (*Writer, error) {
	e, err := NewEncoding(fields, compression)
	if err != nil {
		return nil, err
	}
	return e.NewWriter(out), nil
}

// Write implements format.Writer: it appends b as one row group.
func (w *Writer) Write(b *column.Batch) error {
	g := w.NewGroup()
	if err := g.Encode(b); err != nil {
		return err
	}
	return w.Append(g)
}

// Append writes a group, which can then be used again.
func (w *Writer) Append(g *Group) error {
	if g.rows == 0 {
		return nil
	}
	for i := range g.chunks {
		g.chunks[i].dictStart += w.offset()
		g.chunks[i].dataStart += w.offset()
	}
	w.groups = append(w.groups, outputGroup{g.rows, g.chunks})
	return w.put(g.data)
}

// offset returns where the next put will start.
func (w *Writer) offset() int64 { return int64(len(magic)) + w.size }

func (w *Writer) put(data []byte) error {
	if w.size == 0 {
		if _, err := io.WriteString(w.out, magic); err != nil {
			return err
		}
	}
	w.size += int64(len(data))
	_, err := w.out.Write(data)
	return err
}

// Close implements format.Writer.
func (w *Writer) Close() error {
	t := new(thriftWriter)
	add := func(fields func()) extent {
		start := int64(len(t.data))
		t.object(inList, fields)
		return extent{w.offset() + start, int64(len(t.data)) - start}
	}
	for _, g := range w.groups {
		for i := range g.chunks {
			c := &g.chunks[i]
			if !slices.ContainsFunc(c.pages, func(p outputPage) bool { return p.min == nil && !p.allNull }) {
				c.columnIndex = add(func() { c.writeColumnIndex(t) })
			}
			c.offsetIndex = add(func() { c.writeOffsetIndex(t) })
		}
	}
	footer := add(func() { w.writeFooter(t) })
	if footer.size > maxFooterBytes {
		return fmt.Errorf("the footer of %d bytes is larger than the limit of %d; lower max_file_size", footer.size, maxFooterBytes)
	}
	return w.put(append(binary.LittleEndian.AppendUint32(t.data, uint32(footer.size)), magic...))
}

func (c *outputChunk) writeColumnIndex(t *thriftWriter) {
	const unordered = 0
	writeList(t, 1, thriftTrue, c.pages, func(p outputPage) { t.bool(inList, p.allNull) })
	writeList(t, 2, thriftBinary, c.pages, func(p outputPage) { t.bytes(inList, p.min) })
	writeList(t, 3, thriftBinary, c.pages, func(p outputPage) { t.bytes(inList, p.max) })
	t.int32(4, unordered)
	writeList(t, 5, thriftInt64, c.pages, func(p outputPage) { t.int64(inList, p.nulls) })
}

func (c *outputChunk) writeOffsetIndex(t *thriftWriter) {
	writeObjects(t, 1, c.pages, func(p outputPage) {
		t.int64(1, c.dataStart+p.offset)
		t.int32(2, p.size)
		t.int64(3, p.firstRow)
	})
}

func (w *Writer) writeFooter(t *thriftWriter) {
	var rows int64
	for _, g := range w.groups {
		rows += g.rows
	}
	t.int32(1, 2)
	writeObjects(t, 2, w.elements, func(e element) { e.write(t) })
	t.int64(3, rows)
	writeObjects(t, 4, w.groups, func(g outputGroup) {
		var size, decodedSize int64
		writeObjects(t, 1, g.chunks, func(c outputChunk) {
			size, decodedSize = size+c.size, decodedSize+c.decodedSize
			w.writeChunk(t, &c)
		})
		t.int64(2, decodedSize)
		t.int64(3, g.rows)
		t.int64(5, g.chunks[0].dictStart)
		t.int64(6, size)
	})
	t.bytes(6, []byte("doric version 1")) // Java's reader distrusts the statistics of a writer whose name is not of this form.
	writeObjects(t, 7, w.leaves, func(outputLeaf) { t.object(1, nil) })
}

func (w *Writer) writeChunk(t *thriftWriter, c *outputChunk) {
	t.int64(2, 0)
	t.object(3, func() {
		encodings := []int{encodingPlain, encodingRLE}
		if c.coded {
			encodings = append(encodings, encodingDictionary)
		}
		t.int32(1, int(c.leaf.physical))
		writeList(t, 2, thriftInt32, encodings, func(e int) { t.int32(inList, e) })
		writeList(t, 3, thriftBinary, c.leaf.path, func(name string) { t.bytes(inList, []byte(name)) })
		t.int32(4, int(w.compression))
		t.int64(5, c.values)
		t.int64(6, c.decodedSize)
		t.int64(7, c.size)
		if t.int64(9, c.dataStart); c.coded {
			t.int64(11, c.dictStart)
		}
		t.object(12, func() {
			if t.int64(3, c.stats.nulls); c.stats.min != nil {
				t.bytes(5, c.stats.max)
				t.bytes(6, c.stats.min)
			}
		})
	})
	t.int64(4, c.offsetIndex.start)
	if t.int32(5, int(c.offsetIndex.size)); c.columnIndex.size > 0 {
		t.int64(6, c.columnIndex.start)
		t.int32(7, int(c.columnIndex.size))
	}
}
