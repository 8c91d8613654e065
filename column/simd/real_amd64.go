//go:build !purego

package simd

func roots(dst, src []float64) (done int) {
	if !hasAVX2 {
		return 0
	}
	return len(dst) - rootsAVX2(dst, src)
}

func logs(dst, src []float64) (done int) {
	if !hasAVX2 {
		return 0
	}
	return len(dst) - logsAVX2(dst, src)
}
