package importer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/infer"
	"github.com/doric-db/doric/internal/format/input"
)

// errEnough ends a scan early.
var errEnough = errors.New("seen enough")

// rows is a batch of a file, without its footer.
type rows struct {
	*format.Batch
	decoder format.Decoder
}

// scan calls visit with each batch of a text file. JSON's values come as JSON.
func (f *file) scan(ctx context.Context, progress io.Writer, visit func(rows) error) error {
	want := make([]column.Field, len(f.fields))
	for i, field := range f.fields {
		want[i] = column.Field{Name: field.Name, Type: column.Of(column.JSON)}
	}
	err := f.read(progress, func(content io.Reader) error {
		r, err := f.spec.Open(content, want)
		if err != nil {
			return err
		}
		defer r.Close()
		if err := r.Select(format.All(r)); err != nil {
			return err
		}
		return format.Each(r, func(b *format.Batch, d format.Decoder) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			for f.footerLine > 0 && b.Rows > 0 && d.Locate(b.Rows-1).Line >= f.footerLine {
				b.Rows--
			}
			b.Rejected = slices.DeleteFunc(b.Rejected, func(e format.RowError) bool { return f.footerLine > 0 && e.Origin.Line >= f.footerLine })
			return visit(rows{b, d})
		})
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// findFooter sets the line on which the last n rows start, well-formed or not.
func (f *file) findFooter(ctx context.Context, n int) error {
	var last []int64
	err := f.scan(ctx, io.Discard, func(b rows) error {
		for row := max(b.Rows-n, 0); row < b.Rows; row++ {
			last = append(last, b.decoder.Locate(row).Line)
		}
		for _, e := range b.Rejected {
			last = append(last, e.Origin.Line)
		}
		slices.Sort(last)
		last = last[max(len(last)-n, 0):]
		return nil
	})
	if len(last) > 0 {
		f.footerLine = last[0]
	}
	return err
}

// findFields reads the fields of a file that states them.
func (f *file) findFields() error {
	spec := f.spec
	spec.Compression = f.codec
	return f.readStored(func(stored *io.SectionReader) error {
		r, err := spec.Open(stored, nil)
		if err != nil {
			return err
		}
		return errors.Join(f.setFields(r.Fields()), r.Close())
	})
}

// findKeys reads every row of a JSON file, since a key that was missed would be dropped unseen.
func (im *importer) findKeys(ctx context.Context, f *file) error {
	bar := im.newBar("finding keys in", f)
	defer bar.Close()
	return f.read(bar, func(content io.Reader) error {
		keys, err := f.spec.Keys(ctx, content)
		if err != nil {
			return err
		}
		return f.setFields(keys)
	})
}

func (f *file) setFields(fields []column.Field) error {
	for _, own := range fields {
		f.fields = append(f.fields, field{Field: own})
	}
	if f.named = true; len(fields) == 0 {
		return errors.New("the file has no fields")
	}
	return nil
}

// sampledRows is how many tidy rows show that a file can go to an existing table as it is.
// If a later one is not tidy, the node refuses it.
const sampledRows = 20_000

// profile shows a text file's values to the profiles of its fields.
func (im *importer) profile(ctx context.Context, f *file, whole bool) error {
	bar := im.newBar("reading", f)
	defer bar.Close()
	var count int
	var total format.Origin
	err := f.scan(ctx, bar, func(b rows) error {
		if len(b.Rejected) > 0 && im.MaxFilterRatio == 0 {
			return b.Rejected[0]
		}
		for i, field := range f.fields {
			if field.profile != nil && !field.profile.Done() {
				im.profileField(f, field.profile, b.Columns[i], b)
			}
		}
		if b.Rows > 0 {
			if total = (format.Origin{}); f.spec.Format == input.CSV && isTotal(b, b.Rows-1) {
				total = b.decoder.Locate(b.Rows - 1)
			}
		}
		if count += b.Rows; !whole && count >= sampledRows && !f.untidy() {
			total = format.Origin{}
			return errEnough
		}
		return nil
	})
	if err == nil && count == 1 && f.spec.Format == input.JSON && !f.spec.JSON.StripArray {
		im.notef("%s: the document is one row; if the rows are inside it, pass --json-root, such as '$.data'", f.name)
	}
	if err == nil && total.Line > 0 && count > 1 && im.SkipFooter == nil {
		return fmt.Errorf("%s looks like a row of totals: %s; pass --skip-footer 1 to leave it out, or --skip-footer 0 to load it",
			total, column.Quote([]byte(total.Text)))
	}
	return err
}

func (f *file) untidy() bool {
	return slices.ContainsFunc(f.fields, func(f field) bool { return f.profile != nil && f.profile.Untidy() })
}

func (im *importer) profileField(f *file, profile *infer.Column, v *column.Vector, b rows) {
	var row int
	where := func() string { return f.name + ": " + b.decoder.Locate(row).String() }
	for row = range b.Rows {
		switch text := v.Bytes(row); {
		case v.IsNull(row):
		case v.Type.Kind == column.JSON:
			profile.AddJSON(text)
		case !im.isNull(text):
			profile.Add(text, where)
		}
	}
}

func (im *importer) isNull(text []byte) bool {
	return slices.ContainsFunc(im.Null, func(word string) bool { return word == string(text) })
}

// isTotal reports whether a row starts with a word for a total that the rows before it do not have.
func isTotal(b rows, row int) bool {
	for _, v := range b.Columns {
		if text := bytes.TrimSpace(v.Bytes(row)); len(text) > 0 {
			word := strings.ToLower(strings.TrimSuffix(string(text), ":"))
			repeated := slices.ContainsFunc(v.Spans[:row], func(s column.Span) bool { return bytes.Equal(v.Data[s.Start:s.End], text) })
			return slices.Contains([]string{"total", "totals", "grand total", "sum"}, word) && !repeated
		}
	}
	return false
}
