package parquet

import (
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/foreign"
)

// outputLeaf is a column that is written.
type outputLeaf struct {
	element
	scope
	path []string
}

// outputSchema spells fields in the standard's own shapes, with everything optional but a map's keys.
type outputSchema struct {
	elements []element
	leaves   []outputLeaf
}

func newOutputSchema(fields []column.Field) *outputSchema {
	s := &outputSchema{elements: []element{{name: "schema", physical: physicalNone, children: len(fields)}}}
	for _, f := range fields {
		s.add(f.Name, f.Type, optional, scope{}, nil)
	}
	return s
}

func (s *outputSchema) add(name string, t column.Type, repetition int, in scope, path []string) {
	e := element{name: name, physical: physicalNone, repetition: repetition, children: 1}
	in, path = in.inside(&e), append(slices.Clip(path), name)
	entries := element{name: "list", physical: physicalNone, repetition: repeated, children: len(t.Fields)}
	switch t.Kind {
	case column.Struct:
		e.children = len(t.Fields)
		s.elements = append(s.elements, e)
		for _, f := range t.Fields {
			s.add(f.Name, f.Type, optional, in, path)
		}
	case column.Array:
		e.logical = logicalList
		s.elements = append(s.elements, e, entries)
		s.add("element", t.Fields[0].Type, optional, in.inside(&entries), append(path, entries.name))
	case column.Map:
		e.logical, entries.name = logicalMap, "key_value"
		s.elements, path = append(s.elements, e, entries), append(path, entries.name)
		s.add("key", t.Fields[0].Type, required, in.inside(&entries), path)
		s.add("value", t.Fields[1].Type, optional, in.inside(&entries), path)
	default:
		e.children = 0
		e.setType(t)
		s.elements, s.leaves = append(s.elements, e), append(s.leaves, outputLeaf{e, in, path})
	}
}

func (e *element) setType(t column.Type) {
	switch e.physical = physicalInt32; t.Kind {
	case column.Null:
		e.logical = logicalNull
	case column.Boolean:
		e.physical = physicalBoolean
	case column.TinyInt, column.SmallInt:
		e.logical, e.bits = logicalInteger, 8<<(t.Kind-column.TinyInt)
	case column.Int:
	case column.BigInt:
		e.physical = physicalInt64
	case column.Float:
		e.physical = physicalFloat
	case column.Double:
		e.physical = physicalDouble
	case column.Date:
		e.logical = logicalDate
	case column.DateTime:
		if e.physical, e.logical, e.unit = physicalInt64, logicalTimestamp, foreign.Millis; t.Scale > 3 {
			e.unit = foreign.Micros
		}
	case column.Decimal:
		e.logical, e.precision, e.scale = logicalDecimal, int(t.Precision), int(t.Scale)
		if t.Layout() == column.WideLayout {
			e.physical, e.width = physicalFixed, 16
		} else if t.Precision > 9 {
			e.physical = physicalInt64
		}
	case column.Varbinary:
		e.physical = physicalBytes
	default: // LARGEINT too, as in Arrow output.
		e.physical, e.logical = physicalBytes, logicalString
	}
}

func (e *element) write(t *thriftWriter) {
	if e.physical != physicalNone {
		t.int32(1, int(e.physical))
	}
	if e.width > 0 {
		t.int32(2, e.width)
	}
	t.int32(3, e.repetition)
	t.bytes(4, []byte(e.name))
	if e.physical == physicalNone {
		t.int32(5, e.children)
	}
	if e.logical == logicalNone {
		return
	}
	// Older readers know only the converted type. There is none for a timestamp that is not an instant.
	if converted := slices.Index(convertedTypes[:], annotation{logical: e.logical, bits: e.bits, unit: e.unit}); converted >= 0 {
		t.int32(6, converted)
	}
	if e.logical == logicalDecimal {
		t.int32(7, e.scale)
		t.int32(8, e.precision)
	}
	t.object(10, func() { t.object(int(e.logical), func() { e.writeParameters(t) }) })
}

func (a *annotation) writeParameters(t *thriftWriter) {
	switch a.logical {
	case logicalDecimal:
		t.int32(1, a.scale)
		t.int32(2, a.precision)
	case logicalInteger:
		t.int8(1, a.bits)
		t.bool(2, true)
	case logicalTimestamp:
		t.bool(1, false)
		t.object(2, func() { t.object(int(a.unit)/3, nil) })
	default:
	}
}
