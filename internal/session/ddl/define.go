// Package ddl translates between SQL's definitions of tables and the catalog's.
//
// The catalog does the checking. What Format prints parses back to the same table.
package ddl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/internal/query/sql"
)

// Define returns the table that a statement defines.
func Define(s *sql.CreateTable) catalog.Definition {
	d := catalog.Definition{Name: s.Table.Name, Comment: s.Comment, Model: s.Model, Keys: s.Keys, Properties: s.Properties}
	for _, c := range s.Columns {
		d.Columns = append(d.Columns, columnOf(c))
	}
	for _, index := range s.Indexes {
		d.Indexes = append(d.Indexes, indexOf(index))
	}
	if p := s.Partitioning; p != nil {
		d.Partitioning = catalog.Partitioning{Kind: catalog.ByRange, Columns: p.Columns, Auto: p.Auto, Unit: p.Unit}
		if p.List {
			d.Partitioning.Kind = catalog.ByList
		}
		for _, partition := range p.Partitions {
			d.Partitions = append(d.Partitions, partitionOf(partition))
		}
	}
	if s.Distribution != nil {
		d.Distribution = catalog.Distribution(*s.Distribution)
	}
	return d
}

// DefineAs returns the table that CREATE TABLE AS defines for a query's fields.
func DefineAs(s *sql.CreateTable, fields []column.Field) (catalog.Definition, error) {
	d := Define(s)
	if len(s.Columns) > 0 && len(s.Columns) != len(fields) {
		return d, fmt.Errorf("the table has %d columns and the query %d", len(s.Columns), len(fields))
	}
	d.Columns = nil
	for i, f := range fields {
		if len(s.Columns) > 0 {
			f.Name = s.Columns[i].Name
		}
		d.Columns = append(d.Columns, column.Column{Name: f.Name, Type: storable(f.Type), Nullable: true})
	}
	return d, nil
}

// storable replaces the type of a bare NULL, at any depth.
func storable(t column.Type) column.Type {
	if t.Kind == column.Null {
		return column.Of(column.TinyInt)
	}
	t.Fields = slices.Clone(t.Fields)
	for i := range t.Fields {
		t.Fields[i].Type = storable(t.Fields[i].Type)
	}
	return t
}

// DefineLike returns an empty table like t.
func DefineLike(name string, t *catalog.Table) (catalog.Definition, error) {
	s, err := sql.Parse(Format(t))
	if err != nil {
		return catalog.Definition{}, err
	}
	d := Define(s.(*sql.CreateTable))
	d.Name = name
	return d, nil
}

func columnOf(c sql.ColumnDef) column.Column {
	return column.Column{
		Name: c.Name, Type: c.Type, Nullable: !c.NotNull, Aggregation: c.Aggregation,
		Default: c.Default, DefaultNow: c.DefaultNow, Comment: c.Comment,
	}
}

func indexOf(i sql.IndexDef) catalog.Index {
	return catalog.Index{Name: i.Name, Columns: i.Columns, Using: i.Kind, Properties: i.Properties, Comment: i.Comment}
}

func partitionOf(p sql.PartitionDef) catalog.PartitionSpec {
	spec := catalog.PartitionSpec{
		Name: p.Name, Low: tupleOf(p.Low), High: tupleOf(p.High), Interval: int64(p.Step), Unit: p.Unit, Buckets: p.Buckets,
	}
	for _, tuple := range p.In {
		spec.Values = append(spec.Values, tupleOf(tuple))
	}
	return spec
}

func tupleOf(values []sql.PartitionValue) (tuple []catalog.Literal) {
	for _, v := range values {
		tuple = append(tuple, catalog.Literal(v))
	}
	return tuple
}

// Changes returns what ALTER TABLE does to t. It leaves out what IF [NOT] EXISTS makes needless.
func Changes(t *catalog.Table, clauses []sql.Change) (changes []catalog.Change, err error) {
	hasIndex := func(name string) bool {
		return slices.ContainsFunc(t.Indexes, func(i catalog.Index) bool { return strings.EqualFold(i.Name, name) })
	}
	add := func(change catalog.Change, needless bool) {
		if !needless {
			changes = append(changes, change)
		}
	}
	for _, clause := range clauses {
		switch c := clause.(type) {
		case *sql.AddColumn:
			add(catalog.AddColumn{Column: columnOf(c.Column), Key: c.Column.Key, Position: catalog.Position(c.Placement)},
				c.IfNotExists && t.Schema.Index(c.Column.Name) >= 0)
		case *sql.DropColumn:
			add(catalog.DropColumn{Name: c.Name}, c.IfExists && t.Schema.Index(c.Name) < 0)
		case *sql.ModifyColumn:
			modified := columnOf(c.Column)
			if i := t.Schema.Index(modified.Name); i >= 0 && !c.Column.Null && !c.Column.NotNull {
				modified.Nullable = t.Schema.Columns[i].Nullable
			}
			add(catalog.ModifyColumn{Column: modified, Position: catalog.Position(c.Placement)}, false)
		case *sql.RenameColumn:
			add(catalog.RenameColumn(*c), false)
		case *sql.CommentColumn:
			add(catalog.CommentColumn(*c), false)
		case *sql.CommentTable:
			add(catalog.CommentTable(*c), false)
		case *sql.RenameTable:
			add(catalog.RenameTable(*c), false)
		case *sql.SetProperties:
			add(catalog.SetProperties(c.Properties), false)
		case *sql.AddIndex:
			add(catalog.AddIndex{Index: indexOf(c.Index)}, c.IfNotExists && hasIndex(c.Index.Name))
		case *sql.DropIndex:
			add(catalog.DropIndex{Name: c.Name}, c.IfExists && !hasIndex(c.Name))
		case *sql.DropPartition:
			add(catalog.DropPartition(*c), false)
		case *sql.AddPartition:
			spec := partitionOf(c.Partition)
			if d := c.Distribution; d != nil {
				if !slices.EqualFunc(d.Columns, t.Distribution.Columns, strings.EqualFold) {
					return nil, errors.New("a partition must be distributed by the same columns as its table")
				}
				spec.Buckets = cmp.Or(d.Buckets, spec.Buckets)
			}
			add(catalog.AddPartition{Spec: spec, IfNotExists: c.IfNotExists}, false)
		}
	}
	return changes, nil
}
