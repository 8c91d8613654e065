// Package sorting orders any number of rows, on many cores and in bounded memory.
//
// Workers sort what they can hold into runs, which are kept or spilled in small
// pieces. The first keys of the pieces then cut the whole order into ranges of
// about equal size, however many keys tie, and each range is merged on its own.
package sorting

import (
	"slices"
	"sync"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/budget"
	"github.com/doric-db/doric/internal/query/exec/spill"
	"github.com/doric-db/doric/internal/query/memory"
)

const (
	mostRunBytes = 64 << 20
	mostRunRows  = 1 << 18 // The radix sort of so many rows stays in the cache.
	// A run has about this many pieces. Merging a range reads a few from each run.
	piecesPerRun = 256
	// What column.Sorter takes for each row.
	sorterBytes = 24
)

// Keys says how rows are ordered.
type Keys struct {
	Columns []int
	Orders  []column.Order
}

// Of returns the key columns of a batch.
func (k Keys) Of(b *column.Batch) []*column.Vector {
	keys := make([]*column.Vector, len(k.Columns))
	for i, c := range k.Columns {
		keys[i] = b.Columns[c]
	}
	return keys
}

// Compare orders row i of the key columns a against row j of the key columns b.
func (k Keys) Compare(a []*column.Vector, i int, b []*column.Vector, j int) int {
	for c, order := range k.Orders {
		sign := column.Compare(a[c], i, b[c], j)
		if sign == 0 {
			continue
		}
		if null := a[c].IsNull(i) || b[c].IsNull(j); null && order.NullsLast || !null && order.Descending {
			return -sign
		}
		return sign
	}
	return 0
}

// Runs holds the sorted runs of one sort. Its columns have Types.
type Runs struct {
	Keys    Keys
	Types   []column.Type
	Budget  *budget.Budget
	File    *spill.File
	Workers int
	// Together, if not 0, is how many of the first keys make rows that tie on them share a range.
	// Runs are then ordered by those alone, and the other keys are left to the sort of each range.
	Together int

	mu   sync.Mutex
	runs []*run
	held int
	// cuts lists where each range but the first starts.
	cuts []position
}

// runKeys returns the keys that each run is sorted by.
func (r *Runs) runKeys() Keys {
	if r.Together == 0 {
		return r.Keys
	}
	return Keys{r.Keys.Columns[:r.Together], r.Keys.Orders[:r.Together]}
}

type run struct {
	rows      *column.Batch // Nil if it was spilled.
	extents   []spill.Extent
	pieceRows int
	firsts    []*column.Vector // The keys of each piece's first row.
}

// Writer turns one goroutine's rows into runs.
type Writer struct {
	runs    *Runs
	account memory.Account
	rows    *column.Batch
	sorter  column.Sorter
}

// NewWriter returns a writer, which must be flushed after its last rows, and closed.
func (r *Runs) NewWriter() *Writer {
	return &Writer{runs: r, rows: column.NewBatch(r.Types), account: memory.Account{Budget: r.Budget, Purpose: "a sort"}}
}

// Add copies some rows.
func (w *Writer) Add(b *column.Batch) error {
	memory.AppendBatch(w.rows, b, 0, b.Rows)
	size := usedBytes(w.rows.Columns) + sorterBytes*w.rows.Rows
	full := w.rows.Rows >= mostRunRows || int64(size) > min(mostRunBytes, w.runs.Budget.Limit()/int64(8*w.runs.Workers))
	if full || w.account.Grow(w.rows.Size()+sorterBytes*w.rows.Rows) != nil {
		return w.Flush()
	}
	return nil
}

func usedBytes(columns []*column.Vector) (size int) {
	for _, v := range columns {
		size += len(v.Nulls) + len(v.Data) + 8*(v.Len()+len(v.Wides)) + usedBytes(v.Children)
	}
	return size
}

// Flush makes a run of the rows that were added.
func (w *Writer) Flush() (err error) {
	if w.rows.Rows == 0 {
		return nil
	}
	defer w.rows.Reset()
	r, keys := w.runs, w.runs.runKeys().Of(w.rows)
	order := w.sorter.Sort(keys, r.Keys.Orders)
	made := &run{pieceRows: len(order)/piecesPerRun + 16}
	var firsts []uint32
	for at := 0; at < len(order); at += made.pieceRows {
		firsts = append(firsts, order[at])
	}
	for _, v := range keys {
		made.firsts = append(made.firsts, memory.Picked(v, firsts))
	}
	size := usedBytes(w.rows.Columns) * 5 / 4 // Pooled buffers are that much too large, on average.
	if memory.Keep(r.Budget, size) {
		made.rows = &column.Batch{Rows: len(order)}
		for _, v := range w.rows.Columns {
			made.rows.Columns = append(made.rows.Columns, memory.Picked(v, order))
		}
	} else if size, err = 0, w.spill(made, order); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.runs, r.held = append(r.runs, made), r.held+size
	return nil
}

func (w *Writer) spill(made *run, order []uint32) error {
	piece := column.NewBatch(w.runs.Types)
	for rows := range slices.Chunk(order, made.pieceRows) {
		piece.Reset()
		piece.AppendRows(w.rows, rows)
		extent, err := w.runs.File.Write(piece)
		if err != nil {
			return err
		}
		made.extents = append(made.extents, extent)
	}
	return w.runs.File.Flush()
}

// Close gives up the writer's memory.
func (w *Writer) Close() {
	w.account.Close()
	memory.Free(w.rows.Columns...)
}

// Close gives up the memory of the runs, once nothing else uses them.
func (r *Runs) Close() {
	for _, run := range r.runs {
		if run.rows != nil {
			memory.Free(run.rows.Columns...)
		}
	}
	r.Budget.Release(int64(r.held))
}
