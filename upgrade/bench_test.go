package upgrade

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// BenchmarkUpgrade upgrades 10,000 tablets of all three models, with 100,000 files, on the real disk.
func BenchmarkUpgrade(b *testing.B) {
	const tablets, loads, rows = 10_000, 5, 20 // A load is a .dat and an .idx.
	var text strings.Builder
	for k := range rows {
		fmt.Fprintf(&text, "%d|name%d|%d ", k, k, k)
	}
	for b.Loop() {
		b.StopTimer()
		r := &oldRoot{t: b, fs: vfs.Default, dir: b.TempDir()}
		for id := range int64(tablets) {
			t := r.tablet(id, []string{"DUP_KEYS", "UNIQUE_KEYS", "AGG_KEYS"}[id%3], "k INT 4", "name VARCHAR 22", "v BIGINT 8 SUM")
			for version := range int64(loads) {
				t.delta(version+2, version+2, text.String())
			}
			t.deleteWhere(loads+2, "k=3")
		}
		r.finish("store")
		r.tablets = nil
		b.StartTimer()
		report, err := r.upgrade(Options{})
		if r.check(err); len(report.Tablets) != tablets {
			b.Fatalf("%d tablets", len(report.Tablets))
		}
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys>>20), "peak-MiB") // What the runtime has mapped, which never falls.
}
