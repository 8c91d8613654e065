package metrics

import "github.com/doric-db/doric/internal/load/routine"

// AddRoutineLoad publishes the loads from Kafka, and the files that they use.
func (r Registry) AddRoutineLoad(manager *routine.Manager) {
	r.add(func(s sink) {
		m := manager.Stats()
		s.gauge("routine_load_task_count", "Routine load jobs that are consuming from Kafka.", m.Tasks)
		s.gauge("routine_load_paused_jobs", "Routine load jobs that wait for RESUME.", m.Paused)
		s.counter("routine_load_messages_total", "Kafka messages whose offsets have been committed.", m.Messages)
		s.gauge("small_file_cache_count", "Files from CREATE FILE that are held in memory, verified.", manager.Files.Cached())
	})
}
