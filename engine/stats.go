package engine

import (
	"sync/atomic"
	"time"

	"github.com/doric-db/doric/compaction"
	"github.com/doric-db/doric/filecache"
	"github.com/doric-db/doric/filecache/blockcache"
	"github.com/doric-db/doric/meta"
	"github.com/doric-db/doric/segment"
)

type counters struct {
	begins, commits, aborts, groups atomic.Int64
	deletes, alters, stalls         atomic.Int64
	flushes, flushTime              atomic.Int64
	snapshots, mutations            atomic.Int64 // Under way.
}

// Stats holds the engine's gauges and counters.
type Stats struct {
	Databases, Tables, Tablets, Rowsets, InlineRowsets, Segments int64
	Rows, Bytes                                                  int64
	// The cooled part of those, and the traffic with their resources.
	RemoteRowsets, RemoteSegments, RemoteBytes int64
	RemoteRequests, RemoteRead, RemoteWritten  int64
	FileCache                                  []blockcache.Stats
	// RowsetIDsInUse counts the rowsets being written or prepared, and UnusedRowsets those awaiting deletion.
	RowsetIDsInUse, UnusedRowsets int64
	// Loads counts running transactions, and TabletWriters their writers.
	Loads, PreparedTxns, TabletWriters, Snapshots int64
	LoadMemory                                    int64
	// OpenFiles counts the cached handles of segments; FileCache has those of blocks.
	OpenFiles                        int64
	MaxCumulativeScore, MaxBaseScore int64
	// FailingTablets counts the tablets whose last compaction failed.
	FailingTablets      int64
	DiskTotal, DiskFree int64
	// ReadOnly is set while the metadata store takes no writes.
	ReadOnly                bool
	Begins, Commits, Aborts int64
	// CommitGroups counts the metadata batches that loads have shared.
	CommitGroups    int64
	Deletes, Alters int64
	// WriteStalls counts the commits that were delayed for compaction.
	WriteStalls                int64
	Flushes                    int64
	FlushTime                  time.Duration
	Cumulative, Base, Cooldown CompactionStats
	Files                      filecache.Stats
	Pages                      segment.CacheStats
	Meta                       meta.Stats
}

// CompactionStats counts one kind of compaction. Full compactions count as base ones.
type CompactionStats struct{ Runs, Failures, Rowsets, Bytes int64 }

// Stats walks the tablets and does no I/O but to ask for the disk's free space.
func (e *Engine) Stats() Stats {
	c, disk := &e.counters, e.diskUsage()
	s := Stats{
		Databases: int64(len(e.Databases())), RowsetIDsInUse: int64(e.rowsets.IDs.Count()),
		TabletWriters: int64(e.writers.count()), Snapshots: c.snapshots.Load(), LoadMemory: e.options.LoadMemory.Used(),
		DiskTotal: int64(disk.TotalBytes), DiskFree: int64(disk.AvailBytes), ReadOnly: e.meta.Err() != nil,
		Begins: c.begins.Load(), Commits: c.commits.Load(), Aborts: c.aborts.Load(), CommitGroups: c.groups.Load(),
		Deletes: c.deletes.Load(), Alters: c.alters.Load(), WriteStalls: c.stalls.Load(),
		Flushes: c.flushes.Load(), FlushTime: time.Duration(c.flushTime.Load()),
		Files: e.files.Stats(), Pages: e.pages.Stats(), Meta: e.meta.Stats(),
	}
	traffic := &e.tiers.traffic
	s.RemoteRequests, s.RemoteRead, s.RemoteWritten = traffic.Requests.Load(), traffic.BytesRead.Load(), traffic.BytesWritten.Load()
	s.FileCache, s.OpenFiles = e.tiers.blocks.Stats(), s.Files.Handles
	for _, d := range s.FileCache {
		s.OpenFiles = max(0, s.OpenFiles-d.Handles)
	}
	for _, x := range e.txns.list() {
		if x.describe().State == Prepared {
			s.PreparedTxns++
		} else {
			s.Loads++
		}
	}
	for _, t := range e.allTables() {
		s.Tables++
		for _, tb := range t.current.Load().tablets {
			s.addTablet(tb)
		}
	}
	e.garbage.mu.Lock()
	s.UnusedRowsets = int64(len(e.garbage.unused) + len(e.garbage.inline) + len(e.garbage.remote) + e.garbage.removing)
	e.garbage.mu.Unlock()
	e.compactor.mu.Lock()
	defer e.compactor.mu.Unlock()
	s.Cumulative, s.Base, s.Cooldown = e.compactor.cumulative, e.compactor.base, e.compactor.cooldown
	return s
}

func (s *Stats) addTablet(tb *tablet) {
	s.Tablets++
	s.Rows += tb.liveRows()
	for _, v := range tb.views {
		m := v.Rowset.Meta()
		s.Rowsets++
		s.Bytes += m.Bytes()
		if isRemote(v) {
			s.RemoteRowsets++
			s.RemoteBytes += m.Bytes()
			s.RemoteSegments += int64(len(m.Segments))
		}
		if isInline(v) {
			s.InlineRowsets++
		} else {
			s.Segments += int64(len(m.Segments))
		}
	}
	c := &tb.table.engine.compactor
	c.mu.Lock()
	defer c.mu.Unlock()
	scores := compaction.Score(c.candidatesLocked(tb))
	s.MaxCumulativeScore, s.MaxBaseScore = max(s.MaxCumulativeScore, int64(scores.Cumulative)), max(s.MaxBaseScore, int64(scores.Base))
	if tb.local.failures+tb.remote.failures > 0 || tb.damage != nil {
		s.FailingTablets++
	}
}
