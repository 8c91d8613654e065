package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/doric-db/doric/compaction"
	"github.com/doric-db/doric/engine/catalog"
)

// TabletInfo describes a tablet.
type TabletInfo struct {
	ID, Table, PartitionID     uint64
	Partition                  string
	Bucket                     int
	Version                    uint64
	Rows, Bytes                int64
	Rowsets                    []RowsetInfo
	CumulativeScore, BaseScore int
	// CumulativePoint is the first version after the base rowset.
	CumulativePoint uint64
	// Compacting is the kind of compaction now running, if any.
	Compacting                 CompactionKind
	Cumulative, Base, Cooldown CompactionHistory
}

// CompactionHistory says how one kind of compaction of a tablet last went.
type CompactionHistory struct {
	Success, Failure time.Time
	Error            string
}

// RowsetInfo describes a rowset.
type RowsetInfo struct {
	ID                   string
	Format               string
	First, Last          uint64 // Versions.
	Segments             int
	Overlapping, Remote  bool
	Rows, Deleted, Bytes int64
}

// Tablets describes each tablet, partition by partition.
func (s *Snapshot) Tablets() []TabletInfo {
	infos := make([]TabletInfo, 0, len(s.state.tablets))
	for _, p := range s.state.def.Partitions {
		for _, tb := range s.state.partition(p) {
			infos = append(infos, tb.describe(p))
		}
	}
	return infos
}

// Tablet returns ErrNoTablet if there is no such tablet.
func (e *Engine) Tablet(id uint64) (TabletInfo, error) {
	s, tb, err := e.findTablet(id)
	if err != nil {
		return TabletInfo{}, err
	}
	at := slices.IndexFunc(s.def.Partitions, func(p *catalog.Partition) bool { return id > p.ID && id < p.Tablet(p.Buckets) })
	return tb.describe(s.def.Partitions[at]), nil
}

func (e *Engine) findTablet(id uint64) (*state, *tablet, error) {
	for _, t := range e.allTables() {
		s := t.current.Load()
		if tb := s.tablet(id); tb != nil {
			return s, tb, nil
		}
	}
	return nil, nil, fmt.Errorf("%w: %d", ErrNoTablet, id)
}

func (tb *tablet) describe(p *catalog.Partition) TabletInfo {
	info := TabletInfo{
		ID: tb.id, Table: tb.table.id, PartitionID: p.ID, Partition: p.Name, Bucket: int(tb.id - p.Tablet(0)),
		Version: tb.version(), Rows: tb.liveRows(), CumulativePoint: 1,
	}
	for i, v := range tb.views {
		m := v.Rowset.Meta()
		info.Bytes += m.Bytes()
		info.Rowsets = append(info.Rowsets, RowsetInfo{
			ID: m.ID.String(), Format: m.Format.String(), First: tb.spans[i].first, Last: tb.spans[i].last,
			Segments: len(m.Segments), Overlapping: m.Overlapping, Remote: m.Remote != 0,
			Rows: m.Rows(), Deleted: v.Deletes.Count(), Bytes: m.Bytes(),
		})
	}
	c := &tb.table.engine.compactor
	c.mu.Lock()
	defer c.mu.Unlock()
	scores := compaction.Score(c.candidatesLocked(tb))
	if info.CumulativeScore, info.BaseScore = scores.Cumulative, scores.Base; scores.Point > 0 {
		info.CumulativePoint = tb.spans[scores.Point-1].last + 1
	}
	if info.Cumulative, info.Base, info.Cooldown = tb.cumulative, tb.base, tb.cooldown; len(tb.merges) > 0 {
		info.Compacting = tb.merges[0].kind
	}
	return info
}

// Compacting returns the tablets that are being compacted.
func (e *Engine) Compacting() map[uint64]CompactionKind {
	c := &e.compactor
	c.mu.Lock()
	defer c.mu.Unlock()
	kinds := make(map[uint64]CompactionKind, len(c.busy))
	for u := range c.busy {
		kinds[u.id] = u.merges[0].kind
	}
	return kinds
}
