package mysqld_test

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/doric-db/doric/internal/node/nodetest"
)

// withWide starts a node whose unique table wide has 200 columns and 2^16 rows.
func withWide(b *testing.B) *nodetest.Node {
	n := withNumbers(b)
	kinds := []string{"CAST(i * %d %% 9973 AS INT)", "i * %d * 7919", "i / %d", "CAST(i %% 997 / %d AS DECIMAL(12,2))", "concat('v', i * %d %% 89)", "TIMESTAMP '2026-01-01 00:00:00' + INTERVAL i * %d SECOND"}
	items := []string{"i AS id"}
	for c := 1; c < 200; c++ {
		items = append(items, fmt.Sprintf(kinds[c%len(kinds)]+" AS c%[1]d", c))
	}
	n.Exec("CREATE TABLE wide UNIQUE KEY(id) DISTRIBUTED BY HASH(id) BUCKETS 2 AS SELECT "+strings.Join(items, ", ")+" FROM n", "ADMIN COMPACT TABLE wide")
	return n
}

// drain reads rows without converting them.
func drain(b *testing.B, rows *sql.Rows, err error) (count int) {
	if err == nil {
		for ; rows.Next(); count++ {
		}
		err = rows.Err()
	}
	if err != nil || count == 0 {
		b.Error(count, err)
	}
	return count
}

// fromEightClients counts the clients' work too, since they share the process.
func fromEightClients(b *testing.B, n *nodetest.Node, work func(db *sql.DB) func()) {
	b.SetParallelism(max(1, 8/runtime.GOMAXPROCS(0)))
	b.ReportAllocs()
	b.RunParallel(func(pb *testing.PB) {
		for step := work(connect(b, n, "root", "test")); pb.Next(); {
			step()
		}
	})
}

func BenchmarkFront(b *testing.B) {
	n := withWide(b)
	b.Run("PreparedLookup", func(b *testing.B) {
		fromEightClients(b, n, func(db *sql.DB) func() {
			lookup, err := db.Prepare("SELECT * FROM wide WHERE id = ?")
			check(b, err)
			return func() {
				rows, err := lookup.Query(rand.IntN(1 << 16))
				drain(b, rows, err)
			}
		})
	})
	b.Run("TextLookup", func(b *testing.B) {
		fromEightClients(b, n, func(db *sql.DB) func() {
			return func() {
				rows, err := db.Query(fmt.Sprint("SELECT * FROM wide WHERE id = ", rand.IntN(1<<16)))
				drain(b, rows, err)
			}
		})
	})
	b.Run("LargeResult", func(b *testing.B) {
		for b.Loop() {
			rows, err := n.DB.Query("SELECT * FROM wide")
			drain(b, rows, err)
		}
	})
	b.Run("InsertOf100Rows", func(b *testing.B) {
		n.Exec("CREATE TABLE IF NOT EXISTS small (k BIGINT, s VARCHAR(20), d DECIMAL(12,2), x DOUBLE, at DATETIME, b BOOLEAN) DISTRIBUTED BY HASH(k) BUCKETS 2")
		insert := "INSERT INTO small VALUES "
		for i := range 100 {
			insert += fmt.Sprintf("(%d, 'text %[1]d', %[1]d.25, 1.5e%d, '2026-03-01 10:00:00', TRUE),", i*7919, i%9)
		}
		fromEightClients(b, n, func(db *sql.DB) func() {
			return func() {
				if _, err := db.Exec(insert[:len(insert)-1]); err != nil {
					b.Error(err)
				}
			}
		})
	})
}
