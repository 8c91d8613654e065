package parquet

import (
	"encoding/binary"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/columnar"
)

var errBadDelta = columnar.Corruptf("malformed delta encoding")

// deltaInts reads DELTA_BINARY_PACKED. After a header of four varints (values in a block,
// miniblocks in a block, values in all, first value) each block holds
//
//	least delta (varint) | a bit width for each miniblock | the miniblocks, packed
type deltaInts struct {
	data   []byte
	narrow bool // Sums wrap at 32 bits.

	miniblocks, miniblockSize int
	left                      int // Values not yet read.
	started                   bool
	last, least               int64
	widths                    []byte // Of the block's miniblocks that are still to come.
	packed                    []byte
	width, at                 int
}

func (d *deltaInts) uvarint() (uint64, bool) {
	x, n := binary.Uvarint(d.data)
	d.data = d.data[max(n, 0):]
	return x, n > 0
}

func (d *deltaInts) start(data []byte) error {
	d.data = data
	blockSize, _ := d.uvarint()
	miniblocks, _ := d.uvarint()
	count, _ := d.uvarint()
	first, whole := d.uvarint()
	if !whole || blockSize|count >= 1<<31 || miniblocks == 0 || miniblocks > blockSize || blockSize%(8*miniblocks) != 0 {
		return errBadDelta
	}
	d.miniblocks, d.miniblockSize, d.left, d.last = int(miniblocks), int(blockSize/miniblocks), int(count), unzigzag(first)
	d.at = d.miniblockSize
	return nil
}

func (d *deltaInts) nextMiniblock() error {
	if len(d.widths) == 0 {
		least, whole := d.uvarint()
		if !whole || d.miniblocks > len(d.data) {
			return errCutPage
		}
		d.least, d.widths, d.data = unzigzag(least), d.data[:d.miniblocks], d.data[d.miniblocks:]
	}
	d.width, d.widths = int(d.widths[0]), d.widths[1:]
	if d.width > 64 || min(d.left, d.miniblockSize)*d.width > 8*len(d.data) {
		return errBadDelta
	}
	d.packed, d.at, d.data = d.data, 0, d.data[min(d.miniblockSize/8*d.width, len(d.data)):]
	return nil
}

func (d *deltaInts) read(dst []int64) error {
	if len(dst) > d.left {
		return errCutPage
	}
	rest := dst
	if !d.started && len(rest) > 0 {
		rest[0], rest, d.started = d.last, rest[1:], true
		d.left--
	}
	for len(rest) > 0 {
		if d.at == d.miniblockSize {
			if err := d.nextMiniblock(); err != nil {
				return err
			}
		}
		part := rest[:min(len(rest), d.miniblockSize-d.at)]
		unpack(part, d.packed, d.at, d.width)
		sum, least := d.last, d.least
		for i, delta := range part {
			sum += least + delta
			part[i] = sum
		}
		d.last, d.at, d.left, rest = sum, d.at+len(part), d.left-len(part), rest[len(part):]
	}
	if d.narrow {
		for i, x := range dst {
			dst[i] = int64(int32(x))
		}
	}
	return nil
}

func (d *deltaInts) decode(dst *column.Vector, n int) error { return d.read(extend(&dst.Ints, n)) }

// after returns the bytes that follow the values, and leaves the caller's decoder at their start.
func (d deltaInts) after() ([]byte, error) {
	for d.left--; d.left > 0; d.left -= d.miniblockSize {
		if err := d.nextMiniblock(); err != nil {
			return nil, err
		}
	}
	return d.data, nil
}

// deltaBytes reads DELTA_LENGTH_BYTE_ARRAY, which is all the lengths and then all the bytes,
// and DELTA_BYTE_ARRAY, which first says how many bytes each value shares with the one before.
type deltaBytes struct {
	prefixes *deltaInts // Nil without shared bytes.
	lengths  deltaInts
	data     []byte
	width    int // The length of every value, or 0.
	share    *columnar.Share

	previous []byte
	scratch  []int64
}

func newDeltaBytes(data []byte, prefixed bool, width int, share *columnar.Share) (_ *deltaBytes, err error) {
	d := &deltaBytes{data: data, width: width, share: share}
	parts := []*deltaInts{&d.lengths}
	if prefixed {
		d.prefixes = new(deltaInts)
		parts = []*deltaInts{d.prefixes, &d.lengths}
	}
	for _, part := range parts {
		part.narrow = true
		if err = part.start(d.data); err != nil {
			return nil, err
		}
		if d.data, err = part.after(); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (d *deltaBytes) decode(dst *column.Vector, n int) error {
	d.scratch = column.Sized(d.scratch, 2*n)
	lengths, prefixes := d.scratch[:n], d.scratch[n:]
	if err := d.lengths.read(lengths); err != nil {
		return err
	}
	if d.prefixes == nil {
		clear(prefixes)
	} else if err := d.prefixes.read(prefixes); err != nil {
		return err
	}
	size := len(dst.Data)
	for i, length := range lengths {
		size += int(uint32(prefixes[i])) + int(uint32(length))
	}
	if err := d.share.HoldBlock(size); err != nil {
		return err
	}
	previous := d.previous
	for i, length := range lengths {
		prefix, start := prefixes[i], len(dst.Data)
		if uint64(length) > uint64(len(d.data)) || uint64(prefix) > uint64(len(previous)) || d.width > 0 && prefix+length != int64(d.width) {
			return errBadDelta
		}
		dst.Data = append(append(dst.Data, previous[:prefix]...), d.data[:length]...)
		dst.Spans = append(dst.Spans, column.Span{Start: uint32(start), End: uint32(len(dst.Data))})
		previous, d.data = dst.Data[start:], d.data[length:]
	}
	d.previous = append(d.previous[:0], previous...)
	return checkText(dst, n)
}
