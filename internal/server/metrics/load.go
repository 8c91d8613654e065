package metrics

import (
	"github.com/doric-db/doric/internal/load"
	"github.com/doric-db/doric/internal/server/streamload"
)

// AddLoader publishes the loads of every source.
func (r Registry) AddLoader(loader *load.Loader) {
	r.add(func(s sink) {
		l := loader.Stats()
		s.counter("push_requests_total", "Loads that have ended.", l.Committed, "status", "SUCCESS")
		s.counter("push_requests_total", "Loads that have ended.", l.Failed, "status", "FAIL")
		s.counter("push_request_duration_us", "Microseconds spent on those loads.", l.Time.Microseconds())
		s.counter("load_rows", "Rows of committed loads.", l.Rows)
		s.counter("load_bytes", "Bytes that committed loads wrote.", l.Bytes)
		s.counter("load_filtered_rows", "Bad rows that committed loads were allowed to drop.", l.FilteredRows)
	})
}

// AddStreamLoad publishes the Stream Load front.
func (r Registry) AddStreamLoad(server *streamload.Server) {
	r.add(func(s sink) {
		l := server.Stats()
		s.gauge("stream_load_pipe_count", "Stream Load bodies being read.", l.Pipes)
		s.gauge("streaming_load_current_processing", "Stream Load requests under way.", l.Running)
		s.counter("streaming_load_requests_total", "Stream Load requests.", l.Requests)
		s.counter("streaming_load_duration_ms", "Milliseconds spent on Stream Load requests.", l.Time.Milliseconds())
		s.counter("stream_load", "Bytes received and rows loaded by Stream Load.", l.Bytes, "type", "receive_bytes")
		s.counter("stream_load", "Bytes received and rows loaded by Stream Load.", l.Rows, "type", "load_rows")
		for step, n := range map[string]int64{"begin": l.Begins, "commit": l.Commits, "rollback": l.Rollbacks} {
			s.counter("stream_load_txn_request", "Steps of Stream Load's transactions.", n, "type", step)
		}
	})
}
