// Package mysqld serves sessions over the MySQL protocol. It only translates.
//
// Vitess conducts the handshake, TLS and the login. The commands after that are
// served here, because Vitess parses prepared statements with MySQL's grammar,
// hangs up on an error that follows a row, and takes rows one value at a time.
//
// Every command gets exactly one reply, a failed statement leaves its connection
// usable, and a client that goes away takes its statement with it.
package mysqld

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/session"
	"github.com/doric-db/doric/internal/session/variables"
)

// Options configures a Server.
type Options struct {
	// TLS, if set, is required of every client.
	TLS *tls.Config
	// MaxConnections bounds the clients that are logged in (qe_max_connection): 1024.
	MaxConnections func() int
	Logger         *slog.Logger
}

// Server serves MySQL clients.
type Server struct {
	options  Options
	sessions *session.Service
	users    *auth.Users
	ctx      context.Context
	stop     context.CancelCauseFunc
	running  sync.WaitGroup

	mu          sync.Mutex
	connections map[*connection]struct{} // Those that have logged in.
}

var errShutdown = errors.New("the node is shutting down")

// New returns a server that does nothing until Serve.
func New(sessions *session.Service, users *auth.Users, options Options) *Server {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	if options.MaxConnections == nil {
		options.MaxConnections = func() int { return 1024 }
	}
	s := &Server{options: options, sessions: sessions, users: users, connections: map[*connection]struct{}{}}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	return s
}

// Serve accepts connections until Close, and closes the listener.
func (s *Server) Serve(listener net.Listener) error {
	context.AfterFunc(s.ctx, func() { _ = listener.Close() })
	l := login{Server: s}
	front, err := mysql.NewFromListener(doorway{listener, s}, l, l, 0, 0)
	if err != nil {
		return err
	}
	front.ServerVersion, front.TLSConfig = variables.ServerVersion, s.options.TLS
	go s.patrol()
	front.Accept()
	return nil
}

// Close cancels every statement, ends every connection and waits for them.
func (s *Server) Close() error {
	s.mu.Lock()
	s.stop(errShutdown)
	s.mu.Unlock()
	s.running.Wait()
	return nil
}

// doorway is a listener that outlasts a shortage of descriptors, which Vitess would take for the end.
type doorway struct {
	net.Listener
	server *Server
}

func (d doorway) Accept() (net.Conn, error) {
	s := d.server
	for {
		conn, err := d.Listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		}
		if err != nil {
			s.options.Logger.Warn("cannot accept a MySQL connection", "error", err)
			time.Sleep(patrolInterval)
			continue
		}
		s.mu.Lock()
		if err = s.ctx.Err(); err == nil {
			s.running.Add(1)
		}
		s.mu.Unlock()
		if err != nil {
			return nil, errors.Join(err, conn.Close())
		}
		return &socket{Conn: conn, allowance: maxLoginBytes}, nil
	}
}

// patrolInterval is how late a client's departure may be noticed.
const patrolInterval = 100 * time.Millisecond

// patrol looks after slow and idle connections, so that a quick statement pays for no timer or goroutine.
func (s *Server) patrol() {
	ticker := time.NewTicker(patrolInterval)
	defer ticker.Stop()
	for {
		select {
		case <-s.ctx.Done():
			return
		case now := <-ticker.C:
			s.mu.Lock()
			for c := range s.connections {
				c.inspect(now)
			}
			s.mu.Unlock()
		}
	}
}
