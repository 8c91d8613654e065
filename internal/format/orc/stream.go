package orc

import (
	"errors"
	"fmt"
	"io"

	"github.com/doric-db/doric/internal/format/block"
	"github.com/doric-db/doric/internal/format/columnar"
	"github.com/doric-db/doric/segment/encoding/rle"
)

// codecs is indexed by CompressionKind.
var codecs = [...]block.Codec{nil, block.Deflate, block.Snappy, block.LZO, block.LZ4, block.Zstd, block.Brotli}

const (
	chunkHeaderBytes = 3
	maxChunkBytes    = 1 << 23  // The most that a chunk's header can state.
	plainChunkBytes  = 64 << 10 // How much of an uncompressed stream is read at once.
	maxMetadataBytes = 256 << 20
)

type extent struct{ start, size int64 }

// stream reads a part of the file a chunk at a time. In a compressed file each chunk starts with
// three bytes, little-endian: twice its length, plus one if it was left uncompressed.
type stream struct {
	rle.Input
	file   *file
	window columnar.Window
	extent extent
	at     int64 // Within the extent.
	buffer []byte
	share  columnar.Share
}

func (f *file) newStream(meter *columnar.Meter) *stream {
	s := &stream{file: f, window: f.window, share: columnar.Share{Meter: meter}}
	s.window.Share = s.share
	s.More = s.nextChunk
	return s
}

func (s *stream) start(e extent) { s.extent, s.at, s.Data = e, 0, nil }

func (s *stream) read(n int64) ([]byte, error) {
	if n > s.extent.size-s.at {
		return nil, columnar.Corruptf("a chunk runs past the end of its stream")
	}
	s.at += n
	return s.window.Read(s.extent.start+s.at-n, n)
}

func (s *stream) nextChunk() ([]byte, error) {
	switch left := s.extent.size - s.at; {
	case left <= 0:
		return nil, io.EOF
	case s.file.codec == nil:
		return s.read(min(left, plainChunkBytes))
	}
	b, err := s.read(chunkHeaderBytes)
	if err != nil {
		return nil, err
	}
	header := int64(b[0]) | int64(b[1])<<8 | int64(b[2])<<16
	if b, err = s.read(header >> 1); err != nil || header&1 == 1 {
		return b, err
	}
	if s.buffer, err = s.file.codec.Decompress(s.buffer, b, s.file.chunkBytes); err != nil {
		return nil, err
	}
	return s.buffer, s.share.Hold(cap(s.buffer))
}

// position is the numbers with which a row index entry locates each stream of a column in turn.
type position []int64

// next returns the next number, or one that no seek accepts.
func (p *position) next() int64 {
	if len(*p) == 0 {
		return -1
	}
	n := (*p)[0]
	*p = (*p)[1:]
	return n
}

var errBadPosition = columnar.Corruptf("the row index points outside a stream")

// seek moves to an offset in the stream and, if it is compressed, to an offset in that chunk.
func (s *stream) seek(p *position) error {
	s.at, s.Data = p.next(), nil
	var skip int64
	if s.file.codec != nil {
		skip = p.next()
	}
	if s.at < 0 || s.at > s.extent.size || skip < 0 || skip > maxChunkBytes {
		return errBadPosition
	}
	if skip == 0 {
		return nil
	}
	chunk, err := s.nextChunk()
	if errors.Is(err, io.EOF) || err == nil && skip > int64(len(chunk)) {
		return errBadPosition
	}
	if err == nil {
		s.Data = chunk[skip:]
	}
	return err
}

// parseExtent decompresses a message and passes it to read, which may keep its bytes.
func (f *file) parseExtent(what string, e extent, read func(value)) error {
	meter := f.NewMeter()
	defer meter.Release()
	s, share := f.newStream(meter), columnar.Share{Meter: meter}
	s.start(e)
	var data []byte
	chunk, err := s.nextChunk()
	for ; err == nil; chunk, err = s.nextChunk() {
		if len(data)+len(chunk) > maxMetadataBytes {
			return fmt.Errorf("the %s is larger than the limit of %d bytes", what, maxMetadataBytes)
		}
		if err = share.Hold(2 * (len(data) + len(chunk))); err != nil { // It is copied as it grows.
			break
		}
		data = append(data, chunk...)
	}
	if errors.Is(err, io.EOF) {
		err = parse(data, read)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}
