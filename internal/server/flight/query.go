package flight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	arrowgo "github.com/apache/arrow-go/v18/arrow"
	arrowflight "github.com/apache/arrow-go/v18/arrow/flight"
	pb "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"github.com/doric-db/doric/internal/format/arrow"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session"
)

// unpack returns the Flight SQL message that some bytes hold.
func unpack(data []byte) (proto.Message, error) {
	var packed anypb.Any
	if err := proto.Unmarshal(data, &packed); err != nil {
		return nil, fmt.Errorf("not a Flight SQL message: %w", err)
	}
	m, err := packed.UnmarshalNew()
	if err != nil {
		return nil, fmt.Errorf("the message %q is %w", packed.TypeUrl, sql.ErrUnsupported)
	}
	if t, is := m.(interface{ GetTransactionId() []byte }); is && len(t.GetTransactionId()) > 0 {
		return nil, fmt.Errorf("a transaction of several statements is %w", sql.ErrUnsupported)
	}
	return m, nil
}

func pack(m proto.Message) ([]byte, error) {
	packed, err := anypb.New(m)
	if err != nil {
		return nil, err
	}
	return proto.Marshal(packed)
}

func unsupported(m proto.Message) error {
	return fmt.Errorf("%s is %w here", m.ProtoReflect().Descriptor().Name(), sql.ErrUnsupported)
}

func serialize(schema *arrowgo.Schema) []byte {
	return arrowflight.SerializeSchema(schema, memory.DefaultAllocator)
}

// tableOf returns the table of a path: its name, after its database or not.
func tableOf(path []string) (sql.TableName, error) {
	if len(path) < 1 || len(path) > 2 {
		return sql.TableName{}, fmt.Errorf("a path is a database and a table, not %q", path)
	}
	return sql.TableName{Database: strings.Join(path[:len(path)-1], ""), Name: path[len(path)-1]}, nil
}

func selectAll(table sql.TableName) string {
	if table.Database == "" {
		return "SELECT * FROM " + sql.QuoteName(table.Name)
	}
	return "SELECT * FROM " + sql.QuoteName(table.Database) + "." + sql.QuoteName(table.Name)
}

// commandOf returns what a descriptor asks for. For clients of plain Flight, which have no Flight SQL
// messages at hand, a path stands for a whole table and a command may be the text of a statement.
func commandOf(d *pb.FlightDescriptor) (proto.Message, error) {
	if d.GetType() == pb.FlightDescriptor_PATH {
		table, err := tableOf(d.Path)
		return &pb.CommandStatementQuery{Query: selectAll(table)}, err
	}
	if packed := new(anypb.Any); proto.Unmarshal(d.GetCmd(), packed) != nil || !strings.Contains(packed.TypeUrl, "/arrow.flight.") {
		return &pb.CommandStatementQuery{Query: string(d.GetCmd())}, nil
	}
	return unpack(d.Cmd)
}

// withStatement calls use, in the session's turn, with the statement that a command gives or names.
func (c *client) withStatement(ctx context.Context, command proto.Message, use func(*statement) error) error {
	return c.inTurn(ctx, func() error {
		switch m := command.(type) {
		case interface{ GetQuery() string }:
			prepared, err := c.session.Prepare(ctx, m.GetQuery())
			if err != nil {
				return err
			}
			return use(&statement{Prepared: prepared})
		case interface{ GetPreparedStatementHandle() []byte }:
			if st := c.statements[string(m.GetPreparedStatementHandle())]; st != nil {
				return use(st)
			}
			return errNoStatement
		default:
			return unsupported(command)
		}
	})
}

// statement is a prepared statement, and the values that were last bound to it.
type statement struct {
	*session.Prepared
	args []*expr.Expr
}

// answer pins a query, and runs any other statement at once.
func (st *statement) answer(ctx context.Context) (answer, *session.Header, error) {
	if st.ReadsOnly() {
		pinned, err := st.Pin(ctx, st.args)
		if err != nil {
			return nil, nil, err
		}
		return pinned, pinned.Header, nil
	}
	var l listed
	_, err := st.Execute(ctx, st.args, &l.Rows)
	if l.Header == nil {
		l.Rows = statusResult()
	}
	return &l, l.Header, err
}

// keepHeader asks that a result outlive the reading of its endpoints, so that a failed task can read one again.
const keepHeader = "doric-keep-result"

// GetFlightInfo starts a statement or a catalog call.
func (s *Server) GetFlightInfo(ctx context.Context, d *pb.FlightDescriptor) (*pb.FlightInfo, error) {
	command, err := commandOf(d)
	if err != nil {
		return nil, err
	}
	info := &pb.FlightInfo{FlightDescriptor: d, TotalRecords: -1, TotalBytes: -1}
	if schema := catalogSchema(command); schema != nil {
		info.Schema, info.Endpoint = serialize(schema), []*pb.FlightEndpoint{{Ticket: &pb.Ticket{Ticket: d.Cmd}}}
		return info, nil
	}
	c := clientOf(ctx)
	return info, c.withStatement(ctx, command, func(st *statement) error {
		a, header, err := st.answer(ctx)
		if err != nil {
			return err
		}
		r, err := s.results.add(a, c.user, slices.Contains(metadata.ValueFromIncomingContext(ctx, keepHeader), "true"))
		if err != nil {
			return err
		}
		info.Schema, info.Ordered = serialize(arrow.Schema(header.Fields)), a.Parts() == 1
		info.Endpoint, err = endpointsOf(r)
		return err
	})
}

// endpointsOf gives no location, which means this server.
func endpointsOf(r *result) ([]*pb.FlightEndpoint, error) {
	endpoints := make([]*pb.FlightEndpoint, r.Parts())
	for part := range endpoints {
		ticket, err := pack(&pb.TicketStatementQuery{StatementHandle: r.handle(part)})
		if err != nil {
			return nil, err
		}
		endpoints[part] = &pb.FlightEndpoint{Ticket: &pb.Ticket{Ticket: ticket}}
		if pinned, is := r.answer.(*session.Pinned); is && len(pinned.Tablets) > 0 {
			endpoints[part].AppMetadata = fmt.Appendf(nil, `{"tablet":%d}`, pinned.Tablets[part])
		}
	}
	return endpoints, nil
}

// GetSchema describes a result without running anything.
func (*Server) GetSchema(ctx context.Context, d *pb.FlightDescriptor) (*pb.SchemaResult, error) {
	command, err := commandOf(d)
	if err != nil {
		return nil, err
	}
	if schema := catalogSchema(command); schema != nil {
		return &pb.SchemaResult{Schema: serialize(schema)}, nil
	}
	var reply pb.SchemaResult
	return &reply, clientOf(ctx).withStatement(ctx, command, func(st *statement) error {
		if st.Header == nil {
			return fmt.Errorf("describing this statement before it runs is %w", sql.ErrUnsupported)
		}
		reply.Schema = serialize(arrow.Schema(st.Header.Fields))
		return nil
	})
}

// DoGet streams one endpoint.
func (s *Server) DoGet(ticket *pb.Ticket, stream pb.FlightService_DoGetServer) error {
	command, err := unpack(ticket.Ticket)
	if err != nil {
		return err
	}
	ctx, c := stream.Context(), clientOf(stream.Context())
	t, isResult := command.(*pb.TicketStatementQuery)
	if !isResult {
		return s.sendQueued(ctx, stream, func(ctx context.Context, q *queue) error { return s.sendCatalog(ctx, c, command, q) })
	}
	return s.results.read(ctx, t.StatementHandle, c.user, func(ctx context.Context, a answer, part int) error {
		return s.sendQueued(ctx, stream, func(ctx context.Context, q *queue) error { return a.Run(ctx, part, addressesOf(ctx), q) })
	})
}
