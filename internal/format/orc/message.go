package orc

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/doric-db/doric/internal/format/columnar"
)

var errBadMetadata = columnar.Corruptf("malformed metadata")

// value is one field of a Protocol Buffers message, in which all of ORC's metadata is written.
// Messages are read by the field numbers of orc_proto.proto.
type value struct {
	number uint64
	bytes  []byte // Nil unless the field has a length.
	bad    *bool  // Shared by all the parts of a message.
}

// parse calls read with a whole message, and reports whether every part that it read was well formed.
func parse(data []byte, read func(value)) error {
	var bad bool
	if read(value{bytes: data, bad: &bad}); bad {
		return errBadMetadata
	}
	return nil
}

// fields yields each field of a message with its number.
func (v value) fields() iter.Seq2[int, value] {
	return func(yield func(int, value) bool) {
		for data := v.bytes; len(data) > 0 && !*v.bad; {
			id, kind, n := protowire.ConsumeTag(data)
			data = data[max(n, 0):]
			field := value{bad: v.bad}
			switch {
			case n < 0:
			case kind == protowire.VarintType:
				field.number, n = protowire.ConsumeVarint(data)
			case kind == protowire.Fixed64Type:
				field.number, n = protowire.ConsumeFixed64(data)
			case kind == protowire.BytesType:
				field.bytes, n = protowire.ConsumeBytes(data)
			default:
				n = protowire.ConsumeFieldValue(id, kind, data)
			}
			if n < 0 {
				*v.bad = true
			} else if data = data[n:]; !yield(int(id), field) {
				return
			}
		}
	}
}

// all yields the occurrences of one field.
func (v value) all(id int) iter.Seq[value] {
	return func(yield func(value) bool) {
		for found, field := range v.fields() {
			if found == id && !yield(field) {
				return
			}
		}
	}
}

// find returns a field that is not repeated, and whether it is there.
func (v value) find(id int) (value, bool) {
	for field := range v.all(id) {
		return field, true
	}
	return value{bad: v.bad}, false
}

// get returns a field that is not repeated, or its zero.
func (v value) get(id int) value {
	field, _ := v.find(id)
	return field
}

// maxSize is above any real count or offset, and leaves room to add many of them.
const maxSize = 1 << 50

// size returns a count or an offset.
func (v value) size() int64 {
	if v.number > maxSize {
		*v.bad = true
		return 0
	}
	return int64(v.number)
}

func (v value) signed() int64 { return protowire.DecodeZigZag(v.number) }

// sizes returns a repeated field of counts or offsets, packed or not, of which there may be at most limit.
func (v value) sizes(id, limit int) (sizes []int64) {
	for field := range v.all(id) {
		if field.bytes == nil {
			sizes = append(sizes, field.size())
		}
		for data := field.bytes; len(data) > 0 && len(sizes) <= limit; {
			var n int
			if field.number, n = protowire.ConsumeVarint(data); n < 0 {
				*v.bad = true
				break
			}
			sizes, data = append(sizes, field.size()), data[n:]
		}
		*v.bad = *v.bad || len(sizes) > limit
	}
	return sizes
}
