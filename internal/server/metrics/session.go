package metrics

import (
	"github.com/doric-db/doric/column/budget"
	"github.com/doric-db/doric/internal/session"
)

// AddSessions publishes the statements of every front, whose queries draw on memory.
func (r Registry) AddSessions(service *session.Service, memory *budget.Budget) {
	r.add(func(s sink) {
		q := service.Stats()
		s.gauge("doris_fe_connection_total", "Open sessions.", q.Sessions)
		s.gauge("plan_fragment_count", "Statements under way.", q.Running)
		s.gauge("result_buffer_block_count", "Query results being sent.", q.Results)
		s.gauge("query_memory_bytes", "Memory that queries have reserved.", memory.Used())
		s.counter("doris_fe_request_total", "Statements that have ended.", q.Statements)
		s.counter("doris_fe_query_total", "Statements that returned rows.", q.Queries)
		s.counter("doris_fe_query_err", "Statements that failed.", q.Failures)
		s.counter("fragment_request_duration_us", "Microseconds spent on statements.", q.Time.Microseconds())
		s.counter("query_sent_rows", "Rows sent to clients.", q.RowsSent)
		s.gauge("schema_cache_size", "Schemas prepared for lookups by key.", q.SchemaCacheSize)
		s.counter("schema_cache_hit_total", "Lookups by key that found their schema prepared.", q.SchemaCacheHits)
		s.counter("schema_cache_miss_total", "Lookups by key that had to prepare their schema.", q.SchemaCacheMisses)
	})
}
