package node_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/doric-db/doric/filecache/objstore/s3test"
	"github.com/doric-db/doric/internal/node/nodetest"
)

// bulkNode is a node with a table t, and a bucket whose files in/day=D/0.csv hold the keys from 100D to 100D+99.
type bulkNode struct {
	*nodetest.Node
	t  *testing.T
	s3 *s3test.Server
}

const bulkDays = 6

func startBulk(t *testing.T, settings ...string) bulkNode {
	n := bulkNode{nodetest.Start(t, settings...), t, s3test.Start(t)}
	n.Exec("CREATE TABLE t (k INT NOT NULL, s STRING, day INT) DUPLICATE KEY(k) DISTRIBUTED BY HASH(k) BUCKETS 2")
	for day := range bulkDays {
		var rows strings.Builder
		for k := range 100 {
			fmt.Fprintf(&rows, "%d,s%d\n", 100*day+k, k)
		}
		n.s3.Put(fmt.Sprintf("in/day=%d/0.csv", day), []byte(rows.String()))
	}
	return n
}

const allDays = `DATA INFILE("s3://` + s3test.Bucket + `/in/*/*") INTO TABLE t COLUMNS TERMINATED BY "," COLUMNS FROM PATH AS (day)`

func (n bulkNode) statement(label, sources, properties string) string {
	if properties != "" {
		properties = " PROPERTIES (" + properties + ")"
	}
	return fmt.Sprintf("LOAD LABEL %s (%s) WITH S3 (%s)%s", label, sources, n.s3.Properties(), properties)
}

// last returns the row of SHOW LOAD for the newest job of a label.
func (n bulkNode) last(label string) string {
	return n.Query("SHOW LOAD WHERE label = '" + label + "' ORDER BY JobId DESC LIMIT 1")
}

// ends waits for a job, and checks that its row has some texts and that it has let go of everything.
func (n bulkNode) ends(label string, texts ...string) {
	n.t.Helper()
	n.Await(label+" to end", func() bool { return n.Metric("bulk_load_jobs") == 0 })
	row := n.last(label)
	for _, text := range texts {
		if !strings.Contains(row, text) || strings.Contains(row, s3test.SecretKey) {
			n.t.Errorf("want %q and no secret in %s", text, row)
		}
	}
	n.AwaitMetric("broker_count", 0)
	n.AwaitMetric("load_channel_count", 0)
}

func (n bulkNode) refuses(statement, text string) {
	n.t.Helper()
	if _, err := n.TryQuery(statement); err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), s3test.SecretKey) {
		n.t.Errorf("%s: got %v, want %q", statement, err, text)
	}
}

func TestBulkLoad(t *testing.T) {
	n := startBulk(t)
	n.s3.Put("extra.json", []byte(`{"id": 7, "word": "x"}`+"\n"+`{"id": -1}`))
	extra := `DATA INFILE("s3://` + s3test.Bucket + `/extra.json") INTO TABLE t (id, word) SET (k = id + 1000, s = upper(word)) WHERE k > 1000`
	n.Exec(n.statement("first", allDays+", "+extra, ""))
	n.ends("first", "FINISHED\t100.00% (7/7)\tBROKER\tunselected.rows=1; dpp.abnorm.ALL=0; dpp.norm.ALL=601")
	n.Crash()
	n.ends("first", "FINISHED\t100.00% (7/7)")
	n.Expect("SELECT count(*), sum(day) FROM t WHERE day = k DIV 100", "600\t1500")
	n.Expect("SELECT * FROM t WHERE k > 1000", "1007\tX\tNULL")
	n.refuses(n.statement("first", allDays, ""), "already been used")
	n.refuses(n.statement("x", allDays+" WHERE nothing = 1", ""), "nothing")
	n.refuses(n.statement("x", allDays, `"colour" = "red"`), "colour")
	n.refuses(n.statement("x", allDays+`, DATA INFILE("s3://b/k") INTO TABLE other`, ""), "different tables")
	n.refuses("CANCEL LOAD WHERE LABEL = 'first'", "no unfinished load")
}

func TestBulkLoadIsAtomic(t *testing.T) {
	n := startBulk(t)
	n.s3.Put("in/day=9/bad.csv", []byte("1,a\nnine,b\n"))
	n.Exec(n.statement("l", allDays, ""))
	n.ends("l", "CANCELLED", "type:ETL_QUALITY_UNSATISFIED", "in/day=9/bad.csv", "line 2")
	n.Exec(n.statement("l", strings.Replace(allDays, "in/*", "none/*", 1), ""))
	n.ends("l", "CANCELLED", "type:ETL_RUN_FAIL")
	n.Expect("SELECT count(*) FROM t", "0")
	n.Exec(n.statement("l", allDays, `"max_filter_ratio" = "0.01"`))
	n.ends("l", "FINISHED", "dpp.abnorm.ALL=1; dpp.norm.ALL=601")
}

// onRead runs a fault in the place of the reads of one day's file.
func (n bulkNode) onRead(fault s3test.Fault) {
	n.s3.SetFault(func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
		if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "5/0.csv") {
			fault(w, r, s3)
		} else {
			s3.ServeHTTP(w, r)
		}
	})
}

func TestBulkLoadTriesAgainUnderANewID(t *testing.T) {
	n := startBulk(t)
	var reads atomic.Int64
	proceed := make(chan struct{})
	n.onRead(func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
		if reads.Add(1) > 1 {
			s3.ServeHTTP(w, r)
			return
		}
		<-proceed
		s3test.Denied(w, r, s3)
	})
	n.Exec(n.statement("l", allDays, ""))
	firstID := n.loadID("l")
	close(proceed)
	n.ends("l", "FINISHED", `"Attempt":2`, "dpp.norm.ALL=600")
	if n.loadID("l") == firstID {
		t.Error("both attempts have the ID", firstID)
	}
	n.Expect("SELECT count(*), count(DISTINCT k) FROM t", "600\t600")
}

func (n bulkNode) loadID(label string) string {
	_, rest, _ := strings.Cut(n.last(label), `"LoadId":"`)
	id, _, _ := strings.Cut(rest, `"`)
	return id
}

func TestBulkLoadStopsWhileStorageHangs(t *testing.T) {
	n := startBulk(t)
	n.onRead(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })
	for _, stop := range []func(){
		func() { n.Exec("CANCEL LOAD WHERE LABEL LIKE 'l%'") },
		func() { n.Exec("KILL QUERY '" + n.loadID("l") + "'") },
	} {
		n.Exec(n.statement("l", allDays, ""))
		n.Await("the other files", func() bool { return strings.Contains(n.last("l"), "LOADING\t83.33% (5/6)") })
		n.AwaitMetric("broker_count", 1)
		stop()
		n.ends("l", "CANCELLED", "type:USER_CANCEL")
	}
	n.Exec(n.statement("l", allDays, `"timeout" = "0.2"`))
	n.ends("l", "CANCELLED", "type:TIMEOUT")
	n.Expect("SELECT count(*) FROM t", "0")
}

func TestBulkLoadAcrossPowerLoss(t *testing.T) {
	n, r := startBulk(t), rand.New(rand.NewPCG(1, 0))
	for round := 1; round <= 3; round++ {
		label := fmt.Sprint("round", round)
		for delay := time.Millisecond; !strings.Contains(n.last(label), "FINISHED"); delay *= 2 {
			n.Expect("SELECT count(*) FROM t", fmt.Sprint(600*(round-1)))
			n.Exec(n.statement(label, allDays, ""))
			time.Sleep(time.Duration(r.Int64N(int64(delay))))
			n.Crash()
			if row := n.last(label); !strings.Contains(row, "FINISHED") && !strings.Contains(row, "CANCELLED") || delay > 20*time.Second {
				t.Fatalf("after a crash: %q", row)
			}
		}
		n.Expect("SELECT min(n), max(n), count(*) FROM (SELECT count(*) n FROM t GROUP BY k) copies", fmt.Sprintf("%d\t%[1]d\t600", round))
	}
}

func TestBulkLoadOfLocalFilesKeepsTheirOrder(t *testing.T) {
	folder := t.TempDir()
	n := startBulk(t, "user_files_secure_path="+folder)
	n.Exec("CREATE TABLE u (k INT, v INT, w INT DEFAULT '3') UNIQUE KEY(k) DISTRIBUTED BY HASH(k) BUCKETS 1")
	for i := range 9 {
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint(i)), fmt.Appendf(nil, "V\tK\n%d\t1\n", i), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	n.Exec(`LOAD LABEL l (DATA INFILE("file://` + folder + `/?") INTO TABLE u FORMAT AS "csv_with_names" SET (v = v * 2))`)
	n.ends("l", "FINISHED")
	n.Expect("SELECT * FROM u", "1\t16\t3")
	n.refuses(`LOAD LABEL x (DATA INFILE("0") INTO TABLE u) PROPERTIES ("timeout" = "5m")`, "number of seconds")
	n.refuses(`LOAD LABEL x (DATA INFILE("file://`+t.TempDir()+`/a") INTO TABLE u)`, "user_files_secure_path")
}

func TestS3FunctionAndOutfile(t *testing.T) {
	n := startBulk(t)
	from := func(uri, more string) string {
		return fmt.Sprintf(`s3("uri" = "%s", %s%s)`, uri, n.s3.Properties(), more)
	}
	const bucket = "s3://" + s3test.Bucket
	days := from(bucket+"/in/**", `, "column_separator" = ",", "path_partition_keys" = "day"`)
	n.Exec("INSERT INTO t SELECT * FROM " + days + " WHERE day > '3'")
	n.Exec("CREATE TABLE named AS SELECT (SELECT 1 FROM " + from(bucket+"/in/day=0/0.csv", "") + " LIMIT 1)")
	if shown := n.Query("SHOW CREATE TABLE named"); strings.Contains(shown, s3test.SecretKey) {
		t.Error(shown)
	}
	n.Expect("SELECT count(*) FROM "+from(n.s3.Config.Endpoint+"/"+s3test.Bucket+"/in/day=[01]/0.csv", ""), "200")

	// Rows that do not compress, so that the files span many blocks.
	const wide = "SELECT a.k, md5(concat(a.k, '-', b.k)) x, md5(concat(b.k, '+', a.k)) y FROM t a, t b"
	const digest = "SELECT count(*), min(x), max(y), sum(length(x)) FROM "
	for _, format := range []string{"parquet", "csv_with_names"} {
		n.Query(fmt.Sprintf(`%s INTO OUTFILE "%s/%s/" FORMAT AS %[3]s PROPERTIES (%s)`, wide, bucket, format, n.s3.Properties()))
		before := n.s3.Requests.Load()
		n.Expect(digest+from(bucket+"/"+format+"/*", `, "format" = "`+format+`"`), n.Query(digest+"("+wide+") w"))
		if requests := n.s3.Requests.Load() - before; requests > 12 {
			t.Errorf("%s: %d requests", format, requests)
		}
	}
	n.Exec(n.statement("l", `DATA INFILE("`+bucket+`/parquet/*") INTO TABLE t (k, x) SET (s = x) WHERE k = 400`, ""))
	n.ends("l", "FINISHED", "dpp.norm.ALL=200")

	keys := len(n.s3.Keys())
	n.refuses(fmt.Sprintf(`SELECT k FROM t UNION ALL SELECT CAST(s AS INT) FROM t INTO OUTFILE "%s/failed/" PROPERTIES ("max_file_size" = "1B", %s)`, bucket, n.s3.Properties()), "cannot convert")
	if got := n.s3.Keys(); len(got) != keys {
		t.Error("a failed export left files:", got)
	}
	n.s3.SetFault(s3test.Denied)
	n.refuses("DESC FUNCTION "+days, "enied")
	n.AwaitMetric("broker_count", 0)
}
