package rowset

import (
	"bytes"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/doric-db/doric/column"
)

// Deletes is a set of rows of one rowset: a bitmap for each segment. It may be
// shorter than the rowset and hold nils. Once shared it is never changed: Union makes another.
type Deletes []*roaring.Bitmap

// Add puts rows of a segment in a set that is not yet shared.
func (d *Deletes) Add(segment int, rows ...uint32) {
	if len(rows) == 0 {
		return
	}
	for len(*d) <= segment {
		*d = append(*d, nil)
	}
	if (*d)[segment] == nil {
		(*d)[segment] = roaring.New()
	}
	(*d)[segment].AddMany(rows)
}

// Of returns the rows of one segment, or nil if there are none.
func (d Deletes) Of(segment int) *roaring.Bitmap {
	if segment < len(d) {
		return d[segment]
	}
	return nil
}

// Count returns the number of rows in the set.
func (d Deletes) Count() (n int64) {
	for _, rows := range d {
		n += int64(cardinality(rows))
	}
	return n
}

func cardinality(rows *roaring.Bitmap) int {
	if rows == nil {
		return 0
	}
	return int(rows.GetCardinality())
}

// Union returns the rows that are in d or other, sharing the bitmaps that only one has.
func (d Deletes) Union(other Deletes) Deletes {
	if len(other) == 0 {
		return d
	}
	union := make(Deletes, max(len(d), len(other)))
	for n := range union {
		switch a, b := d.Of(n), other.Of(n); {
		case a == nil:
			union[n] = b
		case b == nil:
			union[n] = a
		default:
			union[n] = roaring.Or(a, b)
		}
	}
	return union
}

// AppendBinary implements encoding.BinaryAppender. For each segment it writes a
// length as a uvarint, then that many bytes of roaring's portable format.
func (d Deletes) AppendBinary(dst []byte) ([]byte, error) {
	for _, rows := range d {
		if rows == nil {
			dst = append(dst, 0)
			continue
		}
		rows = rows.Clone()
		rows.RunOptimize()
		out := bytes.NewBuffer(appendNumbers(dst, int64(rows.GetSerializedSizeInBytes())))
		if _, err := rows.WriteTo(out); err != nil {
			return nil, err
		}
		dst = out.Bytes()
	}
	return dst, nil
}

// UnmarshalBinary implements encoding.BinaryUnmarshaler. It keeps no part of data.
func (d *Deletes) UnmarshalBinary(data []byte) error {
	*d = nil
	for in := (decoder{data: data}); len(in.data) > 0; {
		var rows *roaring.Bitmap
		b := in.bytes(int(in.number(int64(len(data)))))
		if len(b) > 0 {
			rows = roaring.New()
			in.failed = rows.UnmarshalBinary(b) != nil || rows.Validate() != nil
		}
		if in.failed {
			return fmt.Errorf("delete bitmap of segment %d: %w", len(*d), column.ErrCorrupt)
		}
		*d = append(*d, rows)
	}
	return nil
}
