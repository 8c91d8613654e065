package encoding

import (
	"encoding/binary"
	"math/bits"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// rowSet is some of n positions: the rows that are not NULL, that start a run, or that are exceptions.
//
//	count | one varint per member: the positions skipped before it     if few are members
//	count | the same for the positions that are not members            if few are not
//	count | a bit per position                                         otherwise
type rowSet struct {
	count int
	words column.Mask
	ranks []uint32 // The members before each word.
}

// fewShare is the share of positions below which a list is shorter than a bitmap.
const fewShare = 9

func isFew(count, n int) bool { return count*fewShare < n }

// rowSetBits estimates the stored size of a set.
func rowSetBits(count, n float64) float64 { return min(n, fewShare*count, fewShare*(n-count)) }

func appendRowSet(dst []byte, mask []uint64, n int) []byte {
	count := simd.CountBits(mask)
	dst = AppendCount(dst, count)
	var flip uint64
	switch {
	case isFew(count, n):
	case isFew(n-count, n):
		flip = ^flip
	default:
		end := len(dst) + (n+7)/8
		for _, w := range mask {
			dst = binary.LittleEndian.AppendUint64(dst, w)
		}
		return dst[:end]
	}
	next := 0
	for i, w := range mask {
		for w ^= flip; w != 0; w &= w - 1 {
			if at := i<<6 + bits.TrailingZeros64(w); at < n {
				dst, next = AppendCount(dst, at-next), at+1
			}
		}
	}
	return dst
}

// parse reads the members of a set whose count has been read.
func (s *rowSet) parse(in *Input, count, n int) {
	// One allocation keeps a word and its rank near each other.
	size := maskWords(n)
	room := make([]uint64, size+(size+1)/2)
	s.count, s.words, s.ranks = count, room[:size:size], simd.Reinterpret[uint32](room[size:])[:size]
	if listed := min(count, n-count); isFew(listed, n) {
		for next := 0; listed > 0 && !in.Failed(); listed-- {
			next += in.Count(n-1-next) + 1
			s.words.Add(min(next, n) - 1)
		}
		if !isFew(count, n) {
			invertMask(s.words, n)
		}
	} else if stored := in.Bytes((n + 7) / 8); !in.Failed() {
		for i := range s.words {
			s.words[i] = simd.PackedAt(stored, i, 64)
		}
		trimMask(s.words, n)
	}
	rank := 0
	for i, w := range s.words {
		s.ranks[i] = uint32(rank)
		rank += bits.OnesCount64(w)
	}
	if rank != count {
		in.Fail("a set of rows has the wrong count")
	}
}

// rank returns the number of members before position i, and 1 if i is one or else 0.
func (s *rowSet) rank(i int) (before, member int) {
	w := s.words[i>>6]
	return int(s.ranks[i>>6]) + bits.OnesCount64(w&(1<<(i&63)-1)), int(w >> (i & 63) & 1)
}

func (s *rowSet) memory() int { return 12 * len(s.words) }
