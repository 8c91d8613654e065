package session

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session/system"
	"github.com/doric-db/doric/internal/session/variables"
)

// Errors that fronts tell apart with errors.Is.
var (
	ErrKilled       = errors.New("the statement was cancelled by KILL")
	ErrTimeout      = errors.New("the statement timed out")
	ErrNoConnection = errors.New("unknown connection or query")
	ErrCannotUndo   = errors.New("ROLLBACK undid nothing")
)

// Client is the other end of a session. Every field is optional.
type Client struct {
	// ID comes from Service.NewID.
	ID uint32
	// Address is the client's, and LocalAddress the one that it connected to.
	Address, LocalAddress string
	// Disconnect is how KILL ends the connection. Any goroutine may call it.
	Disconnect func()
}

// Session is one user's database and variables. It runs one statement at a time.
type Session struct {
	service *Service
	client  Client
	user    *auth.User // As they were when they logged in.

	values        *variables.Values
	userVariables map[string]*expr.Expr
	userBytes     int
	// preparedCount and preparedBytes measure the statements that are kept.
	preparedCount, preparedBytes int
	// began is set between BEGIN and its end, and writes counts the statements that a ROLLBACK would be asked to undo.
	began       bool
	writes      int
	lastQueryID queryID
	found       foundRow

	mu       sync.Mutex // Guards the writing of the rest, and their reading by other sessions.
	database string
	current  *statement
	since    time.Time
}

// Open starts a session for a user who has logged in. The caller must Close it.
func (s *Service) Open(user *auth.User, client Client) *Session {
	if client.ID == 0 {
		client.ID = s.NewID()
	}
	session := &Session{service: s, client: client, user: user, since: time.Now()}
	session.Reset()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions[client.ID] = session
	return session
}

// Close takes the session off the list of processes.
func (s *Session) Close() {
	s.service.mu.Lock()
	defer s.service.mu.Unlock()
	delete(s.service.sessions, s.client.ID)
}

// Reset gives the session the variables of a new one, and keeps its database.
func (s *Session) Reset() {
	s.values, s.userVariables, s.userBytes, s.began, s.writes = s.service.global.Load(), nil, 0, false, 0
}

// Settings returns what the session's variables mean.
func (s *Session) Settings() *variables.Settings { return &s.values.Settings }

// InTransaction reports whether the client has reason to think that a transaction is open.
func (s *Session) InTransaction() bool { return s.began || s.writes > 0 }

// Use selects a database.
func (s *Session) Use(database string) error {
	name := system.Database(database)
	if name == "" {
		if _, err := s.service.options.Engine.Tables(database); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.database = cmp.Or(name, database)
	return nil
}

// Execute runs one statement, and gives its rows to sink.
func (s *Session) Execute(ctx context.Context, text string, sink Sink) (Result, error) {
	return s.run(ctx, &statement{text: text, sink: sink}, func(x *statement) (err error) {
		var params int
		if x.tree, params, err = sql.ParsePrepared(text); err != nil {
			return err
		}
		return x.execute(params)
	})
}

func (s *Session) process() system.Process {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := system.Process{ID: s.client.ID, User: s.user.Name, Address: s.client.Address, Database: s.database, Since: s.since}
	if x := s.current; x != nil {
		p.QueryID, p.Statement = x.id.String(), x.summary()
	}
	return p
}
