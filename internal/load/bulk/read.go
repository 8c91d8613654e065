package bulk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/doric-db/doric/filecache/objstore"
	"github.com/doric-db/doric/internal/format/fileset"
	"github.com/doric-db/doric/internal/format/input"
)

// parallelFiles is how many files a job reads at once, each on all cores.
const parallelFiles = 4

var errNoFiles = errors.New("no source file matches")

// storageError is a failure to reach a file, which another attempt may not meet.
type storageError struct{ error }

func (e storageError) Unwrap() error { return e.error }

func fromStorage(err error) error {
	switch {
	case err == nil || err == io.EOF: //nolint:errorlint // Readers compare it in this way.
		return err
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%w: %w", errNoFiles, err)
	default:
		return storageError{err}
	}
}

// file is one file of a source.
type file struct {
	*source
	fsys fileset.FS
	name string
}

// readFiles lists every source's files and loads them, in order if the table cares.
func (j *job) readFiles(ctx context.Context) error {
	places := map[objstore.Config]fileset.FS{{}: j.manager.Folder}
	var files []file
	for _, s := range j.sources {
		for _, p := range s.paths {
			if places[p.s3] == nil {
				bucket, err := fileset.OpenS3(p.s3, j.manager.Objects)
				if err != nil {
					return err
				}
				defer bucket.Close()
				places[p.s3] = bucket
			}
			names, err := fileset.Glob(ctx, places[p.s3], p.pattern)
			if err != nil {
				return fromStorage(err)
			}
			if len(names) == 0 {
				return fmt.Errorf("%w %q", errNoFiles, p.pattern)
			}
			for _, name := range names {
				files = append(files, file{s, places[p.s3], name})
			}
		}
	}
	j.attempt.files.Store(int64(len(files)))
	group, ctx := errgroup.WithContext(ctx)
	if group.SetLimit(parallelFiles); j.attempt.Ordered() {
		group.SetLimit(1)
	}
	for i := 0; i < len(files) && ctx.Err() == nil; i++ {
		group.Go(func() error { return j.guarded(func() error { return j.readFile(ctx, files[i]) }) })
	}
	return group.Wait()
}

func (j *job) readFile(ctx context.Context, f file) error {
	named := func(err error) error { return fmt.Errorf("%s: %w", f.name, err) }
	constants, err := f.constants(f.name)
	if err != nil {
		return named(err)
	}
	spec, err := fileset.SpecOf(f.name, f.properties, input.CSV)
	if err != nil {
		return named(err)
	}
	opened, err := f.fsys.Open(ctx, f.name)
	if err != nil {
		return named(fromStorage(err))
	}
	defer opened.Close()
	watched := &watchedFile{File: opened, ctx: ctx, attempt: j.attempt}
	defer watched.count(opened.Size() + 1)
	j.attempt.bytes.Add(opened.Size())
	spec.TempDir = j.manager.TempDir
	in, err := j.attempt.OpenWith(f.spec, constants, io.NewSectionReader(watched, 0, opened.Size()), spec)
	if err != nil {
		return named(err)
	}
	defer in.Reader.Close()
	in.Name = f.name
	return j.attempt.Read(ctx, in)
}

// watchedFile counts its reads as progress, and fails them once the job is cancelled.
type watchedFile struct {
	fileset.File
	ctx     context.Context
	attempt *attempt
	read    atomic.Int64
}

func (f *watchedFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.ctx.Err() != nil {
		return 0, context.Cause(f.ctx)
	}
	n, err := f.File.ReadAt(p, offset)
	f.count(int64(n))
	return n, fromStorage(err)
}

// count credits at most one whole file, though some bytes are read twice.
func (f *watchedFile) count(n int64) {
	share := func(read int64) int64 { return int64(partsOfFile * min(1, float64(read)/float64(f.Size()+1))) }
	read := f.read.Add(n)
	f.attempt.read.Add(share(read) - share(read-n))
}
