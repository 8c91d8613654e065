package engine

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
)

// Errors that callers tell apart with errors.Is.
var (
	ErrNoDatabase     = errors.New("unknown database")
	ErrNoTable        = errors.New("unknown table")
	ErrNoTablet       = errors.New("tablet not found")
	ErrDatabaseExists = errors.New("database already exists")
	ErrTableExists    = errors.New("table already exists")
	// ErrSchemaChanged means that a statement was planned for columns that ALTER has since changed.
	ErrSchemaChanged = errors.New("the table's columns changed; try again")
	// ErrDiskFull means that writes are stopped to leave room for metadata and compaction.
	ErrDiskFull = errors.New("the disk is nearly full")
	// ErrWriterTimeout means that a sender waited too long for a tablet's writer.
	ErrWriterTimeout = errors.New("timed out waiting for a tablet's writer; see tablet_writer_rpc_timeout_sec")
	// ErrNeedsUpgrade means that the data directory is a storage root of Doris.
	ErrNeedsUpgrade = errors.New("it is a Doris storage root")
	ErrClosed       = errors.New("the engine is closed")
)

// Reasons for an abort. Connectors match these texts.
const (
	ReasonUser    = "User Abort"
	ReasonTimeout = "timeout by txn manager"
)

// LabelError means that another transaction holds a label. Connectors match its text.
type LabelError struct {
	Label string
	Txn   uint64
	State TxnState
}

func (e *LabelError) Error() string {
	return fmt.Sprintf("Label [%s] has already been used, relate to txn [%d], status [%s].", e.Label, e.Txn, e.State)
}

// TxnError means that a transaction is in the wrong state to be committed or
// aborted; Unknown means that there is no such transaction. Connectors match its text.
type TxnError struct {
	Txn      uint64
	Label    string // Set instead of Txn when a label was not found.
	State    TxnState
	Reason   string // Why it was aborted.
	Aborting bool
}

func (e *TxnError) Error() string {
	switch {
	case e.State == Unknown && e.Label != "":
		return fmt.Sprintf("transaction [%s] not found", e.Label)
	case e.State == Unknown:
		return fmt.Sprintf("transaction [%d] not found", e.Txn)
	case e.State == Aborted:
		return fmt.Sprintf("transaction [%d] is already aborted. abort reason: %s", e.Txn, e.Reason)
	case e.Aborting:
		return fmt.Sprintf("transaction [%d] is already %s, could not abort.", e.Txn, e.State)
	case e.State == Visible:
		return fmt.Sprintf("transaction [%d] is already visible, not pre-committed.", e.Txn)
	default:
		return fmt.Sprintf("transaction [%d] is %s, not pre-committed.", e.Txn, strings.ToLower(string(e.State)))
	}
}

// contain turns a panic of f into an error, so that a bug met by one tablet's work fails only that.
func (e *Engine) contain(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			e.log.Error("storage work panicked", "panic", p, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", p)
		}
	}()
	return f()
}
