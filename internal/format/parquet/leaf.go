package parquet

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/columnar"
	"github.com/doric-db/doric/internal/format/foreign"
)

// leaf is a stored column, and how its physical values become values of Doric's type.
//
// Physical values are decoded into a vector of rawType. Most types are then done; the others
// are mended in place by adjust, or built from the physical values by rebuild.
type leaf struct {
	index leafIndex
	scope
	physical physicalType
	width    int // Bytes in a plain value; 0 for BOOLEAN and BYTE_ARRAY.

	typ, rawType column.Type
	adjust       func(values []int64) error
	rebuild      func(dst, raw *column.Vector) error

	order order
	// entryBytes estimates the memory of one entry: its levels, its value before and after, and its lists.
	entryBytes int
}

// order says which of a writer's bounds are also bounds on the values that Doric reads.
type order uint8

const (
	noOrder     order = iota
	typeOrder         // Only those that follow the logical type.
	signedOrder       // Those of older writers as well.
)

var physicalTypes = [...]struct {
	kind  column.Kind
	width int
	order order
}{
	physicalBoolean: {column.Boolean, 0, signedOrder},
	physicalInt32:   {column.Int, 4, signedOrder},
	physicalInt64:   {column.BigInt, 8, signedOrder},
	physicalInt96:   {column.Varbinary, 12, noOrder},
	physicalFloat:   {column.Float, 4, signedOrder},
	physicalDouble:  {column.Double, 8, signedOrder},
	physicalBytes:   {column.Varbinary, 0, typeOrder},
	physicalFixed:   {column.Varbinary, 0, typeOrder},
}

// maxDecimalDigits bounds a decimal that is read as text.
const maxDecimalDigits = 1000

func newLeaf(e *element, index leafIndex, at scope, zone *time.Location) (*leaf, error) {
	if e.physical >= physicalNone {
		return nil, columnar.Corruptf("it has neither a known type nor fields")
	}
	p := physicalTypes[e.physical]
	l := &leaf{index: index, scope: at, physical: e.physical, width: p.width, rawType: column.Of(p.kind), order: p.order}
	if e.physical == physicalFixed {
		if l.width = e.width; l.width < 1 || l.width > column.MaxValueBytes {
			return nil, columnar.Corruptf("fixed length %d", l.width)
		}
	}
	l.typ, l.entryBytes = l.rawType, 8+2*int(at.def)+8*int(max(at.rep, 1)-1)
	if err := l.annotate(e.annotation, zone); err != nil {
		return nil, err
	}
	if l.rebuild == nil {
		l.rawType = l.typ
	} else {
		l.entryBytes += 48
	}
	return l, nil
}

// annotate applies a logical type. One that is unknown, or does not suit the physical type, leaves that.
func (l *leaf) annotate(a annotation, zone *time.Location) error {
	integer := l.physical == physicalInt32 || l.physical == physicalInt64
	bytes := l.physical == physicalBytes || l.physical == physicalFixed
	knownUnit := a.unit >= foreign.Millis && a.unit <= foreign.Nanos
	switch {
	case l.physical == physicalInt96:
		l.typ, l.rebuild = column.DateTimeOf(6), rebuildInt96
	case a.logical == logicalNone:
	case bytes && (a.logical == logicalString || a.logical == logicalEnum):
		l.typ = column.Of(column.String)
	case bytes && a.logical == logicalJSON:
		l.typ, l.rawType, l.rebuild, l.order = column.Of(column.JSON), column.Of(column.String), foreign.AppendJSON, noOrder
	case bytes && a.logical == logicalUUID && l.width == 16:
		l.asText(typeOrder, func(dst []byte, raw *column.Vector, i int) []byte { return foreign.AppendUUID(dst, raw.Bytes(i)) })
	case bytes && a.logical == logicalFloat16 && l.width == 2:
		l.typ, l.rebuild = column.Of(column.Float), rebuildHalf
	case (bytes || integer) && a.logical == logicalDecimal:
		return l.asDecimal(a.precision, a.scale)
	case integer && a.logical == logicalInteger:
		l.asInteger(a.bits, a.unsigned)
	case l.physical == physicalInt32 && a.logical == logicalDate:
		l.typ = column.Of(column.Date)
	case integer && a.logical == logicalTime && knownUnit:
		l.asText(noOrder, func(dst []byte, raw *column.Vector, i int) []byte { return a.unit.AppendClock(dst, raw.Ints[i]) })
	case l.physical == physicalInt64 && a.logical == logicalTimestamp && knownUnit:
		l.asTimestamp(a, zone)
	default:
		l.order = noOrder
	}
	return nil
}

func (l *leaf) asText(o order, appendText func(dst []byte, raw *column.Vector, i int) []byte) {
	l.typ, l.order = column.Of(column.String), o
	l.rebuild = func(dst, raw *column.Vector) error {
		for i := range raw.Len() {
			start := len(dst.Data)
			dst.Data = appendText(dst.Data, raw, i)
			dst.EndBytes(start)
		}
		return nil
	}
}

// asInteger reads an unsigned integer as the next wider type.
func (l *leaf) asInteger(bits int, unsigned bool) {
	if unsigned {
		bits, l.order = 2*bits, typeOrder
	}
	switch {
	case bits == 8:
		l.typ = column.Of(column.TinyInt)
	case bits == 16:
		l.typ = column.Of(column.SmallInt)
	case !unsigned || bits == 32:
	case l.physical == physicalInt32:
		l.typ = column.Of(column.BigInt)
		l.adjust = func(values []int64) error {
			for i, x := range values {
				values[i] = int64(uint32(x))
			}
			return nil
		}
	default:
		l.typ = column.Of(column.LargeInt)
		l.rebuild = func(dst, raw *column.Vector) error {
			for _, x := range raw.Ints {
				dst.Wides = append(dst.Wides, column.Int128{Lo: uint64(x)})
			}
			return nil
		}
	}
}

func (l *leaf) asTimestamp(a annotation, zone *time.Location) {
	l.typ = a.unit.Type()
	shifted := a.instant && !foreign.IsUTC(zone)
	if shifted {
		l.order = noOrder
	} else if a.unit == foreign.Micros {
		return
	}
	l.adjust = func(times []int64) error {
		err := a.unit.ToMicros(times)
		if shifted {
			foreign.Localize(times, zone)
		}
		return err
	}
}

func (l *leaf) asDecimal(precision, scale int) error {
	inBytes := l.rawType.Layout() == column.BytesLayout
	if precision < 1 || scale < 0 || scale > precision || precision > maxDecimalDigits || !inBytes && precision > column.MaxNarrowPrecision {
		return columnar.Corruptf("decimal(%d,%d)", precision, scale)
	}
	switch l.typ = column.DecimalOf(precision, scale); {
	case precision > column.MaxPrecision:
		l.asText(noOrder, func(dst []byte, raw *column.Vector, i int) []byte {
			return foreign.AppendLongDecimal(dst, raw.Bytes(i), scale)
		})
		l.entryBytes += precision
		asText := l.rebuild
		l.rebuild = func(dst, raw *column.Vector) error {
			for i := range raw.Len() {
				if n := len(raw.Bytes(i)); n > maxDecimalDigits { // Printing takes more than linear time.
					return columnar.Corruptf("a decimal of %d bytes", n)
				}
			}
			return asText(dst, raw)
		}
	case inBytes:
		l.rebuild = rebuildDecimal
	}
	return nil
}

// rebuildDecimal reads big-endian two's-complement integers of any length.
func rebuildDecimal(dst, raw *column.Vector) error {
	for i := range raw.Len() {
		b := raw.Bytes(i)
		var x column.Int128
		if len(b) > 0 {
			x = column.Widen(int64(int8(b[0])) >> 7)
		}
		for _, digit := range b {
			if x.Hi>>55 != x.Hi>>63 {
				return columnar.Corruptf("a number of %d bytes does not fit the file's own type %s", len(b), dst.Type)
			}
			x = column.Int128{Lo: x.Lo<<8 | uint64(digit), Hi: x.Hi<<8 | int64(x.Lo>>56)}
		}
		if err := foreign.AppendDecimal(dst, x); err != nil {
			return err
		}
	}
	return nil
}

func rebuildHalf(dst, raw *column.Vector) error {
	for i := range raw.Len() {
		dst.Floats = append(dst.Floats, foreign.Half(binary.LittleEndian.Uint16(raw.Bytes(i))))
	}
	return nil
}

// rebuildInt96 reads nanoseconds of the day and a Julian day. The sum wraps on purpose:
// Spark's own wrapped when it wrote times near the end of its range.
func rebuildInt96(dst, raw *column.Vector) error {
	const julianEpoch, microsPerDay = 2440588, 86400e6
	for i := range raw.Len() {
		b := raw.Bytes(i)
		nanos, day := int64(binary.LittleEndian.Uint64(b)), int64(int32(binary.LittleEndian.Uint32(b[8:])))
		dst.Ints = append(dst.Ints, (day-julianEpoch)*microsPerDay+nanos/1000)
	}
	return nil
}

// refine returns the values that raw's physical values stand for: in raw itself, or in scratch.
func (l *leaf) refine(raw, scratch *column.Vector) (*column.Vector, error) {
	switch {
	case l.rebuild != nil:
		scratch.Reset()
		if err := l.rebuild(scratch, raw); err != nil {
			return nil, err
		}
		raw = scratch
	case l.adjust != nil:
		if err := l.adjust(raw.Ints); err != nil {
			return nil, err
		}
	}
	return raw, foreign.CheckRange(raw)
}

func (l *leaf) unsupported(encoding int) error {
	return fmt.Errorf("encoding %d is not supported for %s", encoding, l.typ)
}
