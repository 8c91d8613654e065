package node

import (
	"runtime"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/doric-db/doric/column/budget"
	"github.com/doric-db/doric/internal/config"
)

// MemoryLimit returns mem_limit in bytes.
func MemoryLimit(c *config.Config) int64 {
	total, _ := memlimit.FromSystem()
	if container, err := memlimit.FromCgroup(); err == nil {
		total = min(total, container)
	}
	return config.MemLimit.In(c).Of(int64(total))
}

// memory is mem_limit shared out. What is left over is room for the garbage collector and small things.
type memory struct {
	pageCache      int64
	loads, queries *budget.Budget
}

func divideMemory(c *config.Config) memory {
	// More than one sorted run being filled and one being written per core makes a load no faster.
	const loadBytesPerCore = 256 << 20
	limit := MemoryLimit(c)
	cache := config.PageCache.In(c).Of(limit)
	rest := max(limit-cache, limit/10)
	loads := min(rest*2/5, loadBytesPerCore*int64(runtime.GOMAXPROCS(0)))
	return memory{cache, budget.New("loads", loads), budget.New("queries", rest*4/5-loads)}
}

// segmentBytes lowers write_buffer_size to what a small mem_limit can bear. Compaction, UPDATE
// and partial updates cannot be made to spill, so each of their workers holds that much.
func (m memory) segmentBytes(configured func() int64) func() int64 {
	const least = 8 << 20
	share := max(least, m.loads.Limit()/int64(max(4, runtime.GOMAXPROCS(0))))
	return func() int64 { return min(configured(), share) }
}
