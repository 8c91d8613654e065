package upgrade

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/doric-db/doric/rowset/alpha"
	"github.com/doric-db/doric/upgrade/rocks"
)

// The old layout: data/{shard}/{tablet}/{schema hash}/, and the RocksDB store.
const (
	oldDataDir     = "data"
	oldStoreDir    = "meta"
	pendingDir     = "pending_delta"
	incrementalDir = "incremental_delta"
)

// tabletKey names an old tablet. During a schema change one ID may have two hashes.
type tabletKey struct{ id, hash int64 }

// discover returns the root's tablets by ID. With a store, only those that it lists exist.
func (r *root) discover() ([]*tablet, error) {
	dirs, err := r.tabletDirs()
	if err != nil {
		return nil, err
	}
	var tablets []*tablet
	if stored, err := r.exists(oldStoreDir, "CURRENT"); err != nil {
		return nil, err
	} else if stored {
		if tablets, err = r.readStore(dirs); err != nil {
			return nil, err
		}
	}
	if len(tablets) == 0 { // An older Doris made the store before it moved headers there.
		for key, dir := range dirs {
			tablets = append(tablets, &tablet{root: r, tabletKey: key, dir: dir})
		}
	}
	r.report.Unlisted = len(dirs)
	for _, t := range tablets {
		if t.dir != "" {
			r.report.Unlisted--
		}
	}
	slices.SortFunc(tablets, func(a, b *tablet) int { return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.hash, b.hash)) })
	return tablets, nil
}

// tabletDirs returns each tablet's directory, from the root.
func (r *root) tabletDirs() (map[tabletKey]string, error) {
	dirs := map[tabletKey]string{}
	var walk func(dir string, numbers ...int64) error
	walk = func(dir string, numbers ...int64) error {
		if len(numbers) == 3 {
			key := tabletKey{numbers[1], numbers[2]}
			if other, twice := dirs[key]; twice {
				return fmt.Errorf("tablet %d is both in %s and in %s; move the stale one away", key.id, other, dir)
			}
			dirs[key] = dir
			return nil
		}
		names, err := r.list(dir)
		for _, name := range names {
			if n, bad := strconv.ParseInt(name, 10, 64); bad == nil && err == nil {
				err = walk(r.fs.PathJoin(dir, name), append(numbers, n)...)
			}
		}
		return err
	}
	return dirs, walk(oldDataDir)
}

func (r *root) readStore(dirs map[tabletKey]string) ([]*tablet, error) {
	values, err := rocks.Read(r.fs, r.path(oldStoreDir), "meta", func(value []byte) *tablet {
		t := &tablet{root: r}
		t.header, t.err = parseHeader(alpha.NewMessage(value))
		return t
	})
	var tablets []*tablet
	for key, t := range values {
		if strings.HasPrefix(key, "tabletmeta_") {
			return nil, errors.New("it has been converted by Doris 0.11 or later, and only the layout of 0.10 can be upgraded")
		}
		if _, err := fmt.Sscanf(key, "hdr_%d_%d", &t.id, &t.hash); err == nil {
			t.dir, tablets = dirs[t.tabletKey], append(tablets, t)
		}
	}
	return tablets, err
}

// readHeaderFile reads {tablet}.hdr, or else the one JSON file in the tablet's directory.
func (t *tablet) readHeaderFile() (*header, error) {
	name := fmt.Sprintf("%d.hdr", t.id)
	if !t.files[name] {
		var found []string
		for file := range t.files {
			if strings.HasSuffix(file, ".json") {
				found = append(found, file)
			}
		}
		if len(found) != 1 {
			return nil, fmt.Errorf("there is no store in %s/, and %s has no %s and %d JSON headers", oldStoreDir, t.dir, name, len(found))
		}
		name = found[0]
	}
	data, err := t.root.readFile(t.dir, name)
	if err != nil {
		return nil, err
	}
	var h *header
	if strings.HasSuffix(name, ".json") {
		h, err = parseJSONHeader(data)
	} else if m, bad := alpha.ReadHeader(bytes.NewReader(data), int64(len(data))); bad == nil {
		h, err = parseHeader(m)
	} else {
		err = bad
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return h, nil
}

func (r *root) path(parts ...string) string { return r.fs.PathJoin(r.dir, r.fs.PathJoin(parts...)) }

func (r *root) exists(parts ...string) (bool, error) {
	_, err := r.fs.Stat(r.path(parts...))
	return err == nil, unlessAbsent(err)
}

// list takes a directory that does not exist to be empty.
func (r *root) list(parts ...string) ([]string, error) {
	names, err := r.fs.List(r.path(parts...))
	return names, unlessAbsent(err)
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (r *root) readFile(parts ...string) ([]byte, error) {
	file, err := r.fs.Open(r.path(parts...))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}
