//go:build !purego

package simd

// atEachLevel calls test with each set of kernels that this processor can run, the portable ones last.
func atEachLevel(test func()) {
	defer func(avx2, avx512 bool) { hasAVX2, hasAVX512 = avx2, avx512 }(hasAVX2, hasAVX512)
	test()
	hasAVX512 = false
	test()
	hasAVX2 = false
	test()
}
