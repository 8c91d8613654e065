package column

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Sorter orders rows. It packs as many leading columns as fit into one word per
// row, radix-sorts the words, and does the same to each run of ties with the
// remaining columns. It reuses its buffers from call to call.
type Sorter struct {
	parts           []sortPart
	rows, spareRows []uint32
	keys, spareKeys []uint64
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
	radixBits = 11  // The counts of one pass stay in the first-level cache.
	fewRows   = 24  // Up to here, inserting beats anything cleverer.
	radixRows = 400 // From here, radix passes repay clearing their counts.
	textStep  = 7   // Bytes of text in one word; the eighth says how many there were.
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
	before := cap(s.rows) - cap(rows)
	for lo, hi := 0, 1; lo < min(len(rows), s.wanted-before); lo, hi = hi, hi+1 {
		for hi < len(rows) && keys[hi] == keys[lo] {
			hi++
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

// sortKeys sorts keys stably, and moves rows with them.
func (s *Sorter) sortKeys(rows []uint32, keys []uint64) {
	switch {
	case slices.IsSorted(keys):
	case len(keys) < radixRows:
		s.mergeSort(rows, keys)
	default:
		s.radixSort(rows, keys)
	}
}

func (s *Sorter) mergeSort(rows []uint32, keys []uint64) {
	if len(keys) <= fewRows {
		for i := 1; i < len(keys); i++ {
			key, row, at := keys[i], rows[i], i
			for ; at > 0 && keys[at-1] > key; at-- {
				keys[at], rows[at] = keys[at-1], rows[at-1]
			}
			keys[at], rows[at] = key, row
		}
		return
	}
	half := len(keys) / 2
	s.mergeSort(rows[:half], keys[:half])
	s.mergeSort(rows[half:], keys[half:])
	leftKeys, leftRows := append(s.spareKeys[:0], keys[:half]...), append(s.spareRows[:0], rows[:half]...)
	for left, right, to := 0, half, 0; left < half; to++ {
		if right < len(keys) && keys[right] < leftKeys[left] {
			keys[to], rows[to] = keys[right], rows[right]
			right++
		} else {
			keys[to], rows[to] = leftKeys[left], leftRows[left]
			left++
		}
	}
}

func (s *Sorter) radixSort(rows []uint32, keys []uint64) {
	const digitMask = 1<<radixBits - 1
	var varying uint64
	for _, key := range keys {
		varying |= key ^ keys[0]
	}
	// Where the top digits nearly settle the order, as with hashes, the few ties are cheaper than more passes.
	low := bits.Len64(varying) - 2*radixBits
	if low > 0 && bits.OnesCount64(varying) > 3*radixBits && isSpread(keys, low+radixBits) {
		varying &^= 1<<low - 1
		defer s.sortTies(rows, keys, low)
	}
	fromKeys, fromRows, toKeys, toRows := keys, rows, s.spareKeys[:len(keys)], s.spareRows[:len(keys)]
	for varying != 0 {
		shift := uint(bits.TrailingZeros64(varying)) & 63
		varying &^= digitMask << shift
		var next [1 << radixBits]uint32
		for _, key := range fromKeys {
			next[key>>shift&digitMask]++
		}
		var total uint32
		for digit, count := range &next {
			next[digit], total = total, total+count
		}
		for i, key := range fromKeys {
			at := &next[key>>shift&digitMask]
			toKeys[*at], toRows[*at] = key, fromRows[i]
			*at++
		}
		fromKeys, fromRows, toKeys, toRows = toKeys, toRows, fromKeys, fromRows
	}
	if &fromKeys[0] != &keys[0] {
		copy(keys, fromKeys)
		copy(rows, fromRows)
	}
}

// isSpread reports whether a sample of keys has few repeats in the digit at shift.
func isSpread(keys []uint64, shift int) bool {
	const sample = 256
	var seen [1 << radixBits]bool
	repeats := 0
	for i := range sample {
		digit := keys[i*len(keys)/sample] >> shift % (1 << radixBits)
		repeats, seen[digit] = repeats+int(bit(seen[digit])), true
	}
	return repeats < sample/3
}

// sortTies finishes sorting keys that are in order but for their low bits.
func (s *Sorter) sortTies(rows []uint32, keys []uint64, low int) {
	for lo, hi := 0, 1; lo < len(keys); lo, hi = hi, hi+1 {
		for hi < len(keys) && (keys[hi]^keys[lo])>>low == 0 {
			hi++
		}
		if hi-lo > 1 {
			s.sortKeys(rows[lo:hi], keys[lo:hi])
		}
	}
}
