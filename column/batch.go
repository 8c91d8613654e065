package column

// BlockRows is the most rows in a Block, and the usual most in a Batch:
// a few columns of that many int64s stay in a core's own cache.
const BlockRows = 8192

// Batch is some rows held as one vector per column. It is lent as a Vector is.
type Batch struct {
	Rows    int // Counts even when there is no column.
	Columns []*Vector
}

// NewBatch returns an empty batch with columns of the given types.
func NewBatch(types []Type) *Batch {
	b := &Batch{Columns: make([]*Vector, len(types))}
	for i, t := range types {
		b.Columns[i] = NewVector(t)
	}
	return b
}

// Types returns the type of each column.
func (b *Batch) Types() []Type {
	types := make([]Type, len(b.Columns))
	for i, v := range b.Columns {
		types[i] = v.Type
	}
	return types
}

// Reset empties b and keeps its buffers.
func (b *Batch) Reset() {
	b.Rows = 0
	for _, v := range b.Columns {
		v.Reset()
	}
}

// AppendRange appends copies of rows lo to hi-1 of src.
func (b *Batch) AppendRange(src *Batch, lo, hi int) {
	b.Rows += hi - lo
	for i, v := range b.Columns {
		v.AppendRange(src.Columns[i], lo, hi)
	}
}

// AppendRows appends copies of the listed rows of src.
func (b *Batch) AppendRows(src *Batch, rows []uint32) {
	b.Rows += len(rows)
	for i, v := range b.Columns {
		v.AppendRows(src.Columns[i], rows)
	}
}

// Gather resets b to the listed rows of src, sharing text as Vector.Gather does.
func (b *Batch) Gather(src *Batch, rows []uint32) {
	b.Rows = len(rows)
	for i, v := range b.Columns {
		v.Gather(src.Columns[i], rows)
	}
}

// Slice returns a read-only view of rows lo to hi-1.
func (b *Batch) Slice(lo, hi int) *Batch {
	s := &Batch{Rows: hi - lo, Columns: make([]*Vector, len(b.Columns))}
	for i, v := range b.Columns {
		s.Columns[i] = v.Slice(lo, hi)
	}
	return s
}

// Clone returns a copy of b that shares nothing with it.
func (b *Batch) Clone() *Batch {
	c := NewBatch(b.Types())
	c.AppendRange(b, 0, b.Rows)
	return c
}

// Size returns the bytes that b's buffers take.
func (b *Batch) Size() int {
	n := 0
	for _, v := range b.Columns {
		n += v.Size()
	}
	return n
}
