// Package streamload serves Doris's Stream Load protocol: one HTTP request is one transaction.
//
// It only translates. Every outcome is a JSON reply with status 200, as connectors expect, and a
// header that would change the result is honoured or refused, never ignored.
package streamload

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/load"
)

// Options configures a Server.
type Options struct {
	// MaxBytes limits a body: 10 GiB by default. Decompressed, it may be maxExpansion times that.
	MaxBytes func() int64
	// IdleTimeout fails a load whose body stalls: 20 minutes by default.
	IdleTimeout func() time.Duration
	// TempDir holds Parquet and ORC bodies while they are read. It defaults to the system's.
	TempDir string
}

const maxExpansion = 10

// Server handles loads into one engine.
type Server struct {
	engine    *engine.Engine
	loader    *load.Loader
	options   Options
	errorLogs errorLogs

	requests, failures, running, pipes atomic.Int64
	begins, commits, rollbacks         atomic.Int64
	bytes, rows, elapsed               atomic.Int64
}

// New returns a server.
func New(e *engine.Engine, loader *load.Loader, options Options) *Server {
	if options.MaxBytes == nil {
		options.MaxBytes = func() int64 { return 10 << 30 }
	}
	if options.IdleTimeout == nil {
		options.IdleTimeout = func() time.Duration { return 20 * time.Minute }
	}
	return &Server{engine: e, loader: loader, options: options}
}

// Register adds the routes. They check no credentials, and a wrapper of their
// http.ResponseWriter must have an Unwrap method.
func (s *Server) Register(mux interface {
	HandleFunc(pattern string, handler func(http.ResponseWriter, *http.Request))
},
) {
	mux.HandleFunc("PUT /api/{db}/{table}/_stream_load", s.streamLoad)
	mux.HandleFunc("PUT /api/{db}/_stream_load_2pc", s.decide)
	mux.HandleFunc("PUT /api/{db}/{table}/_stream_load_2pc", s.decide)
	mux.HandleFunc("GET /api/{db}/get_load_state", s.loadState)
	mux.HandleFunc("GET /api/_load_error_log", s.errorLogs.serve)
}

// Stats describes Stream Load's requests.
type Stats struct {
	Requests, Failures int64
	// Running counts the requests under way, and Pipes those whose body is being read.
	Running, Pipes int64
	// Begins, Commits and Rollbacks count transactions, two-phase ones when they are decided.
	Begins, Commits, Rollbacks int64
	// Bytes counts the bodies as they arrive, and Rows the rows of successful loads.
	Bytes, Rows int64
	Time        time.Duration
}

// Stats returns the gauges and counters.
func (s *Server) Stats() Stats {
	return Stats{
		Requests: s.requests.Load(), Failures: s.failures.Load(), Running: s.running.Load(), Pipes: s.pipes.Load(),
		Begins: s.begins.Load(), Commits: s.commits.Load(), Rollbacks: s.rollbacks.Load(),
		Bytes: s.bytes.Load(), Rows: s.rows.Load(), Time: time.Duration(s.elapsed.Load()),
	}
}

// writeJSON states the length, so that a client which is still sending knows when it has the whole reply.
func writeJSON[T any](w http.ResponseWriter, reply *T) {
	body := bytes.NewBuffer(make([]byte, 0, 1024))
	encoder := json.NewEncoder(body)
	encoder.SetIndent("", "    ")
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(reply) // Text and numbers cannot fail.
	header := w.Header()
	header.Set("Content-Type", "application/json")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Length", strconv.Itoa(body.Len()))
	_, _ = w.Write(body.Bytes()) // A client that has left learns the outcome from its label.
}
