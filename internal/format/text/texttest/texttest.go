// Package texttest shows what a reader of text gives in a form that tests can compare.
package texttest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
)

// Dump reads all of r, and returns a line for each row, good or bad, such as
//
//	3: "text" NULL ABSENT
//	4: error: the row has 1 fields
func Dump(r format.Reader) ([]string, error) {
	if err := r.Select(format.All(r)); err != nil {
		return nil, err
	}
	var lines []string
	err := format.Each(r, func(b *format.Batch, d format.Decoder) error {
		rejected := b.Rejected
		for row := 0; row < b.Rows || len(rejected) > 0; {
			if len(rejected) > 0 && (row == b.Rows || rejected[0].Origin.Line < d.Locate(row).Line) {
				lines = append(lines, fmt.Sprintf("%d: error: %v", rejected[0].Origin.Line, rejected[0].Err))
				rejected = rejected[1:]
				continue
			}
			lines = append(lines, fmt.Sprintf("%d: %s", d.Locate(row).Line, strings.Join(cells(b, row), " ")))
			row++
		}
		return nil
	})
	return lines, err
}

// Unordered returns the lines of a Dump sorted, since rows that share a line may come in any order.
func Unordered(lines []string) []string { return slices.Sorted(slices.Values(lines)) }

func cells(b *format.Batch, row int) []string {
	cells := make([]string, len(b.Columns))
	for i, v := range b.Columns {
		switch {
		case len(b.Absent) > 0 && len(b.Absent[i]) > 0 && b.Absent[i][row]:
			cells[i] = "ABSENT"
		case v.IsNull(row):
			cells[i] = "NULL"
		default:
			cells[i] = strconv.Quote(string(column.AppendText(nil, v, row)))
		}
	}
	return cells
}
