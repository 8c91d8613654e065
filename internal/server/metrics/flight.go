package metrics

import "github.com/doric-db/doric/internal/server/flight"

// AddFlight publishes the Arrow Flight SQL front.
func (r Registry) AddFlight(server *flight.Server) {
	r.add(func(s sink) {
		f := server.Stats()
		s.gauge("data_stream_receiver_count", "Incoming Flight streams.", f.Uploads)
		s.gauge("fragment_endpoint_count", "Flight connections that have an incoming stream.", f.Uploaders)
		s.gauge("active_scan_context_count", "Flight results that are held for their readers, with their snapshots pinned.", f.Results)
		s.gauge("result_block_queue_count", "Flight endpoints being read, each through a bounded queue.", f.Queues)
		s.gauge("flight_queued_batches", "Batches in those queues.", f.QueuedBatches)
		s.counter("flight_sent_bytes", "Bytes of record batches sent to Flight clients.", f.BytesSent)
		s.counter("flight_results_expired_total", "Flight results dropped because nobody read them.", f.Expired)
	})
}
