package metrics

import (
	"github.com/doric-db/doric/filecache/objstore"
	"github.com/doric-db/doric/internal/load/bulk"
)

// AddBulkLoads publishes the jobs of LOAD LABEL, and the buckets that they and other statements open.
func (r Registry) AddBulkLoads(jobs *bulk.Manager, objects *objstore.Counters) {
	r.add(func(s sink) {
		j := jobs.Stats()
		s.gauge("bulk_load_jobs", "Bulk loads that have not ended.", j.Pending, "state", "pending")
		s.gauge("bulk_load_jobs", "Bulk loads that have not ended.", j.Loading, "state", "loading")
		s.gauge("broker_count", "Buckets that bulk loads and statements hold connections to.", objects.Open.Load())
	})
}
