package streamload

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/internal/load"
	"github.com/doric-db/doric/internal/load/loadtest"
)

const loadPath = "/api/db/t/_stream_load"

// fixture is a server of the table db.t.
type fixture struct {
	testing.TB
	*httptest.Server
	server *Server
	table  *engine.Table
}

func newFixture(tb testing.TB, definition catalog.Definition, options Options) *fixture {
	e, table := loadtest.NewTable(tb, definition)
	f := &fixture{TB: tb, table: table, server: New(e, load.New(load.Options{Logger: loadtest.Quiet}), options)}
	mux := http.NewServeMux()
	f.server.Register(mux)
	f.Server = httptest.NewServer(mux)
	tb.Cleanup(func() {
		f.Close()
		if s := f.server.Stats(); s.Running != 0 || s.Pipes != 0 || e.Stats().Loads != 0 {
			tb.Errorf("at the end: %+v, and %d loads", s, e.Stats().Loads)
		}
	})
	return f
}

// do sends headers written as name:value, and returns the body of the reply.
func (f *fixture) do(method, url string, body io.Reader, headers ...string) string {
	f.Helper()
	request, err := http.NewRequestWithContext(f.Context(), method, url, body)
	if err != nil {
		f.Fatal(err)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ":")
		request.Header.Set(name, value)
	}
	response, err := f.Client().Do(request)
	if err != nil {
		f.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		f.Fatal(response.Status, err)
	}
	return string(text)
}

func (f *fixture) put(body io.Reader, headers ...string) (reply Reply) {
	f.Helper()
	if err := json.Unmarshal([]byte(f.do(http.MethodPut, f.URL+loadPath, body, headers...)), &reply); err != nil {
		f.Fatal(err)
	}
	return reply
}

// loads requires that a load succeeds.
func (f *fixture) loads(body string, headers ...string) Reply {
	f.Helper()
	reply := f.put(strings.NewReader(body), headers...)
	if reply.Status != StatusSuccess {
		f.Fatalf("%q: %s", headers, reply.Message)
	}
	return reply
}

// fails requires that a load fails with a message that holds want, and changes nothing.
func (f *fixture) fails(want, body string, headers ...string) Reply {
	f.Helper()
	before := loadtest.Rows(f, f.table)
	reply := f.put(strings.NewReader(body), headers...)
	if reply.Status == StatusSuccess || !strings.Contains(reply.Message, want) {
		f.Errorf("%q: got %s: %s; want %s", headers, reply.Status, reply.Message, want)
	}
	f.holds(before)
	return reply
}

func (f *fixture) holds(want string) {
	f.Helper()
	if got := loadtest.Rows(f, f.table); got != want {
		f.Errorf("the table holds\n%s\nwant\n%s", got, want)
	}
}

func (f *fixture) contains(text, want string) {
	f.Helper()
	if !strings.Contains(text, want) {
		f.Errorf("got %s\nwant %s", text, want)
	}
}

func (f *fixture) awaitState(label string, state engine.TxnState) {
	f.Helper()
	for range 2000 {
		if strings.Contains(f.do(http.MethodGet, f.URL+"/api/db/get_load_state?label="+label, nil), `"data": "`+string(state)+`"`) {
			return
		}
		time.Sleep(2 * time.Millisecond)
	}
	f.Fatalf("%s never became %s", label, state)
}
