package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/doric-db/doric/column"
)

// Env is what making a table or a partition needs from its surroundings.
type Env struct {
	Now time.Time
	// IDs returns the first of n consecutive IDs that have never been used.
	IDs func(n int) (uint64, error)
	// Promised holds the tablets that prepared loads have rows for. Their partitions do not expire.
	Promised map[uint64]bool
}

// defaultKeys is how many columns a table with no KEY clause sorts by, as in Doris.
const defaultKeys = 3

// CheckName returns an error if name cannot name a database, table, column or the like.
func CheckName(what, name string) error {
	switch {
	case name == "":
		return fmt.Errorf("a %s name cannot be empty", what)
	case len(name) > MaxNameLength:
		return fmt.Errorf("%s name %s is longer than %d bytes", what, column.Quote([]byte(name)), MaxNameLength)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("%s name %q is not printable UTF-8", what, name)
	}
	return nil
}

// New checks a definition and returns the table, with the partitions that are due at env.Now.
func New(database string, d Definition, env Env) (*Table, error) {
	t := &Table{
		Database: database, Name: d.Name, Comment: d.Comment, Created: env.Now.UTC(),
		Indexes: slices.Clone(d.Indexes), Partitioning: d.Partitioning, Distribution: d.Distribution,
		Properties: map[string]string{},
	}
	t.Partitioning.Unit = strings.ToLower(t.Partitioning.Unit)
	for name, value := range d.Properties {
		t.Properties[strings.ToLower(name)] = value
	}
	if err := t.defineSchema(d); err != nil {
		return nil, err
	}
	if len(t.Distribution.Columns) == 0 && t.Schema.Model != column.DuplicateKeys {
		t.Distribution.Columns = t.keyNames()
	}
	if t.Distribution.Buckets == 0 {
		// Scans are parallel within a tablet, so buckets only spread writes and compaction.
		t.Distribution.Buckets = 1 + min(1, len(t.Distribution.Columns))
	}
	if err := t.derive(); err != nil {
		return nil, err
	}
	var err error
	if t.ID, err = env.IDs(1); err != nil {
		return nil, err
	}
	a := &alteration{Table: t, env: env}
	if t.Partitioning.Kind == Unpartitioned {
		if len(d.Partitions) > 0 {
			return nil, errors.New("partitions are listed without PARTITION BY")
		}
		err = a.insert(&Partition{PartitionSpec: PartitionSpec{Name: t.Name}})
	}
	for _, spec := range d.Partitions {
		if err == nil {
			err = AddPartition{Spec: spec}.apply(a)
		}
	}
	if err != nil {
		return nil, err
	}
	return a.finish(true)
}

func (t *Table) defineSchema(d Definition) error {
	s := &column.Schema{Version: 1, Model: d.Model, Keys: len(d.Keys), Columns: slices.Clone(d.Columns)}
	t.Schema, t.NextColumn = s, 1
	for i := range s.Columns {
		if err := t.admit(&s.Columns[i]); err != nil {
			return err
		}
	}
	for i, name := range d.Keys {
		if at := s.Index(name); at < 0 {
			return fmt.Errorf("key column %s does not exist", name)
		} else if at != i {
			return fmt.Errorf("key columns must be the table's first columns, in order: %s is key %d but column %d", name, i+1, at+1)
		}
	}
	if len(d.Keys) == 0 {
		inferKeys(s)
	}
	if s.Model != column.UniqueKeys {
		return nil
	}
	for i := range s.Columns[s.Keys:] {
		if c := &s.Columns[s.Keys+i]; c.Aggregation == column.Replace {
			c.Aggregation = column.NoAggregation // Old Doris prints it for every value column.
		}
	}
	return t.defineHidden()
}

// admit gives a user's column its ID.
func (t *Table) admit(c *column.Column) error {
	if err := checkColumnName(c.Name); err != nil {
		return err
	}
	c.ID, c.Hidden = t.NextColumn, false
	t.NextColumn++
	return nil
}

func checkColumnName(name string) error {
	if strings.HasPrefix(strings.ToUpper(name), "__DORIS_") {
		return fmt.Errorf("column %s: names that start with __DORIS_ are reserved", name)
	}
	return CheckName("column", name)
}

func inferKeys(s *column.Schema) {
	if at := slices.IndexFunc(s.Columns, func(c column.Column) bool { return c.Aggregation != column.NoAggregation }); at >= 0 {
		s.Model, s.Keys = column.AggregateKeys, at
		return
	}
	if s.Model != column.DuplicateKeys {
		return
	}
	for _, c := range s.Columns[:min(defaultKeys, len(s.Columns))] {
		if kind := c.Type.Kind; !comparableKind(kind) || kind.IsFloat() || kind == column.String {
			return
		}
		if s.Keys++; c.Type.Kind == column.Varchar {
			return
		}
	}
}

func (t *Table) defineHidden() error {
	s := t.Schema
	hide := func(c column.Column) column.ID {
		c.ID, c.Hidden = t.NextColumn, true
		t.NextColumn++
		s.Columns = append(s.Columns, c)
		return c.ID
	}
	zero := "0"
	hide(column.Column{Name: column.DeleteSignName, Type: column.Of(column.TinyInt), Default: &zero})
	if name, ok := t.Properties[sequenceColumn]; ok {
		at := s.Index(name)
		if at < s.Keys || s.Columns[at].Hidden {
			return fmt.Errorf("sequence column %s is not a value column of the table", name)
		}
		s.Sequence = s.Columns[at].ID
	} else if name, ok := t.Properties[sequenceType]; ok {
		typ, err := parseSequenceType(name)
		if err != nil {
			return err
		}
		s.Sequence = hide(column.Column{Name: column.SequenceName, Type: typ, Nullable: true})
	}
	return nil
}

func parseSequenceType(name string) (column.Type, error) {
	plain := strings.NewReplacer("v2", "", " ", "", "integer", "int").Replace(strings.ToLower(name))
	types := []column.Type{column.Of(column.Date)}
	for kind := column.TinyInt; kind <= column.LargeInt; kind++ {
		types = append(types, column.Of(kind))
	}
	for scale := range column.MaxTimeScale + 1 {
		types = append(types, column.DateTimeOf(scale))
	}
	for _, typ := range types {
		if typ.String() == strings.TrimSuffix(plain, "(0)") {
			return typ, nil
		}
	}
	return column.Type{}, fmt.Errorf("sequence type %s is not an integer type, DATE or DATETIME", name)
}

// comparableKind reports whether a column of this kind can be sorted and hashed as a key.
func comparableKind(k column.Kind) bool { return !k.IsNested() && k != column.JSON }

// derive checks everything but the partitions, and fills in the fields that follow from the rest.
func (t *Table) derive() error {
	for _, step := range []func() error{t.checkSchema, t.deriveBuckets, t.derivePartitioning, t.checkIndexes, t.deriveSettings} {
		if err := step(); err != nil {
			return err
		}
	}
	return CheckName("table", t.Name)
}

func (t *Table) checkSchema() error {
	s := t.Schema
	switch visible := len(s.Visible()); {
	case visible == 0:
		return errors.New("a table needs at least one column")
	case visible > column.MaxColumns:
		return fmt.Errorf("a table has at most %d columns, not %d", column.MaxColumns, visible)
	case s.Model > column.AggregateKeys:
		return fmt.Errorf("unknown key model %d", s.Model)
	case s.Keys == 0 && s.Model != column.DuplicateKeys:
		return errors.New("a unique or aggregate table needs a key column")
	}
	seen := make(map[string]bool, len(s.Columns))
	for i, c := range s.Columns {
		name := strings.ToLower(c.Name)
		if seen[name] {
			return fmt.Errorf("duplicate column name %s", c.Name)
		}
		seen[name] = true
		if err := checkColumn(s, c, i < s.Keys); err != nil {
			return fmt.Errorf("column %s: %w", c.Name, err)
		}
	}
	return nil
}

func checkColumn(s *column.Schema, c column.Column, key bool) error {
	if err := c.Type.Check(); err != nil {
		return err
	}
	kind, folds := c.Type.Kind, c.Aggregation != column.NoAggregation
	switch {
	case holdsNullType(c.Type):
		return errors.New("a bare NULL has no type to store; cast it")
	case key && !comparableKind(kind):
		return fmt.Errorf("%s cannot be a key", c.Type)
	case key && folds:
		return errors.New("a key cannot have an aggregation")
	case folds && s.Model != column.AggregateKeys:
		return errors.New("only the columns of an AGGREGATE KEY table can have an aggregation")
	case !key && !folds && s.Model == column.AggregateKeys:
		return errors.New("a value column of an aggregate table needs SUM, MIN, MAX, REPLACE or REPLACE_IF_NOT_NULL")
	case c.Aggregation == column.Sum && !kind.IsNumber():
		return fmt.Errorf("SUM needs a number, not %s", c.Type)
	case (c.Aggregation == column.Min || c.Aggregation == column.Max) && !comparableKind(kind):
		return fmt.Errorf("MIN and MAX cannot order %s", c.Type)
	case c.ID == s.Sequence && !kind.IsInteger() && !kind.IsTime():
		return fmt.Errorf("a sequence column must be an integer, DATE or DATETIME, not %s", c.Type)
	case c.DefaultNow && !kind.IsTime():
		return fmt.Errorf("the current time cannot be the default of %s", c.Type)
	}
	if c.Default != nil {
		if _, err := parse(c.Type, *c.Default); err != nil {
			return fmt.Errorf("invalid default: %w", err)
		}
	}
	return nil
}

func holdsNullType(t column.Type) bool {
	return t.Kind == column.Null || slices.ContainsFunc(t.Fields, func(f column.Field) bool { return holdsNullType(f.Type) })
}

func parse(t column.Type, text string) (*column.Vector, error) {
	return column.ParseValue(t, []byte(text), column.ConvertOptions{})
}

// positions finds the columns that place a row, which must keep equal keys together.
func (t *Table) positions(role string, names []string) ([]int, error) {
	var positions []int
	for _, name := range names {
		at := t.Schema.Index(name)
		switch {
		case at < 0 || t.Schema.Columns[at].Hidden:
			return nil, fmt.Errorf("%s column %s does not exist", role, name)
		case slices.Contains(positions, at):
			return nil, fmt.Errorf("%s column %s is listed twice", role, name)
		case !comparableKind(t.Schema.Columns[at].Type.Kind), role == "partition" && t.Schema.Columns[at].Type.Kind == column.Varbinary:
			return nil, fmt.Errorf("%s column %s cannot be %s", role, name, t.Schema.Columns[at].Type)
		case at >= t.Schema.Keys && t.Schema.Model != column.DuplicateKeys:
			return nil, fmt.Errorf("%s column %s must be a key of a unique or aggregate table", role, name)
		}
		positions = append(positions, at)
	}
	return positions, nil
}

func (t *Table) deriveBuckets() (err error) {
	if t.bucketColumns, err = t.positions("distribution", t.Distribution.Columns); err != nil {
		return err
	}
	return checkBuckets(t.Distribution.Buckets)
}

func checkBuckets(n int) error {
	if n < 1 || n > MaxBuckets {
		return fmt.Errorf("the number of buckets must be 1 to %d, not %d", MaxBuckets, n)
	}
	return nil
}

func (t *Table) derivePartitioning() (err error) {
	p := t.Partitioning
	if t.partitionColumns, err = t.positions("partition", p.Columns); err != nil {
		return err
	}
	if (p.Kind == Unpartitioned) != (len(p.Columns) == 0) || p.Kind == Unpartitioned && p.Auto {
		return errors.New("PARTITION BY needs RANGE or LIST and its columns")
	}
	if !p.Auto || p.Kind != ByRange {
		return nil
	}
	c := t.Schema.Columns[t.partitionColumns[0]]
	if len(p.Columns) > 1 || !c.Type.Kind.IsTime() || c.Nullable {
		return errors.New("AUTO PARTITION BY RANGE needs one DATE or DATETIME column that is NOT NULL")
	}
	return unit(p.Unit).check(c.Type)
}

func (t *Table) checkIndexes() error {
	for i, index := range t.Indexes {
		if err := CheckName("index", index.Name); err != nil {
			return err
		}
		if t.indexNamed(index.Name) != i {
			return fmt.Errorf("duplicate index name %s", index.Name)
		}
		for _, name := range index.Columns {
			if t.Schema.Index(name) < 0 {
				return fmt.Errorf("index %s: column %s does not exist", index.Name, name)
			}
		}
	}
	return nil
}

func (t *Table) indexNamed(name string) int {
	return slices.IndexFunc(t.Indexes, func(index Index) bool { return strings.EqualFold(index.Name, name) })
}

func (t *Table) keyNames() []string {
	var names []string
	for _, c := range t.Schema.Columns[:t.Schema.Keys] {
		names = append(names, c.Name)
	}
	return names
}

// Definition returns what would create a table like t, for CREATE TABLE LIKE and SHOW CREATE TABLE.
func (t *Table) Definition() Definition {
	d := Definition{
		Name: t.Name, Comment: t.Comment, Columns: slices.Clone(t.Schema.Visible()),
		Model: t.Schema.Model, Keys: t.keyNames(), Indexes: t.Indexes,
		Partitioning: t.Partitioning, Distribution: t.Distribution, Properties: maps.Clone(t.Properties),
	}
	if t.Partitioning.Kind != Unpartitioned {
		for _, p := range t.Partitions {
			d.Partitions = append(d.Partitions, p.PartitionSpec)
		}
	}
	return d
}
