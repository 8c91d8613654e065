package metrics

import "github.com/doric-db/doric/engine"

// AddEngine publishes the storage engine that serves dir.
func (r Registry) AddEngine(e *engine.Engine, dir string) {
	r.add(func(s sink) {
		stats := e.Stats()
		storage(s, &stats, dir)
		writes(s, &stats)
		compaction(s, &stats)
		tiering(s, &stats)
	})
}

func storage(s sink, e *engine.Stats, dir string) {
	s.gauge("rowset_count_generated_and_in_use", "Rowset IDs held by loads, prepared loads and compactions.", e.RowsetIDsInUse)
	s.gauge("unused_rowsets_count", "Replaced and dropped rowsets whose files await deletion.", e.UnusedRowsets)
	s.gauge("all_rowsets_num", "Visible rowsets.", e.Rowsets)
	s.gauge("inline_rowsets_num", "Visible rowsets that are stored in the metadata, with no file.", e.InlineRowsets)
	s.gauge("all_segments_num", "Segments of visible rowsets.", e.Segments)
	s.gauge("doris_fe_tablet_num", "Tablets.", e.Tablets)
	s.gauge("pinned_snapshot_count", "Snapshots held by readers.", e.Snapshots)
	s.gauge("file_cache_segment_reader_cache_size", openHandles, e.OpenFiles, "path", dir)
	s.counter("file_handle_cache_miss_total", "Reads that had to open their file.", e.Files.Misses)
	s.gauge("page_cache_bytes", "Memory that holds verified pages.", e.Pages.Bytes)
	s.counter("page_cache_hit_total", "Pages found in memory.", e.Pages.Hits)
	s.counter("page_cache_miss_total", "Pages read from files.", e.Pages.Misses)
	s.counter("page_cache_eviction_total", "Pages dropped to make room.", e.Pages.Evictions)
	s.gauge("disks_total_capacity", "Bytes on the data directory's disk.", e.DiskTotal, "path", dir)
	s.gauge("disks_avail_capacity", "Bytes free on that disk.", e.DiskFree, "path", dir)
	s.gauge("disks_local_used_capacity", "Bytes of the visible rowsets that have not cooled.", e.Bytes-e.RemoteBytes, "path", dir)
	s.gauge("disks_state", "1 while the node takes writes; 0 after its metadata log has failed.", one(!e.ReadOnly), "path", dir)
	const requests, duration = "Requests to the metadata store.", "Microseconds spent on requests to the metadata store."
	s.counter("meta_request_total", requests, e.Meta.Reads, "type", "read")
	s.counter("meta_request_total", requests, e.Meta.Writes, "type", "write")
	s.counter("meta_request_duration", duration, e.Meta.ReadTime.Microseconds(), "type", "read")
	s.counter("meta_request_duration", duration, e.Meta.WriteTime.Microseconds(), "type", "write")
}

const engineRequests = "Operations of the storage engine."

func writes(s sink, e *engine.Stats) {
	s.gauge("load_channel_count", "Loads that are writing.", e.Loads)
	s.gauge("tablet_writer_count", "Tablet writers of those loads.", e.TabletWriters)
	s.gauge("prepared_txn_count", "Two-phase loads that await their commit or abort.", e.PreparedTxns)
	s.gauge("load_memory_bytes", "Memory that holds loaded rows not yet written.", e.LoadMemory)
	s.counter("write_stall_total", "Commits that waited for compaction to catch up.", e.WriteStalls)
	s.counter("commit_group_total", "Groups of commits that shared one sync.", e.CommitGroups)
	s.counter("memtable_flush_total", "Sorted runs written.", e.Flushes)
	s.counter("memtable_flush_duration_us", "Microseconds spent writing sorted runs.", e.FlushTime.Microseconds())
	s.counter("engine_requests_total", engineRequests, e.Commits, "type", "publish", "status", "total")
	s.counter("engine_requests_total", engineRequests, e.Deletes, "type", "delete", "status", "total")
	s.counter("engine_requests_total", engineRequests, e.Alters, "type", "schema_change", "status", "total")
}

func compaction(s sink, e *engine.Stats) {
	s.gauge("tablet_cumulative_max_compaction_score", "The greatest backlog of new rowsets in any tablet.", e.MaxCumulativeScore)
	s.gauge("tablet_base_max_compaction_score", "The greatest backlog for a base compaction in any tablet.", e.MaxBaseScore)
	s.gauge("compaction_failing_tablets", "Tablets whose last compaction failed.", e.FailingTablets)
	for kind, c := range map[string]engine.CompactionStats{"cumulative": e.Cumulative, "base": e.Base} {
		s.counter("compaction_bytes_total", "Bytes that compaction has merged.", c.Bytes, "type", kind)
		s.counter("compaction_deltas_total", "Rowsets that compaction has merged.", c.Rowsets, "type", kind)
		s.counter("engine_requests_total", engineRequests, c.Runs, "type", kind+"_compaction", "status", "total")
		s.counter("engine_requests_total", engineRequests, c.Failures, "type", kind+"_compaction", "status", "failed")
	}
}
