package backup

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/doric-db/doric/engine"
)

const (
	rowsetFolder   = "rowsets"
	snapshotFolder = "snapshots"
	imageSuffix    = ".json.gz"

	// copiers keeps a few files on their way at once.
	copiers = 4
	// cleanupTime bounds the removal of what a failed backup has copied.
	cleanupTime = 10 * time.Second
)

// A label is part of a file's name, on any file system.
var labelPattern = regexp.MustCompile(`^[A-Za-z0-9_][-A-Za-z0-9_.]{0,127}$`)

func imageName(label string) string { return snapshotFolder + "/" + label + imageSuffix }
func rowsetName(file string) string { return rowsetFolder + "/" + file }

// labels returns the size of each snapshot's image.
func labels(ctx context.Context, store storage) (map[string]int64, error) {
	files, err := store.list(ctx, snapshotFolder)
	sizes := map[string]int64{}
	for name, size := range files {
		if label, ok := strings.CutSuffix(name, imageSuffix); ok && labelPattern.MatchString(label) {
			sizes[label] = size
		}
	}
	return sizes, err
}

func readImage(ctx context.Context, store storage, sizes map[string]int64, label string) (*engine.Image, error) {
	size, ok := sizes[label]
	if !ok {
		return nil, fmt.Errorf("%w %s", ErrNoSnapshot, label)
	}
	var data bytes.Buffer
	if err := store.read(ctx, imageName(label), size, &data); err != nil {
		return nil, err
	}
	image, err := engine.ReadImage(&data)
	if err != nil {
		return nil, fmt.Errorf("snapshot %s: %w", label, err)
	}
	return image, nil
}

// Backup stores the chosen tables of the job's database, as they are now, under its label.
func (s *Service) Backup(ctx context.Context, job Job, choices []engine.Choice) (moved engine.Transfer, err error) {
	if !labelPattern.MatchString(job.Label) {
		return moved, fmt.Errorf("the label %q is not 1 to 128 letters, digits, _, - and dots", job.Label)
	}
	defer s.jobs.begin(job)(&err)
	err = s.use(ctx, job.Repository, true, func(store storage) error {
		if sizes, err := labels(ctx, store); err != nil {
			return err
		} else if _, taken := sizes[job.Label]; taken {
			return fmt.Errorf("snapshot %s already exists in repository %s", job.Label, job.Repository)
		}
		export, err := s.engine.Export(ctx, job.Database, choices)
		if err != nil {
			return err
		}
		defer export.Release()
		if moved, err = copyFiles(ctx, store, export); err != nil {
			return err
		}
		return store.write(ctx, imageName(job.Label), export.Write)
	})
	return moved, err
}

// copyFiles copies those that the repository lacks. If it fails, it takes back the new ones.
func copyFiles(ctx context.Context, store storage, export *engine.Export) (engine.Transfer, error) {
	moved := engine.Transfer{Tables: int64(len(export.Tables))}
	moved.CountInline(export.InlineBytes())
	present, err := store.list(ctx, rowsetFolder)
	if err != nil {
		return moved, err
	}
	var added []string
	copying, copyCtx := errgroup.WithContext(ctx)
	copying.SetLimit(copiers)
	for name, size := range export.Files() {
		have, listed := present[name]
		if moved.Count(size, have != size); have == size || copyCtx.Err() != nil {
			continue
		}
		if !listed {
			added = append(added, name)
		}
		copying.Go(func() error {
			file, err := export.File(copyCtx, name)
			if err == nil {
				err = export.Verify(copyCtx, name) // Damage must show now, not at the restore.
			}
			if err != nil {
				return err
			}
			return store.write(copyCtx, rowsetName(name), func(w io.Writer) error {
				_, err := io.CopyN(w, bufio.NewReaderSize(file, int(min(size, 1<<20))), size)
				return err
			})
		})
	}
	if err = cmp.Or(copying.Wait(), context.Cause(ctx)); err != nil {
		cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
		defer cancel()
		_ = removeFiles(cleanup, store, added) // What stays is whole, and the next backup uses it.
	}
	return moved, err
}

func removeFiles(ctx context.Context, store storage, names []string) error {
	for _, name := range names {
		if err := cmp.Or(context.Cause(ctx), store.remove(ctx, rowsetName(name))); err != nil {
			return err
		}
	}
	return nil
}

// Restore adds to the job's database, all at once, the tables that choose picks from its snapshot.
func (s *Service) Restore(ctx context.Context, job Job, choose func(*engine.Image) ([]engine.Import, error)) (moved engine.Transfer, err error) {
	job.Restore = true
	defer s.jobs.begin(job)(&err)
	err = s.use(ctx, job.Repository, false, func(store storage) error {
		sizes, err := labels(ctx, store)
		if err != nil {
			return err
		}
		image, err := readImage(ctx, store, sizes, job.Label)
		if err != nil {
			return err
		}
		imports, err := choose(image)
		if err != nil {
			return err
		}
		moved, err = s.engine.Import(ctx, job.Database, imports, func(ctx context.Context, name string, size int64, w io.Writer) error {
			return store.read(ctx, rowsetName(name), size, w)
		})
		return err
	})
	return moved, err
}

// Snapshots calls visit with each snapshot of a repository by label, or with why it cannot be read.
func (s *Service) Snapshots(ctx context.Context, repository string, visit func(label string, image *engine.Image, err error)) error {
	return s.use(ctx, repository, false, func(store storage) error {
		sizes, err := labels(ctx, store)
		for _, label := range slices.Sorted(maps.Keys(sizes)) {
			image, err := readImage(ctx, store, sizes, label)
			visit(label, image, err)
		}
		return cmp.Or(err, context.Cause(ctx))
	})
}

// DropSnapshot removes a snapshot, and those of its files that no other has.
func (s *Service) DropSnapshot(ctx context.Context, repository, label string) error {
	return s.use(ctx, repository, true, func(store storage) error {
		sizes, err := labels(ctx, store)
		if err != nil {
			return err
		}
		image, err := readImage(ctx, store, sizes, label)
		if err != nil {
			return err
		}
		unshared := maps.Collect(image.Files())
		delete(sizes, label)
		for other := range sizes {
			if image, err = readImage(ctx, store, sizes, other); err != nil {
				return err
			}
			for name := range image.Files() {
				delete(unshared, name)
			}
		}
		if err := store.remove(ctx, imageName(label)); err != nil {
			return err
		}
		return removeFiles(ctx, store, slices.Collect(maps.Keys(unshared)))
	})
}
