//go:build !amd64 || purego

package simd

func divide([]float64, []int64, float64) (done int) { return 0 }

func prefixSums([]int64, int64) (done int) { return 0 }
