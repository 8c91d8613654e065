package simd

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"
)

//go:generate go run -C gen ./pack -out ../pack_amd64.s -stubs ../pack_stubs_amd64.go -pkg simd

// Packed values lie end to end, low bit first: value i takes the width bits from
// bit i*width on. A width is 64 or at most MaxPackedWidth, so that one 8-byte
// load reaches any value. The readers are fastest when src goes on for
// PackedSlack bytes past the values; what those hold does not matter.
const (
	MaxPackedWidth = 56
	PackedSlack    = 64
)

// Lane is a type that values are decoded to.
type Lane interface{ uint32 | int64 }

// PackedWidth returns the least width that holds x.
func PackedWidth(x uint64) int {
	if width := bits.Len64(x); width <= MaxPackedWidth {
		return width
	}
	return 64
}

// PackedSize returns the bytes that n values take.
func PackedSize(n, width int) int { return (n*width + 7) / 8 }

func widthMask(width int) uint64 { return 1<<uint(width) - 1 }

// AppendPacked appends the low width bits of each value minus base. It may overwrite the PackedSlack bytes after them.
func AppendPacked(dst []byte, values []int64, base int64, width int) []byte {
	if width == 0 {
		return dst
	}
	start, size := len(dst), PackedSize(len(values), width)
	dst = slices.Grow(dst, size+PackedSlack)
	out, mask, shift := dst[start:start+size+PackedSlack], widthMask(width), uint(width)&63
	done := pack(out, values, base, width)
	out, values = out[done/8*width:], values[done:]
	if width == 64 {
		for i, x := range values {
			binary.LittleEndian.PutUint64(out[8*i:], uint64(x-base))
		}
		return dst[:start+size]
	}
	var at, pending uint64 // The bits written, and those of them in an unfinished byte.
	put := func(x uint64, bits uint) {
		used := at & 7
		x = pending | x<<used
		binary.LittleEndian.PutUint64(out[at>>3:at>>3+8], x)
		at, pending = at+uint64(bits), x>>((used+uint64(bits))&56)
	}
	// Joining values first shortens the chain of dependent steps.
	if width <= MaxPackedWidth/4 {
		for ; len(values) >= 4; values = values[4:] {
			low := uint64(values[0]-base)&mask | uint64(values[1]-base)&mask<<shift
			high := uint64(values[2]-base)&mask | uint64(values[3]-base)&mask<<shift
			put(low|high<<(2*shift&63), 4*shift)
		}
	} else if width <= MaxPackedWidth/2 {
		for ; len(values) >= 2; values = values[2:] {
			put(uint64(values[0]-base)&mask|uint64(values[1]-base)&mask<<shift, 2*shift)
		}
	}
	for _, x := range values {
		put(uint64(x-base)&mask, shift)
	}
	return dst[:start+size]
}

// PackedAt returns value i.
func PackedAt(src []byte, i, width int) uint64 {
	bit := uint(i * width)
	src = src[bit>>3:]
	if len(src) < 8 {
		var padded [8]byte
		copy(padded[:], src)
		src = padded[:]
	}
	return binary.LittleEndian.Uint64(src) >> (bit & 7) & widthMask(width)
}

// PickPacked sets dst[i] to base + scale*(value rows[i]), wrapping.
func PickPacked[T Lane](dst []T, src []byte, rows []uint32, width int, base, scale T) {
	dst, mask := dst[:len(rows)], widthMask(width)
	prefetchPacked(src, rows[:min(len(rows), mostPrefetched)], uint64(width))
	for i, row := range rows {
		if bit := uint(row) * uint(width); bit>>3+8 <= uint(len(src)) {
			dst[i] = base + scale*T(binary.LittleEndian.Uint64(src[bit>>3:bit>>3+8])>>(bit&7)&mask)
		} else {
			dst[i] = base + scale*T(PackedAt(src, int(row), width))
		}
	}
}

// noBits gives values of no width the slack that their page may lack.
var noBits [PackedSlack]byte

// Unpack sets dst[i] to base + scale*(value i), wrapping.
func Unpack[T Lane](dst []T, src []byte, width int, base, scale T) {
	var done int
	if width == 0 {
		src = noBits[:]
	}
	if unsafe.Sizeof(base) == 4 {
		done = unpack32(Reinterpret[uint32](dst), src, width, uint64(base), uint64(scale))
	} else {
		done = unpack64(Reinterpret[int64](dst), src, width, uint64(base), uint64(scale))
	}
	for i := done; i < len(dst); i++ {
		dst[i] = base + scale*T(PackedAt(src, i, width))
	}
}

// Reinterpret returns the memory of s as a slice of another type. Neither may hold pointers.
func Reinterpret[To, From any](s []From) []To {
	from, to := int(unsafe.Sizeof(*new(From))), int(unsafe.Sizeof(*new(To)))
	if cap(s)*from < to {
		return nil // Not even a pointer to one To would be valid.
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), cap(s)*from/to)[:len(s)*from/to]
}

// MatchPacked sets bit i of dst to whether value i of n lies from low to high.
// It needs low <= high, and high must fit the width.
func MatchPacked(dst []uint64, src []byte, n, width int, low, high uint64) {
	dst = dst[:(n+63)/64]
	done := matchPacked(dst[:n/64], src, width, low, high-low)
	fillMask(dst, done, n, func(i int) bool { return PackedAt(src, i, width)-low <= high-low })
}

// MatchInts sets bit i of dst to whether values[i] lies from low to high.
func MatchInts(dst []uint64, values []int64, low, high int64) {
	n, span := len(values), uint64(high-low)
	if dst = dst[:(n+63)/64]; low > high {
		clear(dst)
		return
	}
	done := matchPacked(dst[:n/64], Reinterpret[byte](values), 64, uint64(low), span)
	fillMask(dst, done, n, func(i int) bool { return uint64(values[i]-low) <= span })
}

// fillMask sets the words of a mask of n rows, from word first on, to the results of test.
func fillMask(dst []uint64, first, n int, test func(i int) bool) {
	for w := first; w*64 < n; w++ {
		var word uint64
		for i := min(n, w*64+64) - 1; i >= w*64; i-- {
			if word <<= 1; test(i) {
				word |= 1
			}
		}
		dst[w] = word
	}
}
