package arrow

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/doric-db/doric/internal/format"
)

// A stream is messages, then an end marker: a message with no metadata.
//
//	0xffffffff (left out by old writers) | the metadata's size (4 bytes) | metadata | body
//
// A file is fileMagic, a stream, and a footer, which only repeats what the stream says.
const (
	fileMagic        = "ARROW1\x00\x00"
	continuation     = 0xffffffff
	maxMetadataBytes = 64 << 20
)

var errCutStream = errors.New("the data is cut short: it ends before Arrow's end-of-stream marker")

// NewReader reads an IPC file, or IPC streams of one schema that follow each other.
// Timestamps that have a time zone are read as times in zone; nil means UTC.
func NewReader(r io.Reader, zone *time.Location) (format.Reader, error) {
	s := &stream{r: bufio.NewReader(r)}
	if head, _ := s.r.Peek(len(fileMagic)); string(head) == fileMagic {
		s.isFile = true
		_, _ = s.r.Discard(len(fileMagic)) // They are buffered.
	}
	return NewMessageReader(s.next, zone)
}

type stream struct {
	r      *bufio.Reader
	isFile bool
}

func (s *stream) next() (Message, error) {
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
	if m.Metadata, err = s.read(size); err != nil {
		return m, err
	}
	metadata := flatbuffer{data: m.Metadata}
	switch size = metadata.root().scalar(3, 8, 0); {
	case metadata.bad || size < 0:
		return m, errBadMetadata
	case size > MaxMessageBytes:
		return m, errLargeMessage
	}
	m.Body, err = s.read(size)
	return m, err
}

func (s *stream) readSize() (int, error) {
	word, err := s.read(4)
	if err == nil && binary.LittleEndian.Uint32(word) == continuation {
		word, err = s.read(4)
	}
	if err != nil {
		return 0, err
	}
	return int(binary.LittleEndian.Uint32(word)), nil
}

// read grows its buffer as the bytes arrive, so that a false size costs little.
func (s *stream) read(size int) (data []byte, _ error) {
	const firstStep, growth = 8 << 20, 4
	for len(data) < size {
		done, goal := len(data), min(size, max(firstStep, growth*len(data)))
		data = slices.Grow(data, goal-done)[:goal]
		if _, err := io.ReadFull(s.r, data[done:]); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, errCutStream
		} else if err != nil {
			return nil, err
		}
	}
	return data, nil
}
