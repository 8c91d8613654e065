// Package hashtable numbers distinct keys, a batch at a time.
//
// Two rows get the same number exactly when their keys are equal. Hashes are
// seeded when the process starts, so no stored data can be made to collide.
package hashtable

import (
	"math"
	"math/bits"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/memory"
)

// Missing is the number of a key that is not in a table.
const Missing = ^uint32(0)

// Words numbers distinct words from 0. The zero Words is empty.
type Words struct {
	// slots is open-addressed, and holds a position in words, or 0. Its entries are small
	// so that it can be sparse: a collision costs a mispredicted jump, and nothing else does.
	slots []uint32
	words []uint64 // Starts with one unused entry.
	// Added lists, for each word that the last Insert added, a position at which it came.
	Added []uint32
}

const (
	slotsPerWord = 4
	probeStep    = 512
)

// Len returns the number of distinct words.
func (t *Words) Len() int { return max(len(t.words), 1) - 1 }

// All returns the distinct words in the order of their numbers.
func (t *Words) All() []uint64 { return t.words[min(len(t.words), 1):] }

// Size returns the bytes that the table's buffers take.
func (t *Words) Size() int { return 4*cap(t.slots) + 8*cap(t.words) }

// Reset empties the table and makes it ready for about n words.
func (t *Words) Reset(n int) {
	memory.Zeroed(&t.slots, 1<<bits.Len(uint(max(n*slotsPerWord, 64)-1)))
	memory.Zeroed(&t.words, 1)
}

// Free gives up the table's buffers.
func (t *Words) Free() {
	memory.Put(&t.slots)
	memory.Put(&t.words)
	memory.Put(&t.Added)
}

func (t *Words) shift() uint { return uint(bits.LeadingZeros64(uint64(len(t.slots)-1))) & 63 }

func (t *Words) makeRoom(n int) {
	if len(t.words) == 0 {
		t.Reset(n)
	}
	memory.Reserve(&t.words, n+1)
	if t.Len()*slotsPerWord <= len(t.slots) && 2*(t.Len()+n) <= len(t.slots) {
		return
	}
	slots := memory.Zeroed(&t.slots, 1<<bits.Len(uint((t.Len()+n)*slotsPerWord)))
	var homes [probeStep]uint32
	for lo, words := 0, t.All(); lo < len(words); lo += probeStep {
		part := words[lo:min(lo+probeStep, len(words))]
		simd.Homes(homes[:], part, seed, t.shift())
		for i, at := range homes[:len(part)] {
			for slots[at] != 0 {
				at = (at + 1) & uint32(len(slots)-1)
			}
			slots[at] = uint32(lo + i + 1)
		}
	}
}

// Insert sets numbers[i] to the number of words[i], adding it if it is new.
//
// It first lets every word take or share its home slot, with no jump and with
// the cache misses overlapping, and then probes on for the few that met another word.
func (t *Words) Insert(numbers []uint32, words []uint64) {
	var fresh [probeStep]bool
	var flagged [probeStep / 64]uint64
	added := memory.Sized(&t.Added, len(words))[:0]
	for lo := 0; lo < len(words); lo += probeStep {
		n := min(probeStep, len(words)-lo)
		part, found, mask, before := words[lo:][:n], numbers[lo:][:n], column.Mask(flagged[:(n+63)/64]), len(added)
		t.makeRoom(n)
		simd.Homes(found, part, seed, t.shift())
		simd.ClaimSlots(t.slots, found, fresh[:], uint32(len(t.words)))
		simd.PackBools(mask, fresh[:n])
		added = mask.AppendRows(added)
		t.words = column.AppendPicked(t.words, part, added[before:])
		simd.Differ(mask, t.All(), found, part)
		added = t.probe(found, part, mask, added)
		simd.AddDigits(added[before:], added[before:], -int64(lo), 0, true)
	}
	t.Added = added
}

// probe finds or adds the words in mask, whose home slots hold others, and lists those that it adds.
func (t *Words) probe(numbers []uint32, words []uint64, mask column.Mask, added []uint32) []uint32 {
	slots, shift := t.slots, t.shift()
	for w, set := range mask {
		for ; set != 0; set &= set - 1 {
			i := w<<6 + bits.TrailingZeros64(set)
			for at := simd.Home(words[i], seed, shift); ; {
				at = (at + 1) & uint32(len(slots)-1)
				if slots[at] == 0 {
					slots[at], t.words, added = uint32(len(t.words)), append(t.words, words[i]), append(added, uint32(i))
				}
				if t.words[slots[at]] == words[i] {
					numbers[i] = slots[at] - 1
					break
				}
			}
		}
	}
	return added
}

// Find sets numbers[i] to the number of words[i], or Missing. Many may call it at once.
func (t *Words) Find(numbers []uint32, words []uint64) {
	slots, shift := t.slots, t.shift()
	var others, taken [probeStep / 64]uint64
	for lo := 0; lo < len(words); lo += probeStep {
		n := min(probeStep, len(words)-lo)
		part, found := words[lo:][:n], numbers[lo:][:n]
		simd.Homes(found, part, seed, shift)
		simd.Pick(found, slots, found)
		simd.Differ(others[:], t.words, found, part)
		nonZero(taken[:], found)
		for w := range (n + 63) / 64 {
			for set := others[w] & taken[w]; set != 0; set &= set - 1 {
				i := w<<6 + bits.TrailingZeros64(set)
				for at := simd.Home(part[i], seed, shift); found[i] != 0 && t.words[found[i]] != part[i]; {
					at = (at + 1) & uint32(len(slots)-1)
					found[i] = slots[at]
				}
			}
		}
		simd.AddDigits(found, found, 1, 0, true)
	}
}

// nonZero sets bit i of mask to whether values[i] is not 0.
func nonZero(mask []uint64, values []uint32) {
	simd.MatchPacked(mask, simd.Reinterpret[byte](values), len(values), 32, 1, math.MaxUint32)
}

// Clear empties the table, and keeps it as large as it had to be.
func (t *Words) Clear() {
	if t.Len() > 0 {
		t.Reset(t.Len() - t.Len()/4)
	}
}
