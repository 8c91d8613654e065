package mysqld

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"time"

	"github.com/dolthub/vitess/go/mysql"
	vitesslog "github.com/dolthub/vitess/go/vt/log"
	querypb "github.com/dolthub/vitess/go/vt/proto/query"

	"github.com/doric-db/doric/internal/auth"
)

// Limits on a client that has not logged in.
const (
	loginTimeout  = 10 * time.Second
	maxLoginBytes = 128 << 10
)

func init() {
	// Vitess logs only through these variables, and only what the client is told as well.
	printf := func(format string, args ...any) {
		slog.Debug("MySQL handshake", "detail", fmt.Sprintf(format, args...))
	}
	line := func(args ...any) { printf("%s", fmt.Sprint(args...)) }
	vitesslog.Infof, vitesslog.Warningf, vitesslog.Errorf = printf, printf, printf
	vitesslog.Info, vitesslog.Warning, vitesslog.Error = line, line, line
}

// socket is a connection that may send only so much until it has logged in.
type socket struct {
	net.Conn
	allowance int
	trusted   bool
	greeted   bool
	answer    answerStart
}

func (s *socket) Write(p []byte) (int, error) {
	if !s.greeted && len(p) > headerSize { // Vitess writes a packet's header by itself.
		s.greeted, p = true, offerExtensions(p)
	}
	return s.Conn.Write(p)
}

func (s *socket) Read(p []byte) (int, error) {
	if s.trusted {
		return s.Conn.Read(p)
	}
	// Vitess reads the first header by itself, and would allocate whatever size that announces.
	read := s.Conn.Read
	isHeader := s.allowance == maxLoginBytes && len(p) == headerSize
	if isHeader {
		read = func(p []byte) (int, error) { return io.ReadFull(s.Conn, p) }
	}
	n, err := read(p)
	copy(s.answer[min(maxLoginBytes-s.allowance, len(s.answer)):], p[:n])
	if s.allowance -= n; s.allowance < 0 || isHeader && err == nil && binary.LittleEndian.Uint32(p)&maxPacketSize > maxLoginBytes {
		return 0, errors.New("the login is too long")
	}
	return n, err
}

// login is Vitess's handler and its source of users. Vitess never gets to read a
// command, so the methods of Handler that serve commands are left out.
type login struct {
	mysql.Handler
	*Server
}

func (l login) NewConnection(v *mysql.Conn) {
	c := &connection{server: l.Server, socket: v.Conn.(*socket)}
	c.ctx, c.cancel = context.WithCancelCause(l.ctx)
	context.AfterFunc(c.ctx, func() { _ = c.socket.Close() })
	_ = c.socket.SetDeadline(time.Now().Add(loginTimeout))
	v.ClientData, v.ConnectionID, v.StatusFlags = c, l.sessions.NewID(), mysql.ServerStatusAutocommit
}

func (l login) AuthMethods() []mysql.AuthMethod {
	return []mysql.AuthMethod{mysql.NewMysqlNativeAuthMethod(l, l)}
}

func (login) DefaultAuthMethodDescription() mysql.AuthMethodDescription {
	return mysql.MysqlNativePassword
}

// HandleUser takes every name, so that a wrong one looks like a wrong password.
func (login) HandleUser(string, net.Addr) bool { return true }

// identity is a user in the form that Vitess carries.
type identity struct{ *auth.User }

func (i identity) Get() *querypb.VTGateCallerID { return &querypb.VTGateCallerID{Username: i.Name} }

func (l login) UserEntryWithHash(v *mysql.Conn, salt []byte, name string, reply []byte, from net.Addr) (mysql.Getter, error) {
	if l.options.TLS != nil && !v.TLSEnabled() {
		return nil, mysql.NewSQLError(erSecureTransportRequired, mysql.SSUnknownSQLState, "this node requires TLS")
	}
	user, err := l.users.LoginScrambled(name, salt, reply)
	if err != nil {
		l.options.Logger.Warn("MySQL login refused", "client", from.String(), "error", err)
		return nil, toMySQL(err)
	}
	return identity{user}, nil
}

// ConnectionAuthenticated lets Vitess select the database and send its OK. The
// deadline then ends its loop before it has read a byte, and ConnectionClosed takes over.
func (l login) ConnectionAuthenticated(v *mysql.Conn) error {
	c := v.ClientData.(*connection)
	l.mu.Lock()
	defer l.mu.Unlock()
	if limit := l.options.MaxConnections(); len(l.connections) >= limit {
		return mysql.NewSQLError(mysql.ERConCount, "08004", "too many connections: qe_max_connection is %d", limit)
	}
	c.open(v, v.UserData.(identity).User)
	l.connections[c], v.StatusFlags = struct{}{}, c.status()
	return c.socket.SetReadDeadline(longAgo)
}

func (login) ComInitDB(v *mysql.Conn, database string) error {
	c := v.ClientData.(*connection)
	if err := c.session.Use(database); err != nil {
		c.admitted = false
		return toMySQL(err)
	}
	return nil
}

func (login) ConnectionAborted(*mysql.Conn, string) error { return nil }

// ConnectionClosed is called while the connection is still open.
func (l login) ConnectionClosed(v *mysql.Conn) {
	c := v.ClientData.(*connection)
	defer func() {
		l.mu.Lock()
		delete(l.connections, c)
		l.mu.Unlock()
		if c.cancel(nil); c.session != nil {
			c.session.Close()
		}
		l.running.Done()
	}()
	if c.admitted {
		c.serve()
	}
}
