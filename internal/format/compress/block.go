package compress

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/doric-db/doric/internal/format/block"
)

var errBlockSize = errors.New("a block has the wrong size")

// blockReader joins the blocks that next returns.
type blockReader struct {
	next   func() ([]byte, error)
	unread []byte
}

func (r *blockReader) Read(p []byte) (n int, err error) {
	for len(r.unread) == 0 {
		if r.unread, err = r.next(); err != nil {
			r.unread = nil
			return 0, err
		}
	}
	n = copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (*blockReader) Close() error { return nil }

// frames reads the parts of a framing, and keeps the first error. None may be cut short.
type frames struct {
	source io.Reader
	buffer bytes.Buffer
	err    error
}

// bytes returns the next n, valid until the following call. The buffer grows as they arrive, so
// a false size costs little. After an error it returns enough bytes for any header.
func (f *frames) bytes(n int) []byte {
	if f.buffer.Reset(); f.err == nil {
		if _, f.err = io.CopyN(&f.buffer, f.source, int64(n)); errors.Is(f.err, io.EOF) {
			f.err = io.ErrUnexpectedEOF
		}
	}
	if f.err != nil {
		return make([]byte, lzopHeaderBytes)
	}
	return f.buffer.Bytes()
}

func (f *frames) word() uint32 { return binary.BigEndian.Uint32(f.bytes(4)) }

// size returns 0 after an error.
func (f *frames) size() int {
	if n := f.word(); f.err == nil && n <= maxWindow {
		return int(n)
	} else if f.err == nil {
		f.err = errBlockSize
	}
	return 0
}

// hadoopReader reads Hadoop's framing, whose integers are big-endian:
//
//	block: | plain size (4) | chunk | chunk | ...   until the chunks have given that many bytes
//	chunk: | size (4) | compressed bytes |
func hadoopReader(source *bufio.Reader, codec block.Codec) *blockReader {
	f := frames{source: source}
	var plain []byte
	owed := 0
	return &blockReader{next: func() (_ []byte, err error) {
		if owed == 0 {
			if _, err := source.Peek(1); err != nil {
				return nil, err
			}
			owed = f.size()
			return nil, f.err
		}
		chunk := f.bytes(f.size())
		if f.err != nil {
			return nil, f.err
		}
		plain, err = codec.Decompress(plain[:0], chunk, owed)
		owed -= len(plain)
		return plain, err
	}}
}
