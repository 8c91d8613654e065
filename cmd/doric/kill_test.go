package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

var kills = flag.Int("kills", 5, "how often TestKills kills the daemon")

// feed numbers the loads of one client. Each is retried under its label until it is acknowledged.
type feed struct {
	table string
	// rows returns the number of lines in a load, and row one of them.
	rows func(load int) int
	row  func(dst []byte, load, i int) []byte
	// query reads what want makes of the first n loads.
	query string
	want  func(n int) string
	acked int
}

func (f *feed) send(ctx context.Context, d *daemon) error {
	load := f.acked
	reply, err := d.load(ctx, f.table, lines(f.rows(load), func(dst []byte, i int) []byte { return f.row(dst, load, i) }),
		"label", fmt.Sprint(strings.ReplaceAll(f.table, ".", "_"), "_", load), "columns", "k,v")
	if err == nil || reply.ExistingJobStatus == "FINISHED" {
		f.acked++
		return nil
	}
	if reply.Status != "" {
		d.t.Errorf("load %d into %s: %v", load, f.table, err)
	}
	return err
}

func newFeeds() []*feed {
	// Every tenth load is large enough to write files.
	size := func(load int) int { return 50 + 30_000*((load+1)%10/9) }
	total := func(n int) (rows int) {
		for load := range n {
			rows += size(load)
		}
		return rows
	}
	return []*feed{
		{
			table: "d.appended", rows: size, row: func(dst []byte, load, i int) []byte { return fmt.Appendf(dst, "%d\t%d", i, load) },
			query: "SELECT CONCAT(COUNT(*), ' ', COUNT(DISTINCT v)) FROM d.appended", want: func(n int) string { return fmt.Sprint(total(n), n) },
		},
		{
			table: "d.summed", rows: size, row: func(dst []byte, _, i int) []byte { return fmt.Appendf(dst, "%d\t1", i) },
			query: "SELECT COALESCE(SUM(v), 0) FROM d.summed", want: func(n int) string { return fmt.Sprint(total(n)) },
		},
		{
			table: "d.replaced", rows: size, row: func(dst []byte, load, i int) []byte { return fmt.Appendf(dst, "%d\t%d", i, load+1) },
			query: "SELECT CONCAT(COUNT(*) - COUNT(DISTINCT k), ' ', COALESCE(SUM(IF(k < 50, v, 0)), 0)) FROM d.replaced",
			want:  func(n int) string { return fmt.Sprint(0, 50*n) },
		},
	}
}

// TestKills kills the real process under loads, ALTER, DELETE, compaction and GC.
// No acknowledged load may be lost, none may count twice, and none may be partly there.
func TestKills(t *testing.T) {
	dir, feeds, r := t.TempDir(), newFeeds(), rand.New(rand.NewPCG(1, 1))
	const sweeping = "unused_rowset_monitor_interval=1"
	d := startDaemon(t, dir, sweeping)
	d.exec("CREATE DATABASE d", "CREATE TABLE d.appended (k INT, v BIGINT) DUPLICATE KEY(k) DISTRIBUTED BY HASH(k) BUCKETS 3",
		"CREATE TABLE d.summed (k INT, v BIGINT SUM) AGGREGATE KEY(k) DISTRIBUTED BY HASH(k) BUCKETS 2",
		"CREATE TABLE d.replaced (k INT, v BIGINT) UNIQUE KEY(k) DISTRIBUTED BY HASH(k) BUCKETS 2")
	chores := []string{
		"ALTER TABLE d.appended ADD COLUMN extra INT DEFAULT '1'", "ALTER TABLE d.appended DROP COLUMN extra",
		"DELETE FROM d.replaced WHERE k >= 50 AND k % 3 = 0", "ADMIN COMPACT TABLE d.replaced", "ADMIN COMPACT TABLE d.summed",
	}
	for kill := range *kills {
		ctx, cancel := context.WithCancel(t.Context())
		var clients sync.WaitGroup
		for _, f := range feeds {
			clients.Go(func() {
				for f.send(ctx, d) == nil {
					time.Sleep(2 * time.Millisecond)
				}
			})
		}
		clients.Go(func() {
			for i := kill; ctx.Err() == nil; i++ {
				_, _ = d.db.ExecContext(ctx, chores[i%len(chores)]) // After a kill, the column may be either there or not.
				time.Sleep(10 * time.Millisecond)
			}
		})
		time.Sleep(time.Duration(r.IntN(120)) * time.Millisecond)
		d.stop(syscall.SIGKILL)
		cancel()
		clients.Wait()

		d = startDaemon(t, dir, sweeping)
		for _, f := range feeds {
			if got := d.value(f.query); got != f.want(f.acked) && got != f.want(f.acked+1) {
				t.Fatalf("after kill %d and %d acknowledged loads, %s gives %s", kill+1, f.acked, f.query, got)
			}
		}
	}
	for _, f := range feeds {
		must(t, f.send(t.Context(), d))
		d.expect(f.query, f.want(f.acked))
		t.Logf("%s: %d loads", f.table, f.acked)
	}
	d.stop(syscall.SIGTERM)
	expectRun(t, doric(t, "check", "--data", dir), true)
}
