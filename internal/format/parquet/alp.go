package parquet

import (
	"encoding/binary"
	"math"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/columnar"
)

var errBadALP = columnar.Corruptf("malformed or unknown ALP encoding")

// alp reads floats that were stored as scaled integers, in vectors that lie back to back.
//
//	page:   0 | 0 | log2 of the vector size | count (4) | an offset (4) for each vector | vectors
//	vector: exponent | factor | exceptions (2) | base (4 or 8) | bit width | packed differences |
//	        a position (2) for each exception | the exceptions, plain
type alp struct {
	data       []byte
	width      int
	vectorSize int
	left       int // Values in the vectors still to come.

	ready   []float64
	ints    []int64
	values  []float64
	patches *column.Vector
}

func newALP(data []byte, width int) (*alp, error) {
	const headerSize = 7
	if len(data) < headerSize || data[0] != 0 || data[1] != 0 || data[2] > 15 {
		return nil, errBadALP
	}
	d := &alp{width: width, vectorSize: 1 << data[2], left: int(binary.LittleEndian.Uint32(data[3:]))}
	start := headerSize + 4*((d.left+d.vectorSize-1)/d.vectorSize)
	if start > len(data) {
		return nil, errCutPage
	}
	d.data, d.patches = data[start:], column.NewVector(column.Of(column.Double))
	return d, nil
}

func (d *alp) decode(dst *column.Vector, n int) error {
	for n > 0 {
		if len(d.ready) == 0 {
			if err := d.nextVector(); err != nil {
				return err
			}
		}
		k := min(n, len(d.ready))
		dst.Floats, d.ready, n = append(dst.Floats, d.ready[:k]...), d.ready[k:], n-k
	}
	return nil
}

func (d *alp) nextVector() error {
	n, headerSize := min(d.left, d.vectorSize), 5+d.width
	if n == 0 || len(d.data) < headerSize {
		return errCutPage
	}
	exponent, factor, exceptions := int(d.data[0]), int(d.data[1]), int(binary.LittleEndian.Uint16(d.data[2:]))
	var base [1]int64
	unpack(base[:], d.data[4:], 0, 8*d.width)
	bits, packed := int(d.data[headerSize-1]), d.data[headerSize:]
	size := (n*bits + 7) / 8
	if bits > 8*d.width || size+exceptions*(2+d.width) > len(packed) {
		return errBadALP
	}
	d.ints, d.values = column.Sized(d.ints, n), column.Sized(d.values, n)
	unpack(d.ints, packed, 0, bits)
	up, down := math.Pow10(factor), math.Pow10(-exponent)
	for i, x := range d.ints {
		if x += base[0]; d.width == 4 {
			d.values[i] = float64(float32(float32(int32(x))*float32(up)) * float32(down))
		} else {
			d.values[i] = float64(float64(x)*up) * down
		}
	}

	positions, plain := packed[size:], plainFixed{packed[size+2*exceptions:], d.width}
	d.patches.Reset()
	if err := plain.decode(d.patches, exceptions); err != nil {
		return err
	}
	for i, x := range d.patches.Floats {
		position := int(binary.LittleEndian.Uint16(positions[2*i:]))
		if position >= n {
			return errBadALP
		}
		d.values[position] = x
	}
	d.data, d.ready, d.left = plain.data, d.values, d.left-n
	return nil
}
