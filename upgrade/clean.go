package upgrade

import (
	"context"
	"encoding/json"
	"strings"
)

// clean removes the old names and sets the rest of the old layout aside. Each step may be repeated.
func (r *root) clean(ctx context.Context) error {
	return inOrder(
		func() error { return r.syncDir() }, // The commit must outlive a crash before any old name goes.
		func() error { return r.setAside(oldStoreDir) },
		func() error { return r.setAside(oldDataDir) },
		func() error { return r.syncDir() },
		func() error { return r.removeRetired(ctx) },
		func() error { return r.fs.RemoveAll(r.path(stagingDir)) },
		func() error { return r.syncDir() },
	)
}

func (r *root) setAside(name string) error {
	if found, err := r.exists(name); !found {
		return err
	}
	return r.fs.Rename(r.path(name), r.path(name+AsideSuffix))
}

// removeRetired removes only files that a header named, and directories that this leaves empty.
func (r *root) removeRetired(ctx context.Context) error {
	data, err := r.readFile(stagingDir, retiredFile)
	if err != nil {
		return unlessAbsent(err)
	}
	var retired []retiredTablet
	if err := json.Unmarshal(data, &retired); err != nil {
		return err
	}
	for i := range retired {
		retired[i].Dir = oldDataDir + AsideSuffix + strings.TrimPrefix(retired[i].Dir, oldDataDir)
	}
	err = r.each(ctx, Cleaning, len(retired), func(i int) error {
		for _, stem := range retired[i].Stems {
			for _, suffix := range []string{".dat", ".idx"} {
				if err := unlessAbsent(r.fs.Remove(r.path(retired[i].Dir, stem+suffix))); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return unlessAbsent(r.prune(oldDataDir + AsideSuffix))
}

// prune removes the directories under and at path that hold no file, and makes the removals durable.
func (r *root) prune(path string) error {
	if info, err := r.fs.Stat(r.path(path)); err != nil || !info.IsDir() {
		return err
	}
	names, err := r.list(path)
	for _, name := range names {
		if err == nil {
			err = r.prune(r.fs.PathJoin(path, name))
		}
	}
	if err == nil && len(names) > 0 {
		names, err = r.list(path)
	}
	if err != nil {
		return err
	} else if len(names) > 0 {
		return r.syncDir(path)
	}
	return r.fs.Remove(r.path(path))
}
