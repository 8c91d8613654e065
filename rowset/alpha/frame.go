// Package alpha reads the column files of Doris 0.10 where they lie.
//
// Most of their bytes have no checksum, so nothing read is trusted: damage gives
// an error that wraps column.ErrCorrupt, never a panic or an unbounded allocation.
package alpha

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"io"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/doric-db/doric/column"
)

// Every file is a head, an extra part whose size its kind fixes, a protobuf
// message, and a body. Integers are little-endian. The head is
//
//	0         8         12            20              24               32                36
//	+---------+---------+-------------+---------------+----------------+-----------------+
//	| zero    | version | file length | body checksum | message length | message Adler32 |
//	+---------+---------+-------------+---------------+----------------+-----------------+
//
// or, if it does not start with zeros, the last four of those as 32 bits each.
const (
	headSize    = 36
	oldHeadSize = 16

	dataExtraSize   = 4
	indexExtraSize  = 16
	headerExtraSize = 4
)

type frame struct {
	message      []byte
	body         int64 // Its offset.
	bodyChecksum uint32
}

func corrupt(format string, args ...any) error {
	return fmt.Errorf("%w: %s", column.ErrCorrupt, fmt.Sprintf(format, args...))
}

// readAt fills p, which a file that is too short for is damaged.
func readAt(file io.ReaderAt, p []byte, offset int64) error {
	n, err := file.ReadAt(p, offset)
	if n == len(p) {
		return nil
	} else if errors.Is(err, io.EOF) {
		return corrupt("the file ends at byte %d", offset+int64(n))
	}
	return err
}

func readFrame(file io.ReaderAt, size int64, extraSize int) (frame, error) {
	var head [headSize]byte
	if err := readAt(file, head[:max(min(size, headSize), oldHeadSize)], 0); err != nil {
		return frame{}, err
	}
	le := binary.LittleEndian
	start, length, messageLength := int64(headSize), le.Uint64(head[12:]), le.Uint64(head[24:])
	bodyChecksum, messageChecksum := le.Uint32(head[20:]), le.Uint32(head[32:])
	if le.Uint64(head[:]) != 0 {
		start, length, messageLength = oldHeadSize, uint64(le.Uint32(head[:])), uint64(le.Uint32(head[8:]))
		bodyChecksum, messageChecksum = le.Uint32(head[4:]), le.Uint32(head[12:])
	}
	if length != uint64(size) || messageLength > length {
		return frame{}, corrupt("the file has %d bytes, and says %d with a message of %d", size, length, messageLength)
	}
	b := make([]byte, extraSize+int(messageLength))
	if err := readAt(file, b, start); err != nil {
		return frame{}, err
	}
	if got := adler32.Checksum(b[extraSize:]); got != messageChecksum {
		return frame{}, corrupt("the message's checksum is %08x, want %08x", got, messageChecksum)
	}
	return frame{b[extraSize:], start + int64(len(b)), bodyChecksum}, nil
}

// Message is an encoded protobuf message. Its readers note damage in the error that it shares with its parent.
type Message struct {
	data []byte
	err  *error
}

// Field is one field of a Message: a number, or bytes that may be a message in turn.
type Field struct {
	Number int
	Value  int64
	Message
}

// NewMessage returns data as a message.
func NewMessage(data []byte) Message { return Message{data, new(error)} }

// Err returns the first damage met in the message or in any other part of the outermost one.
func (m Message) Err() error { return *m.err }

func (m Message) String() string { return string(m.data) }

// Fields iterates over the fields, as far as they can be read.
func (m Message) Fields(yield func(Field) bool) {
	for data := m.data; len(data) > 0; {
		number, kind, n := protowire.ConsumeField(data)
		if n < 0 {
			*m.err = corrupt("message: %v", protowire.ParseError(n))
			return
		}
		_, _, tag := protowire.ConsumeTag(data)
		f := Field{Number: int(number), Message: Message{err: m.err}}
		switch kind {
		case protowire.VarintType:
			x, _ := protowire.ConsumeVarint(data[tag:])
			f.Value = int64(x)
		case protowire.BytesType:
			f.data, _ = protowire.ConsumeBytes(data[tag:])
		}
		if data = data[n:]; !yield(f) {
			return
		}
	}
}

// Int returns the last value of a numeric field, or absent.
func (m Message) Int(number int, absent int64) int64 {
	for f := range m.Fields {
		if f.Number == number {
			absent = f.Value
		}
	}
	return absent
}

// ReadHeader returns the message of a tablet's .hdr file.
func ReadHeader(file io.ReaderAt, size int64) (Message, error) {
	f, err := readFrame(file, size, headerExtraSize)
	return NewMessage(f.message), err
}

// ReadIndex verifies an .idx file, and returns all that a scan needs of it:
// whether its segment came from a load that deletes its keys.
func ReadIndex(file io.ReaderAt, size int64) (deletes bool, err error) {
	f, err := readFrame(file, size, indexExtraSize)
	if err != nil {
		return false, err
	}
	body := make([]byte, size-f.body)
	if err := readAt(file, body, f.body); err != nil {
		return false, err
	}
	if got := adler32.Checksum(body); got != f.bodyChecksum {
		return false, corrupt("the body's checksum is %08x, want %08x", got, f.bodyChecksum)
	}
	m := NewMessage(f.message)
	deletes = m.Int(7, 0) != 0
	return deletes, m.Err()
}
