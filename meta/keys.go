package meta

import (
	"bytes"
	"encoding/binary"

	"github.com/doric-db/doric/rowset"
)

// A key starts with a byte that says what it is. Numbers are 8 bytes, big-endian.
//
//	F                        format version
//	N                        the first ID that is not reserved
//	D name                   a database's ID
//	T table                  its definition, as JSON
//	T table partition        a partition's, likewise
//	V tablet                 its version
//	R rowset                 tablet, first and last version, prepared transaction, time written, rowset.Meta
//	B rowset slot            rowset.Deletes; the rowset's deleted rows are the union of its slots
//	X transaction            a Txn, as JSON
//	P transaction            nothing: it marks the transaction as prepared
//	L database label         the transaction that last used the label
//	U kind 0x00 name         a Record's value
const (
	formatKey   = 'F'
	nextIDKey   = 'N'
	databaseKey = 'D'
	tableKey    = 'T'
	versionKey  = 'V'
	rowsetKey   = 'R'
	bitmapKey   = 'B'
	txnKey      = 'X'
	preparedKey = 'P'
	labelKey    = 'L'
	recordKey   = 'U'
)

func appendNumbers(dst []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		dst = binary.BigEndian.AppendUint64(dst, n)
	}
	return dst
}

func numberKey(kind byte, numbers ...uint64) []byte {
	return appendNumbers(append(make([]byte, 0, 32), kind), numbers...)
}

// numberAt returns the ith number of a key or value that is long enough.
func numberAt(b []byte, i int) uint64 { return binary.BigEndian.Uint64(b[8*i:]) }

func idKey(kind byte, id rowset.ID, numbers ...uint64) []byte {
	return appendNumbers(append(numberKey(kind), id[:]...), numbers...)
}

// prefixEnd returns the least key above all that start with prefix, or nil if there is none.
func prefixEnd(prefix []byte) []byte {
	for end := bytes.Clone(prefix); len(end) > 0; end = end[:len(end)-1] {
		if end[len(end)-1]++; end[len(end)-1] != 0 {
			return end
		}
	}
	return nil
}
