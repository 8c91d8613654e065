// Package flight serves Arrow Flight SQL. It translates: sessions run the statements.
//
// Every endpoint of a result reads the snapshots that were pinned when it was asked for. Nothing
// that a client abandons is held for long, and a slow reader costs one bounded queue.
package flight

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	pb "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	"github.com/doric-db/doric/column/budget"
	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session"
)

// Options configures a Server. The zero value gives the defaults.
type Options struct {
	// TLS, if set, is required of every client.
	TLS *tls.Config
	// QueueBatches is how many batches may wait for a client before its query does (max_memory_sink_batch_count): 20.
	QueueBatches func() int
	// ResultIdle is how long a result may lie unread, or its reader stall: 5 minutes.
	ResultIdle func() time.Duration
	// UploadIdle is how long an incoming stream may send nothing: 20 minutes.
	UploadIdle func() time.Duration
	// Memory is charged with the batches that wait.
	Memory  *budget.Budget
	Version string
	Logger  *slog.Logger
}

// Limits on what clients send.
const (
	maxMessageBytes = 1 << 30
	maxHeaderBytes  = 64 << 10
	maxStreams      = 256 // On one connection.
	// greetingTime is for TLS and the start of HTTP/2.
	greetingTime = 10 * time.Second
)

// Server is the Flight front of a node.
type Server struct {
	pb.UnimplementedFlightServiceServer

	options  Options
	sessions *session.Service
	users    *auth.Users
	grpc     *grpc.Server
	clients  clients
	results  results

	queues, queued, bytesSent atomic.Int64
	uploadsMu                 sync.Mutex
	uploads                   map[string]int64 // By the client's address.
}

func orDefault[T any](setting func() T, value T) func() T {
	if setting == nil {
		return func() T { return value }
	}
	return setting
}

// New returns a server that is not yet listening.
func New(sessions *session.Service, users *auth.Users, options Options) *Server {
	options.QueueBatches = orDefault(options.QueueBatches, 20)
	options.ResultIdle = orDefault(options.ResultIdle, 5*time.Minute)
	options.UploadIdle = orDefault(options.UploadIdle, 20*time.Minute)
	options.Logger = cmp.Or(options.Logger, slog.Default())
	s := &Server{options: options, sessions: sessions, users: users, uploads: map[string]int64{}}
	s.clients = clients{byToken: map[string]*client{}, byLogin: map[login]*client{}}
	s.results = results{idle: options.ResultIdle, byID: map[string]*result{}}
	settings := []grpc.ServerOption{
		grpc.InTapHandle(s.authenticate), // Before any message is read.
		grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (reply any, err error) {
			defer s.endCall(&err)
			if err := s.beginCall(ctx); err != nil {
				return nil, err
			}
			return handle(ctx, request)
		}),
		grpc.StreamInterceptor(func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) (err error) {
			defer s.endCall(&err)
			if err := s.beginCall(stream.Context()); err != nil {
				return err
			}
			return handle(server, stream)
		}),
		grpc.ForceServerCodecV2(newCodec()),
		grpc.MaxRecvMsgSize(maxMessageBytes),
		grpc.MaxHeaderListSize(maxHeaderBytes),
		grpc.ConnectionTimeout(greetingTime),
		grpc.MaxConcurrentStreams(maxStreams),
		grpc.WriteBufferSize(512 << 10), // Fewer system calls for large results.
		grpc.ReadBufferSize(256 << 10),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: time.Minute, MaxConnectionIdle: tokenIdle}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
		grpc.WaitForHandlers(true),
	}
	if options.TLS != nil {
		settings = append(settings, grpc.Creds(credentials.NewTLS(options.TLS)))
	}
	s.grpc = grpc.NewServer(settings...)
	pb.RegisterFlightServiceServer(s.grpc, s)
	return s
}

// Serve serves until Close.
func (s *Server) Serve(listener net.Listener) error { return s.grpc.Serve(listener) }

// Close cancels every call, waits for them to end, and drops the sessions and results.
func (s *Server) Close() error {
	s.grpc.Stop()
	s.clients.closeAll()
	s.results.dropAll()
	return nil
}

// Stats holds the gauges and counters.
type Stats struct {
	// Uploads are incoming streams, and Uploaders the connections that have any.
	Uploads, Uploaders int64
	// Results are held for their readers. Expired ones were dropped because none came.
	Results, Expired int64
	// Queues are the endpoints being read. QueuedBatches are made, and not yet handed to the connection.
	Queues, QueuedBatches int64
	BytesSent             int64
}

// Stats returns the gauges and counters.
func (s *Server) Stats() Stats {
	stats := Stats{Queues: s.queues.Load(), QueuedBatches: s.queued.Load(), BytesSent: s.bytesSent.Load()}
	stats.Results, stats.Expired = s.results.counts()
	s.uploadsMu.Lock()
	defer s.uploadsMu.Unlock()
	for _, n := range s.uploads {
		stats.Uploads, stats.Uploaders = stats.Uploads+n, stats.Uploaders+1
	}
	return stats
}

// endCall is deferred by every call. It gives an error its status, and lets a panic fail that call alone.
func (s *Server) endCall(err *error) {
	if r := recover(); r != nil {
		s.options.Logger.Error("Flight call panicked", "panic", r, "stack", string(debug.Stack()))
		*err = status.Errorf(codes.Internal, "internal error: %v", r)
	}
	*err = toStatus(*err)
}

// errorCodes holds the kinds of error that clients act on. Any other is the request's own fault, as far as can be told.
var errorCodes = []struct {
	kind error
	code codes.Code
}{
	{auth.ErrLogin, codes.Unauthenticated},
	{auth.ErrForbidden, codes.PermissionDenied},
	{engine.ErrNoDatabase, codes.NotFound},
	{engine.ErrNoTable, codes.NotFound},
	{engine.ErrDatabaseExists, codes.AlreadyExists},
	{engine.ErrTableExists, codes.AlreadyExists},
	{engine.ErrDiskFull, codes.ResourceExhausted},
	{budget.ErrExceeded, codes.ResourceExhausted},
	{session.ErrTooManyPrepared, codes.ResourceExhausted},
	{sql.ErrUnsupported, codes.Unimplemented},
	{session.ErrKilled, codes.Canceled},
	{context.Canceled, codes.Canceled},
	{session.ErrTimeout, codes.DeadlineExceeded},
	{context.DeadlineExceeded, codes.DeadlineExceeded},
}

func toStatus(err error) error {
	if err == nil {
		return nil
	}
	code := codes.InvalidArgument
	if s, found := status.FromError(err); found {
		return s.Err()
	}
	if _, inUse := errors.AsType[*engine.LabelError](err); inUse {
		code = codes.AlreadyExists
	}
	for _, known := range errorCodes {
		if errors.Is(err, known.kind) {
			code = known.code
			break
		}
	}
	const longest = 2000 // A status travels in a header, which clients limit to 8 KiB, and a byte may take three there.
	text := err.Error()
	return status.Error(code, strings.ToValidUTF8(text[:min(len(text), longest)], ""))
}
