// Package fileset reads a set of files as one table, and writes a result as a set of files.
//
// Each file is decoded in its own types and then converted, so files whose columns were added,
// dropped, reordered or retyped over time read alike. Statistics skip rows only where that
// conversion keeps their order.
package fileset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/budget"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/columnar"
	"github.com/doric-db/doric/internal/format/input"
)

// ColumnIndex is a position among the columns of a set, which each file has in places of its own.
type ColumnIndex int

// Options says how to read the files of a set.
type Options struct {
	// Properties are those of a table function, by lower-case name, apart from the ones that
	// locate the files. One that is not known is refused.
	Properties map[string]string
	// Zone is what instants are shown in. Nil is UTC.
	Zone *time.Location
	// Memory is what unusually large pages and batches are drawn from.
	Memory *budget.Budget
	// TempDir is where a Parquet or ORC file that is compressed as a whole is unpacked.
	TempDir string
}

// Set is some files and their joint schema. It holds none of them open.
type Set struct {
	fsys    FS
	pattern string
	members []*member
	fields  []column.Field
	visible int
}

// member is one file of a set.
type member struct {
	name   string
	spec   input.Spec
	size   int64
	fields []column.Field
	groups []int64 // Nil unless the format can be read at any group.
	// sources says which field, if any, gives each column.
	sources map[ColumnIndex]columnar.FieldIndex
}

// Local returns the files that the properties of local() describe.
func Local(ctx context.Context, folder Folder, o Options) (*Set, error) {
	userPath := o.Properties["file_path"]
	pattern, err := folder.Name(userPath)
	if err != nil {
		return nil, err
	}
	if userPath == "" {
		return nil, errors.New("local() needs the property file_path")
	}
	o.Properties = maps.Clone(o.Properties)
	for _, name := range []string{"file_path", "backend_id", "shared_storage"} { // There is only this node.
		delete(o.Properties, name)
	}
	return New(ctx, folder, pattern, o)
}

// openFiles is how many files New reads the schemas of at once, mostly waiting.
const openFiles = 8

// New finds the files that match a pattern, as Glob does, and reads the schema of each.
func New(ctx context.Context, fsys FS, pattern string, o Options) (*Set, error) {
	ofFormat := maps.Clone(o.Properties)
	delete(ofFormat, partitionKeys)
	if err := CheckFormat(ofFormat); err != nil {
		return nil, err
	}
	names, err := Glob(ctx, fsys, pattern)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("no file matches %q", pattern)
	}
	s := &Set{fsys: fsys, pattern: pattern}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(openFiles)
	for _, name := range names {
		m := &member{name: name}
		s.members = append(s.members, m)
		group.Go(func() error { return m.explain(m.describe(groupCtx, fsys, o)) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	s.joinSchemas()
	if err := s.addPartitions(o.Properties[partitionKeys]); err != nil {
		return nil, err
	}
	if len(s.fields) > column.MaxColumns || s.visible == 0 {
		return nil, fmt.Errorf("the files that match %q have %d columns; a table has from 1 to %d", pattern, len(s.fields), column.MaxColumns)
	}
	return s, nil
}

const partitionKeys = "path_partition_keys"

func (m *member) describe(ctx context.Context, fsys FS, o Options) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	if m.spec, err = SpecOf(m.name, o.Properties, ""); err != nil {
		return err
	}
	m.spec.Zone, m.spec.Memory, m.spec.TempDir = o.Zone, o.Memory, o.TempDir
	if m.spec.Format == input.JSON && m.spec.JSON.Paths == nil {
		return m.findKeys(ctx, fsys)
	}
	f, err := m.open(ctx, fsys, nil)
	if err != nil {
		return err
	}
	if m.size, m.fields = f.file.Size(), f.Fields(); f.groups != nil {
		m.groups = append([]int64{}, f.groups.Groups()...)
	}
	return f.close()
}

// findKeys reads every row, since a * would drop unseen a key that the first rows lack.
func (m *member) findKeys(ctx context.Context, fsys FS) error {
	file, err := fsys.Open(ctx, m.name)
	if err != nil {
		return err
	}
	m.size = file.Size()
	m.fields, err = m.spec.Keys(ctx, io.NewSectionReader(file, 0, m.size))
	return errors.Join(err, file.Close())
}

func (m *member) explain(err error) error {
	if err != nil {
		return fmt.Errorf("file %q: %w", m.name, err)
	}
	return nil
}

// opened is a member while it is open.
type opened struct {
	format.Reader
	file   File
	groups columnar.File // Nil for a format that is read from start to end.
}

func (m *member) open(ctx context.Context, fsys FS, want []column.Field) (*opened, error) {
	file, err := fsys.Open(ctx, m.name)
	if err != nil {
		return nil, err
	}
	r, err := m.spec.Open(io.NewSectionReader(file, 0, file.Size()), want)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	f := &opened{Reader: r, file: file}
	if grouped, is := input.Unwrap(r).(*columnar.Reader); is {
		f.groups = grouped.File
	}
	return f, nil
}

func (f *opened) close() error { return errors.Join(f.Close(), f.file.Close()) }

// joinSchemas gives the set a column for each name, in any letter case, in the order in which they first appear.
func (s *Set) joinSchemas() {
	type key struct {
		name       string
		occurrence int // A file may repeat a name.
	}
	columns := map[key]ColumnIndex{}
	for _, m := range s.members {
		m.sources = make(map[ColumnIndex]columnar.FieldIndex, len(m.fields))
		seen := map[string]int{}
		for i, f := range m.fields {
			name := strings.ToLower(f.Name)
			seen[name]++
			c, known := columns[key{name, seen[name]}]
			if known {
				s.fields[c].Type = Widen(s.fields[c].Type, f.Type)
			} else {
				c, s.fields = ColumnIndex(len(s.fields)), append(s.fields, f)
				columns[key{name, seen[name]}] = c
			}
			m.sources[c] = columnar.FieldIndex(i)
		}
	}
	// JSON has no fields of its own: each file is asked for every column, and finds its keys among them.
	for _, m := range s.members {
		if m.spec.Format == input.JSON && m.spec.JSON.Paths == nil {
			m.fields = slices.Clone(s.fields)
			for c := range s.fields {
				m.sources[ColumnIndex(c)] = columnar.FieldIndex(c)
			}
		}
	}
}

// addPartitions adds a column for each key that is listed, and a hidden one for each other key=value folder.
func (s *Set) addPartitions(listed string) error {
	add := func(key string) {
		if column.FieldIndex(s.fields, key) < 0 && len(s.fields) <= column.MaxColumns {
			s.fields = append(s.fields, column.Field{Name: key, Type: column.Of(column.String)})
		}
	}
	for key := range strings.FieldsFuncSeq(listed, func(r rune) bool { return r == ',' }) {
		key = strings.TrimSpace(key)
		for _, m := range s.members {
			if _, found := PartitionOf(m.name, key); !found {
				return m.explain(fmt.Errorf("it is in no folder named %s=..., which %s asks for", key, partitionKeys))
			}
		}
		add(key)
	}
	s.visible = len(s.fields)
	for _, m := range s.members {
		for _, p := range partitions(m.name) {
			add(p.Key)
		}
	}
	return nil
}

// Name returns the pattern that the files match.
func (s *Set) Name() string { return s.pattern }

// Fields returns the columns, by ColumnIndex.
func (s *Set) Fields() []column.Field { return s.fields }

// VisibleFields returns how many of the Fields a * stands for. The others come from folders that were not asked for.
func (s *Set) VisibleFields() int { return s.visible }

// guessedRowBytes stands in for the row count that a text format does not state.
const guessedRowBytes = 100

// EstimatedRows returns about how many rows the files have.
func (s *Set) EstimatedRows() (rows int64) {
	for _, m := range s.members {
		if m.groups == nil {
			rows += m.size/guessedRowBytes + 1
		}
		for _, n := range m.groups {
			rows += n
		}
	}
	return rows
}
