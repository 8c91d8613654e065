package node

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/config"
	"github.com/doric-db/doric/internal/server/admin"
	"github.com/doric-db/doric/internal/server/frontend"
	"github.com/doric-db/doric/internal/server/httpd"
	"github.com/doric-db/doric/internal/server/mysqld"
	"github.com/doric-db/doric/internal/server/status"
	"github.com/doric-db/doric/internal/server/streamload"
)

func (n *Node) serveMySQL() error {
	server := mysqld.New(n.Sessions, n.Users, mysqld.Options{
		TLS: n.mysql.tls, MaxConnections: config.MaxConnections.Live(n.options.Config), Logger: n.options.Logger,
	})
	n.serve(n.mysql, func() error { return server.Serve(n.mysql) }, server.Close)
	return nil
}

var errStopping = errors.New("the node is stopping")

func (n *Node) serveHTTP() error {
	ctx, cancel := context.WithCancelCause(context.Background())
	n.Router = n.routes()
	server := httpd.NewServer(ctx, n.Router)
	server.ErrorLog = slog.NewLogLogger(n.options.Logger.Handler(), slog.LevelWarn)
	var listener net.Listener = n.httpFront
	if n.httpFront.tls != nil {
		listener = tls.NewListener(listener, n.httpFront.tls)
	}
	n.serve(n.httpFront, func() error { return server.Serve(listener) }, func() error {
		// Requests are cancelled at once, and get a moment to say so.
		cancel(errStopping)
		grace, done := context.WithTimeout(context.Background(), 2*time.Second)
		defer done()
		if server.Shutdown(grace) != nil {
			return server.Close()
		}
		return nil
	})
	return nil
}

func (n *Node) routes() *httpd.Router {
	c, router := n.options.Config, httpd.NewRouter(n.Users)
	loads := streamload.New(n.Engine, n.Loader, streamload.Options{
		MaxBytes: config.StreamLoadMax.Live(c), IdleTimeout: config.StreamLoadIdle.Live(c), TempDir: n.tempDir(),
	})
	loads.Register(loadRoutes{router})
	n.metrics.AddStreamLoad(loads)
	admin.API{Engine: n.Engine, Config: c, Logger: n.options.Logger}.Register(router)
	frontend.API{Engine: n.Engine, Sessions: n.Sessions}.Register(router)
	status.API{Engine: n.Engine, Loader: n.Loader, Version: n.options.Version, DataDir: n.dataDir(), Started: time.Now()}.Register(router)
	router.Add("GET /metrics", httpd.Route{
		Role: auth.ReadOnly, Handler: n.metrics.Handler(), Public: func() bool { return !config.AllHTTPAuth.In(c) },
	})
	return router
}

// loadRoutes opens Stream Load's routes to those who may write.
type loadRoutes struct{ router *httpd.Router }

func (l loadRoutes) HandleFunc(pattern string, handler func(http.ResponseWriter, *http.Request)) {
	route := httpd.Route{Role: auth.ReadWrite, Handler: handler}
	if strings.HasSuffix(pattern, "/_stream_load") {
		// Connectors take any status but 200 for a fault of the network, and retry for ever.
		route.Refuse = func(w http.ResponseWriter, r *http.Request, _ int, err error) {
			httpd.WriteJSON(w, http.StatusOK, streamload.Reply{
				TxnID: -1, Label: r.Header.Get("label"), Status: streamload.StatusFail, Message: "[NOT_AUTHORIZED] " + err.Error(),
			})
		}
	}
	l.router.Add(pattern, route)
}
