// Package importer is the client behind doric load: it takes files as people save them, and sends
// each to a node as one Stream Load.
//
// A file gives the same table as a tidy one would or, where it can be read in two ways, an error that
// names the flag which settles it. A table is inferred from every row, so no late value is damaged.
package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/doric-db/doric/internal/format/infer"
	"github.com/doric-db/doric/internal/format/input"
)

// Options holds the command's flags.
type Options struct {
	Files  []string `arg:"" name:"file" help:"CSV, TSV, JSON, Parquet, ORC or Arrow files, compressed or not; - is standard input."`
	Table  string   `required:"" placeholder:"DB.TABLE" help:"The table to load."`
	Create bool     `help:"Create the database and the table if they do not exist, with the columns of the files."`

	SortKey   []string `group:"With --create" xor:"key" placeholder:"COLUMN" help:"Sort the table by these columns."`
	UniqueKey []string `group:"With --create" xor:"key" placeholder:"COLUMN" help:"Keep the newest row for each value of these columns."`
	Text      []string `group:"With --create" placeholder:"COLUMN" help:"Keep these columns as text, whatever they look like."`

	Format     string   `group:"Reading" enum:",csv,json,parquet,orc,arrow" default:"" placeholder:"FORMAT" help:"csv, json, parquet, orc or arrow, if not what the file looks like."`
	Encoding   string   `group:"Reading" placeholder:"NAME" help:"Encoding of text that is not UTF-8 and has no byte order mark, such as windows-1252."`
	Separator  string   `group:"Reading" placeholder:"TEXT" help:"What separates fields, if not the comma, semicolon, tab or bar that is found."`
	NoQuotes   bool     `group:"Reading" help:"Double quotes are data, and enclose nothing."`
	Header     *bool    `group:"Reading" negatable:"" help:"Whether the first row names the columns."`
	SkipLines  *int     `group:"Reading" placeholder:"N" help:"Lines above the header or the first row."`
	SkipFooter *int     `group:"Reading" placeholder:"N" help:"Rows to leave out at the end."`
	Null       []string `group:"Reading" placeholder:"TEXT" help:"Fields that mean NULL, besides \\N."`
	Decimal    string   `group:"Reading" enum:",point,comma" default:"" placeholder:"MARK" help:"point or comma: the decimal mark."`
	DateOrder  string   `group:"Reading" enum:",dmy,mdy" default:"" placeholder:"ORDER" help:"dmy or mdy: how to read 03/04/2026."`
	JSONRoot   string   `group:"Reading" name:"json-root" placeholder:"PATH" help:"Where the rows are in a JSON document, such as $.data."`
	Timezone   string   `group:"Reading" placeholder:"ZONE" help:"The zone that times with an offset are converted to (default UTC)."`

	SkipUnknown    bool    `group:"Loading" help:"Leave out fields that are not columns of the table."`
	MaxFilterRatio float64 `group:"Loading" placeholder:"SHARE" help:"The share of a file's rows, from 0 to 1, that may be dropped as bad."`
	Label          string  `group:"Loading" help:"Load at most once under this label. With several files, _1, _2 and so on are added."`
}

func (o *Options) table() (database, name string, err error) {
	database, name, _ = strings.Cut(o.Table, ".")
	if database == "" || name == "" {
		return "", "", fmt.Errorf("--table must be DB.TABLE, not %q", o.Table)
	}
	return database, name, nil
}

// checkReading refuses a flag that none of the files' formats would honour.
func (o *Options) checkReading(files []*file) error {
	for _, flag := range []struct {
		name   string
		given  bool
		format input.Format
	}{
		{"--separator", o.Separator != "", input.CSV},
		{"--no-quotes", o.NoQuotes, input.CSV},
		{"--no-header", o.Header != nil && !*o.Header, input.CSV},
		{"--skip-lines", o.SkipLines != nil, input.CSV},
		{"--skip-footer", o.SkipFooter != nil, input.CSV},
		{"--null", len(o.Null) > 0, input.CSV},
		{"--decimal", o.Decimal != "", input.CSV},
		{"--date-order", o.DateOrder != "", input.CSV},
		{"--json-root", o.JSONRoot != "", input.JSON},
	} {
		if flag.given && !slices.ContainsFunc(files, func(f *file) bool { return f.spec.Format == flag.format }) {
			return fmt.Errorf("%s applies only to %s, and %s is %s", flag.name, flag.format, files[0].name, files[0].spec.Format)
		}
	}
	return nil
}

// check refuses flags that could change nothing, whatever the files.
func (o *Options) check() error {
	switch {
	case !o.Create && len(o.SortKey)+len(o.UniqueKey)+len(o.Text) > 0:
		return errors.New("--sort-key, --unique-key and --text shape a new table, so they need --create")
	case o.SkipLines != nil && *o.SkipLines < 0, o.SkipFooter != nil && *o.SkipFooter < 0:
		return errors.New("--skip-lines and --skip-footer cannot be negative")
	default:
		return nil
	}
}

func (o *Options) conventions() infer.Conventions {
	return infer.Conventions{Decimal: map[string]byte{"point": '.', "comma": ','}[o.Decimal], DateOrder: infer.DateOrder(o.DateOrder)}
}

// hints names the flag for each kind of failure. They are found by their text, since most come from the node.
var hints = [][2]string{
	{infer.ErrDecimalMark.Error(), "pass --decimal point or --decimal comma"},
	{infer.ErrDateOrder.Error(), "pass --date-order dmy or --date-order mdy"},
	{"not valid UTF-8", "name the file's encoding with --encoding, such as windows-1252"},
	{"closing quote of a field", "if quotes are data, pass --no-quotes"},
	{"quote is never closed", "if quotes are data, pass --no-quotes"},
	{"when split at", "see --separator, --skip-lines and --skip-footer, or drop bad rows with --max-filter-ratio"},
	{"too many filtered rows", "mend the file, name a word for NULL with --null, or drop bad rows with --max-filter-ratio"},
}

func withHint(err error) error {
	for _, hint := range hints {
		if err != nil && strings.Contains(err.Error(), hint[0]) {
			return errors.New(err.Error() + "; " + hint[1])
		}
	}
	return err
}
