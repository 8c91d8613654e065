package columnar

import (
	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
)

// maxPartBytes is the most text that a Divider hands on at once, unless it is one row.
const maxPartBytes = 32 << 20

// Divider hands batches on in parts that are cheap to copy. Rows that share one long
// value, as those of a dictionary do, take little memory only until somebody copies them.
type Divider struct {
	// Share stands for the copy of a row that is large by itself.
	Share Share

	whole      *format.Batch
	start, end int // The rows of whole that were last handed on.
	part       format.Batch
}

// Next returns the next part of the last batch that decode gave, or else the first of a new one.
func (d *Divider) Next(decode func() (*format.Batch, error)) (_ *format.Batch, err error) {
	if d.whole == nil || d.end == d.whole.Rows {
		if d.whole, err = decode(); d.whole == nil {
			return nil, err
		}
		if d.start, d.end = 0, 0; textBytes(d.whole.Columns) <= maxPartBytes {
			d.end = d.whole.Rows
			return d.whole, nil
		}
	}
	size := 0
	for d.start = d.end; d.end < d.whole.Rows && size < maxPartBytes; d.end++ {
		for _, v := range d.whole.Columns {
			size += Weigh(v, d.end, d.end+1)
		}
	}
	if err := d.Share.HoldBlock(size); err != nil {
		return nil, err
	}
	d.part.Batch = *d.whole.Slice(d.start, d.end)
	return &d.part, nil
}

// Start returns the row of the decoded batch at which the last part starts.
func (d *Divider) Start() int { return d.start }

// Reset drops what is left of the last batch.
func (d *Divider) Reset() { d.whole = nil }

// textBytes returns the size of a copy of the text in some vectors, or a little more.
func textBytes(vectors []*column.Vector) (size int) {
	const negligible = maxPartBytes / 64
	for _, v := range vectors {
		switch {
		case v.Type.Layout() != column.BytesLayout:
			size += textBytes(v.Children)
		case v.Dict == nil:
			for _, s := range v.Spans {
				size += s.Len()
			}
		case len(v.Dict.Values.Data)*len(v.Codes) <= negligible:
			size += len(v.Dict.Values.Data) * len(v.Codes)
		default:
			spans := v.Dict.Values.Spans
			for _, code := range v.Codes {
				size += spans[code].Len()
			}
		}
	}
	return size
}

// Weigh estimates the bytes in a copy of rows lo to hi-1, and stops counting once they are too many.
func Weigh(v *column.Vector, lo, hi int) int {
	size := 8 * (hi - lo)
	for i := lo; i < hi && size <= MaxBlockBytes; i++ {
		parts := column.Span{Start: uint32(i), End: uint32(i + 1)}
		switch v.Type.Layout() {
		case column.BytesLayout:
			size += len(v.Bytes(i))
		case column.ListLayout:
			parts = v.Spans[i]
		case column.StructLayout:
		default:
			return size
		}
		for _, child := range v.Children {
			size += Weigh(child, int(parts.Start), int(parts.End))
		}
	}
	return size
}
