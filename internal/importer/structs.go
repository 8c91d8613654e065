package importer

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/go-faster/jx"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/input"
	"github.com/doric-db/doric/internal/query/sql"
)

// findStructs gives the columns that hold a STRUCT their whole type, which the table's schema leaves out.
func (im *importer) findStructs(ctx context.Context) error {
	t := &im.target
	described, err := im.client.Query(ctx, t.database, "DESC "+t.sqlName())
	if err != nil {
		return err
	}
	for _, row := range described.Rows {
		name, spelled := row[0], row[1]
		whole, err := sql.ParseType(spelled)
		if err != nil {
			return err
		}
		if at := column.FieldIndex(t.columns, name); at >= 0 && holdsStruct(whole) {
			t.columns[at].Type = whole
		}
	}
	return nil
}

func holdsStruct(t column.Type) bool {
	return t.Kind == column.Struct || slices.ContainsFunc(t.Fields, func(f column.Field) bool { return holdsStruct(f.Type) })
}

// checkStructs refuses a key or field that a STRUCT of the table lacks, since the node would skip it.
// In CSV the node refuses it itself.
func (im *importer) checkStructs(ctx context.Context, f *file) error {
	types := make([]column.Type, len(f.fields))
	for i, field := range f.fields {
		if field.column != "" {
			types[i] = im.target.columns[column.FieldIndex(im.target.columns, field.column)].Type
		}
		if err := checkParts(field.Type, types[i]); err != nil {
			return fmt.Errorf("column %s: %w", field.column, err)
		}
	}
	if f.spec.Format != input.JSON || !slices.ContainsFunc(types, holdsStruct) {
		return nil
	}
	return f.scan(ctx, io.Discard, func(b rows) error {
		for i, v := range b.Columns {
			for row := 0; row < b.Rows && types[i].Kind.IsNested(); row++ {
				if err := checkKeys(v.Bytes(row), types[i]); err != nil {
					return fmt.Errorf("%s: column %s: %w", b.decoder.Locate(row), f.fields[i].column, err)
				}
			}
		}
		return nil
	})
}

func unknownPart(name []byte, in column.Type) error {
	return fmt.Errorf("%s is not a field of %s; pass --skip-unknown to leave it out", column.Quote(name), in)
}

// checkParts matches fields as a conversion does: by name if any names match, and else by position.
func checkParts(from, to column.Type) error {
	named := to.Kind == column.Struct && slices.ContainsFunc(from.Fields, func(f column.Field) bool { return column.FieldIndex(to.Fields, f.Name) >= 0 })
	for at, part := range from.Fields {
		if named {
			if at = column.FieldIndex(to.Fields, part.Name); at < 0 {
				return unknownPart([]byte(part.Name), to)
			}
		}
		if at < len(to.Fields) {
			if err := checkParts(part.Type, to.Fields[at].Type); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkKeys leaves a value that does not have the shape of its type for the node to refuse.
func checkKeys(value []byte, t column.Type) (unknown error) {
	if !t.Kind.IsNested() {
		return nil
	}
	check := func(d *jx.Decoder, part int) error {
		inner, err := d.Raw()
		if err == nil {
			unknown = checkKeys(inner, t.Fields[part].Type)
		}
		return cmp.Or(err, unknown)
	}
	switch d := jx.DecodeBytes(value); {
	case d.Next() == jx.String:
		inner, _ := d.StrBytes()
		return checkKeys(inner, t)
	case t.Kind == column.Array:
		_ = d.Arr(func(d *jx.Decoder) error { return check(d, 0) })
	case t.Kind == column.Map:
		_ = d.ObjBytes(func(d *jx.Decoder, _ []byte) error { return check(d, 1) })
	default:
		_ = d.ObjBytes(func(d *jx.Decoder, key []byte) error {
			if at := column.FieldIndex(t.Fields, string(key)); at >= 0 {
				return check(d, at)
			}
			unknown = unknownPart(key, t)
			return unknown
		})
	}
	return unknown
}
