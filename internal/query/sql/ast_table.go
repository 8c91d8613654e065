package sql

import "github.com/doric-db/doric/column"

// CreateDatabase is CREATE DATABASE.
type CreateDatabase struct {
	Name        string
	IfNotExists bool
	Properties  Properties
}

// CreateTable is CREATE TABLE, with Columns, Like or As.
type CreateTable struct {
	Table       TableName
	IfNotExists bool
	Like        *TableName
	As          *Query
	// Columns have only names when As is set.
	Columns []ColumnDef
	Indexes []IndexDef
	// Model counts only when Keys is not empty.
	Model        column.Model
	Keys         []string
	Comment      string
	Partitioning *Partitioning
	Distribution *Distribution
	Properties   Properties
}

// ColumnDef defines one column.
type ColumnDef struct {
	Pos
	Name        string
	Type        column.Type
	Key         bool
	Aggregation column.Aggregation
	// NotNull and Null are both false if neither was written.
	NotNull, Null bool
	Default       *string // Nil for none, and for DEFAULT NULL.
	DefaultNow    bool
	Comment       string
}

// IndexDef is INDEX name (columns) USING kind.
type IndexDef struct {
	Name       string
	Columns    []string
	Kind       string // In upper case.
	Properties Properties
	Comment    string
}

// Partitioning is [AUTO] PARTITION BY RANGE or LIST.
type Partitioning struct {
	Auto, List bool
	Columns    []string
	Unit       string // The unit of date_trunc, in an automatic range.
	Partitions []PartitionDef
}

// PartitionDef is one partition, or with Step a run of them. A bound has a value
// for each of its leading columns, as text.
type PartitionDef struct {
	Pos
	Name      string
	Low, High []PartitionValue // Low is nil for LESS THAN.
	In        [][]PartitionValue
	Step      int    // FROM Low TO High INTERVAL Step Unit.
	Unit      string // Empty for numbers.
	Buckets   int    // 0 for the table's number.
}

// PartitionValue is a literal, NULL or MAXVALUE.
type PartitionValue struct {
	Text      string
	Null, Max bool
}

// Distribution is DISTRIBUTED BY. Columns is empty for RANDOM; Buckets is 0 for AUTO or if unsaid.
type Distribution struct {
	Columns []string
	Buckets int
}

// AlterTable is ALTER TABLE with its changes in order. CREATE INDEX, DROP INDEX and
// RENAME TABLE arrive as one too.
type AlterTable struct {
	Table   TableName
	Changes []Change
}

// Change is a pointer to one of the changes that ALTER TABLE makes.
type Change interface{ change() }

// Placement is FIRST, AFTER a column, or neither.
type Placement struct {
	First bool
	After string
}

// The changes.
type (
	// AddColumn is ADD COLUMN.
	AddColumn struct {
		Column      ColumnDef
		IfNotExists bool
		Placement
	}
	// ModifyColumn is MODIFY COLUMN with a type.
	ModifyColumn struct {
		Column ColumnDef
		Placement
	}
	// CommentColumn is MODIFY COLUMN c COMMENT 's'.
	CommentColumn struct{ Name, Comment string }
	// DropColumn is DROP COLUMN.
	DropColumn struct {
		Name     string
		IfExists bool
	}
	// RenameColumn is RENAME COLUMN.
	RenameColumn struct{ From, To string }
	// RenameTable is RENAME.
	RenameTable struct{ To string }
	// CommentTable is MODIFY COMMENT 's'.
	CommentTable struct{ Comment string }
	// SetProperties is SET ("key" = "value").
	SetProperties struct{ Properties Properties }
	// AddPartition is ADD PARTITION.
	AddPartition struct {
		Partition    PartitionDef
		IfNotExists  bool
		Distribution *Distribution
	}
	// DropPartition is DROP PARTITION.
	DropPartition struct {
		Name     string
		IfExists bool
	}
	// AddIndex is ADD INDEX.
	AddIndex struct {
		Index       IndexDef
		IfNotExists bool
	}
	// DropIndex is DROP INDEX.
	DropIndex struct {
		Name     string
		IfExists bool
	}
)

// ObjectKind is a kind of named thing, spelt as in SQL.
type ObjectKind string

// The kinds of object.
const (
	DatabaseObject   ObjectKind = "DATABASE"
	TableObject      ObjectKind = "TABLE"
	UserObject       ObjectKind = "USER"
	ResourceObject   ObjectKind = "RESOURCE"
	PolicyObject     ObjectKind = "STORAGE POLICY"
	FileObject       ObjectKind = "FILE"
	RepositoryObject ObjectKind = "REPOSITORY"
)

// Drop is DROP of any kind of object. Only tables and files have a Name.Database.
type Drop struct {
	Kind       ObjectKind
	Name       TableName
	IfExists   bool
	Properties Properties // Of a file.
}

// Truncate is TRUNCATE TABLE.
type Truncate struct {
	Table      TableName
	Partitions []string
}

// Compact is ADMIN COMPACT TABLE.
type Compact struct{ Table TableName }

// Insert is INSERT INTO, with Rows or a Query.
type Insert struct {
	Table      TableName
	Partitions []string
	Label      string
	Columns    []string
	Rows       [][]Expr // All of one length.
	Query      *Query
}

// Update is UPDATE.
type Update struct {
	Table Table
	Set   []Assignment
	Where Expr
}

// Delete is DELETE FROM.
type Delete struct {
	Table Table
	Where Expr
}

func (*AddColumn) change()     {}
func (*ModifyColumn) change()  {}
func (*CommentColumn) change() {}
func (*DropColumn) change()    {}
func (*RenameColumn) change()  {}
func (*RenameTable) change()   {}
func (*CommentTable) change()  {}
func (*SetProperties) change() {}
func (*AddPartition) change()  {}
func (*DropPartition) change() {}
func (*AddIndex) change()      {}
func (*DropIndex) change()     {}

func (*CreateDatabase) statement() {}
func (*CreateTable) statement()    {}
func (*AlterTable) statement()     {}
func (*Drop) statement()           {}
func (*Truncate) statement()       {}
func (*Compact) statement()        {}
func (*Insert) statement()         {}
func (*Update) statement()         {}
func (*Delete) statement()         {}
