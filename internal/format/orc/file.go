// Package orc reads Apache ORC files.
//
// It holds one chunk of each stream at a time, and trusts no size, count or offset that it
// reads: a cut or damaged file gives an error, never a panic, a huge allocation or a short result.
package orc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"weak"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/block"
	"github.com/doric-db/doric/internal/format/columnar"
)

// A file is
//
//	"ORC" | stripes | stripe statistics | footer | postscript | the postscript's length (1 byte)
//
// and a stripe is index streams, data streams and a footer that lists them.
const (
	magic             = "ORC"
	defaultChunkBytes = 256 << 10
)

// file implements columnar.File.
type file struct {
	columnar.Options
	window     columnar.Window // Never read through, only copied.
	codec      block.Codec
	chunkBytes int

	writer, writerVersion int64
	intDecimals           bool // Short decimals are stored as integers, as in the drafts of ORC 2.
	indexStride           int64

	root       *node
	nodes      []*node // By columnar.FieldIndex.
	fields     []column.Field
	stripeRows []int64
	stripes    []func() (*stripe, error)
	statistics [][][]byte // By stripe and columnID, still encoded. It may be empty.
}

// Open reads the footer of a file of the given size, and returns a *columnar.Reader.
func Open(r io.ReaderAt, size int64, options columnar.Options) (format.Reader, error) {
	f := &file{window: columnar.Window{File: r, Size: size}, Options: options}
	if err := f.open(); err != nil {
		return nil, fmt.Errorf("orc: %w", err)
	}
	return &columnar.Reader{File: f}, nil
}

func (f *file) open() error {
	footer, statistics, err := f.readPostscript()
	if err != nil {
		return err
	}
	var footerErr error
	if err := f.parseExtent("footer", footer, func(v value) { footerErr = f.readFooter(v) }); err != nil {
		return err
	}
	if footerErr != nil {
		return footerErr
	}
	if int64(len(f.stripes))*int64(f.root.last) > 1<<20+f.window.Size { // Their list would take far more memory than the file.
		return nil
	}
	return f.parseExtent("stripe statistics", statistics, func(v value) {
		for stripe := range v.all(1) {
			var columns [][]byte
			for c := range stripe.all(1) {
				if len(columns) <= int(f.root.last) {
					columns = append(columns, c.bytes)
				}
			}
			if len(columns) <= int(f.root.last) || len(f.statistics) == len(f.stripes) {
				break
			}
			f.statistics = append(f.statistics, columns)
		}
		if len(f.statistics) < len(f.stripes) { // As after some merges of files: which stripes they describe is unknown.
			f.statistics = nil
		}
	})
}

var errNotORC = errors.New("not an ORC file, or one cut short: it does not end in a postscript")

func (f *file) readPostscript() (footer, statistics extent, err error) {
	w := f.window
	if w.Size <= int64(len(magic)) {
		return footer, statistics, errNotORC
	}
	head, err := w.Read(0, int64(len(magic)))
	if err != nil {
		return footer, statistics, err
	}
	if string(head) != magic {
		return footer, statistics, errors.New("not an ORC file: it does not start with " + magic)
	}
	tail, err := w.Read(max(0, w.Size-256), min(w.Size, 256))
	if err != nil {
		return footer, statistics, err
	}
	size := int(tail[len(tail)-1])
	var codec, chunkBytes int64
	if size >= len(tail) || parse(tail[len(tail)-1-size:len(tail)-1], func(v value) {
		footer.size, codec, chunkBytes = v.get(1).size(), v.get(2).size(), v.get(3).size()
		statistics.size, f.writerVersion = v.get(5).size(), v.get(6).size()
		f.intDecimals = slices.Equal(v.sizes(4, size), []int64{1, 9999})
		if ending, found := v.find(8000); found && !bytes.Equal(ending.bytes, []byte(magic)) { // Hive 0.11 wrote none.
			*v.bad = true
		}
	}) != nil || footer.size == 0 {
		return footer, statistics, errNotORC
	}
	if codec >= int64(len(codecs)) {
		return footer, statistics, fmt.Errorf("compression codec %d is not supported", codec)
	}
	if f.codec, f.chunkBytes = codecs[codec], int(min(chunkBytes, maxChunkBytes)); chunkBytes == 0 {
		f.chunkBytes = defaultChunkBytes
	}
	footer.start = w.Size - 1 - int64(size) - footer.size
	statistics.start = footer.start - statistics.size
	return footer, statistics, nil
}

func (f *file) readFooter(v value) (err error) {
	var types []value
	for t := range v.all(4) {
		if types = append(types, t); len(types) > columnar.MaxSchemaParts {
			return columnar.ErrLargeSchema
		}
	}
	if f.root, err = buildNode(types, 0, 0); err != nil {
		return err
	}
	if f.nodes = f.root.children; f.root.kind != kindStruct {
		f.root.Name, f.nodes = "value", []*node{f.root}
	}
	if len(f.nodes) > column.MaxColumns {
		return fmt.Errorf("the file has %d columns, more than the limit of %d", len(f.nodes), column.MaxColumns)
	}
	for _, n := range f.nodes {
		f.fields = append(f.fields, n.Field)
	}
	if _, encrypted := v.find(10); encrypted {
		return errors.New("encrypted ORC files are not supported")
	}
	f.indexStride, f.writer = v.get(8).size(), v.get(9).size()
	var rows, end int64
	for s := range v.all(3) {
		streams := extent{s.get(1).size(), s.get(2).size() + s.get(3).size()}
		footer := extent{streams.start + streams.size, s.get(4).size()}
		if streams.start < end || footer.size == 0 || footer.start+footer.size > f.window.Size || rows > maxSize {
			return columnar.Corruptf("stripe %d lies outside its place in the file", len(f.stripes))
		}
		f.stripes = append(f.stripes, f.lazyStripe(streams, footer))
		f.stripeRows = append(f.stripeRows, s.get(5).size())
		rows, end = rows+s.get(5).size(), footer.start+footer.size
	}
	if total := v.get(6).size(); total != rows {
		return columnar.Corruptf("the stripes hold %d of the file's %d rows", rows, total)
	}
	return nil
}

// Fields implements columnar.File.
func (f *file) Fields() []column.Field { return f.fields }

// Groups implements columnar.File.
func (f *file) Groups() []int64 { return f.stripeRows }

// NewMeter implements columnar.File.
func (f *file) NewMeter() *columnar.Meter {
	return &columnar.Meter{Memory: f.Memory, InputBytes: f.window.Size}
}

type streamKind int

const (
	presentStream    streamKind = 0
	dataStream       streamKind = 1
	lengthStream     streamKind = 2
	dictionaryStream streamKind = 3
	secondaryStream  streamKind = 5
	rowIndexStream   streamKind = 6
)

// stripe is a stripe's footer.
type stripe struct {
	columns []storedColumn // By columnID.
	zone    string         // In which the writer saw its timestamps.
}

type storedColumn struct {
	streams        [rowIndexStream + 1]extent // An absent one starts at 0.
	coded          bool
	version1       bool
	dictionarySize int
}

// lazyStripe returns a function that gives a stripe's footer, which is kept only while some decoder has it.
func (f *file) lazyStripe(streams, footer extent) func() (*stripe, error) {
	var mu sync.Mutex
	var kept weak.Pointer[stripe]
	return func() (s *stripe, err error) {
		mu.Lock()
		defer mu.Unlock()
		if s = kept.Value(); s == nil {
			if s, err = f.readStripe(streams, footer); err == nil {
				kept = weak.Make(s)
			}
		}
		return s, err
	}
}

func (f *file) readStripe(streams, footer extent) (*stripe, error) {
	s := &stripe{columns: make([]storedColumn, f.root.last+1)}
	return s, f.parseExtent("stripe footer", footer, func(v value) {
		at, encodings := streams.start, 0
		for id, field := range v.fields() {
			switch {
			case id == 1:
				kind, c, size := streamKind(field.get(1).size()), field.get(2).size(), field.get(3).size()
				if c >= int64(len(s.columns)) || at+size > footer.start {
					*v.bad = true
				} else if kind <= rowIndexStream {
					s.columns[c].streams[kind] = extent{at, size}
				}
				at += size
			case id == 2 && encodings < len(s.columns):
				c, kind := &s.columns[encodings], field.get(1).size() // DIRECT, DICTIONARY, and the same in version 2.
				c.coded, c.version1, c.dictionarySize = kind&1 == 1, kind < 2, int(field.get(2).size())
				*v.bad = *v.bad || kind > 3
				encodings++
			case id == 3:
				s.zone = string(field.bytes)
			}
		}
		*v.bad = *v.bad || encodings < len(s.columns)
	})
}
