package segment

import (
	"encoding/binary"
	"math/bits"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// Bits per value in a chunk's filter, which give about 8, 2 and 1 false answers
// in 100. A false answer costs one chunk's scan, or for a key one search.
const (
	automaticBloomBits = 6
	askedBloomBits     = 10
	keyBloomBits       = 12
)

// An automatic filter spares a scan of at least this many values, and of this many times its own size.
const (
	minAutomaticValues = 4096
	minAutomaticGain   = 8
)

// bloom is a filter of 64-bit words in which a value has four bits of one word, so a test misses the processor's cache once.
type bloom []byte

// probe is what testing a value in a filter of any size needs.
type probe struct {
	place uint64 // Of its word, in 2^32 parts of the filter.
	bits  uint64
}

func probeOf(hash uint64) probe {
	h := hash * 0x9e3779b97f4a7c15 // The same hashes chose the tablet, so some of their bits are all alike.
	return probe{h >> 32, 1<<(h>>8&63) | 1<<(h>>14&63) | 1<<(h>>20&63) | 1<<(h>>26&63)}
}

func (b bloom) word(p probe) []byte {
	at := p.place * uint64(len(b)/8) >> 32 * 8
	return b[at : at+8]
}

// lacking returns the bits of a probe that b does not have.
func (b bloom) lacking(p probe) uint64 { return p.bits &^ binary.LittleEndian.Uint64(b.word(p)) }

// narrow removes from mask the values that b cannot hold. With no branch or store for each, their cache misses overlap.
func (b bloom) narrow(mask column.Mask, probes []probe) {
	const cacheLine = 64
	if len(b) <= cacheLine*len(probes) { // Most of it will be read, and comes sooner in order.
		for at := 0; at < len(b); at += cacheLine {
			simd.Prefetch(&b[at])
		}
	}
	for w, word := range mask {
		probes := probes[w*64:]
		for rest := word; rest != 0; rest &= rest - 1 {
			row := bits.TrailingZeros64(rest)
			lacking := b.lacking(probes[row])
			word &^= (lacking | -lacking) >> 63 << (row & 63)
		}
		mask[w] = word
	}
}

func (b bloom) mayHoldAny(values []column.Value, layout column.Layout) bool {
	for i := range values {
		if b.lacking(probeOf(values[i].Hash(layout))) == 0 {
			return true
		}
	}
	return false
}

func bloomSize(values, bitsPerValue int) int { return (values*bitsPerValue/64 + 1) * 8 }

func (o *output) writeBloom(hashes []uint64, bitsPerValue int) extent {
	buffer := append(o.beginPage(), make([]byte, bloomSize(len(hashes), bitsPerValue))...)
	b := bloom(buffer[o.begun+pageHeaderSize:])
	for _, hash := range hashes {
		p := probeOf(hash)
		word := b.word(p)
		binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)|p.bits)
	}
	return o.endPage(buffer)
}

// storedBloom is a filter in a segment, if its extent is not zero.
type storedBloom struct {
	at     extent
	cached slot[bloom]
}

func (r *Reader) loadBloom(s *storedBloom, t *tenancy) (bloom, error) {
	if b := s.cached.get(); b != nil {
		return *b, nil
	}
	body, memory, err := r.readPage(s.at)
	if err != nil {
		return nil, err
	}
	if len(body) == 0 || len(body)%8 != 0 {
		return nil, r.corruptAt(s.at.offset, "a bloom filter of %d bytes", len(body))
	}
	b := bloom(body)
	return *keep(t, &s.cached, &b, memory), nil
}
