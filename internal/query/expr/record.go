package expr

import (
	"fmt"
	"strconv"

	"github.com/doric-db/doric/column"
)

func recordFunctions() []function {
	return []function{
		{"map", "[key, value, ...]", "`{key: value, ...}`. Of repeated keys the last is kept.", func(s *site) *Expr {
			if len(s.args)%2 != 0 {
				return s.fail("a key has no value")
			}
			return s.nested(column.MapOf(s.unify(s.every(0, 2)...), s.unify(s.every(1, 2)...)), func(f *frame) {
				if interleave(f); f.err == nil {
					f.result = f.out.WithoutRepeatedKeys()
				}
			})
		}},
		{"map_keys", "map", "An array of the keys.", bindMapPart(0)},
		{"map_values", "map", "An array of the values.", bindMapPart(1)},
		{"map_contains_key", "map, key", "Whether there is such a key.", func(s *site) *Expr {
			return s.call("array_contains", s.call("map_keys", s.args[0]), s.args[1])
		}},
		{"map_contains_value", "map, value", "Whether there is such a value.", func(s *site) *Expr {
			return s.call("array_contains", s.call("map_values", s.args[0]), s.args[1])
		}},
		{"struct", "x, ...", "`{x, ...}`: a struct with the fields `col1`, `col2` and so on.", func(s *site) *Expr {
			var pairs []*Expr
			for i, arg := range s.args {
				pairs = append(pairs, Text("col"+strconv.Itoa(i+1)), arg)
			}
			return s.call("named_struct", pairs...)
		}},
		{"named_struct", "name, x, ...", "A struct with the given fields.", bindNamedStruct},
		{"struct_element", "struct, field", "`struct.field`, by name or by position from 1.", bindElement},
	}
}

// nested builds a constructor, whose arguments may be NULL.
func (s *site) nested(t column.Type, run kernel) *Expr {
	s.keep(nil, t.Check())
	return s.build(t, implementation{seesNulls: true, cost: costOfCall, run: run})
}

// interleave deals the arguments out to the children of a list.
func interleave(f *frame) {
	children := f.out.Children
	f.lists(func(_ *column.Vector, i int) {
		for k, arg := range f.args {
			children[k%len(children)].AppendRow(arg, i)
		}
	})
}

func bindNamedStruct(s *site) *Expr {
	if len(s.args)%2 != 0 {
		return s.fail("a name has no value")
	}
	if len(s.args)/2 > column.MaxColumns {
		return s.fail("the struct has more than the limit of %d fields", column.MaxColumns)
	}
	var fields []column.Field
	for i := 0; i < len(s.args); i += 2 {
		name := s.constantText(i)
		if column.FieldIndex(fields, name) >= 0 {
			return s.fail("there are two fields named %s", name)
		}
		fields = append(fields, column.Field{Name: name, Type: s.args[i+1].Type})
	}
	return s.nested(column.StructOf(fields...), func(f *frame) {
		for i := range fields {
			f.out.Children[i] = f.args[2*i+1]
		}
	})
}

func bindMapPart(part int) binder {
	return func(s *site) *Expr {
		t := s.args[0].Type
		if t.Kind == column.Null {
			return Null(column.ArrayOf(t))
		}
		if t.Kind != column.Map {
			return s.fail("%s is %s, not a map", s.args[0], t)
		}
		return s.build(column.ArrayOf(t.Fields[part].Type), implementation{run: func(f *frame) {
			in := f.args[0]
			f.out.Nulls, f.out.Spans, f.out.Children, f.result = in.Nulls, in.Spans, in.Children[part:part+1], f.out
		}})
	}
}

func bindElement(s *site) *Expr {
	switch t := s.args[0].Type; t.Kind {
	case column.Null:
		return s.args[0]
	case column.Array:
		return fixed(t.Fields[0].Type, arrayElement, t, bigint)(s)
	case column.Map:
		if key := t.Fields[0].Type; key.Kind.IsText() {
			s.coerce(t, text)
		} else if !heldAlike(s.args[1].Type, key) {
			common, err := ComparisonType(key, s.args[1].Type)
			s.keep(nil, err)
			s.coerce(column.MapOf(common, t.Fields[1].Type), common)
		}
		finder := bindFinder(s)
		return s.build(t.Fields[1].Type, implementation{cost: costOfCall, run: func(f *frame) {
			f.pick(f.args[0].Children[1], finder(f))
		}})
	case column.Struct:
		field, err := findField(t, s.constantText(1), s.args[1].Type.Kind.IsInteger())
		if err != nil {
			return s.keep(nil, err)
		}
		return s.build(t.Fields[field].Type, implementation{operands: 1, field: field + 1, run: func(f *frame) { f.result = f.args[0].Children[field] }})
	case column.JSON:
		return bindJSONElement(s)
	default:
		return s.fail("%s is %s, which has no parts", s.args[0], t)
	}
}

// StructField returns the position of the field that e takes out of its first argument, if that is what it does.
func (e *Expr) StructField() (int, bool) {
	if e.Form != CallForm {
		return 0, false
	}
	return e.field - 1, e.field > 0
}

func findField(t column.Type, name string, byPosition bool) (int, error) {
	field := column.FieldIndex(t.Fields, name)
	if byPosition {
		position, _ := strconv.Atoi(name)
		field = position - 1
	}
	if field < 0 || field >= len(t.Fields) {
		return 0, fmt.Errorf("%s has no field %s", t, name)
	}
	return field, nil
}

func arrayElement(f *frame) {
	f.pick(f.args[0].Children[0], func(i int) int {
		span, position := f.args[0].Spans[i], f.args[1].Ints[i]
		if position < 0 {
			position += int64(span.Len()) + 1
		}
		if position < 1 || position > int64(span.Len()) {
			return -1
		}
		return int(span.Start) + int(position) - 1
	})
}
