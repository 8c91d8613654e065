package column

import (
	"math/bits"
	"slices"

	"github.com/doric-db/doric/column/simd"
)

// Mask is a set of row numbers: row i is bit i%64 of word i/64.
// Bits past the last row are zero.
type Mask []uint64

// Fill returns a mask of rows 0 to n-1, reusing m's buffer.
func (m Mask) Fill(n int) Mask {
	m = Sized(m, (n+63)/64)
	fill(m, ^uint64(0))
	if n%64 != 0 {
		m[len(m)-1] = 1<<(n%64) - 1
	}
	return m
}

// Has reports whether row i is in the set.
func (m Mask) Has(i int) bool { return m[i>>6]>>(i&63)&1 != 0 }

// Add puts row i in the set.
func (m Mask) Add(i int) { m[i>>6] |= 1 << (i & 63) }

// Remove takes row i out of the set.
func (m Mask) Remove(i int) { m[i>>6] &^= 1 << (i & 63) }

// And keeps only the rows that are also in other.
func (m Mask) And(other Mask) {
	for i, w := range other[:len(m)] {
		m[i] &= w
	}
}

// AndNot removes the rows that are in other.
func (m Mask) AndNot(other Mask) {
	for i, w := range other[:len(m)] {
		m[i] &^= w
	}
}

// Or adds the rows that are in other.
func (m Mask) Or(other Mask) {
	for i, w := range other[:len(m)] {
		m[i] |= w
	}
}

// Count returns the number of rows in the set.
func (m Mask) Count() int {
	return simd.CountBits(m)
}

// Empty reports whether the set has no row.
func (m Mask) Empty() bool {
	for _, w := range m {
		if w != 0 {
			return false
		}
	}
	return true
}

// AppendRows appends the rows of the set to dst in ascending order.
func (m Mask) AppendRows(dst []uint32) []uint32 {
	n, count := len(dst), m.Count()
	dst = slices.Grow(dst, count)[:n+count]
	simd.MaskRows(dst[n:], m)
	return dst
}

// Keep removes each row of the set for which keep returns false.
func (m Mask) Keep(keep func(row int) bool) {
	for i, w := range m {
		for rest := w; rest != 0; rest &= rest - 1 {
			if bit := bits.TrailingZeros64(rest); !keep(i<<6 + bit) {
				w &^= 1 << bit
			}
		}
		m[i] = w
	}
}
