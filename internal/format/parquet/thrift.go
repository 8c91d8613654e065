package parquet

import (
	"encoding/binary"
	"iter"

	"github.com/doric-db/doric/internal/format/columnar"
)

// The value kinds of Thrift's compact protocol.
const (
	thriftStop byte = iota
	thriftTrue
	thriftFalse
	thriftByte
	thriftInt16
	thriftInt32
	thriftInt64
	thriftDouble
	thriftBinary
	thriftList
	thriftSet
	thriftMap
	thriftStruct
	thriftUUID
)

const maxThriftDepth = 32

var (
	errCutMetadata = columnar.Corruptf("metadata ends early")
	errBadMetadata = columnar.Corruptf("malformed metadata")
)

// thrift reads Thrift's compact protocol, in which all of Parquet's metadata is written.
// It allocates nothing, so no length can make it allocate much, and it keeps its first error.
//
// It stands before one value. The body of a loop over fields or elements reads that value
// with one method, or leaves it to be skipped.
type thrift struct {
	data  []byte
	kind  byte // Of the value ahead, or thriftStop once that is read.
	depth int
	err   error
}

func newThrift(data []byte) *thrift { return &thrift{data: data, kind: thriftStruct} }

func (t *thrift) fail(err error) {
	if t.err == nil {
		t.err, t.data = err, nil
	}
}

func (t *thrift) take(n uint64) []byte {
	if n > uint64(len(t.data)) {
		t.fail(errCutMetadata)
		return nil
	}
	b := t.data[:n:n]
	t.data = t.data[n:]
	return b
}

func (t *thrift) byte() byte {
	if b := t.take(1); len(b) > 0 {
		return b[0]
	}
	return 0
}

func (t *thrift) uvarint() uint64 {
	x, n := binary.Uvarint(t.data)
	if n <= 0 {
		t.fail(errCutMetadata)
		return 0
	}
	t.data = t.data[n:]
	return x
}

func unzigzag(x uint64) int64 { return int64(x>>1) ^ -int64(x&1) }

// expect consumes the kind of the value ahead, which must lie between two kinds.
func (t *thrift) expect(first, last byte) byte {
	kind := t.kind
	if t.kind = thriftStop; kind < first || kind > last {
		t.fail(errBadMetadata)
	}
	return kind
}

func (t *thrift) bool() bool { return t.expect(thriftTrue, thriftFalse) == thriftTrue }

func (t *thrift) int64() int64 {
	if t.expect(thriftByte, thriftInt64) == thriftByte {
		return int64(int8(t.byte()))
	}
	return unzigzag(t.uvarint())
}

// count reads an i32 that may not be negative.
func (t *thrift) count() int {
	x := t.int64()
	if x < 0 || x != int64(int32(x)) {
		t.fail(errBadMetadata)
		return 0
	}
	return int(x)
}

func (t *thrift) bytes() []byte {
	t.expect(thriftBinary, thriftBinary)
	return t.take(t.uvarint())
}

// fields yields the ID of each field of a struct.
func (t *thrift) fields() iter.Seq[int] {
	return func(yield func(int) bool) {
		t.expect(thriftStruct, thriftStruct)
		for id := 0; ; t.skip() {
			head := t.byte()
			if head == thriftStop {
				return
			}
			if id += int(head >> 4); head>>4 == 0 {
				id = int(unzigzag(t.uvarint()))
			}
			if t.kind = head & 15; !yield(id) {
				return
			}
		}
	}
}

// elements yields the position of each element of a list.
func (t *thrift) elements() iter.Seq[int] {
	return func(yield func(int) bool) {
		t.expect(thriftList, thriftSet)
		head := t.byte()
		n := uint64(head >> 4)
		if n == 15 {
			n = t.uvarint()
		}
		for i := 0; uint64(i) < n && t.err == nil; i++ {
			if t.enter(head & 15); !yield(i) {
				return
			}
			t.skip()
		}
	}
}

// enter stands before an element. Unlike a field, a boolean element takes a byte.
func (t *thrift) enter(kind byte) {
	switch t.kind = kind; kind {
	case thriftStop:
		t.fail(errBadMetadata)
	case thriftTrue, thriftFalse:
		if t.kind = thriftFalse; t.byte() == thriftTrue {
			t.kind = thriftTrue
		}
	}
}

// union returns the ID of the one field that is set.
func (t *thrift) union() (id int) {
	for member := range t.fields() {
		id = member
	}
	return id
}

func (t *thrift) skip() {
	if t.depth++; t.depth > maxThriftDepth {
		t.fail(errBadMetadata)
	}
	switch t.kind {
	case thriftStop, thriftTrue, thriftFalse:
	case thriftByte, thriftInt16, thriftInt32, thriftInt64:
		t.int64()
	case thriftDouble:
		t.take(8)
	case thriftUUID:
		t.take(16)
	case thriftBinary:
		t.bytes()
	case thriftList, thriftSet:
		t.elements()(func(int) bool { return true })
	case thriftStruct:
		t.union()
	case thriftMap:
		t.skipMap()
	default:
		t.fail(errBadMetadata)
	}
	t.kind = thriftStop
	t.depth--
}

func (t *thrift) skipMap() {
	n := t.uvarint()
	if n == 0 {
		return
	}
	for kinds := t.byte(); n > 0 && t.err == nil; n-- {
		t.enter(kinds >> 4)
		t.skip()
		t.enter(kinds & 15)
		t.skip()
	}
}
