//go:build !purego

package simd

// maxNarrowWidth is the widest value that a 4-byte load reaches at any bit.
const maxNarrowWidth = 25

// A plan tells a kernel how to spread one group of packed values over its lanes.
// A group is 8 values, or 16 in the narrow lanes of AVX-512.
//
//	0          8        16       20       21
//	| shuffle  | shifts | starts | stride | mask |
type plan = [22]uint64

// The plans for each width, for AVX2 and for AVX-512.
var narrowPlans, widePlans = makePlans(4, maxNarrowWidth), makePlans(8, 64)

func makePlans(lane, widest int) (plans [2][]plan) {
	for level := range plans {
		plans[level] = make([]plan, widest+1)
		values, reach := 8, 16/lane // AVX2 shuffles within 16 bytes.
		if level == 1 {
			values, reach = 64/lane, 64/lane
		}
		for width := range plans[level] {
			p := &plans[level][width]
			bytes := Reinterpret[byte](p[:])
			for i := range values {
				start := i / reach * reach * width / 8
				for b := range lane {
					bytes[i*lane+b] = byte(i*width/8 - start + b)
				}
				bytes[64+i*lane], p[16+i/reach] = byte(i*width%8), uint64(start)
			}
			p[20], p[21] = uint64(values*width/8), widthMask(width)
		}
	}
	return plans
}

// packedWords returns how many of the given groups of 64 values a kernel may read without leaving src.
func packedWords(words int, src []byte, width int) int {
	room := len(src)
	if width < 64 { // Only then does a load reach past its group.
		room -= PackedSlack
	}
	switch {
	case !hasAVX2 || room < 0:
		return 0
	case words*8*width <= room:
		return words
	default:
		return room / (8 * width)
	}
}

func unpack32(dst []uint32, src []byte, width int, base, scale uint64) (done int) {
	done = 64 * packedWords(len(dst)/64, src, width)
	switch {
	case done == 0 || width > maxNarrowWidth:
		return 0
	case hasAVX512:
		unpack32AVX512(dst[:done], src, &narrowPlans[1][width], base, scale)
	default:
		unpack32AVX2(dst[:done], src, &narrowPlans[0][width], base, scale)
	}
	return done
}

func unpack64(dst []int64, src []byte, width int, base, scale uint64) (done int) {
	done = 64 * packedWords(len(dst)/64, src, width)
	switch {
	case done == 0:
	case hasAVX512 && scale == 1:
		unpack64AVX512(dst[:done], src, &widePlans[1][width], base, scale)
	case hasAVX512:
		unpack64ScaledAVX512(dst[:done], src, &widePlans[1][width], base, scale)
	case scale == 1:
		unpack64AVX2(dst[:done], src, &widePlans[0][width], base, scale)
	default:
		unpack64ScaledAVX2(dst[:done], src, &widePlans[0][width], base, scale)
	}
	return done
}

func matchPacked(dst []uint64, src []byte, width int, low, span uint64) (words int) {
	words = packedWords(len(dst), src, width)
	switch {
	case words == 0:
	case hasAVX512 && width <= maxNarrowWidth:
		match32AVX512(dst[:words], src, &narrowPlans[1][width], low, span)
	case hasAVX512:
		match64AVX512(dst[:words], src, &widePlans[1][width], low, span)
	case width <= maxNarrowWidth:
		match32AVX2(dst[:words], src, &narrowPlans[0][width], low, span)
	default:
		match64AVX2(dst[:words], src, &widePlans[0][width], low, span)
	}
	return words
}

// A writePlan tells a kernel how to pack 8 values of over 8 bits, of which at most two share a byte.
// The even values, and the odd ones, each have an order of bytes and a mask of those that they write to.
//
//	0        8        24      26
//	| shifts | orders | taken | mask |
type writePlan = [27]uint64

var writePlans = func() (plans [65]writePlan) {
	for width := range plans {
		p := &plans[width]
		for i := range 8 {
			first, last := i*width/8, ((i+1)*width-1)/8
			for at := first; at <= last; at++ {
				Reinterpret[byte](p[8+i%2*8:])[at] = byte(8*i + at - first)
				p[24+i%2] |= 1 << at
			}
			p[i], p[26] = uint64(i*width%8), widthMask(width)
		}
	}
	return plans
}()

// pack returns how many values it has written, a multiple of 8. dst must have PackedSlack to spare.
func pack(dst []byte, values []int64, base int64, width int) (done int) {
	const block = 8192
	for hasAVX512 && len(values)-done >= 8 {
		to, part := dst[done/8*width:], values[done:min(done+block, len(values)&^7)]
		if width <= 8 {
			packNarrowAVX512(to, part, base, width, widthMask(width)*0x0101010101010101)
		} else {
			packWideAVX512(to, part, base, width, &writePlans[width])
		}
		done += len(part)
	}
	return done
}
