package catalog

import "github.com/doric-db/doric/column"

// Change is one clause of ALTER TABLE.
type Change interface {
	apply(a *alteration) error
}

// Position places a column. The zero Position is last for a new column, and unmoved for an old one.
type Position struct {
	First bool
	After string
}

// AddColumn adds a value column. Older rows read as its default.
type AddColumn struct {
	Column   column.Column
	Key      bool // Refused, since it would mean sorting the table again.
	Position Position
}

// DropColumn drops a value column.
type DropColumn struct{ Name string }

// RenameColumn renames a column.
type RenameColumn struct{ From, To string }

// ModifyColumn restates the column of that name. The type may widen, and NOT NULL
// may be dropped. A default, aggregation or comment that is left out is kept.
type ModifyColumn struct {
	Column   column.Column
	Position Position
}

// CommentColumn sets a column's comment.
type CommentColumn struct{ Name, Comment string }

// CommentTable sets the table's comment.
type CommentTable struct{ Comment string }

// RenameTable renames the table within its database.
type RenameTable struct{ To string }

// SetProperties sets table properties.
type SetProperties map[string]string

// AddIndex stores an index hint.
type AddIndex struct{ Index Index }

// DropIndex forgets an index hint.
type DropIndex struct{ Name string }

// AddPartition adds a partition, or a series of them.
type AddPartition struct {
	Spec        PartitionSpec
	IfNotExists bool
}

// DropPartition drops a partition and its rows.
type DropPartition struct {
	Name     string
	IfExists bool
}

// Truncate drops the rows of the named partitions, or of all if none is named.
type Truncate struct{ Partitions []string }
