package rocks

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/objstorage"
	"github.com/cockroachdb/pebble/v2/record"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
)

func logOf(t testing.TB, records ...string) []byte {
	var log bytes.Buffer
	w := record.NewWriter(&log)
	for _, r := range records {
		if _, err := w.WriteRecord([]byte(r)); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return log.Bytes()
}

func batch(sequence uint64, writes ...string) string {
	return string(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(nil, sequence), uint32(len(writes)))) + strings.Join(writes, "")
}

func tableOf(t testing.TB, value string, keys ...string) []byte {
	var file objstorage.MemObj
	w := sstable.NewWriter(&file, sstable.WriterOptions{TableFormat: sstable.TableFormatRocksDBv2})
	for _, key := range keys {
		if err := w.Set([]byte(key), []byte(value)); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Data()
}

const inFamily = "\xc8\x01\x02"

// readStore reads a store whose family "meta" has the ID 2, table 5, and its newest writes in the given log.
func readStore(t *testing.T, log []byte) (map[string]string, error) {
	return readFiles(t, map[string][]byte{
		"CURRENT": []byte("MANIFEST-000001\n"),
		"MANIFEST-000001": logOf(t, "\x01\x03cmp\x03\x09\x04\x09", inFamily+"\xc9\x01\x04meta",
			"\x64\x00\x04\x09\x01a\x01z\x00\x00"+inFamily,
			"\x06\x00\x04\x67\x01\x05\x09\x01a\x01z\x00\x00\x02\x01x\x01\x02\x07"+inFamily),
		"000004.sst": tableOf(t, "removed", "a", "x"),
		"000005.sst": tableOf(t, "table", "a", "b", "c"),
		"000006.log": logOf(t, batch(1, "\x05\x02\x01y\x03old")),
		"000007.log": log,
	})
}

func readFiles(t *testing.T, files map[string][]byte) (map[string]string, error) {
	fs := vfs.NewMem()
	for name, data := range files {
		file, err := fs.Create(name, vfs.WriteCategoryUnspecified)
		if err == nil {
			_, err = file.Write(data)
		}
		if err != nil || file.Close() != nil {
			t.Fatal(err)
		}
	}
	return Read(fs, "", "meta", func(value []byte) string { return string(value) })
}

func TestNewestWriteWinsAndOnlyATornTailIsPassedOver(t *testing.T) {
	first := batch(2, "\x05\x02\x01b\x03one", "\x04\x02\x01c", "\x01\x01d\x05other", "\x05\x02\x01b\x03log")
	log := logOf(t, first, batch(9, "\x05\x02\x01e\x80\x80\x04"+strings.Repeat("e", 1<<16)))
	for _, cut := range []int{len(first) + 7, len(first) + 9, 1000, 40_000, len(log) - 1} {
		if got, err := readStore(t, log[:cut]); err != nil || !maps.Equal(got, map[string]string{"a": "table", "b": "log"}) {
			t.Errorf("a log cut at %d gave %q, %v", cut, got, err)
		}
	}
	if got, err := readStore(t, append(bytes.Clone(log), make([]byte, 500)...)); err != nil || len(got["e"]) != 1<<16 {
		t.Errorf("a log padded with zeros gave %d keys, %v", len(got), err)
	}
	log[20] ^= 1
	if _, err := readStore(t, log); !errors.Is(err, column.ErrCorrupt) {
		t.Errorf("damage before the last record gave %v", err)
	}
	if _, err := readStore(t, logOf(t, batch(2, "\x06\x02\x01b\x01m"))); err == nil {
		t.Error("a merge was accepted")
	}
}

// FuzzStore frames one record of each log itself, so that no checksum stands in its way.
func FuzzStore(f *testing.F) {
	write := batch(2, "\x05\x02\x01b\x03one", "\x04\x02\x01c", "\x01\x01d\x05other")
	f.Add("\x67\x01\x05\x09\x01a\x01z\x00\x00\x02\x01x\x01\x02\x06"+inFamily, write, logOf(f, write, write), tableOf(f, "table", "a", "b", "c"))
	f.Fuzz(func(t *testing.T, edit, write string, log, table []byte) {
		got, err := readFiles(t, map[string][]byte{
			"CURRENT":         []byte("MANIFEST-000001\n"),
			"MANIFEST-000001": logOf(t, inFamily+"\xc9\x01\x04meta", edit),
			"000005.sst":      table,
			"000006.log":      logOf(t, write),
			"000007.log":      log,
		})
		if (err == nil) == (got == nil) {
			t.Fatalf("got %q with the error %v", got, err)
		}
	})
}
