package streamload

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"
)

// drainTime is how long a client may go on sending after it has been answered.
const drainTime = 5 * time.Minute

// body is a request's body, counted and timed. It gives io.EOF only if all of it arrived.
type body struct {
	server  *Server
	source  io.Reader
	control *http.ResponseController
	start   time.Time
	load    context.Context //nolint:containedctx // Read has no other way to get it.

	bytes            int64
	waited, received time.Duration
	err              error
	interrupted      bool
}

func (s *Server) newBody(w http.ResponseWriter, r *http.Request) *body {
	return &body{server: s, source: r.Body, control: http.NewResponseController(w), start: time.Now()}
}

// watch makes a waiting Read fail when the load is aborted, until the returned function is called.
func (b *body) watch(load context.Context) (stop func()) {
	b.load = load
	done := make(chan struct{})
	cancel := context.AfterFunc(load, func() {
		defer close(done)
		_ = b.control.SetReadDeadline(time.Now()) // Failing that, the Read ends with the next bytes.
	})
	return func() {
		if b.interrupted = !cancel(); b.interrupted {
			<-done
		}
	}
}

func (b *body) Read(p []byte) (n int, err error) {
	if b.err != nil {
		return 0, b.err
	}
	before, idle := time.Now(), b.server.options.IdleTimeout()
	_ = b.control.SetReadDeadline(before.Add(idle))
	if b.load.Err() == nil { // Tested second, so that the deadline of watch is never replaced unseen.
		n, err = b.source.Read(p)
	}
	b.bytes += int64(n)
	b.server.bytes.Add(int64(n))
	b.received = time.Since(b.start)
	b.waited += b.received - before.Sub(b.start)
	switch {
	case b.load.Err() != nil:
		b.err = context.Cause(b.load)
	case err == nil, err == io.EOF:
		b.err = err
	case errors.Is(err, os.ErrDeadlineExceeded):
		b.err = fmt.Errorf("no data came for %v", idle)
	default:
		b.err = fmt.Errorf("the body was cut short after %d bytes: %s", b.bytes, err.Error())
	}
	return n, b.err
}

// finish reads what is left of the body through source.
func (b *body) finish(source io.Reader) (err error) {
	if b.err != io.EOF { //nolint:errorlint // Read stores it bare.
		_, err = io.Copy(io.Discard, source)
	}
	return err
}

// answer sends the reply and then takes in the rest of the body: a client that reads nothing
// until it has sent everything would otherwise see a broken pipe instead of the reason.
func (b *body) answer(w http.ResponseWriter, reply *Reply) {
	if b.err == io.EOF && !b.interrupted { //nolint:errorlint // Read stores it bare.
		writeJSON(w, reply)
		return
	}
	w.Header().Set("Connection", "close")
	_ = b.control.EnableFullDuplex()
	writeJSON(w, reply)
	if b.control.Flush() == nil && b.control.SetReadDeadline(time.Now().Add(drainTime)) == nil {
		_, _ = io.Copy(io.Discard, b.source)
	}
}
