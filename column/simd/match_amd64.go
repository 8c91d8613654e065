//go:build !purego

package simd

func matchSet(dst []uint64, values []uint32, set []uint64) (words int) {
	var small [4]uint64
	switch {
	case !hasAVX2:
		return 0
	case len(set) <= len(small):
		copy(small[:], set)
		matchSmallSetAVX2(dst, values, small[:])
	default:
		matchSetAVX2(dst, values, set)
	}
	return len(dst)
}

func repeats(dst []uint64, values []int64) (words int) {
	if !hasAVX2 {
		return 0
	}
	repeatsAVX2(dst, values)
	return len(dst)
}

func unpackBools(dst []bool, mask []uint64, flip uint64) (words int) {
	if !hasAVX2 {
		return 0
	}
	unpackBoolsBMI2(dst, mask, flip)
	return len(mask)
}
