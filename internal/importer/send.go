package importer

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/csv"
	"github.com/doric-db/doric/internal/format/input"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/server/streamload"
)

// sendBytes is the size of each write to the node.
const sendBytes = 256 << 10

// send loads one file, as it is if the node can read it so.
func (im *importer) send(ctx context.Context, f *file, label string) (*streamload.Reply, error) {
	bar := im.newBar("loading", f)
	defer bar.Close()
	header := im.header(f)
	header.Set("label", label)
	var reply streamload.Reply
	put := func(body io.Reader) error {
		return im.client.Do(ctx, http.MethodPut, im.target.path("_stream_load"), header, bufio.NewReaderSize(body, sendBytes), &reply)
	}
	var err error
	if tidier := im.newTidier(f); tidier == nil {
		err = f.read(bar, put)
	} else {
		header.Set("enclose", `"`)
		header.Del("skip_lines")
		header.Del("skip_empty_rows")
		reader, writer := io.Pipe()
		done := make(chan struct{})
		go func() {
			defer close(done)
			writer.CloseWithError(tidier.write(ctx, writer, bar))
		}()
		err = put(reader)
		reader.Close()
		<-done
	}
	if err == nil && reply.Status != streamload.StatusSuccess {
		err = errors.New(reply.Message)
	}
	return &reply, err
}

func (im *importer) header(f *file) http.Header {
	h := http.Header{}
	h.Set("format", string(f.spec.Format))
	h.Set("timezone", im.Timezone)
	h.Set("max_filter_ratio", strconv.FormatFloat(im.MaxFilterRatio, 'g', -1, 64))
	switch o := f.spec.CSV; f.spec.Format {
	case input.CSV:
		h.Set("column_separator", `\x`+hex.EncodeToString([]byte(o.Separator)))
		h.Set("line_delimiter", `\x`+hex.EncodeToString([]byte(o.LineEnd)))
		h.Set("skip_lines", strconv.Itoa(o.SkipLines))
		h.Set("skip_empty_rows", "true")
		if h.Set("enclose", `"`); o.Enclose == 0 {
			h.Set("enclose", "none")
		}
		h.Set("columns", f.columnList())
	case input.JSON:
		h.Set("strip_outer_array", strconv.FormatBool(f.spec.JSON.StripArray))
		h.Set("json_root", f.spec.JSON.Root)
		if slices.ContainsFunc(f.fields, func(f field) bool { return f.column != "" && !strings.EqualFold(f.column, f.Name) }) {
			h.Set("jsonpaths", f.pathList())
			h.Set("columns", f.columnList())
		}
	default:
	}
	return h
}

func (f *file) columnList() string {
	names := make([]string, len(f.fields))
	for i, field := range f.fields {
		if names[i] = sql.QuoteName(field.column); field.column == "" {
			names[i] = fmt.Sprintf("__unused_%d", i)
		}
	}
	return strings.Join(names, ",")
}

func (f *file) pathList() string {
	paths := make([]string, len(f.fields))
	for i, field := range f.fields {
		if paths[i] = `$["` + field.Name + `"]`; strings.Contains(field.Name, `"]`) {
			paths[i] = `$['` + field.Name + `']`
		}
	}
	list, _ := json.Marshal(paths) // Strings cannot fail.
	return string(list)
}

// tidier writes a CSV file again with its numbers, dates and NULLs respelled and without its footer.
// Every row stays on its line, so that the node's errors point into the file.
type tidier struct {
	*importer
	file      *file
	respell   []func(dst, text []byte) []byte
	respelled *column.Batch
}

// newTidier returns nil if the file needs none.
func (im *importer) newTidier(f *file) *tidier {
	if f.spec.Format != input.CSV {
		return nil
	}
	t := &tidier{importer: im, file: f, respelled: new(column.Batch)}
	needed := len(im.Null) > 0 || f.footerLine > 0 || f.spec.CSV.SkipSpaces
	for _, field := range f.fields {
		var respell func(dst, text []byte) []byte
		if field.column != "" {
			respell = field.profile.Respeller()
		}
		if needed = needed || respell != nil; respell == nil {
			respell = func(dst, text []byte) []byte { return append(dst, text...) }
		}
		t.respell = append(t.respell, respell)
		t.respelled.Columns = append(t.respelled.Columns, column.NewVector(field.Type))
	}
	if !needed {
		return nil
	}
	return t
}

func (t *tidier) write(ctx context.Context, to, progress io.Writer) error {
	options := t.file.spec.CSV
	options.Enclose = '"'
	out := &lineWriter{Writer: bufio.NewWriterSize(to, sendBytes), lineEnd: options.LineEnd, line: 1}
	w, err := csv.NewWriter(out, nil, options)
	if err != nil {
		return err
	}
	// A row that could not be read goes as one of a field too many, for the node to count as bad.
	badRow := "(a malformed row)" + strings.Repeat(options.Separator, options.Fields) + options.LineEnd
	err = t.file.scan(ctx, progress, func(b rows) error {
		if len(b.Rejected) > 0 && t.MaxFilterRatio == 0 {
			return b.Rejected[0]
		}
		rejected := b.Rejected
		writeRejected := func(before int64) {
			for ; len(rejected) > 0 && rejected[0].Origin.Line < before; rejected = rejected[1:] {
				out.advance(rejected[0].Origin.Line)
				_, _ = out.Write([]byte(badRow)) // The buffer keeps the error.
			}
		}
		for row := range b.Rows {
			line := b.decoder.Locate(row).Line
			writeRejected(line)
			out.advance(line)
			if err := w.Write(t.tidy(b, row)); err != nil {
				return err
			}
		}
		writeRejected(1 << 62)
		return nil
	})
	return errors.Join(err, out.Flush())
}

// tidy returns one row.
func (t *tidier) tidy(b rows, row int) *column.Batch {
	t.respelled.Reset()
	t.respelled.Rows = 1
	for i, v := range t.respelled.Columns {
		if text := b.Columns[i].Bytes(row); b.Columns[i].IsNull(row) || t.isNull(text) {
			v.AppendNull()
		} else {
			v.Data = t.respell[i](v.Data, text)
			v.EndBytes(0)
		}
	}
	return t.respelled
}

// lineWriter knows the line that it is on.
type lineWriter struct {
	*bufio.Writer
	lineEnd string
	line    int64
}

func (w *lineWriter) Write(p []byte) (int, error) {
	w.line += int64(bytes.Count(p, []byte(w.lineEnd)))
	return w.Writer.Write(p)
}

// advance writes blank lines up to the given one.
func (w *lineWriter) advance(line int64) {
	for ; w.line < line; w.line++ {
		_, _ = w.WriteString(w.lineEnd) // The buffer keeps the error.
	}
}
