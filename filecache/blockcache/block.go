package blockcache

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"
)

// blockID names a range of a remote file: 16 bytes of the hash of the file's
// name, then the offset (8) and the length (4), big-endian. In hex it is the
// block's file name, so that listing a folder tells all there is to know.
type blockID [28]byte

const (
	blockSuffix = ".blk"
	folderCount = 256
)

func newBlockID(file [16]byte, offset, length int64) (id blockID) {
	copy(id[:], file[:])
	binary.BigEndian.PutUint64(id[16:], uint64(offset))
	binary.BigEndian.PutUint32(id[24:], uint32(length))
	return id
}

func parseBlockID(name string) (id blockID, ok bool) {
	digits, ok := strings.CutSuffix(name, blockSuffix)
	if !ok || len(digits) != 2*len(id) {
		return id, false
	}
	_, err := hex.Decode(id[:], []byte(digits))
	return id, err == nil
}

func (id blockID) name() string  { return hex.EncodeToString(id[:]) + blockSuffix }
func (id blockID) folder() byte  { return byte(id.hash()) }
func (id blockID) hash() uint64  { return xxh3.Hash(id[:]) }
func (id blockID) offset() int64 { return int64(binary.BigEndian.Uint64(id[16:])) }
func (id blockID) length() int64 { return int64(binary.BigEndian.Uint32(id[24:])) }

// storedBytes is the size of the block's file.
func (id blockID) storedBytes() int64 {
	return id.length() + (id.length()+frameBytes-1)/frameBytes*crc32.Size
}

// A block's file is a series of frames, so that a small read checks little:
//
//	+-------------------------------+--------+
//	| data (16 KiB; the last, less) | crc32c |  ...
//	+-------------------------------+--------+
//
// The checksum starts from the block's hash plus the frame's number, so a frame
// in the wrong place or file fails too.
const (
	frameBytes       = 16 << 10
	storedFrameBytes = frameBytes + crc32.Size
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	errDamaged = errors.New("a cached block fails its checksum")
	buffers    = sync.Pool{New: func() any { return new([]byte) }}
)

func (id blockID) checksum(frame int64, data []byte) uint32 {
	return crc32.Update(uint32(id.hash()>>32)+uint32(frame), castagnoli, data)
}

func (id blockID) write(w io.Writer, data []byte) error {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = (*buffer)[:0]
	for part := range slices.Chunk(data, frameBytes) {
		frame := int64(len(*buffer)) / storedFrameBytes
		*buffer = binary.LittleEndian.AppendUint32(append(*buffer, part...), id.checksum(frame, part))
	}
	_, err := w.Write(*buffer)
	return err
}

// read fills p from an offset within the block.
func (id blockID) read(r io.ReaderAt, p []byte, offset int64) error {
	frame, last := offset/frameBytes, (offset+int64(len(p))-1)/frameBytes
	size := int(min((last+1)*storedFrameBytes, id.storedBytes()) - frame*storedFrameBytes)
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = slices.Grow((*buffer)[:0], size)[:size]
	if n, err := r.ReadAt(*buffer, frame*storedFrameBytes); n < size {
		return err
	}
	skip := offset % frameBytes
	for stored := range slices.Chunk(*buffer, storedFrameBytes) {
		data := stored[:len(stored)-crc32.Size]
		if id.checksum(frame, data) != binary.LittleEndian.Uint32(stored[len(data):]) {
			return errDamaged
		}
		p, skip, frame = p[copy(p, data[skip:]):], 0, frame+1
	}
	return nil
}
