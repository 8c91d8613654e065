// Package engine keeps tables.
package engine

import (
	"context"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/meta"
)

// Engine serves one data directory.
type Engine struct{}

// Open locks and opens a data directory, creating it if need be.
func Open(dir string, options Options) (*Engine, error) { panic("pending") }

// Close aborts running transactions, stops background work and unlocks the directory.
func (e *Engine) Close() error { panic("pending") }

// CreateDatabase returns ErrDatabaseExists if it does. Names of databases and tables are case-sensitive.
func (e *Engine) CreateDatabase(name string) error { panic("pending") }

// DropDatabase drops a database with its tables and labels.
func (e *Engine) DropDatabase(name string) error { panic("pending") }

// Databases returns the names of the databases, sorted.
func (e *Engine) Databases() []string { panic("pending") }

// Tables returns a database's tables, sorted by name.
func (e *Engine) Tables(database string) ([]*Table, error) { panic("pending") }

// Table returns ErrNoDatabase or ErrNoTable if there is no such table.
func (e *Engine) Table(database, name string) (*Table, error) { panic("pending") }

// CreateTable returns ErrTableExists if the name is taken.
func (e *Engine) CreateTable(database string, definition catalog.Definition) (*Table, error) {
	panic("pending")
}

// DropTable drops a table and aborts its transactions. Open snapshots stay readable.
func (e *Engine) DropTable(database, name string) error { panic("pending") }

// Record returns the value of a record, or nil.
func (e *Engine) Record(kind, name string) ([]byte, error) { panic("pending") }

// Records returns the records of a kind, sorted by name.
func (e *Engine) Records(kind string) ([]meta.Record, error) { panic("pending") }

// PutRecords writes records atomically and durably.
func (e *Engine) PutRecords(records ...meta.Record) error { panic("pending") }

// Table is a handle on a table. It follows the table through ALTER, and gives ErrNoTable after DROP.
type Table struct{}

// Definition returns the current definition. It costs one atomic load.
func (t *Table) Definition() *catalog.Table { panic("pending") }

// Alter applies all the changes or none. TRUNCATE and RENAME are changes too.
func (t *Table) Alter(changes ...catalog.Change) error { panic("pending") }

// Compact merges each tablet into one rowset in files, and returns when that is done.
func (t *Table) Compact(ctx context.Context) error { panic("pending") }

// Snapshot pins the table's newest version until Release.
func (t *Table) Snapshot() (*Snapshot, error) { panic("pending") }

// Snapshot is a table at one moment.
type Snapshot struct{}

// Definition returns the table's definition at that moment.
func (s *Snapshot) Definition() *catalog.Table { panic("pending") }

// Release unpins the snapshot. Later calls do nothing.
func (s *Snapshot) Release() { panic("pending") }

// Scan says what to read.
type Scan struct {
	// Columns are positions in the schema. Blocks number their columns by this list.
	Columns []int
	// Hints let partitions, buckets and segments be skipped. The caller still filters the blocks.
	Hints []column.ColumnPredicate
	// Partitions and Tablets, when not empty, are the only ones read.
	Partitions []string
	Tablets    []uint64
}

// Source is a column.Source over a snapshot, valid until that is released.
type Source struct {
	column.Source
	// Partitions and Tablets count what is left after pruning.
	Partitions, Tablets int
	// Rows is the number of live rows in those tablets; for an aggregate table, before folding.
	Rows int64
}

// Source opens a scan.
func (s *Snapshot) Source(scan Scan) (*Source, error) { panic("pending") }

// Rows returns the number of live rows; for an aggregate table, before folding.
func (s *Snapshot) Rows() int64 { panic("pending") }

// Get appends to dst the listed columns of the row of a unique table that has the
// given key, one value per key column, and reports whether there is one.
func (s *Snapshot) Get(key []column.Value, columns []int, dst *column.Batch) (bool, error) {
	panic("pending")
}

// Tablets describes each tablet.
func (s *Snapshot) Tablets() []TabletInfo { panic("pending") }

// Selection picks the rows for a DELETE or UPDATE.
type Selection struct {
	Scan
	// Schema is what the statement was planned for. If that is out of date the result is ErrSchemaChanged.
	Schema *column.Schema
	// Match removes from mask the rows to leave alone; nil takes every row. One goroutine calls it.
	Match func(block column.Block, mask column.Mask) error
}

// Delete removes the selected rows and returns their number. On an aggregate table Columns may list only keys.
func (t *Table) Delete(ctx context.Context, selection Selection) (int64, error) { panic("pending") }

// Assignment gives the new values of an UPDATE.
type Assignment struct {
	// Columns are the positions in the schema of the value columns to set.
	Columns []int
	// Values returns a vector for each, in the column's type, for the listed rows of a selected block.
	Values func(block column.Block, rows []uint32) ([]*column.Vector, error)
}

// Update changes the selected rows of a unique table and returns their number. No other write comes between its read and its commit.
func (t *Table) Update(ctx context.Context, selection Selection, set Assignment) (int64, error) {
	panic("pending")
}

// TxnState is a transaction's state, by Doris's name for it.
type TxnState string

// The states. A commit is visible at once, so none is merely COMMITTED.
const (
	Unknown  TxnState = "UNKNOWN"
	Running  TxnState = "PREPARE"
	Prepared TxnState = "PRECOMMITTED"
	Visible  TxnState = "VISIBLE"
	Aborted  TxnState = "ABORTED"
)

// TxnOptions describes a load.
type TxnOptions struct {
	// Label is the client's own, which is stored and commits at most once. Leave it empty otherwise.
	Label string
	// LoadID follows the load through the logs, and stands in for an empty Label. It defaults to a new UUID.
	LoadID string
	// Timeout aborts a transaction that is still running or prepared: 3 days by default.
	Timeout time.Duration
	// TwoPhase says that the load will end with Prepare.
	TwoPhase bool
	// Streaming keeps the label for the shorter time.
	Streaming bool
	// Schema, if set, is what the load was planned for. If that is out of date Begin returns ErrSchemaChanged.
	Schema *column.Schema
	// Partial, if not empty, makes the load a partial update of these positions in the schema, which include every key.
	Partial []int
	// MustExist fails a partial update of an absent key.
	MustExist bool
	// Partitions, if not empty, are the only ones that may take rows.
	Partitions []string
}

// Txn is one load into one table.
type Txn struct{}

// Begin starts a load. A label in use gives a *LabelError. The caller must end
// with Commit, Prepare or Abort; a deferred Abort does nothing after the other two.
func (t *Table) Begin(options TxnOptions) (*Txn, error) { panic("pending") }

// ID returns the transaction's ID.
func (x *Txn) ID() uint64 { panic("pending") }

// Label returns the label, or the load ID if there is none.
func (x *Txn) Label() string { panic("pending") }

// Columns returns what each batch must hold: all the columns of the schema, the
// hidden ones too, or those of a partial update, in the schema's order.
func (x *Txn) Columns() []column.Column { panic("pending") }

// Ordered reports whether the order of rows matters. If so, a row wins over
// those of every Write that returned before its own began.
func (x *Txn) Ordered() bool { panic("pending") }

// Context is cancelled when the transaction is aborted, by whomever.
func (x *Txn) Context() context.Context { panic("pending") }

// NewSender returns a sender for one goroutine. Make them all before closing any.
func (x *Txn) NewSender() *Sender { panic("pending") }

// Sender feeds rows to the writers that a transaction's senders share.
type Sender struct{}

// Write copies a batch, whose vectors have the types of Txn.Columns and may be coded. It
// skips and returns the rows that belong to no partition. An error dooms the transaction.
func (s *Sender) Write(ctx context.Context, batch *column.Batch) ([]Rejected, error) {
	panic("pending")
}

// Rejected is a row of a batch that was not written.
type Rejected struct {
	Row int
	Err error
}

// Report holds the counters of a transaction's writers.
type Report struct {
	Rows    int64 // Before rows with equal keys are merged.
	Bytes   int64
	Tablets int
}

// Close ends the sender's part. The last to close flushes the writers and gets their report; the others get nil.
func (s *Sender) Close(ctx context.Context) (*Report, error) { panic("pending") }

// Commit makes the rows durable and visible, and writes the records in the same batch. On failure the transaction is aborted.
func (x *Txn) Commit(ctx context.Context, records ...meta.Record) error { panic("pending") }

// Prepare makes the rows durable but not visible, until CommitPrepared or AbortTxn.
func (x *Txn) Prepare(ctx context.Context) error { panic("pending") }

// Abort discards a running transaction and frees its label.
func (x *Txn) Abort(reason string) { panic("pending") }

// TxnRef names a transaction of a database by ID or, if that is 0, by label.
type TxnRef struct {
	Database string
	ID       uint64
	Label    string
}

// CommitPrepared commits a prepared transaction and returns its ID. The wrong state gives a *TxnError.
func (e *Engine) CommitPrepared(ctx context.Context, ref TxnRef) (uint64, error) { panic("pending") }

// AbortTxn aborts a running or prepared transaction and returns its ID. The wrong state gives a *TxnError.
func (e *Engine) AbortTxn(ref TxnRef) (uint64, error) { panic("pending") }

// TxnInfo describes a transaction.
type TxnInfo struct {
	ID                     uint64
	Label, LoadID, Reason  string
	Table                  uint64
	State                  TxnState
	Began, Prepared, Ended time.Time
	Timeout                time.Duration
}

// Txn describes a transaction that is running or whose label is kept; State is Unknown for any other.
func (e *Engine) Txn(ref TxnRef) (TxnInfo, error) { panic("pending") }

// Txns describes a database's transactions whose labels start with prefix, by ID.
func (e *Engine) Txns(database, prefix string) ([]TxnInfo, error) { panic("pending") }

// TabletInfo describes a tablet.
type TabletInfo struct {
	ID, Table, PartitionID     uint64
	Partition                  string
	Bucket                     int
	Version                    uint64
	Rows, Bytes                int64
	Rowsets                    []RowsetInfo
	CumulativeScore, BaseScore int
	// CumulativePoint is the first version after the base rowset.
	CumulativePoint uint64
	// Compacting is the kind of compaction now running, if any.
	Compacting       CompactionKind
	Cumulative, Base CompactionHistory
}

// CompactionHistory says how one kind of compaction of a tablet last went.
type CompactionHistory struct {
	Success, Failure time.Time
	Error            string
}

// RowsetInfo describes a rowset.
type RowsetInfo struct {
	ID                   string
	Format               string
	First, Last          uint64 // Versions.
	Segments             int
	Overlapping          bool
	Rows, Deleted, Bytes int64
}

// CompactionKind says how much of a tablet a compaction merges.
type CompactionKind string

// The kinds of compaction.
const (
	Cumulative CompactionKind = "cumulative"
	Base       CompactionKind = "base"
	Full       CompactionKind = "full"
)

// TableByID returns ErrNoTable if there is no such table.
func (e *Engine) TableByID(id uint64) (*Table, error) { panic("pending") }

// Tablet returns ErrNoTablet if there is no such tablet.
func (e *Engine) Tablet(id uint64) (TabletInfo, error) { panic("pending") }

// CompactTablet runs one compaction and returns when it is done.
func (e *Engine) CompactTablet(ctx context.Context, id uint64, kind CompactionKind) error {
	panic("pending")
}

// Compacting returns the tablets that are being compacted.
func (e *Engine) Compacting() map[uint64]CompactionKind { panic("pending") }

// Stats holds the engine's gauges and counters.
type Stats struct {
	Databases, Tables, Tablets, Rowsets, InlineRowsets, Segments int64
	Rows, Bytes                                                  int64
	// RowsetIDsInUse counts the rowsets being written or prepared, and UnusedRowsets those awaiting deletion.
	RowsetIDsInUse, UnusedRowsets int64
	// Loads counts running transactions, and TabletWriters their writers.
	Loads, PreparedTxns, TabletWriters, Snapshots int64
	LoadMemory                                    int64
	OpenFiles                                     int64
	MaxCumulativeScore, MaxBaseScore              int64
	// FailingTablets counts the tablets whose last compaction failed.
	FailingTablets                     int64
	DiskTotal, DiskFree                int64
	ReadOnly                           bool
	Begins, Commits, Aborts            int64
	CommitGroups                       int64
	Deletes, Alters                    int64
	WriteStalls                        int64
	Flushes                            int64
	FlushTime                          time.Duration
	Cumulative, Base                   CompactionStats
	SchemaCacheHits, SchemaCacheMisses int64
	Meta                               meta.Stats
}

// CompactionStats counts one kind of compaction. Full compactions count as base ones.
type CompactionStats struct{ Runs, Failures, Rowsets, Bytes int64 }

// Stats walks the tablets and does no I/O but to ask for the disk's free space.
func (e *Engine) Stats() Stats { panic("pending") }

// CheckReport is the outcome of Check.
type CheckReport struct {
	Tables, Tablets, Rowsets, Files int
	Rows, Bytes                     int64
	// Problems lists the damage found.
	Problems []error
	// Orphans lists the files that nothing refers to, which the next start removes.
	Orphans []string
}

// Check verifies every checksum, version chain and file reference of a directory that is not being served. It changes nothing.
func Check(ctx context.Context, dir string, options Options) (*CheckReport, error) { panic("pending") }
