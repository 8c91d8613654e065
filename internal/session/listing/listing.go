// Package listing holds the small tables that are made on demand, such as the result of SHOW.
//
// A listing is a plan.Relation, so the one query engine filters, sorts and joins it.
package listing

import (
	"context"
	"strings"
	"time"

	"github.com/doric-db/doric/column"
)

// Listing is rows in memory.
type Listing struct {
	name   string
	fields []column.Field
	rows   *column.Batch
}

var suffixKinds = map[string]column.Kind{"": column.String, "int": column.BigInt, "time": column.DateTime}

// New returns an empty listing. columns has names with spaces between them;
// each is text unless it ends in ":int" or ":time".
func New(name, columns string) *Listing {
	l := &Listing{name: name, rows: &column.Batch{}}
	for word := range strings.FieldsSeq(columns) {
		name, suffix, _ := strings.Cut(word, ":")
		l.AddColumn(name, suffixKinds[suffix])
	}
	return l
}

// AddColumn adds a column of any name to an empty listing.
func (l *Listing) AddColumn(name string, kind column.Kind) {
	l.fields = append(l.fields, column.Field{Name: name, Type: column.Of(kind)})
	l.rows.Columns = append(l.rows.Columns, column.NewVector(column.Of(kind)))
}

// Add appends a row. The columns that it does not reach are NULL.
func (l *Listing) Add(values ...column.Value) {
	for i, x := range values {
		l.rows.Columns[i].AppendValue(x)
	}
	for _, v := range l.rows.Columns[len(values):] {
		v.AppendNull()
	}
	l.rows.Rows++
}

// AddText appends a row of text.
func (l *Listing) AddText(texts ...string) {
	values := make([]column.Value, len(texts))
	for i, s := range texts {
		values[i] = Text(s)
	}
	l.Add(values...)
}

// Null is the value NULL.
var Null = column.Value{Null: true}

// Text returns a value for a text column.
func Text(s string) column.Value { return column.Value{Bytes: []byte(s)} }

// TextOrNull returns NULL for empty text.
func TextOrNull(s string) column.Value { return column.Value{Bytes: []byte(s), Null: s == ""} }

// Choose returns one of two texts.
func Choose(condition bool, yes, no string) column.Value {
	if condition {
		return Text(yes)
	}
	return Text(no)
}

// Int returns a value for an ":int" column.
func Int[T ~int | ~int64 | ~uint8 | ~uint32 | ~uint64](n T) column.Value {
	return column.Value{Int: int64(n)}
}

// Time returns a value for a ":time" column, which is NULL for the zero time.
func Time(t time.Time, zone *time.Location) column.Value {
	if t.IsZero() {
		return Null
	}
	return column.Value{Int: column.InZone(t.Unix()*column.MicrosPerSecond, zone)}
}

// Rows returns all the rows.
func (l *Listing) Rows() *column.Batch { return l.rows }

// Name implements plan.Relation.
func (l *Listing) Name() string { return l.name }

// Fields implements plan.Relation.
func (l *Listing) Fields() []column.Field { return l.fields }

// EstimatedRows implements plan.Sized.
func (l *Listing) EstimatedRows() int64 { return int64(l.rows.Rows) }

// Open implements plan.Relation.
func (l *Listing) Open(_ context.Context, columns []int, _ []column.ColumnPredicate) (column.Source, error) {
	picked := &column.Batch{Rows: l.rows.Rows}
	for _, i := range columns {
		picked.Columns = append(picked.Columns, l.rows.Columns[i])
	}
	return source{picked}, nil
}

// source has one block in each morsel.
type source struct{ rows *column.Batch }

func (s source) Morsels() int { return (s.rows.Rows + column.BlockRows - 1) / column.BlockRows }

func (s source) NewCursor(context.Context) column.Cursor { return &cursor{source: s} }

type cursor struct {
	source
	next column.Block
}

func (c *cursor) Seek(morsel int) error {
	first := morsel * column.BlockRows
	c.next = &column.BatchBlock{Batch: c.rows.Slice(first, min(first+column.BlockRows, c.rows.Rows))}
	return nil
}

func (c *cursor) Next() (block column.Block, _ error) {
	block, c.next = c.next, nil
	return block, nil
}

func (*cursor) Close() {}
