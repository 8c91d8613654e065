package upgrade

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/rowset/alpha"
)

var (
	models = map[string]column.Model{
		"DUP_KEYS": column.DuplicateKeys, "UNIQUE_KEYS": column.UniqueKeys, "AGG_KEYS": column.AggregateKeys, "": column.AggregateKeys,
	}
	aggregations = map[string]column.Aggregation{"SUM": column.Sum, "MIN": column.Min, "MAX": column.Max, "REPLACE": column.Replace}
)

// schema returns the header's columns under the IDs that its files know them by.
func (h *header) schema() (*column.Schema, error) {
	model, known := models[h.KeysType]
	if !known {
		return nil, fmt.Errorf("its keys type %s is unsupported", h.KeysType)
	}
	if h.FileType != columnarFiles {
		return nil, errors.New("its files are in the row format, which is unsupported")
	}
	s := &column.Schema{Version: 1, Model: model}
	for i, old := range h.Columns {
		c, err := old.convert(int64(i), model)
		if err == nil && (old.Key && i != s.Keys || s.IndexOf(c.ID) >= 0) {
			err = errors.New("it is a key after a value column, or repeats a unique ID")
		}
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", old.Name, err)
		}
		if s.Columns = append(s.Columns, c); old.Key {
			s.Keys++
		}
	}
	return s, nil
}

func orElse(x *int64, absent int64) int64 {
	if x == nil {
		return absent
	}
	return *x
}

func (old headerColumn) convert(position int64, model column.Model) (column.Column, error) {
	unique := orElse(old.UniqueID, position)
	c := column.Column{ID: alpha.ColumnID(unique), Name: old.Name, Nullable: old.Nullable, Default: old.Default, Bloom: old.Bloom}
	if unique < 0 || unique > math.MaxInt32 {
		return c, fmt.Errorf("its unique ID is %d", unique)
	}
	if c.Nullable && c.Default != nil && strings.EqualFold(*c.Default, "NULL") {
		c.Default = nil
	}
	var supported bool
	switch c.Type, supported = alpha.TypeOf(old.Type); {
	case !supported:
		return c, fmt.Errorf("its type %s is unsupported", old.Type)
	case c.Type.Kind == column.Decimal:
		c.Type = column.DecimalOf(int(min(orElse(old.Precision, 27), math.MaxUint8)), int(min(orElse(old.Scale, 9), math.MaxUint8)))
	case old.Type == "CHAR":
		c.Type = column.Type{Kind: column.Char, Length: int32(min(max(old.Length, 1), math.MaxInt32))}
	case old.Type == "VARCHAR": // Its length counts two bytes of its own.
		c.Type = column.VarcharOf(int(min(max(old.Length-2, 1), column.MaxVarcharLength)))
	}
	if model == column.AggregateKeys && !old.Key {
		if c.Aggregation, supported = aggregations[old.Aggregation]; !supported {
			return c, fmt.Errorf("its aggregation %s is unsupported", old.Aggregation)
		}
	}
	return c, c.Type.Check()
}

// widen loosens a column as far as some stored values need, since Doris 0.10
// did not hold its files to all that their columns declare.
func widen(c *column.Column, v *column.Vector) {
	c.Nullable = c.Nullable || v.HasNulls()
	if c.Type.Kind == column.Decimal && !c.Type.Equal(alpha.Decimal) {
		dropped := int(alpha.Decimal.Scale) - int(c.Type.Scale)
		for _, x := range v.Wides {
			if _, rest := x.QuoRem(column.Pow10(max(dropped, 0))); rest.Sign() != 0 || !x.FitsDigits(min(int(c.Type.Precision)+dropped, column.MaxPrecision)) {
				c.Type = alpha.Decimal
				break
			}
		}
	}
	for i := range v.Spans {
		if text := v.Bytes(i); !utf8.Valid(text) {
			c.Type = column.Of(column.Varbinary)
		} else if len(text) > c.Type.MaxBytes() && c.Type.Kind.IsText() {
			c.Type = column.Of(column.String)
		}
	}
}

// define returns the tablet's table, which has the tablet's column IDs.
func (t *tablet) define(env catalog.Env) (*catalog.Table, error) {
	d := catalog.Definition{
		Name: t.name.Table, Comment: fmt.Sprintf("Doris tablet %d, schema hash %d", t.id, t.hash),
		Columns: t.schema.Columns, Model: t.schema.Model, Distribution: catalog.Distribution{Buckets: 1},
	}
	var blooms []string
	for i, c := range t.schema.Columns {
		if i < t.schema.Keys {
			d.Keys = append(d.Keys, c.Name)
		}
		if c.Bloom {
			blooms = append(blooms, c.Name)
		}
	}
	if blooms != nil {
		d.Properties = map[string]string{"bloom_filter_columns": strings.Join(blooms, ",")}
	}
	table, err := catalog.New(t.name.Database, d, env)
	if err != nil {
		return nil, err
	}
	table.NextColumn = t.lastColumn + 1
	for i := range table.Schema.Columns {
		if c := &table.Schema.Columns[i]; c.Hidden {
			c.ID = table.NextColumn
			table.NextColumn++
		} else {
			c.ID = t.schema.Columns[i].ID
		}
	}
	return table, nil
}
