package fileset

import (
	"bytes"
	"cmp"
	"fmt"
	"io"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/csv"
	"github.com/doric-db/doric/internal/format/input"
	"github.com/doric-db/doric/internal/format/json"
	"github.com/doric-db/doric/internal/format/parquet"
)

// layout is a format that is exported: as parts, which are encoded at the same time and then joined into files.
type layout interface {
	suffix() string
	partRows() int
	// begin starts a file, which the parts go to until end.
	begin(file io.Writer) error
	end() error
	newPart() (part, error)
}

// part is some encoded rows. It is used again and again.
type part interface {
	Encode(*column.Batch) error
	appendToFile() error
}

func chooseLayout(name string, property input.Properties, fields []column.Field) (layout, error) {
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
		return &textLayout{name: "csv", headerRows: spec.CSV.HeaderRows, newWriter: func(w io.Writer, headerRows int) (format.Writer, error) {
			spec.CSV.HeaderRows = headerRows
			return csv.NewWriter(w, fields, spec.CSV)
		}}, err
	case "json":
		return &textLayout{name: name, newWriter: func(w io.Writer, _ int) (format.Writer, error) { return json.NewWriter(w, fields), nil }}, nil
	case "parquet":
		encoding, err := parquet.NewEncoding(fields, cmp.Or(property("compress_type"), property("parquet.compression")))
		return &parquetLayout{encoding: encoding}, err
	default:
		return nil, fmt.Errorf("writing the format %q is not supported: use csv, csv_with_names, csv_with_names_and_types, json or parquet", name)
	}
}

// textLayout is a header, and then rows that can be joined anywhere.
type textLayout struct {
	name       string
	headerRows int
	newWriter  func(w io.Writer, headerRows int) (format.Writer, error)
	file       io.Writer
}

func (l *textLayout) suffix() string { return l.name }

func (*textLayout) partRows() int { return column.BlockRows }

func (l *textLayout) begin(file io.Writer) error {
	l.file = file
	_, err := l.newWriter(file, l.headerRows)
	return err
}

func (*textLayout) end() error { return nil }

func (l *textLayout) newPart() (_ part, err error) {
	p := &textPart{layout: l}
	p.writer, err = l.newWriter(&p.text, 0)
	return p, err
}

type textPart struct {
	layout *textLayout
	writer format.Writer
	text   bytes.Buffer
}

func (p *textPart) Encode(b *column.Batch) error { return p.writer.Write(b) }

func (p *textPart) appendToFile() error {
	_, err := p.text.WriteTo(p.layout.file)
	return err
}

type parquetLayout struct {
	encoding *parquet.Encoding
	file     *parquet.Writer
}

func (*parquetLayout) suffix() string { return "parquet" }

func (*parquetLayout) partRows() int { return parquet.GroupRows }

func (l *parquetLayout) begin(file io.Writer) error {
	l.file = l.encoding.NewWriter(file)
	return nil
}

func (l *parquetLayout) end() error { return l.file.Close() }

func (l *parquetLayout) newPart() (part, error) { return parquetPart{l.encoding.NewGroup(), l}, nil }

type parquetPart struct {
	*parquet.Group
	layout *parquetLayout
}

func (p parquetPart) appendToFile() error { return p.layout.file.Append(p.Group) }
