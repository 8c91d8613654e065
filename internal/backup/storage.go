package backup

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/doric-db/doric/filecache/objstore"
)

// storage is where a repository's files are. A name has one folder in it.
type storage interface {
	// list returns the size of each file in a folder, by its name there.
	list(ctx context.Context, folder string) (map[string]int64, error)
	read(ctx context.Context, name string, size int64, w io.Writer) error
	// write makes a file appear whole and durable, or not at all.
	write(ctx context.Context, name string, fill func(io.Writer) error) error
	remove(ctx context.Context, name string) error
	close()
}

// directory keeps every name inside its root, even through links.
type directory struct {
	root *os.Root
	path string
}

func (d directory) list(_ context.Context, folder string) (map[string]int64, error) {
	entries, err := fs.ReadDir(d.root.FS(), path.Join(d.path, folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	sizes := map[string]int64{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			sizes[entry.Name()] = info.Size()
		}
	}
	return sizes, err
}

func (d directory) read(_ context.Context, name string, size int64, w io.Writer) error {
	file, err := d.root.Open(path.Join(d.path, name))
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.CopyN(w, file, size)
	return err
}

func (d directory) write(_ context.Context, name string, fill func(io.Writer) error) error {
	name = path.Join(d.path, name)
	if err := d.root.MkdirAll(path.Dir(name), 0o750); err != nil {
		return err
	}
	partial := name + "." + rand.Text() + ".partial"
	file, err := d.root.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
	if err != nil {
		return err
	}
	if err = errors.Join(fill(file), file.Sync(), file.Close()); err == nil {
		err = d.root.Rename(partial, name)
	}
	if err != nil {
		return errors.Join(err, d.root.Remove(partial))
	}
	return d.syncParents(name)
}

func (d directory) syncParents(name string) error {
	for name != "." {
		name = path.Dir(name)
		dir, err := d.root.Open(name)
		if err == nil {
			err = errors.Join(dir.Sync(), dir.Close())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d directory) remove(_ context.Context, name string) error {
	name = path.Join(d.path, name)
	if err := d.root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return d.syncParents(name)
}

func (d directory) close() { _ = d.root.Close() } // It was only read.

// bucket is the objects of a bucket under a prefix.
type bucket struct {
	*objstore.Bucket
	prefix string // Empty, or ending in a slash.
}

// readBytes is the size of one request: enough to hide its latency.
const readBytes = 8 << 20

func (b bucket) list(ctx context.Context, folder string) (map[string]int64, error) {
	sizes, prefix := map[string]int64{}, b.prefix+folder+"/"
	for object, err := range b.List(ctx, prefix, false) {
		if err != nil {
			return nil, err
		}
		sizes[strings.TrimPrefix(object.Key, prefix)] = object.Size
	}
	return sizes, nil
}

func (b bucket) read(ctx context.Context, name string, size int64, w io.Writer) error {
	buffer := make([]byte, min(size, readBytes))
	for offset := int64(0); offset < size; offset += readBytes {
		part := buffer[:min(size-offset, readBytes)]
		if err := b.ReadAt(ctx, objstore.Object{Key: b.prefix + name, Size: size}, part, offset); err != nil {
			return err
		}
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

func (b bucket) write(ctx context.Context, name string, fill func(io.Writer) error) error {
	upload := b.Create(ctx, b.prefix+name)
	defer upload.Abort()
	if err := fill(upload); err != nil {
		return err
	}
	return upload.Close()
}

func (b bucket) remove(ctx context.Context, name string) error { return b.Delete(ctx, b.prefix+name) }
func (b bucket) close()                                        { b.Close() }
