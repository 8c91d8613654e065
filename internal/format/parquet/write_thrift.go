package parquet

import "encoding/binary"

// thriftWriter appends Thrift's compact protocol. The fields of a struct must come in the order of their IDs.
type thriftWriter struct {
	data   []byte
	lastID int
}

// inList stands for the ID of a value in a list, or of the outermost struct, which has no field header.
const inList = 0

func (t *thriftWriter) field(id int, kind byte) {
	if id != inList {
		t.data, t.lastID = append(t.data, byte(id-t.lastID)<<4|kind), id // No step between the IDs in use is over 15.
	}
}

func (t *thriftWriter) bool(id int, x bool) {
	kind := thriftFalse
	if x {
		kind = thriftTrue
	}
	if t.field(id, kind); id == inList {
		t.data = append(t.data, kind)
	}
}

func (t *thriftWriter) int8(id, x int) {
	t.field(id, thriftByte)
	t.data = append(t.data, byte(x))
}

func (t *thriftWriter) int32(id, x int) {
	t.field(id, thriftInt32)
	t.data = binary.AppendVarint(t.data, int64(int32(x)))
}

func (t *thriftWriter) int64(id int, x int64) {
	t.field(id, thriftInt64)
	t.data = binary.AppendVarint(t.data, x)
}

func (t *thriftWriter) bytes(id int, x []byte) {
	t.field(id, thriftBinary)
	t.data = append(binary.AppendUvarint(t.data, uint64(len(x))), x...)
}

// object writes a struct whose fields, if it has any, come from fields.
func (t *thriftWriter) object(id int, fields func()) {
	t.field(id, thriftStruct)
	outer := t.lastID
	if t.lastID = 0; fields != nil {
		fields()
	}
	t.data, t.lastID = append(t.data, thriftStop), outer
}

// writeList writes a list of one kind, with an element for each item.
func writeList[T any](t *thriftWriter, id int, kind byte, items []T, element func(T)) {
	t.field(id, thriftList)
	if len(items) < 15 {
		t.data = append(t.data, byte(len(items))<<4|kind)
	} else {
		t.data = binary.AppendUvarint(append(t.data, 0xf0|kind), uint64(len(items)))
	}
	for _, item := range items {
		element(item)
	}
}

// writeObjects writes a list of structs.
func writeObjects[T any](t *thriftWriter, id int, items []T, fields func(T)) {
	writeList(t, id, thriftStruct, items, func(item T) { t.object(inList, func() { fields(item) }) })
}
