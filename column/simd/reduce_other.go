//go:build !amd64 || purego

package simd

func sumInts(values []int64) (total, tops uint64) { return sumIntsGo(values) }

func minMaxInts(values []int64) (least, greatest int64) { return minMaxIntsGo(values) }

func countBits(mask []uint64) int { return countBitsGo(mask) }

func maxCode(values []uint32) uint32 { return maxCodeGo(values) }

func sumFloats(lanes *[floatLanes]float64, values []float64) { sumFloatsGo(lanes, values) }

func minMaxFloats(values []float64) (least, greatest float64, nan bool) {
	return minMaxFloatsGo(values)
}
