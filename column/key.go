package column

import (
	"bytes"
	"encoding/binary"
)

// Order is the direction of one sort column. The zero Order is a table key's:
// ascending, NULL first.
type Order struct {
	Descending bool
	NullsLast  bool
}

// A key is bytes that compare as the values that they encode do. No key is a
// prefix of another of the same type, so the keys of a tuple's parts are simply joined.
//
//	NULL           0x00, or 0x02 when NULLs come last
//	any other      0x01, then the following, inverted when descending
//	int, float     8 bytes big-endian, sign bit flipped (a float by its FloatRank)
//	wide           16 bytes likewise
//	bytes          each 0x00 as 0x00 0xff, then 0x00 0x01
//	list           for each element 0x01 and its key, then 0x00
//	struct         the key of each field
const (
	keyNullFirst = 0
	keyPresent   = 1
	keyNullLast  = 2
)

// AppendKey appends the key of row i.
func AppendKey(dst []byte, v *Vector, i int, order Order) []byte {
	if v.IsNull(i) {
		if order.NullsLast {
			return append(dst, keyNullLast)
		}
		return append(dst, keyNullFirst)
	}
	dst = append(dst, keyPresent)
	start := len(dst)
	switch v.Type.Layout() {
	case IntLayout:
		dst = appendIntKey(dst, v.Ints[i])
	case WideLayout:
		dst = binary.BigEndian.AppendUint64(appendIntKey(dst, v.Wides[i].Hi), v.Wides[i].Lo)
	case FloatLayout:
		dst = appendIntKey(dst, FloatRank(v.Floats[i]))
	case BytesLayout:
		dst = appendBytesKey(dst, v.Bytes(i))
	case ListLayout:
		for r := v.Spans[i].Start; r < v.Spans[i].End; r++ {
			dst = AppendRowKey(append(dst, 1), v.Children, int(r))
		}
		dst = append(dst, 0)
	case StructLayout:
		dst = AppendRowKey(dst, v.Children, i)
	}
	if order.Descending {
		for k := start; k < len(dst); k++ {
			dst[k] = ^dst[k]
		}
	}
	return dst
}

// AppendRowKey appends the key of row i of the columns, all in the zero Order.
func AppendRowKey(dst []byte, columns []*Vector, i int) []byte {
	for _, v := range columns {
		dst = AppendKey(dst, v, i, Order{})
	}
	return dst
}

func appendIntKey(dst []byte, x int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(x)^1<<63)
}

func appendBytesKey(dst, b []byte) []byte {
	for {
		zero := bytes.IndexByte(b, 0)
		if zero < 0 {
			return append(append(dst, b...), 0, 1)
		}
		dst, b = append(append(dst, b[:zero+1]...), 0xff), b[zero+1:]
	}
}
