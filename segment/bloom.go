package segment

import (
	"encoding/binary"
	"math/bits"

	"github.com/doric-db/doric/column"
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

// locate returns the offset of a hash's word, and its bits there.
func (b bloom) locate(hash uint64) (offset, bits uint64) {
	h := hash * 0x9e3779b97f4a7c15 // The same hashes chose the tablet, so some of their bits are all alike.
	return h >> 32 * uint64(len(b)/8) >> 32 * 8, 1<<(h>>8&63) | 1<<(h>>14&63) | 1<<(h>>20&63) | 1<<(h>>26&63)
}

func (b bloom) mayHold(hash uint64) bool {
	offset, bits := b.locate(hash)
	return binary.LittleEndian.Uint64(b[offset:])&bits == bits
}

// narrow removes from mask the hashes that b cannot hold. With no branch or store for each, their cache misses overlap.
func (b bloom) narrow(mask column.Mask, hashes []uint64) {
	for w, word := range mask {
		var kept uint64
		for rest := word; rest != 0; rest &= rest - 1 {
			var keep uint64
			if b.mayHold(hashes[w*64+bits.TrailingZeros64(rest)]) {
				keep = rest & -rest
			}
			kept |= keep
		}
		mask[w] = kept
	}
}

func (b bloom) mayHoldAny(values []column.Value, layout column.Layout) bool {
	for i := range values {
		if b.mayHold(values[i].Hash(layout)) {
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
		offset, bits := b.locate(hash)
		binary.LittleEndian.PutUint64(b[offset:], binary.LittleEndian.Uint64(b[offset:])|bits)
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
