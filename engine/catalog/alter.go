package catalog

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/doric-db/doric/column"
)

// alteration is a private copy of a table that changes edit in place.
type alteration struct {
	*Table
	env      Env
	names    map[string]bool // Of the partitions, canonical; nil when stale.
	schedule bool
}

// Alter returns the table that results from the changes. It shares t's Schema if
// the columns are as they were, and each of t's partitions that it keeps.
func (t *Table) Alter(env Env, changes ...Change) (*Table, error) {
	next, schema := *t, *t.Schema
	schema.Columns = slices.Clone(schema.Columns)
	next.Schema, next.Properties = &schema, map[string]string{}
	maps.Copy(next.Properties, t.Properties)
	next.Indexes, next.Partitions = slices.Clone(t.Indexes), slices.Clone(t.Partitions)
	a := &alteration{Table: &next, env: env}
	for _, change := range changes {
		if err := change.apply(a); err != nil {
			return nil, err
		}
		if err := a.derivePartitioning(); err != nil { // A later change may need the new positions.
			return nil, err
		}
	}
	if err := a.derive(); err != nil {
		return nil, err
	}
	if reflect.DeepEqual(a.Schema, t.Schema) {
		a.Schema = t.Schema
	} else {
		a.Schema.Version++
	}
	return a.finish(a.schedule)
}

func (a *alteration) finish(schedule bool) (*Table, error) {
	if schedule && a.Scheduled() {
		if err := a.applySchedule(); err != nil {
			return nil, err
		}
	}
	tablets := 0
	for _, p := range a.Partitions {
		tablets += p.Buckets
	}
	if tablets > MaxTablets {
		return nil, fmt.Errorf("table %s would have %d tablets; the limit is %d", a.Name, tablets, MaxTablets)
	}
	if err := a.indexLists(); err != nil {
		return nil, err
	}
	return a.Table, nil
}

// find returns the position of a visible column.
func (a *alteration) find(name string) (int, error) {
	at := a.Schema.Index(name)
	if at < 0 || a.Schema.Columns[at].Hidden {
		return 0, fmt.Errorf("unknown column %s in table %s", name, a.Name)
	}
	return at, nil
}

// place inserts a value column at p, or at fallback if p is zero.
func (a *alteration) place(c column.Column, p Position, fallback int) error {
	at := fallback
	if p.First {
		at = 0
	} else if p.After != "" {
		after, err := a.find(p.After)
		if err != nil {
			return err
		}
		at = after + 1
	}
	if at < a.Schema.Keys {
		return fmt.Errorf("value column %s cannot come before a key column", c.Name)
	}
	a.Schema.Columns = slices.Insert(a.Schema.Columns, at, c)
	return nil
}

// role says how a column decides where rows are stored, if it does.
func (a *alteration) role(name string) string {
	switch {
	case slices.ContainsFunc(a.Partitioning.Columns, sameName(name)):
		return "partition"
	case slices.ContainsFunc(a.Distribution.Columns, sameName(name)):
		return "distribution"
	case a.Schema.Index(name) < a.Schema.Keys:
		return "key"
	case a.Schema.Columns[a.Schema.Index(name)].ID == a.Schema.Sequence:
		return "sequence"
	default:
		return ""
	}
}

func sameName(name string) func(string) bool {
	return func(other string) bool { return strings.EqualFold(name, other) }
}

func (c AddColumn) apply(a *alteration) error {
	added := c.Column
	if c.Key {
		return fmt.Errorf("cannot add key column %s; create a new table and INSERT SELECT into it", added.Name)
	}
	if a.Schema.Index(added.Name) >= 0 {
		return fmt.Errorf("can not add column which already exists in base table: %s", added.Name) // Connectors match this text.
	}
	if err := a.admit(&added); err != nil {
		return err
	}
	if added.DefaultNow && added.Type.Kind.IsTime() {
		added.Default = &timeBound(added.Type, a.env.Now.UTC())[0].Text
	}
	if added.Default == nil && !added.Nullable {
		return fmt.Errorf("column %s is NOT NULL, so it needs a default for the rows that exist", added.Name)
	}
	if added.Aggregation == column.Sum && added.Default != nil {
		// Each stored part of a key would count it, and compaction would change the total.
		if v, err := parse(added.Type, *added.Default); err == nil && v.Value(0).Compare(column.Value{}) != 0 {
			return fmt.Errorf("the default of the added SUM column %s must be 0", added.Name)
		}
	}
	return a.place(added, c.Position, len(a.Schema.Visible()))
}

func (c DropColumn) apply(a *alteration) error {
	at, err := a.find(c.Name)
	if err != nil {
		return err
	}
	if role := a.role(c.Name); role != "" {
		return fmt.Errorf("cannot drop %s column %s", role, c.Name)
	}
	a.Schema.Columns = slices.Delete(a.Schema.Columns, at, at+1)
	a.Indexes = slices.DeleteFunc(a.Indexes, func(index Index) bool { return slices.ContainsFunc(index.Columns, sameName(c.Name)) })
	if list, ok := a.Properties[bloomColumns]; ok {
		a.Properties[bloomColumns] = strings.Join(slices.DeleteFunc(splitNames(list), sameName(c.Name)), ",")
	}
	return nil
}

func (c RenameColumn) apply(a *alteration) error {
	at, err := a.find(c.From)
	if err = errors.Join(err, checkColumnName(c.To)); err != nil {
		return err
	}
	if other := a.Schema.Index(c.To); other >= 0 && other != at {
		return fmt.Errorf("duplicate column name %s", c.To)
	}
	a.Schema.Columns[at].Name = c.To
	renamed := func(names []string) []string {
		names = slices.Clone(names)
		if i := slices.IndexFunc(names, sameName(c.From)); i >= 0 {
			names[i] = c.To
		}
		return names
	}
	a.Partitioning.Columns, a.Distribution.Columns = renamed(a.Partitioning.Columns), renamed(a.Distribution.Columns)
	for i := range a.Indexes {
		a.Indexes[i].Columns = renamed(a.Indexes[i].Columns)
	}
	for _, property := range []string{bloomColumns, sequenceColumn} {
		if list, ok := a.Properties[property]; ok {
			a.Properties[property] = strings.Join(renamed(splitNames(list)), ",")
		}
	}
	return nil
}

func (c ModifyColumn) apply(a *alteration) error {
	at, err := a.find(c.Column.Name)
	if err != nil {
		return err
	}
	old := a.Schema.Columns[at]
	modified, err := restate(old, c.Column, a.role(old.Name))
	if err != nil {
		return fmt.Errorf("cannot modify column %s: %w", old.Name, err)
	}
	if at >= a.Schema.Keys {
		a.Schema.Columns = slices.Delete(a.Schema.Columns, at, at+1)
		return a.place(modified, c.Position, at)
	}
	if p := c.Position; p.First && at > 0 || p.After != "" && (at == 0 || a.Schema.Index(p.After) != at-1) {
		return fmt.Errorf("cannot move key column %s", old.Name)
	}
	a.Schema.Columns[at] = modified
	return nil
}

func (c CommentColumn) apply(a *alteration) error {
	at, err := a.find(c.Name)
	if err == nil {
		a.Schema.Columns[at].Comment = c.Comment
	}
	return err
}

func (c CommentTable) apply(a *alteration) error {
	a.Comment = c.Comment
	return nil
}

func (c RenameTable) apply(a *alteration) error {
	if a.Name = c.To; a.Partitioning.Kind == Unpartitioned {
		p := *a.Partitions[0]
		p.Name, a.Partitions[0] = c.To, &p
	}
	return nil
}

func (c SetProperties) apply(a *alteration) error {
	for name, value := range c {
		name = strings.ToLower(name)
		if (name == sequenceColumn || name == sequenceType) && a.Properties[name] != value {
			return errors.New("the sequence column cannot change once the table exists")
		}
		a.Properties[name] = value
	}
	a.schedule = true
	return nil
}

func (c AddIndex) apply(a *alteration) error {
	a.Indexes = append(a.Indexes, c.Index)
	return nil
}

func (c DropIndex) apply(a *alteration) error {
	at := a.indexNamed(c.Name)
	if at < 0 {
		return fmt.Errorf("unknown index %s in table %s", c.Name, a.Name)
	}
	a.Indexes = slices.Delete(a.Indexes, at, at+1)
	return nil
}
