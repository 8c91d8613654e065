package parquet

import (
	"fmt"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/columnar"
)

// leafIndex is a position among a file's leaves, which is also one among a row group's chunks.
type leafIndex int

// level is a definition or repetition level.
type level = uint8

// maxSchemaDepth leaves room for a list's two groups at each of a type's levels, and keeps levels within a byte.
const maxSchemaDepth = 2*column.MaxNesting + 1

// scope is a place in the schema, as the levels that lead to it.
//
// A leaf stores a pair of levels for each value, NULL or empty list. A pair starts a new row
// in the vectors of this scope if its repetition level is at most rep, and its definition
// level at least rowDef. The row is not NULL if its definition level is at least def.
type scope struct{ def, rowDef, rep level }

// inside returns the scope of an element that lies in s.
func (s scope) inside(e *element) scope {
	switch e.repetition {
	case optional:
		s.def++
	case repeated:
		s.def++
		s.rowDef, s.rep = s.def, s.rep+1
	}
	return s
}

// node is a field or a part of one, in Doric's terms: a list is one node, however it was spelled.
type node struct {
	column.Field
	scope
	children []*node
	leaf     *leaf // Nil for a nested type.
}

// schemaBuilder consumes the schema's elements.
type schemaBuilder struct {
	elements []element
	zone     *time.Location
	leaves   []*leaf
	depth    int
}

func (b *schemaBuilder) next() (*element, error) {
	if len(b.elements) == 0 {
		return nil, columnar.Corruptf("the schema ends early")
	}
	e := &b.elements[0]
	b.elements = b.elements[1:]
	if e.repetition > repeated {
		return nil, columnar.Corruptf("field %q has repetition %d", e.name, e.repetition)
	}
	return e, nil
}

// fields builds the children of a group.
func (b *schemaBuilder) fields(group *element, in scope) ([]*node, error) {
	if b.depth++; b.depth > maxSchemaDepth {
		return nil, fmt.Errorf("the schema is nested more than %d deep", column.MaxNesting)
	}
	defer func() { b.depth-- }()
	var nodes []*node
	for range group.children {
		e, err := b.next()
		if err != nil {
			return nil, err
		}
		n, err := b.value(e, in.inside(e))
		if err != nil {
			return nil, err
		}
		if e.repetition == repeated { // Outside an annotated group, this is a list with no NULL.
			n = newList(e.name, in, n)
		}
		nodes = append(nodes, n)
	}
	return nodes, nil
}

// value builds one occurrence of e, whose repetition is part of the scope already.
func (b *schemaBuilder) value(e *element, at scope) (*node, error) {
	if e.children == 0 {
		l, err := newLeaf(e, leafIndex(len(b.leaves)), at, b.zone)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", e.name, err)
		}
		b.leaves = append(b.leaves, l)
		return &node{Field: column.Field{Name: e.name, Type: l.typ}, scope: at, leaf: l}, nil
	}
	ahead := b.elements
	children, err := b.fields(e, at)
	if err != nil {
		return nil, err
	}
	if e.children == 1 && ahead[0].repetition == repeated && (e.logical == logicalList || e.logical == logicalMap) {
		return annotatedList(e, at, ahead, children[0].children[0]), nil
	}
	n := &node{Field: column.Field{Name: e.name, Type: column.StructOf()}, scope: at, children: children}
	for _, child := range children {
		n.Type.Fields = append(n.Type.Fields, child.Field)
	}
	return n, nil
}

// annotatedList builds a LIST or MAP group from its one repeated child, which is ahead[0] and was built as item.
func annotatedList(e *element, at scope, ahead []element, item *node) *node {
	inner := &ahead[0]
	switch {
	case item.Type.Kind != column.Struct:
	case e.logical == logicalMap && inner.children == 2:
		return newList(e.name, at, item.children...)
	case inner.children > 1:
	case e.logical == logicalMap: // Keys without values.
		item = item.children[0]
	case ahead[1].repetition != repeated && inner.name != "array" && inner.name != e.name+"_tuple":
		// The standard's three levels. In the other shapes, from older writers, the repeated child is the element.
		item = item.children[0]
	}
	return newList(e.name, at, item)
}

// newList returns the array of one part, or the map of two.
func newList(name string, at scope, parts ...*node) *node {
	t := column.ArrayOf(parts[0].Type)
	if len(parts) == 2 {
		t = column.MapOf(parts[0].Type, parts[1].Type)
	}
	return &node{Field: column.Field{Name: name, Type: t}, scope: at, children: parts}
}

// eachLeaf visits the leaves below n in order.
func (n *node) eachLeaf(visit func(*leaf)) {
	if n.leaf != nil {
		visit(n.leaf)
	}
	for _, child := range n.children {
		child.eachLeaf(visit)
	}
}
