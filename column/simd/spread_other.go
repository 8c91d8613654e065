//go:build !amd64 || purego

package simd

func spread32(_, _ []uint32, _ []uint64, _ bool) bool { return false }

func spread64(_, _ []int64, _ []uint64, _ bool) bool { return false }

func maskRows([]uint32, []uint64, bool) bool { return false }

func deposit(_, _, _ []uint64) bool { return false }

func countUp(_, _ []uint32, _ []uint64, _ uint64) bool { return false }

func prefetchLine(*byte) {}

func prefetchPacked([]byte, []uint32, uint64) {}
