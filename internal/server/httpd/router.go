// Package httpd guards the HTTP front.
//
// A route cannot be added without naming the role that it needs, and no request
// reaches one from a foreign web page: a foreign Origin is refused, and so is a
// Host that is not loopback while root has no password, which stops DNS rebinding.
package httpd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/doric-db/doric/internal/auth"
)

// maxHeaderBytes has room for the columns and jsonpaths of a load into the widest table.
const maxHeaderBytes = 1 << 20

// Router is the HTTP front's handler.
type Router struct {
	users    *auth.Users
	mux      http.ServeMux
	patterns []string
	// patience bounds the reading of a request's header, that of its body, and each write of a reply.
	patience time.Duration
}

// NewRouter returns a router with no routes.
func NewRouter(users *auth.Users) *Router { return &Router{users: users, patience: time.Minute} }

// Patterns returns those of every route.
func (rt *Router) Patterns() []string { return rt.patterns }

// Route is a handler and the conditions for reaching it.
type Route struct {
	// Role is the least that the caller must have.
	Role    auth.Role
	Handler http.HandlerFunc
	// Public, when it returns true, lifts the need to log in.
	Public func() bool
	// Refuse marks a route of the Stream Load protocol, and writes its kind of refusal. Such
	// a route needs credentials even while root has no password.
	Refuse func(w http.ResponseWriter, r *http.Request, status int, err error)
}

// Add adds a route under a pattern of http.ServeMux.
func (rt *Router) Add(pattern string, route Route) {
	if route.Role == 0 {
		panic("httpd: no role for " + pattern)
	}
	rt.patterns = append(rt.patterns, pattern)
	rt.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		refuse := route.Refuse
		if refuse == nil {
			refuse = Refuse
		}
		if route.Public != nil && route.Public() {
			route.Handler(w, r)
			return
		}
		user, err := rt.login(r, route.Refuse == nil)
		if err != nil {
			refuse(w, r, http.StatusUnauthorized, err)
			return
		}
		if err := user.Require(route.Role); err != nil {
			refuse(w, r, http.StatusForbidden, err)
			return
		}
		route.Handler(w, r.WithContext(context.WithValue(r.Context(), userKey{}, user)))
	})
}

// Handle adds an ordinary route.
func (rt *Router) Handle(pattern string, role auth.Role, handler http.HandlerFunc) {
	rt.Add(pattern, Route{Role: role, Handler: handler})
}

type userKey struct{}

// User returns who made a request to a route that is not public.
func User(r *http.Request) *auth.User { return r.Context().Value(userKey{}).(*auth.User) }

var errNoCredentials = errors.New("no valid Basic authorization")

func (rt *Router) login(r *http.Request, optional bool) (*auth.User, error) {
	if name, password, ok := r.BasicAuth(); ok {
		return rt.users.Login(name, password)
	}
	if root := rt.users.Lookup(auth.Root); optional && !root.HasPassword() {
		return root, nil
	}
	return nil, errNoCredentials
}

func (rt *Router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Even a refusal waits for the body, which net/http reads before it answers. A handler may set a later deadline.
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(rt.patience))
	}
	w = timedWriter{w, rt.patience}
	if err := rt.checkSource(r); err != nil {
		Refuse(w, r, http.StatusForbidden, err)
		return
	}
	rt.mux.ServeHTTP(w, r)
}

func (rt *Router) checkSource(r *http.Request) error {
	if origin := r.Header.Get("Origin"); origin != "" {
		if from, err := url.Parse(origin); err != nil || !strings.EqualFold(from.Host, r.Host) {
			return fmt.Errorf("a page from %q may not call this node", origin)
		}
	}
	// An image or a script tag on a foreign page sends no Origin.
	if site := r.Header.Get("Sec-Fetch-Site"); (site == "cross-site" || site == "same-site") && r.URL.Path != "/" {
		return errors.New("a page from another site may not call this node")
	}
	if !rt.users.Lookup(auth.Root).HasPassword() && !isLoopback(r.Host) {
		return fmt.Errorf("host %q is not loopback: give root a password first", r.Host)
	}
	return nil
}

func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// timedWriter frees the handler of a client that has stopped reading.
type timedWriter struct {
	http.ResponseWriter
	patience time.Duration
}

func (w timedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w timedWriter) extend() {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(w.patience))
}

func (w timedWriter) WriteHeader(status int) {
	w.extend()
	w.ResponseWriter.WriteHeader(status)
}

func (w timedWriter) Write(p []byte) (int, error) {
	w.extend()
	return w.ResponseWriter.Write(p)
}

// NewServer returns a server for rt whose requests end when ctx does.
func NewServer(ctx context.Context, rt *Router) *http.Server {
	return &http.Server{
		Handler:           rt,
		ReadHeaderTimeout: rt.patience,
		MaxHeaderBytes:    maxHeaderBytes,
		IdleTimeout:       5 * time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
}
