package simd

import (
	"math"
	"math/bits"
)

//go:generate go run -C gen ./reduce -out ../reduce_amd64.s -stubs ../reduce_stubs_amd64.go -pkg simd

// SumInts returns the exact total of fewer than 2^31 values as the halves of a 128-bit integer.
func SumInts(values []int64) (lo uint64, hi int64) {
	total, tops := sumInts(values)
	upper := int64(tops) - int64(len(values))<<31
	lo, carry := bits.Add64(uint64(upper)<<32, total-uint64(upper)<<32, 0)
	return lo, upper>>32 + int64(carry)
}

// sumIntsGo returns the wrapped total, and the total of the upper halves, each biased by 2^31.
func sumIntsGo(values []int64) (total, tops uint64) {
	for _, x := range values {
		total += uint64(x)
		tops += (uint64(x) ^ 1<<63) >> 32
	}
	return total, tops
}

// MinMaxInts returns the least and greatest value, or MaxInt64 and MinInt64 if there is none.
func MinMaxInts(values []int64) (least, greatest int64) { return minMaxInts(values) }

func minMaxIntsGo(values []int64) (least, greatest int64) {
	least, greatest = math.MaxInt64, math.MinInt64
	for _, x := range values {
		least, greatest = min(least, x), max(greatest, x)
	}
	return least, greatest
}

// CountBits returns the number of set bits.
func CountBits(mask []uint64) int { return countBits(mask) }

func countBitsGo(mask []uint64) (n int) {
	for _, w := range mask {
		n += bits.OnesCount64(w)
	}
	return n
}

// MaxCode returns the greatest value, or 0 if there is none.
func MaxCode(values []uint32) uint32 { return maxCode(values) }

func maxCodeGo(values []uint32) (greatest uint32) {
	for _, x := range values {
		greatest = max(greatest, x)
	}
	return greatest
}

// floatLanes is how many partial sums SumFloats keeps.
const floatLanes = 16

// SumFloats returns the total, added in an order that is the same on every processor.
func SumFloats(values []float64) float64 {
	var lanes [floatLanes]float64
	whole := len(values) &^ (floatLanes - 1)
	sumFloats(&lanes, values[:whole])
	total := 0.0
	for _, x := range lanes {
		total += x
	}
	for _, x := range values[whole:] {
		total += x
	}
	return total
}

func sumFloatsGo(lanes *[floatLanes]float64, values []float64) {
	for i, x := range values {
		lanes[i%floatLanes] += x
	}
}

// MinMaxFloats returns the least and greatest value that is not NaN, or +Inf
// and -Inf if there is none, and whether any value is NaN.
func MinMaxFloats(values []float64) (least, greatest float64, nan bool) { return minMaxFloats(values) }

func minMaxFloatsGo(values []float64) (least, greatest float64, nan bool) {
	least, greatest = math.Inf(1), math.Inf(-1)
	for _, x := range values {
		if x < least {
			least = x
		}
		if x > greatest {
			greatest = x
		}
		nan = nan || math.IsNaN(x)
	}
	return least, greatest, nan
}
