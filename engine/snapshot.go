package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/rowset"
)

// Snapshot is a table at one moment. It is safe for concurrent use.
type Snapshot struct {
	table    *Table
	state    *state
	released atomic.Bool
}

// Snapshot pins the table's newest version, in all its tablets at once, until Release.
func (t *Table) Snapshot() (*Snapshot, error) {
	s := &Snapshot{table: t, state: t.pin()}
	t.engine.counters.snapshots.Add(1)
	if err := s.state.gone(); err != nil {
		s.Release()
		return nil, err
	}
	return s, nil
}

// Definition returns the table's definition at that moment.
func (s *Snapshot) Definition() *catalog.Table { return s.state.def }

// Release unpins the snapshot. Later calls do nothing.
func (s *Snapshot) Release() {
	if !s.released.Swap(true) {
		s.table.unpin(s.state)
		s.table.engine.counters.snapshots.Add(-1)
	}
}

// Scan says what to read.
type Scan struct {
	// Columns are positions in the schema. Blocks number their columns by this list.
	Columns []int
	// Hints let partitions, buckets and segments be skipped. The caller still filters the blocks.
	Hints []column.ColumnPredicate
	// Partitions and Tablets, when not empty, are the only ones read.
	Partitions []string
	Tablets    []uint64
}

// Source is a column.Source over a snapshot, valid until that is released.
type Source struct {
	column.Source
	// Partitions and Tablets count what is left after pruning.
	Partitions, Tablets int
	// Rows is the number of live rows in those tablets; for an aggregate table, before folding.
	Rows int64
}

// Source opens a scan, which waits for remote storage only until ctx ends.
func (s *Snapshot) Source(ctx context.Context, scan Scan) (*Source, error) {
	tablets, partitions, err := s.state.prune(scan)
	if err != nil {
		return nil, err
	}
	source := &Source{Partitions: partitions, Tablets: len(tablets), Rows: liveRows(tablets)}
	source.Source, err = rowset.NewSource(rowset.Scan{Schema: s.state.def.Schema, Columns: scan.Columns, Hints: scan.Hints}, viewsOf(ctx, tablets))
	if err != nil {
		return nil, err
	}
	return source, nil
}

// prune returns the tablets that a scan must read, and how many partitions they are in.
func (s *state) prune(scan Scan) (tablets []*tablet, partitions int, err error) {
	chosen, err := s.def.Choose(scan.Partitions)
	if err != nil {
		return nil, 0, err
	}
	only := slices.Sorted(slices.Values(scan.Tablets))
	for _, id := range only {
		if s.tablet(id) == nil {
			return nil, 0, fmt.Errorf("%w: %d in table %s", ErrNoTablet, id, s.def.Name)
		}
	}
	pruner := s.def.Prune(scan.Columns, scan.Hints)
	var buckets []int
	for _, p := range s.def.Partitions {
		if chosen != nil && !chosen[p.ID] {
			continue
		}
		before, all := len(tablets), s.partition(p)
		buckets = pruner.AppendBuckets(buckets[:0], p)
		for _, bucket := range buckets {
			tb := all[bucket]
			if _, listed := slices.BinarySearch(only, tb.id); !listed && len(only) > 0 {
				continue
			}
			if tb.damage != nil {
				return nil, 0, tb.damage
			}
			tablets = append(tablets, tb)
		}
		partitions += min(1, len(tablets)-before)
	}
	return tablets, partitions, nil
}

func viewsOf(ctx context.Context, tablets []*tablet) [][]rowset.View {
	views := make([][]rowset.View, len(tablets))
	for i, tb := range tablets {
		views[i] = rowset.Within(ctx, tb.views)
	}
	return views
}

func liveRows(tablets []*tablet) (n int64) {
	for _, tb := range tablets {
		n += tb.liveRows()
	}
	return n
}

// Rows returns the number of live rows; for an aggregate table, before folding.
func (s *Snapshot) Rows() int64 { return liveRows(s.state.tablets) }

// Get appends to dst the listed columns of the row of a unique table that has the
// given key, one value per key column, and reports whether there is one.
func (s *Snapshot) Get(ctx context.Context, key []column.Value, columns []int, dst *column.Batch) (bool, error) {
	def := s.state.def
	if def.Schema.Model != column.UniqueKeys || len(key) != def.Schema.Keys {
		return false, errors.New("a lookup needs the whole key of a unique table")
	}
	p, bucket := def.Find(key)
	if p == nil {
		return false, nil
	}
	tb := s.state.partition(p)[bucket]
	if tb.damage != nil {
		return false, tb.damage
	}
	return rowset.Get(def.Schema, rowset.Within(ctx, tb.views), key, columns, dst)
}
