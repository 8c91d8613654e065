package blockcache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/doric-db/doric/filecache"
)

const testBlock = 40 << 10

// origin is a remote file that counts its requests.
type origin struct {
	t        testing.TB
	data     []byte
	requests atomic.Int64
	down     atomic.Bool
}

func newOrigin(t testing.TB, blocks int) *origin {
	o := &origin{t: t, data: make([]byte, blocks*testBlock-100)}
	_, _ = rand.NewChaCha8([32]byte{byte(blocks)}).Read(o.data)
	return o
}

var errDown = errors.New("down")

func (o *origin) in(c *Cache) *File {
	return c.File(context.Background(), fmt.Sprint(len(o.data)), int64(len(o.data)), func(_ context.Context, p []byte, offset int64) error {
		if o.requests.Add(1); o.down.Load() {
			return errDown
		}
		copy(p, o.data[offset:][:len(p)])
		return nil
	})
}

func (o *origin) check(c *Cache, offset, n int) {
	o.t.Helper()
	got := make([]byte, min(n, len(o.data)-offset))
	if _, err := o.in(c).ReadAt(got, int64(offset)); err != nil || !bytes.Equal(got, o.data[offset:][:len(got)]) {
		o.t.Errorf("%d bytes at %d are wrong: %v", n, offset, err)
	}
}

func (o *origin) expectRequests(want int64) {
	o.t.Helper()
	if got := o.requests.Swap(0); got != want {
		o.t.Errorf("%d requests, not %d", got, want)
	}
}

func open(t testing.TB, fs vfs.FS, workers int, dirs ...Dir) *Cache {
	files := filecache.New(filecache.Options{FS: fs})
	c, err := Open(Options{FS: fs, Files: files, Dirs: dirs, BlockBytes: testBlock, Workers: workers, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close(); files.Close() })
	return c
}

func TestMissesShareRequests(t *testing.T) {
	c, o := open(t, vfs.NewMem(), 0, Dir{"a", 1 << 30}, Dir{"b", 1 << 30}), newOrigin(t, 20)
	var readers sync.WaitGroup
	for range 16 {
		readers.Go(func() { o.check(c, 5*testBlock+1, 3*testBlock) })
	}
	readers.Wait()
	o.expectRequests(1)
	o.check(c, 0, 12*testBlock) // One request on each side of what is cached.
	o.expectRequests(2)
	<-c.Loaded()
	o.in(c).Prefetch(0, 1<<30)
	o.check(c, 0, 1<<30)
	o.expectRequests(1)
	if n, err := o.in(c).ReadAt(make([]byte, 10), int64(len(o.data)-4)); n != 4 || !errors.Is(err, io.EOF) {
		t.Errorf("read %d bytes at the end: %v", n, err)
	}
	if s := c.Stats(); s[0].Blocks == 0 || s[1].Blocks == 0 || s[0].Blocks+s[1].Blocks != 20 || s[0].Handles == 0 {
		t.Errorf("got %+v", s)
	}
	o.in(c).Forget()
	o.down.Store(true)
	if _, err := o.in(c).ReadAt(make([]byte, 1), 0); !errors.Is(err, errDown) || c.Stats()[0].Handles+c.Stats()[0].Bytes != 0 {
		t.Errorf("got %v, %+v after Forget", err, c.Stats())
	}
}

func TestAScanSparesTheHotBlocks(t *testing.T) {
	c, hot, large := open(t, vfs.NewMem(), 0, Dir{"a", 21 * testBlock}), newOrigin(t, 10), newOrigin(t, 100)
	hot.check(c, 0, 1<<30)
	hot.check(c, 0, 1<<30)
	hot.expectRequests(1)
	for offset := 0; offset < len(large.data); offset += 7000 {
		large.check(c, offset, 7000)
	}
	hot.check(c, 0, 1<<30)
	hot.expectRequests(0)
	if s := c.Stats()[0]; s.Bytes > s.Limit || s.Evictions == 0 {
		t.Errorf("got %+v", s)
	}
}

func TestBlocksServeBeforeTheyAreListed(t *testing.T) {
	disk, o := vfs.NewMem(), newOrigin(t, 5)
	o.check(open(t, disk, 0, Dir{"a", 1 << 30}), 0, 1<<30)
	o.expectRequests(1)
	list := make(chan struct{})
	c := open(t, errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpList {
			<-list
		}
		return nil
	})), 0, Dir{"a", 1 << 30})
	o.check(c, 0, testBlock)
	o.expectRequests(0)
	close(list)
	if <-c.Loaded(); c.Stats()[0].Blocks != 5 {
		t.Errorf("got %+v", c.Stats())
	}
}

func TestAFailingDiskFailsNoRead(t *testing.T) {
	o := newOrigin(t, 5)
	o.check(open(t, errorfs.Wrap(vfs.NewMem(), errorfs.ErrInjected.If(errorfs.Writes)), 0, Dir{"a", 1 << 30}), 9, 1<<30)
}

func TestDamagedBlocksAreFetchedAgain(t *testing.T) {
	dir, r := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	c, o := open(t, vfs.Default, 0, Dir{dir, 1 << 30}), newOrigin(t, 6)
	for range 60 {
		o.check(c, 0, 1<<30)
		blocks, _ := filepath.Glob(filepath.Join(dir, "*", "*"+blockSuffix))
		victim := blocks[r.IntN(len(blocks))]
		data, err := os.ReadFile(victim)
		switch r.IntN(4) {
		case 0:
			data[r.IntN(len(data))] ^= 1
		case 1:
			data = data[:r.IntN(len(data))]
		case 2:
			data, err = os.ReadFile(blocks[r.IntN(len(blocks))])
		}
		if err := errors.Join(err, os.WriteFile(victim, data, 0o600)); err != nil {
			t.Fatal(err)
		}
		if r.IntN(8) == 0 {
			_ = os.RemoveAll(filepath.Dir(victim))
			c.Files.Close()
		}
		o.check(c, r.IntN(len(o.data)), r.IntN(2*testBlock))
	}
	if c.Stats()[0].Damaged == 0 {
		t.Error("no damage was counted")
	}
}
