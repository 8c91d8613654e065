package meta

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/filecache/durable"
)

// Pebble takes damage anywhere in its manifest, or in the last block of its log, for a write that
// a crash tore. It would open without the commits that follow, whose files would then be swept.
// So a witness, an empty file, says in its name how much of such a file was synced, and its checksum.
// It is made after that sync and needs none itself: whichever witness survives a crash is true.
const witnessFormat = "synced %s %d %08x"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// prefix describes the start of a file.
type prefix struct {
	file     string
	size     int64
	checksum uint32
}

func (p *prefix) Write(b []byte) (int, error) {
	p.size, p.checksum = p.size+int64(len(b)), crc32.Update(p.checksum, castagnoli, b)
	return len(b), nil
}

func (p prefix) witness() string {
	return strings.ReplaceAll(fmt.Sprintf(witnessFormat, p.file, p.size, p.checksum), " ", "_")
}

func parseWitness(name string) (p prefix, ok bool) {
	_, err := fmt.Sscanf(strings.ReplaceAll(name, "_", " "), witnessFormat, &p.file, &p.size, &p.checksum)
	return p, err == nil
}

func isManifest(file string) bool { return strings.HasPrefix(file, "MANIFEST-") }
func isLog(file string) bool      { return strings.HasSuffix(file, ".log") }

// witnesses keeps one witness of a store's manifest and one of its log.
type witnesses struct {
	fs  vfs.FS
	dir string

	mu  sync.Mutex
	log prefix // What was last synced of the newest log.
}

// synced notes that a file is durable so far. A log is synced at every commit, so its witness waits for close.
func (w *witnesses) synced(p prefix) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if isLog(p.file) {
		w.log = p
	} else {
		w.replace(p)
	}
}

func (w *witnesses) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.log.size > 0 {
		w.replace(w.log)
		_ = durable.SyncDir(w.fs, w.dir) // As in replace.
	}
}

// replace ignores failures, which cost only a check.
func (w *witnesses) replace(p prefix) {
	if file, err := w.fs.Create(w.path(p.witness()), vfs.WriteCategoryUnspecified); err == nil {
		_ = file.Close()
	}
	for _, old := range w.list() {
		if old != p && isLog(old.file) == isLog(p.file) {
			_ = w.fs.Remove(w.path(old.witness()))
		}
	}
}

// forget removes the witnesses of a name that Pebble, after a crash, gives to another file.
func (w *witnesses) forget(file string) (err error) {
	for _, old := range w.list() {
		if old.file == file {
			err = errors.Join(err, w.fs.Remove(w.path(old.witness())), durable.SyncDir(w.fs, w.dir))
		}
	}
	return err
}

func (w *witnesses) path(name string) string { return w.fs.PathJoin(w.dir, name) }

func (w *witnesses) list() (all []prefix) {
	names, _ := w.fs.List(w.dir) // Pebble says what is wrong with the directory.
	for _, name := range names {
		if p, ok := parseWitness(name); ok {
			all = append(all, p)
		}
	}
	return all
}

// check returns an error unless each witnessed file that is still there starts as it did.
func (w *witnesses) check() error {
	for _, want := range w.list() {
		switch got, err := w.read(want.file, want.size); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case got != want:
			return fmt.Errorf("%s: %w: it differs from what was written", want.file, column.ErrCorrupt)
		}
	}
	return nil
}

func (w *witnesses) read(name string, size int64) (prefix, error) {
	p := prefix{file: name}
	file, err := w.fs.Open(w.path(name))
	if err != nil {
		return p, err
	}
	_, err = io.Copy(&p, io.LimitReader(file, size))
	return p, errors.Join(err, file.Close())
}
