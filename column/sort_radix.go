package column

import (
	"math/bits"
	"slices"
)

const (
	radixBits = 11   // The counts of one pass stay in the first-level cache.
	fewRows   = 24   // Up to here, inserting beats anything cleverer.
	manyRows  = 4096 // From here, passes over every digit beat dealing out by the first.
)

// sortKeys sorts keys stably, and moves rows with them.
func (s *Sorter) sortKeys(rows []uint32, keys []uint64) {
	switch {
	case len(keys) <= fewRows:
		insertKeys(rows, keys)
	case slices.IsSorted(keys):
	case len(keys) < manyRows:
		s.bucketSort(rows, keys)
	default:
		s.radixSort(rows, keys)
	}
}

// bucketSort deals keys out by the top of their range, into about as many buckets as there are keys, which leaves them nearly in order.
func (s *Sorter) bucketSort(rows []uint32, keys []uint64) {
	low, high := keys[0], keys[0]
	for _, key := range keys {
		low, high = min(low, key), max(high, key)
	}
	shift := uint(max(0, bits.Len64(high-low)-bits.Len(uint(len(keys)))))
	outer := len(s.counts)
	s.counts = append(s.counts, make([]uint32, (high-low)>>shift+1)...)
	ends := s.counts[outer:]
	s.deal(rows, keys, ends, low, shift)
	// Small buckets that are neighbours are finished together.
	var start, done uint32
	for _, end := range ends {
		if end-start > fewRows && shift > 0 {
			insertKeys(rows[done:start], keys[done:start])
			s.sortKeys(rows[start:end], keys[start:end])
			done = end
		}
		start = end
	}
	if s.counts = s.counts[:outer]; shift > 0 {
		insertKeys(rows[done:], keys[done:])
	}
}

// deal orders keys by their distance from low without its last shift bits, and sets ends to where each such bucket ends.
func (s *Sorter) deal(rows []uint32, keys []uint64, ends []uint32, low uint64, shift uint) {
	shift &= 63
	for _, key := range keys {
		ends[(key-low)>>shift]++
	}
	var total uint32
	for digit, count := range ends {
		ends[digit], total = total, total+count
	}
	fromKeys, fromRows := append(s.spareKeys[:0], keys...), append(s.spareRows[:0], rows...)[:len(keys)]
	rows = rows[:len(keys)]
	for i, key := range fromKeys {
		next := &ends[(key-low)>>shift]
		at := *next
		keys[at], rows[at], *next = key, fromRows[i], at+1
	}
}

// insertKeys sorts keys that each lie near their place.
func insertKeys(rows []uint32, keys []uint64) {
	rows = rows[:len(keys)]
	for i := 1; i < len(keys); i++ {
		key, row, at := keys[i], rows[i], i
		if keys[i-1] <= key {
			continue
		}
		for ; at > 0 && keys[at-1] > key; at-- {
			keys[at], rows[at] = keys[at-1], rows[at-1]
		}
		keys[at], rows[at] = key, row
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
