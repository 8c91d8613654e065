package simd

import (
	"bytes"
	"math/bits"
)

//go:generate go run -C gen ./indexed -out ../indexed_amd64.s -stubs ../indexed_stubs_amd64.go -pkg simd

// Each function here panics, as indexing does, if a place is outside its table.

// Pick sets values[i] to table[places[i]]. values may be places itself.
func Pick[T Lane](values, table []T, places []uint32) {
	values = values[:len(places)]
	for i := pick(table, places, values); i < len(places); i++ {
		values[i] = table[places[i]]
	}
}

// PrefetchAt asks for table[places[i]] to be brought into the cache, unless the table is small enough
// to be there. Far more misses overlap as prefetches than as loads. No place need be inside the table.
func PrefetchAt[T any](table []T, places []uint32) {
	const cached = 256 << 10
	if bytes := Reinterpret[byte](table); len(bytes) > cached {
		prefetchPacked(bytes, places[:min(len(places), mostPrefetched)], 8*uint64(len(bytes)/len(table)))
	}
}

// mostPrefetched keeps a call short, since it cannot be preempted.
const mostPrefetched = 8192

// PutAt sets table[places[i]] to values[i].
func PutAt(table, places, values []uint32) {
	values = values[:len(places)]
	for i := putAt(table, places, values); i < len(places); i++ {
		table[places[i]] = values[i]
	}
}

// AddAt adds values[i] to table[places[i]], in order. Integers may wrap.
func AddAt[T int64 | float64](table []T, places []uint32, values []T) {
	values = values[:len(places)]
	for i := addAt(table, places, values); i < len(places); i++ {
		table[places[i]] += values[i]
	}
}

// CountAt adds one to table[places[i]].
func CountAt(table []int64, places []uint32) {
	for _, place := range places[countAt(table, places):] {
		table[place]++
	}
}

// RankAt sets ranks[i] to table[places[i]] and then adds one to that. ranks may be places itself.
func RankAt(ranks, table, places []uint32) {
	ranks = ranks[:len(places)]
	for i := rankAt(table, places, ranks); i < len(places); i++ {
		entry := &table[places[i]]
		ranks[i], *entry = *entry, *entry+1
	}
}

// Differ sets bit i of dst to whether values[i] is not table[places[i]].
func Differ(dst, table []uint64, places []uint32, values []uint64) {
	values = values[:len(places)]
	done := differ(dst[:(len(places)+63)/64], table, places[:len(places)&^63], values)
	fillMask(dst, done/64, len(places), func(i int) bool { return table[places[i]] != values[i] })
}

const homeFactor = 0x9e3779b97f4a7c15

// Home hashes a word to 64-shift bits, at most 32.
func Home(word, seed uint64, shift uint) uint32 {
	hi, lo := bits.Mul64(word^seed, homeFactor)
	return uint32((hi ^ lo) >> (shift & 63))
}

// Homes sets dst[i] to the Home of words[i].
func Homes(dst []uint32, words []uint64, seed uint64, shift uint) {
	dst = dst[:len(words)]
	for i := homes(dst, words, seed, shift); i < len(words); i++ {
		dst[i] = Home(words[i], seed, shift)
	}
}

// ClaimSlots visits the slot at each place. If that is 0, it puts next there, then
// next+1 and so on, and sets fresh[i]. It replaces the place by the slot less one.
func ClaimSlots(slots, places []uint32, fresh []bool, next uint32) {
	fresh = fresh[:len(places)]
	PrefetchAt(slots, places)
	done := claimSlots(slots, places, fresh, next)
	if done < len(places) {
		next += uint32(bytes.Count(Reinterpret[byte](fresh[:done]), []byte{1}))
	}
	for i := done; i < len(places); i++ {
		slot := &slots[places[i]]
		if fresh[i] = *slot == 0; fresh[i] {
			*slot, next = next, next+1
		}
		places[i] = *slot - 1
	}
}
