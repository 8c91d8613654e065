package encoding

import (
	"unsafe"

	"github.com/doric-db/doric/column/simd"
)

// scratch lends buffers in stack order, so that nested encodings allocate nothing:
//
//	defer s.release(s.used)
type scratch struct {
	words []uint64
	used  int
}

func (s *scratch) release(mark int) { s.used = mark }

// take returns room for n values, holding leftovers, with the slack that kernels like.
func take[T any](s *scratch, n int) []T {
	const cacheLine = 8
	words := ((n+simd.SpreadSlack)*int(unsafe.Sizeof(*new(T)))/8 + cacheLine) &^ (cacheLine - 1)
	if s.used += words; s.used > len(s.words) {
		s.words = make([]uint64, 2*s.used) // What was lent before lives on in the old array.
	}
	return simd.Reinterpret[T](s.words[s.used-words : s.used : s.used])[:n]
}

func maskWords(rows int) int { return (rows + 63) / 64 }

// takeMask returns a mask of n rows, holding leftovers.
func takeMask(s *scratch, n int) []uint64 { return take[uint64](s, maskWords(n)) }

// trimMask clears the bits past row n-1.
func trimMask(mask []uint64, n int) {
	if n%64 != 0 {
		mask[n/64] &= 1<<(n%64) - 1
	}
}

// invertMask flips the bits of rows 0 to n-1.
func invertMask(mask []uint64, n int) {
	for i := range mask {
		mask[i] = ^mask[i]
	}
	trimMask(mask, n)
}
