package importer

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/fileset"
	"github.com/doric-db/doric/internal/format/infer"
	"github.com/doric-db/doric/internal/format/input"
	"github.com/doric-db/doric/internal/query/sql"
)

// table is the table to load, as it is or as it will be created.
type table struct {
	database, name string
	exists         bool
	// If the table exists, columns have only a rough kind unless they hold a STRUCT. If not, they have no type until inferTypes.
	columns  []column.Field
	profiles []*infer.Column // One for each column.
}

func (t *table) path(action string) string {
	return "/api/" + url.PathEscape(t.database) + "/" + url.PathEscape(t.name) + "/" + action
}

func (t *table) sqlName() string { return sql.QuoteName(t.database) + "." + sql.QuoteName(t.name) }

func (im *importer) findTable(ctx context.Context) error {
	t := &im.target
	var schema struct {
		KeysType   string
		Properties []struct{ Name, Type string }
	}
	err := im.client.Call(ctx, http.MethodGet, t.path("_schema"), nil, &schema)
	if err != nil {
		text := strings.ToLower(err.Error())
		switch absent := strings.Contains(text, "unknown table") || strings.Contains(text, "unknown database"); {
		case absent && im.Create:
			return nil
		case absent:
			return fmt.Errorf("there is no table %s; pass --create to make it from the file", im.Table)
		default:
			return err
		}
	}
	if len(im.UniqueKey) > 0 && schema.KeysType != "UNIQUE_KEYS" {
		return fmt.Errorf("%s exists already and has no unique key; drop it, or leave out --unique-key", im.Table)
	}
	t.exists = true
	nested := false
	for _, p := range schema.Properties {
		kind := roughKind(p.Type)
		t.columns = append(t.columns, column.Field{Name: p.Name, Type: column.Of(kind)})
		t.profiles = append(t.profiles, &infer.Column{Name: p.Name, Want: kind})
		nested = nested || p.Type == "ARRAY" || p.Type == "MAP" || p.Type == "STRUCT"
	}
	if nested && !im.SkipUnknown {
		return im.findStructs(ctx)
	}
	return nil
}

// roughKind says whether a type holds numbers, times or something else, which is all that spelling depends on.
func roughKind(name string) column.Kind {
	switch name = strings.ToUpper(name); {
	case strings.HasSuffix(name, "INT"), strings.HasPrefix(name, "DECIMAL"), name == "FLOAT", name == "DOUBLE":
		return column.Double
	case strings.HasPrefix(name, "DATE"):
		return column.DateTime
	default:
		return column.String
	}
}

// tidyName makes one space of each run of spaces and control characters, and none at either end.
func tidyName(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// assign finds the column of each field of a file. A new table gains the columns that it lacks.
func (im *importer) assign(f *file) error {
	t := &im.target
	if t.exists && !f.named && len(f.fields) != len(t.columns) {
		return fmt.Errorf("the first row has %d fields and does not name the table's columns, which are %d; see --header, --separator and --skip-lines",
			len(f.fields), len(t.columns))
	}
	taken, repeats := map[string]bool{}, map[string]int{}
	for i := range f.fields {
		field := &f.fields[i]
		name := field.Name
		if name == "" && !f.isText() { // The node finds these fields by name.
			if im.SkipUnknown {
				continue
			}
			return unnamedField(i)
		}
		if f.isText() && column.FieldIndex(t.columns, name) < 0 {
			name = tidyName(name)
		}
		base := cmp.Or(name, "c"+strconv.Itoa(i+1))
		if t.exists && !f.named {
			base = t.columns[i].Name
		}
		name = base
		for taken[strings.ToLower(name)] {
			repeats[base]++
			name = base + "_" + strconv.Itoa(repeats[base]+1)
		}
		if taken[strings.ToLower(name)] = true; name != base && !f.isText() {
			return fmt.Errorf("two fields are named %s", base)
		}
		at := column.FieldIndex(t.columns, name)
		switch {
		case at >= 0:
		case !t.exists:
			at = im.addColumn(name)
		case im.SkipUnknown:
			continue
		case f.spec.Format == input.CSV && strings.TrimSpace(field.Name) == "":
			field.profile = &infer.Column{Name: name} // To see that it is empty.
			continue
		default:
			return fmt.Errorf("%s is not a column of %s; pass --skip-unknown to leave it out", column.Quote([]byte(name)), im.Table)
		}
		field.column, field.profile = t.columns[at].Name, t.profiles[at]
	}
	return nil
}

func unnamedField(i int) error {
	return fmt.Errorf("field %d has values but no name; pass --skip-unknown to leave it out", i+1)
}

func (im *importer) addColumn(name string) int {
	t, profile := &im.target, &infer.Column{Name: name}
	if slices.ContainsFunc(im.Text, func(text string) bool { return strings.EqualFold(text, name) }) {
		profile.Want = column.String
	}
	t.columns, t.profiles = append(t.columns, column.Field{Name: name}), append(t.profiles, profile)
	return len(t.columns) - 1
}

// dropUnnamed leaves out the fields that have neither a name nor a value, as a separator at the end of each row makes.
func (im *importer) dropUnnamed(f *file) error {
	for i := range f.fields {
		switch field := &f.fields[i]; {
		case !f.named || strings.TrimSpace(field.Name) != "" || field.profile == nil:
		case field.profile.Want == column.Null && field.profile.Empty():
			field.column = ""
		case field.column == "":
			return unnamedField(i)
		}
	}
	return nil
}

// inferTypes gives each column of a new table a type that holds its values in every file.
func (im *importer) inferTypes(files []*file) error {
	t := &im.target
	used := make([]bool, len(t.columns))
	for _, f := range files {
		for _, field := range f.fields {
			if field.column == "" {
				continue
			}
			at, own := column.FieldIndex(t.columns, field.column), field.Type
			if f.isText() || field.profile.Want != column.Null || own.Kind == column.Null {
				own = field.profile.Type()
			}
			if c := &t.columns[at]; used[at] {
				both := fileset.Widen(c.Type, own)
				if fileset.MayRound(own, both) || fileset.MayRound(c.Type, both) {
					return fmt.Errorf("column %s is %s in %s but %s in an earlier file; create the table first, with the type that you want", c.Name, own, f.name, c.Type)
				}
				own = both
			}
			t.columns[at].Type, used[at] = own, true
		}
	}
	for i := len(used) - 1; i >= 0; i-- {
		if !used[i] {
			t.columns = slices.Delete(t.columns, i, i+1)
		}
	}
	for _, p := range t.profiles {
		if e, ok := p.Misfit(); ok {
			im.notef("%s: %s makes column %s text (see --null, --skip-lines and --skip-footer)", e.Where, e.Value, p.Name)
		}
	}
	return nil
}

// definition returns the CREATE TABLE statement. Key columns have to come first.
func (im *importer) definition() (string, error) {
	t := &im.target
	keys, model := im.SortKey, "DUPLICATE"
	if len(im.UniqueKey) > 0 {
		keys, model = im.UniqueKey, "UNIQUE"
	}
	for _, name := range slices.Concat(keys, im.Text) {
		if column.FieldIndex(t.columns, name) < 0 {
			return "", fmt.Errorf("the files have no column %s", name)
		}
	}
	rank := func(c column.Field) uint {
		return uint(slices.IndexFunc(keys, func(key string) bool { return strings.EqualFold(key, c.Name) })) // Last if it is no key.
	}
	slices.SortStableFunc(t.columns, func(a, b column.Field) int { return cmp.Compare(rank(a), rank(b)) })
	var names, lines []string
	for _, c := range t.columns {
		names, lines = append(names, sql.QuoteName(c.Name)), append(lines, sql.QuoteName(c.Name)+" "+c.Type.String())
	}
	text := "CREATE TABLE " + t.sqlName() + " (\n  " + strings.Join(lines, ",\n  ") + "\n)"
	if len(keys) > 0 {
		text += " " + model + " KEY(" + strings.Join(names[:min(len(keys), len(names))], ", ") + ")"
	}
	return text, nil
}
