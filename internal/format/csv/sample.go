package csv

import (
	"fmt"

	"github.com/doric-db/doric/column"
)

// Row is one row of a sample, which may have any number of fields.
type Row struct {
	Fields     []string
	Start, End int  // Offsets in the sample; End follows the line end.
	Malformed  bool // A quote is out of place.
}

// Sample splits the first rows of some text, at most limit, so that dialects can be compared. It skips blank lines.
func Sample(data []byte, options Options, limit int) ([]Row, error) {
	options, err := options.withDefaults()
	if err != nil {
		return nil, err
	}
	s := scanner{Options: &options}
	s.reset(data, s.meaningful())
	var rows []Row
	for start := 0; start < len(data) && len(rows) < limit; {
		row, _ := s.row(start)
		if start = row.End; row.Fields != nil {
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// row copies the row at an offset; a blank one has no fields. The error is that of its first bad field.
func (s *scanner) row(start int) (row Row, err error) {
	row.Start = start
	for f := (field{after: start}); !f.endsRow; row.End = f.after {
		if s.field(&f, f.after); f.err != nil && err == nil {
			row.Malformed, err = true, f.err
		}
		if s.TrimQuotes {
			s.trim(&f)
		}
		if len(row.Fields) <= column.MaxColumns {
			row.Fields = append(row.Fields, string(s.appendValue(nil, &f)))
		}
	}
	if len(row.Fields) > column.MaxColumns {
		return row, fmt.Errorf("the row has more than %d fields", column.MaxColumns)
	}
	if (s.SkipEmptyRows || len(row.Fields) == 1) && s.empty(row.Start, row.End) {
		row.Fields = nil
	}
	return row, err
}
