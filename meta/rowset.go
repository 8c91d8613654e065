package meta

import (
	"fmt"

	"github.com/doric-db/doric/rowset"
)

// Placement says where a rowset belongs.
type Placement struct {
	Tablet uint64
	// First and Last are the versions that it covers. A tablet's visible rowsets
	// cover 1 to its version, with no gap and no overlap.
	First, Last uint64
	// Txn, if not 0, is the prepared transaction that holds it. It then has no versions.
	Txn uint64
	// Written is when its newest rows were committed, in Unix seconds.
	Written int64
}

const placementSize = 5 * 8

// Rowset is all that is stored about a rowset.
type Rowset struct {
	Placement
	Meta    rowset.Meta
	Deletes rowset.Deletes
	Slots   int // How many pieces Deletes is stored in.
}

// PutRowset stores a rowset, or moves it.
func (b *Batch) PutRowset(p Placement, m *rowset.Meta) {
	var err error
	b.value, err = m.AppendBinary(appendNumbers(b.value[:0], p.Tablet, p.First, p.Last, p.Txn, uint64(p.Written)))
	b.note(err)
	b.set(idKey(rowsetKey, m.ID), b.value)
}

// DeleteRowset deletes a rowset whose deleted rows are in the given number of slots.
func (b *Batch) DeleteRowset(id rowset.ID, slots int) {
	b.delete(idKey(rowsetKey, id))
	b.deleteSlots(id, 0, slots)
}

func (b *Batch) deleteSlots(id rowset.ID, first, end int) {
	for slot := first; slot < end; slot++ {
		b.delete(idKey(bitmapKey, id, uint64(slot)))
	}
}

// maxSlots weighs the pieces that a start must join against rewriting a large bitmap for a small change.
const maxSlots = 128

// AddDeletes stores more deleted rows of a rowset that has used the given number
// of slots, and returns the new number. all includes added.
func (b *Batch) AddDeletes(id rowset.ID, slots int, added, all rowset.Deletes) int {
	if slots >= maxSlots {
		b.deleteSlots(id, 1, slots)
		slots, added = 0, all
	}
	var err error
	b.value, err = added.AppendBinary(b.value[:0])
	b.note(err)
	b.set(idKey(bitmapKey, id, uint64(slots)), b.value)
	return slots + 1
}

// Rowsets returns every rowset, visible or prepared.
func (s *Store) Rowsets() ([]*Rowset, error) {
	const idEnd = 1 + len(rowset.ID{})
	var rowsets []*Rowset
	err := s.scan([]byte{rowsetKey}, func(key, value []byte) error {
		if len(key) != idEnd || len(value) < placementSize {
			return corrupt(key)
		}
		r := &Rowset{Placement: Placement{numberAt(value, 0), numberAt(value, 1), numberAt(value, 2), numberAt(value, 3), int64(numberAt(value, 4))}}
		rowsets = append(rowsets, r)
		return r.Meta.UnmarshalBinary(value[placementSize:])
	})
	if err != nil {
		return nil, err
	}
	rest := rowsets // Both kinds of key are in the order of the IDs.
	err = s.scan([]byte{bitmapKey}, func(key, value []byte) error {
		for len(key) == idEnd+8 && len(rest) > 0 && rest[0].Meta.ID != rowset.ID(key[1:idEnd]) {
			rest = rest[1:]
		}
		if len(key) != idEnd+8 || len(rest) == 0 || numberAt(key[idEnd:], 0) != uint64(rest[0].Slots) {
			return corrupt(key)
		}
		var piece rowset.Deletes
		if err := piece.UnmarshalBinary(value); err != nil {
			return fmt.Errorf("rowset %s: %w", rest[0].Meta.ID, err)
		}
		rest[0].join(piece)
		return nil
	})
	return rowsets, err
}

// join adds a slot's rows in place, since nothing shares the bitmaps yet.
func (r *Rowset) join(piece rowset.Deletes) {
	r.Slots++
	for segment, rows := range piece {
		if have := r.Deletes.Of(segment); have != nil && rows != nil {
			have.Or(rows)
			piece[segment] = nil
		}
	}
	r.Deletes = r.Deletes.Union(piece)
}

// PutVersion stores a tablet's version. A tablet at version 0 has no key.
func (b *Batch) PutVersion(tablet, version uint64) {
	if version == 0 {
		b.delete(numberKey(versionKey, tablet))
	} else {
		b.setNumber(numberKey(versionKey, tablet), version)
	}
}

// Versions returns the version of each tablet that has one.
func (s *Store) Versions() (map[uint64]uint64, error) {
	versions := map[uint64]uint64{}
	return versions, s.scan([]byte{versionKey}, func(key, value []byte) (err error) {
		if len(key) != 1+8 {
			return corrupt(key)
		}
		versions[numberAt(key[1:], 0)], err = decodeNumber(key, value)
		return err
	})
}
