// Package rocks reads one column family of a closed RocksDB store, as Doris 0.10 leaves it.
//
// It gives the store's whole contents or an error: whatever it does not
// understand is refused, and only a log's torn last record is passed over.
package rocks

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// entry is the newest write of a key.
type entry[T any] struct {
	sequence uint64
	live     bool
	value    T
}

// visitor is lent each write of the wanted family.
type visitor func(key, value []byte, sequence uint64, live bool)

// Read returns the family's values by key. Each is passed through decode, which must not keep its bytes.
func Read[T any](fs vfs.FS, dir, family string, decode func(value []byte) T) (map[string]T, error) {
	entries := map[string]entry[T]{}
	visit := func(key, value []byte, sequence uint64, live bool) {
		if old, ok := entries[string(key)]; !ok || sequence > old.sequence {
			e := entry[T]{sequence: sequence, live: live}
			if live {
				e.value = decode(value)
			}
			entries[string(key)] = e
		}
	}
	if err := read(fs, dir, family, visit); err != nil {
		return nil, fmt.Errorf("RocksDB store %s: %w", dir, err)
	}
	values := map[string]T{}
	for key, e := range entries {
		if e.live {
			values[key] = e.value
		}
	}
	return values, nil
}

func read(fs vfs.FS, dir, name string, visit visitor) error {
	current, err := readFile(fs, fs.PathJoin(dir, "CURRENT"))
	if err != nil {
		return err
	}
	m := manifest{}
	if err := readLog(fs, dir, strings.TrimSpace(string(current)), m.apply); err != nil {
		return err
	}
	id, family := m.find(name)
	if family == nil {
		return fmt.Errorf("it has no column family %q", name)
	}
	for number := range family.tables {
		table := fmt.Sprintf("%06d.sst", number)
		if err := readTable(fs, fs.PathJoin(dir, table), visit); err != nil {
			return fmt.Errorf("%s: %w", table, err)
		}
	}
	files, err := fs.List(dir)
	for _, file := range files {
		digits, isLog := strings.CutSuffix(file, ".log")
		if number, bad := strconv.ParseUint(digits, 10, 64); isLog && bad == nil && number >= family.oldestLog {
			err = cmp.Or(err, readLog(fs, dir, file, func(record *decoder) { readBatch(record, id, visit) }))
		}
	}
	return err
}

func readFile(fs vfs.FS, path string) ([]byte, error) {
	file, err := fs.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

func readTable(fs vfs.FS, path string, visit visitor) (err error) {
	data, err := readFile(fs, path)
	if err != nil {
		return err
	}
	// RocksDB's own tool names this operator in every table that it writes. No merge entry is accepted.
	mergers := sstable.Mergers{"StringAppendOperator": pebble.DefaultMerger}
	r, err := sstable.NewMemReader(data, sstable.ReaderOptions{Mergers: mergers})
	if err != nil {
		return err
	}
	defer r.Close()
	if r.Attributes.Has(sstable.AttributeRangeDels) {
		return errors.New("it deletes a range of keys, which Doris never does")
	}
	it, err := r.NewIter(sstable.NoTransforms, nil, nil, sstable.AssertNoBlobHandles)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, it.Close()) }()
	for kv := it.First(); kv != nil; kv = it.Next() {
		value, _, err := kv.Value(nil)
		if kind := kv.Kind(); err == nil && kind != pebble.InternalKeyKindSet && kind != pebble.InternalKeyKindDelete {
			err = fmt.Errorf("key %q has an entry of kind %s", kv.K.UserKey, kind)
		}
		if err != nil {
			return err
		}
		visit(kv.K.UserKey, value, uint64(kv.SeqNum()), kv.Kind() == pebble.InternalKeyKindSet)
	}
	return it.Error()
}
