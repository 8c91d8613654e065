package parquet

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/columnar"
)

// flatChunk returns the one leaf of a field and its chunk, or nil for a nested field, whose leaves' statistics describe no row.
func (f *file) flatChunk(group int, field columnar.FieldIndex) (*leaf, *chunk) {
	l := f.nodes[field].leaf
	if l == nil {
		return nil, nil
	}
	return l, &f.groups[group].chunks[l.index]
}

// Summary implements columnar.File.
func (f *file) Summary(group int, field columnar.FieldIndex) columnar.Summary {
	rows := columnar.Range{End: f.groups[group].rows}
	l, c := f.flatChunk(group, field)
	if l == nil {
		return columnar.Summary{Rows: rows}
	}
	s := c.stats
	if s.min == nil && l.order == signedOrder {
		s.min, s.max = s.signedMin, s.signedMax
	}
	return l.summarize(rows, &s)
}

func (l *leaf) summarize(rows columnar.Range, s *statistics) columnar.Summary {
	out := columnar.Summary{Rows: rows, HidesNaN: l.typ.Kind.IsFloat() && s.nans != 0}
	if l.def == 0 {
		s.nulls = 0
	}
	if s.nulls >= 0 && s.nulls <= rows.Len() {
		out.Stats = column.Stats{Counted: true, Rows: int(rows.Len()), Nulls: int(s.nulls)}
	}
	low, hasLow := l.bound(s.min)
	high, hasHigh := l.bound(s.max)
	if hasLow && hasHigh && low.Compare(high) <= 0 {
		out.Stats.Bounded, out.Stats.Min, out.Stats.Max = true, low, high
	}
	return out
}

// bound decodes a minimum or maximum, if it is one that can be trusted.
func (l *leaf) bound(plain []byte) (column.Value, bool) {
	switch {
	case plain == nil || l.order == noOrder || l.width > 0 && len(plain) != l.width:
		return column.Value{}, false
	case l.typ.Layout() == column.BytesLayout && l.rebuild == nil: // Perhaps cut short, even within a character.
		return column.Value{Bytes: plain}, true
	}
	raw := column.NewVector(l.rawType)
	if l.physical == physicalBytes {
		raw.AppendBytes(plain)
	} else if d, err := l.newValueDecoder(encodingPlain, plain, nil); err != nil || d.decode(raw, 1) != nil {
		return column.Value{}, false
	}
	v, err := l.refine(raw, column.NewVector(l.typ))
	if err != nil {
		return column.Value{}, false
	}
	return v.Value(0), !math.IsNaN(v.Value(0).Float)
}

type pageLocation struct{ offset, firstRow int64 }

func readExtent(r io.ReaderAt, size int64, at extent, read func(*thrift)) error {
	data, err := (&columnar.Window{File: r, Size: size}).Read(at.start, min(at.size, maxFooterBytes))
	if err != nil {
		return err
	}
	t := newThrift(data)
	read(t)
	return t.err
}

// readOffsetIndex returns where each data page of a chunk starts, or nothing if the file does not say.
func readOffsetIndex(r io.ReaderAt, size int64, c *chunk, rows int64) (pages []pageLocation, _ error) {
	if c.offsetIndex.size == 0 {
		return nil, nil
	}
	err := readExtent(r, size, c.offsetIndex, func(t *thrift) {
		for id := range t.fields() {
			if id != 1 {
				continue
			}
			var last pageLocation
			for i := range t.elements() {
				p := readPageLocation(t)
				if p.offset <= last.offset || p.firstRow < last.firstRow || p.firstRow > rows || i == 0 && p.firstRow != 0 {
					t.fail(errBadMetadata)
				}
				pages, last = append(pages, p), p
			}
		}
	})
	if err != nil {
		return nil, fmt.Errorf("offset index: %w", err)
	}
	return pages, nil
}

func readPageLocation(t *thrift) (p pageLocation) {
	for id := range t.fields() {
		switch id {
		case 1:
			p.offset = t.int64()
		case 3:
			p.firstRow = t.int64()
		}
	}
	return p
}

// Pages implements columnar.File with the chunk's column index.
func (f *file) Pages(group int, field columnar.FieldIndex) ([]columnar.Summary, error) {
	l, c := f.flatChunk(group, field)
	if l == nil || c.columnIndex.size == 0 {
		return nil, nil
	}
	end := f.groups[group].rows
	pages, err := readOffsetIndex(f.window.File, f.window.Size, c, end)
	if len(pages) == 0 {
		return nil, err
	}
	stats, allNull := make([]statistics, len(pages)), make([]bool, len(pages))
	fill(stats, statistics{nulls: -1, nans: -1})
	if err := readExtent(f.window.File, f.window.Size, c.columnIndex, func(t *thrift) { readColumnIndex(t, stats, allNull) }); err != nil {
		return nil, fmt.Errorf("column index: %w", err)
	}
	summaries := make([]columnar.Summary, len(pages))
	for i := len(pages) - 1; i >= 0; i-- {
		rows := columnar.Range{Start: pages[i].firstRow, End: end}
		if allNull[i] { // Its bounds are placeholders. Some writers also mark pages for which they have none.
			stats[i].min = nil
		}
		summaries[i], end = l.summarize(rows, &stats[i]), rows.Start
	}
	return summaries, nil
}

func readColumnIndex(t *thrift, stats []statistics, allNull []bool) {
	for id := range t.fields() {
		if id != 1 && id != 2 && id != 3 && id != 5 && id != 8 {
			continue
		}
		for i := range t.elements() {
			switch {
			case i >= len(stats):
				t.fail(errBadMetadata)
			case id == 1:
				allNull[i] = t.bool()
			case id == 2:
				stats[i].min = t.bytes()
			case id == 3:
				stats[i].max = t.bytes()
			case id == 5:
				stats[i].nulls = t.int64()
			case id == 8:
				stats[i].nans = t.int64()
			}
		}
	}
}

// A bloom filter is blocks of eight words. A hash picks a block, and one bit of each word by these multipliers.
var bloomSalts = [8]uint32{0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31}

const (
	bloomBlockBytes = 32
	maxBloomProbes  = 256 // Each is a read, and so many seldom all miss.
)

// MayHold implements columnar.File.
func (f *file) MayHold(group int, field columnar.FieldIndex, values []column.Value) (bool, error) {
	l, c := f.flatChunk(group, field)
	if l == nil || c.bloomStart <= 0 || len(values) > maxBloomProbes {
		return true, nil
	}
	window, size, known := f.window, 0, 0
	start, err := readStruct(&window, c.bloomStart, func(t *thrift) {
		for id := range t.fields() {
			if id == 1 {
				size = t.count()
			} else if id <= 4 && t.union() == 1 { // Split blocks, xxHash, and no compression.
				known |= 1 << (id & 31)
			}
		}
	})
	if err != nil || known != 1<<2|1<<3|1<<4 || size < bloomBlockBytes {
		return true, err
	}
	for _, x := range values {
		plain, exact := l.plain(x)
		if !exact {
			return true, nil
		}
		hash := xxhash.Sum64(plain)
		block, err := window.Read(start+int64(hash>>32*uint64(size/bloomBlockBytes)>>32)*bloomBlockBytes, bloomBlockBytes)
		if err != nil {
			return true, err
		}
		found := uint32(1)
		for i, salt := range bloomSalts {
			found &= binary.LittleEndian.Uint32(block[4*i:]) >> (uint32(hash) * salt >> 27)
		}
		if found != 0 {
			return true, nil
		}
	}
	return false, nil
}

// plain returns the bytes that a bloom filter hashed for x, if only one physical value stands for x.
func (l *leaf) plain(x column.Value) ([]byte, bool) {
	switch layout := l.typ.Layout(); {
	case l.rebuild != nil || l.adjust != nil || l.physical == physicalBoolean:
		return nil, false
	case layout == column.BytesLayout:
		return x.Bytes, true
	case layout == column.IntLayout:
		return binary.LittleEndian.AppendUint64(nil, uint64(x.Int))[:l.width], true
	case x.Float == 0 || math.IsNaN(x.Float):
		return nil, false
	case l.width == 4:
		return binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(x.Float))), true
	default:
		return binary.LittleEndian.AppendUint64(nil, math.Float64bits(x.Float)), true
	}
}
