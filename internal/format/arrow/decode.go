package arrow

import (
	"encoding/binary"
	"math"
	"slices"
	"sort"
	"time"
	"unicode/utf8"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/format/columnar"
	"github.com/doric-db/doric/internal/format/foreign"
)

var errBadArray = columnar.Corruptf("an array's buffers do not match its length, offsets or indices")

// dictionary is the values that a dictionary had when some message arrived. It never changes.
type dictionary struct {
	values *column.Vector
	shared *column.Dictionary // Nil unless vectors can be coded with it.
}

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
}

func newArrayDecoder(f *field, zone *time.Location) *arrayDecoder {
	d := &arrayDecoder{field: f, zone: zone, out: column.NewVector(f.Type)}
	for _, child := range f.children {
		d.parts = append(d.parts, newArrayDecoder(child, zone))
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
	case a.hasNulls && d.buffers() > 0:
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

// appendInts appends integers lo to hi-1 of a buffer.
func appendInts(dst []int64, data []byte, lo, hi, width int, unsigned bool) ([]int64, error) {
	if hi*width > len(data) {
		return nil, errBadArray
	}
	dst = slices.Grow(dst, hi-lo)
	out := dst[len(dst):][:hi-lo]
	simd.Unpack(out, data[lo*width:], 8*width, 0, 1)
	if shift := (64 - 8*width) & 63; !unsigned && shift > 0 {
		for i, x := range out {
			out[i] = x << shift >> shift
		}
	}
	return dst[:len(dst)+len(out)], nil
}

// readInts leaves integers lo to hi-1 of a buffer in d.ints.
func (d *arrayDecoder) readInts(data []byte, lo, hi int) (err error) {
	d.ints, err = appendInts(d.ints[:0], data, lo, hi, d.width, d.unsigned)
	return err
}

func (d *arrayDecoder) decodeFixed(data []byte, lo, hi int) (err error) {
	v := d.out
	switch {
	case hi*d.width > len(data), d.id == typeBool && hi > 8*len(data):
		return errBadArray
	case (hi-lo)*d.width > columnar.MaxBlockBytes:
		return columnar.ErrLargeBlock
	case d.id == typeBool:
		for i := lo; i < hi; i++ {
			v.Ints = append(v.Ints, int64(simd.PackedAt(data, i, 1)))
		}
		return nil
	case d.id == typeDecimal, d.id == typeFixedBinary:
		for i := lo; i < hi && err == nil; i++ {
			err = d.appendWide(data[i*d.width:][:d.width], d.isNull(i-lo))
		}
		return err
	case v.Type.Layout() == column.IntLayout:
		v.Ints, err = appendInts(v.Ints, data, lo, hi, d.width, d.unsigned)
		return err
	}
	err = d.readInts(data, lo, hi)
	for _, x := range d.ints {
		switch start := len(v.Data); {
		case d.id == typeInt:
			v.Wides = append(v.Wides, column.Int128{Lo: uint64(x)})
		case d.id != typeFloat:
			v.Data = d.unit.AppendClock(v.Data, x)
			v.EndBytes(start)
		case d.width == 8:
			v.Floats = append(v.Floats, math.Float64frombits(uint64(x)))
		case d.width == 4:
			v.Floats = append(v.Floats, float64(math.Float32frombits(uint32(x))))
		default:
			v.Floats = append(v.Floats, foreign.Half(uint16(x)))
		}
	}
	return err
}

// appendWide appends a decimal, a UUID or fixed-size bytes.
func (d *arrayDecoder) appendWide(b []byte, null bool) error {
	v, start := d.out, len(d.out.Data)
	switch {
	case null:
		v.AppendNull()
	case v.Type.Kind == column.Varbinary:
		v.AppendBytes(b)
	case d.id == typeFixedBinary:
		v.Data = foreign.AppendUUID(v.Data, b)
		v.EndBytes(start)
	case v.Type.Kind == column.String:
		b = slices.Clone(b)
		slices.Reverse(b)
		v.Data = foreign.AppendLongDecimal(v.Data, b, d.scale)
		v.EndBytes(start)
	default:
		var word [32]byte
		for i := copy(word[:], b); i < len(word); i++ {
			word[i] = byte(int8(b[len(b)-1]) >> 7)
		}
		x := column.Int128{Lo: binary.LittleEndian.Uint64(word[:]), Hi: int64(binary.LittleEndian.Uint64(word[8:]))}
		if sign := uint64(x.Hi >> 63); binary.LittleEndian.Uint64(word[16:]) != sign || binary.LittleEndian.Uint64(word[24:]) != sign {
			return columnar.Corruptf("a number does not fit the file's own type %s", v.Type)
		}
		return foreign.AppendDecimal(v, x)
	}
	return nil
}

func (d *arrayDecoder) finishFixed() error {
	v := d.out
	d.markNulls(v)
	switch {
	case d.id == typeDate && d.width == 8:
		const millisPerDay = column.MicrosPerDay / 1000
		for i, millis := range v.Ints {
			v.Ints[i] = millis/millisPerDay + (millis%millisPerDay)>>63
		}
	case d.id == typeTimestamp:
		if err := d.unit.ToMicros(v.Ints); err != nil {
			return err
		}
		if d.instant && !foreign.IsUTC(d.zone) {
			foreign.Localize(v.Ints, d.zone)
			d.markNulls(v)
		}
	}
	return foreign.CheckRange(v)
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
		case len(d.out.Data)+size > columnar.MaxBlockBytes:
			return columnar.ErrLargeBlock
		default:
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

func (d *arrayDecoder) decodeIndices(a *stored, lo, hi int, dict *dictionary) error {
	if err := d.readInts(a.buffers[1], lo, hi); err != nil {
		return err
	}
	size := 0
	if dict != nil {
		size = dict.values.Len()
	}
	d.rows = column.Sized(d.rows, hi-lo)
	for i, index := range d.ints {
		if d.rows[i] = uint32(index); d.isNull(i) {
			d.rows[i] = 0
		} else if uint64(index) >= uint64(size) {
			return errBadArray
		}
	}
	switch {
	case size == 0:
		for range d.rows {
			d.out.AppendNull()
		}
	case dict.shared != nil:
		d.out.Dict, d.out.Codes = dict.shared, append(d.out.Codes, d.rows...)
	default:
		if err := d.gather(dict.values); err != nil {
			return err
		}
	}
	d.markNulls(d.out)
	return nil
}

// gather makes the output the rows d.rows of src.
func (d *arrayDecoder) gather(src *column.Vector) error {
	if src.Type.Kind.IsNested() { // These are copied, so repeats could make them huge.
		size := 0
		for _, row := range d.rows {
			if size += weigh(src, int(row), int(row)+1); size > columnar.MaxBlockBytes {
				return columnar.ErrLargeBlock
			}
		}
	}
	d.out.Gather(src, d.rows)
	return nil
}

// weigh estimates the bytes in a copy of rows lo to hi-1, and stops counting once they are too many.
func weigh(v *column.Vector, lo, hi int) int {
	size := 8 * (hi - lo)
	for i := lo; i < hi && size <= columnar.MaxBlockBytes; i++ {
		parts := column.Span{Start: uint32(i), End: uint32(i + 1)}
		switch v.Type.Layout() {
		case column.BytesLayout:
			size += len(v.Bytes(i))
		case column.ListLayout:
			parts = v.Spans[i]
		case column.StructLayout:
		default:
			return size
		}
		for _, child := range v.Children {
			size += weigh(child, int(parts.Start), int(parts.End))
		}
	}
	return size
}

func (d *arrayDecoder) decodeRuns(a *stored, lo, hi int, dictionaries map[int]*dictionary) error {
	ends, width := a.children[0], d.children[0].width
	if ends.rows*width > len(ends.buffers[1]) {
		return errBadArray
	}
	endOf := func(run int) int { return int(simd.PackedAt(ends.buffers[1], run, 8*width)) }
	first := sort.Search(ends.rows, func(run int) bool { return endOf(run) > lo })
	run := first
	d.rows = d.rows[:0]
	for row := lo; row < hi; row++ {
		for run < ends.rows && endOf(run) <= row {
			run++
		}
		d.rows = append(d.rows, uint32(run-first))
	}
	if run == ends.rows {
		return errBadArray
	}
	values, err := d.parts[1].decode(a.children[1], first, run+1, dictionaries)
	if err != nil {
		return err
	}
	return d.gather(values)
}

func (d *arrayDecoder) decodeNested(a *stored, lo, hi int, dictionaries map[int]*dictionary) (_ *column.Vector, err error) {
	from, to := lo, hi
	switch d.id {
	case typeStruct:
	case typeFixedList:
		from, to = lo*d.width, hi*d.width
		for i := range hi - lo {
			d.out.Spans = append(d.out.Spans, column.Span{Start: uint32(i * d.width), End: uint32((i + 1) * d.width)})
		}
	case typeListView, typeLargeListView:
		from, to, err = d.readListViews(a, lo, hi)
	default:
		from, to, err = d.readOffsets(a.buffers[1], lo, hi)
	}
	if err != nil {
		return nil, err
	}
	children := make([]*column.Vector, len(d.parts))
	for i, part := range d.parts {
		if children[i], err = part.decode(a.children[i], from, to, dictionaries); err != nil {
			return nil, err
		}
	}
	if d.id == typeMap {
		children = children[0].Children
	}
	d.view = column.Vector{Type: d.Type, Nulls: d.view.Nulls[:0], Spans: d.out.Spans, Children: children}
	d.markNulls(&d.view)
	if (d.id == typeListView || d.id == typeLargeListView) && weigh(&d.view, 0, hi-lo) > columnar.MaxBlockBytes {
		return nil, columnar.ErrLargeBlock // Views may overlap.
	}
	return &d.view, nil
}

// readListViews is readOffsets for lists that each have an offset and a size.
func (d *arrayDecoder) readListViews(a *stored, lo, hi int) (from, to int, err error) {
	if err = d.readInts(a.buffers[1], lo, hi); err == nil {
		d.ints, err = appendInts(d.ints, a.buffers[2], lo, hi, d.width, false)
	}
	if err != nil {
		return 0, 0, err
	}
	starts, sizes := d.ints[:hi-lo], d.ints[hi-lo:]
	from = math.MaxInt32
	for i, start := range starts {
		if d.isNull(i) || sizes[i] == 0 {
			sizes[i] = 0
		} else if uint64(start|sizes[i]) > math.MaxInt32 {
			return 0, 0, errBadArray
		} else {
			from, to = min(from, int(start)), max(to, int(start+sizes[i]))
		}
	}
	from = min(from, to)
	for i, size := range sizes {
		start := uint32(int(starts[i])-from) * uint32(min(size, 1))
		d.out.Spans = append(d.out.Spans, column.Span{Start: start, End: start + uint32(size)})
	}
	return from, to, nil
}
