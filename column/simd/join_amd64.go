//go:build !purego

package simd

// join stops at the first span that is long, or too near the end of either slice.
func join(to, from []byte, spans []uint64, at int) (done, end int) {
	if !hasAVX2 {
		return 0, at
	}
	return joinAVX2(to, from, spans, at)
}
