package orc

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/columnar"
)

// columnID is a position among all the nodes of a file's type, depth first from the root at 0.
// Streams, encodings and statistics are numbered so.
type columnID int

type typeKind int

const (
	kindBoolean typeKind = iota
	kindByte
	kindShort
	kindInt
	kindLong
	kindFloat
	kindDouble
	kindString
	kindBinary
	kindTimestamp
	kindList
	kindMap
	kindStruct
	kindUnion
	kindDecimal
	kindDate
	kindVarchar
	kindChar
	kindInstant
	kindGeometry
	kindGeography
)

var scalarTypes = map[typeKind]column.Type{
	kindBoolean: column.Of(column.Boolean), kindByte: column.Of(column.TinyInt), kindShort: column.Of(column.SmallInt),
	kindInt: column.Of(column.Int), kindLong: column.Of(column.BigInt),
	kindFloat: column.Of(column.Float), kindDouble: column.Of(column.Double),
	kindString: column.Of(column.String), kindVarchar: column.Of(column.String), kindChar: column.Of(column.String),
	kindBinary: column.Of(column.Varbinary), kindGeometry: column.Of(column.Varbinary), kindGeography: column.Of(column.Varbinary),
	kindDate: column.Of(column.Date), kindTimestamp: column.DateTimeOf(6), kindInstant: column.DateTimeOf(6),
	kindDecimal: column.DecimalOf(38, 10), // Hive 0.11 gave decimals no precision; this is what its successors assume.
}

// node is one column of the file.
type node struct {
	column.Field
	id       columnID
	last     columnID // Of the columns below it.
	kind     typeKind
	children []*node
}

// maxUnionMembers is how many a TINYINT can tell apart.
const maxUnionMembers = 128

// buildNode builds the column with the given ID, and those below it.
func buildNode(types []value, id columnID, depth int) (*node, error) {
	if depth > column.MaxNesting {
		return nil, fmt.Errorf("the schema is nested more than %d deep", column.MaxNesting)
	}
	if int(id) >= len(types) {
		return nil, columnar.Corruptf("the schema ends early")
	}
	t := types[id]
	n := &node{id: id, last: id, kind: typeKind(t.get(1).size())}
	for _, next := range t.sizes(2, columnar.MaxSchemaParts) {
		if columnID(next) != n.last+1 {
			return nil, columnar.Corruptf("the schema is not one tree of columns")
		}
		child, err := buildNode(types, n.last+1, depth+1)
		if err != nil {
			return nil, err
		}
		n.children, n.last = append(n.children, child), child.last
	}
	return n, n.setType(t)
}

func (n *node) setType(t value) error {
	scalar, isScalar := scalarTypes[n.kind]
	switch count, precision, scale := len(n.children), t.get(5).size(), t.get(6).size(); {
	case n.kind == kindDecimal && count == 0 && precision > 0:
		if n.Type = column.DecimalOf(int(precision), int(scale)); precision > column.MaxPrecision || scale > precision {
			return columnar.Corruptf("decimal(%d,%d)", precision, scale)
		}
	case isScalar && count == 0:
		n.Type = scalar
	case n.kind == kindList && count == 1:
		n.Type = column.ArrayOf(n.children[0].Type)
	case n.kind == kindMap && count == 2:
		n.Type = column.MapOf(n.children[0].Type, n.children[1].Type)
	case n.kind == kindUnion && count > 0 && count <= maxUnionMembers:
		n.Type = column.StructOf(column.Field{Name: "tag", Type: column.Of(column.TinyInt)})
		for i, child := range n.children {
			n.Type.Fields = append(n.Type.Fields, column.Field{Name: "field" + strconv.Itoa(i), Type: child.Type})
		}
	case n.kind == kindStruct && count == 0 && n.id > 0:
		return errors.New("structs with no field are not supported")
	case n.kind == kindStruct:
		n.Type = column.StructOf()
		for name := range t.all(3) {
			if i := len(n.Type.Fields); i < count {
				n.children[i].Name = string(name.bytes)
				n.Type.Fields = append(n.Type.Fields, n.children[i].Field)
			}
		}
		if len(n.Type.Fields) < count {
			return columnar.Corruptf("a field of column %d has no name", n.id)
		}
	default:
		return columnar.Corruptf("column %d has the unknown or malformed type %d", n.id, n.kind)
	}
	return nil
}
