package fileset

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/csv"
	"github.com/doric-db/doric/internal/format/input"
	"github.com/doric-db/doric/internal/format/json"
	"github.com/doric-db/doric/internal/format/parquet"
)

// Export writes a result as files named {prefix}{ID}_{n}.{suffix}, for INTO OUTFILE.
// Unless Commit succeeds, Abort leaves none of them behind.
type Export struct {
	ctx          context.Context
	to           Destination
	stem, suffix string
	newWriter    func(io.Writer) (format.Writer, error)
	maxFileBytes int64

	names  []string
	result Exported
	file   *countingFile
	buffer *bufio.Writer
	writer format.Writer
}

// Exported is what an Export wrote.
type Exported struct {
	Files       int
	Rows, Bytes int64
	// Pattern is what follows the prefix in the files' names, as a glob.
	Pattern string
}

const defaultFileBytes = 1 << 30

// NewExport checks the format, which defaults to CSV, and its properties, whose names are in lower case.
func NewExport(ctx context.Context, to Destination, prefix, formatName string, properties map[string]string, fields []column.Field) (*Export, error) {
	unknown := maps.Clone(properties)
	property := func(name string) string {
		delete(unknown, name)
		return properties[name]
	}
	id := uuid.NewString() + "_"
	e := &Export{ctx: ctx, to: to, stem: prefix + id, buffer: bufio.NewWriterSize(nil, 256<<10), result: Exported{Pattern: id + "*"}}
	if err := e.chooseFormat(strings.ToLower(formatName), property, fields); err != nil {
		return nil, err
	}
	if e.suffix = cmp.Or(property("file_suffix"), e.suffix); strings.Contains(e.suffix, "/") {
		return nil, errors.New("file_suffix may not contain a slash")
	}
	var err error
	if e.maxFileBytes, err = parseFileSize(property("max_file_size")); err != nil {
		return nil, err
	}
	return e, RefuseAny(unknown)
}

func (e *Export) chooseFormat(name string, property input.Properties, fields []column.Field) error {
	switch name {
	case "", "csv", "csv_with_names", "csv_with_names_and_types":
		spec, err := input.ParseSpec(func(key string) string {
			switch key {
			case "format":
				return name
			case "column_separator", "line_delimiter", "enclose":
				return property(key)
			default:
				return ""
			}
		})
		e.suffix, e.newWriter = "csv", func(w io.Writer) (format.Writer, error) { return csv.NewWriter(w, fields, spec.CSV) }
		return err
	case "json":
		e.suffix, e.newWriter = name, func(w io.Writer) (format.Writer, error) { return json.NewWriter(w, fields), nil }
	case "parquet":
		compression := cmp.Or(property("compress_type"), property("parquet.compression"))
		e.suffix, e.newWriter = name, func(w io.Writer) (format.Writer, error) { return parquet.NewWriter(w, fields, compression) }
	default:
		return fmt.Errorf("writing the format %q is not supported: use csv, csv_with_names, csv_with_names_and_types, json or parquet", name)
	}
	return nil
}

func parseFileSize(text string) (int64, error) {
	if text == "" {
		return defaultFileBytes, nil
	}
	digits := strings.TrimRight(strings.ToUpper(text), "KMGB ")
	shift, known := map[string]int{"": 0, "B": 0, "KB": 10, "MB": 20, "GB": 30}[strings.TrimSpace(strings.ToUpper(text)[len(digits):])]
	n, err := strconv.ParseInt(digits, 10, 64-shift)
	if !known || err != nil || n <= 0 {
		return 0, fmt.Errorf("max_file_size must be a size such as 512MB, not %q", text)
	}
	return n << shift, nil
}

// Write adds rows. It starts another file first if the last has reached max_file_size.
func (e *Export) Write(b *column.Batch) error {
	if b.Rows == 0 {
		return nil
	}
	if e.file == nil || e.file.size+int64(e.buffer.Buffered()) >= e.maxFileBytes {
		if err := e.nextFile(); err != nil {
			return err
		}
	}
	e.result.Rows += int64(b.Rows)
	return e.writer.Write(b)
}

func (e *Export) nextFile() error {
	if err := e.finishFile(); err != nil {
		return err
	}
	name := fmt.Sprintf("%s%d.%s", e.stem, len(e.names), e.suffix)
	file, err := e.to.Create(e.ctx, name)
	if err != nil {
		return err
	}
	e.names, e.file = append(e.names, name), &countingFile{Upload: file}
	e.buffer.Reset(e.file)
	e.writer, err = e.newWriter(e.buffer)
	return err
}

func (e *Export) finishFile() error {
	if e.file == nil {
		return nil
	}
	if err := cmp.Or(e.writer.Close(), e.buffer.Flush()); err != nil {
		return err
	}
	file := e.file
	e.result.Files, e.result.Bytes, e.file = len(e.names), e.result.Bytes+file.size, nil
	return file.Close()
}

// Commit completes the files. A result with no row gives one file with none.
func (e *Export) Commit() (Exported, error) {
	if len(e.names) == 0 {
		if err := e.nextFile(); err != nil {
			return Exported{}, err
		}
	}
	if err := e.finishFile(); err != nil {
		return Exported{}, err
	}
	e.names = nil
	return e.result, nil
}

// Abort removes the files. After Commit it does nothing.
func (e *Export) Abort() (err error) {
	if e.file != nil {
		e.file.Abort()
	}
	for _, name := range e.names {
		err = errors.Join(err, e.to.Remove(context.WithoutCancel(e.ctx), name))
	}
	e.file, e.names = nil, nil
	return err
}

type countingFile struct {
	Upload
	size int64
}

func (f *countingFile) Write(p []byte) (int, error) {
	n, err := f.Upload.Write(p)
	f.size += int64(n)
	return n, err
}
