package node_test

import (
	"fmt"
	"math"
	"net/http"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/doric-db/doric/filecache/objstore/s3test"
	"github.com/doric-db/doric/internal/node/nodetest"
)

func createResource(s3 *s3test.Server) string {
	return fmt.Sprintf(`CREATE RESOURCE "r" PROPERTIES ("type" = "s3", "s3.bucket" = %q, "s3.root.path" = "cold", %s)`, s3test.Bucket, s3.Properties())
}

const createPolicy = `CREATE STORAGE POLICY p PROPERTIES ("storage_resource" = "r", "cooldown_datetime" = "2000-01-01 00:00:00")`

func TestTiering(t *testing.T) {
	s3 := s3test.Start(t)
	n := nodetest.Start(t, "unused_rowset_monitor_interval=1", `file_cache_path=[{"path":"/a","total_size":9999999},{"path":"/b","total_size":9999999,"query_limit":1}]`)
	refused := func(statement, want string) {
		t.Helper()
		_, err := n.TryQuery(statement)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), s3test.SecretKey) {
			t.Errorf("%s: got %v, want %q", statement, err, want)
		}
	}
	const create = `CREATE TABLE t (k INT, v INT) UNIQUE KEY(k) DISTRIBUTED BY HASH(k) BUCKETS 2 PROPERTIES ("storage_policy" = "p")`
	refused(create, "unknown storage policy p")
	refused(createPolicy, "unknown resource r")
	s3.SetFault(s3test.Denied)
	refused(createResource(s3), "AccessDenied")
	s3.SetFault(nil)
	refused(strings.Replace(createResource(s3), `"s3"`, `"hdfs"`, 1), "no other type")
	n.Exec(createResource(s3), createPolicy, create, "INSERT INTO t VALUES (1, 1), (2, 2), (3, 3), (4, 4)")
	refused(createResource(s3), "already exists")
	refused(`ALTER RESOURCE r PROPERTIES ("s3.bucket" = "other")`, "only the keys")
	refused(`ALTER STORAGE POLICY p PROPERTIES ("cooldown_ttl" = "soon")`, "number of seconds")
	refused("DROP RESOURCE r", "used by storage policy p")
	refused("DROP STORAGE POLICY p", "used by table test.t")
	n.Await("the table has cooled", func() bool { return n.Metric("remote_rowsets_num") == n.Metric("all_rowsets_num") })

	n.Crash()
	n.Exec(`ALTER STORAGE POLICY p PROPERTIES ("cooldown_ttl" = "2h")`,
		fmt.Sprintf(`ALTER RESOURCE r PROPERTIES ("s3.access_key" = %q, "s3.secret_key" = %q)`, s3test.AccessKey, s3test.SecretKey),
		"UPDATE t SET v = 20 WHERE k = 2", "DELETE FROM t WHERE v = 3", "INSERT INTO t VALUES (4, 40)", "ADMIN COMPACT TABLE t")
	n.Expect("SELECT count(*), sum(v) FROM t", "3\t61")
	if shown := n.Query("SHOW STORAGE POLICY"); !strings.HasSuffix(shown, "STORAGE\tr\tNULL\t7200") {
		t.Error(shown)
	}
	_, metrics := n.Request(http.MethodGet, "/metrics", "")
	shown := n.Query("SHOW RESOURCES") + n.Query("SHOW CREATE TABLE t") + metrics
	if strings.Contains(shown, s3test.SecretKey) || strings.Contains(shown, s3test.AccessKey) || !strings.Contains(shown, "s3.secret_key\t******") ||
		!strings.Contains(shown, `segment_reader_cache_size{path="/a"}`) || !strings.Contains(shown, `segment_reader_cache_size{path="/b"}`) || n.Metric("file_cache_miss_total") == 0 {
		t.Error(shown)
	}

	n.Exec(`ALTER TABLE t SET ("storage_policy" = "")`, "DROP STORAGE POLICY p")
	refused("DROP RESOURCE r", "still holds rowsets")
	n.Exec("DROP TABLE t", "DROP RESOURCE r", "DROP RESOURCE IF EXISTS r")
	if keys := s3.Keys(); len(keys) > 0 {
		t.Errorf("the bucket still has %q", keys)
	}
}

func TestStatementsStopWaitingForStorageThatHangs(t *testing.T) {
	s3, n := s3test.Start(t), nodetest.Start(t)
	n.Exec(createResource(s3), createPolicy,
		`CREATE TABLE t (k INT, v INT) UNIQUE KEY(k) DISTRIBUTED BY HASH(k) BUCKETS 1 PROPERTIES ("storage_policy" = "p")`,
		"INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)", "SET GLOBAL query_timeout = 1",
		strings.Replace(`CREATE REPOSITORY b WITH S3 ON LOCATION "s3://BUCKET/b" PROPERTIES (`, "BUCKET", s3test.Bucket, 1)+s3.Properties()+")")
	n.Await("the table has cooled", func() bool { return n.Metric("remote_rowsets_num") == 1 })
	n.Exec(`ALTER TABLE t SET ("storage_policy" = "")`)
	mended := make(chan struct{})
	s3.SetFault(func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
		if r.Header.Get("Range") != "" {
			select {
			case <-mended:
			case <-r.Context().Done():
			}
		}
		s3.ServeHTTP(w, r)
	})
	n.Crash() // Empties the caches.
	if _, err := n.TryQuery("SELECT /*+ SET_VAR(max_execution_time = 20) */ sum(v) FROM t"); !strings.Contains(fmt.Sprint(err), "timed out") {
		t.Errorf("got %v, want a time-out", err)
	}
	if _, err := n.TryQuery("SELECT /*+ SET_VAR(max_execution_time = 20) */ v FROM t WHERE k = 2"); !strings.Contains(fmt.Sprint(err), "timed out") {
		t.Errorf("got %v, want a time-out of the lookup", err)
	}
	for _, statement := range []string{
		"SELECT max(v) FROM t WHERE v > 1", "SELECT v FROM t WHERE k = 2", "UPDATE t SET v = 0", "DELETE FROM t WHERE v = 1",
		"INSERT INTO t VALUES (2, 0)", "BACKUP SNAPSHOT test.s TO b",
	} {
		ended := make(chan error)
		go func() { _, err := n.TryQuery(statement); ended <- err }()
		var id string
		n.Await("the statement to wait", func() bool {
			id = n.Query("SELECT id FROM information_schema.processlist WHERE info = '" + statement + "'")
			return id != ""
		})
		time.Sleep(20 * time.Millisecond)
		n.Exec("KILL QUERY " + id)
		if err := <-ended; !strings.Contains(fmt.Sprint(err), "KILL") {
			t.Errorf("%s: got %v", statement, err)
		}
	}
	if pinned := n.Engine.Stats().Snapshots; pinned != 0 {
		t.Errorf("%d snapshots are pinned", pinned)
	}
	close(mended)
	n.Expect("SELECT sum(v) FROM t", "6")
}

// BenchmarkCooledEvents runs the queries of the events workload on the files in $DORIC_EVENTS: locally,
// cooled with a warm cache, and each on an empty cache with 20 ms added to every request.
func BenchmarkCooledEvents(b *testing.B) {
	data := os.Getenv("DORIC_EVENTS")
	if data == "" {
		b.Skip("DORIC_EVENTS is not set to a folder with events.csv and tenants.csv")
	}
	statements := func(name string) []string {
		text, err := os.ReadFile("../../bench/workloads/" + name)
		if err != nil {
			b.Fatal(err)
		}
		all := strings.Split(regexp.MustCompile(`(?m)^--.*$`).ReplaceAllString(string(text), ""), ";")
		return all[:len(all)-1]
	}
	n, s3, queries := nodetest.Start(b), s3test.Start(b), statements("events.queries.sql")
	n.Exec(statements("schema.doris.sql")...)
	for _, table := range []string{"events", "tenants"} {
		file, err := os.Open(data + "/" + table + ".csv")
		if err != nil {
			b.Fatal(err)
		}
		_, reply, err := n.TryRequest(http.MethodPut, "/api/test/"+table+"/_stream_load", file, "column_separator", ",", "enclose", `"`)
		if !strings.Contains(reply, "Success") {
			b.Fatal(reply, err)
		}
		n.Exec("ADMIN COMPACT TABLE " + table)
	}
	timed := func(query string) float64 {
		began := time.Now()
		n.Query(query)
		return time.Since(began).Seconds() * 1000
	}
	mean := func(unit string, measure func(query string) float64) {
		logs := 0.0
		for _, query := range queries {
			logs += math.Log(measure(query))
		}
		b.ReportMetric(math.Exp(logs/float64(len(queries))), unit)
	}
	// The caches fill, and the collector gets over that, before any query is timed.
	warm := func(unit string) {
		for _, query := range slices.Repeat(queries, 2) {
			n.Query(query)
		}
		runtime.GC()
		mean(unit, func(query string) float64 { return min(timed(query), timed(query), timed(query), timed(query)) })
	}
	warm("local-ms")

	n.Exec(createResource(s3), createPolicy, `ALTER TABLE events SET ("storage_policy" = "p")`)
	for n.Metric("remote_rowsets_num") < 2 && n.Metric("compaction_failing_tablets") == 0 {
		time.Sleep(100 * time.Millisecond)
	}
	s3.SetFault(func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
		time.Sleep(20 * time.Millisecond)
		s3.ServeHTTP(w, r)
	})
	warm("warm-ms")
	before := s3.Requests.Load()
	mean("cold-ms", func(query string) float64 {
		n.Crash() // The cache is never synced.
		return timed(query)
	})
	b.ReportMetric(float64(s3.Requests.Load()-before)/float64(len(queries)), "requests/query")
}
