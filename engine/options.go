package engine

import (
	"log/slog"
	"runtime"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column/budget"
	"github.com/doric-db/doric/filecache/blockcache"
)

// Options configures an Engine. The zero value gives the defaults, and a field
// that is a function is asked each time, so its setting may change while running.
type Options struct {
	FS     vfs.FS
	Logger *slog.Logger
	Now    func() time.Time

	// LoadMemory bounds the rows that loads hold in memory: 512 MiB.
	LoadMemory *budget.Budget
	// PageCacheBytes bounds the cache of verified pages: 1 GiB.
	PageCacheBytes int64
	// OpenFiles bounds the cache of file handles (file_cache_max_file_reader_cache_size).
	OpenFiles func() int
	// FileCache gives the directories, block size and workers of the cache of remote files.
	// By default it is CacheDir, and may take a tenth of the disk.
	FileCache blockcache.Options
	// WriteBufferBytes is the most that one memtable holds (write_buffer_size).
	WriteBufferBytes func() int64
	// InlineBytes is the size up to which a tablet's share of a load is stored in
	// the commit itself: 256 KiB. Negative means never.
	InlineBytes int
	// SegmentRows and BlockRows make segments and their blocks smaller than usual.
	SegmentRows, BlockRows int
	// WriterTimeout bounds a sender's wait on a tablet's writer (tablet_writer_rpc_timeout_sec): 10 minutes.
	WriterTimeout func() time.Duration
	// MaxRowsets is the number of rowsets in a tablet at which commits wait for compaction (max_tablet_version_num): 2000.
	MaxRowsets func() int

	// CompactionWorkers is the number of tablets compacted at once: half the cores, and at least 2.
	CompactionWorkers     int
	DisableAutoCompaction func() bool
	// MinDeltas and MaxDeltas bound the sorted runs that one background compaction merges: 5 and 1000.
	MinDeltas, MaxDeltas func() int
	// SweepInterval is the time between collections of garbage (unused_rowset_monitor_interval): 30 seconds.
	SweepInterval func() time.Duration
	// LabelKeep and StreamingLabelKeep are the lives of finished labels: 3 days and 12 hours.
	LabelKeep, StreamingLabelKeep func() time.Duration
	// Writes stop when the disk is FloodPercent full (90) and has under FloodLeftBytes free (1 GiB).
	FloodPercent   func() int
	FloodLeftBytes func() int64

	// Manual starts no background work, leaving the caller to run CompactTablet and Sweep.
	Manual bool
}

func (o *Options) setDefaults() {
	if o.FS == nil {
		o.FS = vfs.Default
	}
	if o.Logger == nil {
		o.Logger = slog.Default()
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.LoadMemory == nil {
		o.LoadMemory = budget.New("loads", 512<<20)
	}
	if o.PageCacheBytes == 0 {
		o.PageCacheBytes = 1 << 30
	}
	if o.InlineBytes == 0 {
		o.InlineBytes = 256 << 10
	}
	if o.CompactionWorkers <= 0 {
		o.CompactionWorkers = max(2, runtime.GOMAXPROCS(0)/2)
	}
	orConstant(&o.WriteBufferBytes, 200<<20)
	orConstant(&o.WriterTimeout, 10*time.Minute)
	orConstant(&o.MaxRowsets, 2000)
	orConstant(&o.DisableAutoCompaction, false)
	orConstant(&o.SweepInterval, 30*time.Second)
	orConstant(&o.LabelKeep, 72*time.Hour)
	orConstant(&o.StreamingLabelKeep, 12*time.Hour)
	orConstant(&o.FloodPercent, 90)
	orConstant(&o.FloodLeftBytes, 1<<30)
	orConstant(&o.OpenFiles, 1_000_000)
	orConstant(&o.MinDeltas, 5)
	orConstant(&o.MaxDeltas, 1000)
}

func orConstant[T any](setting *func() T, value T) {
	if *setting == nil {
		*setting = func() T { return value }
	}
}
