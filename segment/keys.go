package segment

import (
	"unsafe"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/segment/encoding"
)

// The key index is one page: the key of each block's first row, each after its length.

// keyWriter builds keys a column at a time, which works because a key is its parts joined.
type keyWriter struct {
	index       []byte
	first, last []byte

	// For the present chunk.
	starts       [][]byte // The key of each block's first row.
	hashes, part []uint64
}

func (k *keyWriter) reset() { k.index, k.first, k.last = k.index[:0], k.first[:0], k.last[:0] }

// addColumn takes one key column of a chunk whose blocks start at bounds.
func (k *keyWriter) addColumn(first bool, v *column.Vector, order []uint32, bounds []int, hashed bool) {
	if first {
		k.starts, k.last = column.Sized(k.starts, len(bounds)-1), k.last[:0]
	}
	for block, key := range k.starts {
		if first {
			key = key[:0]
		}
		k.starts[block] = column.AppendKey(key, v, int(order[bounds[block]]), column.Order{})
	}
	k.last = column.AppendKey(k.last, v, int(order[len(order)-1]), column.Order{})
	switch {
	case hashed && first:
		k.hashes = hashListed(k.hashes, v, order)
	case hashed:
		k.part = hashListed(k.part, v, order)
		for i, hash := range k.part {
			k.hashes[i] = column.CombineHashes(k.hashes[i], hash)
		}
	}
}

func (k *keyWriter) endChunk() {
	if len(k.index) == 0 {
		k.first = append(k.first, k.starts[0]...)
	}
	for _, key := range k.starts {
		k.index = encoding.AppendCounted(k.index, key)
	}
}

type storedKeyIndex struct {
	at     extent
	cached slot[[][]byte]
}

// loadKeyIndex returns the first key of each block.
func (r *Reader) loadKeyIndex(t *tenancy) ([][]byte, error) {
	if starts := r.keyIndex.cached.get(); starts != nil {
		return *starts, nil
	}
	body, memory, err := r.readPage(r.keyIndex.at)
	if err != nil {
		return nil, err
	}
	var starts [][]byte
	in := encoding.NewInput(body)
	for len(starts) < r.Blocks() && !in.Failed() {
		starts = append(starts, in.Counted())
	}
	if err := in.Finish(); err != nil {
		return nil, r.errorAt(r.keyIndex.at.offset, err)
	}
	return *keep(t, &r.keyIndex.cached, &starts, memory+cap(starts)*int(unsafe.Sizeof(body))), nil
}
