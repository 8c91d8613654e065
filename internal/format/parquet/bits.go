package parquet

import (
	"encoding/binary"

	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/format/columnar"
)

var errCutPage = columnar.Corruptf("a page holds fewer values than its header says")

type packable interface{ uint8 | uint32 | int64 }

// unpack fills dst with values of width bits from data, lowest bit first, starting at value first.
// The caller has checked that data holds them.
func unpack[T packable](dst []T, data []byte, first, width int) {
	head := min(-first&7, len(dst)) // The kernels start on a whole byte.
	if width > simd.MaxPackedWidth {
		head = len(dst)
	}
	for i := range head {
		var padded [9]byte
		at := uint((first + i) * width)
		copy(padded[:], data[at>>3:])
		x := binary.LittleEndian.Uint64(padded[:])>>(at&7) | uint64(padded[8])<<(64-at&7)
		dst[i] = T(x & (1<<width - 1))
	}
	if head == len(dst) {
		return
	}
	data = data[(first+head)*width/8:]
	switch rest := any(dst[head:]).(type) {
	case []uint32:
		simd.Unpack(rest, data, width, 0, 1)
	case []int64:
		simd.Unpack(rest, data, width, 0, 1)
	case []level:
		unpackLevels(rest, data, width)
	}
}

func unpackLevels(dst []level, data []byte, width int) {
	for ; width == 1 && len(dst) >= 8; dst, data = dst[8:], data[1:] {
		// Copy the byte to eight lanes, keep another bit in each, and carry that to the lane's top.
		lanes := uint64(data[0])*0x0101010101010101&0x8040201008040201 + 0x7f7f7f7f7f7f7f7f
		binary.LittleEndian.PutUint64(dst, lanes>>7&0x0101010101010101)
	}
	for i := range dst {
		dst[i] = level(simd.PackedAt(data, i, width))
	}
}

func fill[T any](s []T, x T) {
	if len(s) == 0 {
		return
	}
	s[0] = x
	for done := 1; done < len(s); done *= 2 {
		copy(s[done:], s[:done])
	}
}

// hybrid decodes the mix of runs and bit-packing that holds levels and dictionary codes.
// Each stretch starts with a varint: twice the length of a run, whose value follows in whole
// bytes, or one more than twice the number of groups of eight packed values.
type hybrid[T packable] struct {
	data  []byte
	width int

	left   int // Values left in the current stretch.
	value  T
	packed []byte // Nil in a run.
	at     int
}

func (h *hybrid[T]) read(dst []T) error {
	for len(dst) > 0 {
		if h.left == 0 {
			if err := h.nextStretch(); err != nil {
				return err
			}
		}
		n := min(len(dst), h.left)
		if h.packed == nil {
			fill(dst[:n], h.value)
		} else {
			unpack(dst[:n], h.packed, h.at, h.width)
		}
		dst, h.left, h.at = dst[n:], h.left-n, h.at+n
	}
	return nil
}

func (h *hybrid[T]) nextStretch() error {
	head, size := binary.Uvarint(h.data)
	if size <= 0 || head >= 1<<33 {
		return errCutPage
	}
	h.data, h.left = h.data[size:], int(head>>1)
	if head&1 == 1 && h.width > 0 {
		size = min(h.left*h.width, len(h.data)) // A writer may leave out the padding of the last group.
		h.packed, h.at, h.left, h.data = h.data, 0, size*8/h.width, h.data[size:]
		return nil
	}
	if head&1 == 1 {
		h.left *= 8
	}
	if size = (h.width + 7) / 8; size > len(h.data) {
		return errCutPage
	}
	var value [4]byte
	copy(value[:], h.data[:size])
	h.value, h.packed, h.data = T(binary.LittleEndian.Uint32(value[:])), nil, h.data[size:]
	return nil
}

// repackLevels rewrites n levels of the old BIT_PACKED encoding, highest bit first, as a hybrid stretch.
func repackLevels(data []byte, n, width int) []byte {
	out := binary.AppendUvarint(nil, uint64((n+7)/8*2+1))
	head := len(out)
	out = append(out, make([]byte, len(data))...)
	for from := range n * width {
		to := from - from%width + width - 1 - from%width
		out[head+to/8] |= data[from/8] >> (7 - from%8) & 1 << (to % 8)
	}
	return out
}

// cutPrefixed splits data after a part that starts with its length as four bytes.
func cutPrefixed(data []byte) (part, rest []byte, err error) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, nil, errCutPage
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}
