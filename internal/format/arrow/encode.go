// Package arrow turns vectors into Arrow arrays, and reads Arrow's IPC stream and file formats.
//
// What it writes is always valid Arrow: a map with a NULL key, which Arrow forbids, goes out as
// a NULL map. What it reads is checked first, so bad bytes give an error and never a panic.
package arrow

import (
	"errors"
	"math"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// Schema returns the Arrow schema of some fields, all nullable.
func Schema(fields []column.Field) *arrow.Schema { return arrow.NewSchema(arrowFields(fields), nil) }

func arrowFields(fields []column.Field) []arrow.Field {
	out := make([]arrow.Field, len(fields))
	for i, f := range fields {
		out[i] = arrow.Field{Name: f.Name, Type: arrowType(f.Type), Nullable: true}
	}
	return out
}

var plainTypes = [...]arrow.DataType{
	column.Null:      arrow.Null,
	column.Boolean:   arrow.FixedWidthTypes.Boolean,
	column.TinyInt:   arrow.PrimitiveTypes.Int8,
	column.SmallInt:  arrow.PrimitiveTypes.Int16,
	column.Int:       arrow.PrimitiveTypes.Int32,
	column.BigInt:    arrow.PrimitiveTypes.Int64,
	column.LargeInt:  arrow.BinaryTypes.String, // As in Doris: decimal128 is one digit short.
	column.Float:     arrow.PrimitiveTypes.Float32,
	column.Double:    arrow.PrimitiveTypes.Float64,
	column.Date:      arrow.FixedWidthTypes.Date32,
	column.Char:      arrow.BinaryTypes.String,
	column.Varchar:   arrow.BinaryTypes.String,
	column.String:    arrow.BinaryTypes.String,
	column.Varbinary: arrow.BinaryTypes.Binary,
	column.JSON:      arrow.BinaryTypes.String,
}

func arrowType(t column.Type) arrow.DataType {
	switch t.Kind {
	case column.Decimal:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case column.DateTime:
		return &arrow.TimestampType{Unit: arrow.TimeUnit((t.Scale + 2) / 3)}
	case column.Array:
		return arrow.ListOf(arrowType(t.Fields[0].Type))
	case column.Map:
		return arrow.MapOf(arrowType(t.Fields[0].Type), arrowType(t.Fields[1].Type))
	case column.Struct:
		return arrow.StructOf(arrowFields(t.Fields)...)
	default:
		return plainTypes[t.Kind]
	}
}

// Encoder turns batches into Arrow records, for one goroutine.
type Encoder struct {
	schema  *arrow.Schema
	columns []*columnEncoder
}

// NewEncoder returns an encoder of batches with the given fields.
func NewEncoder(fields []column.Field) *Encoder {
	e := &Encoder{schema: Schema(fields)}
	for _, f := range fields {
		e.columns = append(e.columns, newColumnEncoder(f.Type))
	}
	return e
}

// Schema returns the schema of the records.
func (e *Encoder) Schema() *arrow.Schema { return e.schema }

// Encode returns b as a record, which shares memory with b and with the encoder: it is valid
// until the next call, and no longer than b. It need not be released.
func (e *Encoder) Encode(b *column.Batch) (arrow.RecordBatch, error) {
	arrays := make([]arrow.Array, len(e.columns))
	for i, c := range e.columns {
		data, err := c.encode(b.Columns[i])
		if err != nil {
			return nil, err
		}
		arrays[i] = array.MakeFromData(data)
	}
	return array.NewRecordBatch(e.schema, arrays, int64(b.Rows)), nil
}

type columnEncoder struct {
	from  column.Type
	to    arrow.DataType
	parts []*columnEncoder

	validity     []uint64
	values       []uint64 // Words, so that any type is aligned in them.
	offsets      []int32
	text, padded []byte
	spans        []column.Span
	nulls        []bool
	rows         []uint32
	gathered     *column.Vector
}

func newColumnEncoder(t column.Type) *columnEncoder {
	e := &columnEncoder{from: t, to: arrowType(t), gathered: column.NewVector(t)}
	for _, f := range t.Fields {
		e.parts = append(e.parts, newColumnEncoder(f.Type))
	}
	return e
}

var errTooLarge = errors.New("a batch holds more than 2 GiB in one column, which Arrow's offsets cannot address")

// buffer views a slice of numbers as bytes, in the machine's own order, as Arrow does.
func buffer[T any](s []T) *memory.Buffer {
	return memory.NewBufferBytes(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0]))))
}

// room returns e's buffer of values as n of type T.
func room[T any](e *columnEncoder, n int) []T {
	var zero T
	e.values = column.Sized(e.values, n*int(unsafe.Sizeof(zero))/8+2)
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(e.values))), n)
}

func narrowed[To int8 | int16 | int32 | float32, From int64 | float64](e *columnEncoder, values []From) *memory.Buffer {
	out := room[To](e, len(values))
	for i, x := range values {
		out[i] = To(x)
	}
	return buffer(out)
}

func (e *columnEncoder) encode(v *column.Vector) (_ arrow.ArrayData, err error) {
	n, nulls := v.Len(), v.Nulls
	buffers := make([]*memory.Buffer, 1, 3)
	var children []arrow.ArrayData
	switch kind := e.from.Kind; {
	case kind == column.Null:
		return array.NewData(e.to, n, buffers, nil, n, 0), nil
	case kind == column.Struct:
		children, err = e.encodeParts(v.Children)
	case kind.IsNested():
		if kind == column.Map {
			nulls = e.nullsOfMaps(v)
		}
		children, err = e.encodeLists(v, nulls)
		buffers = append(buffers, buffer(e.offsets))
	case kind == column.LargeInt:
		e.printWides(v)
		buffers = append(buffers, buffer(e.offsets), buffer(e.text))
	case e.from.Layout() == column.BytesLayout:
		var text []byte
		text, err = e.packBytes(v)
		buffers = append(buffers, buffer(e.offsets), buffer(text))
	default:
		buffers = append(buffers, e.encodeFixed(v))
	}
	if err != nil {
		return nil, err
	}
	e.validity = column.Sized(e.validity, (len(nulls)+63)/64)
	simd.PackBools(e.validity, nulls)
	nullCount := simd.CountBits(e.validity)
	if nullCount > 0 {
		for i := range e.validity {
			e.validity[i] = ^e.validity[i]
		}
		buffers[0] = buffer(e.validity)
	}
	return array.NewData(e.to, n, buffers, children, nullCount, 0), nil
}

func (e *columnEncoder) encodeFixed(v *column.Vector) *memory.Buffer {
	switch e.from.Kind {
	case column.Boolean:
		bits := room[uint64](e, (len(v.Ints)+63)/64)
		simd.MatchInts(bits, v.Ints, 1, 1)
		return buffer(bits)
	case column.TinyInt:
		return narrowed[int8](e, v.Ints)
	case column.SmallInt:
		return narrowed[int16](e, v.Ints)
	case column.Int, column.Date:
		return narrowed[int32](e, v.Ints)
	case column.Float:
		return narrowed[float32](e, v.Floats)
	case column.Double:
		return buffer(v.Floats)
	case column.Decimal:
		if e.from.Layout() == column.WideLayout {
			return buffer(v.Wides)
		}
		out := room[column.Int128](e, len(v.Ints))
		for i, x := range v.Ints {
			out[i] = column.Widen(x)
		}
		return buffer(out)
	case column.DateTime:
		return buffer(e.inUnit(v.Ints))
	default:
		return buffer(v.Ints)
	}
}

func (e *columnEncoder) inUnit(micros []int64) []int64 {
	if e.from.Scale > 3 {
		return micros
	}
	out := room[int64](e, len(micros))
	for i, t := range micros {
		if out[i] = t / 1000; e.from.Scale == 0 {
			out[i] = t / column.MicrosPerSecond
		}
	}
	return out
}

func (e *columnEncoder) printWides(v *column.Vector) {
	e.offsets, e.text = append(e.offsets[:0], 0), e.text[:0]
	for _, x := range v.Wides {
		e.text = column.AppendDecimal(e.text, x, 0)
		e.offsets = append(e.offsets, int32(len(e.text)))
	}
}

// packBytes sets the offsets and returns the values end to end, copying them only if they do not lie so already.
func (e *columnEncoder) packBytes(v *column.Vector) ([]byte, error) {
	const slack, smallData = 64, 4 << 10 // Join is fast only that far from the end of its source, which is all of a small dictionary.
	n := v.Len()
	e.offsets, e.spans = column.Sized(e.offsets, n+1), column.Sized(e.spans, n)
	ends, spans, data, size := e.offsets[1:][:n], e.spans[:n], v.Data, 0
	if e.offsets[0] = 0; v.Dict != nil {
		entries := v.Dict.Values.Spans
		for i, code := range v.Codes[:n] {
			s := entries[code]
			if v.IsNull(i) {
				s.End = s.Start
			}
			size += s.Len()
			spans[i], ends[i] = s, int32(size)
		}
		data = v.Dict.Values.Data
	} else if n > 0 {
		first, gaps := v.Spans[0].Start, uint32(0)
		for i, s := range v.Spans[:n] {
			gaps |= s.Start ^ (first + uint32(size))
			size += s.Len()
			spans[i], ends[i] = s, int32(size)
		}
		if gaps == 0 && size <= math.MaxInt32 {
			return data[first:][:size], nil
		}
	}
	if size > math.MaxInt32 {
		return nil, errTooLarge
	}
	if len(data) < smallData {
		e.padded = append(append(e.padded[:0], data...), make([]byte, slack)...)
		data = e.padded
	}
	e.text = column.Sized(e.text, size+slack)
	simd.Join(e.text, 0, data, spans)
	return e.text[:size], nil
}

// nullsOfMaps returns which maps are NULL or have a NULL key.
func (e *columnEncoder) nullsOfMaps(v *column.Vector) []bool {
	keys := v.Children[0]
	if !keys.HasNulls() {
		return v.Nulls
	}
	e.nulls = column.Sized(e.nulls, v.Len())
	for i, s := range v.Spans {
		e.nulls[i] = v.IsNull(i) || slices.Contains(keys.Nulls[s.Start:s.End], true)
	}
	return e.nulls
}

// encodeLists lays the elements end to end, copying them only if they do not lie so already.
func (e *columnEncoder) encodeLists(v *column.Vector, nulls []bool) ([]arrow.ArrayData, error) {
	e.offsets, e.rows = append(e.offsets[:0], 0), e.rows[:0]
	adjacent := true
	for i, s := range v.Spans {
		if s.Len() > 0 && (len(nulls) == 0 || !nulls[i]) {
			if len(e.rows)+s.Len() > math.MaxInt32 {
				return nil, errTooLarge
			}
			adjacent = adjacent && (len(e.rows) == 0 || e.rows[len(e.rows)-1]+1 == s.Start)
			for row := s.Start; row < s.End; row++ {
				e.rows = append(e.rows, row)
			}
		}
		e.offsets = append(e.offsets, int32(len(e.rows)))
	}
	elements := make([]*column.Vector, len(v.Children))
	for i, child := range v.Children {
		if adjacent && len(e.rows) > 0 {
			elements[i] = child.Slice(int(e.rows[0]), int(e.rows[0])+len(e.rows))
		} else {
			elements[i] = e.gathered.Children[i]
			elements[i].Gather(child, e.rows)
		}
	}
	parts, err := e.encodeParts(elements)
	if to, isMap := e.to.(*arrow.MapType); isMap && err == nil {
		parts = []arrow.ArrayData{array.NewData(to.Elem(), len(e.rows), []*memory.Buffer{nil}, parts, 0, 0)}
	}
	return parts, err
}

func (e *columnEncoder) encodeParts(vectors []*column.Vector) (parts []arrow.ArrayData, err error) {
	parts = make([]arrow.ArrayData, len(vectors))
	for i, v := range vectors {
		if parts[i], err = e.parts[i].encode(v); err != nil {
			return nil, err
		}
	}
	return parts, nil
}
