package metrics

import (
	"os"
	runtimemetrics "runtime/metrics"

	"github.com/doric-db/doric/filecache"
)

func process(s sink) {
	samples := []runtimemetrics.Sample{
		{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}, {Name: "/sched/threads/total:threads"},
	}
	runtimemetrics.Read(samples)
	s.gauge("memory_allocated_bytes", "Memory held from the operating system.", int64(samples[0].Value.Uint64()-samples[1].Value.Uint64()))
	s.gauge("process_thread_num", "Threads of the process.", int64(samples[2].Value.Uint64()))
	if open, err := os.ReadDir("/dev/fd"); err == nil {
		s.gauge("process_fd_num_used", "Open descriptors.", int64(len(open)))
	}
	soft, hard := filecache.OpenFileLimit()
	s.gauge("process_fd_num_limit_soft", "The limit on open descriptors.", soft)
	s.gauge("process_fd_num_limit_hard", "The most that the limit on open descriptors may be raised to.", hard)
}
