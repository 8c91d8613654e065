package clients

import (
	"database/sql"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql"
)

const password = "s3cret"

// node is a running doric, with a user "app" and a table shop.orders.
type node struct {
	t           *testing.T
	http, mysql string
	flight      string
	port        string // Of mysql.
	db          *sql.DB
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

func start(t *testing.T) *node {
	n := &node{t: t, http: freeAddress(), mysql: freeAddress(), flight: freeAddress()}
	_, n.port, _ = strings.Cut(n.mysql, ":")
	serve := exec.CommandContext(t.Context(), "doric", "serve", "--data", t.TempDir(),
		"--http", n.http, "--mysql", n.mysql, "--flight", n.flight)
	serve.Stderr = t.Output()
	if err := serve.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = serve.Wait() })
	for deadline := time.Now().Add(30 * time.Second); !n.healthy(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the node did not start")
		}
	}
	n.db = must(sql.Open("mysql", "root@tcp("+n.mysql+")/?multiStatements=true"))
	t.Cleanup(func() { n.db.Close() })
	must(n.db.Exec(`
		CREATE USER app IDENTIFIED BY '` + password + `' DEFAULT ROLE 'read_write';
		CREATE DATABASE shop;
		CREATE TABLE shop.orders (
		  id BIGINT NOT NULL, item VARCHAR(20) DEFAULT 'tea' COMMENT 'what was sold', amount DECIMAL(12,2),
		  placed DATETIME(3), day DATE, paid BOOLEAN, weight DOUBLE, note STRING
		) UNIQUE KEY(id) DISTRIBUTED BY HASH(id) BUCKETS 2;
		INSERT INTO shop.orders VALUES
		  (1, 'café', 12.50, '2026-03-01 10:00:00.125', '2026-03-01', TRUE, 0.25, 'first'),
		  (2, NULL, NULL, NULL, NULL, NULL, NULL, NULL)`))
	return n
}

func (n *node) healthy() bool {
	response, err := http.Get("http://" + n.http + "/api/health")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// expect checks a query that returns one value.
func (n *node) expect(query, want string) {
	n.t.Helper()
	var got string
	if err := n.db.QueryRow(query).Scan(&got); err != nil || got != want {
		n.t.Errorf("%s: got %q, %v; want %q", query, got, err, want)
	}
}

// run returns all that a program printed, and fails the test if the program fails.
func (n *node) run(input, name string, arguments ...string) string {
	n.t.Helper()
	cmd := exec.CommandContext(n.t.Context(), name, arguments...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		n.t.Fatalf("%s: %v\n%s", name, err, output)
	}
	return string(output)
}
