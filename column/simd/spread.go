package simd

import (
	"math/bits"
	"unsafe"
)

//go:generate go run -C gen ./spread -out ../spread_amd64.s -stubs ../spread_stubs_amd64.go -pkg simd

// SpreadSlack is the spare capacity in src that lets Scatter and Repeat run at full speed.
const SpreadSlack = 8

// sparse is the share of set bits below which visiting each beats a kernel.
const sparse = 12

// Scatter copies the values of src, in order, to the places of dst whose bit is set.
func Scatter[T Lane](dst, src []T, mask []uint64) {
	words := 0
	if len(src)*sparse > len(dst) {
		words, src = spreadWords(dst, src, mask, false)
	}
	used := 0
	for i := words; i < len(mask); i++ {
		for w := mask[i]; w != 0; w &= w - 1 {
			dst[i<<6+bits.TrailingZeros64(w)] = src[used]
			used++
		}
	}
}

// Repeat fills dst with runs of the values of src. Each set bit, as the first must be, starts a run.
func Repeat[T Lane](dst, src []T, starts []uint64) {
	if len(dst) == 0 || starts[0]&1 == 0 {
		return
	}
	words, rest := spreadWords(dst, src, starts, true)
	run := len(src) - len(rest) - 1
	for i := words * 64; i < len(dst); i++ {
		run += int(starts[i>>6] >> (i & 63) & 1)
		dst[i] = src[run]
	}
}

// CountUp keeps a count from start, which rises at each place of dst whose bit is clear.
// Such a place gets the count, and any other the count minus the next value of src.
func CountUp[T Lane](dst, src []T, mask []uint64, start T) {
	words, used := spreadable(dst, src, mask)
	if unsafe.Sizeof(start) != 4 || !countUp(Reinterpret[uint32](dst), Reinterpret[uint32](src), mask[:words], uint64(start)) {
		words, used = 0, 0
	}
	count := start + T(words*64-used)
	for i := words * 64; i < len(dst); i++ {
		if mask[i>>6]>>(i&63)&1 == 0 {
			count++
			dst[i] = count
		} else {
			dst[i] = count - src[used]
			used++
		}
	}
}

// spreadable returns how many whole words a kernel can take without leaving src's capacity, and the values that they use.
func spreadable[T Lane](dst, src []T, mask []uint64) (words, used int) {
	words = len(dst) / 64
	used = CountBits(mask[:words])
	for words > 0 && used+SpreadSlack > cap(src) {
		words--
		used -= bits.OnesCount64(mask[words])
	}
	return words, used
}

// spreadWords gives a kernel what it can take, and returns the values that are left.
func spreadWords[T Lane](dst, src []T, mask []uint64, runs bool) (words int, rest []T) {
	words, used := spreadable(dst, src, mask)
	rest = src[used:]
	if unsafe.Sizeof(src[0]) == 4 && spread32(Reinterpret[uint32](dst), Reinterpret[uint32](src), mask[:words], runs) ||
		unsafe.Sizeof(src[0]) == 8 && spread64(Reinterpret[int64](dst), Reinterpret[int64](src), mask[:words], runs) {
		return words, rest
	}
	return 0, src
}

// Compress copies the values of src whose bit is set to dst, which may be src, and returns them.
func Compress[T any](dst, src []T, mask []uint64) []T {
	n := 0
	for i, w := range mask {
		for ; w != 0; w &= w - 1 {
			dst[n] = src[i<<6+bits.TrailingZeros64(w)]
			n++
		}
	}
	return dst[:n]
}

// MaskRows writes the number of each set bit to dst, in ascending order, and
// returns how many there are. dst must have room for them all.
func MaskRows(dst []uint32, mask []uint64) int {
	const slack = 16 // The kernels store up to so many rows past the last.
	n, words := CountBits(mask), len(mask)
	dense := n*sparse >= 64*words
	if 4*n < words { // Most words are empty, which the loop below foresees.
		n, words = 0, 0
	}
	for words > 0 && n+slack > len(dst) {
		words--
		n -= bits.OnesCount64(mask[words])
	}
	if !maskRows(dst, mask[:words], dense) {
		n, words = 0, 0
	}
	for i := words; i < len(mask); i++ {
		for w := mask[i]; w != 0; w &= w - 1 {
			dst[n] = uint32(i<<6 + bits.TrailingZeros64(w))
			n++
		}
	}
	return n
}

// Deposit moves the bits of src, in order, to the places that are set in mask, and clears
// the other bits of dst. src must have two words more than the whole words that it gives.
func Deposit(dst, src, mask []uint64) {
	if deposit(dst[:len(mask)], src[:CountBits(mask)/64+2], mask) {
		return
	}
	used := 0
	for i, w := range mask {
		var word uint64
		for ; w != 0; w &= w - 1 {
			word |= w & -w & -(src[used>>6] >> (used & 63) & 1)
			used++
		}
		dst[i] = word
	}
}

// Prefetch starts to load the memory at p into the processor's cache.
func Prefetch[T any](p *T) { prefetchLine((*byte)(unsafe.Pointer(p))) }
