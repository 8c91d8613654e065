package alpha

import (
	"encoding/binary"
	"slices"

	"github.com/pierrec/lz4/v4"

	"github.com/doric-db/doric/segment/encoding/rle"
)

// A stream is a series of chunks, whose decoded bytes are joined:
//
//	0            1        4          8
//	+------------+--------+----------+---------+
//	| compressed | length | (unused) | payload |
//	+------------+--------+----------+---------+
const chunkHeadSize = 8

// maxRunBytes is more than the longest run takes: 512 values and 31 patches of 8 bytes.
const maxRunBytes = 4608

// extent is where a stream lies in the file.
type extent struct{ start, end int64 }

// position is a place in a stream. The zero position is its start.
type position struct {
	chunk  int64 // From the stream's start.
	offset int   // In the decoded chunk.
	skip   int   // Values of the run there that come before the place.
}

// stream decodes part of one stream, and says where the next part starts.
type stream struct {
	segment *Segment
	extent
	next int64 // The chunk after those loaded, from start.

	decoded    []byte
	used, skip int
	chunks     []position // Of those loaded, with offsets into decoded.
	stored     []byte
	input      rle.Input
}

func (s *stream) open(segment *Segment, e extent, at position) {
	s.segment, s.extent, s.next = segment, e, at.chunk
	s.decoded, s.used, s.skip, s.chunks = s.decoded[:0], at.offset, at.skip, s.chunks[:0]
}

func (s *stream) position() position {
	for _, c := range slices.Backward(s.chunks) {
		if c.offset <= s.used {
			return position{c.chunk, s.used - c.offset, s.skip}
		}
	}
	return position{s.next, s.used, s.skip}
}

// peek returns the unread bytes: at least n, or all that the stream has left.
func (s *stream) peek(n int) ([]byte, error) {
	for len(s.decoded)-s.used < n && s.start+s.next < s.end {
		if err := s.loadChunk(); err != nil {
			return nil, err
		}
	}
	return s.decoded[min(s.used, len(s.decoded)):], nil
}

func (s *stream) loadChunk() (err error) {
	at := s.start + s.next
	s.stored = slices.Grow(s.stored[:0], chunkHeadSize+s.segment.chunkSize)
	s.stored = s.stored[:min(int64(chunkHeadSize+s.segment.chunkSize), s.end-at)]
	if err := readAt(s.segment.file, s.stored, at); err != nil {
		return err
	}
	if len(s.stored) < chunkHeadSize {
		return corrupt("the chunk at %d is cut short", at)
	}
	kind, end := s.stored[0], chunkHeadSize+int(binary.LittleEndian.Uint32(s.stored)>>8)
	if kind > 1 || end > len(s.stored) {
		return corrupt("the chunk at %d has type %d and length %d", at, kind, end-chunkHeadSize)
	}
	payload, before := s.stored[chunkHeadSize:end], len(s.decoded)
	s.chunks = append(s.chunks, position{chunk: s.next, offset: before})
	s.next += int64(end)
	switch {
	case kind == 0:
		s.decoded = append(s.decoded, payload...)
	case s.segment.compression == lzoCompression:
		s.decoded, err = decompressLZO(s.decoded, payload, s.segment.chunkSize)
	default:
		s.decoded = slices.Grow(s.decoded, s.segment.chunkSize)
		n, err := lz4.UncompressBlock(payload, s.decoded[before:before+s.segment.chunkSize])
		if err != nil {
			return corrupt("the chunk at %d: %v", at, err)
		}
		s.decoded = s.decoded[:before+n]
	}
	return err
}

// bytes returns the next n bytes, valid until the stream is opened again.
func (s *stream) bytes(n int) ([]byte, error) {
	b, err := s.peek(n)
	if err != nil {
		return nil, err
	} else if len(b) < n {
		return nil, corrupt("the stream at %d lacks %d bytes", s.start, n-len(b))
	}
	s.used += n
	return b[:n], nil
}

// readRuns resizes dst to the next n values of a run-length stream. appendRun decodes one run from s.input.
func readRuns[T any](dst []T, s *stream, n int, appendRun func([]T) ([]T, error)) ([]T, error) {
	for dst = dst[:0]; len(dst) < n; {
		src, err := s.peek(maxRunBytes)
		if err != nil {
			return nil, err
		}
		before := len(dst)
		s.input.Data = src
		if dst, err = appendRun(dst); err != nil || len(dst)-before <= s.skip {
			return nil, corrupt("the stream at %d has no valid run after %d bytes", s.start, s.next)
		}
		size := len(dst) - before
		dst = slices.Delete(dst, before, before+s.skip)
		if len(dst) > n {
			s.skip = size - (len(dst) - n)
		} else {
			s.used, s.skip = s.used+len(src)-len(s.input.Data), 0
		}
	}
	return dst[:n], nil
}
