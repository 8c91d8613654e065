package join

import (
	"sync"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/memory"
)

// Text is held coded while it has at most this many distinct values, so that what follows the join works on codes.
const mostEntries = 1 << 14

// Text that would take more than this uncoded stays coded regardless.
const mostFlattened = 16 << 20

// Builder gathers the right side of a join. Many may add to it at once.
type Builder struct {
	mu      sync.Mutex
	account *memory.Account
	rows    *column.Batch
	// interners has an entry for each column but the keys, which is not nil while that is coded.
	interners []*column.Interner
}

// NewBuilder returns a builder that fills rows, which is empty. Its last columns are the keys, and the others may be nil.
func NewBuilder(rows *column.Batch, keys int, account *memory.Account) *Builder {
	b := &Builder{account: account, rows: rows, interners: make([]*column.Interner, len(rows.Columns)-keys)}
	for i := range b.interners {
		if v := rows.Columns[i]; v != nil && v.Type.Layout() == column.BytesLayout {
			b.interners[i] = new(column.Interner)
		}
	}
	return b
}

// Add copies some rows.
func (b *Builder) Add(in *column.Batch) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i, v := range b.rows.Columns {
		switch {
		case v == nil:
		case i < len(b.interners) && b.interners[i] != nil:
			b.addCoded(i, in.Columns[i])
		default:
			memory.AppendRange(v, in.Columns[i], 0, in.Rows)
		}
	}
	b.rows.Rows += in.Rows
	return b.account.Grow(b.size())
}

func (b *Builder) addCoded(i int, src *column.Vector) {
	v, interner := b.rows.Columns[i], b.interners[i]
	if len(v.Nulls)+len(src.Nulls) > 0 {
		copy(memory.Extend(&v.Nulls, len(v.Codes)+src.Len())[len(v.Codes):], src.Nulls)
	}
	memory.Reserve(&v.Codes, src.Len())
	v.Codes, v.Dict = interner.AppendCodes(v.Codes, src, nil), interner.Dictionary()
	if v.Dict.Lasting = true; interner.Len() > mostEntries && flatSize(v) < mostFlattened {
		b.rows.Columns[i], b.interners[i] = column.NewVector(v.Type), nil
		memory.AppendRange(b.rows.Columns[i], v, 0, v.Len())
		memory.Free(v)
	}
}

func (b *Builder) size() int {
	size := memory.Size(b.rows.Columns...) + 4*b.rows.Rows
	for _, interner := range b.interners {
		if interner != nil {
			size += interner.Size()
		}
	}
	return size
}

// flatSize returns about the bytes that a coded vector would take uncoded.
func flatSize(v *column.Vector) int {
	return len(v.Dict.Values.Data) / v.Dict.Values.Len() * v.Len()
}
