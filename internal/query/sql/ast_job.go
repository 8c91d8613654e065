package sql

// Define is CREATE or ALTER of a resource, storage policy, file or repository:
// the objects that are a name and some properties.
type Define struct {
	Kind        ObjectKind
	Alter       bool
	IfNotExists bool
	Name        TableName // Only a file has a Database.
	Properties  Properties
	// Backend ("s3" or "local"), Location and ReadOnly are a repository's.
	Backend, Location string
	ReadOnly          bool
}

// LoadClauses says how a bulk or routine load turns records into rows. The
// expressions are kept as the text that was written, checked for syntax, so that
// a job can be stored. ParseColumns and ParseExpr give their trees.
type LoadClauses struct {
	MergeType                      string // "APPEND", "MERGE", "DELETE" or empty.
	Partitions                     []string
	ColumnSeparator, LineDelimiter string // Backslashes are left as written.
	Columns                        string // The fields, as in Stream Load's header.
	Set                            string // The assignments of SET (..), in the same form.
	PrecedingFilter                string
	Where                          string
	DeleteOn                       string
	Sequence                       string // The name after ORDER BY.
}

// LoadSource is one DATA INFILE of a bulk load.
type LoadSource struct {
	LoadClauses
	Paths       []string
	Table       string
	Format      string // Lower case; empty if unsaid.
	Compression string
	PathColumns []string
	Properties  Properties
}

// Load is LOAD LABEL.
type Load struct {
	Label   TableName
	Sources []LoadSource
	// Backend is the word after WITH in lower case, such as "s3", or empty without one.
	Backend string
	// BackendName is the name after WITH BROKER or WITH RESOURCE.
	BackendName       string
	BackendProperties Properties
	Properties        Properties
	Comment           string
}

// CancelLoad is CANCEL LOAD. Where is a condition on the columns of SHOW LOAD.
type CancelLoad struct {
	Database string
	Where    Expr
}

// RoutineLoad is CREATE ROUTINE LOAD or ALTER ROUTINE LOAD.
type RoutineLoad struct {
	LoadClauses
	Alter      bool
	Job        TableName
	Table      string
	Properties Properties
	Kafka      Properties
	Comment    string
}

// ControlRoutineLoad is PAUSE, RESUME or STOP ROUTINE LOAD. Job has no name after ALL.
type ControlRoutineLoad struct {
	Action string // "PAUSE", "RESUME" or "STOP".
	Job    TableName
}

// Snapshot is BACKUP SNAPSHOT or RESTORE SNAPSHOT.
type Snapshot struct {
	Restore    bool
	Name       TableName
	Repository string
	Tables     []SnapshotTable // Empty for the whole database.
	Exclude    bool            // Tables lists what to leave out.
	Properties Properties
}

// SnapshotTable is one table of a Snapshot.
type SnapshotTable struct {
	Name, As   string
	Partitions []string
}

// Clone is ADMIN CLONE TABLE source [AS table] FROM "address".
type Clone struct {
	Source, Table TableName
	Address       string
	Properties    Properties
}

// DropSnapshot is DROP SNAPSHOT label ON repository.
type DropSnapshot struct {
	Label, Repository string
	IfExists          bool
}

func (*Define) statement()             {}
func (*Load) statement()               {}
func (*CancelLoad) statement()         {}
func (*RoutineLoad) statement()        {}
func (*ControlRoutineLoad) statement() {}
func (*Snapshot) statement()           {}
func (*Clone) statement()              {}
func (*DropSnapshot) statement()       {}
