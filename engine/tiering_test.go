package engine

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/filecache"
	"github.com/doric-db/doric/filecache/blockcache"
	"github.com/doric-db/doric/filecache/objstore/s3test"
	"github.com/doric-db/doric/rowset"
)

func resourceOn(s3 *s3test.Server) map[string]string {
	return map[string]string{
		"type": "s3", "s3.endpoint": s3.Config.Endpoint, "s3.bucket": s3test.Bucket, "s3.root.path": "/cold/",
		"s3.access_key": s3test.AccessKey, "s3.secret_key": s3test.SecretKey, "use_path_style": "true",
	}
}

// attach gives a table the policy p, which cools rowsets to the resource r after an hour.
func attach(t testing.TB, e *Engine, s3 *s3test.Server, table *Table) {
	t.Helper()
	must(t, e.CreateResource(background, "r", resourceOn(s3)))
	must(t, e.CreatePolicy("p", map[string]string{"storage_resource": "r", "cooldown_ttl": "3600"}))
	must(t, table.Alter(catalog.SetProperties{"storage_policy": "p"}))
}

func (n *node) coolAll() {
	n.t.Helper()
	n.clock.Add(int64(2 * time.Hour))
	must(n.t, n.Sweep())
	if s := n.Stats(); s.RemoteRowsets != s.Rowsets {
		n.t.Fatalf("not all have cooled: %+v", s)
	}
}

// wantObjects checks that the bucket holds just what the metadata names, and the others.
func (n *node) wantObjects(s3 *s3test.Server, others ...string) {
	n.t.Helper()
	stored, err := n.meta.Rowsets()
	must(n.t, err)
	want := slices.Clone(others)
	for _, r := range stored {
		for i := 0; r.Meta.Remote != 0 && i < len(r.Meta.Segments); i++ {
			want = append(want, n.Resources()[0].Prefix+rowset.FileName(r.Meta.ID, i))
		}
	}
	if got := slices.Sorted(slices.Values(s3.Keys())); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		n.t.Fatalf("the bucket has %q\nwant %q", got, want)
	}
}

func TestHistoriesOnCooledRowsets(t *testing.T) {
	eachHistory(t, 4, func(h *history) {
		s3 := s3test.Start(h.t)
		attach(h.t, h.Engine, s3, h.table("t"))
		h.live(60, func(s step) {
			must(h.t, s.run())
			s.apply()
			if h.claimed == nil && h.rng.IntN(5) == 0 {
				h.coolAll()
				if h.held == nil {
					h.wantObjects(s3)
				}
			}
		})
	})
}

func TestOnlyWhatIsDueCools(t *testing.T) {
	n, s3 := newNode(t, Options{SweepInterval: constant(time.Millisecond), InlineBytes: -1}), s3test.Start(t)
	d := pairs("t", column.UniqueKeys, 1)
	d.Properties["disable_auto_compaction"] = "true"
	table := n.create(d)
	attach(t, n.Engine, s3, table)
	must(t, load(table, TxnOptions{}, keys(0, 9, 1)))
	n.clock.Add(int64(40 * time.Minute))
	must(t, load(table, TxnOptions{}, keys(5, 9, 2)))
	n.crash()
	n.clock.Add(int64(40 * time.Minute))
	eventually(t, "the older one has left the disk", func() bool {
		files, _ := n.segmentFiles()
		return len(files) == 1
	})
	if s := n.Stats(); s.RemoteRowsets != 1 || s.Rowsets != 2 {
		t.Fatalf("%+v", s)
	}
	wantRows(t, n.table("t"), keys(0, 5, 1), keys(5, 9, 2))
	must(t, n.DropTable("db", "t"))
	eventually(t, "the bucket is empty", func() bool { return len(s3.Keys()) == 0 })
}

// The node dies at each request in turn, which S3 has carried out and not answered.
func TestCrashWhileCoolingLeavesNoObjectBehind(t *testing.T) {
	n, s3 := newNode(t, Options{Manual: true, SegmentRows: 8}), s3test.Start(t)
	attach(t, n.Engine, s3, n.create(pairs("t", column.AggregateKeys, 1)))
	prefix, stranger := n.Resources()[0].Prefix, rowset.FileName(rowset.NewGenerator().Next(), 0)
	others := []string{"cold/" + stranger, "cold/another-node/" + stranger, prefix + "notes.txt", prefix + "deeper/" + stranger}
	for _, key := range others {
		s3.Put(key, []byte("not ours"))
	}
	for nth, requests := int64(1), new(atomic.Int64); requests.Swap(0) >= nth-1; nth++ {
		must(t, errors.Join(n.table("t").Alter(catalog.Truncate{}), n.Sweep(), load(n.table("t"), TxnOptions{}, keys(0, 30, 1))))
		n.clock.Add(int64(2 * time.Hour))
		var disk atomic.Pointer[vfs.MemFS]
		s3.SetFault(func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
			switch at := requests.Add(1); {
			case at > nth:
				s3test.Denied(w, r, s3)
				return
			case at == nth:
				disk.Store(n.disk.CrashClone(vfs.CrashCloneCfg{}))
			}
			s3.ServeHTTP(w, r)
		})
		_ = n.Sweep() // It fails, or finishes in a future that the crash undoes.
		if s3.SetFault(nil); disk.Load() != nil {
			must(t, n.Close())
			n.start(disk.Load())
		}
		n.coolAll()
		wantRows(t, n.table("t"), keys(0, 30, 1))
		n.wantTidy()
		n.wantObjects(s3, others...)
	}
}

func TestAbandonedUploadsAreAborted(t *testing.T) {
	n, s3 := newNode(t, Options{Manual: true}), s3test.Start(t)
	attach(t, n.Engine, s3, n.create(pairs("t", column.UniqueKeys, 1)))
	id := rowset.NewGenerator().Next()
	must(t, n.extendClaim(n.tiers.allRemotes()[0], false, id))
	name, bucket := rowset.FileName(id, 0), s3.Open()
	for _, key := range []string{n.Resources()[0].Prefix + name, "cold/" + name} {
		_, err := bucket.Create(background, key).Write(make([]byte, 8<<20+1))
		must(t, err)
	}
	n.crash()
	must(t, n.Sweep())
	var left []string
	must(t, bucket.AbortUploads(background, "", func(key string) bool { left = append(left, key); return false }))
	if !slices.Equal(left, []string{"cold/" + name}) {
		t.Fatalf("the uploads left are %q", left)
	}
}

func TestS3Down(t *testing.T) {
	n, s3 := newNode(t, Options{Manual: true}), s3test.Start(t)
	attach(t, n.Engine, s3, n.create(pairs("cold", column.DuplicateKeys, 1)))
	must(t, load(n.table("cold"), TxnOptions{}, keys(0, 9, 1)))
	n.coolAll()
	s3.SetFault(s3test.Denied)
	n.crash()
	_, err := read(n.table("cold"))
	wantError(t, err, "resource r: reading s3://"+s3test.Bucket)
	if strings.Contains(err.Error(), s3test.SecretKey) {
		t.Fatal(err)
	}

	d := pairs("warm", column.UniqueKeys, 1)
	d.Properties["storage_policy"] = "p"
	warm := n.create(d)
	must(t, errors.Join(load(warm, TxnOptions{}, keys(0, 9, 1)), load(n.table("cold"), TxnOptions{}, keys(9, 12, 1))))
	n.clock.Add(int64(2 * time.Hour))
	wantError(t, n.Sweep(), "writing s3://")
	if s := n.Stats(); s.Cooldown.Failures != 2 || s.FailingTablets != 2 {
		t.Fatalf("%+v", s)
	}
	must(t, errors.Join(load(warm, TxnOptions{}, keys(0, 9, 2)), warm.Compact(background)))
	wantRows(t, warm, keys(0, 9, 2))

	s3.SetFault(nil)
	n.coolAll()
	wantRows(t, n.table("cold"), keys(0, 12, 1))
	n.wantObjects(s3)
}

func TestAnswersSurviveDamageToTheCache(t *testing.T) {
	options := Options{Manual: true, PageCacheBytes: 1, BlockRows: 64, SegmentRows: 256}
	options.FileCache = blockcache.Options{BlockBytes: 128, Dirs: []blockcache.Dir{{Path: "a", Limit: 1 << 20}, {Path: "b", Limit: 1 << 20}}}
	n, s3 := newNode(t, options), s3test.Start(t)
	table := n.create(pairs("t", column.UniqueKeys, 2))
	attach(t, n.Engine, s3, table)
	var rows []row
	for k := range 1000 {
		rows = append(rows, keys(k, k+1, k*k%9973)...)
	}
	must(t, load(table, TxnOptions{}, rows))
	n.coolAll()
	wantRows(t, table, rows)
	before := s3.Requests.Load()
	if wantRows(t, table, rows); s3.Requests.Load() != before {
		t.Fatal("a warm read went to S3")
	}
	rng := rand.New(rand.NewPCG(1, 1))
	damage := func() error {
		path := []string{"a", "b"}[rng.IntN(2)]
		for range 2 {
			names, _ := n.disk.List(path)
			if len(names) == 0 {
				return nil
			}
			path += "/" + names[rng.IntN(len(names))]
		}
		switch rng.IntN(3) {
		case 0:
			_ = n.files.Remove(path)
		case 1:
			_ = n.files.Remove(path)
			writeFile(t, n.disk, path)
		default:
			if file, err := n.disk.OpenReadWrite(path, vfs.WriteCategoryUnspecified); err == nil {
				_, _ = file.WriteAt([]byte("flip"), rng.Int64N(8))
				return file.Close()
			}
		}
		return nil
	}
	want := textsOf(table.Definition().Schema.Visible(), rows)
	together(t, 2, func(int) error {
		for began := time.Now(); s3.Requests.Load() < before+40 && time.Since(began) < 20*time.Second; {
			if got, err := read(table); err != nil || !slices.Equal(got, want) {
				return fmt.Errorf("read %d rows: %w", len(got), err)
			}
		}
		return nil
	}, damage)
	if s := n.Stats().FileCache; s[0].Damaged+s[1].Damaged == 0 || s[0].Handles == 0 || s[1].Blocks == 0 {
		t.Errorf("%+v", s)
	}
	must(t, n.DropTable("db", "t"))
	n.wantTidy()
	if s := n.Stats().FileCache; s[0].Blocks+s[1].Blocks+s[0].Handles+s[1].Handles > 0 {
		t.Errorf("after DROP: %+v", s)
	}
}

func TestDamagedObjectsAreNamed(t *testing.T) {
	n, s3 := newNode(t, Options{Manual: true}), s3test.Start(t)
	table := n.create(pairs("t", column.UniqueKeys, 1))
	attach(t, n.Engine, s3, table)
	must(t, load(table, TxnOptions{}, keys(0, 9, 1)))
	n.coolAll()
	m := table.current.Load().tablets[0].views[0].Rowset.Meta()
	name, key, good := rowset.FileName(m.ID, 0), s3.Keys()[0], make([]byte, m.Bytes())
	_, err := n.rowsets.Bytes(background, m, 0).ReadAt(good, 0)
	must(t, err)
	bad := slices.Clone(good)
	bad[6]++
	s3.Put(key, bad)

	must(t, n.Close())
	if report, err := Check(background, testDir, n.optionsOn(n.disk)); err != nil || !strings.Contains(fmt.Sprint(report.Problems), name) {
		t.Fatalf("%+v, %v", report, err)
	}
	must(t, n.disk.RemoveAll(testDir+"/"+CacheDir))
	n.start(n.disk)
	_, err = read(n.table("t"))
	wantError(t, err, name)
	s3.Put(key, good)
	wantRows(t, n.table("t"), keys(0, 9, 1))
}

var cachedBlocks = flag.Int("blocks", 1_000_000, "the blocks in the file cache when timing a start")

// BenchmarkStartWithFullCache times a start up to the answer of a query on cooled rows, and up to the end of listing the cache.
func BenchmarkStartWithFullCache(b *testing.B) {
	dir, s3 := b.TempDir(), s3test.Start(b)
	options := Options{Manual: true, Logger: slog.New(slog.DiscardHandler)}
	for range 4 {
		options.FileCache.Dirs = append(options.FileCache.Dirs, blockcache.Dir{Path: b.TempDir(), Limit: 1 << 40})
	}
	filler, err := blockcache.Open(blockcache.Options{FS: vfs.Default, Files: filecache.New(filecache.Options{}), Dirs: options.FileCache.Dirs, BlockBytes: 1})
	must(b, err)
	<-filler.Loaded()
	_, err = filler.File(background, "filler", int64(*cachedBlocks), func(context.Context, []byte, int64) error { return nil }).ReadAt(make([]byte, *cachedBlocks), 0)
	filler.Close()
	must(b, err)

	e, err := Open(dir, options)
	must(b, err)
	must(b, e.CreateDatabase("db"))
	table, err := e.CreateTable("db", pairs("t", column.UniqueKeys, 2))
	must(b, err)
	attach(b, e, s3, table)
	must(b, errors.Join(e.AlterPolicy("p", map[string]string{"cooldown_datetime": "2000-01-01 00:00:00"}), load(table, TxnOptions{}, keys(0, 1000, 1)), e.Sweep(), e.Close()))
	for _, options.FileCache.Workers = range []int{1, 8} {
		b.Run(fmt.Sprint("workers=", options.FileCache.Workers), func(b *testing.B) {
			var answered, listed time.Duration
			for b.Loop() {
				began := time.Now()
				e, err := Open(dir, options)
				must(b, err)
				table, err := e.Table("db", "t")
				must(b, err)
				wantRows(b, table, keys(0, 1000, 1))
				answered += time.Since(began)
				<-e.tiers.blocks.Loaded()
				listed += time.Since(began)
				must(b, e.Close())
			}
			b.ReportMetric(answered.Seconds()*1000/float64(b.N), "ms-to-answer")
			b.ReportMetric(listed.Seconds()*1000/float64(b.N), "ms-to-list")
		})
	}
}
