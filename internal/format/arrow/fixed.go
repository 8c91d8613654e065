package arrow

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/format/columnar"
	"github.com/doric-db/doric/internal/format/foreign"
)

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
