package alpha

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/segment/encoding/rle"
)

// maxTextBytes bounds a block's text, or a dictionary: over twice a block of the longest VARCHARs.
const maxTextBytes = 1 << 30

// decoder turns streams into vectors. All streams but PRESENT hold only the values that are not NULL.
type decoder struct {
	streams       [streamKinds]stream
	runs          rle.Ints
	bytes         []byte
	first, second []int64
}

// decode sets v to the rows that start at the given positions, which it advances.
func (d *decoder) decode(v *column.Vector, s *Segment, c *storedColumn, at *[streamKinds]position, rows int) (err error) {
	for kind := range d.streams {
		d.streams[kind].open(s, c.streams[kind], at[kind])
	}
	v.Type = c.typ
	v.Resize(rows)
	n := rows
	if present := c.streams[presentStream]; present.end > present.start {
		if err = d.byteRuns(presentStream, (rows+7)/8); err != nil {
			return err
		}
		v.Nulls = column.Sized(v.Nulls, rows)
		for i := range v.Nulls {
			if v.Nulls[i] = d.bytes[i/8]<<(i%8)&0x80 != 0; v.Nulls[i] {
				n--
			}
		}
	}
	switch v.Type.Layout() {
	case column.IntLayout:
		err = d.ints(v.Ints[:n], c)
		spread(v.Ints, n, v.Nulls)
	case column.WideLayout:
		err = d.wides(v.Wides[:n], c)
		spread(v.Wides, n, v.Nulls)
	case column.FloatLayout:
		err = d.floats(v.Floats[:n], c)
		spread(v.Floats, n, v.Nulls)
	default:
		err = d.text(v, n, s, c)
		spread(v.Spans, n, v.Nulls)
	}
	for kind := range d.streams {
		at[kind] = d.streams[kind].position()
	}
	return err
}

// spread moves the first n values to the rows that are not NULL, and zeroes the others.
func spread[T any](values []T, n int, nulls []bool) {
	for i := len(nulls) - 1; i >= n; i-- {
		var x T
		if !nulls[i] {
			n--
			x = values[n]
		}
		values[i] = x
	}
}

func (d *decoder) integers(dst []int64, kind, n int, signed bool) ([]int64, error) {
	d.runs = rle.Ints{In: &d.streams[kind].input, Signed: signed}
	return readRuns(dst, &d.streams[kind], n, d.runs.AppendRun)
}

// byteRuns sets d.bytes to the next n of a stream.
func (d *decoder) byteRuns(kind, n int) (err error) {
	runs := rle.Bytes{In: &d.streams[kind].input}
	d.bytes, err = readRuns(d.bytes, &d.streams[kind], n, runs.AppendRun)
	return err
}

func (d *decoder) ints(dst []int64, c *storedColumn) (err error) {
	unsigned := strings.HasPrefix(c.typeName, "UNSIGNED")
	if strings.HasSuffix(c.typeName, "TINYINT") {
		err = d.byteRuns(dataStream, len(dst))
		for i, b := range d.bytes {
			if dst[i] = int64(int8(b)); unsigned {
				dst[i] = int64(b)
			}
		}
		return err
	}
	d.first, err = d.integers(d.first, dataStream, len(dst), !unsigned && !c.typ.Kind.IsTime())
	for i, x := range d.first {
		valid := true
		switch c.typ.Kind {
		case column.SmallInt:
			dst[i], valid = x, x == int64(int16(x))
		case column.Int:
			dst[i], valid = x, x == int64(int32(x))
		case column.Date:
			dst[i], valid = days(x>>9, x>>5&15, x&31)
		case column.DateTime: // Its decimal digits read YYYYMMDDhhmmss.
			hour, minute, second := x/1e4%100, x/100%100, x%100
			dst[i], valid = days(x/1e10, x/1e8%100, x/1e6%100)
			dst[i] = dst[i]*column.MicrosPerDay + ((hour*60+minute)*60+second)*1e6
			valid = valid && hour < 24 && minute < 60 && second < 60
		default:
			dst[i] = x
		}
		if !valid {
			return corrupt("%d is not a valid %s", x, c.typeName)
		}
	}
	return err
}

func days(year, month, day int64) (int64, bool) {
	if year < 0 || year > 9999 || month < 1 || month > 12 || day < 1 || int(day) > column.DaysInMonth(int(year), int(month)) {
		return 0, false
	}
	return column.Days(int(year), int(month), int(day)), true
}

func (d *decoder) wides(dst []column.Int128, c *storedColumn) (err error) {
	unsigned := c.typeName == "UNSIGNED_BIGINT"
	if d.first, err = d.integers(d.first, dataStream, len(dst), !unsigned); err != nil || unsigned {
		for i, x := range d.first {
			dst[i] = column.Int128{Lo: uint64(x)}
		}
		return err
	}
	d.second, err = d.integers(d.second, secondaryStream, len(dst), true)
	for i, y := range d.second {
		if x := d.first[i]; c.typ.Kind == column.LargeInt {
			dst[i] = column.Int128{Lo: uint64(x), Hi: y}
		} else if y <= -1e9 || y >= 1e9 {
			return corrupt("%d billionths is not a fraction", y)
		} else {
			whole, _ := column.Widen(x).Mul(column.Pow10(9)) // 28 digits at most.
			dst[i] = whole.AddInt(y)
		}
	}
	return err
}

func (d *decoder) floats(dst []float64, c *storedColumn) error {
	if c.typ.Kind == column.Float {
		b, err := d.streams[dataStream].bytes(4 * len(dst))
		for i := range len(b) / 4 {
			dst[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(b[4*i:])))
		}
		return err
	}
	b, err := d.streams[dataStream].bytes(8 * len(dst))
	for i := range len(b) / 8 {
		dst[i] = math.Float64frombits(binary.LittleEndian.Uint64(b[8*i:]))
	}
	return err
}

// text sets the first n spans of v, and its data.
func (d *decoder) text(v *column.Vector, n int, s *Segment, c *storedColumn) (err error) {
	if c.entries < 0 {
		_, data, err := d.strings(v.Spans[:0], dataStream, n, c)
		v.Data = append(v.Data, data...)
		return err
	}
	dictionary, err := d.dictionary(s, c)
	if err != nil {
		return err
	}
	v.Borrow(dictionary.Data)
	d.first, err = d.integers(d.first, dataStream, n, false)
	for i, code := range d.first {
		if uint64(code) >= uint64(c.entries) {
			return corrupt("entry %d of a dictionary of %d", code, c.entries)
		}
		v.Spans[i] = dictionary.Spans[code]
	}
	return err
}

func (d *decoder) dictionary(s *Segment, c *storedColumn) (*column.Vector, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.dictionary == nil {
		for _, kind := range []int{lengthStream, dictionaryStream} {
			d.streams[kind].open(s, c.streams[kind], position{})
		}
		spans, data, err := d.strings(nil, dictionaryStream, c.entries, c)
		if err != nil {
			return nil, err
		}
		c.dictionary = &column.Vector{Spans: spans, Data: bytes.Clone(data)}
	}
	return c.dictionary, nil
}

// strings appends the spans of n strings that lie end to end in a stream, and returns their bytes.
func (d *decoder) strings(spans []column.Span, kind, n int, c *storedColumn) (_ []column.Span, data []byte, err error) {
	if d.first, err = d.integers(d.first, lengthStream, n, false); err != nil {
		return nil, nil, err
	}
	end := int64(0)
	for _, length := range d.first {
		if length < 0 || length > maxTextBytes-end {
			return nil, nil, corrupt("a string of %d bytes", length)
		}
		spans, end = append(spans, column.Span{Start: uint32(end), End: uint32(end + length)}), end+length
	}
	if data, err = d.streams[kind].bytes(int(end)); err == nil && c.typeName == "CHAR" {
		for i, s := range spans {
			spans[i].End = s.Start + uint32(len(bytes.TrimRight(data[s.Start:s.End], "\x00")))
		}
	}
	return spans, data, err
}
