package session

import "github.com/doric-db/doric/column"

// Sink takes the rows of a statement. A statement that returns none never calls it.
// Calls come one at a time, though not all from one goroutine.
type Sink interface {
	// Begin comes first. The statement may still fail afterwards.
	Begin(header *Header) error
	// Write is lent a batch, which may be coded.
	Write(rows *column.Batch) error
}

// Interruptible is a Sink whose Write may wait for a client.
type Interruptible interface {
	// Interrupt says, from another goroutine, that the statement is cancelled. Write must then return soon.
	Interrupt(cause error)
}

// Header describes the columns of a result. It is never changed, and results
// may share one, so a front can remember its work by the pointer.
type Header struct {
	Fields  []column.Field
	Origins []Origin // One for each field.
}

// Origin says which column of a table a result's column is. It is zero for one that is computed.
type Origin struct {
	Database, Table, Column string
	NotNull                 bool
	Key                     bool // It is part of the key of a unique table.
}

// Result is what a statement reports besides its rows.
type Result struct {
	// Affected counts the rows that were inserted, updated or deleted.
	Affected int64
	Info     string
}

// Rows is a Sink that keeps a small result in memory. Header stays nil if the statement returns no rows.
type Rows struct {
	Header *Header
	Batch  *column.Batch
}

// Begin implements Sink.
func (r *Rows) Begin(header *Header) error {
	r.Header, r.Batch = header, newBatch(header.Fields)
	return nil
}

// Write implements Sink.
func (r *Rows) Write(rows *column.Batch) error {
	r.Batch.AppendRange(rows, 0, rows.Rows)
	return nil
}

func newBatch(fields []column.Field) *column.Batch {
	b := &column.Batch{Columns: make([]*column.Vector, len(fields))}
	for i, f := range fields {
		b.Columns[i] = column.NewVector(f.Type)
	}
	return b
}
