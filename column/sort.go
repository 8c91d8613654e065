package column

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/doric-db/doric/column/simd"
)

// Sorter orders rows. It packs as many leading columns as fit into one word per
// row, radix-sorts the words, and does the same to each run of ties with the
// remaining columns. It reuses its buffers from call to call.
type Sorter struct {
	parts           []sortPart
	rows, spareRows []uint32
	keys, spareKeys []uint64
	counts          []uint32 // Of digits, for each level of bucketSort.
	// wanted is how many of the first rows must come out in order.
	wanted int
}

// sortPart is a piece of a sort key: a column's NULL flags, or its values or half of them.
type sortPart struct {
	v       *Vector
	kind    partKind
	reverse bool
}

type partKind uint8

const (
	partNulls partKind = iota
	partInts
	partFloats
	partHighHalves
	partLowHalves
	partBytes
	partNested
)

const (
	tieFetch = 64 // The rows whose next part is fetched together.
	textStep = 7  // Bytes of text in one word; the eighth says how many there were.
)

// Sort returns the row numbers in sorted order, ties in their first order, valid
// until the next call. Nil orders means the zero Order for every column.
func (s *Sorter) Sort(columns []*Vector, orders []Order) []uint32 {
	return s.First(columns, orders, columns[0].Len())
}

// First is Sort for a caller that wants at most limit rows.
func (s *Sorter) First(columns []*Vector, orders []Order, limit int) []uint32 {
	s.parts, s.wanted = s.parts[:0], limit
	for i, v := range columns {
		var order Order
		if orders != nil {
			order = orders[i]
		}
		s.addParts(v, order)
	}
	n := columns[0].Len()
	s.rows, s.spareRows = Sized(s.rows, n), Sized(s.spareRows, n)
	s.keys, s.spareKeys = Sized(s.keys, n), Sized(s.spareKeys, n)
	for i := range s.rows {
		s.rows[i] = uint32(i)
	}
	if n > 1 {
		s.sort(s.rows, s.keys, s.parts, 0)
	}
	clear(s.parts) // Lets go of the caller's vectors.
	return s.rows[:min(n, limit)]
}

func (s *Sorter) addParts(v *Vector, order Order) {
	if v.HasNulls() {
		s.parts = append(s.parts, sortPart{v, partNulls, !order.NullsLast})
	}
	kind := partNested
	switch v.Type.Layout() {
	case IntLayout:
		kind = partInts
	case WideLayout:
		s.parts, kind = append(s.parts, sortPart{v, partHighHalves, order.Descending}), partLowHalves
	case FloatLayout:
		kind = partFloats
	case BytesLayout:
		kind = partBytes
	}
	s.parts = append(s.parts, sortPart{v, kind, order.Descending})
}

// sort orders rows that tie on everything before parts, and on the first skip bytes of parts[0].
func (s *Sorter) sort(rows []uint32, keys []uint64, parts []sortPart, skip int) {
	first, used := parts[0], 1
	switch first.kind {
	case partNested:
		s.sortNested(rows, keys, first)
	case partBytes:
		skip += commonPrefix(first.v, rows, skip)
		textKeys(keys, rows, first, skip)
		s.sortKeys(rows, keys)
	default:
		used = s.packKeys(keys, rows, parts)
		s.sortKeys(rows, keys)
	}
	if used == len(parts) && first.kind != partBytes {
		return
	}
	before, fetched := cap(s.rows)-cap(rows), 0
	for lo, hi := 0, 1; lo < min(len(rows), s.wanted-before); lo, hi = hi, hi+1 {
		for hi < len(rows) && keys[hi] == keys[lo] {
			hi++
		}
		if hi-lo > 1 && hi > fetched && len(rows) > tieFetch {
			fetched = min(lo+tieFetch, len(rows))
			if first.kind == partBytes {
				first.prefetch(rows[lo:fetched])
			}
			if used < len(parts) {
				parts[used].prefetch(rows[lo:fetched])
			}
		}
		switch {
		case hi-lo == 1:
		case first.kind == partBytes && len(first.v.Bytes(int(rows[lo]))) > skip+textStep:
			s.sort(rows[lo:hi], keys[lo:hi], parts, skip+textStep)
		case used < len(parts):
			s.sort(rows[lo:hi], keys[lo:hi], parts[used:], 0)
		}
	}
}

// prefetch starts to load the part of each of the rows. Short runs of ties would otherwise wait for memory one by one.
func (p sortPart) prefetch(rows []uint32) {
	switch v := p.v; p.kind {
	case partInts:
		simd.PrefetchAt(v.Ints, rows)
	case partFloats:
		simd.PrefetchAt(v.Floats, rows)
	case partBytes:
		for _, row := range rows {
			if text := v.Bytes(int(row)); len(text) > 0 {
				simd.Prefetch(&text[0])
			}
		}
	default:
	}
}

// sortNested sorts by comparing, and gives equal rows equal keys.
func (*Sorter) sortNested(rows []uint32, keys []uint64, part sortPart) {
	compare := func(a, b uint32) int {
		if part.reverse {
			a, b = b, a
		}
		return Compare(part.v, int(a), part.v, int(b))
	}
	slices.SortStableFunc(rows, compare)
	keys[0] = 0
	for i := 1; i < len(rows); i++ {
		keys[i] = keys[i-1] + bit(compare(rows[i-1], rows[i]) != 0)
	}
}

// commonPrefix returns how many bytes after the first skip all the rows share.
func commonPrefix(v *Vector, rows []uint32, skip int) int {
	prefix := v.Bytes(int(rows[0]))[skip:]
	for _, row := range rows[1:] {
		text := v.Bytes(int(row))[skip:]
		n := min(len(prefix), len(text))
		if string(prefix[:n]) != string(text[:n]) {
			for n = 0; prefix[n] == text[n]; n++ {
			}
		}
		if prefix = prefix[:n]; n == 0 {
			break
		}
	}
	return len(prefix)
}

func textKeys(keys []uint64, rows []uint32, part sortPart, skip int) {
	invert := -bit(part.reverse)
	for i, row := range rows {
		var word [8]byte
		word[textStep] = byte(copy(word[:], part.v.Bytes(int(row))[skip:]))
		keys[i] = binary.BigEndian.Uint64(word[:]) ^ invert
	}
}

// packKeys packs leading parts into keys, each in as few bits as its range needs, and returns how many.
func (s *Sorter) packKeys(keys []uint64, rows []uint32, parts []sortPart) (used int) {
	clear(keys)
	ranks, free := s.spareKeys[:len(rows)], 64
	for _, part := range parts {
		if part.kind >= partBytes {
			break
		}
		part.rank(ranks, rows)
		low, high := ranks[0], ranks[0]
		for _, r := range ranks {
			low, high = min(low, r), max(high, r)
		}
		width := bits.Len64(high - low)
		// The top bits of a part that does not fit still settle most ties, and save fetching it again for them.
		taken := min(width, free)
		invert, dropped := -bit(part.reverse)>>(64-taken), width-taken
		for i, r := range ranks {
			keys[i] = keys[i]<<taken | (r-low)>>dropped ^ invert
		}
		if free -= taken; dropped > 0 {
			break
		}
		used++
	}
	return used
}

// rank gives each row an unsigned number that ascends with the part.
func (p sortPart) rank(ranks []uint64, rows []uint32) {
	const sign = 1 << 63
	if p.kind == partInts {
		for i, row := range rows {
			ranks[i] = uint64(p.v.Ints[row]) ^ sign
		}
		return
	}
	for i, row := range rows {
		switch p.kind {
		case partNulls:
			ranks[i] = bit(p.v.Nulls[row])
		case partFloats:
			ranks[i] = uint64(FloatRank(p.v.Floats[row])) ^ sign
		case partHighHalves:
			ranks[i] = uint64(p.v.Wides[row].Hi) ^ sign
		default:
			ranks[i] = p.v.Wides[row].Lo
		}
	}
}
