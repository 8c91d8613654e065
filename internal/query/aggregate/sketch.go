package aggregate

import (
	"math"
	"math/bits"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

const (
	sketchBits      = 14 // The standard error is 1.04 / sqrt(2^14), or 0.8%.
	sketchRegisters = 1 << sketchBits
	sketchWords     = sketchRegisters / 8
)

// sketch estimates distinct counts. A group is a list of hashes, exact once
// made distinct, until that would be as large as HyperLogLog's registers; a
// group of sketchWords words is registers of one byte each.
type sketch struct {
	groups [][]uint64
	words  int
	hashes []uint64
	state  column.Vector
}

func (s *sketch) resize(n int) { s.groups = append(s.groups, make([][]uint64, n-len(s.groups))...) }
func (s *sketch) size() int    { return 24*cap(s.groups) + 8*s.words }
func (s *sketch) free()        { *s = sketch{} }

func (s *sketch) add(g *Groups, args []*column.Vector) {
	s.hashes = column.HashRows(s.hashes, args)
	for i, id := range g.perRow() {
		switch group := &s.groups[id]; {
		case args[0].IsNull(i):
		case len(*group) == sketchWords:
			raise((*[sketchRegisters]byte)(simd.Reinterpret[byte](*group)), s.hashes[i])
		default:
			s.insert(group, s.hashes[i])
		}
	}
}

// raise seldom has to store, and is quicker for not doing so.
func raise(registers *[sketchRegisters]byte, hash uint64) {
	if rank := byte(bits.TrailingZeros64(hash|1<<(64-sketchBits)) + 1); rank > registers[hash>>(64-sketchBits)] {
		registers[hash>>(64-sketchBits)] = rank
	}
}

func (s *sketch) insert(group *[]uint64, hash uint64) {
	if len(*group) == sketchWords {
		raise((*[sketchRegisters]byte)(simd.Reinterpret[byte](*group)), hash)
		return
	}
	// The list is kept sorted, so a repeat costs a search and no space.
	at, found := slices.BinarySearch(*group, hash)
	switch {
	case found:
	case len(*group) < sketchWords/8:
		*group = slices.Insert(*group, at, hash)
		s.words += 2
	default:
		s.useRegisters(group)
		s.insert(group, hash)
	}
}

func (s *sketch) useRegisters(group *[]uint64) {
	if hashes := *group; len(hashes) < sketchWords {
		*group = make([]uint64, sketchWords)
		s.words += sketchWords
		for _, hash := range hashes {
			s.insert(group, hash)
		}
	}
}

var sketchType = column.ArrayOf(bigint)

func (s *sketch) appendState(dst []*column.Vector) []*column.Vector {
	s.state = *column.NewVector(sketchType)
	words := s.state.Children[0]
	for _, group := range s.groups {
		start := len(words.Ints)
		words.Ints = append(words.Ints, simd.Reinterpret[int64](group)...)
		s.state.EndList(start)
	}
	return append(dst, &s.state)
}

func sketchAt(state *column.Vector, i int) []uint64 {
	return simd.Reinterpret[uint64](state.Children[0].Ints[state.Spans[i].Start:state.Spans[i].End])
}

func (s *sketch) merge(ids []uint32, state []*column.Vector) {
	for i, id := range ids {
		group, other := &s.groups[id], sketchAt(state[0], i)
		if len(other) < sketchWords {
			for _, hash := range other {
				s.insert(group, hash)
			}
			continue
		}
		s.useRegisters(group)
		registers := simd.Reinterpret[byte](*group)
		for r, rank := range simd.Reinterpret[byte](other) {
			registers[r] = max(registers[r], rank)
		}
	}
}

// estimate is Ertl's estimator, which needs no table of corrections.
func estimate(group []uint64) int64 {
	if len(group) < sketchWords {
		return int64(len(group))
	}
	var histogram [64 - sketchBits + 2]float64
	for _, rank := range simd.Reinterpret[byte](group) {
		histogram[rank]++
	}
	total := 0.0
	for rank := len(histogram) - 1; rank > 0; rank-- {
		total = (total + histogram[rank]) / 2
	}
	empty := histogram[0] / sketchRegisters
	correction := empty
	for weight := 1.0; empty > 0; weight *= 2 {
		empty *= empty
		correction += empty * weight
	}
	return int64(math.Round(sketchRegisters * sketchRegisters / (2 * math.Ln2) / (total + sketchRegisters*correction)))
}
