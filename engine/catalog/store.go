package catalog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/meta"
)

// Save adds to a batch what turns the stored definition old, which may be nil, into t.
// Partitions are stored one by one, so that adding one does not rewrite the rest.
func (t *Table) Save(batch *meta.Batch, old *Table) {
	batch.PutTable(t.ID, t)
	stored := map[uint64]*Partition{}
	if old != nil {
		for _, p := range old.Partitions {
			stored[p.ID] = p
		}
	}
	for _, p := range t.Partitions {
		if stored[p.ID] != p {
			batch.PutPartition(t.ID, p.ID, p)
		}
		delete(stored, p.ID)
	}
	for id := range stored {
		batch.DeletePartition(t.ID, id)
	}
}

// Load is the reverse of Save.
func Load(stored meta.Table) (*Table, error) {
	t, err := load(stored)
	if err != nil {
		return nil, fmt.Errorf("definition of table %d: %w: %w", stored.ID, column.ErrCorrupt, err)
	}
	return t, nil
}

func load(stored meta.Table) (*Table, error) {
	t := &Table{Schema: &column.Schema{}}
	if err := json.Unmarshal(stored.Definition, t); err != nil {
		return nil, err
	}
	if err := t.derive(); err != nil {
		return nil, err
	}
	for _, data := range stored.Partitions {
		var read Partition
		if err := json.Unmarshal(data, &read); err != nil {
			return nil, err
		}
		p, err := t.parsePartition(read.PartitionSpec)
		if err != nil {
			return nil, err
		}
		p.ID = read.ID
		t.Partitions = append(t.Partitions, p)
	}
	slices.SortStableFunc(t.Partitions, func(a, b *Partition) int { return bytes.Compare(a.low, b.low) })
	return t, t.indexLists()
}
