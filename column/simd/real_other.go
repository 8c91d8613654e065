//go:build !amd64 || purego

package simd

func roots(_, _ []float64) (done int) { return 0 }

func logs(_, _ []float64) (done int) { return 0 }
