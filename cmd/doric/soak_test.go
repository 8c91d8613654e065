package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"
)

var (
	soak      = flag.Duration("soak", time.Second, "how long TestSoak runs")
	soakPause = flag.Duration("soak-pause", 100*time.Millisecond, "how long each of its 64 clients rests between requests")
)

// TestSoak has 64 clients load, upsert, delete and query tables of steady size. It fails
// on any error or leak, and prints ten rows of figures, which should stay level.
func TestSoak(t *testing.T) {
	const keys, batch = 200_000, 100
	d := startDaemon(t, t.TempDir(), "unused_rowset_monitor_interval=1")
	d.exec("CREATE DATABASE d", "CREATE TABLE d.state (k INT, v BIGINT, s STRING) UNIQUE KEY(k) DISTRIBUTED BY HASH(k) BUCKETS 4",
		"CREATE TABLE d.log (k INT, v BIGINT, s STRING) DUPLICATE KEY(k) DISTRIBUTED BY HASH(k) BUCKETS 4")
	load := func(table string) func() error {
		return func() error {
			_, err := d.load(context.Background(), table, lines(batch, func(dst []byte, _ int) []byte {
				return fmt.Appendf(dst, "%d\t%d\tstate %d", rand.IntN(keys), time.Now().Unix(), rand.IntN(50))
			}))
			return err
		}
	}
	run := func(statement string, argument func() int64) func() error {
		return func() error { _, err := d.db.Exec(statement, argument()); return err }
	}
	key, aMinuteAgo := func() int64 { return rand.Int64N(keys) }, func() int64 { return time.Now().Unix() - 60 }
	requests := []func() error{
		load("d.state"), load("d.state"), load("d.log"), run("SELECT * FROM d.state WHERE k = ?", key),
		run("DELETE FROM d.state WHERE k = ?", key), run("DELETE FROM d.log WHERE v < ?", aMinuteAgo),
		run("SELECT s, COUNT(*), MAX(v) FROM d.state WHERE k < ? GROUP BY s", key), run("SELECT * FROM d.log WHERE k > ? ORDER BY v DESC LIMIT 10", key),
	}

	var mu sync.Mutex
	var latencies []time.Duration
	var clients sync.WaitGroup
	end := time.Now().Add(*soak)
	for client := range 64 {
		clients.Go(func() {
			for i := client; time.Now().Before(end) && !t.Failed(); i++ {
				time.Sleep(rand.N(2 * *soakPause))
				began := time.Now()
				if err := requests[i%len(requests)](); err != nil {
					t.Errorf("request %d: %v", i%len(requests), err)
				}
				mu.Lock()
				latencies = append(latencies, time.Since(began))
				mu.Unlock()
			}
		})
	}
	for left := time.Duration(9); left >= 0; left-- {
		time.Sleep(time.Until(end) - *soak/10*left)
		mu.Lock()
		taken := append(latencies, 0)
		latencies = nil
		mu.Unlock()
		slices.Sort(taken)
		t.Logf("%6d requests, p99 %5.1f ms, %4.0f MiB, %3.0f descriptors, %3.0f goroutines, %3.0f rowsets", len(taken)-1, taken[len(taken)*99/100].Seconds()*1e3,
			d.metric("doris_be_memory_allocated_bytes")/(1<<20), d.metric("doris_be_process_fd_num_used"), d.metric("go_goroutines"), d.metric("doris_be_all_rowsets_num"))
	}
	clients.Wait()

	d.expect("SELECT COUNT(*) = COUNT(DISTINCT k) FROM d.state", "1")
	d.exec("DROP DATABASE d")
	for _, gauge := range []string{"unused_rowsets_count", "rowset_count_generated_and_in_use", "pinned_snapshot_count", "file_cache_segment_reader_cache_size", "load_memory_bytes", "query_memory_bytes"} {
		for waited := 0; d.metric("doris_be_"+gauge) != 0; waited++ {
			if time.Sleep(50 * time.Millisecond); waited == 400 {
				t.Fatalf("%s stays at %g", gauge, d.metric("doris_be_"+gauge))
			}
		}
	}
	d.stop(syscall.SIGTERM)
}
