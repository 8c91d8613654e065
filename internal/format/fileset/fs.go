package fileset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// FS is where files are read from. Names are relative, with slashes; "." is the top folder.
type FS interface {
	// List returns what lies directly in a folder, with whole names. A folder that does not exist is empty.
	List(ctx context.Context, folder string) ([]Entry, error)
	// Open returns a file, or fs.ErrNotExist. It stays readable for as long as ctx lasts.
	Open(ctx context.Context, name string) (File, error)
}

// Entry is a file or folder.
type Entry struct {
	Name     string
	IsFolder bool
	IsLink   bool
}

// File is an open file. It may be read from several goroutines at once.
type File interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// Destination is where files are written.
type Destination interface {
	Create(ctx context.Context, name string) (Upload, error)
	Remove(ctx context.Context, name string) error
}

// Upload is a new file. Close makes it complete and durable. Abort lets go of it, and may leave a part to Remove.
type Upload interface {
	io.WriteCloser
	Abort()
}

// Folder is the value of user_files_secure_path, as an FS and a Destination. No name leads
// outside it, not even through a symbolic link. The empty Folder refuses everything.
type Folder string

// ErrNoFolder is what the empty Folder answers.
var ErrNoFolder = errors.New("access to the server's files is off: set user_files_secure_path to the folder that it may use")

// Name returns the name of a path that a user gave: one relative to the folder, or an absolute one inside it.
func (f Folder) Name(userPath string) (string, error) {
	if f == "" {
		return "", ErrNoFolder
	}
	top, err := filepath.Abs(string(f))
	if err != nil {
		return "", err
	}
	name, _ := strings.CutPrefix(strings.TrimPrefix(userPath, "file://"), strings.TrimSuffix(top, "/")+"/")
	if path.IsAbs(name) || slices.Contains(strings.Split(name, "/"), "..") {
		return "", fmt.Errorf("the path %q must lie under user_files_secure_path, with no .. in it", userPath)
	}
	return name, nil
}

// within calls use with the folder opened as a root, which the system keeps every name inside.
func within[T any](f Folder, use func(*os.Root) (T, error)) (result T, err error) {
	if f == "" {
		return result, ErrNoFolder
	}
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return result, fmt.Errorf("user_files_secure_path: %v", err) //nolint:errorlint // A missing folder is not a missing file.
	}
	defer root.Close()
	return use(root)
}

// List implements FS.
func (f Folder) List(_ context.Context, folder string) ([]Entry, error) {
	return within(f, func(root *os.Root) (entries []Entry, _ error) {
		if info, err := root.Stat(folder); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
			return nil, nil
		}
		found, err := fs.ReadDir(root.FS(), folder)
		for _, e := range found {
			entry := Entry{Name: path.Join(folder, e.Name()), IsFolder: e.IsDir(), IsLink: e.Type()&fs.ModeSymlink != 0}
			if entry.IsLink { // One that leads outside passes for a file, which then fails to open.
				info, err := root.Stat(entry.Name)
				entry.IsFolder = err == nil && info.IsDir()
			}
			entries = append(entries, entry)
		}
		return entries, err
	})
}

// Open implements FS.
func (f Folder) Open(_ context.Context, name string) (File, error) {
	return within(f, func(root *os.Root) (File, error) {
		info, err := root.Stat(name)
		switch {
		case err != nil:
			return nil, err
		case info.IsDir():
			return nil, fmt.Errorf("it is a folder: name the files in it, as in %q", path.Join(name, "*"))
		case !info.Mode().IsRegular(): // Opening a pipe would wait for a writer.
			return nil, errors.New("it is not a regular file")
		}
		file, err := root.Open(name)
		return localFile{file, info.Size()}, err
	})
}

type localFile struct {
	*os.File
	size int64
}

func (f localFile) Size() int64 { return f.size }

// Create implements Destination. It makes the folders that are missing, and never overwrites.
func (f Folder) Create(_ context.Context, name string) (Upload, error) {
	return within(f, func(root *os.Root) (Upload, error) {
		if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
			return nil, err
		}
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		synced := &syncedFile{file: file, folder: f, name: name}
		synced.syncs.SetLimit(1)
		return synced, err
	})
}

// syncStep is how much is written between the syncs that run while writing goes on, so that the last has little to do.
const syncStep = 32 << 20

type syncedFile struct {
	file     *os.File
	folder   Folder
	name     string
	unsynced int
	syncs    errgroup.Group
}

func (f *syncedFile) Write(p []byte) (int, error) {
	if f.unsynced += len(p); f.unsynced >= syncStep && f.syncs.TryGo(f.file.Sync) {
		f.unsynced = 0
	}
	return f.file.Write(p)
}

// Close also syncs each folder on the way to the file, any of which may be new.
func (f *syncedFile) Close() error {
	if err := errors.Join(f.syncs.Wait(), f.file.Sync(), f.file.Close()); err != nil {
		return err
	}
	_, err := within(f.folder, func(root *os.Root) (none struct{}, _ error) {
		for name := f.name; name != "."; {
			name = path.Dir(name)
			folder, err := root.Open(name)
			if err == nil {
				err = errors.Join(folder.Sync(), folder.Close())
			}
			if err != nil {
				return none, err
			}
		}
		return none, nil
	})
	return err
}

func (f *syncedFile) Abort() { _, _ = f.syncs.Wait(), f.file.Close() }

// Remove implements Destination.
func (f Folder) Remove(_ context.Context, name string) error {
	_, err := within(f, func(root *os.Root) (struct{}, error) { return struct{}{}, root.Remove(name) })
	return err
}
