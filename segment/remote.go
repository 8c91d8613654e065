package segment

import (
	"io"

	"github.com/doric-db/doric/column"
)

// RemoteFile is a segment's file that is far away and read through a cache.
type RemoteFile interface {
	// Prefetch starts to fetch bytes that will soon be read.
	Prefetch(offset, n int64)
	// Forget drops what is cached, which has proved wrong or is no longer wanted.
	Forget()
}

// Through returns the same segment, cached pages and all, read through another handle on its file.
func (r *Reader) Through(file io.ReaderAt) *Reader { return &Reader{r.contents, file} }

// ReadAhead starts to fetch some columns of a remote segment, but for those that have been read lately.
func (r *Reader) ReadAhead(ids []column.ID) {
	file, remote := r.file.(RemoteFile)
	if !remote {
		return
	}
	for _, id := range ids {
		position := r.position(id)
		for at := position; position >= 0 && at < len(r.indexes); at += len(r.columns) {
			if r.indexes[at].cached.value.Load() != nil {
				continue
			}
			// A column's pages lie between the index before and its own.
			var start int64
			if at > 0 {
				start = r.indexes[at-1].at.end()
			}
			file.Prefetch(start, r.indexes[at].at.end()-start)
		}
	}
}
