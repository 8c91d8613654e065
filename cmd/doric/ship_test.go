package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/rowset/alpha/alphatest"
)

// TestUpgradeThenClone takes a tablet of Doris 0.10 to a second node, still in its old format.
func TestUpgradeThenClone(t *testing.T) {
	root := t.TempDir()
	tablet, mapping := filepath.Join(root, "data/0/7/1"), filepath.Join(t.TempDir(), "names")
	must(t, os.MkdirAll(tablet, 0o755))
	keys := column.VectorOf(column.Of(column.Int), column.Value{Int: 1}, column.Value{Int: 2})
	for name, data := range map[string][]byte{
		mapping:                     []byte("7 shop.orders\n"),
		tablet + "/7_0_1_0_0_0.dat": alphatest.Segment([]alphatest.Column{{Type: "INT", Values: keys}}, alphatest.LZ4, 10240),
		tablet + "/7_0_1_0_0_0.idx": alphatest.Index(false),
		tablet + "/header.json": []byte(`{"data_file_type": "COLUMN_ORIENTED_FILE", "keys_type": "DUP_KEYS",
			"column": [{"name": "id", "type": "INT", "is_key": true}], "delta": [{"end_version": 1, "segment_group": [{"num_segments": 1}]}]}`),
	} {
		must(t, os.WriteFile(name, data, 0o644))
	}
	expectRun(t, doric(t, append([]string{"serve", "--data", root}, freePorts...)...), false, "doric upgrade --data "+root)
	expectRun(t, doric(t, "upgrade", "--data", root, "--dry-run"), true, "legacy.tablet_7", "Nothing was written")
	expectRun(t, doric(t, "upgrade", "--data", root, "--mapping", mapping), true, "shop.orders", "doric serve --data "+root)
	expectRun(t, doric(t, "upgrade", "--data", root), true, "already upgraded")
	expectRun(t, doric(t, "check", "--data", root), true)

	source, copier := startDaemon(t, root, "disable_auto_compaction=true"), startDaemon(t, t.TempDir())
	defer source.stop(syscall.SIGTERM)
	defer copier.stop(syscall.SIGTERM)
	clone := []string{"clone", "shop.orders", "--as", "mirror.orders", "--from", source.flight, "--http", copier.http}
	expectRun(t, doric(t, clone...), true, "copied 1 of its 1 files")
	copier.expect("SELECT SUM(id) FROM mirror.orders", "3")
	source.exec("INSERT INTO shop.orders VALUES (10)", "DELETE FROM shop.orders WHERE id = 1")
	expectRun(t, doric(t, clone...), true, "mirror.orders is up to date")
	copier.expect("SELECT SUM(id) FROM mirror.orders", "12")
	expectRun(t, doric(t, append(clone, "--from-password", "wrong")...), false, "peer "+source.flight)
}
