package fileset

import (
	"context"
	"io"
	"slices"
	"sync"
)

// A request takes about as long as a megabyte does, so a remote file is read in blocks, several at once.
const (
	remoteBlockBytes = 1 << 20
	remoteBlocksKept = 32 // Enough for the place that each column of a row group has reached.
	remoteWindow     = 6  // The most blocks that one read asks for at once.
)

// remoteFile turns many small reads into few requests.
type remoteFile struct {
	ctx      context.Context
	cancel   context.CancelFunc
	size     int64
	fetch    func(ctx context.Context, p []byte, offset int64) error
	fetching sync.WaitGroup

	mu     sync.Mutex
	blocks []*remoteBlock // The most recently used last.
	next   int64          // Where the last read ended.
	inTurn int64          // The bytes that have been read one after the other, up to there.
}

type remoteBlock struct {
	start int64
	ready chan struct{}
	data  []byte
	err   error
}

func newRemoteFile(ctx context.Context, size int64, fetch func(context.Context, []byte, int64) error) *remoteFile {
	f := &remoteFile{size: size, fetch: fetch}
	f.ctx, f.cancel = context.WithCancel(ctx)
	return f
}

func (f *remoteFile) Size() int64 { return f.size }

func (f *remoteFile) Close() error {
	f.cancel()
	f.fetching.Wait()
	return nil
}

func (f *remoteFile) ReadAt(p []byte, offset int64) (n int, _ error) {
	horizon := f.horizon(offset, int64(len(p)))
	for n < len(p) {
		at := offset + int64(n)
		if at >= f.size {
			return n, io.EOF
		}
		b := f.request(at-at%remoteBlockBytes, horizon)
		if <-b.ready; b.err != nil {
			return n, b.err
		}
		n += copy(p[n:], b.data[at-b.start:])
	}
	return n, nil
}

// horizon returns how far it is worth fetching for a read: to its end, and beyond if the file is being read straight through.
func (f *remoteFile) horizon(offset, n int64) int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	if offset != f.next {
		f.inTurn = 0
	}
	ahead := max(0, f.inTurn-remoteBlockBytes)
	f.next, f.inTurn = offset+n, f.inTurn+n
	return min(f.size, f.next+ahead)
}

// request returns the block at an offset, and also starts some of those between it and the horizon.
func (f *remoteFile) request(start, horizon int64) *remoteBlock {
	f.mu.Lock()
	defer f.mu.Unlock()
	b := f.blockLocked(start)
	for at := start + remoteBlockBytes; at < min(horizon, start+remoteWindow*remoteBlockBytes); at += remoteBlockBytes {
		f.blockLocked(at)
	}
	return b
}

func (f *remoteFile) blockLocked(start int64) (b *remoteBlock) {
	if i := slices.IndexFunc(f.blocks, func(b *remoteBlock) bool { return b.start == start }); i >= 0 {
		b = f.blocks[i]
		f.blocks = slices.Delete(f.blocks, i, i+1)
	} else {
		b = &remoteBlock{start: start, ready: make(chan struct{}), data: make([]byte, min(remoteBlockBytes, f.size-start))}
		f.fetching.Go(func() {
			defer close(b.ready)
			b.err = f.fetch(f.ctx, b.data, start)
		})
	}
	if f.blocks = append(f.blocks, b); len(f.blocks) > remoteBlocksKept {
		f.blocks = slices.Delete(f.blocks, 0, 1)
	}
	return b
}
