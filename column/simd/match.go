package simd

import "encoding/binary"

//go:generate go run -C gen ./match -out ../match_amd64.s -stubs ../match_stubs_amd64.go -pkg simd

// MatchSet sets bit i of dst to bit values[i] of set, which is not empty.
// A value past the set gets either answer.
func MatchSet(dst []uint64, values []uint32, set []uint64) {
	done := matchSet(dst[:len(values)/64], values, set)
	fillMask(dst, done, len(values), func(i int) bool { return set[min(int(values[i]>>6), len(set)-1)]>>(values[i]&63)&1 != 0 })
}

// RunStarts sets bit i of dst to whether values[i] is the first or differs from the one before.
func RunStarts(dst []uint64, values []int64) {
	done := repeats(dst[:max(0, len(values)-1)/64], values)
	carry := uint64(0)
	for i, same := range dst[:done] {
		dst[i], carry = ^(same<<1 | carry), same>>63
	}
	fillMask(dst, done, len(values), func(i int) bool { return i == 0 || values[i] != values[i-1] })
}

// PackBools sets bit i of dst to flags[i].
func PackBools(dst []uint64, flags []bool) {
	const gather = 0x0102040810204080 // Multiplying moves the low bit of each byte to the top byte.
	bytes, words := Reinterpret[byte](flags), len(flags)/64
	for w := range words {
		var word uint64
		for i, part := 0, bytes[w*64:][:64]; i < 64; i += 8 {
			word |= binary.LittleEndian.Uint64(part[i:]) * gather >> 56 << i
		}
		dst[w] = word
	}
	fillMask(dst, words, len(flags), func(i int) bool { return flags[i] })
}

// UnpackBools sets dst[i] to whether bit i of mask equals want.
func UnpackBools(dst []bool, mask []uint64, want bool) {
	flip := uint64(0)
	if !want {
		flip = ^flip
	}
	for i := 64 * unpackBools(dst, mask[:len(dst)/64], flip); i < len(dst); i++ {
		dst[i] = (mask[i>>6]^flip)>>(i&63)&1 != 0
	}
}
