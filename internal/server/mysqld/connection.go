package mysqld

import (
	"bufio"
	"context"
	"errors"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/session"
)

var (
	longAgo = time.Unix(1, 0)
	errGone = errors.New("the client went away")
)

// connection is one client.
type connection struct {
	wire
	server *Server
	socket *socket
	// Cancelling ctx closes the socket.
	ctx    context.Context
	cancel context.CancelCauseFunc

	admitted     bool
	capabilities uint32
	extensions   uint32
	session      *session.Session
	results      resultWriter
	prepared     map[uint32]*prepared
	lastPrepared uint32
	longData     int // The bytes that wait in prepared.

	mu        sync.Mutex // Shares the rest with the patrol.
	busy      bool
	idleLimit time.Duration
	idleSince time.Time     // Zero until the patrol sees the connection idle.
	watched   chan struct{} // Closed when a running watch ends.
}

func (c *connection) open(v *mysql.Conn, user *auth.User) {
	c.conn, c.reader = v.Conn, bufio.NewReaderSize(v.Conn, 16<<10)
	c.admitted, c.socket.trusted, c.capabilities = true, true, v.Capabilities
	c.extensions = c.socket.answer.extensions()
	c.prepared, c.results.connection = map[uint32]*prepared{}, c
	c.session = c.server.sessions.Open(user, session.Client{
		ID: v.ConnectionID, Address: v.RemoteAddr().String(), LocalAddress: v.Conn.LocalAddr().String(),
		Disconnect: func() { c.cancel(session.ErrKilled) },
	})
}

func (c *connection) serve() {
	defer func() {
		if r := recover(); r != nil {
			c.server.options.Logger.Error("MySQL connection panicked", "panic", r, "stack", string(debug.Stack()))
		}
	}()
	for err := c.socket.SetDeadline(time.Time{}); err == nil; err = c.flush() {
		c.becomeIdle()
		message, err := c.read()
		switch {
		case errors.Is(err, errTooLarge):
			c.writeError(err)
		case err != nil || len(message) == 0 || message[0] == mysql.ComQuit:
			return
		default:
			c.becomeBusy()
			c.obey(message[0], message[1:])
		}
	}
}

func (c *connection) becomeBusy() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.busy = true
}

func (c *connection) becomeIdle() {
	settings := c.session.Settings()
	c.readLimit, c.writeLimit = settings.ReadTimeout, settings.WriteTimeout
	c.mu.Lock()
	watched := c.watched
	c.busy, c.watched, c.idleSince, c.idleLimit = false, nil, time.Time{}, settings.IdleTimeout
	c.mu.Unlock()
	if watched != nil {
		_ = c.socket.SetReadDeadline(longAgo)
		<-watched
		_ = c.socket.SetReadDeadline(time.Time{})
	}
}

// inspect starts to watch a connection that is found busy, and ends one that has been idle too long.
func (c *connection) inspect(now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.busy && c.watched == nil:
		c.watched = make(chan struct{})
		go c.watch(c.watched)
	case c.busy:
	case c.idleSince.IsZero():
		c.idleSince = now
	case c.idleLimit > 0 && now.Sub(c.idleSince) > c.idleLimit:
		c.cancel(nil)
	}
}

// watch cancels the running command if the client hangs up. What the client sends meanwhile stays in the reader.
func (c *connection) watch(done chan struct{}) {
	defer close(done)
	if _, err := c.reader.Peek(c.reader.Size()); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		c.cancel(errGone)
	}
}
