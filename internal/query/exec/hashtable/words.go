// Package hashtable numbers distinct keys, a batch at a time.
//
// Two rows get the same number exactly when their keys are equal. Hashes are
// seeded when the process starts, so no stored data can be made to collide.
package hashtable

import (
	"math/bits"

	"github.com/doric-db/doric/internal/query/memory"
)

// Missing is the number of a key that is not in a table.
const Missing = ^uint32(0)

// Words numbers distinct words from 0, in order of first sight. The zero Words is empty.
type Words struct {
	// slots is open-addressed, and holds a position in words, or 0. Its entries are small
	// so that it can be sparse: a collision costs a mispredicted jump, and nothing else does.
	slots []uint32
	words []uint64 // Starts with one unused entry.
}

const (
	slotsPerWord = 4
	// A table with more slots than this has left the core's own cache, and is worth touching ahead.
	cachedSlots = 1 << 18
	probeStep   = 512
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
	shift := t.shift()
	for i, word := range t.All() {
		at := scatter(word) >> shift
		for slots[at] != 0 {
			at = (at + 1) & uint64(len(slots)-1)
		}
		slots[at] = uint32(i + 1)
	}
}

// Insert sets numbers[i] to the number of words[i], adding it if it is new.
func (t *Words) Insert(numbers []uint32, words []uint64) {
	for lo := 0; lo < len(words); lo += probeStep {
		hi := min(lo+probeStep, len(words))
		t.makeRoom(hi - lo)
		t.touch(numbers[lo:hi], words[lo:hi])
		t.insert(numbers[lo:hi], words[lo:hi])
	}
}

// touch loads the first slot of each word in a loop with no jump, so that the cache misses overlap.
func (t *Words) touch(scratch []uint32, words []uint64) {
	if slots, shift := t.slots, t.shift(); len(slots) > cachedSlots {
		for i, word := range words {
			scratch[i] = slots[scatter(word)>>shift]
		}
	}
}

func (t *Words) insert(numbers []uint32, words []uint64) {
	slots, known, next, shift := t.slots, t.words[:cap(t.words)], uint32(len(t.words)), t.shift()
	for i, word := range words {
		at := scatter(word) >> shift
		slot := slots[at]
		// Whether a word is new cannot be predicted, so that is settled by arithmetic.
		for (known[slot]^word)&uint64(-int64(slot)>>63) != 0 {
			at = (at + 1) & uint64(len(slots)-1)
			slot = slots[at]
		}
		isNew := uint32(int32(slot-1) >> 31)
		slot |= next & isNew
		known[next], slots[at], numbers[i] = word, slot, slot-1
		next -= isNew
	}
	t.words = known[:next]
}

// Find sets numbers[i] to the number of words[i], or Missing. Many may call it at once.
func (t *Words) Find(numbers []uint32, words []uint64) {
	slots, known, shift := t.slots, t.words, t.shift()
	for lo := 0; lo < len(words); lo += probeStep {
		hi := min(lo+probeStep, len(words))
		t.touch(numbers[lo:hi], words[lo:hi])
		for i, word := range words[lo:hi] {
			at := scatter(word) >> shift
			slot := slots[at]
			for (known[slot]^word)&uint64(-int64(slot)>>63) != 0 {
				at = (at + 1) & uint64(len(slots)-1)
				slot = slots[at]
			}
			numbers[lo+i] = slot - 1
		}
	}
}

// Clear empties the table and keeps its size.
func (t *Words) Clear() {
	if t.Len() > 0 {
		clear(t.slots)
		t.words = t.words[:1]
	}
}
