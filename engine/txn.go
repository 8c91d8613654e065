package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/meta"
	"github.com/doric-db/doric/rowset"
)

type (
	// TxnInfo describes a transaction.
	TxnInfo = meta.Txn
	// TxnState is a transaction's state, by Doris's name for it.
	TxnState = meta.TxnState
)

// The states of a transaction.
const (
	Unknown  = meta.Unknown
	Running  = meta.Running
	Prepared = meta.Prepared
	Visible  = meta.Visible
	Aborted  = meta.Aborted
)

const defaultTimeout = 72 * time.Hour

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
	// Zone is that of a default of CURRENT_TIMESTAMP, where a partial update inserts a key. Nil is UTC.
	Zone *time.Location
	// Partitions, if not empty, are the only ones that may take rows.
	Partitions []string
}

// Txn is one load into one table.
type Txn struct {
	table *Table
	// kept says that the transaction is stored, with its label, when it ends.
	kept   bool
	ctx    context.Context
	cancel context.CancelCauseFunc
	// info's State, Reason, Prepared and Ended are guarded by txnSet.mu.
	info TxnInfo

	// deciding is held by whoever tries to commit, prepare or abort. It is taken before the table's lock.
	deciding sync.Mutex
	// doubt is the error of a decision that is in doubt, for as long as State is doubted.
	doubt   error
	doubted TxnState

	intake
}

// share is what a transaction has written to one tablet.
type share struct {
	tablet uint64
	rowset rowset.Rowset
}

func (t *Table) newTxn(info TxnInfo, kept bool) *Txn {
	x := &Txn{table: t, kept: kept, info: info}
	x.ctx, x.cancel = context.WithCancelCause(context.Background())
	return x
}

// Begin starts a load. A label in use gives a *LabelError. The caller must end
// with Commit, Prepare or Abort; a deferred Abort does nothing after the other two.
func (t *Table) Begin(o TxnOptions) (*Txn, error) {
	e, s := t.engine, t.current.Load()
	if o.LoadID == "" {
		o.LoadID = uuid.NewString()
	}
	x := t.newTxn(TxnInfo{
		Database: t.database.id, Table: t.id, Label: cmp.Or(o.Label, o.LoadID), LoadID: o.LoadID, State: Running,
		Began: e.options.Now().In(cmp.Or(o.Zone, time.UTC)), Timeout: cmp.Or(o.Timeout, defaultTimeout),
		Streaming: o.Streaming, MustExist: o.MustExist,
	}, o.Label != "" || o.TwoPhase)
	err := cmp.Or(context.Cause(t.ctx), s.expect(o.Schema), catalog.CheckName("label", x.info.Label), e.meta.Err())
	if err == nil {
		err = x.plan(s.def, o)
	}
	if err == nil {
		x.info.ID, err = e.meta.IDs(1)
	}
	if err == nil {
		err = e.admit(x)
	}
	if err != nil {
		return nil, err
	}
	return x, nil
}

// plan works out what the transaction's batches hold and where they may go.
func (x *Txn) plan(def *catalog.Table, o TxnOptions) (err error) {
	if x.allowed, err = def.Choose(o.Partitions); err != nil {
		return err
	}
	x.options = x.table.engine.writeOptions(def)
	x.holding = !o.TwoPhase && len(o.Partial) == 0 && x.table.engine.options.InlineBytes > 0
	x.turn = x.table.current.Load().number
	// Keys come first in a partial update too, so these positions hold for it.
	x.partitionColumns, x.bucketColumns = def.PartitionColumns(), def.BucketColumns()
	if len(o.Partial) == 0 {
		return nil
	}
	if def.Schema.Model != column.UniqueKeys {
		return errors.New("only a UNIQUE KEY table takes partial updates")
	}
	part := &column.Schema{Version: def.Schema.Version, Model: column.UniqueKeys, Keys: def.Schema.Keys}
	for position, c := range def.Schema.Columns {
		if slices.Contains(o.Partial, position) {
			part.Columns, x.info.Partial = append(part.Columns, c), append(x.info.Partial, c.ID)
		} else if position < part.Keys {
			return fmt.Errorf("a partial update needs every key column, and lacks %s", c.Name)
		}
	}
	if part.IndexOf(def.Schema.Sequence) >= 0 {
		part.Sequence = def.Schema.Sequence
	}
	x.options.Schema, x.options.RowStore = part, false // Only the completed rows are ever looked up.
	return nil
}

// ID returns the transaction's ID.
func (x *Txn) ID() uint64 { return x.info.ID }

// Label returns the label, or the load ID if there is none.
func (x *Txn) Label() string { return x.info.Label }

// Columns returns what each batch must hold: all the columns of the schema, the
// hidden ones too, or those of a partial update, in the schema's order.
func (x *Txn) Columns() []column.Column { return x.options.Schema.Columns }

// Ordered reports whether the order of rows matters. If so, a row wins over
// those of every Write that returned before its own began.
func (x *Txn) Ordered() bool {
	schema := x.options.Schema
	return schema.Model == column.UniqueKeys || slices.ContainsFunc(schema.Columns, func(c column.Column) bool {
		return c.Aggregation == column.Replace || c.Aggregation == column.ReplaceIfNotNull
	})
}

// Context is cancelled when the transaction is aborted, by whomever.
func (x *Txn) Context() context.Context { return x.ctx }

func (x *Txn) describe() TxnInfo {
	set := &x.table.engine.txns
	set.mu.Lock()
	defer set.mu.Unlock()
	return x.info
}

// expect returns the error for deciding a transaction that is not in the wanted state.
func (x *Txn) expect(wanted TxnState, aborting bool) error {
	info := x.describe()
	switch {
	case info.State == x.doubted:
		return x.doubt
	case info.State != wanted:
		return &TxnError{Txn: info.ID, State: info.State, Reason: info.Reason, Aborting: aborting}
	}
	return nil
}

// decide runs f if the transaction is in the given state and nobody else is deciding it.
func (x *Txn) decide(from TxnState, aborting bool, f func() error) error {
	x.deciding.Lock()
	defer x.deciding.Unlock()
	if err := x.expect(from, aborting); err != nil {
		return err
	}
	err := f()
	if errors.Is(err, meta.ErrInDoubt) {
		x.doubt, x.doubted = err, from // Its label and files are kept until the store says.
	}
	return err
}

// Commit makes the rows durable and visible, and writes the records in the same batch. On
// failure the transaction is aborted, unless the error is meta.ErrInDoubt.
func (x *Txn) Commit(ctx context.Context, records ...meta.Record) error {
	return x.conclude(ctx, &request{txn: x, to: Visible, records: records})
}

// Prepare makes the rows durable but not visible, until CommitPrepared or AbortTxn. It fails as Commit does.
func (x *Txn) Prepare(ctx context.Context) error {
	return x.conclude(ctx, &request{txn: x, to: Prepared})
}

func (x *Txn) conclude(ctx context.Context, r *request) error {
	var err error
	if r.to == Prepared && (x.holding || !x.kept) {
		err = errors.New("a transaction must begin as a two-phase one to be prepared")
	} else if err = x.finish(ctx); err == nil && r.to == Visible {
		err = x.throttle(ctx)
	}
	if err == nil {
		err = x.decide(Running, false, func() error { return x.table.submit(ctx, r) })
	}
	if err != nil {
		x.Abort(err.Error())
	}
	return err
}

// Abort discards a running transaction and frees its label.
func (x *Txn) Abort(reason string) { _ = x.abortRunning(reason) }

func (x *Txn) abortRunning(reason string) error {
	return x.decide(Running, true, func() error {
		e := x.table.engine
		x.cancel(&TxnError{Txn: x.ID(), State: Aborted, Reason: reason})
		x.discard()
		info := x.moved(Aborted, reason)
		if x.kept && !x.table.current.Load().dropped {
			// This only lets clients ask why. If it is lost the label is just as free.
			batch := e.meta.NewBatch()
			batch.PutTxn(&info)
			_ = batch.CommitUnsynced(nil)
		}
		e.settle(x, info)
		return nil
	})
}

// moved returns the transaction's description as it would be in another state.
func (x *Txn) moved(to TxnState, reason string) TxnInfo {
	const longestReason = 1024
	info, now := x.describe(), x.table.engine.options.Now().UTC()
	if info.State, info.Reason = to, reason[:min(len(reason), longestReason)]; to == Prepared {
		info.Prepared = now
	} else {
		info.Ended = now
	}
	return info
}
