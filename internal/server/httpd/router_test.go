package httpd

import (
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/meta"
)

type noRecords struct{}

func (noRecords) Records(string) ([]meta.Record, error) { return nil, nil }
func (noRecords) PutRecords(...meta.Record) error       { return nil }

func TestStalledClientsAreDropped(t *testing.T) {
	users, err := auth.Open(noRecords{})
	if err != nil {
		t.Fatal(err)
	}
	router, freed := NewRouter(users), make(chan struct{})
	router.patience = 50 * time.Millisecond
	read := func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }
	router.Handle("PUT /plain", auth.ReadOnly, read)
	router.Add("PUT /load", Route{Role: auth.ReadWrite, Handler: read, Refuse: Refuse})
	router.Handle("GET /endless", auth.ReadOnly, func(w http.ResponseWriter, _ *http.Request) {
		defer close(freed)
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<16))
		}
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := NewServer(t.Context(), router)
	go func() { _ = server.Serve(listener) }()
	defer server.Close()
	send := func(text string) net.Conn {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		_ = conn.SetDeadline(time.Now().Add(20 * time.Second))
		_, _ = io.WriteString(conn, text)
		return conn
	}
	const halfSent = " HTTP/1.1\r\nHost: localhost\r\nContent-Length: 10\r\n"
	for what, text := range map[string]string{
		"nothing":           "",
		"half a header":     "GET /plain HTTP/1.1\r\nHo",
		"too long a header": "GET /plain HTTP/1.1\r\nHost: " + strings.Repeat("x", 2*maxHeaderBytes),
		"half a body":       "PUT /plain" + halfSent + "\r\nhalf",
		"no login":          "PUT /load" + halfSent + "\r\nhalf",
		"no route":          "PUT /nowhere" + halfSent + "\r\nhalf",
		"a foreign origin":  "PUT /plain" + halfSent + "Origin: null\r\n\r\nhalf",
	} {
		if _, err := io.Copy(io.Discard, send(text)); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("a client that sent %s was kept", what)
		}
	}
	send("GET /endless HTTP/1.1\r\nHost: localhost\r\n\r\n")
	select {
	case <-freed:
	case <-time.After(20 * time.Second):
		t.Error("a client that does not read was kept")
	}
}
