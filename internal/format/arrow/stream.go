package arrow

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/columnar"
)

// A stream is messages, then an end marker: a message with no metadata.
//
//	0xffffffff (left out by old writers) | the metadata's size (4 bytes) | metadata | body
const (
	continuation     = 0xffffffff
	maxMetadataBytes = 64 << 20
)

var errCutStream = errors.New("the data is cut short: it ends before Arrow's end-of-stream marker")

// NewReader reads IPC streams of one schema that follow each other, or the stream in a file.
func NewReader(r io.Reader, options columnar.Options) (format.Reader, error) {
	s := &stream{r: bufio.NewReader(r)}
	if head, _ := s.r.Peek(HeadBytes); IsFile(head) {
		s.isFile = true
		_, _ = s.r.Discard(streamStart(head)) // They are buffered.
	}
	return readFrom(s.next, options)
}

type stream struct {
	r      *bufio.Reader
	isFile bool
}

func (s *stream) next(buffer []byte, share *columnar.Share) (Message, error) {
	size, err := s.readSize()
	for ; err == nil && size == 0; size, err = s.readSize() {
		if _, err := s.r.Peek(1); s.isFile {
			return Message{}, io.EOF
		} else if err != nil {
			return Message{}, err
		}
	}
	if err != nil {
		return Message{}, err
	}
	if size > maxMetadataBytes {
		return Message{}, fmt.Errorf("not Arrow IPC data: a message claims %d bytes of metadata", size)
	}
	var m Message
	if m.Metadata, err = s.read(nil, size, share); err != nil {
		return m, err
	}
	metadata := flatbuffer{data: m.Metadata}
	switch size = metadata.root().scalar(3, 8, 0); {
	case metadata.bad || size < 0:
		return m, errBadMetadata
	case size > 0 && metadata.root().scalar(1, 1, 0) == headerSchema:
		return m, errBadMetadata
	case size > MaxMessageBytes:
		return m, errLargeMessage
	}
	m.Body, err = s.read(buffer, size, share)
	return m, err
}

func (s *stream) readSize() (int, error) {
	word, err := s.read(nil, 4, new(columnar.Share))
	if err == nil && binary.LittleEndian.Uint32(word) == continuation {
		word, err = s.read(word, 4, new(columnar.Share))
	}
	if err != nil {
		return 0, err
	}
	return int(binary.LittleEndian.Uint32(word)), nil
}

// read grows its buffer as the bytes arrive, so that a false size costs little.
func (s *stream) read(data []byte, size int, share *columnar.Share) ([]byte, error) {
	const firstStep, growth = 1 << 20, 4
	for data = data[:0]; len(data) < size; {
		done, goal := len(data), min(size, max(firstStep, cap(data), growth*len(data)))
		if err := share.HoldInput(goal); err != nil {
			return nil, err
		}
		data = slices.Grow(data, goal-done)[:goal]
		if _, err := io.ReadFull(s.r, data[done:]); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, errCutStream
		} else if err != nil {
			return nil, err
		}
	}
	return data, nil
}
