//go:build !purego

package simd

import "math"

// reducible returns how many of n values a kernel takes. Few are not worth combining the lanes.
func reducible(n int) int {
	if !hasAVX2 || n < 64 {
		return 0
	}
	return n &^ 15
}

func sumInts(values []int64) (total, tops uint64) {
	n := reducible(len(values))
	total, tops = sumIntsGo(values[n:])
	if n > 0 {
		var lanes [2][8]uint64
		sumIntsAVX2(&lanes, values)
		for i := range 8 {
			total, tops = total+lanes[0][i], tops+lanes[1][i]
		}
	}
	return total, tops
}

func minMaxInts(values []int64) (least, greatest int64) {
	n := reducible(len(values))
	least, greatest = minMaxIntsGo(values[n:])
	if n == 0 {
		return least, greatest
	}
	lanes := [2][16]int64{[16]int64(values), [16]int64(values)}
	if hasAVX512 {
		minMaxIntsAVX512(&lanes, values)
	} else {
		minMaxIntsAVX2(&lanes, values)
	}
	for i := range 16 {
		least, greatest = min(least, lanes[0][i]), max(greatest, lanes[1][i])
	}
	return least, greatest
}

func countBits(mask []uint64) int {
	if !hasAVX2 || len(mask) < 8 {
		return countBitsGo(mask)
	}
	return countBitsPOPCNT(mask) + countBitsGo(mask[len(mask)&^3:])
}

func maxCode(values []uint32) uint32 {
	n := reducible(len(values)) &^ 31
	if n == 0 {
		return maxCodeGo(values)
	}
	var lanes [16]uint32
	maxCodeAVX2(&lanes, values)
	return max(maxCodeGo(lanes[:]), maxCodeGo(values[n:]))
}

func sumFloats(lanes *[floatLanes]float64, values []float64) {
	if hasAVX2 {
		sumFloatsAVX2(lanes, values)
	} else {
		sumFloatsGo(lanes, values)
	}
}

func minMaxFloats(values []float64) (least, greatest float64, nan bool) {
	n := reducible(len(values))
	least, greatest, nan = minMaxFloatsGo(values[n:])
	if n == 0 {
		return least, greatest, nan
	}
	var lanes [3][16]float64
	for i := range 16 {
		lanes[0][i], lanes[1][i] = math.Inf(1), math.Inf(-1)
	}
	minMaxFloatsAVX2(&lanes, values)
	for i := range 16 {
		least, greatest, nan = min(least, lanes[0][i]), max(greatest, lanes[1][i]), nan || math.IsNaN(lanes[2][i])
	}
	return least, greatest, nan
}
