package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/doric-db/doric/meta"
)

// CommitPrepared commits a prepared transaction and returns its ID. The wrong state gives
// a *TxnError. After any other failure the transaction is still prepared.
func (e *Engine) CommitPrepared(ctx context.Context, ref TxnRef) (uint64, error) {
	x, info, err := e.find(ref)
	if err != nil || x == nil {
		return info.ID, notDecidable(info, false, err)
	}
	if err := x.throttle(ctx); err != nil {
		return info.ID, err
	}
	return info.ID, x.decide(Prepared, false, func() error { return x.table.submit(ctx, &request{txn: x, to: Visible}) })
}

// AbortTxn aborts a running or prepared transaction and returns its ID. The wrong state gives a *TxnError.
func (e *Engine) AbortTxn(ref TxnRef) (uint64, error) {
	x, info, err := e.find(ref)
	if err != nil || x == nil {
		return info.ID, notDecidable(info, true, err)
	}
	return info.ID, x.abortAny(ReasonUser)
}

func notDecidable(info TxnInfo, aborting bool, err error) error {
	if err != nil {
		return err
	}
	return &TxnError{Txn: info.ID, Label: info.Label, State: info.State, Reason: info.Reason, Aborting: aborting}
}

func (x *Txn) abortAny(reason string) error {
	err := x.abortRunning(reason)
	if wrong, ok := errors.AsType[*TxnError](err); !ok || wrong.State != Prepared {
		return err
	}
	return x.decide(Prepared, true, func() error {
		return x.table.change(context.Background(), func(d *edit) error {
			d.abortPrepared(x, reason)
			return nil
		})
	})
}

// prepared returns the table's prepared transactions. They stay so while the table is locked.
func (t *Table) prepared() []*Txn {
	return slices.DeleteFunc(t.engine.txns.list(), func(x *Txn) bool { return x.table != t || x.describe().State != Prepared })
}

// prepare stores a transaction's rowsets without versions.
func (d *edit) prepare(x *Txn) {
	for _, s := range x.shares {
		d.batch.PutRowset(meta.Placement{Tablet: s.tablet, Txn: x.ID()}, s.rowset.Meta())
		d.then = append(d.then, func() { d.table.engine.garbage.keep(s.rowset) })
	}
}

func (d *edit) abortPrepared(x *Txn, reason string) {
	for _, s := range x.shares {
		d.dropShare(s, true)
	}
	d.move(x, Aborted, reason)
}

// dropShare lets go of a transaction's rowset that will never be visible.
func (d *edit) dropShare(s share, stored bool) {
	if stored {
		d.batch.DeleteRowset(s.rowset.Meta().ID, 0)
	}
	d.then = append(d.then, func() { d.table.engine.discard(s.rowset) })
}

// move makes a transaction's change of state part of the edit.
func (d *edit) move(x *Txn, to TxnState, reason string) {
	info, wasPrepared := x.moved(to, reason), x.describe().State == Prepared
	if x.kept {
		d.batch.PutTxn(&info)
	}
	var inline int64 // What the prepared rowsets in memory grow by.
	for _, s := range x.shares {
		if to == Prepared {
			inline += int64(len(s.rowset.Meta().Inline))
		} else if wasPrepared {
			inline -= int64(len(s.rowset.Meta().Inline))
		}
	}
	d.then = append(d.then, func() {
		d.table.engine.inlineBytes.Add(inline)
		d.table.engine.settle(x, info)
	})
}

// abortOverdue aborts the transactions whose time is up.
func (e *Engine) abortOverdue() {
	now := e.options.Now()
	for _, x := range e.txns.list() {
		if now.Sub(x.info.Began) > x.info.Timeout && x.abortAny(ReasonTimeout) == nil {
			e.log.Warn("transaction timed out", "load", x.info.LoadID, "label", x.Label(), "txn", x.ID())
		}
	}
}
