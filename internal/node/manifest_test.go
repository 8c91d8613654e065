package node_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doric-db/doric/internal/node/nodetest"
)

// FuzzManifest restores a snapshot with some of its manifest overwritten, and the checksum mended.
// That may fail, or give tables that cannot be read, but nothing may panic.
func FuzzManifest(f *testing.F) {
	check := func(t testing.TB, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	folder := f.TempDir()
	n := nodetest.Start(f, "user_files_secure_path="+folder, "disable_auto_compaction=true", "unused_rowset_monitor_interval=1")
	fillShop(n)
	n.Exec(`CREATE REPOSITORY r WITH LOCAL ON LOCATION "r"`, "BACKUP SNAPSHOT test.s TO r")
	path := filepath.Join(folder, "r", "snapshots", "s.json.gz")
	stored, err := os.ReadFile(path)
	check(f, err)
	zipped, err := gzip.NewReader(bytes.NewReader(stored))
	check(f, err)
	manifest, err := io.ReadAll(zipped)
	check(f, err)
	for at := 0; at < len(manifest); at += len(manifest) / 16 {
		f.Add(uint16(at), []byte("9"))
	}
	f.Fuzz(func(t *testing.T, at uint16, patch []byte) {
		changed := bytes.Clone(manifest)
		copy(changed[int(at)%len(changed):], patch)
		var file bytes.Buffer
		w, _ := gzip.NewWriterLevel(&file, gzip.NoCompression)
		_, _ = w.Write(changed)
		check(t, w.Close())
		check(t, os.WriteFile(path, file.Bytes(), 0o600))
		try := func(statement string) bool {
			_, err := n.TryQuery(statement)
			if text := fmt.Sprint(err); strings.Contains(text, "internal error") || strings.Contains(text, "runtime error") {
				t.Errorf("%s: %v", statement, err)
			}
			return err == nil
		}
		if try("RESTORE SNAPSHOT copy.s FROM r") {
			for _, table := range []string{"copy.orders", "copy.totals", "copy.logs"} {
				for _, statement := range []string{"SHOW CREATE TABLE %s", "INSERT INTO %s SELECT * FROM %[1]s", "ADMIN COMPACT TABLE %s"} {
					try(fmt.Sprintf(statement, table))
				}
			}
		}
		try("DROP DATABASE copy")
	})
}
