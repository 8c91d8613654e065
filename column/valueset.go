package column

import (
	"math/bits"
	"sync"
)

// valueSet is a hash table of a predicate's In, built at first use, when the layout is known.
type valueSet struct {
	values []Value
	built  sync.Once
	hashes []uint64 // Of each value.
	slots  []uint32 // Open-addressed and at most a quarter full: a value's position plus one, or 0.
}

// minHashed is the shortest list that OneOf makes a valueSet for.
const minHashed = 3

// hashed returns the set of p.In, or nil if there is none or In was replaced after OneOf.
func (p *Predicate) hashed(layout Layout) *valueSet {
	s := p.set
	if s == nil || len(p.In) != len(s.values) || &p.In[0] != &s.values[0] {
		return nil
	}
	s.built.Do(func() {
		s.hashes, s.slots = make([]uint64, len(s.values)), make([]uint32, 4<<bits.Len(uint(len(s.values))))
		for i, x := range s.values {
			s.hashes[i] = x.Hash(layout)
			at := int(s.hashes[i]>>32) & (len(s.slots) - 1)
			for s.slots[at] != 0 {
				at = (at + 1) & (len(s.slots) - 1)
			}
			s.slots[at] = uint32(i + 1)
		}
	})
	return s
}

// has reports whether the set holds row i of v, whose hash is given.
func (s *valueSet) has(hash uint64, v *Vector, i int) bool {
	for at := int(hash >> 32); ; at++ {
		slot := s.slots[at&(len(s.slots)-1)]
		if slot == 0 {
			return false
		}
		// Equal hashes of integers mean equal values.
		if s.hashes[slot-1] == hash && (len(v.Ints) > 0 || s.values[slot-1].Compare(v.Value(i)) == 0) {
			return true
		}
	}
}
