// Package catalog defines tables: their columns, partitions, buckets and properties.
//
// A Table is valid by construction and never changes: New checks a Definition,
// and Alter returns another Table. The package decides which tablet a row
// belongs to and which tablets a filter can match, and the two always agree.
package catalog

import (
	"time"

	"github.com/doric-db/doric/column"
)

// Limits on definitions, all well above real use.
const (
	MaxNameLength = 256
	MaxBuckets    = 16384
	MaxPartitions = 20_000
	MaxTablets    = 200_000 // In one table.
)

// Definition is a table as CREATE TABLE states it.
type Definition struct {
	Name    string
	Comment string
	// Columns lists the visible columns. New assigns their IDs and sets Bloom.
	Columns []column.Column
	// Model and Keys are the KEY clause. Without one (no Keys), the table is an
	// aggregate table if a column aggregates, and otherwise sorts by its first columns.
	Model        column.Model
	Keys         []string
	Indexes      []Index
	Partitioning Partitioning
	Partitions   []PartitionSpec
	Distribution Distribution
	Properties   map[string]string
}

// Index is an INDEX clause: a hint that is stored and echoed.
type Index struct {
	Name       string            `json:"name"`
	Columns    []string          `json:"columns"`
	Using      string            `json:"using,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
	Comment    string            `json:"comment,omitempty"`
}

// PartitionKind says how rows are divided among partitions.
type PartitionKind uint8

// The kinds of partitioning. An unpartitioned table has one partition, named after it.
const (
	Unpartitioned PartitionKind = iota
	ByRange
	ByList
)

// Partitioning is the PARTITION BY clause without its list.
type Partitioning struct {
	Kind    PartitionKind `json:"kind,omitempty"`
	Columns []string      `json:"columns,omitempty"`
	// Auto makes partitions as loads need them.
	Auto bool `json:"auto,omitempty"`
	// Unit is the date_trunc unit of automatic ranges: year, quarter, month, week, day or hour.
	Unit string `json:"unit,omitempty"`
}

// Distribution is the DISTRIBUTED BY clause.
type Distribution struct {
	// Columns are hashed to choose a bucket. With none, a duplicate table's buckets
	// are random, and the other models hash their keys.
	Columns []string `json:"columns,omitempty"`
	// Buckets is the number of tablets in each new partition; 0 means AUTO.
	Buckets int `json:"buckets"`
}

// Literal is one value in a partition's definition.
type Literal struct {
	Text string `json:"text,omitempty"`
	Null bool   `json:"null,omitempty"`
	Max  bool   `json:"max,omitempty"` // MAXVALUE.
}

// PartitionSpec is one item of a list of partitions, or the subject of ADD PARTITION.
type PartitionSpec struct {
	Name string `json:"name"`
	// Low and High bound a range, High exclusively. Without Low (LESS THAN) it starts
	// where the range below it ends. Columns left out of a bound take their least value.
	Low  []Literal `json:"low,omitempty"`
	High []Literal `json:"high,omitempty"`
	// Values holds the tuples of VALUES IN.
	Values [][]Literal `json:"values,omitempty"`
	// Buckets overrides the table's number.
	Buckets int `json:"buckets"`

	// Interval, when positive, makes this FROM Low TO High INTERVAL n: a series of
	// partitions that name themselves. Unit is empty for integers, and defaults to day for dates.
	Interval int64  `json:"-"`
	Unit     string `json:"-"`
}

// Partition is a set of tablets that holds a range or list of values.
// Its spec is complete: an empty Low means that there is no lower bound.
type Partition struct {
	// ID is never reused. The partition's tablets have the IDs that follow it.
	ID uint64 `json:"id"`
	PartitionSpec

	low, high []byte           // The bounds as keys.
	tuples    [][]column.Value // Values, or Low and High, parsed.
	keys      [][]byte         // The key of each of Values.
}

// Tablet returns the ID of the tablet that holds a bucket.
func (p *Partition) Tablet(bucket int) uint64 { return p.ID + 1 + uint64(bucket) }

// Table is one version of a table's definition.
type Table struct {
	ID       uint64    `json:"id"`
	Database string    `json:"database"`
	Name     string    `json:"name"`
	Comment  string    `json:"comment,omitempty"`
	Created  time.Time `json:"created"`
	// Schema.Version rises with every change to the columns.
	Schema       *column.Schema `json:"schema"`
	NextColumn   column.ID      `json:"next_column"`
	Indexes      []Index        `json:"indexes,omitempty"`
	Partitioning Partitioning   `json:"partitioning"`
	Distribution Distribution   `json:"distribution"`
	// Properties holds what was given, for SHOW CREATE TABLE.
	Properties map[string]string `json:"properties,omitempty"`
	// Partitions are in the order of their ranges, or else of their creation.
	Partitions []*Partition `json:"-"`
	// Settings is what Properties mean.
	Settings Settings `json:"-"`

	partitionColumns, bucketColumns []int // Positions in Schema.
	listed                          []listEntry
}

// Settings holds the properties that the engine acts on.
type Settings struct {
	Zstd                  bool
	RowStore              bool
	DisableAutoCompaction bool
	StoragePolicy         string

	dynamic   *dynamicRule
	retention int // How many past partitions an automatic range keeps; 0 is all.
}
