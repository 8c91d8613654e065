package simd

import (
	"math"
	"math/bits"
	"slices"
	"unicode/utf8"
)

//go:generate go run -C gen ./compute -out ../compute_amd64.s -stubs ../compute_stubs_amd64.go -pkg simd

// In these kernels dst may be one of the inputs.

// AddInts sets dst[i] to x[i] + y[i], and reports whether any sum wrapped.
func AddInts(dst, x, y []int64) (wrapped bool) {
	x, y = x[:len(dst)], y[:len(dst)]
	done, signs := addInts(dst, x, y)
	for i := done; i < len(dst); i++ {
		sum := x[i] + y[i]
		dst[i], signs = sum, signs|(x[i]^sum)&(y[i]^sum)
	}
	return signs < 0
}

// SubtractInts sets dst[i] to x[i] - y[i], and reports whether any difference wrapped.
func SubtractInts(dst, x, y []int64) (wrapped bool) {
	x, y = x[:len(dst)], y[:len(dst)]
	done, signs := subtractInts(dst, x, y)
	for i := done; i < len(dst); i++ {
		difference := x[i] - y[i]
		dst[i], signs = difference, signs|(x[i]^y[i])&(x[i]^difference)
	}
	return signs < 0
}

// MultiplyInts sets dst[i] to x[i] * y[i], and reports whether the operands are large enough that one may have wrapped.
func MultiplyInts(dst, x, y []int64) (mayHaveWrapped bool) {
	x, y = x[:len(dst)], y[:len(dst)]
	done, xBits, yBits := multiplyInts(dst, x, y)
	for i := done; i < len(dst); i++ {
		a, b := x[i], y[i]
		dst[i], xBits, yBits = a*b, xBits|(a^a>>63), yBits|(b^b>>63)
	}
	return bits.Len64(uint64(xBits))+bits.Len64(uint64(yBits)) > 62
}

// Divisor divides many numbers by one, rounding down, and multiplies to do it.
type Divisor struct {
	Value      int64
	reciprocal uint64
}

// NewDivisor prepares to divide by a positive number.
func NewDivisor(value int64) Divisor { return Divisor{value, math.MaxUint64 / uint64(value)} }

// Divide returns the quotient, and a remainder that is never negative.
func (d Divisor) Divide(x int64) (quotient, rest int64) {
	sign := x >> 63
	estimate, _ := bits.Mul64(uint64(x^sign), d.reciprocal) // Never more than one short.
	quotient = int64(estimate)
	quotient = (quotient + 1 + (x^sign-quotient*d.Value-d.Value)>>63) ^ sign
	return quotient, x - quotient*d.Value
}

// Quotients sets dst[i] to the quotient of src[i].
func (d Divisor) Quotients(dst, src []int64) {
	src = src[:len(dst)]
	for i := floorDivide(dst, src, d.Value, false); i < len(dst); i++ {
		dst[i], _ = d.Divide(src[i])
	}
}

// Remainders sets dst[i] to the remainder of src[i].
func (d Divisor) Remainders(dst, src []int64) {
	src = src[:len(dst)]
	for i := floorDivide(dst, src, d.Value, true); i < len(dst); i++ {
		_, dst[i] = d.Divide(src[i])
	}
}

// Greater sets bit i of dst to whether x[i] > y[i].
func Greater(dst []uint64, x, y []int64) {
	fillMask(dst, greater(dst[:len(x)/64], x, y[:len(x)]), len(x), func(i int) bool { return x[i] > y[i] })
}

// ExpandMask sets dst[i] to bit i of mask.
func ExpandMask(dst []int64, mask []uint64) {
	for i := 64 * expandMask(dst, mask[:len(dst)/64]); i < len(dst); i++ {
		dst[i] = int64(mask[i>>6] >> (i & 63) & 1)
	}
}

// Wipe sets to zero each value whose flag is set.
func Wipe(values []int64, flags []bool) {
	for i := wipe(values, flags[:len(values)]); i < len(values); i++ {
		if flags[i] {
			values[i] = 0
		}
	}
}

// FlipLetters copies src to dst, changing the case of the 26 ASCII letters from
// first on, and reports whether all of src is ASCII.
func FlipLetters(dst, src []byte, first byte) (ascii bool) {
	const mostBytes = 256 << 10 // For one call of the kernel, which cannot be preempted.
	var seen uint64
	for part := range slices.Chunk(src, mostBytes) {
		done, bytes := flipLetters(dst[:len(part)], part, first)
		seen |= bytes
		for i := done; i < len(part); i++ {
			c := part[i]
			if seen |= uint64(c); c-first < 26 {
				c ^= 'a' - 'A'
			}
			dst[i] = c
		}
		dst = dst[len(part):]
	}
	return seen&(utf8.RuneSelf*0x0101010101010101) == 0
}

// Ascending reports whether the starts and ends of the spans, taken in turn, never go down.
func Ascending[S ~struct{ Start, End uint32 }](spans []S) bool {
	values := Reinterpret[uint32](spans)
	done, descends := descents(values)
	return !descends && slices.IsSorted(values[done:])
}
