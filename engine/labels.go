package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// txnSet holds the transactions that are running or prepared. Those that have ended are in the metadata only.
type txnSet struct {
	mu      sync.Mutex
	byID    map[uint64]*Txn
	byLabel map[label]*Txn
}

type label struct {
	database uint64
	text     string
}

func labelOf(info *TxnInfo) label { return label{info.Database, info.Label} }

func (s *txnSet) init() { s.byID, s.byLabel = map[uint64]*Txn{}, map[label]*Txn{} }

func (s *txnSet) addLocked(x *Txn) {
	if s.byID[x.ID()] = x; x.kept {
		s.byLabel[labelOf(&x.info)] = x
	}
}

func (s *txnSet) list() []*Txn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.byID))
}

// admit lets a new transaction run if its label is free.
func (e *Engine) admit(x *Txn) error {
	e.txns.mu.Lock()
	defer e.txns.mu.Unlock()
	if x.kept {
		_, holder, err := e.findLocked(x.info.Database, TxnRef{Label: x.Label()})
		if err != nil {
			return err
		}
		if holder.State != Unknown && holder.State != Aborted {
			return &LabelError{Label: x.Label(), Txn: holder.ID, State: holder.State}
		}
	}
	// After the label, so that a client that retries learns that its load is in already.
	if err := cmp.Or(context.Cause(e.ctx), e.checkDisk()); err != nil {
		return err
	}
	e.txns.addLocked(x)
	e.counters.begins.Add(1)
	return nil
}

// settle records a transaction's new state in memory, once it is stored.
func (e *Engine) settle(x *Txn, info TxnInfo) {
	e.txns.mu.Lock()
	defer e.txns.mu.Unlock()
	x.info.State, x.info.Reason, x.info.Prepared, x.info.Ended = info.State, info.Reason, info.Prepared, info.Ended
	switch info.State {
	case Prepared:
		return
	case Visible:
		e.counters.commits.Add(1)
	default:
		e.counters.aborts.Add(1)
	}
	if delete(e.txns.byID, info.ID); x.kept {
		delete(e.txns.byLabel, labelOf(&info))
	}
}

// TxnRef names a transaction of a database by ID or, if that is 0, by label.
type TxnRef struct {
	Database string
	ID       uint64
	Label    string
}

// find describes a transaction, and returns it too if it is running or prepared.
func (e *Engine) find(ref TxnRef) (*Txn, TxnInfo, error) {
	db, err := e.database(ref.Database)
	if err != nil {
		return nil, TxnInfo{}, err
	}
	e.txns.mu.Lock()
	defer e.txns.mu.Unlock()
	return e.findLocked(db.id, ref)
}

func (e *Engine) findLocked(database uint64, ref TxnRef) (*Txn, TxnInfo, error) {
	x, unknown := e.txns.byID[ref.ID], TxnInfo{ID: ref.ID, State: Unknown}
	if ref.ID == 0 {
		x, unknown.Label = e.txns.byLabel[label{database, ref.Label}], ref.Label
	}
	if x != nil && x.info.Database == database {
		return x, x.info, nil
	}
	id := ref.ID
	var err error
	if id == 0 {
		if id, err = e.meta.Label(database, ref.Label); id == 0 {
			return nil, unknown, err
		}
	}
	stored, err := e.meta.Txn(id)
	if stored == nil || stored.Database != database || e.expired(stored, e.options.Now()) {
		return nil, unknown, err
	}
	return nil, *stored, nil
}

func (e *Engine) expired(info *TxnInfo, now time.Time) bool {
	keep := e.options.LabelKeep
	if info.Streaming {
		keep = e.options.StreamingLabelKeep
	}
	return !info.Ended.IsZero() && now.Sub(info.Ended) > keep()
}

// Txn describes a transaction that is running or whose label is kept; State is Unknown for any other.
func (e *Engine) Txn(ref TxnRef) (TxnInfo, error) {
	_, info, err := e.find(ref)
	return info, err
}

// Txns describes a database's transactions whose labels start with prefix, by ID.
func (e *Engine) Txns(database, prefix string) ([]TxnInfo, error) {
	db, err := e.database(database)
	if err != nil {
		return nil, err
	}
	// Memory is asked before the store, so that none is missed, and after, since the store shows a commit before it is durable.
	found := map[uint64]TxnInfo{}
	live := func() {
		for _, x := range e.txns.list() {
			if info := x.describe(); info.Database == db.id && strings.HasPrefix(info.Label, prefix) {
				found[info.ID] = info
			}
		}
	}
	live()
	stored, err := e.meta.Labelled(db.id, prefix)
	if err != nil {
		return nil, err
	}
	now := e.options.Now()
	for _, info := range stored {
		if !e.expired(info, now) {
			found[info.ID] = *info
		}
	}
	live()
	return slices.SortedFunc(maps.Values(found), func(a, b TxnInfo) int { return cmp.Compare(a.ID, b.ID) }), nil
}

// expireLabels deletes the transactions that ended long enough ago, a few at a time.
func (e *Engine) expireLabels() error {
	const batchSize = 256
	now := e.options.Now()
	youngest := now.Add(-min(e.options.LabelKeep(), e.options.StreamingLabelKeep()))
	for next, more := uint64(0), true; more && e.ctx.Err() == nil; {
		var old []*TxnInfo
		more = false
		err := e.meta.EachTxn(next, func(info *TxnInfo) bool {
			if next = info.ID + 1; e.expired(info, now) {
				old = append(old, info)
			}
			more = len(old) == batchSize
			return !more && info.Began.Before(youngest)
		})
		if err == nil && len(old) > 0 {
			err = e.forget(old)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) forget(old []*TxnInfo) error {
	e.txns.mu.Lock() // Nobody may take one of the labels between the check and the deletion.
	defer e.txns.mu.Unlock()
	batch := e.meta.NewBatch()
	for _, info := range old {
		holder, err := e.meta.Label(info.Database, info.Label)
		if err != nil {
			return err
		}
		batch.DeleteTxn(info, holder == info.ID && e.txns.byLabel[labelOf(info)] == nil)
	}
	return batch.CommitUnsynced(nil)
}
