package node_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/filecache/objstore/s3test"
	"github.com/doric-db/doric/internal/config"
	"github.com/doric-db/doric/internal/node/nodetest"
)

// fillShop makes a table of each model, with files, inline rowsets, deletes, a delete marker and an old schema.
func fillShop(n *nodetest.Node) {
	n.Exec(
		`CREATE TABLE orders (id INT, ver INT, note STRING) UNIQUE KEY(id) DISTRIBUTED BY HASH(id) BUCKETS 2 PROPERTIES ("function_column.sequence_col" = "ver")`,
		`CREATE TABLE totals (k INT, s BIGINT SUM) AGGREGATE KEY(k) DISTRIBUTED BY HASH(k) BUCKETS 1`,
		`CREATE TABLE logs (day INT, line STRING) DUPLICATE KEY(day) PARTITION BY RANGE(day)
			(PARTITION old VALUES LESS THAN (10), PARTITION new VALUES LESS THAN (20)) DISTRIBUTED BY RANDOM BUCKETS 1`,
		`INSERT INTO orders VALUES (1, 1, 'a'), (2, 1, 'b'), (3, 1, 'c'), (4, 1, 'd'), (5, 1, 'e'), (8, 1, 'f')`,
		`INSERT INTO totals VALUES (1, 5)`, `INSERT INTO logs VALUES (1, 'x'), (11, 'y')`,
		`ADMIN COMPACT TABLE orders`, `ADMIN COMPACT TABLE totals`, `ADMIN COMPACT TABLE logs`,
		`INSERT INTO orders VALUES (1, 2, 'A')`, `DELETE FROM orders WHERE id > 3`, `INSERT INTO totals VALUES (1, 6)`)
	n.Load("orders", "2\t9\t\n", "merge_type", "DELETE")
	n.Exec(`ALTER TABLE orders ADD COLUMN extra INT DEFAULT "7"`)
}

const shopOrders = "1\t2\tA\t7\n3\t1\tc\t7"

func expectRefusal(t *testing.T, n *nodetest.Node, statement, want string) {
	t.Helper()
	if _, err := n.TryQuery(statement); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s gave %v, want %q", statement, err, want)
	}
}

// expectCopied runs a backup, restore or clone, and checks how many files it copied of how many.
func expectCopied(t *testing.T, n *nodetest.Node, statement, want string) {
	t.Helper()
	if cells := strings.Split(n.Query(statement), "\t"); cells[3]+" of "+cells[1] != want {
		t.Errorf("%s copied %s of %s files, want %s", statement, cells[3], cells[1], want)
	}
}

func TestBackupAndRestore(t *testing.T) {
	s3, folder := s3test.Start(t), t.TempDir()
	for _, location := range []string{
		`WITH LOCAL ON LOCATION "backups/shop"`,
		fmt.Sprintf(`WITH S3 ON LOCATION "s3://%s/shop" PROPERTIES (%s)`, s3test.Bucket, s3.Properties()),
	} {
		n := nodetest.Start(t, "user_files_secure_path="+folder, "disable_auto_compaction=true")
		fillShop(n)
		n.Exec("CREATE REPOSITORY r " + location)
		expectCopied(t, n, "BACKUP SNAPSHOT test.monday TO r", "5 of 5")
		n.Exec("ADMIN COMPACT TABLE totals", "DELETE FROM orders WHERE id = 3")
		expectCopied(t, n, "BACKUP SNAPSHOT test.tuesday TO r", "1 of 5")
		expectRefusal(t, n, "BACKUP SNAPSHOT test.monday TO r", "already exists")
		expectRefusal(t, n, "BACKUP SNAPSHOT test.`../x` TO r", "label")
		expectRefusal(t, n, "RESTORE SNAPSHOT test.monday FROM r", "already exists")

		expectCopied(t, n, "RESTORE SNAPSHOT test.monday FROM r ON (orders AS `before`, logs PARTITION (new) AS recent)", "3 of 3")
		n.Expect("SELECT * FROM orders", "1\t2\tA\t7")
		n.Exec(`RESTORE SNAPSHOT test.monday FROM r ON (orders) PROPERTIES ("replace" = "true")`)
		n.Crash()
		n.Expect("SELECT * FROM orders ORDER BY id", shopOrders)
		n.Expect("SELECT * FROM recent", "11\ty")
		n.Exec("INSERT INTO `before` VALUES (2, 8, 'older than its delete', 0), (3, 2, 'C', 0)", "DROP TABLE orders", "ADMIN COMPACT TABLE `before`")
		n.Expect("SELECT * FROM `before` ORDER BY id", "1\t2\tA\t7\n3\t2\tC\t0")
		if shown := n.Query("SHOW REPOSITORIES") + n.Query("SHOW SNAPSHOT ON r"); strings.Contains(shown, s3test.SecretKey) || !strings.Contains(shown, "logs, orders, totals") {
			t.Errorf("SHOW gave %s", shown)
		}

		n.Exec("DROP SNAPSHOT monday ON r")
		other := nodetest.Start(t, "user_files_secure_path="+folder)
		other.Exec("CREATE READ ONLY REPOSITORY r "+location, "RESTORE SNAPSHOT shop.tuesday FROM r EXCLUDE (logs)")
		other.Expect("SELECT s, note FROM shop.totals JOIN shop.orders ON k = id", "11\tA")
		expectRefusal(t, other, "RESTORE SNAPSHOT shop.monday FROM r", "unknown snapshot")
		expectRefusal(t, other, "DROP SNAPSHOT tuesday ON r", "read-only")
		if jobs := other.Query("SHOW RESTORE FROM shop"); !strings.Contains(jobs, "tuesday\tshop\tr\tFINISHED") || !strings.Contains(jobs, "CANCELLED") {
			t.Errorf("SHOW RESTORE gave %s", jobs)
		}
		n.Exec("DROP SNAPSHOT tuesday ON r", "DROP REPOSITORY r")
	}
	if files, _ := filepath.Glob(folder + "/backups/shop/*/*"); len(files)+len(s3.Keys()) > 0 {
		t.Errorf("the dropped snapshots left %v and %v", files, s3.Keys())
	}
}

func TestBackupOfSmallLoadsCountsTheirBytes(t *testing.T) {
	n := nodetest.Start(t, "user_files_secure_path="+t.TempDir(), "disable_auto_compaction=true")
	n.Exec("CREATE TABLE t (k INT)", "INSERT INTO t VALUES (1)", `CREATE REPOSITORY r WITH LOCAL ON LOCATION "r"`)
	want := fmt.Sprintf("1\t0\t%d\t0\t%[1]d", n.Engine.Stats().Bytes)
	n.Expect("BACKUP SNAPSHOT test.s TO r", want)
	n.Expect("RESTORE SNAPSHOT copy.s FROM r", want)
}

func TestBackupIsOneMomentOfADatabase(t *testing.T) {
	n := nodetest.Start(t, "user_files_secure_path="+t.TempDir(), "unused_rowset_monitor_interval=1")
	n.Exec(`CREATE REPOSITORY r WITH LOCAL ON LOCATION "."`,
		"CREATE TABLE a (k INT) DISTRIBUTED BY HASH(k) BUCKETS 2", "CREATE TABLE b (k INT) DISTRIBUTED BY HASH(k) BUCKETS 2")
	var writer sync.WaitGroup
	var stop atomic.Bool
	defer writer.Wait()
	defer stop.Store(true)
	writer.Go(func() {
		for i := 0; i < 3000 && !stop.Load(); i++ {
			statement := []string{"INSERT INTO a VALUES (1), (2), (3), (4)", "INSERT INTO b VALUES (1), (2), (3), (4)", "ADMIN COMPACT TABLE a"}[i%3]
			if _, err := n.TryQuery(statement); err != nil {
				t.Error(err)
			}
		}
	})
	for i := range 8 {
		n.Exec(fmt.Sprintf("BACKUP SNAPSHOT test.s%d TO r", i), fmt.Sprintf(`RESTORE SNAPSHOT copy.s%d FROM r PROPERTIES ("replace" = "true")`, i))
		n.Expect("SELECT (SELECT COUNT(*) FROM copy.a) - (SELECT COUNT(*) FROM copy.b) IN (0, 4)", "1")
	}
}

func TestFailedBackupOrRestoreLeavesNothing(t *testing.T) {
	s3, folder := s3test.Start(t), t.TempDir()
	n := nodetest.Start(t, "user_files_secure_path="+folder, "disable_auto_compaction=true")
	fillShop(n)
	expectRefusal(t, n, `CREATE REPOSITORY r WITH LOCAL ON LOCATION "../elsewhere"`, "user_files_secure_path")
	n.Exec(`CREATE REPOSITORY r WITH LOCAL ON LOCATION "r"`, "BACKUP SNAPSHOT test.s TO r",
		fmt.Sprintf(`CREATE REPOSITORY s3 WITH S3 ON LOCATION "s3://%s" PROPERTIES (%s)`, s3test.Bucket, s3.Properties()))
	var uploads atomic.Int64
	s3.SetFault(func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
		if r.Method == http.MethodPut && uploads.Add(1) == 5 {
			s3test.Denied(w, r, s3)
		} else {
			s3.ServeHTTP(w, r)
		}
	})
	expectRefusal(t, n, "BACKUP SNAPSHOT test.s TO s3", "")
	n.Expect("SHOW SNAPSHOT ON s3", "")

	before, _ := n.Disk.List(segmentDir(n))
	files, _ := filepath.Glob(folder + "/r/*/*")
	for _, file := range files {
		whole, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		flipped := slices.Clone(whole)
		flipped[len(flipped)/2] ^= 4
		for _, damaged := range [][]byte{flipped, whole[:len(whole)-1], whole} {
			if err := os.WriteFile(file, damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			if !slices.Equal(damaged, whole) {
				expectRefusal(t, n, "RESTORE SNAPSHOT copy.s FROM r", strings.TrimSuffix(filepath.Base(file), ".json.gz"))
			}
		}
	}
	n.Expect("SHOW TABLES FROM copy", "")
	stats := n.Engine.Stats()
	if after, _ := n.Disk.List(segmentDir(n)); len(files) != 6 || len(before) == 0 || len(after) != len(before) || stats.RowsetIDsInUse+stats.Snapshots != 0 {
		t.Errorf("%d segment files became %d: %+v", len(before), len(after), stats)
	}
}

func segmentDir(n *nodetest.Node) string {
	return filepath.Join(config.DataDir.In(n.Config), engine.SegmentDir)
}

func TestCloneCatchesUp(t *testing.T) {
	source := nodetest.Start(t, "disable_auto_compaction=true")
	n := nodetest.Start(t, "peer_connection_idle_sec=1")
	fillShop(source)
	clone := fmt.Sprintf(`ADMIN CLONE TABLE test.orders AS mirror.orders FROM "%s"`, source.FlightAddr())
	agree := func() {
		t.Helper()
		n.Expect("SELECT * FROM mirror.orders ORDER BY id", source.Query("SELECT * FROM orders ORDER BY id"))
	}
	expectCopied(t, n, clone, "2 of 2")
	n.Expect("SELECT * FROM mirror.orders ORDER BY id", shopOrders)

	var rows strings.Builder
	for id := range 60_000 { // Enough for files of several messages.
		fmt.Fprintf(&rows, "%d\t1\t%x\t0\n", id+3, sha256.Sum256(fmt.Append(nil, id)))
	}
	source.Load("orders", rows.String())
	source.Exec("DELETE FROM orders WHERE id = 1", "ALTER TABLE orders DROP COLUMN extra")
	n.Crash()
	expectCopied(t, n, clone, "2 of 4")
	expectCopied(t, n, clone, "0 of 4")
	if got := n.Metric("brpc_endpoint_stub_count"); got > 1 {
		t.Errorf("%v connections to one peer", got)
	}
	agree()

	for _, change := range []string{"INSERT INTO mirror.orders VALUES (1, 5, 'mine')", "DELETE FROM mirror.orders WHERE id = 3", "ALTER TABLE mirror.orders ADD COLUMN c INT"} {
		n.Exec(change)
		expectRefusal(t, n, clone, "not an unchanged copy")
		expectCopied(t, n, clone+` PROPERTIES ("replace" = "true")`, "0 of 4")
	}
	n.Exec("DELETE FROM mirror.orders WHERE id = 3", "ADMIN COMPACT TABLE mirror.orders")
	expectRefusal(t, n, clone, "not an unchanged copy")
	n.Exec(clone+` PROPERTIES ("replace" = "true")`, "ADMIN COMPACT TABLE mirror.orders", clone)
	n.Crash()
	agree()

	source.Exec("CREATE USER reader IDENTIFIED BY 'pw'")
	expectRefusal(t, n, clone+` PROPERTIES ("user" = "reader", "password" = "pw")`, "admin")
	expectRefusal(t, n, clone+` PROPERTIES ("password" = "wrong")`, "peer "+source.FlightAddr())
	expectRefusal(t, n, strings.Replace(clone, "test.orders", "test.nope", 1), "unknown table")
	expectRefusal(t, n, strings.Replace(clone, "test.orders", "test.totals", 1), "not an unchanged copy")
	if got := n.Metric("brpc_endpoint_stub_count"); got != 1 {
		t.Errorf("%v connections straight after a clone", got)
	}
	n.AwaitMetric("brpc_endpoint_stub_count", 0)
	source.Await("the source to unpin its table", func() bool { return source.Engine.Stats().Snapshots == 0 })
}

func TestCooledRowsetsAreShipped(t *testing.T) {
	s3 := s3test.Start(t)
	source, n := nodetest.Start(t, "unused_rowset_monitor_interval=1", "user_files_secure_path="+t.TempDir()), nodetest.Start(t)
	source.Exec(createResource(s3), createPolicy, `CREATE TABLE t (k INT) DISTRIBUTED BY HASH(k) BUCKETS 1 PROPERTIES ("storage_policy" = "p")`,
		"INSERT INTO t VALUES (1), (2)", "ADMIN COMPACT TABLE t", `CREATE REPOSITORY r WITH LOCAL ON LOCATION "r"`)
	source.Await("the table to leave the disk", func() bool {
		files, _ := source.Disk.List(segmentDir(source))
		return len(files) == 0 && len(s3.Keys()) > 0
	})
	expectCopied(t, source, "BACKUP SNAPSHOT test.s TO r", "1 of 1")
	expectCopied(t, n, fmt.Sprintf(`ADMIN CLONE TABLE t FROM "%s"`, source.FlightAddr()), "1 of 1")
	source.Exec("DROP TABLE t", "RESTORE SNAPSHOT test.s FROM r")
	s3.SetFault(s3test.Denied)
	source.Expect("SELECT SUM(k) FROM t", "3")
	n.Expect("SELECT SUM(k) FROM t", "3")
}
