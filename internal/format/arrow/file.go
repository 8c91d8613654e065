package arrow

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/columnar"
)

// A file is
//
//	fileMagic | zeros up to its writer's alignment | a stream | footer | the footer's size (4 bytes) | "ARROW1"
//
// The footer repeats the schema, and locates the other messages. Polars writes files that can
// be read only through it: their first schema has no frame, and dictionaries may follow their rows.
const (
	fileMagic    = "ARROW1\x00\x00"
	maxAlignment = 64
	// HeadBytes is how much of an input IsFile and NeedsFooter must see.
	HeadBytes = maxAlignment + 4
)

// IsFile reports whether an input is in the file format.
func IsFile(head []byte) bool { return bytes.HasPrefix(head, []byte(fileMagic)) }

// NeedsFooter reports whether an input is a file that NewReader cannot take from its start.
func NeedsFooter(head []byte) bool {
	return IsFile(head) && !bytes.HasPrefix(head[streamStart(head):], []byte("\xff\xff\xff\xff"))
}

// streamStart returns where the stream in a file starts.
func streamStart(head []byte) int {
	return (len(head) - len(bytes.TrimLeft(head[len(fileMagic):], "\x00"))) &^ 7
}

// OpenFile reads an IPC file through its footer.
func OpenFile(file io.ReaderAt, size int64, options columnar.Options) (format.Reader, error) {
	footer, blocks, err := readFooter(&columnar.Window{File: file, Size: size})
	if err != nil {
		return nil, fmt.Errorf("arrow: %w", err)
	}
	s := &stream{r: bufio.NewReader(nil)}
	return newReader(footer.table(1), nil, func(buffer []byte, share *columnar.Share) (Message, error) {
		if len(blocks) == 0 {
			return Message{}, io.EOF
		}
		s.r.Reset(io.NewSectionReader(file, blocks[0].start, blocks[0].end-blocks[0].start))
		blocks = blocks[1:]
		m, err := s.next(buffer, share)
		if errors.Is(err, io.EOF) || errors.Is(err, errCutStream) {
			err = errBadMetadata
		}
		return m, err
	}, options)
}

// extent is where one message lies.
type extent struct{ start, end int64 }

// readFooter also returns the dictionaries and then the record batches.
func readFooter(w *columnar.Window) (footer table, blocks []extent, _ error) {
	const tailBytes, blockBytes = 10, 24
	tail, err := w.Read(max(w.Size-tailBytes, 0), tailBytes)
	if err != nil || string(tail[4:]) != fileMagic[:6] {
		return footer, nil, cmp.Or(err, errors.New("the file is cut short: it does not end in "+fileMagic[:6]))
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	if size > maxMetadataBytes {
		return footer, nil, errBadMetadata
	}
	start := w.Size - tailBytes - size
	data, err := w.Read(start, size)
	if err != nil {
		return footer, nil, err
	}
	footer = Message{Metadata: data}.root()
	for _, field := range []int{2, 3} {
		list, _ := footer.vector(field, blockBytes)
		for b := range slices.Chunk(list, blockBytes) {
			at := int64(binary.LittleEndian.Uint64(b))
			blocks = append(blocks, extent{at, at + int64(binary.LittleEndian.Uint32(b[8:])) + int64(binary.LittleEndian.Uint64(b[16:]))})
		}
	}
	// The messages must fill the file, so that a damaged list can neither drop nor repeat one.
	end, slack := int64(0), 2*size+4*maxAlignment // The first follows the schema.
	for _, b := range slices.SortedFunc(slices.Values(append(slices.Clip(blocks), extent{start, w.Size})), func(a, b extent) int { return cmp.Compare(a.start, b.start) }) {
		if footer.bad || b.start < end || b.start > end+slack || b.end <= b.start || b.end > w.Size {
			return footer, nil, errBadMetadata
		}
		end, slack = b.end, 8+maxAlignment
	}
	return footer, blocks, nil
}
