package filecache

import (
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// countingFS counts open files, and can hold a read in progress.
type countingFS struct {
	vfs.FS
	open   atomic.Int64
	onRead func(name string)
}

type countedFile struct {
	vfs.File
	fs     *countingFS
	name   string
	closed atomic.Bool
}

func (c *countingFS) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	f, err := c.FS.Open(name, options...)
	if err != nil {
		return nil, err
	}
	c.open.Add(1)
	return &countedFile{File: f, fs: c, name: name}, nil
}

func (f *countedFile) ReadAt(p []byte, off int64) (int, error) {
	if f.fs.onRead != nil {
		f.fs.onRead(f.name)
	}
	if f.closed.Load() {
		return 0, fs.ErrClosed
	}
	return f.File.ReadAt(p, off)
}

func (f *countedFile) Close() error {
	f.closed.Store(true)
	f.fs.open.Add(-1)
	return f.File.Close()
}

func setUp(t *testing.T, files int, handles int64) (*Cache, *countingFS) {
	disk := &countingFS{FS: vfs.NewMem()}
	for i := range files {
		create(t, disk, i)
	}
	return New(Options{FS: disk, MaxHandles: func() int64 { return handles }}), disk
}

func create(t *testing.T, disk vfs.FS, i int) {
	f, err := disk.Create(fmt.Sprint(i), vfs.WriteCategoryUnspecified)
	if err == nil {
		_, err = f.Write([]byte{byte(i)})
	}
	if err != nil || f.Close() != nil {
		t.Fatal(err)
	}
}

func read(c *Cache, i int) error {
	var b [1]byte
	if _, err := c.File(fmt.Sprint(i)).ReadAt(b[:], 0); err != nil || b[0] == byte(i) {
		return err
	}
	return fmt.Errorf("file %d holds %d", i, b[0])
}

func TestHandlesStayWithinTheLimit(t *testing.T) {
	for _, limit := range []int64{0, 1, 7} {
		c, disk := setUp(t, 50, limit)
		var readers sync.WaitGroup
		for r := range 4 {
			readers.Go(func() {
				for i := range 500 {
					if err := read(c, (i*(r+1))%50); err != nil {
						t.Error(err)
					}
				}
			})
		}
		readers.Wait()
		if s := c.Stats(); disk.open.Load() != limit || s.Handles != limit || s.Hits+s.Misses != 2000 {
			t.Errorf("limit %d: %d files open, %+v", limit, disk.open.Load(), s)
		}
		if c.Close(); disk.open.Load() != 0 {
			t.Errorf("limit %d: %d files open after Close", limit, disk.open.Load())
		}
	}
}

func TestCapacityIsAThirdOfTheProcessLimit(t *testing.T) {
	limit, _ := OpenFileLimit()
	if got, want := New(Options{}).Stats().Capacity, limit/3; got != want || got == 0 {
		t.Errorf("capacity %d, want %d", got, want)
	}
}

func TestHandleInUseSurvivesEvictionAndRemoval(t *testing.T) {
	for _, remove := range []bool{false, true} {
		c, disk := setUp(t, 2, 1)
		disk.onRead = func(name string) {
			var err error
			if name == "0" && remove {
				err = c.Remove("0")
			} else if name == "0" {
				err = read(c, 1)
			}
			if err != nil {
				t.Error(err)
			}
		}
		if err := read(c, 0); err != nil {
			t.Error(err)
		}
		if open := disk.open.Load(); remove && open != 0 || !remove && open != 1 {
			t.Errorf("remove=%v: %d files open", remove, open)
		}
	}
}

func TestRemovedFileKeepsNoHandleAndFailuresAreNotCached(t *testing.T) {
	c, disk := setUp(t, 1, 10)
	if err := errors.Join(read(c, 0), c.Remove("0")); err != nil {
		t.Fatal(err)
	}
	if err := read(c, 0); !errors.Is(err, fs.ErrNotExist) || disk.open.Load() != 0 || c.Stats().Handles != 0 {
		t.Fatalf("read gave %v with %d files open", err, disk.open.Load())
	}
	create(t, disk, 0)
	if err := read(c, 0); err != nil {
		t.Fatal(err)
	}
}
