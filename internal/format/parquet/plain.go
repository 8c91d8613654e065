package parquet

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/columnar"
	"github.com/doric-db/doric/internal/format/foreign"
)

const (
	encodingPlain           = 0
	encodingPlainDictionary = 2
	encodingRLE             = 3
	encodingBitPacked       = 4
	encodingDelta           = 5
	encodingDeltaLength     = 6
	encodingDeltaBytes      = 7
	encodingDictionary      = 8
	encodingStreamSplit     = 9
	encodingALP             = 10
)

// valueDecoder reads the values of one page.
type valueDecoder interface {
	// decode appends the next n physical values to dst, which shares no bytes with the page.
	decode(dst *column.Vector, n int) error
}

// newValueDecoder returns the decoder of a page that does not use the dictionary. It may write over data.
// share is that of the bytes of the vector that it will fill.
func (l *leaf) newValueDecoder(encoding int, data []byte, share *columnar.Share) (valueDecoder, error) {
	layout := l.rawType.Layout()
	switch {
	case encoding == encodingPlain && l.physical == physicalBoolean:
		return &plainBooleans{data: data}, nil
	case encoding == encodingPlain && l.physical == physicalBytes:
		return &plainBytes{data}, nil
	case encoding == encodingPlain:
		return &plainFixed{data, l.width}, nil
	case encoding == encodingRLE && l.physical == physicalBoolean:
		runs, _, err := cutPrefixed(data)
		return &runBooleans{hybrid[int64]{data: runs, width: 1}}, err
	case encoding == encodingDelta && layout == column.IntLayout && l.width > 0:
		d := &deltaInts{narrow: l.width == 4}
		return d, d.start(data)
	case encoding == encodingDeltaLength && l.physical == physicalBytes:
		return newDeltaBytes(data, false, 0, share)
	case encoding == encodingDeltaBytes && layout == column.BytesLayout:
		return newDeltaBytes(data, true, l.width, share)
	case encoding == encodingStreamSplit && l.width > 0 && len(data)%l.width == 0:
		return &streamSplit{data: data, width: l.width}, nil
	case encoding == encodingALP && layout == column.FloatLayout:
		return newALP(data, l.width)
	default:
		return nil, l.unsupported(encoding)
	}
}

// extend lengthens *s by n leftovers, and returns them.
func extend[T any](s *[]T, n int) []T {
	old := len(*s)
	*s = slices.Grow(*s, n)[:old+n]
	return (*s)[old:]
}

// appendData appends the bytes that dst's last n spans were made for.
func appendData(dst *column.Vector, data []byte, n int) error {
	if len(dst.Data)+len(data) > columnar.MaxBlockBytes {
		return columnar.ErrLargeBlock
	}
	dst.Data = append(dst.Data, data...)
	return checkText(dst, n)
}

// checkText checks dst's last n values, if they are text.
func checkText(dst *column.Vector, n int) error {
	if !dst.Type.Kind.IsText() {
		return nil
	}
	return foreign.CheckText(dst.Data, dst.Spans[len(dst.Spans)-n:])
}

// plainFixed reads values of one width, little-endian if they are numbers.
type plainFixed struct {
	data  []byte
	width int
}

func (d *plainFixed) decode(dst *column.Vector, n int) error {
	if n*d.width > len(d.data) {
		return errCutPage
	}
	src := d.data[:n*d.width]
	d.data = d.data[len(src):]
	switch layout := dst.Type.Layout(); {
	case layout == column.BytesLayout:
		at, out := uint32(len(dst.Data)), extend(&dst.Spans, n)
		for i := range out {
			out[i] = column.Span{Start: at, End: at + uint32(d.width)}
			at += uint32(d.width)
		}
		return appendData(dst, src, n)
	case layout == column.IntLayout && d.width == 4:
		out := extend(&dst.Ints, n)
		for i := range out {
			out[i] = int64(int32(binary.LittleEndian.Uint32(src[4*i : 4*i+4])))
		}
	case layout == column.IntLayout:
		out := extend(&dst.Ints, n)
		for i := range out {
			out[i] = int64(binary.LittleEndian.Uint64(src[8*i : 8*i+8]))
		}
	case d.width == 4:
		out := extend(&dst.Floats, n)
		for i := range out {
			out[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(src[4*i : 4*i+4])))
		}
	default:
		out := extend(&dst.Floats, n)
		for i := range out {
			out[i] = math.Float64frombits(binary.LittleEndian.Uint64(src[8*i : 8*i+8]))
		}
	}
	return nil
}

// plainBytes reads values that each follow their length as four bytes. It zeroes the lengths
// as it goes, so that all the values can be copied, and checked as text, in one piece.
type plainBytes struct{ data []byte }

func (d *plainBytes) decode(dst *column.Vector, n int) error {
	data, base, at := d.data, len(dst.Data), 0
	if 4*n > len(data) {
		return errCutPage
	}
	out := extend(&dst.Spans, n)
	for i := range out {
		start := at + 4
		if start > len(data) {
			return errCutPage
		}
		length := data[at:start]
		at = start + int(binary.LittleEndian.Uint32(length))
		binary.LittleEndian.PutUint32(length, 0)
		out[i] = column.Span{Start: uint32(base + start), End: uint32(base + at)}
	}
	if at > len(data) {
		return errCutPage
	}
	d.data = data[at:]
	return appendData(dst, data[:at], n)
}

type plainBooleans struct {
	data []byte
	at   int
}

func (d *plainBooleans) decode(dst *column.Vector, n int) error {
	if d.at+n > 8*len(d.data) {
		return errCutPage
	}
	unpack(extend(&dst.Ints, n), d.data, d.at, 1)
	d.at += n
	return nil
}

type runBooleans struct{ runs hybrid[int64] }

func (d *runBooleans) decode(dst *column.Vector, n int) error {
	out := extend(&dst.Ints, n)
	err := d.runs.read(out)
	for i := range out {
		out[i] &= 1 // A run's value takes a whole byte.
	}
	return err
}

// streamSplit reads values whose first bytes all come first, then their second bytes, and so on.
type streamSplit struct {
	data      []byte
	width, at int
	joined    []byte
}

func (d *streamSplit) decode(dst *column.Vector, n int) error {
	count := len(d.data) / d.width
	if d.at+n > count {
		return errCutPage
	}
	d.joined = column.Sized(d.joined, n*d.width)
	for k := range d.width {
		for i, b := range d.data[k*count+d.at:][:n] {
			d.joined[i*d.width+k] = b
		}
	}
	d.at += n
	return (&plainFixed{d.joined, d.width}).decode(dst, n)
}
