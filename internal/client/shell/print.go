package shell

import (
	"bufio"
	"database/sql/driver"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/doric-db/doric/column"
)

// eachRow calls visit with each row, which it lends, and returns their number.
func eachRow(rows driver.Rows, visit func([]driver.Value) error) (n int64, err error) {
	row := make([]driver.Value, len(rows.Columns()))
	for ; err == nil; n++ {
		if err = rows.Next(row); errors.Is(err, io.EOF) {
			return n, nil
		} else if err == nil {
			err = visit(row)
		}
	}
	return n, err
}

// appendValue prints a value as the node sent it. The driver has parsed the numbers.
func appendValue(dst []byte, value driver.Value) []byte {
	switch x := value.(type) {
	case []byte:
		return append(dst, x...)
	case int64:
		return strconv.AppendInt(dst, x, 10)
	case float32:
		return column.AppendText(dst, &column.Vector{Type: column.Of(column.Float), Floats: []float64{float64(x)}}, 0)
	case float64:
		return column.AppendText(dst, &column.Vector{Type: column.Of(column.Double), Floats: []float64{x}}, 0)
	default:
		return append(dst, "NULL"...)
	}
}

// tabEscaper keeps a row on its line, as the mysql shell does.
var tabEscaper = strings.NewReplacer("\\", `\\`, "\t", `\t`, "\n", `\n`, "\x00", `\0`)

func printTabs(out *bufio.Writer, rows driver.Rows) (int64, error) {
	var cell []byte
	printRow := func(row []driver.Value) error {
		for i, value := range row {
			if i > 0 {
				_ = out.WriteByte('\t') // A bufio.Writer repeats its first error.
			}
			cell = appendValue(cell[:0], value)
			_, _ = tabEscaper.WriteString(out, string(cell))
		}
		return out.WriteByte('\n')
	}
	if err := printRow(names(rows)); err != nil {
		return 0, err
	}
	return eachRow(rows, printRow)
}

func names(rows driver.Rows) (row []driver.Value) {
	for _, name := range rows.Columns() {
		row = append(row, []byte(name))
	}
	return row
}

// tableRows is the most rows that are held to measure their columns. Later ones may widen the table.
const tableRows = 10_000

// table draws rows in a frame. A value of several lines takes as many.
type table struct {
	out     *bufio.Writer
	widths  []int
	numeric []bool
	lines   [][]string // Not yet drawn. A nil one is a rule.
}

func printTable(out *bufio.Writer, rows driver.Rows) (int64, error) {
	t := &table{out: out, widths: make([]int, len(rows.Columns())), lines: [][]string{nil}}
	for i := range t.widths {
		name := rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)
		t.numeric = append(t.numeric, strings.HasSuffix(name, "INT") || slices.Contains([]string{"DECIMAL", "FLOAT", "DOUBLE"}, name))
	}
	t.add(names(rows))
	t.lines = append(t.lines, nil)
	n, err := eachRow(rows, func(row []driver.Value) error {
		if t.add(row); len(t.lines) < tableRows {
			return nil
		}
		return t.draw()
	})
	if err != nil {
		return n, err
	}
	if n > 0 {
		t.lines = append(t.lines, nil)
	}
	return n, t.draw()
}

func (t *table) add(row []driver.Value) {
	top := len(t.lines)
	for i, value := range row {
		for k, line := range strings.Split(string(appendValue(nil, value)), "\n") {
			if top+k == len(t.lines) {
				t.lines = append(t.lines, make([]string, len(row)))
			}
			line = visible(line)
			t.lines[top+k][i], t.widths[i] = line, max(t.widths[i], uniseg.StringWidth(line))
		}
	}
}

// visible spells out what a terminal would obey or could not show.
func visible(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return unicode.IsControl(r) || r == unicode.ReplacementChar }) {
		return strconv.QuoteToGraphic(s)
	}
	return s
}

func (t *table) draw() (err error) {
	for _, line := range t.lines {
		var b strings.Builder
		for i, width := range t.widths {
			if line == nil {
				b.WriteString("+" + strings.Repeat("-", width+2))
			} else if padding := strings.Repeat(" ", width-uniseg.StringWidth(line[i])); t.numeric[i] {
				b.WriteString("| " + padding + line[i] + " ")
			} else {
				b.WriteString("| " + line[i] + padding + " ")
			}
		}
		_, err = t.out.WriteString(b.String() + b.String()[:1] + "\n")
	}
	t.lines = t.lines[:0]
	return err
}
