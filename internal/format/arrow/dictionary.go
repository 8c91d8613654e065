package arrow

import (
	"fmt"
	"maps"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/columnar"
)

// dictionary is the values that a dictionary had when some message arrived. They never change.
type dictionary struct {
	values *column.Vector
	shared *column.Dictionary // Nil unless vectors can be coded with it.
	share  columnar.Share     // Passed on to the next of its ID.
}

func (r *reader) readDictionary(header table, body []byte) error {
	id, isDelta := header.scalar(0, 8, 0), header.scalar(2, 1, 0) != 0
	f := r.schema.coded[id]
	if f == nil {
		return columnar.Corruptf("no column uses dictionary %d", id)
	}
	d := &dictionary{values: column.NewVector(f.Type), share: columnar.Share{Meter: &r.meter}}
	if old := r.dictionaries[id]; old != nil {
		if d.share = old.share; isDelta {
			d.values = fork(old.values)
		}
	}
	if err := r.extend(d, f, &record{header: header.table(1), body: body}); err != nil {
		return fmt.Errorf("dictionary of column %q: %w", f.Name, err)
	}
	if f.Type.Layout() == column.BytesLayout && len(d.values.Nulls) == 0 {
		d.shared = column.NewDictionary(d.values)
		d.shared.Lasting = true
	}
	r.dictionaries = maps.Clone(r.dictionaries)
	r.dictionaries[id] = d
	return nil
}

// extend copies the one array of a record to the end of d.
func (r *reader) extend(d *dictionary, f *field, from *record) error {
	scratch := &columnar.Meter{Memory: r.Memory, InputBytes: r.inputBytes}
	defer scratch.Release()
	arrays, err := from.arrays([]*field{f}, []bool{true}, &columnar.Share{Meter: scratch})
	if err != nil {
		return err
	}
	added, err := newArrayDecoder(f, r.Zone, scratch).decode(arrays[0], 0, arrays[0].rows, r.dictionaries)
	if err != nil {
		return err
	}
	if err := d.share.HoldBlock(d.values.Size()/2 + columnar.Weigh(added, 0, added.Len())); err != nil {
		return err
	}
	d.values.AppendRange(added, 0, added.Len())
	return nil
}

// fork returns a vector that shares v's rows, and can be appended to while others read v.
func fork(v *column.Vector) *column.Vector {
	f := *v
	f.Children = nil
	for _, child := range v.Children {
		f.Children = append(f.Children, fork(child))
	}
	return &f
}
