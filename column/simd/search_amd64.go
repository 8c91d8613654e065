//go:build !purego

package simd

// candidate returns the first of so many starts, a multiple of 64, at which the needle may lie, or their number.
func candidate(data, needle []byte, starts int) (skipped int, searched bool) {
	if !hasAVX2 || starts <= 0 {
		return 0, false
	}
	return candidateAVX2(data, needle, starts), true
}
