package metrics

import "github.com/doric-db/doric/engine"

const openHandles = "File handles kept open under a directory."

func tiering(s sink, e *engine.Stats) {
	s.gauge("remote_rowsets_num", "Visible rowsets that have cooled.", e.RemoteRowsets)
	s.gauge("disks_remote_used_capacity", "Bytes of those rowsets.", e.RemoteBytes)
	s.counter("remote_storage_request_total", "Requests to the resources that hold cooled rowsets.", e.RemoteRequests)
	s.counter("remote_storage_read_bytes_total", "Bytes read from them.", e.RemoteRead)
	s.counter("remote_storage_write_bytes_total", "Bytes written to them.", e.RemoteWritten)
	s.counter("engine_requests_total", engineRequests, e.Cooldown.Runs, "type", "cooldown", "status", "total")
	s.counter("engine_requests_total", engineRequests, e.Cooldown.Failures, "type", "cooldown", "status", "failed")
	for _, d := range e.FileCache {
		s.gauge("file_cache_segment_reader_cache_size", openHandles, d.Handles, "path", d.Path)
		s.gauge("file_cache_cache_size", "Bytes of remote blocks kept in a directory.", d.Bytes, "path", d.Path)
		s.gauge("file_cache_capacity", "The most that it may keep.", d.Limit, "path", d.Path)
		s.gauge("file_cache_elements", "Blocks kept there.", d.Blocks, "path", d.Path)
		s.counter("file_cache_hit_total", "Reads of a block that was there.", d.Hits, "path", d.Path)
		s.counter("file_cache_miss_total", "Reads that waited for a block to be fetched.", d.Misses, "path", d.Path)
		s.counter("file_cache_removed_elements", "Blocks dropped to make room.", d.Evictions, "path", d.Path)
		s.counter("file_cache_damaged_total", "Blocks that were found damaged and fetched again.", d.Damaged, "path", d.Path)
		s.ratio("file_cache_hits_ratio", "The share of reads that were hits.", d.Hits, d.Hits+d.Misses, "path", d.Path)
	}
}
