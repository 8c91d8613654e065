package blockcache

import (
	"context"
	"io"
	"iter"
	"slices"

	"github.com/zeebo/xxh3"
)

// Remote fills p from an offset of a remote file.
type Remote func(ctx context.Context, p []byte, offset int64) error

// File reads one remote file through the cache. It holds nothing open.
type File struct {
	cache  *Cache
	ctx    context.Context
	hash   [16]byte
	size   int64
	remote Remote
}

// File returns the file of a name that no other contents have ever had, or will have.
// When ctx ends its reads stop waiting. Their fetches go on, since others may share them.
func (c *Cache) File(ctx context.Context, name string, size int64, remote Remote) *File {
	return &File{c, ctx, xxh3.HashString128(name).Bytes(), size, remote}
}

// requestBytes bounds the memory of a request, and is about where a larger one gains S3 nothing.
const requestBytes = 16 << 20

// fetch is one request, for adjacent blocks. Everybody who misses one of them waits for it.
type fetch struct {
	blocks []blockID
	done   chan struct{}
	data   []byte
	err    error
}

func (f *fetch) start() int64 { return f.blocks[0].offset() }

func (f *fetch) end() int64 {
	last := f.blocks[len(f.blocks)-1]
	return last.offset() + last.length()
}

// blocks yields those that hold some of n bytes at an offset.
func (f *File) blocks(offset, n int64) iter.Seq[blockID] {
	return func(yield func(blockID) bool) {
		size := f.cache.BlockBytes
		for at := offset - offset%size; at < min(offset+n, f.size) && n > 0; at += size {
			if !yield(newBlockID(f.hash, at, min(size, f.size-at))) {
				return
			}
		}
	}
}

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) && offset < f.size && err == nil {
		step := min(int64(len(p)-n), f.size-offset, max(requestBytes, f.cache.BlockBytes)-offset%f.cache.BlockBytes)
		if err = f.read(p[n:n+int(step)], offset); err == nil {
			n, offset = n+int(step), offset+step
		}
	}
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (f *File) read(p []byte, offset int64) error {
	// within returns the part of p that a block holds, and where in the block that starts.
	within := func(id blockID) ([]byte, int64) {
		start := max(id.offset(), offset)
		return p[start-offset : min(id.offset()+id.length()-offset, int64(len(p)))], start - id.offset()
	}
	for missing := f.blocks(offset, int64(len(p))); missing != nil; {
		var absent []blockID
		for id := range missing {
			if part, at := within(id); f.cache.home(id).read(id, part, at) {
				f.cache.home(id).use(id, at, int64(len(part)), true)
			} else {
				absent = append(absent, id)
			}
		}
		fetches, mine, arrived := f.cache.claim(absent)
		if len(mine) > 0 {
			f.cache.work.Go(func() { f.run(mine) })
		}
		for id, request := range fetches {
			select {
			case <-request.done:
			case <-f.ctx.Done():
				return context.Cause(f.ctx)
			}
			if request.err != nil {
				return request.err
			}
			part, at := within(id)
			copy(part, request.data[id.offset()-request.start()+at:])
			f.cache.home(id).use(id, at, int64(len(part)), false)
		}
		if missing = nil; len(arrived) > 0 {
			missing = slices.Values(arrived)
		}
	}
	return nil
}

// claim returns the fetch that will bring each block, those fetches that the caller
// must run, and the blocks that have reached the disk since the caller looked.
func (c *Cache) claim(ids []blockID) (fetches map[blockID]*fetch, mine []*fetch, arrived []blockID) {
	if len(ids) == 0 {
		return nil, nil, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	fetches = make(map[blockID]*fetch, len(ids))
	var open *fetch
	for _, id := range ids {
		switch {
		case c.fetching[id] != nil:
		case c.home(id).has(id):
			arrived = append(arrived, id)
			continue
		case open != nil && open.end() == id.offset() && open.end()-open.start() < requestBytes:
			open.blocks, c.fetching[id] = append(open.blocks, id), open
		default:
			open = &fetch{blocks: []blockID{id}, done: make(chan struct{})}
			mine, c.fetching[id] = append(mine, open), open
		}
		fetches[id] = c.fetching[id]
	}
	return fetches, mine, arrived
}

func (f *File) run(requests []*fetch) {
	for _, request := range requests {
		f.bring(request)
	}
}

func (f *File) bring(request *fetch) {
	c := f.cache
	request.data = make([]byte, request.end()-request.start())
	request.err = f.remote(c.ctx, request.data, request.start())
	for _, id := range request.blocks {
		if request.err == nil {
			c.home(id).store(id, request.data[id.offset()-request.start():][:id.length()])
		}
	}
	c.mu.Lock()
	for _, id := range request.blocks {
		delete(c.fetching, id)
	}
	c.mu.Unlock()
	close(request.done)
}

// Prefetch starts to fetch bytes that will soon be read, unless enough is being fetched ahead already.
func (f *File) Prefetch(offset, n int64) {
	c := f.cache
	wanted := slices.DeleteFunc(slices.Collect(f.blocks(offset, n)), func(id blockID) bool { return c.home(id).has(id) })
	if len(wanted) == 0 || c.loading() {
		return
	}
	select {
	case c.readAhead <- struct{}{}:
		_, mine, _ := c.claim(wanted)
		c.work.Go(func() {
			f.run(mine)
			<-c.readAhead
		})
	default:
	}
}

// Forget removes the file's blocks: once it is deleted, or if the remote bytes themselves prove wrong.
func (f *File) Forget() {
	for id := range f.blocks(0, f.size) {
		f.cache.home(id).forget(id)
	}
}
