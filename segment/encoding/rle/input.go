// Package rle decodes the run-length encodings of ORC, which Doris 0.10 segments use as well.
//
// A decoder grows its output only as it finds values, so a false count cannot make it allocate.
package rle

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/doric-db/doric/column"
)

var (
	errCut       = fmt.Errorf("%w: a stream ends early", column.ErrCorrupt)
	errMalformed = fmt.Errorf("%w: malformed run-length encoding", column.ErrCorrupt)
)

// Input is a stream of bytes that arrives in chunks.
type Input struct {
	// Data is what is left of the current chunk.
	Data []byte
	// More, if set, returns the next chunk, which may overwrite the last, or io.EOF.
	More func() ([]byte, error)

	joined []byte
}

func (in *Input) refill() (err error) {
	for len(in.Data) == 0 {
		if in.More == nil {
			return errCut
		}
		if in.Data, err = in.More(); errors.Is(err, io.EOF) {
			return errCut
		} else if err != nil {
			return err
		}
	}
	return nil
}

// ReadByte returns the next byte.
func (in *Input) ReadByte() (byte, error) {
	if len(in.Data) == 0 {
		if err := in.refill(); err != nil {
			return 0, err
		}
	}
	b := in.Data[0]
	in.Data = in.Data[1:]
	return b, nil
}

// Append appends the next n bytes to dst.
func (in *Input) Append(dst []byte, n int) ([]byte, error) {
	for n > 0 {
		if err := in.refill(); err != nil {
			return dst, err
		}
		k := min(n, len(in.Data))
		dst, in.Data, n = append(dst, in.Data[:k]...), in.Data[k:], n-k
	}
	return dst, nil
}

// Take returns the next n bytes, valid until the next call.
func (in *Input) Take(n int) (b []byte, err error) {
	if n <= len(in.Data) {
		b, in.Data = in.Data[:n], in.Data[n:]
		return b, nil
	}
	in.joined, err = in.Append(in.joined[:0], n)
	return in.joined, err
}

// Varint returns the next base-128 integer, which is zigzag-encoded if it is signed.
func (in *Input) Varint(signed bool) (int64, error) {
	x, n := binary.Uvarint(in.Data)
	if n > 0 {
		in.Data = in.Data[n:]
	} else if n < 0 {
		return 0, errMalformed
	} else if err := in.slowVarint(&x); err != nil {
		return 0, err
	}
	if signed {
		return unzigzag(int64(x)), nil
	}
	return int64(x), nil
}

func (in *Input) slowVarint(x *uint64) error {
	for shift := 0; shift < 64; shift += 7 {
		b, err := in.ReadByte()
		if *x |= uint64(b&0x7f) << shift; err != nil || b < 0x80 {
			return err
		}
	}
	return errMalformed
}

func unzigzag(x int64) int64 { return int64(uint64(x)>>1) ^ -(x & 1) }
