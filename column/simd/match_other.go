//go:build !amd64 || purego

package simd

func matchSet([]uint64, []uint32, []uint64) (words int) { return 0 }

func repeats([]uint64, []int64) (words int) { return 0 }

func unpackBools([]bool, []uint64, uint64) (words int) { return 0 }
