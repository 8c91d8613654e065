package flight

import (
	pb "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/clone"
)

// DoExchange ships a table's rowsets to a node that is cloning it.
func (s *Server) DoExchange(stream pb.FlightService_DoExchangeServer) error {
	ctx := stream.Context()
	return clone.Serve(stream, s.options.ResultIdle(), func(database, table string) (*engine.Export, error) {
		return s.sessions.Export(ctx, clientOf(ctx).user, database, table)
	})
}
