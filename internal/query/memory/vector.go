package memory

import "github.com/doric-db/doric/column"

// Free empties vectors and gives up their buffers. It passes over nil ones.
func Free(vectors ...*column.Vector) {
	for _, v := range vectors {
		if v == nil {
			continue
		}
		v.Reset() // Lets go of borrowed bytes.
		Put(&v.Nulls)
		Put(&v.Ints)
		Put(&v.Wides)
		Put(&v.Floats)
		Put(&v.Spans)
		Put(&v.Data)
		Put(&v.Codes)
		Free(v.Children...)
	}
}

// Size returns the bytes that the vectors' buffers take. It passes over nil ones.
func Size(vectors ...*column.Vector) (size int) {
	for _, v := range vectors {
		if v != nil {
			size += v.Size()
		}
	}
	return size
}

// ReserveRows makes room in v for n more uncoded rows, apart from their text or elements.
func ReserveRows(v *column.Vector, n int) {
	switch v.Type.Layout() {
	case column.IntLayout:
		Reserve(&v.Ints, n)
	case column.WideLayout:
		Reserve(&v.Wides, n)
	case column.FloatLayout:
		Reserve(&v.Floats, n)
	case column.BytesLayout, column.ListLayout:
		Reserve(&v.Spans, n)
	case column.StructLayout:
		for _, field := range v.Children {
			ReserveRows(field, n)
		}
	}
}

// AppendRange is Vector.AppendRange, growing v with pooled buffers.
func AppendRange(v, src *column.Vector, lo, hi int) {
	ReserveRows(v, hi-lo)
	if v.Type.Layout() == column.BytesLayout {
		Reserve(&v.Data, copiedSize([]*column.Vector{src}, lo, hi)+column.CopySlack)
	}
	if v.Type.Layout() == column.ListLayout {
		size := 0
		for _, s := range src.Spans[lo:hi] {
			size += s.Len()
		}
		ReserveRows(v.Children[0], size)
	}
	v.AppendRange(src, lo, hi)
}

// AppendRows is Vector.AppendRows, growing v with pooled buffers.
func AppendRows(v, src *column.Vector, rows []uint32) {
	ReserveRows(v, len(rows))
	if v.Type.Layout() == column.BytesLayout {
		size := 0
		if src.Dict == nil {
			size = totalLength(src.Spans, rows)
		} else {
			for _, row := range rows {
				size += src.Dict.Values.Spans[src.Codes[row]].Len() * Bit(!src.IsNull(int(row)))
			}
		}
		Reserve(&v.Data, size+column.CopySlack)
	}
	if v.Type.Layout() == column.ListLayout {
		ReserveRows(v.Children[0], totalLength(src.Spans, rows))
	}
	v.AppendRows(src, rows)
}

func totalLength(spans []column.Span, rows []uint32) (size int) {
	for _, row := range rows {
		size += spans[row].Len()
	}
	return size
}

// Gather is Vector.Gather, growing v with pooled buffers. It returns v.
func Gather(v, src *column.Vector, rows []uint32) *column.Vector {
	if v.Reset(); src.Dict != nil {
		Reserve(&v.Codes, len(rows))
	} else {
		ReserveRows(v, len(rows))
	}
	v.Gather(src, rows)
	return v
}

// Picked returns a new vector with copies of the listed rows of src, or nil if src is nil.
func Picked(src *column.Vector, rows []uint32) *column.Vector {
	if src == nil {
		return nil
	}
	v := column.NewVector(src.Type)
	AppendRows(v, src, rows)
	return v
}

// AppendBatch appends copies of rows lo to hi-1 of src to b, passing over b's nil columns.
func AppendBatch(b, src *column.Batch, lo, hi int) {
	b.Rows += hi - lo
	for i, v := range b.Columns {
		if v != nil {
			AppendRange(v, src.Columns[i], lo, hi)
		}
	}
}

// mostCopied is how much an operator copies before it accounts for it.
const mostCopied = 2 << 20

// InParts calls visit for successive ranges of n rows, each a single row or small
// once copied. Rows that share long values take far more then than they do now.
func InParts(vectors []*column.Vector, n int, visit func(lo, hi int) error) error {
	var split func(lo, hi int) error
	split = func(lo, hi int) error {
		if hi-lo <= 1 || copiedSize(vectors, lo, hi) <= mostCopied {
			return visit(lo, hi)
		}
		if err := split(lo, (lo+hi)/2); err != nil {
			return err
		}
		return split((lo+hi)/2, hi)
	}
	return split(0, n)
}

// copiedSize returns about the bytes of text and elements in rows lo to hi-1. It passes over nil vectors.
func copiedSize(vectors []*column.Vector, lo, hi int) (size int) {
	for _, v := range vectors {
		switch {
		case v == nil:
		case v.Dict != nil:
			size += totalLength(v.Dict.Values.Spans, v.Codes[lo:hi])
		case v.Type.Layout() == column.BytesLayout:
			for _, s := range v.Spans[lo:hi] {
				size += s.Len()
			}
		case v.Type.Layout() == column.ListLayout:
			for _, s := range v.Spans[lo:hi] {
				if size += 8*s.Len() + copiedSize(v.Children, int(s.Start), int(s.End)); size > mostCopied {
					return size
				}
			}
		default:
			size += copiedSize(v.Children, lo, hi)
		}
	}
	return size
}

// Slices returns views of rows lo to hi-1 of vectors of n rows, with nil for nil.
func Slices(vectors []*column.Vector, n, lo, hi int) []*column.Vector {
	if hi-lo == n {
		return vectors
	}
	parts := make([]*column.Vector, len(vectors))
	for i, v := range vectors {
		if v != nil {
			parts[i] = v.Slice(lo, hi)
		}
	}
	return parts
}
