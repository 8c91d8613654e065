package arrow

import (
	"encoding/binary"

	"github.com/doric-db/doric/internal/format/columnar"
)

var errBadMetadata = columnar.Corruptf("malformed Arrow metadata")

// flatbuffer is the metadata of one message. A read out of bounds gives zeros and sets bad,
// which the FlatBuffers library for Go has no way to do.
type flatbuffer struct {
	data []byte
	bad  bool
}

func (f *flatbuffer) slice(at, n int) []byte {
	if at < 0 || n > len(f.data)-at {
		f.bad = true
		return nil
	}
	return f.data[at : at+n]
}

// int reads a signed integer of size bytes.
func (f *flatbuffer) int(at, size int) int {
	var word [8]byte
	copy(word[8-size:], f.slice(at, size))
	return int(int64(binary.LittleEndian.Uint64(word[:])) >> (64 - 8*size))
}

// follow reads an offset, which is unsigned and so leads only forwards.
func (f *flatbuffer) follow(at int) int { return at + int(uint32(f.int(at, 4))) }

func (f *flatbuffer) root() table { return table{f, f.follow(0)} }

// table is a set of numbered fields. One at position 0 is absent, and has only defaults.
type table struct {
	*flatbuffer
	at int
}

// locate returns the position of a field, or 0 if it is absent.
func (t table) locate(field int) int {
	if t.at == 0 {
		return 0
	}
	index := t.at - t.int(t.at, 4)
	if slot := 4 + 2*field; slot < int(uint16(t.int(index, 2))) {
		if offset := int(uint16(t.int(index+slot, 2))); offset != 0 {
			return t.at + offset
		}
	}
	return 0
}

func (t table) scalar(field, size, fallback int) int {
	if at := t.locate(field); at != 0 {
		return t.int(at, size)
	}
	return fallback
}

func (t table) table(field int) table {
	if at := t.locate(field); at != 0 {
		return table{t.flatbuffer, t.follow(at)}
	}
	return table{flatbuffer: t.flatbuffer}
}

// vector returns the bytes of a vector whose items have the given size, and their position.
func (t table) vector(field, itemSize int) (items []byte, at int) {
	if at = t.table(field).at; at == 0 {
		return nil, 0
	}
	return t.slice(at+4, itemSize*int(uint32(t.int(at, 4)))), at + 4
}

func (t table) text(field int) []byte {
	text, _ := t.vector(field, 1)
	return text
}

func (t table) tables(field int) []table {
	offsets, at := t.vector(field, 4)
	tables := make([]table, len(offsets)/4)
	for i := range tables {
		tables[i] = table{t.flatbuffer, t.follow(at + 4*i)}
	}
	return tables
}
