package node

import (
	"time"

	"github.com/doric-db/doric/internal/config"
	"github.com/doric-db/doric/internal/server/flight"
)

func (n *Node) serveFlight() error {
	if n.flightFront == nil {
		return nil
	}
	c := n.options.Config
	server := flight.New(n.Sessions, n.Users, flight.Options{
		TLS:          n.flightFront.tls,
		QueueBatches: config.SinkBatches.Live(c),
		ResultIdle:   func() time.Duration { return time.Duration(config.ScanIdle.In(c)) * time.Minute },
		UploadIdle:   config.StreamLoadIdle.Live(c),
		Memory:       n.memory.queries,
		Version:      n.options.Version,
		Logger:       n.options.Logger,
	})
	n.metrics.AddFlight(server)
	n.serve(n.flightFront, func() error { return server.Serve(n.flightFront) }, server.Close)
	return nil
}
