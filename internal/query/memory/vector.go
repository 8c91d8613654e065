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
		size := 0
		if src.Dict != nil {
			size = totalLength(src.Dict.Values.Spans, src.Codes[lo:hi])
		} else {
			for _, s := range src.Spans[lo:hi] {
				size += s.Len()
			}
		}
		Reserve(&v.Data, size+column.CopySlack)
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
				size += src.Dict.Values.Spans[src.Codes[row]].Len()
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
