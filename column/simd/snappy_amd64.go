//go:build !purego

package simd

import (
	"encoding/binary"
	"unsafe"
)

// snappyTables is laid out as the kernel expects.
type snappyTables struct {
	tags [256]snappyTag
	// patterns holds, for each offset up to 16, the shuffle that repeats so many bytes.
	patterns [16][64]byte
}

// snappyTag describes an element. Its offset is high and the bits in mask of what follows the tag.
// An offset below least sends the kernel to its rare cases.
type snappyTag struct{ length, high, mask, least uint16 }

var snappy = func() (t snappyTables) {
	const longestLiteral = 60 // Of those whose length is in the tag.
	for tag := range uint16(len(t.tags)) {
		n := tag>>2 + 1
		switch kind := tag & 3; {
		case kind == 0 && n <= longestLiteral:
			t.tags[tag] = snappyTag{length: n}
		case kind == 0:
			t.tags[tag] = snappyTag{length: n - longestLiteral, least: 1}
		case kind == 1:
			t.tags[tag] = snappyTag{length: tag>>2&7 + 4, high: tag >> 5 << 8, mask: 0xff, least: tag>>2&7 + 4}
		case kind == 2:
			t.tags[tag] = snappyTag{length: n, mask: 0xffff, least: n}
		default:
			t.tags[tag] = snappyTag{length: n, least: 1}
		}
	}
	for period := range t.patterns {
		for i := range t.patterns[period] {
			t.patterns[period][i] = byte(i % (period + 1))
		}
	}
	return t
}()

// unsnap reports whether it has filled dst from the whole of src.
func unsnap(dst, src []byte) bool {
	// The kernel reads up to reach bytes from a tag on.
	const reach, block = 1 + UnsnapSlack, 32 << 10
	size, header := binary.Uvarint(src)
	if !hasAVX2 || header <= 0 || header > binary.MaxVarintLen32 || size != uint64(len(dst)) || cap(dst)-len(dst) < UnsnapSlack {
		return false
	}
	var padded [2 * reach]byte
	end := 0
	for src = src[header:]; len(src) > 0; {
		stop := min(len(src)-reach, block)
		if stop <= 0 {
			src, stop = padded[:copy(padded[:], src)], len(src)
		}
		var read int
		if read, end = unsnapAVX2(dst, src, end, stop, (*byte)(unsafe.Pointer(&snappy))); read < 0 || read > len(src) {
			return false
		}
		src = src[read:]
	}
	return end == len(dst)
}
