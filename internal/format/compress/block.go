package compress

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"

	"github.com/doric-db/doric/column"
)

var errBlockSize = errors.New("a block has the wrong size")

// blockReader reads Hadoop's framing, whose integers are big-endian:
//
//	block: | plain size (4) | chunk | chunk | ...   until the chunks have given that many bytes
//	chunk: | size (4) | compressed bytes |
type blockReader struct {
	source        io.Reader
	codec         Codec
	owed          int // The plain bytes that the block has yet to give.
	packed, plain []byte
	unread        []byte
}

func (r *blockReader) Read(p []byte) (n int, err error) {
	for len(r.unread) == 0 {
		if r.owed == 0 {
			r.owed, err = r.size()
		} else if err = r.chunk(); errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return 0, err
		}
	}
	n = copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *blockReader) size() (int, error) {
	var word [4]byte
	if _, err := io.ReadFull(r.source, word[:]); err != nil {
		return 0, err
	}
	if size := binary.BigEndian.Uint32(word[:]); size <= maxWindow {
		return int(size), nil
	}
	return 0, errBlockSize
}

func (r *blockReader) chunk() error {
	size, err := r.size()
	if err != nil {
		return err
	}
	r.packed, r.plain = column.Sized(r.packed, size), column.Sized(r.plain, r.owed)
	if _, err = io.ReadFull(r.source, r.packed); err != nil {
		return err
	}
	if r.codec == LZ4Block {
		size, err = lz4.UncompressBlock(r.packed, r.plain)
	} else if size, err = snappy.DecodedLen(r.packed); size > r.owed {
		err = errBlockSize
	} else if err == nil {
		_, err = snappy.Decode(r.plain, r.packed)
	}
	if err == nil {
		r.unread, r.owed = r.plain[:size], r.owed-size
	}
	return err
}
