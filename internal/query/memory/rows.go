package memory

import (
	"bytes"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

var firstRows = column.Mask(nil).Fill(column.BlockRows).AppendRows(nil)

// Iota sets *rows to the numbers from 0 to n-1 and returns them.
func Iota(rows *[]uint32, n int) []uint32 {
	numbers := Sized(rows, n)
	for lo := 0; lo < n; lo += len(firstRows) {
		simd.AddDigits(numbers[lo:min(lo+len(firstRows), n)], firstRows, -int64(lo), 0, true)
	}
	return numbers
}

// SortByGroup lists rows in order by their groups, stably, so that group g has
// order[starts[g]:starts[g+1]]. There is one start more than there are groups.
func SortByGroup(order, starts, groups []uint32) {
	places, rows := Get[uint32](len(groups)), []uint32(nil)
	clear(starts)
	simd.RankAt(places, starts[1:], groups)
	var total uint32
	for g, count := range starts[1:] {
		starts[g+1], total = total, total+count
	}
	simd.RankAt(places, starts[1:], groups)
	simd.PutAt(order, places, Iota(&rows, len(groups)))
	Put(&places)
	Put(&rows)
}

// CountTrue counts the flags that are set.
func CountTrue(flags []bool) int { return bytes.Count(simd.Reinterpret[byte](flags), []byte{1}) }
