package parquet

import (
	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/format/columnar"
)

// dictionary decodes the pages of a chunk that hold codes. Byte arrays stay coded.
type dictionary struct {
	values *column.Vector // Nil until the chunk's dictionary page is read.
	size   int
	shared *column.Dictionary // For byte arrays.

	codes   hybrid[uint32]
	scratch []uint32

	share  columnar.Share
	copies *columnar.Share // That of the values that are copied out.
}

// load reads a dictionary page into new memory, since vectors that were handed out may keep the last.
func (d *dictionary) load(l *leaf, data []byte, n int) error {
	if n > 8*len(data) {
		return errCutPage
	}
	if err := d.share.Hold(len(data) + 8*n); err != nil {
		return err
	}
	plain, err := l.newValueDecoder(encodingPlain, data, nil)
	if err != nil {
		return err
	}
	d.values, d.size = column.NewVector(l.rawType), n
	if err := plain.decode(d.values, n); err != nil {
		return err
	}
	if l.rawType.Layout() == column.BytesLayout {
		if n == 0 {
			d.values.AppendBytes(nil) // A NULL row needs a code.
		}
		d.shared = column.NewDictionary(d.values)
		d.shared.Lasting = true
	}
	return nil
}

// start begins a page: a byte for the width of its codes, then the codes.
func (d *dictionary) start(data []byte) error {
	if d.values == nil || len(data) == 0 || data[0] > 32 {
		return columnar.Corruptf("a page of codes lacks its dictionary or a valid width")
	}
	d.codes = hybrid[uint32]{data: data[1:], width: int(data[0])}
	return nil
}

func (d *dictionary) decode(dst *column.Vector, n int) error {
	layout := dst.Type.Layout()
	if layout == column.BytesLayout && len(dst.Spans) == 0 {
		dst.Dict = d.shared
		return d.readCodes(extend(&dst.Codes, n))
	}
	d.scratch = column.Sized(d.scratch, n)
	if err := d.readCodes(d.scratch); err != nil {
		return err
	}
	switch layout {
	case column.IntLayout:
		dst.Ints = column.AppendPicked(dst.Ints, d.values.Ints, d.scratch)
	case column.FloatLayout:
		dst.Floats = column.AppendPicked(dst.Floats, d.values.Floats, d.scratch)
	default:
		return d.appendUncoded(dst, d.scratch)
	}
	return nil
}

func (d *dictionary) readCodes(codes []uint32) error {
	if err := d.codes.read(codes); err != nil {
		return err
	}
	if greatest := simd.MaxCode(codes); int(greatest) >= d.size {
		return columnar.Corruptf("code %d in a dictionary of %d", greatest, d.size)
	}
	return nil
}

// uncode lets a block go on into pages for which the writer gave up its dictionary.
func (d *dictionary) uncode(v *column.Vector) error {
	codes := v.Codes
	v.Dict, v.Codes = nil, codes[:0]
	return d.appendUncoded(v, codes)
}

func (d *dictionary) appendUncoded(dst *column.Vector, codes []uint32) error {
	if err := d.holdCopies(len(dst.Data), codes); err != nil {
		return err
	}
	dst.AppendRows(d.values, codes)
	return nil
}

// holdCopies returns an error if a block that has some bytes may not take a copy of the entry of each code.
func (d *dictionary) holdCopies(size int, codes []uint32) error {
	for _, code := range codes {
		size += d.values.Spans[code].Len()
	}
	return d.copies.HoldBlock(size)
}
