package load

import (
	"context"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/format"
)

// worker takes batches through the pipeline on one goroutine.
type worker struct {
	load   *Load
	input  string
	mapper *mapper
	sender *engine.Sender
}

// locator says where a row of a batch came from.
type locator interface{ Locate(row int) format.Origin }

// process maps a batch, calls ready, writes the batch, and counts its rows. It reports whether
// the load can still commit. Once it cannot, rows are checked but no longer written.
func (w *worker) process(ctx context.Context, b *format.Batch, at locator, ready func()) (hopeful bool, err error) {
	counts := Result{Filtered: int64(len(b.Rejected))}
	for _, e := range b.Rejected[:min(len(b.Rejected), MaxSamples)] {
		counts.Samples = append(counts.Samples, BadRow{w.input, e})
	}
	sample := func(i, row int, err error) {
		if counts.Filtered++; i < MaxSamples {
			counts.Samples = append(counts.Samples, BadRow{w.input, format.RowError{Origin: at.Locate(row), Err: err}})
		}
	}
	tolerant := w.load.spec.MaxFilterRatio > 0
	if m := w.mapper; b.Rows > 0 {
		rows := m.apply(b)
		for i, bad := range m.bad {
			sample(i, bad.row, bad.err)
		}
		var rejected []engine.Rejected
		if rows.Rows > 0 && (tolerant || counts.Filtered == 0) {
			ready()
			if rejected, err = w.sender.Write(ctx, rows); err != nil {
				return false, err
			}
		}
		for i, r := range rejected {
			sample(i, m.sourceRow(r.Row), r.Err)
		}
		counts.Loaded, counts.Unselected, counts.Coerced = int64(rows.Rows-len(rejected)), int64(m.unselected), int64(m.coerced)
	}
	w.load.tally.add(counts)
	return tolerant || counts.Filtered == 0, nil
}

// Writer is how a source that already has batches, such as INSERT, feeds a load. It serves one goroutine.
type Writer struct {
	worker
	fields   []int
	selected format.Batch
	rows     int64 // Before the batch under way.
}

// NewWriter returns a writer of batches that have the given fields. It needs no closing.
func (l *Load) NewWriter(fields []column.Field, matching Matching) (*Writer, error) {
	r, err := l.layout.plan(fields, matching, false)
	if err != nil {
		return nil, err
	}
	m, err := newMapper(r)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	l.writing = append(l.writing, m)
	l.mu.Unlock()
	return &Writer{worker: worker{load: l, mapper: m, sender: l.takeSender()}, fields: r.fields}, nil
}

// Write loads a batch of any size, and keeps nothing of it. absent is nil, or marks for each column
// the NULLs that stand for its default, as format.Batch.Absent does. Errors number the rows from 1.
func (w *Writer) Write(ctx context.Context, b *column.Batch, absent [][]bool) error {
	s := &w.selected
	s.Rows, s.Columns, s.Absent = b.Rows, s.Columns[:0], s.Absent[:0]
	for _, field := range w.fields {
		if s.Columns = append(s.Columns, b.Columns[field]); len(absent) > 0 {
			s.Absent = append(s.Absent, absent[field])
		}
	}
	hopeful, err := w.process(ctx, s, rowNumbers(w.rows), func() {})
	if w.rows += int64(b.Rows); !hopeful && err == nil {
		return w.load.tally.check(0)
	}
	return err
}

// rowNumbers locates rows by counting on from those before them.
type rowNumbers int64

func (before rowNumbers) Locate(row int) format.Origin {
	return format.Origin{Row: int64(before) + int64(row) + 1}
}
