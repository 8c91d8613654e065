package rowset

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// Reading one row from hundreds of columns is mostly cache misses. So a table may ask
// for each row to be stored once more, as a record in a column of its own. A record has,
// for each column of the schema that it was written under, a tag and what that calls for.
const (
	// Tags 0 to 8 are an integer in that many bytes, little-endian, to be sign-extended.
	nullTag      = 9
	floatTag     = 10 // 8 bytes.
	wideTag      = 11 // 16 bytes.
	nestedTag    = 12 // Nothing: the value is only in its column.
	longTextTag  = 13 // A length in 4 bytes, then the text.
	shortTextTag = 16 // Plus the length of the text that follows.
)

// recordColumn has the one ID that no column of a table has.
var recordColumn = column.Column{ID: 0, Name: "the row store", Type: column.Of(column.Varbinary)}

// maxRecordBytes bounds the records of a segment, which repeat text that its columns hold once. Beyond it there are none.
const maxRecordBytes = 2 * maxSegmentBytes

func (b *builder) wantsRecords() bool { return b.RowStore && b.Schema.Model == column.UniqueKeys }

// recordBytes returns about what the records of a batch's rows from first on will take.
// It measures each long text, and lets one row stand for the rest in the other columns.
func recordBytes(batch *column.Batch, first int) (size int64) {
	const shortText = 32
	var field [1 + shortText]byte
	for _, v := range batch.Columns {
		if v.Type.Layout() != column.BytesLayout || v.Type.MaxBytes() <= shortText {
			size += int64(batch.Rows-first) * int64(len(appendField(field[:0], v, first)))
			continue
		}
		for row := first; row < batch.Rows; row++ {
			if size++; !v.IsNull(row) {
				size += int64(len(v.Bytes(row)))
			}
		}
	}
	return size
}

// withRecords returns the columns and batch to write for the listed rows: the stored ones, and their records if the table wants them.
func (b *builder) withRecords(f *flusher, batch *column.Batch, order []uint32, inline bool) ([]column.Column, *column.Batch) {
	if inline || !b.wantsRecords() {
		return b.stored, batch
	}
	records := &f.records
	records.Type = recordColumn.Type
	records.Resize(batch.Rows)
	for i, row := range order {
		const sampled = 256 // Growing once, to a guess, leaves the collector nothing.
		start := len(records.Data)
		if i == sampled {
			records.Data = slices.Grow(records.Data, min(maxRecordBytes, start/sampled*len(order)/16*17))
		}
		for _, v := range batch.Columns {
			if records.Data = appendField(records.Data, v, int(row)); len(records.Data) > maxRecordBytes {
				return b.stored, batch
			}
		}
		records.Spans[row] = column.Span{Start: uint32(start), End: uint32(len(records.Data))}
	}
	return append(slices.Clip(b.stored), recordColumn), &column.Batch{Rows: batch.Rows, Columns: append(slices.Clip(batch.Columns), records)}
}

func appendField(dst []byte, v *column.Vector, row int) []byte {
	switch {
	case v.IsNull(row):
		return append(dst, nullTag)
	case len(v.Ints) > 0:
		x := v.Ints[row]
		size := min(8, bits.Len64(uint64(x^x>>63))/8+1)
		return binary.LittleEndian.AppendUint64(append(dst, byte(size)), uint64(x))[:len(dst)+1+size]
	case len(v.Floats) > 0:
		return binary.LittleEndian.AppendUint64(append(dst, floatTag), math.Float64bits(v.Floats[row]))
	case len(v.Wides) > 0:
		dst = binary.LittleEndian.AppendUint64(append(dst, wideTag), v.Wides[row].Lo)
		return binary.LittleEndian.AppendUint64(dst, uint64(v.Wides[row].Hi))
	case v.Type.Kind.IsNested():
		return append(dst, nestedTag)
	}
	text := v.Bytes(row)
	if len(text) <= math.MaxUint8-shortTextTag {
		return append(append(dst, byte(shortTextTag+len(text))), text...)
	}
	return append(binary.LittleEndian.AppendUint32(append(dst, longTextTag), uint32(len(text))), text...)
}

// fieldSizes is the bytes after each tag below shortTextTag.
var fieldSizes = [shortTextTag]int{0, 1, 2, 3, 4, 5, 6, 7, 8, floatTag: 8, wideTag: 16, longTextTag: 4}

// cutField returns the first field of a record. Its value runs on to the end of the record, and size is -1 if that is too short.
func cutField(record []byte) (tag byte, value []byte, size int) {
	if len(record) == 0 {
		return 0, nil, -1
	}
	if tag, value = record[0], record[1:]; tag >= shortTextTag {
		size = int(tag - shortTextTag)
	} else if size = fieldSizes[tag]; tag == longTextTag && len(value) >= size {
		size, value = int(binary.LittleEndian.Uint32(value)), value[size:]
	}
	if size > len(value) {
		return 0, nil, -1
	}
	return tag, value, size
}

// hasRecords reports whether a segment's records can give the listed columns, and would be the quicker way.
func hasRecords(schema *column.Schema, p Part, columns []int) bool {
	if 8*len(columns) < len(schema.Columns) || p.Rowset.Meta().SchemaVersion != schema.Version {
		return false
	}
	for i := 1; i < len(columns); i++ {
		if columns[i] <= columns[i-1] {
			return false
		}
	}
	s, err := p.Rowset.Segment(p.Segment)
	if err != nil { // Reading the columns will report it.
		return false
	}
	_, has := s.Type(recordColumn.ID)
	return has
}

var recordColumns, onlyColumn = []column.Column{recordColumn}, []int{0}

// appendRecord appends to dst the listed columns, which ascend, of the one row that was found.
func (l *lookup) appendRecord(dst *column.Batch, schema *column.Schema, at found, columns []int) error {
	var record []byte
	l.reader.project(recordColumns, onlyColumn)
	err := l.reader.visit(at.Part, at.rows, func(rows []uint32) error {
		v, err := l.reader.Read(0, rows)
		if err == nil {
			record = v.Bytes(0)
		}
		return err
	})
	if err != nil {
		return err
	}
	var (
		nested   column.Batch
		inNested []int
	)
	for col, next := 0, 0; next < len(columns); col++ {
		tag, value, size := cutField(record)
		if size < 0 || col == columns[next] && !appendFieldTo(dst.Columns[next], tag, value, size) {
			return fmt.Errorf("segment %s: %w: the record of row %d does not fit its table",
				FileName(at.Rowset.Meta().ID, at.Segment), column.ErrCorrupt, at.rows[0])
		}
		if record = value[size:]; col == columns[next] {
			if tag == nestedTag {
				nested.Columns, inNested = append(nested.Columns, dst.Columns[next]), append(inNested, col)
			}
			next++
		}
	}
	if dst.Rows++; len(inNested) == 0 {
		return nil
	}
	l.reader.project(schema.Columns, inNested)
	return l.reader.appendRows(&nested, at.Part, at.rows)
}

// appendFieldTo appends a field unless it is nested, and reports whether it suits v.
func appendFieldTo(v *column.Vector, tag byte, value []byte, size int) bool {
	switch layout := v.Type.Layout(); {
	case tag <= 8 && layout == column.IntLayout:
		unused := 64 - 8*size
		v.AppendInt(int64(simd.PackedAt(value, 0, 64)) << unused >> unused)
	case (tag >= shortTextTag || tag == longTextTag) && layout == column.BytesLayout:
		v.AppendBytes(value[:size])
	case tag == nullTag:
		v.AppendNull()
	case tag == floatTag && layout == column.FloatLayout:
		v.AppendFloat(math.Float64frombits(binary.LittleEndian.Uint64(value)))
	case tag == wideTag && layout == column.WideLayout:
		v.AppendWide(column.Int128{Lo: binary.LittleEndian.Uint64(value), Hi: int64(binary.LittleEndian.Uint64(value[8:]))})
	default:
		return tag == nestedTag && layout >= column.ListLayout
	}
	return true
}
