// Package format is the one interface behind which every file format is read, and the one
// behind which it is written.
//
// A reader gives values in the input's own types and never converts them. Its input is cut
// into pieces one at a time, cheaply, and the pieces are decoded at the same time:
//
//	d := r.NewDecoder()      // One for each goroutine.
//	for cut(d) == nil {      // d.Cut, under a lock that the goroutines share.
//		for b := next(d); b != nil; b = next(d) { ... }
//	}
//
// The rows of the pieces, in the order in which they were cut, are the rows of the input,
// wherever the cuts fell. A cut or damaged input gives an error, never a short result.
package format

import (
	"errors"
	"fmt"
	"io"

	"github.com/doric-db/doric/column"
)

// MaxRowBytes is the longest row that a text format reads.
const MaxRowBytes = 128 << 20

// Reader is one input: a stream, or a file that is read at any offset.
type Reader interface {
	// Fields returns the input's top-level fields in its own types. CSV and JSON give text.
	Fields() []column.Field
	// Select says what to decode. It is called once, before NewDecoder.
	Select(Selection) error
	// NewDecoder returns a decoder for one goroutine, which reuses its buffers from piece to piece.
	NewDecoder() Decoder
	// Close follows the Close of every decoder. It leaves the underlying stream or file open.
	Close() error
}

// Selection is the part of an input that is wanted.
type Selection struct {
	// Fields lists distinct positions in Reader.Fields, one for each column of a Batch. It may be empty.
	Fields []int
	// Hints let a reader skip rows that cannot match; it may return any of them all the same.
	// Column is a position in the list above, and values are in that field's own type.
	Hints []column.ColumnPredicate
}

// Decoder turns pieces of the input into batches.
type Decoder interface {
	// Cut takes the next piece that no decoder has had, or returns io.EOF, as often as it is
	// asked. Only one decoder of a Reader may be in Cut at a time, so it does the least it can.
	Cut() error
	// Next returns the next rows of the piece, at most column.BlockRows, or nil at its end.
	// They are valid until the following call.
	Next() (*Batch, error)
	// Locate says where a row of the last batch came from. It may be slow.
	Locate(row int) Origin
	Close()
}

// Batch is some rows of the input. Its vectors may be coded, and may borrow the input's bytes.
// Text in them is valid UTF-8.
type Batch struct {
	column.Batch
	// Absent is empty or has an entry per column, each empty or with an entry per row: whether
	// the row is NULL only because the input did not mention the field, so that a default applies.
	Absent [][]bool
	// Rejected lists the rows that could not be read, in order. They are not among the Rows.
	Rejected []RowError
}

// Origin is the place of a row in its input.
type Origin struct {
	Line int64  // In a text format, the line on which the row starts, from 1.
	Row  int64  // In another format, the row's number, from 1.
	Text string // The start of the row as it was written, in a text format.
}

func (o Origin) String() string {
	if o.Line > 0 {
		return fmt.Sprintf("line %d", o.Line)
	}
	return fmt.Sprintf("row %d", o.Row)
}

// RowError is what is wrong with one row, when the rows after it can still be read.
type RowError struct {
	Origin Origin
	Err    error
}

func (e RowError) Error() string { return e.Origin.String() + ": " + e.Err.Error() }

func (e RowError) Unwrap() error { return e.Err }

// Writer writes batches, all with the fields that it was made with, as one file.
type Writer interface {
	// Write keeps nothing of b, whose vectors may be coded.
	Write(b *column.Batch) error
	// Close completes the file. It leaves the underlying stream open.
	Close() error
}

// All selects every field of r.
func All(r Reader) Selection {
	fields := make([]int, len(r.Fields()))
	for i := range fields {
		fields[i] = i
	}
	return Selection{Fields: fields}
}

// Each calls visit with every batch of r in order, on the caller's goroutine.
func Each(r Reader, visit func(*Batch, Decoder) error) error {
	d := r.NewDecoder()
	defer d.Close()
	for {
		if err := d.Cut(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := EachOfPiece(d, visit); err != nil {
			return err
		}
	}
}

// EachOfPiece calls visit with every batch of the piece that d has cut.
func EachOfPiece(d Decoder, visit func(*Batch, Decoder) error) error {
	for {
		b, err := d.Next()
		if b == nil || err != nil {
			return err
		}
		if err := visit(b, d); err != nil {
			return err
		}
	}
}
