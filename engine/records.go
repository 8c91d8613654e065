package engine

import "github.com/doric-db/doric/meta"

// The store shows a record before it is durable, and before the rows that came with it are
// published. So a read of records waits for the commits that are writing some, and holds up
// later ones meanwhile. A commit in doubt shows its records at once, which keeps its maker from repeating it.

// Record returns the value of a record, or nil.
func (e *Engine) Record(kind, name string) ([]byte, error) {
	e.recording.Lock()
	defer e.recording.Unlock()
	return e.meta.Record(kind, name)
}

// Records returns the records of a kind, sorted by name.
func (e *Engine) Records(kind string) ([]meta.Record, error) {
	e.recording.Lock()
	defer e.recording.Unlock()
	return e.meta.Records(kind)
}

// PutRecords writes records atomically and durably.
func (e *Engine) PutRecords(records ...meta.Record) error {
	e.recording.RLock()
	defer e.recording.RUnlock()
	batch := e.meta.NewBatch()
	batch.PutRecords(records...)
	return batch.Commit(nil)
}
