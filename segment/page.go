package segment

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/segment/encoding"
)

// Everything in a segment but its last eight bytes is a page.
//
//	0        4       5
//	+--------+-------+------+
//	| crc32c | codec | body |
//	+--------+-------+------+
//
// The checksum covers the bytes after it, and starts from the page's offset so
// that a page in the wrong place fails too. Whatever points to a page gives its size.
const (
	pageHeaderSize = 5

	plainCodec = 0
	zstdCodec  = 1
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)

	// Neither constructor fails but for a bad option.
	zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
		return e
	})
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(2*encoding.MaxPageText), zstd.WithDecoderConcurrency(0))
		return d
	})
)

func checksum(page []byte, offset int64) uint32 {
	return crc32.Update(uint32(offset), castagnoli, page[4:])
}

// extent locates a page. The zero extent stands for none.
type extent struct{ offset, size int64 }

func (e extent) end() int64 { return e.offset + e.size }

func (e extent) append(dst []byte) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(dst, uint64(e.offset)), uint64(e.size))
}

func (r *Reader) parseExtent(in *encoding.Input) extent {
	offset := in.Count(int(r.size))
	return extent{int64(offset), int64(in.Count(int(r.size) - offset))}
}

// output buffers pages on their way to a file.
type output struct {
	to      io.Writer
	flushed int64
	buffer  []byte // A page's body is appended here, between beginPage and endPage.
	begun   int
	zstd    bool
	zipped  []byte
	err     error
}

// flushSize keeps writes large and the buffer within a core's own cache.
const flushSize = 512 << 10

func (o *output) size() int64 { return o.flushed + int64(len(o.buffer)) }

// beginPage returns the buffer to append a page's body to.
func (o *output) beginPage() []byte {
	o.begun = len(o.buffer)
	return append(o.buffer, 0, 0, 0, 0, plainCodec)
}

// endPage takes back the buffer from beginPage.
func (o *output) endPage(buffer []byte) extent {
	const minZipped = 256
	if body := buffer[o.begun+pageHeaderSize:]; o.zstd && len(body) >= minZipped {
		if o.zipped = zstdEncoder().EncodeAll(body, o.zipped[:0]); len(o.zipped) < len(body)-len(body)/16 {
			buffer = append(append(buffer[:o.begun+pageHeaderSize-1], zstdCodec), o.zipped...)
		}
	}
	page := buffer[o.begun:]
	at := extent{o.flushed + int64(o.begun), int64(len(page))}
	binary.LittleEndian.PutUint32(page, checksum(page, at.offset))
	if o.buffer = buffer; len(buffer) >= flushSize {
		o.flush()
	}
	return at
}

func (o *output) writePage(body []byte) extent { return o.endPage(append(o.beginPage(), body...)) }

func (o *output) flush() {
	if o.err == nil {
		_, o.err = o.to.Write(o.buffer)
	}
	o.flushed, o.buffer = o.size(), o.buffer[:0]
}

// fetch returns the stored bytes of an extent, in memory of their own unless the whole segment is in memory.
func (r *Reader) fetch(at extent) ([]byte, error) {
	if r.file == nil {
		return r.data[at.offset:at.end()], nil
	}
	stored := make([]byte, at.size, at.size+encoding.Slack)
	return stored, r.readAt(stored, at.offset)
}

func (r *Reader) readAt(dst []byte, offset int64) error {
	n, err := r.file.ReadAt(dst, offset)
	switch {
	case n == len(dst):
		return nil
	case errors.Is(err, io.EOF):
		err = fmt.Errorf("%w: the file is shorter than its %d bytes", column.ErrCorrupt, r.size)
	}
	return r.errorAt(offset, err)
}

// errorAt says where err happened, unless it is nil.
func (r *Reader) errorAt(offset int64, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("segment %s: page at %d: %w", r.name, offset, err)
}

func (r *Reader) corruptAt(offset int64, format string, args ...any) error {
	if file, remote := r.file.(RemoteFile); remote {
		file.Forget() // The bytes may have been damaged on their way here.
	}
	return r.errorAt(offset, fmt.Errorf("%w: %s", column.ErrCorrupt, fmt.Sprintf(format, args...)))
}

// openPage verifies a stored page, and returns its body and the memory that keeping the body takes.
func (r *Reader) openPage(page []byte, offset int64) (body []byte, memory int, err error) {
	if len(page) < pageHeaderSize {
		return nil, 0, r.corruptAt(offset, "only %d bytes", len(page))
	}
	if got, want := checksum(page, offset), binary.LittleEndian.Uint32(page); got != want {
		return nil, 0, r.corruptAt(offset, "checksum %08x, want %08x", got, want)
	}
	switch body = page[pageHeaderSize:]; page[4] {
	case plainCodec:
		if r.file != nil {
			memory = cap(page)
		}
		return body, memory, nil
	case zstdCodec:
		if body, err = zstdDecoder().DecodeAll(body, nil); err != nil {
			return nil, 0, r.corruptAt(offset, "%v", err)
		}
		body = copyWithSlack(body)
		return body, cap(body), nil
	default:
		return nil, 0, r.corruptAt(offset, "unknown codec %d", page[4])
	}
}

// readPage is fetch, then openPage.
func (r *Reader) readPage(at extent) (body []byte, memory int, err error) {
	page, err := r.fetch(at)
	if err != nil {
		return nil, 0, err
	}
	return r.openPage(page, at.offset)
}
