//go:build !amd64 || purego

package simd

func addInts(_, _, _ []int64) (done int, signs int64) { return 0, 0 }

func subtractInts(_, _, _ []int64) (done int, signs int64) { return 0, 0 }

func multiplyInts(_, _, _ []int64) (done int, xBits, yBits int64) { return 0, 0, 0 }

func floorDivide(_, _ []int64, _ int64, _ bool) (done int) { return 0 }

func greater(_ []uint64, _, _ []int64) (words int) { return 0 }

func expandMask([]int64, []uint64) (words int) { return 0 }

func wipe([]int64, []bool) (done int) { return 0 }

func flipLetters(_, _ []byte, _ byte) (done int, seen uint64) { return 0, 0 }

func descents([]uint32) (done int, found bool) { return 0, false }
