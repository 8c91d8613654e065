package rowset

import "github.com/doric-db/doric/column"

// run is a load's memtable on its way to becoming a segment.
type run struct {
	*memtable
	aggregator *aggregator // Only in an aggregate table.
	segment    int
	records    int64 // What its records will take while it is written.
	charged    int64
}

func newRun(b *builder) (r *run, err error) {
	r = &run{memtable: pooledMemtable(&b.store.memtables, b.Schema)}
	if b.Schema.Model == column.AggregateKeys {
		if r.aggregator, err = newAggregator(b); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// append takes rows of the schema's columns. Nil stands for all of them, except in an aggregate table.
func (r *run) append(batch *column.Batch, rows []uint32) error {
	if r.aggregator != nil {
		return r.aggregator.append(r.memtable, batch, rows)
	}
	r.memtable.append(batch, rows)
	return nil
}

func (r *run) full(b *builder) bool {
	return r.batch.Rows == b.SegmentRows || usedBytes(r.batch.Columns)+r.records >= b.SegmentBytes ||
		r.aggregator != nil && r.aggregator.full(r.memtable)
}

func (r *run) size() int64 {
	if r.aggregator != nil {
		return r.memtable.size() + r.aggregator.size()
	}
	return r.memtable.size() + r.records
}

// rows returns what there is to write, in the stored columns.
func (r *run) rows() *column.Batch {
	if r.aggregator != nil {
		return r.aggregator.rows(r.memtable)
	}
	return r.batch
}

func (r *run) reset() {
	if r.memtable.reset(); r.aggregator != nil {
		r.aggregator.reset()
	}
}
