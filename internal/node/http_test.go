package node_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/doric-db/doric/internal/node/nodetest"
	"github.com/doric-db/doric/internal/server/status"
)

const ordersTable = `CREATE TABLE orders (id BIGINT NOT NULL, amount DECIMAL(12,2) COMMENT 'net', at DATETIME(3))
	UNIQUE KEY(id) DISTRIBUTED BY HASH(id) BUCKETS 1`

func expectReply(t *testing.T, n *nodetest.Node, request, body string, wants ...string) {
	t.Helper()
	method, path, _ := strings.Cut(request, " ")
	_, reply := n.Request(method, path, body)
	for _, want := range wants {
		if !strings.Contains(reply, want) {
			t.Errorf("%s: %s\nlacks %s", request, reply, want)
		}
	}
}

func basic(name, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(name+":"+password))
}

func TestEveryRouteChecksItsRole(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	n.Exec(ordersTable, "CREATE USER reader IDENTIFIED BY 'r' DEFAULT ROLE 'read_only'",
		"CREATE USER writer IDENTIFIED BY 'w' DEFAULT ROLE 'read_write'", "ALTER USER root IDENTIFIED BY 'secret'")
	logins := []string{"", basic("reader", "r"), basic("writer", "w"), basic("root", "secret")}
	leastLogin := [][]string{
		{"GET /api/health", "GET /api/bootstrap", "GET /metrics"},
		{
			"GET /", "GET /status.js", "GET /status.css", "GET /api/status", "GET /api/status/tablets", "GET /api/backends", "GET /api/test/orders/_schema",
			"GET /api/internal/test/orders/_schema", "GET /api/enable_light_schema_change/test/orders", "POST /api/query/default_cluster/test",
			"GET /api/compaction/show", "GET /api/compaction/run_status",
		},
		{"PUT /api/test/orders/_stream_load", "PUT /api/test/_stream_load_2pc", "PUT /api/test/orders/_stream_load_2pc",
			"GET /api/test/get_load_state", "GET /api/_load_error_log"},
		{"GET /api/show_config", "POST /api/update_config", "POST /api/compaction/run", "GET /debug/pprof/heap",
			"GET /debug/pprof/profile?seconds=1", "GET /debug/pprof/trace?seconds=0.01",
		},
	}
	var mux http.ServeMux
	untried := map[string]bool{}
	for _, pattern := range n.Router.Patterns() {
		mux.Handle(pattern, http.NotFoundHandler())
		untried[pattern] = true
	}
	for _, route := range slices.Concat(leastLogin...) {
		method, path, _ := strings.Cut(route, " ")
		_, pattern := mux.Handler(httptest.NewRequest(method, path, nil))
		delete(untried, pattern)
	}
	if len(untried) > 0 {
		t.Errorf("no role is stated here for %v", untried)
	}
	for least, routes := range leastLogin {
		for _, route := range routes {
			refused := func(login string) bool {
				method, path, _ := strings.Cut(route, " ")
				code, reply := n.Request(method, path, "", "Authorization", login)
				return code == http.StatusUnauthorized || code == http.StatusForbidden || strings.Contains(reply, "NOT_AUTHORIZED")
			}
			for level, login := range logins {
				if refused(login) != (level < least) {
					t.Errorf("%s with login %d: refused is %t", route, level, level >= least)
				}
			}
			if least > 0 && !refused(basic("root", "")) {
				t.Errorf("%s took a wrong password", route)
			}
		}
	}
	_, reply := n.Request(http.MethodPost, "/api/query/default_cluster/test", `{"stmt":"DROP TABLE orders"}`, "Authorization", logins[1])
	if !strings.Contains(reply, `"code":1`) {
		t.Errorf("a reader dropped a table: %s", reply)
	}
	if err := n.Config.Update("enable_all_http_auth", "true"); err != nil {
		t.Fatal(err)
	}
	if code, _ := n.Request(http.MethodGet, "/metrics", ""); code != http.StatusUnauthorized {
		t.Errorf("/metrics answered %d with enable_all_http_auth", code)
	}
}

func TestAWebPageCannotDriveTheNode(t *testing.T) {
	n := nodetest.Start(t)
	f := func(want int, headers ...string) {
		t.Helper()
		if code, reply := n.Request(http.MethodPost, "/api/query/default_cluster/test", `{"stmt":"SELECT 1"}`, headers...); code != want {
			t.Errorf("%q: got %d %s", headers, code, reply)
		}
	}
	f(http.StatusOK, "Origin", "http://"+n.HTTPAddr())
	f(http.StatusOK, "Host", "localhost:8040", "Authorization", "")
	f(http.StatusForbidden, "Origin", "https://other.example")
	f(http.StatusForbidden, "Origin", "null")
	f(http.StatusForbidden, "Sec-Fetch-Site", "cross-site")
	f(http.StatusForbidden, "Host", "rebound.example", "Origin", "http://rebound.example")
	n.Exec("ALTER USER root IDENTIFIED BY 'secret'")
	f(http.StatusOK, "Host", "db.example", "Authorization", basic("root", "secret"))
}

func TestConnectorCalls(t *testing.T) {
	n := nodetest.Start(t)
	n.Exec(ordersTable, "INSERT INTO orders VALUES (1, 2.5, NULL)")
	_, port, _ := strings.Cut(n.HTTPAddr(), ":")
	expectReply(t, n, "GET /api/bootstrap", "", `"msg":"success"`)
	expectReply(t, n, "GET /api/backends?is_alive=true", "", `{"backends":[{"ip":"127.0.0.1","http_port":`+port+`,"is_alive":true}]}`)
	expectReply(t, n, "GET /api/test/orders/_schema", "", `"status":200,"keysType":"UNIQUE_KEYS"`,
		`{"name":"amount","type":"DECIMAL64","comment":"net","aggregation_type":"","is_nullable":"Yes","precision":"12","scale":"2"}`)
	expectReply(t, n, "GET /api/test/missing/_schema", "", `"code":1`, "missing")
	expectReply(t, n, "GET /api/enable_light_schema_change/test/orders", `{"isDropColumn":true}`, `"code":0`)
	expectReply(t, n, "POST /api/query/default_cluster/test", `{"stmt":"SELECT *, '<b>' AS s FROM orders"}`, `{"name":"id","type":"BIGINT"}`, `"data":[[1,2.50,null,"\u003cb\u003e"]]`)
	expectReply(t, n, "POST /api/query/default_cluster/test", `{"stmt":"show frontends"}`, "ArrowFlightSqlPort")
	expectReply(t, n, "POST /api/query/default_cluster/test", `{"stmt":"SELEC"}`, `"code":1`)
	if reply := n.Load("orders", "2\t1\t\\N\n", "Authorization", ""); reply.Status != "Fail" || !strings.Contains(reply.Message, "no valid Basic authorization") {
		t.Errorf("a load without credentials: %+v", reply)
	}
}

func TestSettingsChangeThroughTheAPI(t *testing.T) {
	n := nodetest.Start(t)
	n.Exec(ordersTable)
	expectReply(t, n, "POST /api/update_config?streaming_load_max_mb=1&mem_limit=1G&max_tablet_version=3", "",
		`{"config_name":"streaming_load_max_mb","status":"OK"`, "cannot change", "did you mean max_tablet_version_num?")
	expectReply(t, n, "GET /api/show_config", "", `["streaming_load_max_mb","int64_t","1","true"]`)
	if reply := n.Load("orders", strings.Repeat("1\t1\t\\N\n", 200_000)); !strings.Contains(reply.Message, "body exceed max size") {
		t.Errorf("a load past the new limit: %+v", reply)
	}
}

func TestCompactionAndGCShowInTheAPIAndGauges(t *testing.T) {
	n := nodetest.Start(t, "disable_auto_compaction=true", "unused_rowset_monitor_interval=1")
	n.Exec(ordersTable, "INSERT INTO orders VALUES (1, 1, NULL), (2, 2, NULL)", "INSERT INTO orders VALUES (1, 3, NULL)")
	var report status.Report
	_, text := n.Request(http.MethodGet, "/api/status", "")
	if err := json.Unmarshal([]byte(text), &report); err != nil || len(report.Tables) != 1 || report.Tables[0].Rows != 2 || report.Tables[0].Rowsets != 2 {
		t.Fatalf("%s: %v", text, err)
	}
	var tablets []struct{ ID uint64 }
	_, text = n.Request(http.MethodGet, fmt.Sprint("/api/status/tablets?table_id=", report.Tables[0].ID), "")
	if err := json.Unmarshal([]byte(text), &tablets); err != nil {
		t.Fatal(err)
	}
	tablet := fmt.Sprint("?tablet_id=", tablets[0].ID)
	expectReply(t, n, "GET /api/compaction/show"+tablet, "", " DATA ", `"last base success time":"1970-01-01 00:00:00.000"`)
	expectReply(t, n, "GET /api/compaction/run_status"+tablet, "", `"run_status":false`)
	expectReply(t, n, "GET /api/compaction/run_status", "", `"BaseCompaction":{`)
	expectReply(t, n, "POST /api/compaction/run?compact_type=base&tablet_id=999999", "", "Tablet not found")
	expectReply(t, n, "POST /api/compaction/run"+tablet+"&compact_type=full", "", `"status":"Success"`)
	n.Expect("SELECT id, amount FROM orders ORDER BY id", "1\t3.00\n2\t2.00")
	for name, want := range map[string]float64{"all_rowsets_num": 1, "inline_rowsets_num": 0, "file_cache_segment_reader_cache_size": 1, "compaction_deltas_total": 2} {
		if got := n.Metric(name); got != want {
			t.Errorf("%s is %g, not %g", name, got, want)
		}
	}

	table, err := n.Engine.Table(nodetest.Database, "orders")
	if err != nil {
		t.Fatal(err)
	}
	reader, err := table.Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	n.Exec("DROP TABLE orders")
	n.AwaitMetric("unused_rowsets_count", 1)
	reader.Release()
	n.AwaitMetric("unused_rowsets_count", 0)
	n.AwaitMetric("file_cache_segment_reader_cache_size", 0)
}
