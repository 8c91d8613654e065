package simd

//go:generate go run -C gen ./digits -out ../digits_amd64.s -stubs ../digits_stubs_amd64.go -pkg simd

// AddDigits sets in each word of dst the bits of (src[i] - base) << shift. If first, it clears the others.
func AddDigits[To, From Lane](dst []To, src []From, base int64, shift uint, first bool) {
	keep := ^To(0)
	if src = src[:len(dst)]; first {
		keep = 0
	}
	for i := addDigits(dst, src, uint64(base), uint64(shift), uint64(keep)); i < len(dst); i++ {
		dst[i] = dst[i]&keep | (To(src[i])-To(base))<<shift
	}
}

// Distances sets dst[i] to values[i] - low, or to limit if that is negative or greater.
func Distances(dst []uint32, values []int64, low int64, limit uint32) {
	dst = dst[:len(values)]
	for i := distances(dst, values, low, limit); i < len(values); i++ {
		dst[i] = uint32(min(uint64(values[i]-low), uint64(limit)))
	}
}
