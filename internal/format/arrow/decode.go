package arrow

import (
	"encoding/binary"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/columnar"
	"github.com/doric-db/doric/internal/format/foreign"
)

var errBadArray = columnar.Corruptf("an array's buffers do not match its length, offsets or indices")

// arrayDecoder turns rows of one field's arrays into a vector, checking what it touches.
type arrayDecoder struct {
	*field
	zone  *time.Location
	parts []*arrayDecoder

	out   *column.Vector
	view  column.Vector
	nulls []bool
	ints  []int64
	rows  []uint32

	rowShare, copyShare columnar.Share // Of out's rows, and of the bytes or elements that it copies.
}

func newArrayDecoder(f *field, zone *time.Location, meter *columnar.Meter) *arrayDecoder {
	d := &arrayDecoder{field: f, zone: zone, out: column.NewVector(f.Type)}
	d.rowShare.Meter, d.copyShare.Meter = meter, meter
	for _, child := range f.children {
		d.parts = append(d.parts, newArrayDecoder(child, zone, meter))
	}
	return d
}

// decode returns rows lo to hi-1 of a. The vector may borrow a's bytes.
func (d *arrayDecoder) decode(a *stored, lo, hi int, dictionaries map[int]*dictionary) (*column.Vector, error) {
	d.out.Reset()
	d.nulls = d.nulls[:0]
	switch {
	case lo == hi: // An empty array need not have even its first offset.
		return d.out, nil
	case lo < 0 || lo > hi || hi > a.rows || a.hasNulls && d.buffers() > 0 && len(a.buffers[0]) < (hi+7)/8:
		return nil, errBadArray
	case hi-lo > columnar.MaxBlockValues:
		return nil, columnar.ErrLargeBlock
	}
	if err := d.rowShare.Hold((hi - lo) * d.rowBytes()); err != nil {
		return nil, err
	}
	if a.hasNulls && d.buffers() > 0 {
		d.nulls = column.Sized(d.nulls, hi-lo)
		for i := range d.nulls {
			d.nulls[i] = !bitAt(a.buffers[0], lo+i)
		}
	}
	var err error
	switch d.id {
	case typeNull:
		for range hi - lo {
			d.out.AppendNull()
		}
	case typeCoded:
		err = d.decodeIndices(a, lo, hi, dictionaries[d.dictionary])
	case typeRunEnds:
		err = d.decodeRuns(a, lo, hi, dictionaries)
	case typeStruct, typeList, typeLargeList, typeFixedList, typeListView, typeLargeListView, typeMap:
		return d.decodeNested(a, lo, hi, dictionaries)
	case typeText, typeLargeText, typeBinary, typeLargeBinary:
		err = d.decodeBytes(a, lo, hi)
	case typeTextView, typeBinaryView:
		err = d.decodeViews(a, lo, hi)
	default:
		if err = d.decodeFixed(a.buffers[1], lo, hi); err == nil {
			err = d.finishFixed()
		}
	}
	return d.out, err
}

func bitAt(bitmap []byte, i int) bool { return bitmap[i>>3]>>(i&7)&1 != 0 }

func (d *arrayDecoder) isNull(i int) bool { return len(d.nulls) > 0 && d.nulls[i] }

// markNulls makes the rows NULL that the array says are. Arrow lets them hold anything.
func (d *arrayDecoder) markNulls(v *column.Vector) {
	for i, null := range d.nulls {
		if null {
			v.SetNull(i)
		}
	}
}

// readOffsets appends to the output a span for each row, counted from the first, and returns the range that they cover.
func (d *arrayDecoder) readOffsets(offsets []byte, lo, hi int) (from, to int, err error) {
	if err := d.readInts(offsets, lo, hi+1); err != nil {
		return 0, 0, err
	}
	first, last := d.ints[0], d.ints[hi-lo]
	if first < 0 || !slices.IsSorted(d.ints) {
		return 0, 0, errBadArray
	}
	if last-first > columnar.MaxBlockBytes {
		return 0, 0, columnar.ErrLargeBlock
	}
	d.out.Spans = column.Sized(d.out.Spans, hi-lo)
	for i := range d.out.Spans {
		d.out.Spans[i] = column.Span{Start: uint32(d.ints[i] - first), End: uint32(d.ints[i+1] - first)}
	}
	return int(first), int(last), nil
}

func (d *arrayDecoder) decodeBytes(a *stored, lo, hi int) error {
	from, to, err := d.readOffsets(a.buffers[1], lo, hi)
	if err != nil {
		return err
	}
	if to > len(a.buffers[2]) {
		return errBadArray
	}
	d.out.Borrow(a.buffers[2][from:to])
	return d.finishBytes()
}

// decodeViews reads 16 bytes for each value: its length, then either the value, or four of its bytes, a buffer and an offset.
func (d *arrayDecoder) decodeViews(a *stored, lo, hi int) error {
	const viewBytes, maxInline = 16, 12
	if hi*viewBytes > len(a.buffers[1]) {
		return errBadArray
	}
	for i := lo; i < hi; i++ {
		view := a.buffers[1][i*viewBytes:][:viewBytes]
		size := int(binary.LittleEndian.Uint32(view))
		source, at := 2+int(binary.LittleEndian.Uint32(view[8:])), int(binary.LittleEndian.Uint32(view[12:]))
		switch {
		case d.isNull(i - lo):
			d.out.AppendNull()
		case size <= maxInline:
			d.out.AppendBytes(view[4 : 4+size])
		case source >= len(a.buffers) || at+size > len(a.buffers[source]):
			return errBadArray
		default:
			if err := d.copyShare.HoldBlock(len(d.out.Data) + size); err != nil { // Views may overlap.
				return err
			}
			d.out.AppendBytes(a.buffers[source][at : at+size])
		}
	}
	return d.finishBytes()
}

func (d *arrayDecoder) finishBytes() error {
	v := d.out
	suspect := v.Type.Kind.IsText() && foreign.CheckText(v.Data, v.Spans) != nil
	d.markNulls(v)
	for i := 0; suspect && i < v.Len(); i++ { // The bad bytes may all lie under NULLs.
		if !utf8.Valid(v.Bytes(i)) {
			return foreign.ErrNotText
		}
	}
	return nil
}
