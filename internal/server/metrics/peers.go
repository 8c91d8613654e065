package metrics

import "github.com/doric-db/doric/internal/clone"

// AddPeers publishes the pool of connections to other nodes.
func (r Registry) AddPeers(peers *clone.Peers) {
	r.add(func(s sink) {
		s.gauge("brpc_endpoint_stub_count", "Pooled connections to the nodes that tables are cloned from.", int64(peers.Len()))
	})
}
