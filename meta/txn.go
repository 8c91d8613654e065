package meta

import (
	"encoding/json"
	"time"

	"github.com/doric-db/doric/column"
)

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

// Txn describes a transaction. It is stored once prepared, and when it ends if its label is to be kept.
type Txn struct {
	ID       uint64   `json:"id"`
	Database uint64   `json:"database"`
	Table    uint64   `json:"table"`
	Label    string   `json:"label"`
	LoadID   string   `json:"load_id,omitempty"`
	State    TxnState `json:"state"`
	Reason   string   `json:"reason,omitempty"` // Why it was aborted.

	Began    time.Time     `json:"began"`
	Prepared time.Time     `json:"prepared,omitzero"`
	Ended    time.Time     `json:"ended,omitzero"`
	Timeout  time.Duration `json:"timeout"`
	// Streaming keeps the label for the shorter time.
	Streaming bool `json:"streaming,omitempty"`

	// Partial lists the columns of a partial update, and MustExist fails it on an absent key.
	Partial   []column.ID `json:"partial,omitempty"`
	MustExist bool        `json:"must_exist,omitempty"`
}

func keyOfLabel(database uint64, label string) []byte {
	return append(numberKey(labelKey, database), label...)
}

// PutTxn stores a transaction and points its label at it.
func (b *Batch) PutTxn(t *Txn) {
	b.setJSON(numberKey(txnKey, t.ID), t)
	b.setNumber(keyOfLabel(t.Database, t.Label), t.ID)
	if t.State == Prepared {
		b.set(numberKey(preparedKey, t.ID), nil)
	} else if !t.Prepared.IsZero() {
		b.delete(numberKey(preparedKey, t.ID))
	}
}

// DeleteTxn deletes a transaction that has ended, and its label too if no later one has taken that.
func (b *Batch) DeleteTxn(t *Txn, label bool) {
	b.delete(numberKey(txnKey, t.ID))
	if label {
		b.delete(keyOfLabel(t.Database, t.Label))
	}
}

func decodeTxn(key, value []byte) (*Txn, error) {
	t := &Txn{}
	if json.Unmarshal(value, t) != nil {
		return nil, corrupt(key)
	}
	return t, nil
}

// Txn returns a stored transaction, or nil.
func (s *Store) Txn(id uint64) (*Txn, error) {
	key := numberKey(txnKey, id)
	value, err := s.get(key)
	if value == nil {
		return nil, err
	}
	return decodeTxn(key, value)
}

// Label returns the ID of the stored transaction that last used a label, or 0.
func (s *Store) Label(database uint64, label string) (uint64, error) {
	return s.number(keyOfLabel(database, label))
}

// Labelled returns the transactions of a database whose labels start with prefix.
func (s *Store) Labelled(database uint64, prefix string) ([]*Txn, error) {
	return s.txnsAt(keyOfLabel(database, prefix), decodeNumber)
}

// PreparedTxns returns the prepared transactions.
func (s *Store) PreparedTxns() ([]*Txn, error) {
	return s.txnsAt([]byte{preparedKey}, func(key, _ []byte) (uint64, error) { return decodeNumber(key, key[1:]) })
}

func (s *Store) txnsAt(prefix []byte, idOf func(key, value []byte) (uint64, error)) ([]*Txn, error) {
	var ids []uint64
	err := s.scan(prefix, func(key, value []byte) error {
		id, err := idOf(key, value)
		ids = append(ids, id)
		return err
	})
	var txns []*Txn
	for i := 0; i < len(ids) && err == nil; i++ {
		var t *Txn
		if t, err = s.Txn(ids[i]); t != nil {
			txns = append(txns, t)
		}
	}
	return txns, err
}

// EachTxn calls visit with each stored transaction that has an ID of first or more,
// in the order in which they began, until it returns false. visit must not use the store.
func (s *Store) EachTxn(first uint64, visit func(*Txn) bool) error {
	return s.scanFrom([]byte{txnKey}, numberKey(txnKey, first), func(key, value []byte) error {
		t, err := decodeTxn(key, value)
		if err == nil && !visit(t) {
			return errStop
		}
		return err
	})
}
