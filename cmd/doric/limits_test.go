package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/doric-db/doric/column"
)

var (
	memory    = flag.Bool("memory", false, "run TestFiveTimesTheMemoryLimit")
	smallDisk = flag.String("small-disk", "", "an empty directory on a file system of about 64 MB, for TestRealFullDisk")
)

// appendNoise appends text that does not compress, and differs for each i.
func appendNoise(dst []byte, i, words int) []byte {
	for word := range words {
		dst = fmt.Appendf(dst, "%016x", column.HashInt(int64(i*words+word)))
	}
	return dst
}

func noisyRows(first, n int) io.Reader {
	return lines(n, func(dst []byte, i int) []byte {
		return appendNoise(fmt.Appendf(dst, "%d\t", int64(column.HashInt(int64(first+i)))), first+i, 8)
	})
}

const noisyTable = " (k BIGINT NOT NULL, s VARCHAR(128) NOT NULL) UNIQUE KEY(k) DISTRIBUTED BY HASH(k) BUCKETS 2"

func TestFiveTimesTheMemoryLimit(t *testing.T) {
	if !*memory {
		t.Skip("run it with -memory")
	}
	const rows = 16_800_000 // 2.5 GB.
	d := startDaemon(t, t.TempDir(), "mem_limit=512M")
	d.exec("CREATE DATABASE d", "CREATE TABLE d.t"+noisyTable)
	reply, err := d.load(t.Context(), "d.t", noisyRows(0, rows))
	must(t, err)
	d.exec("ADMIN COMPACT TABLE d.t")
	d.expect("SELECT COUNT(*) FROM (SELECT s, COUNT(*) AS n FROM d.t GROUP BY s) g WHERE n = 1", fmt.Sprint(rows))
	d.expect(fmt.Sprintf("SELECT s FROM d.t ORDER BY s LIMIT 1 OFFSET %d", rows-1), d.value("SELECT MAX(s) FROM d.t"))
	if _, err := d.db.Exec("SELECT COUNT(*) FROM d.t a JOIN d.t b ON a.s = b.s"); err == nil || !strings.Contains(err.Error(), "mem_limit") {
		t.Errorf("a join larger than memory gave %v", err)
	}
	d.expect("SELECT COUNT(*) FROM d.t", fmt.Sprint(rows))
	d.stop(syscall.SIGTERM)
	t.Logf("loaded %d MB; peak resident memory %d MiB", reply.LoadBytes/1e6, d.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10)
}

func TestRealFullDisk(t *testing.T) {
	if *smallDisk == "" {
		t.Skip("run it with -small-disk DIR")
	}
	dir, filler := filepath.Join(*smallDisk, "data"), filepath.Join(*smallDisk, "filler")
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	// With the early refusal turned off, writes meet the real error.
	settings := []string{"storage_flood_stage_left_capacity_bytes=0", "unused_rowset_monitor_interval=1"}
	d := startDaemon(t, dir, settings...)
	d.exec("CREATE DATABASE d", "CREATE TABLE d.kept"+noisyTable, "CREATE TABLE d.large"+noisyTable, "INSERT INTO d.kept VALUES (1, 'a')")
	const step = 20_000
	loaded := 0
	for ; loaded < 1000*step; loaded += step {
		if _, err := d.load(t.Context(), "d.large", noisyRows(loaded, step)); err != nil {
			t.Logf("after %d rows: %v", loaded, err)
			break
		}
	}
	if os.WriteFile(filler, make([]byte, 128<<20), 0o600) == nil {
		t.Fatal("the disk is too large")
	}
	for range 2 {
		// The load that failed may have been in doubt, and then is wholly there.
		d.expect(fmt.Sprintf("SELECT COUNT(s) IN (%d, %d) FROM d.large WHERE s LIKE '%%_'", loaded, loaded+step), "1")
		d.stop(syscall.SIGKILL)
		d = startDaemon(t, dir, settings...)
	}
	eventually := func(statement string) {
		t.Helper()
		var err error
		for range 100 {
			if _, err = d.db.Exec(statement); err == nil {
				return
			}
			d.exec("SELECT SLEEP(0.1)")
		}
		t.Fatalf("%s: %v", statement, err)
	}
	eventually("DROP TABLE IF EXISTS d.large")
	eventually("INSERT INTO d.kept VALUES (2, 'b')")
	d.expect("SELECT SUM(k) FROM d.kept", "3")
	d.stop(syscall.SIGTERM)
	must(t, os.Remove(filler))
	expectRun(t, doric(t, "check", "--data", dir), true)
}
