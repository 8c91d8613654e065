package streamload

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/doric-db/doric/internal/load"
)

// Error logs are held in memory, so they are bounded in size as well as in age.
const (
	errorLogAge   = 48 * time.Hour
	errorLogBytes = 16 << 20
)

// errorLogs holds the first bad rows of recent loads.
type errorLogs struct {
	mu    sync.Mutex
	logs  []errorLog // Oldest first.
	bytes int
}

type errorLog struct {
	name, text string
	added      time.Time
}

var oneLine = strings.NewReplacer("\n", `\n`, "\r", `\r`)

// add keeps a log under a name that cannot be guessed, and returns its URL as the client of r would reach it.
func (e *errorLogs) add(r *http.Request, name string, rows []load.BadRow) string {
	var text strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&text, "Reason: %s. src line: [%s]; \n", oneLine.Replace(row.Error()), oneLine.Replace(row.Origin.Text))
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.logs, e.bytes = append(e.logs, errorLog{name, text.String(), time.Now()}), e.bytes+text.Len()
	e.expireLocked()
	address := url.URL{Scheme: "http", Host: r.Host, Path: "/api/_load_error_log", RawQuery: "file=" + name}
	if r.TLS != nil {
		address.Scheme = "https"
	}
	return address.String()
}

func (e *errorLogs) expireLocked() {
	for len(e.logs) > 0 && (e.bytes > errorLogBytes || time.Since(e.logs[0].added) > errorLogAge) {
		e.bytes -= len(e.logs[0].text)
		e.logs[0], e.logs = errorLog{}, e.logs[1:]
	}
}

func (e *errorLogs) find(name string) (string, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.expireLocked()
	if i := slices.IndexFunc(e.logs, func(l errorLog) bool { return l.name == name }); i >= 0 {
		return e.logs[i].text, true
	}
	return "", false
}

func (e *errorLogs) serve(w http.ResponseWriter, r *http.Request) {
	text, ok := e.find(r.URL.Query().Get("file"))
	if !ok {
		http.Error(w, "no such error log; they are kept for 48 hours, and not across a restart", http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_, _ = w.Write([]byte(text))
}
