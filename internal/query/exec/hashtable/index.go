package hashtable

import (
	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/memory"
)

// Index numbers the distinct rows of some key columns, which it refers to and
// does not copy. NULL equals NULL.
//
// Rows are looked up by digest and then compared a column at a time. The rare
// row whose digest belongs to another key tries again with the next in a fixed series.
type Index struct {
	words Words
	keys  []*column.Vector
	// First holds one row of each distinct key. If it was checked, Repeats lists the other rows.
	First, Repeats []uint32
}

func nextDigest(digest uint64) uint64 { return Mix(digest) + 1 }

// Build indexes keys, whose digests are given, and sets numbers[i] to the number of
// row i's key. Unless it is to check them, it takes rows with equal digests to be equal.
func (x *Index) Build(numbers []uint32, keys []*column.Vector, digests []uint64, check bool) {
	x.keys = keys
	x.words.Reset(len(digests))
	x.words.Insert(numbers, digests)
	x.First, x.words.Added, x.Repeats = x.words.Added, x.First, x.Repeats[:0]
	if !check || len(x.First) == len(digests) {
		return
	}
	repeats := memory.Sized(&x.Repeats, len(digests))
	simd.Pick(repeats, x.First, numbers)
	for row, first := range repeats {
		repeats[row] = uint32(row) | -uint32(memory.Bit(int(first) == row))
	}
	repeats = Found(repeats, repeats)
	if x.Repeats = repeats; x.agree(numbers, keys, repeats) {
		return
	}
	for _, row := range repeats {
		digest := []uint64{digests[row]}
		for !x.agree(numbers, keys, []uint32{row}) {
			digest[0] = nextDigest(digest[0])
			if x.words.Insert(numbers[row:row+1], digest); int(numbers[row]) == len(x.First) {
				x.First = append(x.First, row)
			}
		}
	}
}

// Find sets numbers[i] to the number of row i of keys, or Missing. Many may call
// it at once, each with its own scratch of a number for each row.
func (x *Index) Find(numbers, scratch []uint32, keys []*column.Vector, digests []uint64) {
	x.words.Find(numbers, digests)
	if Exact(keys) && Exact(x.keys) {
		return
	}
	found := Found(scratch, numbers)
	if x.agree(numbers, keys, found) {
		return
	}
	for _, row := range found {
		digest := []uint64{digests[row]}
		for numbers[row] != Missing && !x.agree(numbers, keys, []uint32{row}) {
			digest[0] = nextDigest(digest[0])
			x.words.Find(numbers[row:row+1], digest)
		}
	}
}

// Found lists, in rows, the positions of the numbers that are not Missing.
func Found(rows, numbers []uint32) []uint32 {
	mask := memory.Get[uint64]((len(numbers) + 63) / 64)
	defer memory.Put(&mask)
	simd.MatchPacked(mask, simd.Reinterpret[byte](numbers), len(numbers), 32, 0, uint64(Missing-1))
	return rows[:simd.MaskRows(rows, mask)]
}

// agree reports whether every listed row of keys equals the key that it is numbered as.
func (x *Index) agree(numbers []uint32, keys []*column.Vector, rows []uint32) bool {
	first := x.First
	for k, v := range keys {
		known := x.keys[k]
		if len(v.Nulls)+len(known.Nulls) > 0 {
			for _, row := range rows {
				if v.IsNull(int(row)) != known.IsNull(int(first[numbers[row]])) {
					return false
				}
			}
		}
		switch v.Type.Layout() {
		case column.IntLayout:
			for _, row := range rows {
				if v.Ints[row] != known.Ints[first[numbers[row]]] {
					return false
				}
			}
		case column.BytesLayout:
			for _, row := range rows {
				if string(v.Bytes(int(row))) != string(known.Bytes(int(first[numbers[row]]))) && !v.IsNull(int(row)) {
					return false
				}
			}
		default:
			for _, row := range rows {
				if column.Compare(v, int(row), known, int(first[numbers[row]])) != 0 {
					return false
				}
			}
		}
	}
	return true
}

// SizeFor returns about the most bytes that an index of n rows takes.
func SizeFor(n int) int { return n * (2*4*slotsPerWord + 8 + 4 + 4) }

// Free gives up the index's buffers.
func (x *Index) Free() {
	x.words.Free()
	memory.Put(&x.First)
	memory.Put(&x.Repeats)
}
