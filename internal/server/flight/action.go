package flight

import (
	"context"
	"crypto/rand"
	"fmt"
	"strconv"

	arrowflight "github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	pb "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/arrow"
	"github.com/doric-db/doric/internal/query/sql"
)

var errNoStatement = status.Error(codes.NotFound, "the prepared statement is unknown: it was closed, or belongs to another token")

// actions take the body of a request, and return that of the reply, if there is one.
var actions = []struct {
	name string
	do   func(s *Server, ctx context.Context, body []byte) ([]byte, error)
}{
	{flightsql.CreatePreparedStatementActionType, (*Server).prepare},
	{flightsql.ClosePreparedStatementActionType, (*Server).closeStatement},
	{arrowflight.CancelFlightInfoActionType, (*Server).cancel},
	{arrowflight.CloseSessionActionType, (*Server).closeSession},
}

// ListActions names what DoAction does.
func (*Server) ListActions(_ *pb.Empty, stream pb.FlightService_ListActionsServer) error {
	for _, a := range actions {
		if err := stream.Send(&pb.ActionType{Type: a.name}); err != nil {
			return err
		}
	}
	return nil
}

// DoAction prepares, closes or cancels something.
func (s *Server) DoAction(request *pb.Action, stream pb.FlightService_DoActionServer) error {
	for _, a := range actions {
		if a.name == request.Type {
			reply, err := a.do(s, stream.Context(), request.Body)
			if err != nil || reply == nil {
				return err
			}
			return stream.Send(&pb.Result{Body: reply})
		}
	}
	return fmt.Errorf("the action %q is %w", request.Type, sql.ErrUnsupported)
}

func (*Server) prepare(ctx context.Context, body []byte) (reply []byte, _ error) {
	request, err := unpack(body)
	if err != nil {
		return nil, err
	}
	if _, is := request.(*pb.ActionCreatePreparedStatementRequest); !is {
		return nil, unsupported(request)
	}
	c := clientOf(ctx)
	err = c.withStatement(ctx, request, func(st *statement) (err error) {
		if err := st.Keep(); err != nil {
			return err
		}
		handle := rand.Text()
		c.statements[handle] = st
		described := &pb.ActionCreatePreparedStatementResult{PreparedStatementHandle: []byte(handle)}
		if st.Header != nil {
			described.DatasetSchema = serialize(arrow.Schema(st.Header.Fields))
		}
		parameters := make([]column.Field, st.Params) // Values of any type may be bound; text converts to all.
		for i := range parameters {
			parameters[i] = column.Field{Name: strconv.Itoa(i + 1), Type: column.Of(column.String)}
		}
		described.ParameterSchema = serialize(arrow.Schema(parameters))
		reply, err = pack(described)
		return err
	})
	return reply, err
}

func (*Server) closeStatement(ctx context.Context, body []byte) ([]byte, error) {
	m, err := unpack(body)
	if err != nil {
		return nil, err
	}
	request, is := m.(*pb.ActionClosePreparedStatementRequest)
	if !is {
		return nil, unsupported(m)
	}
	c := clientOf(ctx)
	return nil, c.inTurn(ctx, func() error {
		if st := c.statements[string(request.PreparedStatementHandle)]; st != nil {
			st.Close()
			delete(c.statements, string(request.PreparedStatementHandle))
		}
		return nil
	})
}

func (s *Server) cancel(ctx context.Context, body []byte) ([]byte, error) {
	var request pb.CancelFlightInfoRequest
	if err := proto.Unmarshal(body, &request); err != nil {
		return nil, err
	}
	for _, endpoint := range request.GetInfo().GetEndpoint() {
		m, _ := unpack(endpoint.GetTicket().GetTicket())
		if ticket, is := m.(*pb.TicketStatementQuery); is && s.results.cancel(ticket.StatementHandle, clientOf(ctx).user) {
			return proto.Marshal(&pb.CancelFlightInfoResult{Status: pb.CancelStatus_CANCEL_STATUS_CANCELLED})
		}
	}
	return nil, errNoResult
}

func (s *Server) closeSession(ctx context.Context, _ []byte) ([]byte, error) {
	s.clients.close(clientOf(ctx))
	return proto.Marshal(&pb.CloseSessionResult{Status: pb.CloseSessionResult_CLOSED})
}
