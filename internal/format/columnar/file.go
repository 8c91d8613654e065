// Package columnar scans files that store groups of rows column by column: Parquet and ORC.
//
// A format says what it knows about runs of rows; this package alone decides what to skip.
// It may keep too much, never too little.
package columnar

import (
	"fmt"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/budget"
)

// FieldIndex is a position among a file's top-level fields. It is neither a position in a
// table nor one among the file's leaves, which each format numbers with a type of its own.
type FieldIndex int

// Range is rows Start to End-1 of a group.
type Range struct{ Start, End int64 }

// Len returns the number of rows in the range.
func (r Range) Len() int64 { return r.End - r.Start }

// Options is what the readers of Parquet, ORC and Arrow are told.
type Options struct {
	// Zone is where timestamps that are stored as instants are read. Nil is UTC.
	Zone *time.Location
	// Memory is what decoders draw unusually large buffers from.
	Memory *budget.Budget
}

// File is an open file. Its methods may be called at the same time.
type File interface {
	Fields() []column.Field
	// Groups returns the number of rows in each row group or stripe.
	Groups() []int64
	// Size estimates the bytes that a field of a group takes once decoded.
	Size(group int, field FieldIndex) int64
	// Summary describes a field over a whole group. It reads nothing.
	Summary(group int, field FieldIndex) Summary
	// Pages describes a field over consecutive runs that cover a group, or returns none.
	Pages(group int, field FieldIndex) ([]Summary, error)
	// MayHold returns false only if a bloom filter shows that a group has none of the values.
	MayHold(group int, field FieldIndex, values []column.Value) (bool, error)
	// NewDecoder returns a decoder for one goroutine.
	NewDecoder(field FieldIndex, meter *Meter) Decoder
	// NewMeter returns a meter for the decoders of one goroutine.
	NewMeter() *Meter
}

// Decoder reads one field.
type Decoder interface {
	// Start moves to the first row of a group.
	Start(group int) error
	// Read returns some rows, valid until the next call. The ranges of a group ascend.
	Read(rows Range) (*column.Vector, error)
}

// Summary is what a file records about one field over some rows.
type Summary struct {
	Rows  Range
	Stats column.Stats
	// HidesNaN says that some rows may be NaN, though the bounds leave it out.
	HidesNaN bool
}

// MaxSchemaParts bounds the columns of a schema and their parts, each of which takes far more memory than file.
const MaxSchemaParts = 16 * column.MaxColumns

// ErrLargeSchema means that a schema exceeds that limit.
var ErrLargeSchema = fmt.Errorf("the schema has more than %d parts", MaxSchemaParts)

// MaxBlockBytes is the most text, and MaxBlockValues the most elements, that one leaf
// decodes for a block. Blocks of wide rows are cut short to stay far below both.
const (
	MaxBlockBytes  = 1 << 30
	MaxBlockValues = 1 << 25
)

// ErrLargeBlock means that a block exceeds one of those limits.
var ErrLargeBlock = fmt.Errorf("one block of rows holds more than %d bytes or %d values in a column", MaxBlockBytes, MaxBlockValues)
