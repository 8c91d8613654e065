package flight

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	pb "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/session"
)

// Few clients say when they are done, so a token lapses when it has been idle, or is the idlest of too many.
const (
	tokenIdle = 8 * time.Hour
	maxTokens = 1024
)

// client is what a token stands for: a session, and its prepared statements.
type client struct {
	token string
	login login
	user  *auth.User
	used  time.Time // Guarded by clients.mu.
	timer *time.Timer

	turn       chan struct{} // Held to use the rest, since a session runs one statement at a time.
	session    *session.Session
	statements map[string]*statement
}

// login is a user on one connection. Calls that repeat a password instead of the token share a session by it.
type login struct {
	address string
	user    string
	serial  uint64
}

// inTurn calls use when no other call is using the session.
func (c *client) inTurn(ctx context.Context, use func() error) error {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
		return use()
	case <-ctx.Done():
		return ctx.Err()
	}
}

type clients struct {
	mu      sync.Mutex
	byToken map[string]*client
	byLogin map[login]*client
}

// touch returns c, which may be nil, as just used.
func (cs *clients) touch(c *client) *client {
	if c != nil {
		c.used = time.Now()
		c.timer.Reset(tokenIdle)
	}
	return c
}

func (cs *clients) find(token string) *client {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return cs.touch(cs.byToken[token])
}

// open returns the client of a login, or a new one if there is none or fresh is set.
func (cs *clients) open(sessions *session.Service, user *auth.User, from session.Client, fresh bool) *client {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	key := login{from.Address, user.Name, user.Serial}
	if c := cs.byLogin[key]; c != nil && !fresh {
		return cs.touch(c)
	}
	if len(cs.byToken) >= maxTokens {
		var idlest *client
		for _, c := range cs.byToken {
			if idlest == nil || c.used.Before(idlest.used) {
				idlest = c
			}
		}
		cs.closeLocked(idlest)
	}
	c := &client{token: rand.Text(), login: key, user: user, used: time.Now(), turn: make(chan struct{}, 1), statements: map[string]*statement{}}
	from.Disconnect = func() { cs.close(c) }
	c.session, c.timer = sessions.Open(user, from), time.AfterFunc(tokenIdle, from.Disconnect)
	cs.byToken[c.token], cs.byLogin[key] = c, c
	return c
}

func (cs *clients) close(c *client) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.closeLocked(c)
}

func (cs *clients) closeLocked(c *client) {
	if delete(cs.byToken, c.token); cs.byLogin[c.login] == c {
		delete(cs.byLogin, c.login)
	}
	c.timer.Stop()
	c.session.Close()
}

func (cs *clients) closeAll() {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for _, c := range cs.byToken {
		cs.closeLocked(c)
	}
}

type clientKey struct{}

func clientOf(ctx context.Context) *client { return ctx.Value(clientKey{}).(*client) }

func addressesOf(ctx context.Context) (from session.Client) {
	if p, found := peer.FromContext(ctx); found {
		from.Address, from.LocalAddress = p.Addr.String(), p.LocalAddr.String()
	}
	return from
}

const (
	authorization = "authorization"
	bearer        = "Bearer "
)

// authenticate finds the client of a call from its headers. It runs on the connection's reader, and never waits.
func (s *Server) authenticate(ctx context.Context, call *tap.Info) (context.Context, error) {
	err := status.Error(codes.Unauthenticated, "log in: send the header authorization with Basic credentials, or with the Bearer token that they earned")
	for _, header := range call.Header.Get(authorization) {
		var c *client
		if c, err = s.identify(ctx, header, strings.HasSuffix(call.FullMethodName, "/Handshake")); err == nil {
			return context.WithValue(ctx, clientKey{}, c), nil
		}
	}
	return ctx, toStatus(err)
}

func (s *Server) identify(ctx context.Context, header string, isHandshake bool) (*client, error) {
	if token, isToken := strings.CutPrefix(header, bearer); isToken {
		c := s.clients.find(token)
		if c == nil {
			return nil, status.Error(codes.Unauthenticated, "the token is unknown or has lapsed: log in again")
		}
		_, err := s.users.Current(c.user)
		return c, err
	}
	// Some clients leave out Base64's padding.
	padding := strings.Repeat("=", -len(strings.TrimPrefix(header, "Basic "))&3)
	name, password, _ := (&http.Request{Header: http.Header{"Authorization": {header + padding}}}).BasicAuth()
	user, err := s.users.Login(name, password)
	if err != nil {
		return nil, err
	}
	return s.clients.open(s.sessions, user, addressesOf(ctx), isHandshake), nil
}

// beginCall answers with the token.
func (*Server) beginCall(ctx context.Context) error {
	return grpc.SetHeader(ctx, metadata.Pairs(authorization, bearer+clientOf(ctx).token))
}

// Handshake has nothing to add to the headers, which carry the password one way and the token the other.
func (*Server) Handshake(stream pb.FlightService_HandshakeServer) error {
	if err := stream.SendHeader(nil); err != nil {
		return err
	}
	if _, err := stream.Recv(); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	return stream.Send(&pb.HandshakeResponse{})
}
