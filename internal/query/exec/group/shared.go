package group

import (
	"math"
	"slices"
	"sync"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/budget"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/memory"
)

// Shared is one dictionary for the text keys of all the workers and exchanges of an
// aggregation. Text that is in it stays coded to the end, and is never compared again.
type Shared struct {
	mu       sync.Mutex
	limit    int
	account  memory.Account
	interner column.Interner
	// recodes holds, for some recent dictionaries, each entry's code here plus one, or 0.
	recodes map[uint64][]uint32
	frozen  *column.Dictionary
}

// mostRecodes is well above the number of dictionaries in use at once.
const mostRecodes = 256

// NewShared returns an empty dictionary for so many workers. It must be closed.
func NewShared(b *budget.Budget, workers int) *Shared {
	return &Shared{limit: tableBytes(b, workers), account: memory.Account{Budget: b, Purpose: "an aggregation"}, recodes: map[uint64][]uint32{}}
}

// Freeze stops the dictionary from growing. It must be called, while no table is in use, before any merging.
func (s *Shared) Freeze() {
	s.frozen, s.recodes = s.interner.Dictionary(), nil
	s.frozen.Lasting = true
}

// Close gives up the dictionary's memory.
func (s *Shared) Close() { s.account.Close() }

// adopt recodes v into the shared dictionary, if there is room.
func (s *Shared) adopt(v *column.Vector) bool {
	if s.frozen != nil {
		return v.Dict == s.frozen
	}
	entries := v.Dict.Values
	used := usedCodes(v)
	defer memory.Put(&used)
	s.mu.Lock()
	defer s.mu.Unlock()
	if size := s.interner.Size() + 4*entries.Size(); size > s.limit || s.account.Grow(size) != nil {
		return false
	}
	recode := s.recodes[v.Dict.ID]
	if recode == nil && len(s.recodes) == mostRecodes {
		clear(s.recodes)
	}
	recode = append(recode, make([]uint32, entries.Len()-len(recode))...)
	s.recodes[v.Dict.ID] = recode
	used = slices.DeleteFunc(used, func(code uint32) bool { return recode[code] != 0 })
	if len(used) > 0 {
		codes := s.interner.AppendCodes(memory.Get[uint32](len(used))[:0], entries, used)
		simd.AddDigits(codes, codes, -1, 0, true)
		simd.PutAt(recode, used, codes)
		memory.Put(&codes)
	}
	simd.Pick(v.Codes, recode, v.Codes)
	simd.AddDigits(v.Codes, v.Codes, 1, 0, true)
	v.Dict = s.interner.Dictionary()
	return true
}

// usedCodes lists the codes that v has, ascending.
func usedCodes(v *column.Vector) []uint32 {
	var counts []int64
	defer memory.Put(&counts)
	simd.CountAt(memory.Zeroed(&counts, v.Dict.Values.Len()), v.Codes)
	return positive(counts)
}

// positive lists the positions of the counts that are above zero, in a pooled buffer.
func positive(counts []int64) []uint32 {
	mask := memory.Get[uint64]((len(counts) + 63) / 64)
	defer memory.Put(&mask)
	simd.MatchInts(mask, counts, 1, math.MaxInt64)
	return column.Mask(mask).AppendRows(memory.Get[uint32](simd.CountBits(mask))[:0])
}
