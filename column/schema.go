package column

import (
	"slices"
	"strings"
)

// ID identifies a column within its table for good: it survives a rename and is never reused.
type ID uint32

// Model says what becomes of rows with equal keys.
type Model uint8

// The key models.
const (
	DuplicateKeys Model = iota // All are kept.
	UniqueKeys                 // The newest replaces the others.
	AggregateKeys              // They fold, column by column.
)

// Aggregation says how a value column of an aggregate table folds.
type Aggregation uint8

// The aggregations.
const (
	NoAggregation Aggregation = iota
	Sum
	Min
	Max
	Replace
	ReplaceIfNotNull
)

// String returns the aggregation's keyword in SQL, or nothing for NoAggregation.
func (a Aggregation) String() string {
	return [...]string{"", "SUM", "MIN", "MAX", "REPLACE", "REPLACE_IF_NOT_NULL"}[a]
}

// Names of the hidden columns of a unique table.
const (
	DeleteSignName = "__DORIS_DELETE_SIGN__"
	SequenceName   = "__DORIS_SEQUENCE_COL__"
)

// Column describes one column of a table.
type Column struct {
	ID          ID          `json:"id"`
	Name        string      `json:"name"`
	Type        Type        `json:"type"`
	Nullable    bool        `json:"nullable,omitempty"`
	Aggregation Aggregation `json:"aggregation,omitempty"`
	// Default is the text of the default value; nil means NULL, or none.
	Default *string `json:"default,omitempty"`
	// DefaultNow marks CURRENT_TIMESTAMP and CURRENT_DATE. Default then serves
	// only the rows that were written before the column was added.
	DefaultNow bool   `json:"default_now,omitempty"`
	Hidden     bool   `json:"hidden,omitempty"`
	Bloom      bool   `json:"bloom,omitempty"`
	Comment    string `json:"comment,omitempty"`
}

// Schema is one version of a table's columns. It is never changed: ALTER makes another.
type Schema struct {
	Version uint32   `json:"version"`
	Model   Model    `json:"model"`
	Keys    int      `json:"keys"`    // The first Keys columns are the sort key.
	Columns []Column `json:"columns"` // Hidden columns come last. IDs start at 1.
	// Sequence is the column whose greatest value wins in a unique table, or 0.
	Sequence ID `json:"sequence,omitempty"`
}

// Index returns the position of the column with the given name in any letter case, or -1.
func (s *Schema) Index(name string) int {
	return slices.IndexFunc(s.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

// IndexOf returns the position of the column with the given ID, or -1.
func (s *Schema) IndexOf(id ID) int {
	return slices.IndexFunc(s.Columns, func(c Column) bool { return c.ID == id })
}

// Visible returns the columns that are not hidden.
func (s *Schema) Visible() []Column {
	n := len(s.Columns)
	for n > 0 && s.Columns[n-1].Hidden {
		n--
	}
	return s.Columns[:n]
}

// Types returns the type of each column.
func (s *Schema) Types() []Type {
	types := make([]Type, len(s.Columns))
	for i, c := range s.Columns {
		types[i] = c.Type
	}
	return types
}
