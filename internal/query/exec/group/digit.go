package group

import (
	"math/bits"

	"github.com/doric-db/doric/column/simd"
)

// A digit is one part of a key as a small number, and its bits in a packed word.
type digit struct {
	// The batch in hand is one of: ints, codes and flags.
	ints  []int64
	flags []bool
	codes []uint32

	// low and high bound the values seen, if any was.
	seen      bool
	low, high int64

	// A value is stored as its distance from base, in width bits of a word.
	base         int64
	width, shift uint
	word         int
}

func (d *digit) see(low, high int64) {
	if d.seen {
		low, high = min(low, d.low), max(high, d.high)
	}
	d.seen, d.low, d.high = true, low, high
}

func (d *digit) loadInts(values []int64) {
	d.ints = values
	if !d.seen || d.width < 64 {
		d.see(simd.MinMaxInts(values))
	}
}

// fits reports whether every value seen has a place in the digit's bits.
func (d *digit) fits() bool {
	first, last := uint64(d.low-d.base), uint64(d.high-d.base)
	return d.width == 64 || first <= last && last>>d.width == 0
}

// resize gives the digit the fewest bits that hold what it has seen. What room
// is left over lies on both sides, so a range that creeps is resized only log times.
func (d *digit) resize() {
	if d.width == 64 {
		d.see(simd.MinMaxInts(d.ints)) // Loading left this out, since any value fitted.
	}
	span := uint64(d.high - d.low)
	d.width, d.base = uint(bits.Len64(span)), d.low
	if d.ints != nil {
		d.base -= int64((1<<d.width - 1 - span) / 2)
	}
}

// pack adds the digit of each row to words, which hold leftovers if it is the first.
func pack[W simd.Lane](words []W, d *digit, first bool) {
	switch {
	case d.ints != nil:
		simd.AddDigits(words, d.ints, d.base, d.shift, first)
	case d.codes != nil:
		simd.AddDigits(words, d.codes, 0, d.shift, first)
	default:
		if first {
			clear(words)
		}
		unit := W(1) << d.shift
		for i, flag := range simd.Reinterpret[byte](d.flags[:min(len(d.flags), len(words))]) {
			words[i] += W(flag) * unit
		}
	}
}

// unpack sets each of values to the digit that a word holds.
func unpack[T uint32 | int64 | byte](values []T, d *digit, words [][]uint64) {
	base, shift, mask := d.base, d.shift&63, uint64(1)<<d.width-1
	for i, word := range words[d.word][:len(values)] {
		values[i] = T(int64(word>>shift&mask) + base)
	}
}
