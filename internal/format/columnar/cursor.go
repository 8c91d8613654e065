package columnar

import (
	"fmt"

	"github.com/doric-db/doric/column"
)

// BlockRows returns how many rows of some size to decode at once: fewer than usual if they are very wide.
func BlockRows(rowBytes float64) int {
	const targetBytes = 16 << 20
	return min(max(int(targetBytes/max(rowBytes, 1)), 1), column.BlockRows)
}

// Cursor steps through the blocks of one group at a time, for one goroutine.
// It decodes a column only for the blocks in which it is read.
type Cursor struct {
	file     File
	hints    []Hint
	counters *Counters
	meter    *Meter
	columns  []lazyColumn

	group     int
	blockRows int64
	block     Range
	ahead     []Range
}

type lazyColumn struct {
	field   FieldIndex
	decoder Decoder
	started bool
	vector  *column.Vector // The current block, once read.
}

// NewCursor returns a cursor whose columns are the given fields.
func NewCursor(file File, fields []FieldIndex, hints []Hint, counters *Counters) *Cursor {
	c := &Cursor{file: file, hints: hints, counters: counters, meter: file.NewMeter()}
	for _, field := range fields {
		c.columns = append(c.columns, lazyColumn{field: field, decoder: file.NewDecoder(field, c.meter)})
	}
	return c
}

// Start moves to just before the first block of a group.
func (c *Cursor) Start(group int) (err error) {
	c.group = group
	if err := c.meter.Reserve(); err != nil {
		return err
	}
	if c.ahead, err = prune(c.file, group, c.hints, c.counters); err != nil {
		return fmt.Errorf("row group %d: %w", group, err)
	}
	rows := c.file.Groups()[group]
	skipped := rows
	for _, r := range c.ahead {
		skipped -= r.Len()
	}
	c.counters.Groups.Add(1)
	c.counters.RowsSkipped.Add(skipped)
	if len(c.ahead) == 0 && rows > 0 {
		c.counters.GroupsSkipped.Add(1)
	}
	var rowBytes float64
	for i := range c.columns {
		c.columns[i].started = false
		rowBytes += float64(c.file.Size(group, c.columns[i].field)) / float64(max(rows, 1))
	}
	c.blockRows = int64(BlockRows(rowBytes))
	return nil
}

// Release gives back the memory that the cursor has reserved. Start may follow.
func (c *Cursor) Release() { c.meter.Release() }

// Next moves to the next block, and reports whether the group has one.
func (c *Cursor) Next() bool {
	if len(c.ahead) == 0 {
		return false
	}
	first := &c.ahead[0]
	c.block = Range{first.Start, first.Start + min(first.Len(), c.blockRows)}
	if first.Start = c.block.End; first.Len() == 0 {
		c.ahead = c.ahead[1:]
	}
	for i := range c.columns {
		c.columns[i].vector = nil
	}
	return true
}

// Block returns the rows of the current block.
func (c *Cursor) Block() Range { return c.block }

// Read returns column i of the current block, valid until Next.
func (c *Cursor) Read(i int) (*column.Vector, error) {
	col := &c.columns[i]
	if col.vector != nil {
		return col.vector, nil
	}
	var err error
	if !col.started {
		err = col.decoder.Start(c.group)
		col.started = err == nil
	}
	if err == nil {
		col.vector, err = col.decoder.Read(c.block)
	}
	if err != nil {
		return nil, fmt.Errorf("row group %d, column %q: %w", c.group, c.file.Fields()[col.field].Name, err)
	}
	return col.vector, nil
}
