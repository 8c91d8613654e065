// Package spill keeps batches on disk while a query has no memory for them.
//
// A spill file loses its name as soon as it is made, so neither a failed query
// nor a crash leaves one behind. What is read back is checked against a checksum.
package spill

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/budget"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/memory"
)

// Writes are gathered until they reach this size.
const writeSize = 256 << 10

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// File holds batches. It is created by the first Write. Many may write at once,
// and after a Flush many may read at once.
type File struct {
	FS  vfs.FS
	Dir string

	mu      sync.Mutex
	file    vfs.File
	written int64
	pending []byte
}

// Extent says where a batch lies. The zero Extent holds no row.
type Extent struct {
	offset int64
	Size   int
	Rows   int32
	sum    uint32
}

// Size returns the bytes spilled so far.
func (f *File) Size() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.written + int64(len(f.pending))
}

func (f *File) create() (err error) {
	if f.Dir == "" {
		return fmt.Errorf("%w: the query must spill, and has no directory for that", budget.ErrExceeded)
	}
	if err := f.FS.MkdirAll(f.Dir, 0o700); err != nil {
		return err
	}
	name := f.FS.PathJoin(f.Dir, rand.Text()+".spill")
	if f.file, err = f.FS.Create(name, vfs.WriteCategoryUnspecified); err != nil {
		return err
	}
	return f.FS.Remove(name)
}

// Write adds a batch, whose vectors own their text and are not coded. Some may be nil.
func (f *File) Write(b *column.Batch) (Extent, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil {
		if err := f.create(); err != nil {
			return Extent{}, fmt.Errorf("create a spill file: %w", err)
		}
	}
	start := len(f.pending)
	for _, v := range b.Columns {
		f.pending = binary.NativeEndian.AppendUint64(f.pending, uint64(memory.Bit(v != nil)))
		if v != nil {
			f.pending = appendVector(f.pending, v)
		}
	}
	record := f.pending[start:]
	extent := Extent{f.written + int64(start), len(record), int32(b.Rows), crc32.Checksum(record, castagnoli)}
	if len(f.pending) < writeSize {
		return extent, nil
	}
	return extent, f.flushLocked()
}

// Flush makes all that was written readable.
func (f *File) Flush() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.flushLocked()
}

func (f *File) flushLocked() error {
	if len(f.pending) == 0 {
		return nil
	}
	if _, err := f.file.Write(f.pending); err != nil {
		return fmt.Errorf("write a spill file in %s: %w", f.Dir, err)
	}
	f.written, f.pending = f.written+int64(len(f.pending)), f.pending[:0]
	return nil
}

// Read returns a batch, whose columns have the given types. It is a view of *buffer.
func (f *File) Read(e Extent, types []column.Type, buffer *[]uint64) (*column.Batch, error) {
	record := simd.Reinterpret[byte](memory.Sized(buffer, e.Size/8))
	n, err := f.file.ReadAt(record, e.offset)
	if n < len(record) || crc32.Checksum(record, castagnoli) != e.sum {
		return nil, fmt.Errorf("read a spill file in %s: %w", f.Dir, errors.Join(column.ErrCorrupt, err))
	}
	b, rest := &column.Batch{Rows: int(e.Rows), Columns: make([]*column.Vector, len(types))}, *buffer
	for i, t := range types {
		present := rest[0] != 0
		if rest = rest[1:]; present {
			b.Columns[i] = column.NewVector(t)
			viewVector(&rest, b.Columns[i])
		}
	}
	return b, nil
}

// Close frees the file's space.
func (f *File) Close() {
	if f.file != nil {
		_ = f.file.Close() // Nothing in it is wanted any more.
	}
}

// A vector is its slices as they lie in memory, each as a length in bytes and
// then the bytes, padded to a multiple of 8. Its children follow.
func appendVector(dst []byte, v *column.Vector) []byte {
	dst = appendSlice(appendSlice(appendSlice(dst, v.Nulls), v.Ints), v.Wides)
	dst = appendSlice(appendSlice(appendSlice(dst, v.Floats), v.Spans), v.Data)
	for _, child := range v.Children {
		dst = appendVector(dst, child)
	}
	return dst
}

func appendSlice[T memory.Plain](dst []byte, s []T) []byte {
	data := simd.Reinterpret[byte](s)
	dst = append(binary.NativeEndian.AppendUint64(dst, uint64(len(data))), data...)
	return append(dst, make([]byte, -len(data)&7)...)
}

func viewVector(rest *[]uint64, v *column.Vector) {
	v.Nulls, v.Ints, v.Wides = viewSlice[bool](rest), viewSlice[int64](rest), viewSlice[column.Int128](rest)
	v.Floats, v.Spans = viewSlice[float64](rest), viewSlice[column.Span](rest)
	v.Borrow(viewSlice[byte](rest))
	for _, child := range v.Children {
		viewVector(rest, child)
	}
}

func viewSlice[T memory.Plain](rest *[]uint64) []T {
	size := (*rest)[0]
	words := (*rest)[1:][:(size+7)/8]
	if *rest = (*rest)[1+len(words):]; size == 0 {
		return nil
	}
	return simd.Reinterpret[T](simd.Reinterpret[byte](words)[:size])
}
