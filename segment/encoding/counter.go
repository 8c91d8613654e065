package encoding

import (
	"encoding/binary"
	"math"

	"github.com/doric-db/doric/column/simd"
)

// Dictionaries number their entries in order of first use. So a code is either the next
// number, which takes one bit to say, or a repeat, which is often of a recent one.
//
//	counter     base | repeats | distances
//
// A count starts at base and rises by one at each row that is not a repeat, whose value it then is.
// A repeat's value is the count minus its distance.

func (d *Decoder) counterAt(s *ints, i int) int64 {
	before, repeat := s.rows.rank(i)
	if repeat != 0 {
		return s.base + int64(i-before) - d.at(s.inner, before)
	}
	return s.base + int64(i-before) + 1
}

// tryCounter appends values as a counter sequence, if that takes under cost bits per value.
func (e *Encoder) tryCounter(dst []byte, values []int64, greatest int64, cost float64) ([]byte, bool) {
	n := len(values)
	if _, early := simd.MinMaxInts(values[:n/2]); greatest-early < int64(n/32) || greatest-early > int64(n) {
		return dst, false // The count would hardly rise, or could not keep up.
	}
	// Values may jump about below the count before the first new one; the last jump marks that.
	base, top := values[0]-1, values[0]
	for _, x := range values {
		if x > top+1 {
			base = x - 1
		}
		top = max(top, x)
	}
	repeats, distances, count := takeMask(&e.scratch, n), take[int64](&e.scratch, n), base
	for i, x := range values {
		distances[i], count = count-x, max(count, x)
	}
	simd.MatchInts(repeats, distances, 0, math.MaxInt64)
	out := appendRowSet(binary.AppendVarint(append(dst, byte(counter)), base), repeats, n)
	out = e.appendInts(out, simd.Compress(distances, distances, repeats), onlyPatched)
	if bitsPerValue(out, dst, n)+counterToll >= cost {
		return out[:len(dst)], false
	}
	return out, true
}

// bitsPerValue measures n values that were appended to before.
func bitsPerValue(after, before []byte, n int) float64 {
	return 8 * float64(len(after)-len(before)) / float64(n)
}
