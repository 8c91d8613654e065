// Package frontend answers the HTTP calls that connectors make of Doris's front end,
// so that one node can stand in for a cluster.
package frontend

import (
	"net"
	"net/http"
	"net/url"
	"strconv"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/server/httpd"
	"github.com/doric-db/doric/internal/session"
)

// API holds what the calls act on.
type API struct {
	Engine   *engine.Engine
	Sessions *session.Service
}

// Register adds the routes.
func (a API) Register(router *httpd.Router) {
	router.Add("GET /api/bootstrap", httpd.Route{Role: auth.ReadOnly, Handler: bootstrap, Public: func() bool { return true }})
	router.Handle("GET /api/backends", auth.ReadOnly, backends)
	router.Handle("POST /api/query/{cluster}/{db}", auth.ReadOnly, a.query) // The session checks each statement's role.
	router.Handle("GET /api/{catalog}/{db}/{table}/_schema", auth.ReadOnly, func(w http.ResponseWriter, r *http.Request) {
		a.schema(w, r.PathValue("db"), r.PathValue("table"))
	})
	// These two overlap, so no pair of patterns can tell them apart.
	router.Handle("GET /api/{first}/{second}/{third}", auth.ReadOnly, func(w http.ResponseWriter, r *http.Request) {
		switch first, second, third := r.PathValue("first"), r.PathValue("second"), r.PathValue("third"); {
		case third == "_schema":
			a.schema(w, first, second)
		case first == "enable_light_schema_change":
			_, err := a.Engine.Table(second, third)
			reply(w, struct{}{}, err)
		default:
			http.NotFound(w, r)
		}
	})
}

func reply[T any](w http.ResponseWriter, data T, err error) {
	if err != nil {
		httpd.WriteJSON(w, http.StatusOK, httpd.Wrapped[string]{Message: err.Error(), Code: 1, Data: err.Error()})
		return
	}
	httpd.WriteJSON(w, http.StatusOK, httpd.Wrapped[T]{Message: "success", Data: data})
}

func bootstrap(w http.ResponseWriter, _ *http.Request) { reply(w, struct{}{}, nil) }

// backends names this node by the address that the client reached it at, which holds behind a port mapping too.
func backends(w http.ResponseWriter, r *http.Request) {
	type backend struct {
		IP    string `json:"ip"`
		Port  int    `json:"http_port"`
		Alive bool   `json:"is_alive"`
	}
	reached := url.URL{Host: r.Host}
	port, err := strconv.Atoi(reached.Port())
	if err != nil {
		port = r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr).Port
	}
	reply(w, map[string][]backend{"backends": {{reached.Hostname(), port, true}}}, nil)
}
