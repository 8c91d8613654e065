//go:build !amd64 || purego

package simd

func addDigits[To, From Lane]([]To, []From, uint64, uint64, uint64) (done int) { return 0 }

func distances([]uint32, []int64, int64, uint32) (done int) { return 0 }
