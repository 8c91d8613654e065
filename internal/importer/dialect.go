package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/csv"
	"github.com/doric-db/doric/internal/format/infer"
	"github.com/doric-db/doric/internal/format/input"
)

// sampleRows is how many rows a dialect is judged by.
const sampleRows = 200

// sample is the first rows of a file under one dialect.
type sample struct {
	options csv.Options
	rows    []csv.Row
	width   int // The commonest number of fields,
	fitting int // and the well-formed rows that have it.
}

// findDialect works out a CSV file's separator, title and header. columns are those of the table, if it exists.
func (im *importer) findDialect(f *file, columns []column.Field) error {
	options := csv.Options{LineEnd: "\n", Enclose: '"', SkipEmptyRows: true}
	if im.NoQuotes {
		options.Enclose = 0
	}
	if bytes.Count(f.head, []byte("\r")) > 2*bytes.Count(f.head, []byte("\n")) {
		options.LineEnd = "\r"
	}
	separator, err := input.ParseDelimiter(func(string) string { return im.Separator }, "--separator")
	if err != nil {
		return err
	}
	lineEnd, text := []byte(options.LineEnd), f.head
	if line, rest, _ := bytes.Cut(text, lineEnd); im.SkipLines == nil && bytes.HasPrefix(line, []byte("sep=")) { // For Excel.
		separator, text = cmp.Or(separator, strings.TrimSuffix(string(line[len("sep="):]), "\r")), rest
	}
	for i := 0; im.SkipLines != nil && i < *im.SkipLines && len(text) > 0; i++ {
		_, text, _ = bytes.Cut(text, lineEnd)
	}
	s, err := bestSample(text, options, separator, f.headIsCut())
	if err != nil {
		return err
	}
	rows := s.rows
	if im.SkipLines == nil {
		rows = rows[s.titleRows():]
	}
	if len(rows[0].Fields) > column.MaxColumns {
		return fmt.Errorf("the rows have more than %d fields, which is the limit", column.MaxColumns)
	}
	if f.headIsCut() && rows[0].End == len(text) {
		if err := f.growHead(); err != nil {
			return err
		}
		return im.findDialect(f, columns)
	}
	lines := func(offset int) int {
		before := f.head[:len(f.head)-len(text)+offset]
		return bytes.Count(before, lineEnd)
	}
	if len(rows) < len(s.rows) {
		im.notef("%s: skipped the title above line %d (see --skip-lines)", f.name, lines(rows[0].Start)+1)
	}
	first := rows[0]
	if f.named = hasHeader(rows, columns); im.Header != nil {
		f.named = *im.Header
	} else if !f.named {
		im.notef("%s: found no header, so fields are taken in order (see --header)", f.name)
	}
	s.options.Fields, s.options.SkipLines = len(first.Fields), lines(first.Start)
	if f.named {
		s.options.SkipLines = max(lines(first.End), lines(first.End-1)+1)
	}
	f.spec.CSV, f.fields = s.options, make([]field, len(first.Fields))
	for i, name := range first.Fields {
		if f.fields[i].Type = column.Of(column.String); f.named {
			f.fields[i].Name = name
		}
		if !utf8.ValidString(f.fields[i].Name) {
			return fmt.Errorf("line %d: the header is not valid UTF-8", lines(first.Start)+1)
		}
	}
	return nil
}

// bestSample returns the sample under the given separator or, without one, under that which fits most rows.
func bestSample(text []byte, options csv.Options, separator string, cut bool) (best sample, err error) {
	// A tab or a semicolon comes first, since values that hold commas are why files use them.
	candidates := []string{"\t", ";", ",", "|"}
	if separator != "" {
		candidates = []string{separator}
	}
	for _, options.Separator = range candidates {
		s, err := takeSample(text, options, cut)
		if err != nil {
			return best, err
		}
		if s.spaced(text) {
			spaced := options
			spaced.SkipSpaces = true
			s, _ = takeSample(text, spaced, cut)
		}
		if best.rows == nil || s.beats(best) {
			best = s
		}
	}
	if len(best.rows) == 0 {
		return best, errors.New("the file has no rows")
	}
	return best, nil
}

func takeSample(text []byte, options csv.Options, cut bool) (sample, error) {
	rows, err := csv.Sample(text, options, sampleRows)
	if n := len(rows); cut && n > 1 && rows[n-1].End == len(text) {
		rows = rows[:n-1]
	}
	s := sample{options: options, rows: rows}
	counts := map[int]int{}
	for _, row := range rows {
		if width := len(row.Fields); !row.Malformed {
			if counts[width]++; cmp.Or(counts[width]-s.fitting, width-s.width) > 0 {
				s.width, s.fitting = width, counts[width]
			}
		}
	}
	return s, err
}

// score is the number of rows that the separator splits alike.
func (s sample) score() int {
	if s.width <= 1 {
		return 0
	}
	return s.fitting
}

// spaced reports whether the table's first row has a space after each separator, as typed lists do.
func (s sample) spaced(text []byte) bool {
	if len(s.rows) == 0 {
		return false
	}
	first := s.rows[s.titleRows()]
	return filled(first.Fields[1:]) > 0 && bytes.Contains(text[first.Start:first.End], []byte(s.options.Separator+" ")) &&
		!slices.ContainsFunc(first.Fields[1:], func(f string) bool { return f != "" && f[0] != ' ' })
}

// beats reports whether s is a likelier reading than an earlier one. Text may hold another separator in
// every row, as a browser's name holds a semicolon; the true one is then that which sets numbers and dates apart.
func (s sample) beats(earlier sample) bool {
	lead := s.score() - earlier.score()
	switch {
	case 10*max(lead, -lead) > max(s.score(), earlier.score(), 10), s.score() == 0, earlier.score() == 0:
		return lead > 0
	case lead <= 0 && earlier.convincing():
		return false
	case lead >= 0 && s.convincing():
		return true
	default:
		return cmp.Or(s.typedCells()-earlier.typedCells(), lead) > 0
	}
}

// convincing reports whether the separator is a tab, which is seldom data, or splits a header that holds no other.
func (s sample) convincing() bool {
	header := s.rows[s.titleRows()].Fields
	return s.options.Separator == "\t" || len(header) == s.width && allWords(header) && !strings.ContainsAny(strings.Join(header, ""), "\t;,|")
}

func (s sample) typedCells() (n int) {
	for _, row := range s.rows {
		for i := range row.Fields {
			if !allWords(row.Fields[i : i+1]) {
				n++
			}
		}
	}
	return n
}

func filled(fields []string) (n int) {
	for _, f := range fields {
		if strings.TrimSpace(f) != "" {
			n++
		}
	}
	return n
}

// allWords reports whether fields could all be names.
func allWords(fields []string) bool {
	return !slices.ContainsFunc(fields, func(f string) bool { return infer.Class(f) != column.String && strings.TrimSpace(f) != "" })
}

// titleRows returns the number of rows above the table: those that fill little of its width.
// They are a title only if a header follows, or if they are not even split into fields.
func (s sample) titleRows() int {
	unsplit := true
	for i, row := range s.rows {
		n := filled(row.Fields)
		if short := len(row.Fields) < s.width; 2*n <= s.width || short && n <= 2 {
			unsplit = unsplit && len(row.Fields) == 1
			continue
		}
		if unsplit || allWords(row.Fields) {
			return i
		}
		break
	}
	return 0
}

// hasHeader reports whether the first row holds names.
func hasHeader(rows []csv.Row, columns []column.Field) bool {
	first := rows[0].Fields
	if columns != nil {
		known := 0
		for _, name := range first {
			if column.FieldIndex(columns, tidyName(name)) >= 0 {
				known++
			}
		}
		return 2*known >= filled(first) || known > 0 && allWords(first) && (len(first) != len(columns) || len(rows) > 1 && !allWords(rows[1].Fields))
	}
	if allWords(first) || len(rows) == 1 {
		return allWords(first)
	}
	// Years are the only numbers that commonly name columns.
	years, last := 0, 0
	for _, name := range first {
		if year, err := strconv.Atoi(name); err == nil && year > max(last, 1700) && year < 2200 {
			years, last = years+1, year
		} else if !allWords([]string{name}) {
			return false
		}
	}
	return years > 1
}
