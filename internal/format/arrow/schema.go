package arrow

import (
	"errors"
	"fmt"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/columnar"
	"github.com/doric-db/doric/internal/format/foreign"
)

// typeID numbers the members of the Type union of Arrow's Schema.fbs.
type typeID int

const (
	typeNull typeID = iota + 1
	typeInt
	typeFloat
	typeBinary
	typeText
	typeBool
	typeDecimal
	typeDate
	typeTime
	typeTimestamp
	typeInterval
	typeList
	typeStruct
	typeUnion
	typeFixedBinary
	typeFixedList
	typeMap
	typeDuration
	typeLargeBinary
	typeLargeText
	typeLargeList
	typeRunEnds
	typeBinaryView
	typeTextView
	typeListView
	typeLargeListView

	typeCoded // Not Arrow's: the indices of a dictionary, whose values are the one child.
)

// field is a field of an Arrow schema, and the type that Doric reads it as.
type field struct {
	column.Field
	id       typeID
	width    int // Bytes in a value or an offset; elements in a list of fixed size.
	unsigned bool
	scale    int
	unit     foreign.Unit
	instant  bool
	children []*field

	dictionary int
}

// buffers returns how many buffers an array of the field has, not counting those that hold a view's bytes.
func (f *field) buffers() int {
	switch f.id {
	case typeNull, typeRunEnds:
		return 0
	case typeStruct, typeFixedList:
		return 1
	case typeBinary, typeText, typeLargeBinary, typeLargeText, typeListView, typeLargeListView:
		return 3
	default:
		return 2
	}
}

// rowBytes estimates the memory of one decoded row of the field, apart from its children and its text.
func (f *field) rowBytes() int {
	switch f.id {
	case typeDecimal:
		return 16 + maxDecimalDigits
	case typeTime, typeDuration:
		return 48
	case typeFixedBinary:
		return 16 + 2*f.width
	default:
		return 16
	}
}

type schema struct {
	fields []*field
	coded  map[int]*field // The values of each dictionary.
	parts  int
	budget int // Tables may be shared, so a small schema could describe a huge one.
}

func readSchema(t table) (*schema, error) {
	if t.scalar(0, 2, 0) != 0 {
		return nil, errors.New("big-endian data is not supported")
	}
	s := &schema{coded: map[int]*field{}, budget: 16 * len(t.data)}
	var err error
	if s.fields, err = s.readFields(t.tables(1), 1); t.bad {
		return nil, errBadMetadata
	}
	if len(s.fields) > column.MaxColumns {
		return nil, fmt.Errorf("the input has %d columns, more than the limit of %d", len(s.fields), column.MaxColumns)
	}
	return s, err
}

func (s *schema) readFields(tables []table, depth int) ([]*field, error) {
	if depth > 2*column.MaxNesting { // A map takes two levels.
		return nil, fmt.Errorf("the schema is nested more than %d deep", column.MaxNesting)
	}
	var fields []*field
	for _, t := range tables {
		if s.budget -= 64 + len(t.text(0)) + 4*len(t.tables(6)); s.budget < 0 {
			return nil, errBadMetadata
		}
		if s.parts++; s.parts > columnar.MaxSchemaParts {
			return nil, columnar.ErrLargeSchema
		}
		f, err := s.readField(t, depth)
		if err == nil && depth == 1 {
			err = f.Type.Check()
		}
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", column.Quote(t.text(0)), err)
		}
		fields = append(fields, f)
	}
	return fields, nil
}

func (s *schema) readField(t table, depth int) (f *field, err error) {
	f = &field{Field: column.Field{Name: string(t.text(0))}, id: typeID(t.scalar(2, 1, 0))}
	if f.children, err = s.readFields(t.tables(5), depth+1); err != nil {
		return nil, err
	}
	if len(f.children) == 0 {
		err = f.readScalarType(t.table(3))
	} else {
		err = f.readNestedType(t.table(3))
	}
	if err != nil {
		return nil, err
	}
	for _, pair := range t.tables(6) {
		if string(pair.text(0)) == "ARROW:extension:name" && string(pair.text(1)) == "arrow.uuid" && f.id == typeFixedBinary && f.width == 16 {
			f.Type = column.Of(column.String)
		}
	}
	encoding := t.table(4)
	if encoding.at == 0 {
		return f, nil
	}
	index := encoding.table(1)
	indices := &field{Field: f.Field, id: typeCoded, width: index.scalar(0, 4, 32) / 8, children: []*field{f}, dictionary: encoding.scalar(0, 8, 0)}
	indices.unsigned = index.at != 0 && index.scalar(1, 1, 0) == 0
	if other := s.coded[indices.dictionary]; !isIntWidth(indices.width) || other != nil && !other.Type.Equal(f.Type) {
		return nil, errBadMetadata
	}
	s.coded[indices.dictionary] = f
	return indices, nil
}

func isIntWidth(width int) bool { return width == 1 || width == 2 || width == 4 || width == 8 }

var (
	intKinds   = map[int]column.Kind{1: column.TinyInt, 2: column.SmallInt, 4: column.Int, 8: column.BigInt, 16: column.LargeInt}
	floatKinds = map[int]column.Kind{2: column.Float, 4: column.Float, 8: column.Double}
)

// readScalarType reads the type's parameters. Their numbers and defaults are those of Schema.fbs.
func (f *field) readScalarType(t table) error {
	kind, valid := column.String, true
	switch f.id {
	case typeNull, typeTextView:
	case typeBool:
		kind = column.Boolean
	case typeInt:
		f.width, f.unsigned = t.scalar(0, 4, 0)/8, t.scalar(1, 1, 0) == 0
		if kind, valid = intKinds[f.width], isIntWidth(f.width); f.unsigned {
			kind = intKinds[2*f.width]
		}
	case typeFloat:
		f.width = 2 << (t.scalar(0, 2, 0) & 3)
		kind, valid = floatKinds[f.width]
	case typeText:
		f.width = 4
	case typeLargeText:
		f.width = 8
	case typeBinary:
		kind, f.width = column.Varbinary, 4
	case typeLargeBinary:
		kind, f.width = column.Varbinary, 8
	case typeBinaryView:
		kind = column.Varbinary
	case typeFixedBinary:
		kind, f.width = column.Varbinary, t.scalar(0, 4, 0)
		valid = f.width >= 0 && f.width <= column.MaxValueBytes
	case typeDecimal:
		return f.readDecimal(t)
	case typeDate:
		kind, f.width = column.Date, 4<<(t.scalar(0, 2, 1)&1)
	case typeTime:
		f.unit, f.width = foreign.Unit(3*(t.scalar(0, 2, 1)&3)), t.scalar(1, 4, 32)/8
		valid = isIntWidth(f.width)
	case typeDuration:
		f.unit, f.width = foreign.Unit(3*(t.scalar(0, 2, 1)&3)), 8
	case typeTimestamp:
		f.unit, f.width, f.instant = foreign.Unit(3*(t.scalar(0, 2, 0)&3)), 8, len(t.text(1)) > 0
		f.Type = f.unit.Type()
		return nil
	case typeInterval, typeStruct:
		return errors.New("intervals, and structs with no field, are not supported")
	default:
		valid = false
	}
	if f.Type = column.Of(kind); !valid {
		return columnar.Corruptf("unknown or malformed type %d", f.id)
	}
	return nil
}

// maxDecimalDigits is the precision of decimal256.
const maxDecimalDigits = 76

func (f *field) readDecimal(t table) error {
	precision := t.scalar(0, 4, 0)
	f.scale, f.width = t.scalar(1, 4, 0), t.scalar(2, 4, 128)/8
	switch {
	case f.width != 4 && f.width != 8 && f.width != 16 && f.width != 32, precision < 1, max(precision, f.scale, -f.scale) > maxDecimalDigits:
		return columnar.Corruptf("decimal%d(%d,%d)", 8*f.width, precision, f.scale)
	case precision > column.MaxPrecision || f.scale < 0 || f.scale > precision:
		f.Type = column.Of(column.String)
	default:
		f.Type = column.DecimalOf(precision, f.scale)
	}
	return nil
}

func (f *field) readNestedType(t table) error {
	first, count := f.children[0], len(f.children)
	f.Type, f.width = column.ArrayOf(first.Type), 4
	switch {
	case f.id == typeStruct:
		f.Type = column.StructOf()
		for _, child := range f.children {
			f.Type.Fields = append(f.Type.Fields, child.Field)
		}
	case f.id == typeUnion:
		return errors.New("unions are not supported")
	case f.id == typeRunEnds && count == 2 && first.id == typeInt:
		f.Type = f.children[1].Type
	case f.id == typeMap && count == 1 && first.id == typeStruct && len(first.children) == 2:
		f.Type = column.MapOf(first.children[0].Type, first.children[1].Type)
	case (f.id == typeList || f.id == typeListView) && count == 1:
	case (f.id == typeLargeList || f.id == typeLargeListView) && count == 1:
		f.width = 8
	case f.id == typeFixedList && count == 1 && t.scalar(0, 4, 0) >= 0:
		f.width = t.scalar(0, 4, 0)
	default:
		return columnar.Corruptf("unknown or malformed type %d", f.id)
	}
	return nil
}
