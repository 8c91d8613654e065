// Package nodetest runs a whole node inside a test, on loopback and on a disk that can lose power.
package nodetest

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	_ "github.com/go-sql-driver/mysql" // Registers the driver.

	"github.com/doric-db/doric/internal/config"
	"github.com/doric-db/doric/internal/node"
	"github.com/doric-db/doric/internal/server/streamload"
)

// Database exists on every new node, and is the one that DB uses.
const Database = "test"

// Node is a node that stops with its test. Its methods fail the test on any error that they do not return.
type Node struct {
	*node.Node
	// DB is logged in as root.
	DB     *sql.DB
	Config *config.Config
	Disk   *vfs.MemFS

	t      testing.TB
	client http.Client
}

// Start starts a node with settings given as "name=value".
func Start(t testing.TB, settings ...string) *Node {
	t.Helper()
	n := &Node{t: t, Config: config.New(), Disk: vfs.NewCrashableMem(), client: http.Client{Transport: &http.Transport{}}}
	for _, setting := range append([]string{"storage_root_path=" + t.TempDir(), "webserver_port=0", "query_port=0", "arrow_flight_sql_port=0"}, settings...) {
		name, value, _ := strings.Cut(setting, "=")
		n.must(n.Config.Set(name, value))
	}
	n.start()
	t.Cleanup(n.stop)
	n.must(n.Engine.CreateDatabase(Database))
	return n
}

func (n *Node) must(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}

func (n *Node) start() {
	n.t.Helper()
	logger := slog.New(slog.NewTextHandler(n.t.Output(), &slog.HandlerOptions{Level: slog.LevelError}))
	started, err := node.Start(node.Options{Config: n.Config, FS: n.Disk, Logger: logger, Version: "test"})
	n.must(err)
	n.Node = started
	n.DB, err = sql.Open("mysql", "root@tcp("+n.MySQLAddr()+")/"+Database)
	n.must(err)
}

func (n *Node) stop() {
	n.t.Helper()
	n.client.CloseIdleConnections()
	n.must(n.DB.Close())
	n.must(n.Close())
}

// Crash loses everything that was not synced, and starts again on new ports.
func (n *Node) Crash() {
	n.t.Helper()
	survived := n.Disk.CrashClone(vfs.CrashCloneCfg{})
	n.stop()
	n.Disk = survived
	n.start()
}

// Exec runs statements.
func (n *Node) Exec(statements ...string) {
	n.t.Helper()
	for _, statement := range statements {
		if _, err := n.DB.Exec(statement); err != nil {
			n.t.Fatalf("%s: %v", statement, err)
		}
	}
}

// TryQuery returns a result as a line for each row, with a tab between cells and NULL for NULL.
func (n *Node) TryQuery(query string) (string, error) {
	rows, err := n.DB.Query(query)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	var lines []string
	for err == nil && rows.Next() {
		cells, targets, texts := make([]sql.NullString, len(columns)), make([]any, len(columns)), make([]string, len(columns))
		for i := range cells {
			targets[i] = &cells[i]
		}
		err = rows.Scan(targets...)
		for i, cell := range cells {
			if texts[i] = cell.String; !cell.Valid {
				texts[i] = "NULL"
			}
		}
		lines = append(lines, strings.Join(texts, "\t"))
	}
	if err == nil {
		err = rows.Err()
	}
	return strings.Join(lines, "\n"), err
}

// Query is TryQuery for a query that must succeed.
func (n *Node) Query(query string) string {
	n.t.Helper()
	result, err := n.TryQuery(query)
	if err != nil {
		n.t.Fatalf("%s: %v", query, err)
	}
	return result
}

// Expect checks the result of a query.
func (n *Node) Expect(query, want string) {
	n.t.Helper()
	if got := n.Query(query); got != want {
		n.t.Errorf("%s\ngot:\n%s\nwant:\n%s", query, got, want)
	}
}

// TryRequest calls the HTTP front as root, with headers given as name, value, name, value.
func (n *Node) TryRequest(method, path string, body io.Reader, headers ...string) (status int, reply string, err error) {
	request, err := http.NewRequest(method, "http://"+n.HTTPAddr()+path, body)
	if err != nil {
		return 0, "", err
	}
	request.SetBasicAuth("root", "")
	for pair := range slices.Chunk(headers, 2) {
		if request.Header.Set(pair[0], pair[1]); pair[0] == "Host" {
			request.Host = pair[1]
		}
	}
	response, err := n.client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}

// Request is TryRequest for a request that must be answered.
func (n *Node) Request(method, path, body string, headers ...string) (status int, reply string) {
	n.t.Helper()
	status, reply, err := n.TryRequest(method, path, strings.NewReader(body), headers...)
	n.must(err)
	return status, reply
}

// Load sends a Stream Load to a table of Database, and returns the reply whatever it says.
func (n *Node) Load(table, body string, headers ...string) (reply streamload.Reply) {
	n.t.Helper()
	_, text := n.Request(http.MethodPut, fmt.Sprintf("/api/%s/%s/_stream_load", Database, table), body, headers...)
	n.must(json.Unmarshal([]byte(text), &reply))
	return reply
}

// Metric returns the sum of the series that start with the given name, less doris_be_, and any labels.
func (n *Node) Metric(name string) (sum float64) {
	n.t.Helper()
	_, page := n.Request(http.MethodGet, "/metrics", "")
	series := regexp.MustCompile(`(?m)^(?:doris_be_)?`+regexp.QuoteMeta(name)+`(?:\{.*\})? (\S+)$`).FindAllStringSubmatch(page, -1)
	if len(series) == 0 {
		n.t.Fatalf("there is no metric %s", name)
	}
	for _, match := range series {
		value, err := strconv.ParseFloat(match[1], 64)
		n.must(err)
		sum += value
	}
	return sum
}

// Await waits until a condition holds, for at most 20 seconds.
func (n *Node) Await(what string, holds func() bool) {
	n.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			n.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// AwaitMetric waits until a metric has a value.
func (n *Node) AwaitMetric(name string, want float64) {
	n.t.Helper()
	n.Await(fmt.Sprintf("%s to be %g", name, want), func() bool { return n.Metric(name) == want })
}
