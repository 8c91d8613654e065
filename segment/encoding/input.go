package encoding

import (
	"encoding/binary"
	"fmt"

	"github.com/doric-db/doric/column"
)

// Input reads stored fields in turn. After its first failure it returns zeros.
type Input struct {
	rest []byte
	err  error
}

// NewInput returns an Input that reads data.
func NewInput(data []byte) Input { return Input{rest: data} }

// Fail records that the data is wrong in the way described.
func (in *Input) Fail(what string) {
	if in.rest = nil; in.err == nil {
		in.err = corrupt(what)
	}
}

func corrupt(what string) error { return fmt.Errorf("%w: %s", column.ErrCorrupt, what) }

// Failed reports whether anything was wrong so far.
func (in *Input) Failed() bool { return in.err != nil }

// Finish returns the first failure. Bytes left unread are one.
func (in *Input) Finish() error {
	if len(in.rest) > 0 {
		in.Fail("bytes after the last field")
	}
	return in.err
}

// Remaining returns the number of unread bytes, which bounds any count of stored items.
func (in *Input) Remaining() int { return len(in.rest) }

// Bytes returns the next n bytes without copying them.
func (in *Input) Bytes(n int) []byte {
	if n > len(in.rest) {
		in.Fail("a field is cut short")
		return nil
	}
	b := in.rest[:n]
	in.rest = in.rest[n:]
	return b
}

// Uint reads an unsigned varint.
func (in *Input) Uint() uint64 {
	x, n := binary.Uvarint(in.rest)
	if n <= 0 {
		in.Fail("a number is cut short or too long")
		return 0
	}
	in.rest = in.rest[n:]
	return x
}

// Int reads a zigzag varint.
func (in *Input) Int() int64 {
	x := in.Uint()
	return int64(x>>1) ^ -int64(x&1)
}

// Count reads an unsigned varint that must not exceed limit.
func (in *Input) Count(limit int) int {
	x := in.Uint()
	if limit < 0 || x > uint64(limit) {
		in.Fail("a number is out of range")
		return 0
	}
	return int(x)
}

// Counted reads what AppendCounted wrote.
func (in *Input) Counted() []byte { return in.Bytes(in.Count(len(in.rest))) }

// AppendCount appends what Input.Count reads.
func AppendCount(dst []byte, n int) []byte { return binary.AppendUvarint(dst, uint64(n)) }

// AppendCounted appends the length of b, then b.
func AppendCounted(dst, b []byte) []byte { return append(AppendCount(dst, len(b)), b...) }
