package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector keeps the process under limit, and lets the heap grow between
// collections by a third of what is live, or by headroom if that is more. Go's own
// rule would double a heap that is mostly cache, and collect a small one all the time.
func paceCollector(limit int64) {
	const headroom, leastHeap = 128 << 20, 4 << 20
	adviseHugePages(limit)
	debug.SetMemoryLimit(limit)
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	var adjust func(struct{})
	adjust = func(struct{}) {
		metrics.Read(live)
		debug.SetGCPercent(int(max(33, 100*headroom/max(live[0].Value.Uint64(), leastHeap))))
		runtime.AddCleanup(new([32]byte), adjust, struct{}{}) // Runs after the next collection.
	}
	adjust(struct{}{})
}
