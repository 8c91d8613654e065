package flight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	pb "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/budget"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/arrow"
	"github.com/doric-db/doric/internal/format/columnar"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session"
)

// upload is an incoming stream. It is received on a goroutine of its own, since only the end
// of the call can interrupt Recv, and a statement must be able to give up before that.
type upload struct {
	idle     time.Duration
	memory   *budget.Budget
	messages chan *pb.FlightData
	err      error          // Set before messages is closed.
	first    *pb.FlightData // Until its part of the data is read.
}

func (u *upload) receive(stream pb.FlightService_DoPutServer) {
	defer close(u.messages)
	for u.err == nil {
		var m *pb.FlightData
		if m, u.err = stream.Recv(); u.err == nil {
			select {
			case u.messages <- m:
			case <-stream.Context().Done():
				u.err = stream.Context().Err()
			}
		}
	}
}

func (u *upload) next(ctx context.Context) (*pb.FlightData, error) {
	if m := u.first; m != nil {
		u.first = nil
		return m, nil
	}
	select {
	case m, open := <-u.messages:
		if !open {
			return nil, u.err
		}
		return m, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-time.After(u.idle):
		return nil, status.Errorf(codes.DeadlineExceeded, "the client sent nothing for %s", u.idle)
	}
}

// rows returns the Arrow data of the stream.
func (u *upload) rows(ctx context.Context, zone *time.Location) (format.Reader, error) {
	return arrow.NewMessageReader(func() (arrow.Message, error) {
		for {
			if m, err := u.next(ctx); err != nil || len(m.DataHeader) > 0 {
				return arrow.Message{Metadata: m.GetDataHeader(), Body: m.GetDataBody()}, err
			}
		}
	}, columnar.Options{Zone: zone, Memory: u.memory})
}

func (s *Server) countUpload(address string, change int64) {
	s.uploadsMu.Lock()
	defer s.uploadsMu.Unlock()
	if s.uploads[address] += change; s.uploads[address] == 0 {
		delete(s.uploads, address)
	}
}

// DoPut ingests rows, binds parameters, or runs a statement for its count of rows.
func (s *Server) DoPut(stream pb.FlightService_DoPutServer) error {
	ctx := stream.Context()
	address := addressesOf(ctx).Address
	s.countUpload(address, 1)
	defer s.countUpload(address, -1)
	u := &upload{idle: s.options.UploadIdle(), memory: s.options.Memory, messages: make(chan *pb.FlightData)}
	go u.receive(stream)
	first, err := u.next(ctx)
	if errors.Is(err, io.EOF) || err == nil && first.FlightDescriptor == nil {
		return errors.New("the first message of DoPut must have a descriptor")
	} else if err != nil {
		return err
	}
	u.first = first
	reply, err := clientOf(ctx).put(ctx, first.FlightDescriptor, u)
	if err != nil {
		return err
	}
	encoded, err := proto.Marshal(reply)
	if err != nil {
		return err
	}
	return stream.Send(&pb.PutResult{AppMetadata: encoded})
}

func (c *client) put(ctx context.Context, d *pb.FlightDescriptor, u *upload) (proto.Message, error) {
	if d.Type == pb.FlightDescriptor_PATH {
		table, err := tableOf(d.Path)
		if err != nil {
			return nil, err
		}
		return c.ingest(ctx, session.Ingestion{Table: table}, u)
	}
	command, err := unpack(d.Cmd)
	if err != nil {
		return nil, err
	}
	switch m := command.(type) {
	case *pb.CommandStatementIngest:
		in, err := ingestionOf(m)
		if err != nil {
			return nil, err
		}
		return c.ingest(ctx, in, u)
	case *pb.CommandPreparedStatementQuery:
		return &pb.DoPutPreparedStatementResult{PreparedStatementHandle: m.PreparedStatementHandle},
			c.withStatement(ctx, m, func(st *statement) error { return c.bind(ctx, st, u) })
	case *pb.CommandStatementUpdate, *pb.CommandPreparedStatementUpdate:
		var reply pb.DoPutUpdateResult
		return &reply, c.withStatement(ctx, m, func(st *statement) error {
			return c.eachArgs(ctx, st, u, func(args []*expr.Expr) error {
				result, err := st.Execute(ctx, args, discard{})
				if reply.RecordCount += result.Affected; err != nil && reply.RecordCount > 0 {
					return fmt.Errorf("after %d rows were changed: %w", reply.RecordCount, err)
				}
				return err
			})
		})
	default:
		return nil, unsupported(command)
	}
}

type discard struct{}

func (discard) Begin(*session.Header) error { return nil }
func (discard) Write(*column.Batch) error   { return nil }

// eachArgs calls use with each row of an upload, or once with nothing if the statement has no parameters.
func (c *client) eachArgs(ctx context.Context, st *statement, u *upload, use func([]*expr.Expr) error) error {
	if st.Params == 0 {
		return use(nil)
	}
	rows, err := u.rows(ctx, c.session.Settings().Zone)
	if err != nil {
		return fmt.Errorf("the values of the statement's %d parameters: %w", st.Params, err)
	}
	defer rows.Close()
	if err := rows.Select(format.All(rows)); err != nil {
		return err
	}
	return format.Each(rows, func(b *format.Batch, _ format.Decoder) error {
		for i := range b.Rows {
			args := make([]*expr.Expr, len(b.Columns))
			for c, v := range b.Columns {
				args[c] = expr.Constant(v.Slice(i, i+1).Clone())
			}
			if err := use(args); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *client) bind(ctx context.Context, st *statement, u *upload) error {
	st.args = nil
	return c.eachArgs(ctx, st, u, func(args []*expr.Expr) error {
		if st.args != nil {
			st.args = nil
			return fmt.Errorf("more than one row of parameters for a query is %w", sql.ErrUnsupported)
		}
		st.args = args
		return nil
	})
}

func (c *client) ingest(ctx context.Context, in session.Ingestion, u *upload) (*pb.DoPutUpdateResult, error) {
	var reply pb.DoPutUpdateResult
	return &reply, c.inTurn(ctx, func() error {
		in.Open = func(ctx context.Context) (format.Reader, error) { return u.rows(ctx, c.session.Settings().Zone) }
		result, err := c.session.Ingest(ctx, in)
		reply.RecordCount = result.Affected
		return err
	})
}

func ingestionOf(m *pb.CommandStatementIngest) (in session.Ingestion, err error) {
	if m.Temporary || cmp.Or(m.GetCatalog(), catalogName) != catalogName {
		return in, fmt.Errorf("a temporary table, or a catalog other than %s, is %w", catalogName, sql.ErrUnsupported)
	}
	in.Table = sql.TableName{Database: m.GetSchema(), Name: m.Table}
	in.CreateIfMissing = m.TableDefinitionOptions.GetIfNotExist() == pb.CommandStatementIngest_TableDefinitionOptions_TABLE_NOT_EXIST_OPTION_CREATE
	switch m.TableDefinitionOptions.GetIfExists() {
	case pb.CommandStatementIngest_TableDefinitionOptions_TABLE_EXISTS_OPTION_REPLACE:
		in.IfExists = session.ReplaceIfExists
	case pb.CommandStatementIngest_TableDefinitionOptions_TABLE_EXISTS_OPTION_APPEND:
	default: // Also if it is unspecified, as the protocol asks.
		in.IfExists = session.FailIfExists
	}
	for name, value := range m.Options {
		switch spec := &in.Spec; name {
		case "label":
			spec.Label = value
		case "partial_columns":
			spec.Partial, err = strconv.ParseBool(value)
		case "max_filter_ratio":
			spec.MaxFilterRatio, err = strconv.ParseFloat(value, 64)
		default:
			err = sql.ErrUnsupported
		}
		if err != nil {
			return in, fmt.Errorf("the option %q: %w", name, err)
		}
	}
	return in, nil
}
