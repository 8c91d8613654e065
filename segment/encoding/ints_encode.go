package encoding

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/doric-db/doric/column/simd"
)

// Each layer of encoding slows every scan, so it must save this many bits per value.
const (
	patchToll      = 0.75
	runToll        = 1.0
	deltaToll      = 1.5
	counterToll    = 1.0
	dictionaryToll = 2.0
)

const (
	sampleSize = 256
	longRuns   = 0.75 // The most runs per value.
	// minCascade is the length below which only packing is worth the time to choose.
	minCascade = 128
	// maxDictionaryRest is the most pages that pass before a dictionary that keeps not paying is tried again.
	maxDictionaryRest = 15
)

// intChoices is a set of encodings, each at the bit of its number. Packing is always allowed.
type intChoices uint8

const (
	anyInts       = intChoices(1<<patched | 1<<runs | 1<<dictionary | 1<<delta)
	codeChoices   = intChoices(1<<patched | 1<<runs | 1<<counter)
	onlyPatched   = intChoices(1 << patched)
	offsetChoices = intChoices(1<<patched | 1<<delta)
)

func (c intChoices) has(e intEncoding) bool { return c&(1<<e) != 0 }

func (e *Encoder) appendInts(dst []byte, values []int64, choices intChoices) []byte {
	defer e.release(e.used)
	n := len(values)
	if n == 0 {
		return appendPackedHeader(append(dst, byte(packed)), 0, 0, 1)
	}
	least, greatest := simd.MinMaxInts(values)
	if least == greatest || n < minCascade || choices == 0 || e.Light {
		return e.appendPacking(dst, values, least, greatest, packing{})
	}
	flat := planPacking(e.sample(values, false), least, greatest)
	cost, useDelta := flat.cost, false
	if choices.has(delta) {
		sample := e.sample(values, true)
		low, high := simd.MinMaxInts(sample)
		if c := planPacking(sample, low, high).cost + float64(flat.fullWidth)/anchorStride + deltaToll; c < cost {
			cost, useDelta = c, true
		}
	}
	var starts []uint64
	if choices.has(runs) && cost > runToll {
		starts = takeMask(&e.scratch, n)
		simd.RunStarts(starts, values)
	}
	// Long runs come first, which leaves the rest less to do. Short ones may not pay once values are codes.
	share, done := float64(simd.CountBits(starts))/float64(n), false
	if starts != nil && share > longRuns && choices.has(dictionary) {
		if dst, done = e.tryDictionary(dst, values, flat.fullWidth, cost*share, codeChoices); done {
			return dst
		}
		choices &^= 1 << dictionary
	}
	switch {
	case starts != nil && flat.runsCost(share, cost) < cost:
		dst = appendRowSet(append(dst, byte(runs)), starts, n)
		return e.appendInts(dst, simd.Compress(take[int64](&e.scratch, n), values, starts), choices&^(1<<runs))
	case choices.has(dictionary):
		dst, done = e.tryDictionary(dst, values, flat.fullWidth, cost, codeChoices&^(1<<runs))
	case choices.has(counter):
		dst, done = e.tryCounter(dst, values, greatest, cost)
	}
	if done {
		return dst
	}
	if useDelta {
		return e.appendDeltas(dst, values)
	}
	return e.appendPacking(dst, values, least, greatest, flat)
}

// sample returns values spread over the sequence, or how much each exceeds the one before.
func (e *Encoder) sample(values []int64, deltas bool) []int64 {
	sample := take[int64](&e.scratch, min(sampleSize, len(values)/2))
	stride := (len(values) - 1) / len(sample)
	for i := range sample {
		at := 1 + i*(len(values)-1)/len(sample) + int(uint32(i)*0x9e3779b1>>16)*stride>>16 // Jittered, to miss any period.
		if sample[i] = values[at]; deltas {
			sample[i] -= values[at-1]
		}
	}
	return sample
}

// packing is a plan to pack values. If patched, those outside width bits above base are exceptions.
type packing struct {
	patched          bool
	base             int64
	width, fullWidth int
	cost             float64 // In bits per value.
}

// runsCost estimates runs, share of them to a value, for values that otherwise take cost bits.
func (p packing) runsCost(share, cost float64) float64 {
	if p.patched && p.width == 0 { // Runs would mostly drop the one value that costs nothing.
		cost = float64(p.fullWidth)
	}
	return rowSetBits(share, 1) + share*cost + runToll
}

func planPacking(sample []int64, least, greatest int64) packing {
	by := commonDivisor(sample, least, greatest)
	fullWidth := simd.PackedWidth(by.divide(greatest - least))
	best := packing{fullWidth: fullWidth, cost: float64(fullWidth)}
	// Outliers may lie below as well: a few in a page, or all the negative steps of mostly rising values.
	sampleLeast, _ := simd.MinMaxInts(sample)
	bases := [...]int64{least, sampleLeast, by.roundUp(least, min(max(0, sampleLeast), greatest))}
	for i, base := range bases {
		if i > 0 && base == bases[i-1] {
			continue
		}
		var needing [65]int
		for _, x := range sample {
			if x >= base {
				needing[bits.Len64(by.divide(x-base))]++
			}
		}
		outside := len(sample)
		for width := range min(fullWidth, simd.MaxPackedWidth) {
			outside -= needing[width]
			if cost := patchedCost(width, fullWidth, (float64(outside)+0.5)/float64(len(sample)+1)); cost < best.cost {
				best = packing{true, base, width, fullWidth, cost}
			}
		}
	}
	return best
}

func patchedCost(width, fullWidth int, exceptions float64) float64 {
	return float64(width) + rowSetBits(exceptions, 1) + exceptions*float64(fullWidth) + patchToll
}

func (e *Encoder) appendPacking(dst []byte, values []int64, least, greatest int64, plan packing) []byte {
	n, by := len(values), commonDivisor(values, least, greatest)
	fullWidth := simd.PackedWidth(by.divide(greatest - least))
	if plan.patched && plan.width < fullWidth {
		base := by.roundUp(least, plan.base)
		top := base + int64(min(1<<plan.width-1, by.divide(greatest-base))*by.value)
		outside := takeMask(&e.scratch, n)
		simd.MatchInts(outside, values, base, top)
		invertMask(outside, n)
		if count := simd.CountBits(outside); patchedCost(plan.width, fullWidth, float64(count)/float64(n)) < float64(fullWidth) {
			dst = e.appendPacked(appendRowSet(append(dst, byte(patched)), outside, n), values, base, by, plan.width)
			return e.appendInts(dst, simd.Compress(take[int64](&e.scratch, count), values, outside), 0)
		}
	}
	return e.appendPacked(append(dst, byte(packed)), values, least, by, fullWidth)
}

func appendPackedHeader(dst []byte, width int, base int64, scale uint64) []byte {
	return binary.AppendUvarint(binary.AppendVarint(append(dst, byte(width)), base), scale)
}

func (e *Encoder) appendPacked(dst []byte, values []int64, base int64, by divisor, width int) []byte {
	dst = appendPackedHeader(dst, width, base, by.value)
	if by.value == 1 || width == 0 {
		return simd.AppendPacked(dst, values, base, width)
	}
	quotients := take[int64](&e.scratch, len(values))
	for i, x := range values {
		quotients[i] = int64(by.divide(x - base))
	}
	return simd.AppendPacked(dst, quotients, 0, width)
}

func (e *Encoder) appendDeltas(dst []byte, values []int64) []byte {
	n := len(values)
	anchors, deltas := take[int64](&e.scratch, (n+anchorStride-1)/anchorStride), take[int64](&e.scratch, n)
	for i := range anchors {
		anchors[i] = values[i*anchorStride]
	}
	for i, x := range values[1:] {
		deltas[i+1] = x - values[i]
	}
	deltas[0] = deltas[1] // Unused, so it should cost nothing.
	return e.appendInts(e.appendInts(append(dst, byte(delta)), anchors, 0), deltas, onlyPatched)
}

// tryDictionary appends values as a dictionary sequence, if that takes under cost bits per value.
func (e *Encoder) tryDictionary(dst []byte, values []int64, entryWidth int, cost float64, forCodes intChoices) ([]byte, bool) {
	const cheapCode = 4 // What a code may come to if its repeats are recent.
	n, limit := len(values), 0
	for width := 1; width <= 15; width++ {
		spare := cost - dictionaryToll - float64(min(width, cheapCode))
		limit = max(limit, min(1<<width, int(spare*float64(n)/float64(max(1, entryWidth))), n))
	}
	if limit < 2 {
		return dst, false
	}
	if e.dictionaryWait > 0 {
		e.dictionaryWait--
		return dst, false
	}
	if entries, codes := e.number(values, limit); entries != nil {
		out := AppendCount(append(dst, byte(dictionary)), len(entries))
		out = e.appendInts(e.appendInts(out, entries, onlyPatched), codes, forCodes)
		if bitsPerValue(out, dst, n)+dictionaryToll < cost {
			e.dictionaryRest = 0
			return out, true
		}
		dst = out[:len(dst)]
	}
	e.dictionaryWait, e.dictionaryRest = e.dictionaryRest, min(4*e.dictionaryRest+3, maxDictionaryRest)
	return dst, false
}

// number returns the distinct values in order of first use and a code for each value, or nil if there are more than limit.
func (e *Encoder) number(values []int64, limit int) (entries, codes []int64) {
	n := len(values)
	slotBits := bits.Len(uint(limit)) + 1
	slots := take[uint16](&e.scratch, 1<<slotBits) // A code plus one.
	clear(slots)
	entries, codes = take[int64](&e.scratch, limit)[:0], take[int64](&e.scratch, n)
	for i, x := range values {
		at := int((uint64(x) ^ uint64(x)>>32) * 0x9e3779b97f4a7c15 >> ((64 - slotBits) & 63))
		for slots[at] != 0 && entries[slots[at]-1] != x {
			at = (at + 1) & (len(slots) - 1)
		}
		if slots[at] == 0 {
			if len(entries) == limit {
				return nil, nil
			}
			entries = append(entries, x)
			slots[at] = uint16(len(entries))
		}
		codes[i] = int64(slots[at] - 1)
	}
	return entries, codes
}

// divisor divides its multiples with one multiplication.
type divisor struct {
	value   uint64
	inverse uint64 // Of the odd part of value, modulo 2^64.
	twos    int
}

func newDivisor(value uint64) divisor {
	twos := bits.TrailingZeros64(value)
	odd := value >> twos
	inverse := odd
	for range 5 { // Each round of Newton's method doubles the right bits, from three.
		inverse *= 2 - odd*inverse
	}
	return divisor{value, inverse, twos}
}

// divide takes x as unsigned. If x is not a multiple, the result exceeds MaxUint64/value.
func (d divisor) divide(x int64) uint64 { return bits.RotateLeft64(uint64(x)*d.inverse, -d.twos) }

// roundUp returns the least value from x on that lies a multiple of d above least.
func (d divisor) roundUp(least, x int64) int64 {
	if x <= least {
		return least
	}
	return least + int64((uint64(x-least-1)/d.value+1)*d.value)
}

// commonDivisor returns the greatest divisor of the distances from least to greatest and to each value.
func commonDivisor(values []int64, least, greatest int64) divisor {
	d := newDivisor(max(1, uint64(greatest-least)))
	limit := math.MaxUint64 / d.value
	for i := 0; i < len(values) && d.value > 1; i++ {
		if d.divide(values[i]-least) > limit {
			a, b := d.value, uint64(values[i]-least)
			for b != 0 {
				a, b = b, a%b
			}
			d, limit = newDivisor(a), math.MaxUint64/a
		}
	}
	return d
}
