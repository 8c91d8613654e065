//go:build !amd64 || purego

package simd

func pick[T Lane]([]T, []uint32, []T) (done int)              { return 0 }
func addAt[T int64 | float64]([]T, []uint32, []T) (done int)  { return 0 }
func putAt(_, _, _ []uint32) (done int)                       { return 0 }
func rankAt(_, _, _ []uint32) (done int)                      { return 0 }
func countAt([]int64, []uint32) (done int)                    { return 0 }
func differ(_, _ []uint64, _ []uint32, _ []uint64) (done int) { return 0 }
func homes([]uint32, []uint64, uint64, uint) (done int)       { return 0 }
func claimSlots(_, _ []uint32, _ []bool, _ uint32) (done int) { return 0 }
