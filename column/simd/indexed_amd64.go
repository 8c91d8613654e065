//go:build !purego

package simd

import "unsafe"

// inBlocks runs a kernel on one block at a time, since it cannot be preempted.
func inBlocks[T any](kernel func(table []T, places []uint32, values []T) int, table []T, places []uint32, values []T) (done int) {
	const block = 8192
	for left := 0; hasAVX2 && left == 0 && len(places)-done >= 8; {
		part := places[done:min(done+block, len(places))]
		left = kernel(table, part, values[min(done, len(values)):])
		done += len(part) - left
	}
	return done
}

func pick[T Lane](table []T, places []uint32, values []T) (done int) {
	if unsafe.Sizeof(T(0)) == 4 {
		return inBlocks(pick32Unrolled, Reinterpret[uint32](table), places, Reinterpret[uint32](values))
	}
	return inBlocks(pick64Unrolled, Reinterpret[int64](table), places, Reinterpret[int64](values))
}

func addAt[T int64 | float64](table []T, places []uint32, values []T) (done int) {
	if _, float := any(T(0)).(float64); float {
		return inBlocks(addFloatsAtUnrolled, Reinterpret[float64](table), places, Reinterpret[float64](values))
	}
	return inBlocks(addIntsAtUnrolled, Reinterpret[int64](table), places, Reinterpret[int64](values))
}

func putAt(table, places, values []uint32) int { return inBlocks(putAtUnrolled, table, places, values) }
func rankAt(table, places, ranks []uint32) int { return inBlocks(rankAtUnrolled, table, places, ranks) }
func countAt(table []int64, places []uint32) int {
	return inBlocks(countAtUnrolled, table, places, nil)
}

func differ(dst, table []uint64, places []uint32, values []uint64) (done int) {
	if !hasAVX2 {
		return 0
	}
	return len(places) - differUnrolled(dst, table, places, values)
}

func homes(dst []uint32, words []uint64, seed uint64, shift uint) (done int) {
	if !hasAVX2 {
		return 0
	}
	homesBMI2(dst, words, seed, homeFactor, uint64(shift))
	return len(words) &^ 3
}

func claimSlots(slots, places []uint32, fresh []bool, next uint32) (done int) {
	if !hasAVX2 {
		return 0
	}
	return len(places) - claimSlotsUnrolled(slots, places, fresh, uint64(next))
}
