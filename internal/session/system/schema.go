package system

import (
	"strings"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/internal/session/ddl"
	"github.com/doric-db/doric/internal/session/listing"
)

var text, null = listing.Text, listing.Null

// primary is what MySQL's tools expect a unique table's key to be called.
const primary = "PRIMARY"

// status returns the columns that information_schema.tables and SHOW TABLE STATUS share.
func (v *View) status(t table) []column.Value {
	s, zero := t.size(), listing.Int(0)
	return []column.Value{
		text(engineName), null, null, listing.Int(s.rows), listing.Int(s.bytes / max(s.rows, 1)), listing.Int(s.bytes),
		null, zero, zero, null, listing.Time(t.Created, v.Session.Zone), null, null, text(collation), null, text(""), text(t.Comment),
	}
}

func defaultOf(c column.Column) column.Value {
	if value, ok := ddl.Default(c); ok {
		return text(value)
	}
	return null
}

func collationOf(t column.Type) column.Value {
	if t.Kind.IsText() {
		return text(collation)
	}
	return null
}

var integerDigits = map[column.Kind]int{column.Boolean: 1, column.TinyInt: 3, column.SmallInt: 5, column.Int: 10, column.BigInt: 19, column.LargeInt: 39}

func addColumns(l *listing.Listing, t table) {
	for i, c := range t.Schema.Visible() {
		dataType, columnType := c.Type.Kind.String(), c.Type.String()
		length, precision, scale, fraction, encoding := null, null, null, null, null
		switch kind := c.Type.Kind; {
		case kind.IsText():
			length, encoding = listing.Int(c.Type.MaxBytes()), text(charset)
		case kind == column.Varbinary:
			length = listing.Int(c.Type.MaxBytes())
		case kind == column.Decimal:
			precision, scale = listing.Int(c.Type.Precision), listing.Int(c.Type.Scale)
		case kind == column.DateTime:
			fraction = listing.Int(c.Type.Scale)
		case kind == column.Boolean:
			dataType, columnType = "tinyint", "tinyint(1)"
			fallthrough
		case kind.IsInteger():
			precision, scale = listing.Int(integerDigits[kind]), listing.Int(0)
		}
		l.Add(text(catalogName), text(t.Database), text(t.Name), text(c.Name), listing.Int(i+1), defaultOf(c),
			listing.Choose(c.Nullable, "YES", "NO"), text(dataType), length, length, precision, scale, fraction,
			encoding, collationOf(c.Type), text(columnType), listing.Choose(i < len(t.uniqueKey()), "PRI", ""),
			text(c.Aggregation.String()), text(""), text(c.Comment), text(""))
	}
}

// uniqueKey returns the columns that identify a row, if any do.
func (t table) uniqueKey() []column.Column {
	if t.Schema.Model == column.DuplicateKeys {
		return nil
	}
	return t.Schema.Columns[:t.Schema.Keys]
}

func addConstraints(l *listing.Listing, t table) {
	if len(t.uniqueKey()) > 0 {
		l.AddText(catalogName, t.Database, primary, t.Database, t.Name, "PRIMARY KEY")
	}
}

func addKeyColumns(l *listing.Listing, t table) {
	for i, c := range t.uniqueKey() {
		l.Add(text(catalogName), text(t.Database), text(primary), text(catalogName), text(t.Database), text(t.Name), text(c.Name), listing.Int(i+1))
	}
}

// indexRows returns, for each column of each index, what information_schema.statistics
// and SHOW INDEX share: whether it may repeat, and then the columns from the index's name on.
func (t table) indexRows() (rows [][]column.Value) {
	add := func(index catalog.Index, repeats int) {
		for i, name := range index.Columns {
			at := t.Schema.Index(name)
			rows = append(rows, []column.Value{
				listing.Int(repeats), text(index.Name), listing.Int(i + 1), text(name), text("A"), null, null, null,
				listing.Choose(at >= 0 && t.Schema.Columns[at].Nullable, "YES", ""), text(index.Using), text(""), text(index.Comment),
			})
		}
	}
	key := catalog.Index{Name: primary, Using: "BTREE"}
	for _, c := range t.uniqueKey() {
		key.Columns = append(key.Columns, c.Name)
	}
	add(key, 0)
	for _, index := range t.Indexes {
		add(index, 1)
	}
	return rows
}

func addStatistics(l *listing.Listing, t table) {
	for _, row := range t.indexRows() {
		l.Add(append([]column.Value{text(catalogName), text(t.Database), text(t.Name), row[0], text(t.Database)}, row[1:]...)...)
	}
}

var partitionMethods = [...]string{catalog.ByRange: "RANGE", catalog.ByList: "LIST"}

func addPartitions(l *listing.Listing, t table) {
	sizes := t.partitionSizes()
	for i, p := range t.Partitions {
		s := sizes[p.ID]
		l.Add(text(catalogName), text(t.Database), text(t.Name), text(p.Name), null, listing.Int(i+1), null,
			listing.TextOrNull(partitionMethods[t.Partitioning.Kind]), null, listing.TextOrNull(strings.Join(t.Partitioning.Columns, ", ")), null,
			listing.TextOrNull(ddl.Values(p)), listing.Int(s.rows), listing.Int(s.bytes/max(s.rows, 1)), listing.Int(s.bytes))
	}
}
