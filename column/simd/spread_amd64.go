//go:build !purego

package simd

import "math/bits"

// A spreadTable says, for each mask of eight lanes, which of the next values
// each lane takes. A negative entry keeps what the lane holds.
type spreadTable = [256][8]int8

var (
	scatterTable = makeSpreadTable(func(mask uint8, lane int) int8 {
		if mask>>lane&1 == 0 {
			return -1
		}
		return int8(bits.OnesCount8(mask << (8 - lane)))
	})
	repeatTable = makeSpreadTable(func(mask uint8, lane int) int8 { return int8(bits.OnesCount8(mask &^ 1 << (7 - lane))) })
	riseTable   = makeSpreadTable(func(mask uint8, lane int) int8 { return int8(bits.OnesCount8(^mask << (7 - lane))) })
	// AVX2 moves four 64-bit lanes as eight halves.
	scatterHalves, repeatHalves = inHalves(scatterTable), inHalves(repeatTable)

	// bitPlaces lists the set bits of each byte.
	bitPlaces = func() (table [256][8]uint8) {
		for mask := range table {
			for n, rest := 0, uint8(mask); rest != 0; n, rest = n+1, rest&(rest-1) {
				table[mask][n] = uint8(bits.TrailingZeros8(rest))
			}
		}
		return table
	}()
)

func makeSpreadTable(entry func(mask uint8, lane int) int8) *spreadTable {
	table := new(spreadTable)
	for mask := range table {
		for lane := range table[mask] {
			table[mask][lane] = entry(uint8(mask), lane)
		}
	}
	return table
}

func inHalves(table *spreadTable) *spreadTable {
	return makeSpreadTable(func(mask uint8, half int) int8 { return 2*table[mask][half/2] + int8(half%2) })
}

func spread32(dst, src []uint32, mask []uint64, runs bool) bool {
	switch {
	case !hasAVX2:
	case runs:
		repeat32AVX2(dst, src, mask, repeatTable)
	default:
		scatter32AVX2(dst, src, mask, scatterTable)
	}
	return hasAVX2
}

func spread64(dst, src []int64, mask []uint64, runs bool) bool {
	switch {
	case !hasAVX2:
	case hasAVX512 && runs:
		repeat64AVX512(dst, src, mask, repeatTable)
	case hasAVX512:
		scatter64AVX512(dst, src, mask, scatterTable)
	case runs:
		repeat64AVX2(dst, src, mask, repeatHalves)
	default:
		scatter64AVX2(dst, src, mask, scatterHalves)
	}
	return hasAVX2
}

func countUp(dst, src []uint32, mask []uint64, start uint64) bool {
	if hasAVX2 {
		countUpAVX2(dst, src, mask, scatterTable, riseTable, start)
	}
	return hasAVX2
}

// wordPlaces numbers the bits of a word.
var wordPlaces = func() (places [64]uint8) {
	for i := range places {
		places[i] = uint8(i)
	}
	return places
}()

func maskRows(dst []uint32, mask []uint64, dense bool) bool {
	switch {
	case hasAVX512:
		maskRowsAVX512(dst, mask, &wordPlaces)
	case hasAVX2 && dense:
		maskRowsAVX2(dst, mask, &bitPlaces)
	default:
		return false
	}
	return true
}

func deposit(dst, src, mask []uint64) bool {
	if hasAVX2 {
		depositBMI2(dst, src, mask)
	}
	return hasAVX2
}
