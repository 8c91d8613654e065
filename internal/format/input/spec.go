// Package input opens data of any format from the options that describe it.
//
// The options have the names and meanings of Stream Load's headers wherever they are given.
package input

import (
	"cmp"
	"encoding/hex"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/doric-db/doric/internal/format/columnar"
	"github.com/doric-db/doric/internal/format/compress"
	"github.com/doric-db/doric/internal/format/csv"
	"github.com/doric-db/doric/internal/format/json"
)

// Format is a file format.
type Format string

// The formats.
const (
	CSV     Format = "csv"
	JSON    Format = "json"
	Parquet Format = "parquet"
	ORC     Format = "orc"
	Arrow   Format = "arrow"
)

// Spec says how to read an input.
type Spec struct {
	Format      Format
	Compression compress.Codec
	CSV         csv.Options
	JSON        json.Options
	columnar.Options
	// TempDir is where a stream is kept if its format must be read at any offset. It defaults to the system's.
	TempDir string
	// MaxBytes, if not 0, limits the size of a compressed input once it is decompressed.
	MaxBytes int64
}

// Properties returns the value of an option by its name in lower case, or "" if it is not set.
type Properties func(name string) string

// Bool returns the value of an option that is true or false, or else unset.
func (p Properties) Bool(name string) (bool, error) {
	switch value := p(name); strings.ToLower(value) {
	case "true":
		return true, nil
	case "false", "":
		return false, nil
	default:
		return false, fmt.Errorf("%s must be true or false, not %q", name, value)
	}
}

// ParseSpec reads format, compress_type, and the options of CSV or JSON.
func ParseSpec(p Properties) (Spec, error) {
	var s Spec
	switch name := strings.ToLower(p("format")); name {
	case "", "csv":
		s.Format = CSV
	case "csv_with_names":
		s.Format, s.CSV.HeaderRows = CSV, 1
	case "csv_with_names_and_types":
		s.Format, s.CSV.HeaderRows = CSV, 2
	case "hive_text":
		s.Format, s.CSV.Separator = CSV, "\x01"
	case "json", "parquet", "orc", "arrow":
		s.Format = Format(name)
	default:
		return s, fmt.Errorf("unknown data format, format=%s", p("format"))
	}
	var err error
	if s.Compression, err = compress.Parse(p("compress_type")); err != nil {
		return s, err
	}
	if lines := p("skip_lines"); s.Format != CSV && lines != "" && lines != "0" {
		return s, errors.New("skip_lines applies only to CSV")
	}
	if s.Format != JSON && p("jsonpaths")+p("json_root") != "" {
		return s, errors.New("jsonpaths and json_root need format json")
	}
	switch s.Format {
	case CSV:
		err = parseCSV(p, &s.CSV)
	case JSON:
		err = parseJSON(p, &s.JSON)
	default:
	}
	return s, err
}

func parseCSV(p Properties, o *csv.Options) error {
	var errs [7]error
	var separator string
	separator, errs[0] = ParseDelimiter(p, "column_separator")
	o.Separator = cmp.Or(separator, o.Separator)
	o.LineEnd, errs[1] = ParseDelimiter(p, "line_delimiter")
	o.Enclose, errs[2] = parseByte(p, "enclose")
	o.Escape, errs[3] = parseByte(p, "escape")
	o.TrimQuotes, errs[4] = p.Bool("trim_double_quotes")
	o.SkipEmptyRows, errs[6] = p.Bool("skip_empty_rows")
	o.RefuseQuotes = p("enclose") == "" && !o.TrimQuotes && (o.Separator == "," || o.Separator == ";")
	if lines := p("skip_lines"); lines != "" && o.HeaderRows == 0 {
		if o.SkipLines, errs[5] = strconv.Atoi(lines); errs[5] != nil || o.SkipLines < 0 {
			errs[5] = fmt.Errorf("skip_lines must be a number of lines, not %q", lines)
		}
	}
	return errors.Join(errs[:]...)
}

func parseJSON(p Properties, o *json.Options) error {
	var errs [4]error
	o.ByLine, errs[0] = p.Bool("read_json_by_line")
	o.StripArray, errs[1] = p.Bool("strip_outer_array")
	o.LineEnd, errs[2] = ParseDelimiter(p, "line_delimiter")
	o.Root = p("json_root")
	if paths := p("jsonpaths"); paths != "" && stdjson.Unmarshal([]byte(paths), &o.Paths) != nil {
		errs[3] = fmt.Errorf(`jsonpaths must be a JSON array such as ["$.id","$.a.b[0]"], not %s`, paths)
	}
	return errors.Join(errs[:]...)
}

var (
	hexMarks = strings.NewReplacer(`\x`, "", `\X`, "")
	escapes  = strings.NewReplacer(`\t`, "\t", `\n`, "\n", `\r`, "\r", `\\`, `\`, `\'`, `'`, `\"`, `"`)
)

// ParseDelimiter returns the bytes that an option spells, as \x0102 or with the escapes \t, \n and \r.
func ParseDelimiter(p Properties, name string) (string, error) {
	value := p(name)
	if !strings.HasPrefix(value, `\x`) && !strings.HasPrefix(value, `\X`) {
		return escapes.Replace(value), nil
	}
	decoded, err := hex.DecodeString(hexMarks.Replace(value))
	if err != nil || len(decoded) == 0 {
		return "", fmt.Errorf(`%s %s: \x must be followed by pairs of hexadecimal digits`, name, value)
	}
	return string(decoded), nil
}

func parseByte(p Properties, name string) (byte, error) {
	value, err := ParseDelimiter(p, name)
	switch {
	case err != nil, value == "", strings.EqualFold(value, "none"):
		return 0, err
	case len(value) > 1:
		return 0, fmt.Errorf("%s must be one byte, or none, not %q", name, value)
	default:
		return value[0], nil
	}
}
