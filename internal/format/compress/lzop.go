package compress

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/adler32"
	"hash/crc32"

	"github.com/doric-db/doric/internal/format/block"
)

// An lzop file is a header, blocks, and a plain size of 0. Integers are big-endian.
//
//	header: | magic (9) | versions (6) | method, level (2) | flags (4) | mode, time (12) | n (1) | name (n) | checksum (4) |
//	block:  | plain size (4) | size (4) | checksums of the plain bytes | of the compressed ones | bytes |
//
// A block whose sizes are equal is stored plain, without the second checksums.
const (
	lzopMagic       = "\x89LZO\x00\r\n\x1a\n"
	lzopFlagsAt     = 17
	lzopHeaderBytes = 34

	lzopAdler32       = 0x001 // Of the plain bytes; the next bit asks for that of the compressed ones.
	lzopCRC32         = 0x100
	lzopUnusualFields = 0x840 // A filter, or an extra field.
)

type lzop struct {
	frames
	flags  uint32
	inFile bool
	plain  []byte
}

func lzopReader(source *bufio.Reader) *blockReader {
	z := &lzop{frames: frames{source: source}}
	return &blockReader{next: func() ([]byte, error) {
		if z.inFile {
			return z.block()
		}
		if _, err := source.Peek(1); err != nil {
			return nil, err
		}
		return nil, z.header()
	}}
}

func (z *lzop) header() error {
	header := z.bytes(lzopHeaderBytes)
	z.flags, z.inFile = binary.BigEndian.Uint32(header[lzopFlagsAt:]), true
	if z.err == nil && (string(header[:len(lzopMagic)]) != lzopMagic || z.flags&lzopUnusualFields != 0) {
		return errors.New("it does not start as an lzop file without filters does")
	}
	z.bytes(int(header[lzopHeaderBytes-1]) + 4)
	return z.err
}

func (z *lzop) block() (plain []byte, err error) {
	plainSize := z.size()
	if z.inFile = plainSize > 0; !z.inFile {
		return nil, z.err
	}
	size := z.size()
	adler, crc := z.checksum(lzopAdler32), z.checksum(lzopCRC32)
	if size < plainSize {
		z.checksum(lzopAdler32 << 1)
		z.checksum(lzopCRC32 << 1)
	}
	if plain = z.bytes(size); z.err == nil && size < plainSize {
		z.plain, err = block.LZO(z.plain[:0], plain, plainSize)
		plain = z.plain
	}
	switch {
	case z.err != nil || err != nil:
		return nil, cmp.Or(z.err, err)
	case len(plain) != plainSize:
		return nil, errBlockSize
	case z.flags&lzopAdler32 != 0 && adler32.Checksum(plain) != adler, z.flags&lzopCRC32 != 0 && crc32.ChecksumIEEE(plain) != crc:
		return nil, errors.New("a block has the wrong checksum")
	default:
		return plain, nil
	}
}

func (z *lzop) checksum(flag uint32) uint32 {
	if z.flags&flag == 0 {
		return 0
	}
	return z.word()
}
