package simd

import (
	"encoding/binary"
	"math/rand/v2"
)

//go:generate go run -C gen ./spans -out ../spans_amd64.s -stubs ../spans_stubs_amd64.go -pkg simd

// hashKeys are one odd number for each 32 bits of a block, then a 64-bit multiplier. They differ
// from process to process, so that no input is slow every time.
var hashKeys = func() (keys [18]uint32) {
	for i := range keys {
		keys[i] = rand.Uint32() | 1
	}
	return keys
}()

// HashText returns a hash for tables in memory, whose high bits are the best. It must never be stored.
//
// It is NH, the hash within UMAC: the sum, over each eight bytes, of the product of their keyed halves.
func HashText(text []byte) uint32 {
	sum, factor := uint64(len(text)), uint32(1)
	for {
		var block [64]byte
		text = text[copy(block[:], text):]
		for i := 0; i < 16; i += 2 {
			word := binary.LittleEndian.Uint64(block[4*i:])
			sum += uint64(uint32(word)+hashKeys[i]*factor) * uint64(uint32(word>>32)+hashKeys[i+1]*factor)
		}
		if factor *= hashKeys[16]; len(text) == 0 {
			return uint32((sum ^ sum>>32) * (uint64(hashKeys[17])<<32 | uint64(hashKeys[16])) >> 32)
		}
	}
}

// HashSpans sets each of hashes to the HashText of a span of data. It may read all of data's capacity.
func HashSpans[S ~span](hashes []uint32, data []byte, spans []S) {
	hashes = hashes[:len(spans)]
	for i := 0; i < len(spans); i++ {
		if i += hashSpans(hashes[i:], data, spans[i:]); i < len(spans) {
			hashes[i] = HashText(textOf(data, spans[i]))
		}
	}
}

// DifferentSpans sets differ[i] to whether span i of a and span i of b hold different bytes.
// It may read all of their capacities.
func DifferentSpans[S ~span](differ []bool, a []byte, aSpans []S, b []byte, bSpans []S) {
	differ, bSpans = differ[:len(aSpans)], bSpans[:len(aSpans)]
	for i := 0; i < len(aSpans); i++ {
		if i += differentSpans(differ[i:], a, aSpans[i:], b, bSpans[i:]); i < len(aSpans) {
			differ[i] = string(textOf(a, aSpans[i])) != string(textOf(b, bSpans[i]))
		}
	}
}

func textOf[S ~span](data []byte, s S) []byte { return data[span(s).Start:span(s).End] }
